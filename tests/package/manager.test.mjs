import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {DataSourceManager, createScanQueryMetadata} from 'tablesift';

import {scanError} from './support/index.mjs';

const closable = (method = 'close') => ({
  closed: 0,
  [method]() {
    this.closed++;
  }
});
const idsIn = (manager) => manager.listDataSources().map(({dataSourceId}) => dataSourceId);
const follow = (manager, dataSourceId, changes = [], more = {}) =>
  manager.subscribe({
    dataSourceId,
    consumerId: 'me',
    onChange: (source) => changes.push(source),
    ...more
  });

test('replacing closes the old source and tells subscribers at once; the same one only when forced', () => {
  const [manager, first, second, changes] = [
    new DataSourceManager(),
    closable('destroy'),
    closable(),
    []
  ];
  manager.add({dataSourceId: 'a', dataSource: first});
  assert.equal(follow(manager, 'datasource://a', changes), first);
  manager.add({dataSourceId: 'a', dataSource: first});
  assert.equal(changes.length, 0);
  manager.add({dataSourceId: 'a', dataSource: first, forceUpdate: true});
  assert.equal(first.closed, 0);
  manager.add({dataSourceId: 'a', dataSource: second});
  assert.deepEqual([changes, first.closed, second.closed], [[first, second], 1, 0]);
  assert.throws(
    () => manager.add({dataSourceId: 'a', dataSource: 'a.csv'}),
    scanError('INVALID_QUERY', /openTable/)
  );
});

test('a prefixed id is deferred, and an unknown plain one is not', async () => {
  const [manager, source, changes] = [new DataSourceManager({protocol: 'app:'}), closable(), []];
  assert.deepEqual(
    [manager.contains('app:a'), manager.contains('a'), follow(manager, 'a')],
    [true, false, undefined]
  );
  assert.equal(follow(manager, 'app:a', changes), null);
  assert.deepEqual(manager.listDataSources(), [
    {
      dataSourceId: 'a',
      status: 'placeholder',
      persistent: false,
      subscriberCount: 1,
      retainCount: 0
    }
  ]);
  manager.add({dataSourceId: 'a', dataSource: Promise.resolve(source)});
  assert.equal(await changes[0], source);
  assert.deepEqual([changes.length, follow(manager, 'a') === source], [1, true]);
});

test('a failed promise is reported, and a superseded one is closed when it arrives', async () => {
  const [manager, late, error] = [new DataSourceManager(), closable('finalize'), new Error('no')];
  manager.add({dataSourceId: 'a', dataSource: sleep(1, late)});
  assert.equal(manager.listDataSources()[0].status, 'pending');
  manager.add({dataSourceId: 'a', dataSource: Promise.reject(error)});
  await sleep(5);
  await assert.rejects(follow(manager, 'a'), error);
  assert.deepEqual(
    [late.closed, manager.listDataSources()[0].status, manager.listDataSources()[0].error],
    [1, 'error', error]
  );
});

test('pruning takes only what is not persistent, subscribed to or retained', async () => {
  const [manager, loose] = [new DataSourceManager(), closable()];
  manager.add({dataSourceId: 'kept', dataSource: {}});
  manager.add({dataSourceId: 'loose', dataSource: loose, persistent: false});
  manager.add({dataSourceId: 'followed', dataSource: {}, persistent: false});
  manager.getOrCreate({dataSourceId: 'retained', createDataSource: () => ({}), persistent: false});
  follow(manager, 'loose');
  follow(manager, 'followed');
  assert.equal(loose.closed, 0);
  await sleep(5);
  assert.deepEqual([idsIn(manager), loose.closed], [['kept', 'followed', 'retained'], 1]);
  manager.unsubscribe({consumerId: 'me'});
  await sleep(5);
  assert.deepEqual(idsIn(manager), ['kept', 'retained']);
});

test('getOrCreate shares a source by id, text or identity, until its last release', async () => {
  const manager = new DataSourceManager();
  const get = (key) =>
    manager.getOrCreate({...key, createDataSource: (data) => ({...closable(), data})});
  for (const [key, releaseBy] of [
    [{dataSourceId: 'a', data: 1}, 'a'],
    [{data: 'a.csv'}, 'a.csv'],
    [{data: new Blob([])}]
  ]) {
    const source = get(key);
    assert.ok(get(key) === source && source.data === key.data);
    await manager.release(releaseBy ?? idsIn(manager)[0]);
    assert.equal(source.closed, 0);
    await manager.release(releaseBy ?? key.data);
    assert.deepEqual([source.closed, idsIn(manager)], [1, []]);
  }
  assert.notEqual(get({data: {}}), get({data: {}}));
});

