import assert from 'node:assert/strict';
import {test} from 'node:test';

import * as arrow from 'apache-arrow';
import * as arrow17 from 'arrow17';
import {createScanEngine, openTable, parseSQLPredicate, registerScanBackend} from 'tablesift';

import {column, fixture, scanError, seededRandom} from './support/index.mjs';

const engine = await createScanEngine();
const cities = ({Table, Utf8, vectorFromArray} = arrow) =>
  new Table({
    name: vectorFromArray(['Oslo', 'Lima', null, 'Pune'], new Utf8()),
    population: vectorFromArray([700_000, 9_700_000, 5, null]),
    zone: vectorFromArray(['north', 'south', 'north', 'north'])
  });
const counting = (rows) =>
  arrow.tableFromArrays({id: Int32Array.from({length: rows}, (_, id) => id)});

test('every form of table gives the same result, synchronously or not', async () => {
  const query = {
    predicate: parseSQLPredicate("population > 10 AND zone <> 'east'"),
    columns: ['zone', 'name']
  };
  const ipc = arrow.tableToIPC(cities());
  const inputs = [
    cities(),
    cities(arrow17),
    {shape: 'arrow-table', data: cities()},
    engine.query(cities()),
    ipc,
    ipc.slice().buffer,
    arrow.tableToIPC(cities(), 'file')
  ];
  for (const input of inputs) {
    for (const result of [engine.query(input, query), await engine.queryAsync(input, query)]) {
      assert.deepEqual([result.shape, result.length], ['arrow-table', 2]);
      assert.deepEqual(column(result, 'name'), ['Oslo', 'Lima']);
      assert.deepEqual([...arrow.tableFromIPC(result.ipc).getChild('zone')], ['north', 'south']);
      assert.deepEqual(
        result.schema.fields.map(({type}) => type.type ?? type),
        ['dictionary', 'utf8']
      );
    }
  }
});

test('sliced, many-chunk tables match a row-by-row filter', () => {
  const random = seededRandom(7);
  const rows = Array.from({length: 70_000}, (_, id) => ({
    id,
    flag: [true, false, null][random(3)],
    word: ['', 'ab', 'ünï', null][random(4)],
    inner: random(9) ? {n: random(5) ? random(10) : null} : null
  }));
  const vector = (name, type) =>
    arrow.vectorFromArray(
      rows.map((row) => row[name]),
      type
    );
  const whole = new arrow.Table({
    id: vector('id', new arrow.Int32()),
    flag: vector('flag', new arrow.Bool()),
    word: vector('word', new arrow.Utf8()),
    inner: vector('inner', new arrow.Struct([new arrow.Field('n', new arrow.Int16(), true)]))
  });
  for (let round = 0; round < 12; round++) {
    const cuts = [0, 0, 0].map(() =>
      [random(rows.length), random(rows.length)].sort((a, b) => a - b)
    );
    const table = cuts.map((cut) => whole.slice(...cut)).reduce((all, part) => all.concat(part));
    const expected = cuts
      .flatMap((cut) => rows.slice(...cut))
      .filter(({flag, word, inner}) => (flag === false && word === 'ünï') || inner?.n > 7)
      .slice(round, round + 9000);
    const result = engine.query(table, {
      predicate: "NOT flag = TRUE AND word LIKE '_n%' OR inner.n > 7",
      columns: ['id', 'word', 'flag', 'inner.n'],
      offset: round,
      limit: 9000
    });
    for (const name of ['id', 'word', 'flag'])
      assert.deepEqual(
        column(result, name),
        expected.map((row) => row[name])
      );
    assert.deepEqual(
      column(result, 'inner.n'),
      expected.map(({inner}) => inner?.n ?? null)
    );
  }
});

test('the few rows that survive a filter keep their values, whatever their width', () => {
  const rows = Array.from({length: 70_000}, (_, id) => id);
  const valueOf = (id, make) => (id % 7 ? make(id) : null);
  const columns = {
    short: [new arrow.Int16(), (id) => id % 999],
    single: [new arrow.Float32(), (id) => id / 2],
    long: [new arrow.Int64(), (id) => BigInt(id) << 33n],
    text: [new arrow.Utf8(), String]
  };
  const vectors = Object.entries(columns).map(([name, [type, make]]) => [
    name,
    arrow.vectorFromArray(
      rows.map((id) => valueOf(id, make)),
      type
    )
  ]);
  const table = new arrow.Table({
    ...Object.fromEntries(vectors),
    key: arrow.makeVector(Int32Array.from(rows, (id) => id % 101))
  }).slice(13);
  const result = engine.query(table, {predicate: 'key = 5', offset: 3});
  const expected = rows
    .slice(13)
    .filter((id) => id % 101 === 5)
    .slice(3);
  for (const [name, [, make]] of Object.entries(columns))
    assert.deepEqual(
      column(result, name),
      expected.map((id) => valueOf(id, make))
    );
});

