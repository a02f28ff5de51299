// Sources that the caller implements.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {tableFromArrays} from 'apache-arrow';
import {createScanEngine, parseSQLPredicate} from 'tablesift';

import {column, scanError} from './support/index.mjs';

const engine = await createScanEngine();
const asBatch = (data) => ({shape: 'arrow-table', batchType: 'data', data, length: data.numRows});
const batchOf = (...ids) =>
  asBatch(tableFromArrays({id: Int32Array.from(ids), name: ids.map((id) => `n${id}`)}));

/** A source that ignores its query, and notes how it was used. */
function sourceOf(batches, metadata = {}) {
  const source = {
    pulled: 0,
    getQueryMetadata: async () => ({
      sourceType: 'mine',
      queryType: 'table',
      execution: {status: 'supported', method: 'read'},
      schema: {
        fields: [
          {name: 'id', type: 'int32'},
          {name: 'name', type: 'utf8'}
        ],
        metadata: {}
      },
      capabilities: {},
      ...metadata
    }),
    read(query) {
      source.offered = {...query};
      delete source.offered.signal;
      delete source.offered.onTelemetry;
      let close;
      source.closed = new Promise((resolve) => (close = resolve));
      return (async function* () {
        try {
          for (const batch of batches) {
            source.pulled++;
            yield typeof batch === 'function' ? batch() : batch;
          }
        } finally {
          close();
        }
      })();
    }
  };
  return source;
}

test('it is sent only basic nodes, and the whole query is applied after it', async () => {
  const source = sourceOf([
    {batchType: 'metadata'},
    batchOf(1, 2, 11),
    batchOf(),
    batchOf(12, 20, 13),
    batchOf(14)
  ]);
  const predicate = "id > 1 AND name LIKE 'n1%' AND id <> DECIMAL '3'";
  const result = await engine.queryAsync(source, {
    predicate,
    columns: ['name'],
    offset: 1,
    limit: 2
  });
  assert.deepEqual(column(result, 'name'), ['n12', 'n13']);
  assert.deepEqual(source.offered, {
    predicate: parseSQLPredicate('id > 1'),
    columns: ['id', 'name']
  });
  await source.closed;
  assert.equal(source.pulled, 4);
});

test('it is sent a limit only when there is no predicate, and nothing that it does not support', async () => {
  const source = sourceOf([batchOf(1, 2, 3)]);
  assert.deepEqual(column(await engine.queryAsync(source, {offset: 1, limit: 1}), 'id'), [2]);
  assert.deepEqual(source.offered, {limit: 2});
  const unable = sourceOf([batchOf(1, 2)], {
    capabilities: {table: {predicate: 'unsupported', projection: 'unsupported'}}
  });
  assert.deepEqual(
    column(await engine.queryAsync(unable, {predicate: 'id = 2', columns: ['id']}), 'id'),
    [2]
  );
  assert.deepEqual(unable.offered, {});
});

test('an empty source keeps its schema, and a bad query never reads', async () => {
  assert.deepEqual((await engine.queryAsync(sourceOf([]))).data.schema.names, ['id', 'name']);
  const source = sourceOf([batchOf(1)]);
  await assert.rejects(
    engine.queryAsync(source, {predicate: 'name = 1'}),
    scanError('TYPE_MISMATCH')
  );
  assert.equal((await engine.queryAsync(source, {limit: 0})).length, 0);
  assert.equal(source.pulled, 0);
});

test('its faults are named', async () => {
  const cause = new Error('disk on fire');
  const failing = engine.queryAsync(sourceOf([batchOf(1), () => Promise.reject(cause)]));
  await assert.rejects(failing, {code: 'INVALID_DATA', message: /"mine".*disk on fire/, cause});
  const changing = sourceOf([batchOf(1), asBatch(tableFromArrays({id: [1.5], name: ['x']}))]);
  await assert.rejects(engine.queryAsync(changing), scanError('SCHEMA_MISMATCH', /"mine"/));
  const rows = sourceOf([{batchType: 'data', shape: 'object-row-table', data: [{id: 1}]}]);
  await assert.rejects(engine.queryAsync(rows), scanError('UNSUPPORTED', /object-row-table/));
  const described = sourceOf([], {execution: {status: 'metadata-only', reason: 'no licence'}});
  await assert.rejects(engine.queryAsync(described), scanError('UNSUPPORTED', /no licence/));
});

test('an abort does not wait for a source that is stuck', async () => {
  const controller = new AbortController();
  const stuck = () => new Promise(() => controller.abort('stop'));
  await assert.rejects(
    engine.queryAsync(sourceOf([batchOf(1), stuck]), {signal: controller.signal}),
    (reason) => reason === 'stop'
  );
});
