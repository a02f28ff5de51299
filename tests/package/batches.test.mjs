// executeTableScanBatches and its helpers, over every shape of batch.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import * as arrow from 'apache-arrow';
import * as arrow17 from 'arrow17';
import {
  createScanEngine,
  executeTableScanBatches,
  filterTableBatch,
  makeTableScanBatch,
  projectTableBatch,
  projectTableSchema,
  truncateTableBatch
} from 'tablesift';

import {collect, scanError} from './support/index.mjs';

const ROWS = [
  {id: 1, name: 'a'},
  {id: 2, name: null},
  {id: 3, name: 'é'},
  {id: NaN, name: 'b'}
];
const schema = {
  fields: [
    {name: 'id', type: 'float64'},
    {name: 'name', type: 'utf8'}
  ],
  metadata: {}
};
const valuesOf = (rows, name) => rows.map((row) => row[name]);
const point = {type: 'Point', coordinates: [0, 0]};
const arrowShape = ({Table, Utf8, Float64, vectorFromArray}) => [
  (rows) => ({
    shape: 'arrow-table',
    data: new Table({
      id: vectorFromArray(valuesOf(rows, 'id'), new Float64()),
      name: vectorFromArray(valuesOf(rows, 'name'), new Utf8())
    })
  }),
  ({data}) => data.toArray().map((row) => row.toJSON())
];
/** For each shape, how to make a table of rows and how to read them back. */
const SHAPES = {
  objects: [(data) => ({shape: 'object-row-table', data}), ({data}) => data],
  arrays: [
    (rows) => ({shape: 'array-row-table', data: rows.map(Object.values)}),
    ({data, schema}) =>
      data.map((row) =>
        Object.fromEntries(row.map((cell, index) => [schema.fields[index].name, cell]))
      )
  ],
  columns: [
    (rows) => ({
      shape: 'columnar-table',
      data: {id: Float64Array.from(valuesOf(rows, 'id')), name: valuesOf(rows, 'name')}
    }),
    ({data}) =>
      Array.from(Object.values(data)[0], (_, row) =>
        Object.fromEntries(Object.entries(data).map(([name, values]) => [name, values[row]]))
      )
  ],
  features: [
    (rows) => ({
      shape: 'geojson-table',
      type: 'FeatureCollection',
      features: rows.map((properties) => ({type: 'Feature', geometry: point, properties}))
    }),
    ({features}) =>
      features.map(({geometry, properties}) => (assert.equal(geometry, point), properties))
  ],
  'Arrow JS': arrowShape(arrow),
  'Arrow JS 17': arrowShape(arrow17)
};
const objects = (data) => makeTableScanBatch({shape: 'object-row-table', data});

function readerOf(batches, log = []) {
  return async function* (signal, onByteLength) {
    try {
      for (const batch of batches) {
        log.push('pull');
        onByteLength(10);
        yield typeof batch === 'function' ? batch(signal) : batch;
      }
    } finally {
      log.push('close');
    }
  };
}

// This must come before anything loads the wasm.
test('filtering needs the wasm, and says so', () => {
  assert.throws(() => filterTableBatch(objects(ROWS), 'id = 1'), scanError('NOT_INITIALIZED'));
});

for (const [shape, [make, rowsOf]] of Object.entries(SHAPES)) {
  test(`${shape} are filtered, projected and limited, and keep their shape`, async () => {
    const batch = makeTableScanBatch({...make(ROWS), schema, metadata: 'mine'});
    const log = [];
    const reader = readerOf(
      [makeTableScanBatch({...make(ROWS.slice(0, 1)), schema}), batch, batch, batch],
      log
    );
    const results = await collect(
      executeTableScanBatches(reader, {
        predicate: "id > 1 AND NOT name = 'x'",
        columns: ['name'],
        offset: 1,
        limit: 2
      })
    );
    assert.deepEqual(
      results.map((result) => [result.shape, result.length]),
      [0, 1, 1].map((length) => [batch.shape, length])
    );
    assert.deepEqual(results.flatMap(rowsOf), [{name: 'b'}, {name: 'é'}]);
    assert.deepEqual(
      [results[1].schema.fields, results[1].metadata, log.join()],
      [[schema.fields[1]], 'mine', 'pull,pull,pull,close']
    );

    assert.deepEqual(rowsOf(filterTableBatch(batch, 'name IS NULL')), [ROWS[1]]);
    assert.deepEqual(Object.keys(rowsOf(projectTableBatch(batch, ['name', 'id']))[0]), [
      'name',
      'id'
    ]);
    assert.deepEqual(
      [rowsOf(truncateTableBatch(batch, 2)), projectTableBatch(batch, []).length],
      [ROWS.slice(0, 2), 4]
    );
    assert.deepEqual(rowsOf(batch), ROWS);
    assert.throws(() => filterTableBatch(batch, 'nope = 1'), scanError('UNKNOWN_COLUMN', /"nope"/));
    assert.throws(() => projectTableBatch(batch, ['nope']), scanError('UNKNOWN_COLUMN', /"nope"/));
    assert.throws(() => filterTableBatch(batch, 'name > 1'), scanError('TYPE_MISMATCH', /"name"/));
  });
}

