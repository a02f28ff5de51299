// When a federation holds its sources, and when it lets them go.

import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {Int32} from 'apache-arrow';
import {
  DataSourceManager,
  FederatedTableScanSource,
  executeTableScanBatches,
  openTable
} from 'tablesift';

import {column, scanError} from './support/index.mjs';
import {federate, spySource, subscribers, tableOf} from './support/sources.mjs';

const numbers = (...values) => tableOf({n: [new Int32(), values]});
const over = (manager, ...ids) =>
  new FederatedTableScanSource(manager, {sources: ids.map((dataSourceId) => ({dataSourceId}))});
const never = () => new Promise(() => {});

test('an abort between two batches releases the sources at once', async () => {
  const [log, controller] = [[], new AbortController()];
  const federation = federate({a: spySource('a', [numbers(1), numbers(2)], log)});
  let onTelemetry;
  const reported = new Promise((resolve) => (onTelemetry = resolve));
  const batches = federation.read({signal: controller.signal, onTelemetry});
  await batches.next();
  controller.abort();
  assert.equal((await reported).status, 'cancelled');
  assert.equal(subscribers(federation.manager), 0);
  await assert.rejects(batches.next(), {name: 'AbortError'});
  assert.equal((await batches.next()).done, true);
});

test('the sources are released before the batch that meets the limit is given', async () => {
  const log = [];
  const federation = federate({a: spySource('a', [numbers(1, 2), numbers(3)], log)});
  assert.equal((await federation.read({limit: 2}).next()).value.length, 2);
  assert.deepEqual(log, ['open a', 'batch a', 'close a']);
  assert.equal(subscribers(federation.manager), 0);
});

test('returning ends a next that is waiting', async () => {
  const [manager, reasons] = [new DataSourceManager(), []];
  const onTelemetry = ({earlyTerminationReason}) => reasons.push(earlyTerminationReason);
  const stalled = federate({a: spySource('a', [numbers(1), never])}).read({onTelemetry});
  await stalled.next();
  const reader = async function* () {
    yield await never();
  };
  for (const batches of [
    over(manager, 'datasource://later').read({onTelemetry}),
    stalled,
    executeTableScanBatches(reader, {onTelemetry})
  ]) {
    const waiting = batches.next();
    await sleep(1);
    await batches.return();
    assert.equal((await waiting).done, true);
  }
  assert.deepEqual(reasons, Array(3).fill('consumer-return'));
  assert.equal(subscribers(manager), 0);
});

test('the sources of an inner federation are held until the outer scan ends', async () => {
  const manager = new DataSourceManager();
  manager.add({dataSourceId: 'b', dataSource: await openTable(numbers(1))});
  manager.add({dataSourceId: 'a', dataSource: await openTable(numbers(2)), persistent: false});
  manager.add({dataSourceId: 'inner', dataSource: over(manager, 'a')});
  const found = [];
  for await (const batch of over(manager, 'b', 'inner').read()) {
    found.push(...column(batch, 'n'));
    await sleep(5);
  }
  assert.deepEqual(found, [1, 2]);
  assert.equal(subscribers(manager), 0);
});

test('a source that is closed under a scan fails it, even if it only stops giving rows', async () => {
  for (const [change, code] of [
    [(manager) => manager.add({dataSourceId: 'a', dataSource: null}), 'SOURCE_CHANGED'],
    [(manager) => manager.remove('a'), 'CLOSED']
  ]) {
    const tables = [numbers(1), numbers(2)];
    const federation = federate({a: {...spySource('a', tables), close: () => tables.pop()}});
    const batches = federation.read();
    await batches.next();
    await change(federation.manager);
    await assert.rejects(batches.next(), scanError(code, /"a"/));
  }
});

test('discovery does not wait for a federation whose source has yet to come', async () => {
  const manager = new DataSourceManager();
  manager.add({dataSourceId: 'all', dataSource: over(manager, 'datasource://later')});
  const [{compatible, discoveryError}] = await manager.discoverDataSources();
  assert.equal(compatible, false);
  scanError('UNKNOWN_SOURCE', /later/)(discoveryError);
});
