// npm start: builds the package and serves the demo page.

import {copyFileSync} from 'node:fs';
import {join} from 'node:path';

import {buildPackage, bundlePage} from './package.mjs';
import {serve} from './server.mjs';
import {main, root} from './shell.mjs';

await main(async () => {
  await buildPackage();
  const site = join(root, 'www/dist');
  await bundlePage('www/app.ts', site);
  for (const file of ['index.html', 'style.css', 'sample.parquet']) {
    copyFileSync(join(root, 'www', file), join(site, file));
  }
  const {PORT} = process.env;
  const server = await (PORT
    ? serve(site, {port: Number(PORT)})
    : serve(site, {port: 8080}).catch(() => serve(site)));
  console.log(`\nThe demo is at ${server.url}/ (Ctrl+C stops it)`);
});
