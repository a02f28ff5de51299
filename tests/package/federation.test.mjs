// Reading: order, limits, provenance, telemetry and lifetimes.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {Int32, Utf8} from 'apache-arrow';
import {
  DataSourceManager,
  FEDERATED_TABLE_QUERY_CAPABILITIES,
  FederatedTableScanSource,
  createScanEngine,
  openTable,
  parseSQLPredicate
} from 'tablesift';

import {SAMPLE, collect, column, samplePath, scanError, storageOf} from './support/index.mjs';
import {federate, spySource, subscribers, tableOf} from './support/sources.mjs';

const ids = (...values) =>
  tableOf({id: [new Int32(), values], name: [new Utf8(), values.map((id) => `n${id}`)]});
const idsOf = async (federation, query) =>
  (await collect(federation.read(query))).flatMap((batch) => column(batch, 'id'));
const spies = (log) => ({
  a: spySource('a', [ids(1, 2), ids(), ids(3, 4)], log),
  b: spySource('b', [ids(5, 6), ids(7)], log)
});

test('sources are read strictly one after another, in the order listed', async () => {
  const log = [];
  assert.deepEqual(await idsOf(federate(spies(log))), [1, 2, 3, 4, 5, 6, 7]);
  assert.deepEqual(
    log.filter((event) => !event.startsWith('batch')),
    ['open a', 'close a', 'open b', 'close b']
  );
});

test('the limit is global: once met, it closes the active source and opens no other', async () => {
  for (const [query, rows, events] of [
    [{limit: 2}, [1, 2], 'open a,batch a,close a'],
    [{limit: 1, predicate: 'id > 2'}, [3], 'open a,batch a,batch a,batch a,close a'],
    [{limit: 1, offset: 5}, [6], 'open a,batch a,batch a,batch a,close a,open b,batch b,close b'],
    [{limit: 0}, [], '']
  ]) {
    const log = [];
    assert.deepEqual([await idsOf(federate(spies(log)), query), log.join()], [rows, events]);
  }
});

test('a source has a query of its own, in its own names, and the global one uses the mapped names', async () => {
  const {a, b} = spies();
  const columnMapping = {id: 'key'};
  const federation = federate({
    a: [
      a,
      {query: {predicate: parseSQLPredicate('id > 1'), columns: ['id'], limit: 2}, columnMapping}
    ],
    b: [b, {query: {predicate: "name <> 'n6'", columns: ['id']}, columnMapping}]
  });
  assert.deepEqual(column(await federation.query({predicate: 'key <> 2'}), 'key'), [3, 5, 7]);
  assert.deepEqual(a.queries, [{predicate: parseSQLPredicate('id > 1'), columns: ['id']}]);
  assert.deepEqual(b.queries[0].predicate, parseSQLPredicate("name <> 'n6' AND id <> 2"));
  await assert.rejects(federation.query({columns: ['id']}), scanError('UNKNOWN_COLUMN', /"id"/));

  const unable = spySource('c', [ids(1, 2)], [], {
    capabilities: {table: {predicate: 'unsupported'}}
  });
  assert.deepEqual(await idsOf(federate({c: [unable, {query: {predicate: 'id = 2'}}]})), [2]);
  assert.deepEqual(unable.queries, [{}]);
});

test('every batch says where it came from, and keeps its own metadata', async () => {
  const federation = federate({...spies(), c: await openTable(ids(8))});
  const batches = await collect(federation.read({predicate: 'id IN (3, 5, 8)'}));
  const origins = [
    ['a', 0, 1, {name: 'a', index: 2}],
    ['b', 1, 0, {name: 'b', index: 0}],
    ['c', 2, 0, {sourceType: 'arrow-table', batchIndex: 0}]
  ];
  assert.equal(batches.length, 3);
  origins.forEach(([sourceId, sourceIndex, sourceBatchIndex, sourceMetadata], index) => {
    const provenance = {sourceId, sourceIndex, sourceBatchIndex};
    const expected = {
      ...provenance,
      shape: 'arrow-table',
      batchType: 'data',
      length: 1,
      metadata: {...provenance, sourceMetadata}
    };
    assert.deepEqual({...batches[index]}, {...batches[index], ...expected});
  });
});

