import assert from 'node:assert/strict';
import {mkdtempSync, readFileSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';

import {ScanError} from 'tablesift';

export const root = fileURLToPath(new URL('../../..', import.meta.url));
export const samplePath = join(root, 'www/sample.parquet');
export const fixturePath = (name) => join(root, 'tests/fixtures', name);
export const fixture = (name) => new Uint8Array(readFileSync(fixturePath(name)));

/** Facts about the sample, from DuckDB. */
export const SAMPLE = {
  rows: 12325,
  millionCities: 564,
  japaneseCities: 577,
  largestInJapan: ['Tokyo', 'Yokohama', 'Osaka']
};

/** A validator for `assert.throws` and `assert.rejects`. */
export const scanError =
  (code, message = /./) =>
  (error) => {
    assert.ok(error instanceof ScanError && error instanceof Error, error);
    assert.equal(error.code, code, error.message);
    assert.match(error.message, message);
    return true;
  };

export const column = (result, name) => [...result.data.getChild(name)];

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** A folder outside the checkout, removed when the process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tablesift-'));
  process.once('exit', () => rmSync(folder, {recursive: true, force: true}));
  return folder;
}

/** A storage over bytes. Its `beforeRead` may delay or fail a read. */
export function storageOf(bytes) {
  const storage = {
    reads: [],
    beforeRead() {},
    size: async () => bytes.length,
    async read(url, options) {
      storage.reads.push(options);
      await storage.beforeRead(options);
      return bytes.slice(options.offset, options.offset + options.length);
    }
  };
  return storage;
}

/** Seeded whole numbers below a bound. */
export function seededRandom(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}