test('a short column that Arrow JS padded with nulls keeps them', () => {
  const short = {
    text: arrow.vectorFromArray(['a'], new arrow.Utf8()),
    flag: arrow.vectorFromArray([true]),
    zone: arrow.vectorFromArray(['z'])
  };
  const children = [counting(20).getChild('id'), ...Object.values(short)].map(({data}) => data[0]);
  const batch = new arrow.RecordBatch(
    Object.fromEntries(['id', ...Object.keys(short)].map((name, index) => [name, children[index]]))
  );
  const result = engine.query(new arrow.Table(batch), {limit: 2});
  assert.deepEqual(
    Object.keys(short).map((name) => column(result, name)),
    [
      ['a', null],
      [true, null],
      ['z', null]
    ]
  );
});

test('a column with a dot in its name comes before a nested field', () => {
  const nested = arrow.vectorFromArray([{b: 1, c: 2}]);
  const result = engine.query(new arrow.Table({a: nested, 'a.b': arrow.vectorFromArray([9])}), {
    columns: ['a.b', 'a.c']
  });
  assert.deepEqual([column(result, 'a.b'), column(result, 'a.c')], [[9], [2]]);
});

test('no columns keeps the row count, and no rows keeps the schema', () => {
  const counted = engine.query(cities(), {columns: [], predicate: "zone = 'north'"});
  assert.deepEqual(
    [counted.length, counted.schema.fields, engine.query(counted).length],
    [3, [], 3]
  );
  for (const query of [{limit: 0}, {predicate: 'population < 0'}, {offset: 99, columns: ['*']}]) {
    const empty = engine.query(cities(), query);
    assert.deepEqual([empty.length, empty.data.numRows], [0, 0]);
    assert.deepEqual(empty.data.schema.names, ['name', 'population', 'zone']);
    assert.equal(engine.query(empty, {predicate: "name = 'x'"}).length, 0);
  }
});

test('literals are read in the type of their column', () => {
  const types = fixture('types.arrow');
  for (const [predicate, rows] of [
    ['int64 = 9007199254740993', 2],
    ['int8 < 300', 8],
    ['uint32 > 6.5', 6],
    ['float32 = 0.1', 3],
    ['float32 > 1e300', 6],
    ['decimal = 0.07', 4],
    ["decimal = DECIMAL '-12345678901234567.891'", 4],
    ["date = '1995-03-01'", 3],
    [{op: '=', args: [{property: 'date'}, new Date('1995-03-01')]}, 3],
    ["zoned = TIMESTAMP '1970-01-01 01:00+01:00'", 4],
    [{op: '<', args: [{property: ['point', 'x'], quoted: false}, 0]}, 3],
    [`int64 IN (${Array.from({length: 100_000}, (_, value) => value)})`, 2]
  ]) {
    assert.equal(
      engine.query(types, {predicate}).length,
      rows,
      JSON.stringify(predicate).slice(0, 80)
    );
  }
});

test('a bad query is refused by name, even when there are no rows', async () => {
  const cyclic = {op: 'not', args: []};
  cyclic.args.push(cyclic);
  const is = (value) => ({predicate: {op: '=', args: [{property: 'name'}, value]}});
  for (const [query, code, message] of [
    [{colums: []}, 'INVALID_QUERY', /unknown query field "colums"/],
    [{columns: ['Name']}, 'UNKNOWN_COLUMN', /did you mean "name"/],
    [{columns: ['name', 'name']}, 'INVALID_QUERY', /"name" twice/],
    [{columns: 'name'}, 'INVALID_QUERY', /array of column names/],
    [{limit: -1}, 'INVALID_QUERY', /limit/],
    [{offset: 1.5}, 'INVALID_QUERY', /offset/],
    [{predicate: 'nope = 1'}, 'UNKNOWN_COLUMN', /"nope"/],
    [{predicate: 'name = '}, 'SQL_SYNTAX', /found the end/],
    [{predicate: 'name > 3'}, 'TYPE_MISMATCH', /"name" \(utf8\) with the number 3/],
    [{predicate: "population = 'many'"}, 'TYPE_MISMATCH', /"population"/],
    [{predicate: "population LIKE '1%'"}, 'TYPE_MISMATCH', /LIKE needs text/],
    [{predicate: 'name < population'}, 'TYPE_MISMATCH', /"name".*"population"/],
    [{predicate: {op: '$like', args: []}}, 'INVALID_QUERY', /operator "\$like"/],
    [{predicate: () => true}, 'INVALID_QUERY', /plain data/],
    [{predicate: cyclic}, 'LIMIT_EXCEEDED', /deep/],
    [is(null), 'INVALID_QUERY', /isNull/],
    [is(new Date(NaN)), 'INVALID_QUERY', /invalid Date/],
    [is({parameter: 'p'}), 'INVALID_QUERY', /:p has no value/],
    [{orderBy: 'name'}, 'INVALID_QUERY', /orderBy/],
    [{boundingBox: [0, 0, 1, 1]}, 'UNSUPPORTED', /boundingBox/],
    ['name = 1', 'INVALID_QUERY', /a query is an object/]
  ]) {
    const empty = cities().slice(0, 0);
    assert.throws(() => engine.query(empty, query), scanError(code, message));
    assert.throws(() => engine.explain(empty, query), scanError(code, message));
    await assert.rejects(engine.queryAsync(empty, query), scanError(code, message));
  }
  assert.throws(
    () => engine.query([{name: 'Oslo'}]),
    scanError('INVALID_QUERY', /expected an Arrow table/)
  );
  assert.equal(
    engine.query(cities(), {level: 2, targetSpacing: 1, orderBy: [], limit: undefined}).length,
    4
  );
});

