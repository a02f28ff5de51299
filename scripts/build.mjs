// npm run build, and the `prepare` step of `npm pack` and of installs from git.

import {buildPackage} from './package.mjs';
import {main} from './shell.mjs';

await main(buildPackage);