test('Parquet prunes under a federation, through the mapping, in the bytes of a direct scan', async () => {
  const storage = storageOf(new Uint8Array(readFileSync(samplePath)));
  const cities = await openTable('cities', {storage});
  const log = [];
  const federation = federate(
    {
      cities: [cities, {columnMapping: {country: 'land'}}],
      other: spySource('other', [ids(1)], log)
    },
    {schemaPolicy: 'union'}
  );
  const reports = [];
  const onTelemetry = (report) => reports.push(report);
  await cities.query({predicate: "country = 'Japan'", columns: ['name'], onTelemetry});
  const query = {predicate: "land = 'Japan'", columns: ['name']};
  assert.equal((await federation.query({...query, onTelemetry})).length, SAMPLE.japaneseCities);
  assert.deepEqual(log, []);
  const [direct, {sources, ...total}] = reports;
  for (const counter of [
    'bytesFetched',
    'rowsPruned',
    'rowsRead',
    'rowsTested',
    'rowsRetained',
    'rowsReturned',
    'tasksOpened'
  ]) {
    assert.ok(direct[counter] > 0);
    assert.deepEqual(
      [total[counter], sources[0][counter]],
      [direct[counter], direct[counter]],
      counter
    );
  }
  assert.deepEqual(
    [total.sourcesPlanned, total.sourcesRead, sources[0].details.rowGroups],
    [2, 1, direct.details.rowGroups]
  );

  const explained = await federation.explain(query);
  assert.deepEqual(
    [explained.schemaPolicy, explained.requiredColumns, explained.capabilities],
    ['union', ['name', 'land'], FEDERATED_TABLE_QUERY_CAPABILITIES]
  );
  assert.deepEqual(explained.sources[0].query, {
    predicate: parseSQLPredicate("country = 'Japan'"),
    columns: ['name']
  });
  assert.deepEqual(explained.sources[0].details.rowGroups, direct.details.rowGroups);
  assert.deepEqual(explained.sources[1], {
    sourceId: 'other',
    sourceIndex: 1,
    sourceType: 'spy',
    sourceColumns: ['id', 'name'],
    outputColumns: ['id', 'name'],
    columnMapping: {},
    normalizedTypes: {},
    skipped: true
  });
});

test('however a scan ends, it releases its subscriptions and reports once', async () => {
  const controller = new AbortController();
  const stuck = () => new Promise(() => controller.abort('stop'));
  const breakOff = async (batches) => {
    for await (const batch of batches) if (batch.length) break;
  };
  for (const [second, query, consume, status, reason] of [
    [ids(2), {}, collect, 'completed'],
    [ids(2), {limit: 1}, collect, 'early-terminated', 'limit'],
    [ids(2), {}, breakOff, 'early-terminated', 'consumer-return'],
    [
      () => Promise.reject(new Error('fire')),
      {},
      (batches) => assert.rejects(collect(batches), scanError('INVALID_DATA', /"a".*fire/)),
      'failed'
    ],
    [
      stuck,
      {signal: controller.signal},
      (batches) => assert.rejects(collect(batches), (reason) => reason === 'stop'),
      'cancelled'
    ]
  ]) {
    const federation = federate({a: spySource('a', [ids(1), second]), b: spySource('b', [ids(3)])});
    const [reports, held] = [[], []];
    await consume(
      federation.read({
        ...query,
        onProgress: () => held.push(subscribers(federation.manager)),
        onTelemetry: (report) => reports.push(report)
      })
    );
    assert.deepEqual([held[0], subscribers(federation.manager), reports.length], [2, 0, 1]);
    const [report] = reports;
    assert.deepEqual(
      [report.status, report.earlyTerminationReason, report.sources[0].status],
      [status, reason, status]
    );
    assert.ok(Object.isFrozen(report) && report.sources[0].durationMilliseconds >= 0);
  }
});

test('telemetry adds up what the sources measure', async () => {
  let report;
  await federate(spies()).query({
    predicate: 'id > 3',
    onTelemetry: (telemetry) => (report = telemetry)
  });
  assert.deepEqual(report, {
    ...report,
    sourcesRead: 2,
    filesOpened: 2,
    batchesRead: 4,
    rowsRead: 7,
    rowsTested: 7,
    rowsRetained: 4,
    rowsReturned: 4,
    rowsPruned: 14,
    bytesFetched: 200
  });
  assert.deepEqual(
    report.sources.map(({sourceId, sourceType, rowsRead, rowsReturned}) => [
      sourceId,
      sourceType,
      rowsRead,
      rowsReturned
    ]),
    [
      ['a', 'spy', 4, 1],
      ['b', 'spy', 3, 3]
    ]
  );
});

test('metadata is resolved a few sources at a time, and counts rows only when it can', async () => {
  let [running, most] = [0, 0];
  const table = await openTable(ids(1, 2));
  const slow = {
    async getQueryMetadata() {
      most = Math.max(most, ++running);
      await sleep(1);
      running--;
      return table.getQueryMetadata();
    }
  };
  const federation = federate(
    Object.fromEntries(Array.from({length: 30}, (_, index) => [`s${index}`, slow])),
    {name: 'all'}
  );
  const {sourceType, name, statistics, execution} = await federation.getQueryMetadata();
  assert.deepEqual(
    [sourceType, name, statistics, execution.method],
    ['federated-table', 'all', {rowCount: 60}, 'read']
  );
  assert.deepEqual([most, subscribers(federation.manager)], [8, 0]);
  for (const children of [{a: [table, {query: {limit: 1}}]}, {a: table, ...spies()}]) {
    assert.deepEqual((await federate(children).getQueryMetadata()).statistics, {});
  }
});