test('JavaScript values compare as Arrow values do', () => {
  for (const [values, predicate, kept] of [
    [[9007199254740992n, 9007199254740993n, 5], 'x = 9007199254740993', [1]],
    [[2n ** 64n, -1n], 'x > 9223372036854775807', [0]],
    [[1n, 1.5], 'x > 1', [1]],
    [
      [new Date('2026-01-01'), new Date(NaN), new Date(0)],
      "x >= DATE '2000-01-01' OR x IS NULL",
      [0, 1]
    ],
    [[true, undefined, false], 'NOT x = TRUE', [2]],
    [['\uffff', '😀'], "x > '\uffff'", [1]],
    [[Uint8Array.of(1), null], {op: '=', args: [{property: 'x'}, Uint8Array.of(1)]}, [0]],
    [[{y: {z: 1}}, {y: null}, 'text'], 'x.y.z = 1', [0]],
    [[1, 'a', null], 'x IS NOT NULL', [0, 1]]
  ]) {
    assert.deepEqual(
      valuesOf(
        filterTableBatch(objects(values.map((x, row) => ({x, row}))), predicate).data,
        'row'
      ),
      kept
    );
  }
  assert.throws(
    () => filterTableBatch(objects([{x: 1}, {x: 'a'}]), 'x = 1'),
    scanError('TYPE_MISMATCH', /number and string/)
  );
  const singles = makeTableScanBatch({shape: 'columnar-table', data: {x: Float32Array.of(0.1, 1)}});
  assert.deepEqual(filterTableBatch(singles, 'x = 0.1').data.x, Float32Array.of(0.1));
  assert.equal(projectTableSchema(singles, ['x']), undefined);
});

test("a result's ipc follows its rows", async () => {
  const result = (await createScanEngine()).query(arrow.tableFromArrays({id: [1, 2, 3]}));
  const kept = truncateTableBatch(filterTableBatch(makeTableScanBatch(result), 'id > 1'), 1);
  assert.deepEqual([...arrow.tableFromIPC(kept.ipc).getChild('id')], [2]);
});

test('a key may be missing from some batches, but not from all', async () => {
  const reader = readerOf([objects([{a: 1}]), {batchType: 'metadata'}, objects([{a: 2, b: 1}])]);
  const results = await collect(
    executeTableScanBatches(reader, {predicate: 'b = 1', skipEmptyBatches: true})
  );
  assert.deepEqual(
    results.map(({data}) => data),
    [undefined, [{a: 2, b: 1}]]
  );
  await assert.rejects(
    collect(executeTableScanBatches(reader, {predicate: 'c = 1'})),
    scanError('UNKNOWN_COLUMN', /"c"/)
  );
});

test('an adapter may bring its own operators', async () => {
  const operators = {
    filter: async (batch) => truncateTableBatch(batch, 1),
    project: (batch, columns) => ({...batch, columns})
  };
  const [result] = await collect(
    executeTableScanBatches(
      readerOf([objects(ROWS)]),
      {predicate: 'id = 3', columns: ['id']},
      operators
    )
  );
  assert.deepEqual([result.data, result.columns], [[ROWS[0]], ['id']]);
});

test('however a scan ends, its reader is closed and it reports once', async () => {
  const controller = new AbortController();
  const batch = objects(ROWS);
  const rejects = (check) => (batches) => assert.rejects(collect(batches), check);
  for (const [second, options, consume, events, expected] of [
    [
      batch,
      {predicate: 'id < 3'},
      collect,
      'pull,pull,close',
      {
        status: 'completed',
        batchesRead: 2,
        rowsRead: 8,
        rowsTested: 8,
        rowsRetained: 4,
        rowsReturned: 4,
        bytesRead: 20,
        bytesFetched: 20,
        filesOpened: 1
      }
    ],
    [
      batch,
      {limit: 4},
      collect,
      'pull,close',
      {status: 'early-terminated', earlyTerminationReason: 'limit', rowsTested: undefined}
    ],
    [batch, {limit: 0}, collect, '', {sourcesPlanned: 1, sourcesRead: 0}],
    [
      batch,
      {},
      (batches) => batches.next().then(() => batches.return()),
      'pull,close',
      {earlyTerminationReason: 'consumer-return'}
    ],
    [batch, {limit: -1}, rejects(scanError('INVALID_QUERY', /limit/)), '', {status: 'failed'}],
    [batch, {colums: []}, rejects(scanError('INVALID_QUERY', /colums/)), '', {status: 'failed'}],
    [
      () => assert.fail('fire'),
      {},
      rejects(scanError('INVALID_DATA', /fire/)),
      'pull,pull,close',
      {status: 'failed', rowsReturned: 4}
    ],
    [
      () => new Promise(() => controller.abort('stop')),
      {signal: controller.signal},
      rejects((reason) => reason === 'stop'),
      'pull,pull',
      {status: 'cancelled'}
    ]
  ]) {
    const [log, reports] = [[], []];
    await consume(
      executeTableScanBatches(readerOf([batch, second], log), {
        ...options,
        onTelemetry: (report) => reports.push(report)
      })
    );
    assert.deepEqual([log.join(), reports], [events, [{...reports[0], ...expected}]]);
  }
});
