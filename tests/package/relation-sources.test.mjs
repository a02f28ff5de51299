// Relational queries over files, federations and callers' own sources.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import * as arrow from 'apache-arrow';
import {createScanEngine, openTable} from 'tablesift';

import {SAMPLE, collect, column, samplePath, scanError} from './support/index.mjs';
import {customers, join, of, orders} from './support/orders.mjs';
import {federate, spySource, subscribers} from './support/sources.mjs';
import {rowsOf} from './support/values.mjs';

const engine = await createScanEngine();

test('any source can be either side, and is asked for only what is needed', async () => {
  const csv = await openTable(new Blob(['key,city,zip\nb,Oslo,1\na,Lima,2\nb,Bern,3\n']), {
    format: 'csv'
  });
  const [log, query] = [[], {join, columns: ['id', 'c.city'], predicate: 'id < 3'}];
  const spy = spySource('orders', [orders.slice(0, 1), orders.slice(1)], log);
  const federation = federate({
    first: await openTable(orders.slice(0, 1)),
    rest: await openTable(orders.slice(1))
  });
  for (const left of [spy, federation, arrow.tableToIPC(orders)]) {
    for (const c of [
      csv,
      arrow.tableToIPC(customers),
      spySource('c', [customers]),
      federate({csv})
    ]) {
      const result = await engine.queryAsync(left, {...query, tables: {c}});
      assert.deepEqual(rowsOf(result.data), [
        [1, 'Oslo'],
        [1, 'Bern'],
        [2, 'Lima']
      ]);
    }
  }
  assert.deepEqual(Object.keys(spy.queries[0]), ['predicate', 'columns']);
  assert.deepEqual(spy.queries[0].columns, ['id', 'customer']);
  assert.equal(log.at(-1), 'close orders');
  assert.deepEqual(rowsOf((await federation.query({aggregates: [of('count')]})).data), [[5]]);
  const [top] = await collect(
    federation.read({orderBy: [{column: 'price'}], limit: 1, columns: ['id']})
  );
  assert.deepEqual(rowsOf(top.data), [[3]]);
  assert.equal(subscribers(federation.manager), 0);
});

test('a failure or an abort closes every source, and so does closing a named table', async () => {
  const [log, controller] = [[], new AbortController()];
  const fails = () => Promise.reject(new Error('no more'));
  const run = (next, options) =>
    engine.queryAsync(spySource('left', [orders], log), {
      join,
      tables: {c: spySource('right', [customers, next], log)},
      ...options
    });
  await assert.rejects(run(fails), scanError('INVALID_DATA', /no more/));
  assert.deepEqual(
    log
      .splice(0)
      .filter((entry) => entry.startsWith('close'))
      .sort(),
    ['close left', 'close right']
  );
  const aborts = () => (controller.abort(), new Promise(() => {}));
  await assert.rejects(run(aborts, {signal: controller.signal}), {name: 'AbortError'});
  const c = await openTable(customers);
  const closes = () => (c.close(), orders);
  await assert.rejects(
    engine.queryAsync(spySource('left', [orders, closes]), {join, tables: {c}}),
    scanError('CLOSED')
  );
});

test('rows without columns come in few batches', async () => {
  const batches = await collect((await openTable(samplePath)).read({columns: []}));
  assert.ok(batches.length <= 13, String(batches.length));
});

test('a count of a Parquet file fetches nothing, and explain shows each step', async () => {
  const cities = await openTable(samplePath);
  let telemetry;
  const counted = await cities.query({
    aggregates: [of('count')],
    onTelemetry: (report) => (telemetry = report)
  });
  assert.deepEqual(rowsOf(counted.data), [[SAMPLE.rows]]);
  assert.deepEqual(
    [telemetry.bytesFetched, telemetry.rowsRead, telemetry.rowsReturned, telemetry.status],
    [0, 0, 1, 'completed']
  );

  const query = {
    predicate: "country = 'Japan'",
    orderBy: [{column: 'population', direction: 'desc'}],
    columns: ['name'],
    limit: 3
  };
  assert.deepEqual(column(await cities.query(query), 'name'), SAMPLE.largestInJapan);
  const explained = await cities.explain(query);
  assert.deepEqual(
    explained.plan.map(({kind}) => kind),
    ['scan', 'filter', 'sort', 'project', 'limit']
  );
  assert.deepEqual(explained.requiredColumns.toSorted(), ['country', 'name', 'population']);
  assert.deepEqual(explained.outputColumns, ['name']);
  assert.deepEqual(explained.operators.limit, {enabled: true, support: 'residual'});
});
