// The download budget: everything that a page loads to query Parquet, Arrow JS included.

import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {brotliCompressSync} from 'node:zlib';

import {SetupError, root} from './shell.mjs';

const BUDGET_BYTES = 750_000;

/**
 * Prints the Brotli sizes of the built package, and fails above the budget. The budget includes
 * the module that only Brotli-compressed files load.
 * @returns {Promise<void>}
 */
export async function checkSize() {
  const {build} = await import('esbuild');
  const {outputFiles} = await build({
    entryPoints: [join(root, 'dist/index.js')],
    bundle: true,
    minify: true,
    format: 'esm',
    write: false
  });
  const parts = {
    'JavaScript, with apache-arrow': Buffer.concat(outputFiles.map((file) => file.contents)),
    'tablesift_core.wasm': readFileSync(join(root, 'dist/tablesift_core.wasm')),
    'tablesift_brotli.wasm': readFileSync(join(root, 'dist/tablesift_brotli.wasm'))
  };
  /** @type {(bytes: number) => string} */
  const kilobytes = (bytes) => `${(bytes / 1000).toFixed(0).padStart(5)} kB`;
  let total = 0;
  for (const [name, bytes] of Object.entries(parts)) {
    const size = brotliCompressSync(bytes).length;
    total += size;
    console.log(`${kilobytes(size)} Brotli ${kilobytes(bytes.length)} raw  ${name}`);
  }
  console.log(
    `${kilobytes(total)} Brotli in all, of a budget of ${kilobytes(BUDGET_BYTES).trim()}`
  );
  for (const [module, use] of Object.entries({text: 'CSV and JSON', sql: 'SQL'})) {
    const bytes = readFileSync(join(root, `dist/tablesift_${module}.wasm`));
    console.log(`${kilobytes(brotliCompressSync(bytes).length)} Brotli more for ${use}`);
  }
  if (total > BUDGET_BYTES) throw new SetupError('The download is over its budget.');
}