test('remove and finalize close each source once, whatever else fails', async () => {
  const [manager, removed, shared, changes] = [new DataSourceManager(), closable(), closable(), []];
  const broken = {close: () => Promise.reject(new Error('stuck'))};
  for (const [dataSourceId, dataSource] of Object.entries({
    removed,
    broken,
    one: shared,
    two: shared
  }))
    manager.add({dataSourceId, dataSource});
  follow(manager, 'removed', changes);
  await manager.remove('removed');
  await manager.remove('one');
  assert.deepEqual([removed.closed, shared.closed, changes], [1, 0, []]);
  await assert.rejects(manager.finalize(), /stuck/);
  assert.deepEqual([shared.closed, idsIn(manager)], [1, []]);
});

const describing = (queryType, execution) => ({
  getQueryMetadata: async () =>
    createScanQueryMetadata({
      sourceType: 'x',
      queryType,
      execution,
      schema: {fields: [], metadata: {}}
    })
});

test('discovery describes every entry, and gives away no source', async () => {
  const manager = new DataSourceManager();
  const table = describing('table', {status: 'supported', method: 'read'});
  const sources = {
    table: {...table, read() {}},
    methodless: table,
    raster: {...describing('raster', {status: 'supported', method: 'getRaster'}), getRaster() {}},
    described: describing('table', {status: 'metadata-only', reason: 'why'}),
    broken: {getQueryMetadata: () => Promise.reject('no')},
    plain: {},
    pending: new Promise(() => {}),
    placeholder: null
  };
  for (const [dataSourceId, dataSource] of Object.entries(sources))
    manager.add({dataSourceId, dataSource});
  const compatible = (found) =>
    found.filter((entry) => entry.compatible).map(({dataSourceId}) => dataSourceId);
  const found = await manager.discoverDataSources({queryType: 'table'});
  assert.deepEqual(
    [compatible(found), compatible(await manager.discoverDataSources())],
    [['table'], ['table', 'raster']]
  );
  assert.deepEqual(
    found.map(
      ({queryMetadata, discoveryError, status}) =>
        queryMetadata?.queryType ?? discoveryError ?? status
    ),
    ['table', 'table', 'raster', 'table', 'no', 'ready', 'pending', 'placeholder']
  );
  assert.deepEqual(structuredClone(found), found);

  const controller = new AbortController();
  manager.add({
    dataSourceId: 'stuck',
    dataSource: {getQueryMetadata: () => new Promise(() => controller.abort('stop'))}
  });
  await assert.rejects(
    manager.discoverDataSources({signal: controller.signal}),
    (reason) => reason === 'stop'
  );
});

test('createScanQueryMetadata derives columns, freezes a copy, and checks the execution', async () => {
  const schema = {
    fields: [
      {name: 'x', type: 'int8', nullable: false, metadata: {title: 'X'}},
      {name: 'constructor', type: 'utf8'}
    ],
    metadata: {}
  };
  const metadata = createScanQueryMetadata({
    sourceType: 'mine',
    queryType: 'table',
    execution: {status: 'supported', method: 'query'},
    schema,
    columnRoles: {x: 'identifier'},
    statistics: {rowCount: 1n}
  });
  assert.deepEqual(metadata.columns, [
    {
      name: 'x',
      type: 'int8',
      nullable: false,
      role: 'identifier',
      title: 'X',
      metadata: {title: 'X'}
    },
    {name: 'constructor', type: 'utf8', nullable: true, role: 'attribute', metadata: {}}
  ]);
  assert.ok(
    Object.isFrozen(metadata.schema.fields) &&
      !Object.isFrozen(schema) &&
      !('columnRoles' in metadata)
  );
  for (const [queryType, execution, message] of [
    ['table', {status: 'metadata-only', reason: ' '}, /reason/],
    ['table', {status: 'supported', method: 'scan'}, /not scan/],
    ['point-cloud', {status: 'supported', method: 'read'}, /scan\(\)/]
  ]) {
    await assert.rejects(
      describing(queryType, execution).getQueryMetadata(),
      scanError('INVALID_QUERY', message)
    );
  }
});
