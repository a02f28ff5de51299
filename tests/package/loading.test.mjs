// These run in order, in a process that has not loaded the engine yet.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {createScanEngine, init, openTable} from 'tablesift';

import {fixture, scanError} from './support/index.mjs';

test('a failed load rejects by name, and can be tried again from another place', async () => {
  const failing = init({locateAsset: (name) => `nowhere/${name}`});
  await assert.rejects(failing, scanError('NOT_INITIALIZED', /tablesift_core.wasm.*locateAsset/));
  await assert.rejects(createScanEngine(), scanError('NOT_INITIALIZED'));

  const asked = [];
  await init({locateAsset: (name) => (asked.push(name), import.meta.resolve(`tablesift/${name}`))});
  await (await openTable(fixture('zstd.parquet'))).query();
  const brotli = await openTable(fixture('brotli.parquet'));
  assert.deepEqual(asked, ['tablesift_core.wasm']);
  assert.equal((await brotli.query()).length, 11);
  assert.deepEqual(asked, ['tablesift_core.wasm', 'tablesift_brotli.wasm']);
});