test('a deferred source is waited for, until it comes, goes, or the query is aborted', async () => {
  const manager = new DataSourceManager();
  const over = (...names) =>
    new FederatedTableScanSource(manager, {sources: names.map((dataSourceId) => ({dataSourceId}))});
  const waiting = idsOf(over('datasource://late'));
  manager.add({dataSourceId: 'late', dataSource: new Promise(() => {})});
  await sleep(5);
  manager.add({dataSourceId: 'late', dataSource: openTable(ids(9)), persistent: false});
  assert.deepEqual(await waiting, [9]);

  const controller = new AbortController();
  const aborted = over('datasource://never').explain({signal: controller.signal});
  const removed = over('datasource://gone').getQueryMetadata();
  controller.abort('stop');
  void manager.remove('gone');
  await Promise.all([
    assert.rejects(aborted, (reason) => reason === 'stop'),
    assert.rejects(removed, scanError('UNKNOWN_SOURCE', /"datasource:\/\/gone" was removed/))
  ]);
  await assert.rejects(
    over('datasource://never', 'typo').query(),
    scanError('UNKNOWN_SOURCE', /"typo"/)
  );
  await sleep(5);
  assert.deepEqual(manager.listDataSources(), []);

  manager.add({dataSourceId: 'lost', dataSource: openTable('missing.csv')});
  await assert.rejects(over('lost').query(), scanError('NOT_FOUND', /missing.csv/));
});

test('a replaced source serves the next query, and fails one that had yet to read it', async () => {
  const federation = federate({a: await openTable(ids(1)), b: await openTable(ids(2))});
  const batches = federation.read();
  await batches.next();
  federation.manager.add({dataSourceId: 'b', dataSource: await openTable(ids(3))});
  await assert.rejects(collect(batches), scanError('SOURCE_CHANGED', /"b" was replaced/));
  assert.deepEqual(await idsOf(federation), [1, 3]);
  await federation.close();
  await assert.rejects(federation.query(), scanError('CLOSED'));
});

test('federations nest, go through an engine, and cannot contain themselves', async () => {
  const {a, b} = spies();
  const inner = federate({a, b});
  const outer = federate(
    {
      inner: [inner, {columnMapping: {name: 'label'}}],
      c: await openTable(Buffer.from('label,x\nn9,1\n'))
    },
    {schemaPolicy: 'union'}
  );
  const engine = await createScanEngine();
  assert.deepEqual(
    column(
      await engine.queryAsync(outer, {
        predicate: "label LIKE 'n%' AND (id > 5 OR x = 1)",
        offset: 1
      }),
      'label'
    ),
    ['n7', 'n9']
  );
  assert.deepEqual(b.queries[0].predicate, parseSQLPredicate('id > 5'));
  assert.equal((await outer.query({columns: []})).length, 8);
  assert.deepEqual((await outer.query({predicate: 'x = 2', columns: ['x']})).data.schema.names, [
    'x'
  ]);
  inner.manager.add({dataSourceId: 'a', dataSource: outer});
  await assert.rejects(outer.query(), scanError('INVALID_QUERY', /itself/));
  assert.equal(subscribers(inner.manager) + subscribers(outer.manager), 0);
});

test('bad options, and sources that are not tables, are refused by name', async () => {
  const sources = [{dataSourceId: 'a'}];
  for (const [options, message] of [
    [{sources: []}, /at least one/],
    [{sources: [{dataSourceId: ''}]}, /sources\[0\]/],
    [{sources: [{dataSourceId: 'a', mapping: {}}]}, /"mapping"/],
    [{sources, schemaPolicy: 'loose'}, /"loose"/],
    [{sources, join: {}}, /"join"/]
  ]) {
    assert.throws(
      () => new FederatedTableScanSource(new DataSourceManager(), options),
      scanError('INVALID_QUERY', message)
    );
  }
  for (const overrides of [
    {queryType: 'raster', execution: {status: 'supported', method: 'getRaster'}},
    {execution: {status: 'metadata-only', reason: 'no licence'}}
  ]) {
    await assert.rejects(
      federate({odd: spySource('odd', [ids(1)], [], overrides)}).query(),
      scanError('UNSUPPORTED', /"odd"/)
    );
  }
  await assert.rejects(federate(spies()).query({join: {}}), scanError('INVALID_QUERY', /join/));
});
