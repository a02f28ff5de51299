// What users install works from outside the checkout. npm stays offline.

import assert from 'node:assert/strict';
import {execFile} from 'node:child_process';
import {cpSync, existsSync, readFileSync, readdirSync, symlinkSync, writeFileSync} from 'node:fs';
import {homedir} from 'node:os';
import {join} from 'node:path';
import {before, describe, test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {promisify} from 'node:util';

import {serve} from '../../scripts/server.mjs';
import {SAMPLE, root, scratchFolder} from './support/index.mjs';

const MAIN_JOB = `
import {createScanEngine, openTable, parseSQLPredicate} from 'tablesift';
import type {ScanQuery, ScanQueryMetadata} from 'tablesift';

export async function names(url: string): Promise<string[]> {
  const cities = await openTable(url);
  const metadata: ScanQueryMetadata = await cities.getQueryMetadata();
  const query: ScanQuery = {predicate: parseSQLPredicate("country = 'Japan'"), columns: [metadata.columns[0].name], limit: 3};
  const result = await (await createScanEngine()).queryAsync(cities, query);
  return [...result.data.getChild('name')!];
}
`;

const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(lifecycle|package|config_(local_)?prefix)/.test(name)
);
const env = {
  ...Object.fromEntries(inherited),
  npm_config_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false'
};
const run = async (cwd, program, ...args) =>
  (await promisify(execFile)(program, args, {cwd, env})).stdout.trim();

async function installAndRun(context, specifier, arrow) {
  const app = scratchFolder();
  writeFileSync(join(app, 'package.json'), '{"type": "module"}');
  writeFileSync(join(app, 'job.ts'), MAIN_JOB);
  await run(app, 'npm', 'install', '--legacy-peer-deps', specifier);
  symlinkSync(
    join(root, 'node_modules', arrow),
    join(app, 'node_modules/apache-arrow'),
    'junction'
  );
  const compiler = join(root, 'node_modules/typescript/bin/tsc');
  await run(
    app,
    process.execPath,
    compiler,
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    'job.ts'
  );

  const server = await serve(join(root, 'www'));
  context.after(server.close);
  const script =
    "console.log(JSON.stringify(await (await import('./job.js')).names(process.argv[1])))";
  const printed = await run(
    app,
    process.execPath,
    '--input-type=module',
    '--eval',
    script,
    `${server.url}/sample.parquet`
  );
  assert.deepEqual(JSON.parse(printed), SAMPLE.largestInJapan);
  return join(app, 'node_modules/tablesift');
}

describe('installing', () => {
  const repository = scratchFolder();

  before(async () => {
    const unversioned = /(^|[/\\])(\.git|node_modules|dist|target)$/;
    cpSync(root, repository, {recursive: true, filter: (path) => !unversioned.test(path)});
    await run(repository, 'git', 'init');
    await run(repository, 'git', 'add', '--all');
    await run(
      repository,
      'git',
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@example.com',
      '-c',
      'commit.gpgsign=false',
      'commit',
      '--message',
      'Copy'
    );
  });

  test('from a git URL, beside Arrow JS 17', async (context) => {
    await installAndRun(context, `git+${pathToFileURL(repository)}`, 'arrow17');
  });

  test('from the tarball of a fresh clone, beside the newest Arrow JS', async (context) => {
    const tarball = (await run(repository, 'npm', 'pack')).split('\n').at(-1);
    const installed = await installAndRun(context, join(repository, tarball), 'apache-arrow');
    assert.ok(existsSync(join(installed, 'LICENSE')));
    for (const name of readdirSync(join(installed, 'dist')).filter((name) =>
      /\.(js|wasm)$/.test(name)
    )) {
      assert.ok(
        !readFileSync(join(installed, 'dist', name)).includes(`${homedir()}/`),
        `${name} names the builder's home`
      );
    }
  });
});
