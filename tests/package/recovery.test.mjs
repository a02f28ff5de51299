// Bad bytes and traps cost one query, never the engine.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {test} from 'node:test';
import {setFlagsFromString} from 'node:v8';
import {runInNewContext} from 'node:vm';

import {tableFromArrays} from 'apache-arrow';
import {ScanError, createScanEngine, openTable} from 'tablesift';

import {
  SAMPLE,
  column,
  fixture,
  samplePath,
  scanError,
  seededRandom,
  storageOf
} from './support/index.mjs';

const engine = await createScanEngine();
const sample = new Uint8Array(readFileSync(samplePath));
const japan = {predicate: "country = 'Japan'", columns: ['name']};

async function wasmMemory() {
  let bytes;
  await engine.queryAsync(tableFromArrays({a: [1]}), {
    onTelemetry: ({details}) => (bytes = details.wasmMemoryBytes)
  });
  return bytes;
}

/** A table whose getter throws while wasm is on the stack, which leaves it as a trap would. */
function trappingTable() {
  const table = tableFromArrays({a: [1]});
  Object.defineProperty(table.batches[0].data.children[0], 'values', {
    get() {
      throw new WebAssembly.RuntimeError('memory access out of bounds');
    }
  });
  return table;
}

test('after a trap, running scans reject, and open tables and old results carry on', async () => {
  const storage = storageOf(sample);
  const table = await openTable('cities', {storage});
  const earlier = await table.query(japan);
  const paused = table.read();
  await paused.next();
  const reading = new Promise((resolve) => (storage.beforeRead = () => new Promise(resolve)));
  const waiting = table.query();
  const finishRead = await reading;

  assert.throws(() => engine.query(trappingTable()), scanError('INVALID_DATA', /out of bounds/));
  await assert.rejects(waiting, scanError('INTERNAL', /restarted/));
  await assert.rejects(paused.next(), scanError('INTERNAL', /restarted/));
  finishRead();

  storage.beforeRead = () => {};
  assert.equal(engine.query(earlier, {limit: 1}).length, 1);
  const later = await Promise.all([table.query(japan), table.query(japan)]);
  for (const result of [earlier, ...later]) {
    assert.deepEqual(column(result, 'name').slice(0, 3), SAMPLE.largestInJapan);
  }
});

test('running out of memory is a real trap, and the next query is right', async (context) => {
  const pages = (await wasmMemory()) / 65_536;
  const tooLarge = tableFromArrays({text: ['x'.repeat(pages * 65_536)]});
  setFlagsFromString(`--wasm-max-mem-pages=${pages}`);
  context.after(() => setFlagsFromString('--wasm-max-mem-pages=65536'));
  assert.throws(
    () => engine.query(tooLarge),
    (error) => error.code === 'LIMIT_EXCEEDED' && error.cause instanceof WebAssembly.RuntimeError
  );
  assert.equal((await (await openTable(sample)).query(japan)).length, SAMPLE.japaneseCities);
});

test('a page that fails its checksum is named', async () => {
  const bytes = fixture('types.parquet');
  bytes[Buffer.from(bytes).indexOf('naïve')] ^= 1;
  const table = await openTable(new File([bytes], 'rotten.parquet'));
  await assert.rejects(
    table.query(),
    scanError('INVALID_DATA', /^rotten.parquet: column "text": .*checksum/)
  );
  assert.equal((await table.query({columns: ['int8']})).length, 11);
});

test('a damaged file gives a result or a ScanError that names it, and the next query is right', async () => {
  const random = seededRandom(1);
  const healthy = await openTable(sample);
  const names = [
    'types.v2.parquet',
    'layouts.parquet',
    'duckdb.parquet',
    'brotli.parquet',
    'types.arrow',
    'arrow-only.arrows',
    'zstd.arrows'
  ];
  for (let round = 0; round < Number(process.env.TABLESIFT_SEEDS ?? 2100); round++) {
    const name = names[round % names.length];
    const bytes = fixture(name);
    for (let damage = 0; damage <= round % 3; damage++)
      bytes[random(bytes.length)] = [0, 127, 255, random(256)][random(4)];
    try {
      await (await openTable(new File([bytes], name))).query({offset: round % 2});
    } catch (error) {
      assert.ok(
        error instanceof ScanError && error.code !== 'INTERNAL' && error.message.startsWith(name),
        `round ${round}: ${error.code} ${error.stack}`
      );
      if (!(error.cause instanceof WebAssembly.RuntimeError)) continue;
      assert.equal((await healthy.query(japan)).length, SAMPLE.japaneseCities);
    }
  }
});

test('memory levels off, even when tables and iterators are dropped unclosed', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const churn = async (rounds) => {
    for (let round = 0; round < rounds; round++) {
      const table = await openTable(sample);
      await table.query(japan);
      await table.read().next();
      if (round % 10 > 0) continue;
      collectGarbage();
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    return wasmMemory();
  };
  const settled = await churn(50);
  assert.ok((await churn(300)) < settled * 2);
});