test('explain lists columns, steps and operators, and is frozen', () => {
  const predicate = parseSQLPredicate("zone = 'north' AND population > 1");
  const explained = engine.explain(cities(), {predicate, columns: ['zone'], limit: 2});
  const residual = {enabled: true, support: 'residual'};
  assert.deepEqual(explained, {
    sourceColumns: ['name', 'population', 'zone'],
    outputColumns: ['zone'],
    requiredColumns: ['population', 'zone'],
    predicateColumns: ['zone', 'population'],
    plan: [
      {kind: 'scan', columns: ['population', 'zone']},
      {kind: 'filter', predicate},
      {kind: 'project', columns: ['zone']},
      {kind: 'limit', limit: 2}
    ],
    capabilities: {
      projection: 'residual',
      predicate: 'residual',
      limit: 'residual',
      streaming: false,
      cancellation: true
    },
    operators: {projection: residual, predicate: residual, limit: residual}
  });
  assert.ok(
    Object.isFrozen(explained) &&
      Object.isFrozen(explained.operators) &&
      !Object.isFrozen(predicate)
  );
});

test('queryAsync lets the event loop run, and stops when aborted', async () => {
  const chunk = counting(1_000_000);
  const endless = new arrow.Table(Array(20_000).fill(chunk.batches[0]));
  const controller = new AbortController();
  let report;
  const onProgress = () => setTimeout(() => controller.abort('enough'));
  const running = engine.queryAsync(endless, {
    predicate: 'id < 0',
    signal: controller.signal,
    onProgress,
    onTelemetry: (telemetry) => (report = telemetry)
  });
  await assert.rejects(running, (reason) => reason === 'enough');
  assert.ok(
    report.status === 'cancelled' && report.rowsRead > 0 && report.rowsRead < endless.numRows
  );
  assert.throws(
    () => engine.query(chunk, {signal: controller.signal}),
    (reason) => reason === 'enough'
  );
});

test('transferred buffers are an error, never zeros', () => {
  const table = counting(10);
  const result = engine.query(table);
  for (const {buffer} of [table.getChild('id').data[0].values, result.ipc])
    structuredClone(buffer, {transfer: [buffer]});
  assert.throws(() => engine.query(table), scanError('INVALID_DATA', /column "id".*transferred/));
  assert.throws(() => result.data, scanError('CLOSED', /transferred/));
});

test('a backend is loaded lazily, for each engine, and a synchronous one is wrapped', async () => {
  const loads = [];
  const predicates = [];
  registerScanBackend('custom', async (options) => {
    loads.push(options);
    const query = (table, query) => (predicates.push(query.predicate), engine.query(table, query));
    return {name: 'custom', flavour: 'plain', query, explain: engine.explain};
  });
  assert.deepEqual(loads, []);
  const custom = await createScanEngine({backend: 'custom', threads: 2});
  await createScanEngine({backend: 'custom'});
  assert.deepEqual(loads, [{threads: 2}, {}]);
  assert.ok(Object.isFrozen(custom) && custom.name === 'custom' && custom.flavour === 'plain');
  for (const input of [cities(), await openTable(cities())]) {
    assert.deepEqual(
      column(await custom.queryAsync(input, {predicate: 'population > 1e6'}), 'name'),
      ['Lima']
    );
  }
  assert.deepEqual(predicates[0], parseSQLPredicate('population > 1e6'));
  await assert.rejects(custom.queryAsync(cities(), {limit: -1}), scanError('INVALID_QUERY'));

  registerScanBackend('misnamed', () => custom);
  registerScanBackend('broken', () => Promise.reject(new Error('no GPU')));
  await assert.rejects(
    createScanEngine({backend: 'misnamed'}),
    scanError('UNKNOWN_BACKEND', /"misnamed"/)
  );
  await assert.rejects(
    createScanEngine({backend: 'broken'}),
    scanError('UNKNOWN_BACKEND', /no GPU/)
  );
  await assert.rejects(
    createScanEngine({backend: 'absent'}),
    scanError('UNKNOWN_BACKEND', /"absent"/)
  );
  assert.throws(() => registerScanBackend('', () => custom), scanError('INVALID_QUERY'));
});

test('closing an engine ends its queries and no others', async () => {
  const closing = await createScanEngine();
  const stuck = assert.rejects(
    closing.queryAsync({getQueryMetadata: () => new Promise(() => {})}),
    scanError('CLOSED')
  );
  await closing.close();
  await stuck;
  assert.throws(() => closing.query(cities()), scanError('CLOSED'));
  assert.equal(engine.query(cities()).length, 4);
});
