import assert from 'node:assert/strict';
import {test} from 'node:test';

import * as arrow from 'apache-arrow';
import {createScanEngine, openTable} from 'tablesift';

import {collect, column, fixture, scanError} from './support/index.mjs';
import {customers, int32, int64, join, of, orders, utf8} from './support/orders.mjs';
import {spySource, tableOf} from './support/sources.mjs';
import {rowsOf} from './support/values.mjs';

const engine = await createScanEngine();
const rows = (query, table = orders) => rowsOf(engine.query(table, query).data);
const types = ({schema}) => schema.fields.map(({type}) => type);
const numbered = (length) => arrow.makeTable({n: Int32Array.from({length}, (_, row) => row)});

test('expressions use earlier ones, and are output only when listed', () => {
  const expressions = [
    {name: 'total', expression: {op: 'multiply', left: 'price', right: 'count'}},
    {name: 'each', expression: {op: 'divide', left: 'total', right: 'count'}},
    {name: 'label', expression: {op: 'literal', value: 'x'}},
    {name: 'copy', expression: {op: 'column', column: 'id'}}
  ];
  assert.deepEqual(rows({expressions, columns: ['total', 'each', 'label', 'copy'], limit: 4}), [
    [5, 2.5, 'x', 1],
    [0, null, 'x', 2],
    [1, 1, 'x', 3],
    [null, null, 'x', 4]
  ]);
  const sorted = engine.query(orders, {
    expressions,
    orderBy: [{column: 'total', direction: 'desc'}]
  });
  assert.deepEqual(sorted.data.schema.names, ['id', 'customer', 'price', 'count']);
  assert.deepEqual(column(sorted, 'id'), [5, 1, 3, 2, 4]);
  assert.deepEqual(rows({expressions, columns: ['*', 'total'], limit: 1}), [[1, 'b', 2.5, 2, 5]]);
});

test('aggregates skip nulls, keep their types, and give one row for no input', () => {
  const aggregates = [
    {name: 'rows', function: 'count'},
    of('count', 'price'),
    of('sum', 'count'),
    of('min', 'customer'),
    of('max', 'id'),
    of('avg', 'price')
  ];
  assert.deepEqual(rows({aggregates}), [[5, 4, 7, 'a', 5, 4.375]]);
  assert.deepEqual(rows({aggregates, predicate: 'id > 9'}), [[0, 0, null, null, null, null]]);
  const none = engine.query(orders, {aggregates, groupBy: ['customer'], predicate: 'id > 9'});
  assert.equal(none.length, 0);
  assert.deepEqual(types(none), ['utf8', 'int64', 'int64', 'int64', 'utf8', 'int32', 'float64']);
  const orderBy = [{column: 'sum', direction: 'desc'}];
  assert.deepEqual(rows({groupBy: ['customer'], aggregates: [of('sum', 'count')], orderBy}), [
    ['b', 5],
    [null, 1],
    ['c', 1],
    ['a', 0]
  ]);
});

test('integer and decimal results are exact, or OVERFLOW', () => {
  const most = 2n ** 63n - 1n;
  const big = tableOf({n: [int64, [most, most, -most, null]]});
  assert.deepEqual(rows({aggregates: [of('sum', 'n')]}, big), [[String(most)]]);
  assert.throws(
    () => rows({aggregates: [of('sum', 'n')], predicate: 'n > 0'}, big),
    scanError('OVERFLOW', /"sum".*int64/)
  );
  assert.deepEqual(rows({aggregates: [of('avg', 'n')], predicate: 'n > 0'}, big), [[2 ** 63]]);
  const computed = (op, value) => ({
    expressions: [{name: 'x', expression: {op, left: 'n', right: {op: 'literal', value}}}],
    columns: ['x']
  });
  assert.throws(() => rows(computed('add', 1), big), scanError('OVERFLOW', /"x"/));
  assert.throws(() => rows(computed('multiply', 2), big), scanError('OVERFLOW', /"x"/));
  assert.deepEqual(rows({...computed('add', 1), predicate: 'n < 0'}, big), [[String(1n - most)]]);

  const decimals = engine.query(big, {
    ...computed('multiply', {decimal: '10000000000000000.01'}),
    predicate: 'n > 0'
  });
  assert.deepEqual(rows({aggregates: [of('sum', 'x')]}, decimals), [
    [String(2n * most * (10n ** 18n + 1n)).replace(/..$/, '.$&')]
  ]);
  const nines = engine.query(big, {
    expressions: [{name: 'x', expression: {op: 'literal', value: {decimal: '9'.repeat(38)}}}],
    columns: ['x']
  });
  assert.throws(
    () => rows({aggregates: [of('sum', 'x')]}, nines),
    scanError('OVERFLOW', /decimal\(38, 0\)/)
  );
  assert.deepEqual(rows({aggregates: [of('avg', 'x')]}, nines), [[1e38]]);
});

test('a fractional literal is exact on the way, and a float at the end', () => {
  const expression = {op: 'multiply', left: 'id', right: {op: 'literal', value: 0.1}};
  assert.deepEqual(
    rows({expressions: [{name: 'x', expression}], columns: ['x']}).flat(),
    [0.1, 0.2, 0.3, 0.4, 0.5]
  );
});

test('every type passes through a sort and a join', async () => {
  for (const name of ['types.arrow', 'layouts.arrow', 'layouts.parquet', 'arrow-only.arrows']) {
    const whole = await (await openTable(fixture(name))).query();
    const numbers = arrow.makeTable({
      position: Int32Array.from({length: whole.length}, (_, row) => row)
    });
    const [table, columns] = [whole.data.assign(numbers), whole.data.schema.names];
    const sorted = engine.query(table, {
      orderBy: [{column: 'position', direction: 'desc'}],
      columns
    });
    assert.deepEqual(rowsOf(sorted.data), rowsOf(whole.data).reverse(), name);
    assert.deepEqual(types(sorted), types(whole), name);
    const joined = {
      join: {child: {source: 't'}, left: 'position', right: 'position'},
      tables: {t: table}
    };
    assert.deepEqual(
      rows({...joined, columns: columns.map((name) => `t.${name}`)}, numbers),
      rowsOf(whole.data),
      name
    );
  }
});

test('dictionaries with more values between them than keys stay dictionaries', () => {
  const type = new arrow.Dictionary(utf8, new arrow.Int8());
  const words = Array.from(
    {length: 300},
    (_, index) => `w${String((index * 7) % 300).padStart(3, '0')}`
  );
  const [first, ...others] = [0, 100, 200].map((start) =>
    tableOf({word: [type, words.slice(start, start + 100)]})
  );
  const union = {union: [{source: '0'}, {source: '1'}], tables: {...others}};
  const sorted = engine.query(first, {...union, orderBy: [{column: 'word'}]});
  assert.equal(sorted.schema.fields[0].type.type, 'dictionary');
  assert.deepEqual(column(sorted, 'word'), words.toSorted());
  assert.deepEqual(column(engine.query(first, {...union, groupBy: ['word']}), 'word'), words);
});

test('a few rows do not keep a large dictionary, even one inside a struct', () => {
  const type = new arrow.Dictionary(utf8, int32);
  const struct = new arrow.Struct([new arrow.Field('word', type, true)]);
  const words = Array.from({length: 5000}, (_, row) => String(row).padEnd(100, '.'));
  const table = tableOf({
    word: [type, words],
    inner: [struct, words.map((word) => ({word}))]
  }).assign(numbered(5000));
  const memoryLimitBytes = 100_000;
  const top = engine.query(table, {
    orderBy: [{column: 'n', direction: 'desc'}],
    limit: 2,
    memoryLimitBytes
  });
  assert.deepEqual(
    rowsOf(top.data),
    [4999, 4998].map((n) => [words[n], {word: words[n]}, n])
  );
  assert.ok(top.ipc.length < 5000, String(top.ipc.length));
  assert.deepEqual(
    rows({predicate: 'n < 2', groupBy: ['word'], memoryLimitBytes}, table).flat(),
    words.slice(0, 2)
  );
});

test('a union pairs columns that share a name in order', () => {
  const fields = ['a', 'a'].map((name) => new arrow.Field(name, int32));
  const children = [[1], [2]].map((values) =>
    arrow.makeData({type: int32, data: Int32Array.from(values)})
  );
  const data = arrow.makeData({type: new arrow.Struct(fields), length: 1, children});
  const twice = new arrow.Table(new arrow.RecordBatch(new arrow.Schema(fields), data));
  assert.deepEqual(rows({union: [{source: 'twice'}], tables: {twice}}, twice), [
    [1, 2],
    [1, 2]
  ]);
});

test('a union appends after the filter, by name, in a type that holds both', () => {
  const more = tableOf({customer: [utf8, ['z', 'y']], id: [int64, [-1n, -2n]]});
  const query = {predicate: 'id = 1', columns: ['id', 'customer'], tables: {more}};
  const result = engine.query(orders, {
    ...query,
    union: [{source: 'more'}, {source: 'more', query: {predicate: 'id = -2'}}]
  });
  assert.deepEqual(rowsOf(result.data), [
    [1, 'b'],
    [-1, 'z'],
    [-2, 'y'],
    [-2, 'y']
  ]);
  assert.deepEqual(types(result), ['int64', 'utf8']);
});

test('a join keeps the order of its left side, and never matches null', () => {
  const result = engine.query(orders, {join, tables: {c: customers}});
  assert.deepEqual(result.data.schema.names.slice(3), ['count', 'c.key', 'c.city']);
  assert.deepEqual(column(result, 'id'), [1, 1, 2, 4, 4]);
  assert.deepEqual(column(result, 'c.city'), ['Oslo', 'Bern', 'Lima', 'Oslo', 'Bern']);
  assert.deepEqual(
    rows({join, tables: {c: customers}, groupBy: ['c.city'], aggregates: [of('sum', 'count')]}),
    [
      ['Oslo', 5],
      ['Bern', 5],
      ['Lima', 0]
    ]
  );
});

test('one key may match more rows than a batch holds', async () => {
  const same = await openTable(
    arrow.makeTable({key: new Int8Array(400), n: Int32Array.from({length: 400}, (_, row) => row)})
  );
  const query = {
    join: {child: {source: 'b'}, left: 'key', right: 'key'},
    tables: {b: same},
    columns: ['n', 'b.n']
  };
  await assert.rejects(
    same.query({...query, memoryLimitBytes: 100_000}),
    scanError('LIMIT_EXCEEDED', /joined result/)
  );
  const batches = await collect(same.read({...query, memoryLimitBytes: 100_000}));
  assert.ok(batches.length > 1);
  const pairs = batches.flatMap(({data}) => rowsOf(data));
  assert.equal(pairs.length, 160_000);
  assert.ok(pairs.every(([left, right], index) => left * 400 + right === index));
});

test('large sorts and many groups span batches', () => {
  const length = 150_000;
  const key = Int32Array.from({length}, (_, row) => (row * 7919) % 50_021);
  const table = numbered(length).assign(arrow.makeTable({key}));
  const expected = Array.from({length}, (_, row) => row).sort(
    (left, right) => key[right] - key[left]
  );
  const orderBy = [{column: 'key', direction: 'desc'}];
  assert.deepEqual(column(engine.query(table, {orderBy}), 'n'), expected);
  assert.deepEqual(
    column(engine.query(table, {orderBy, offset: 30_000, limit: 40_000}), 'n'),
    expected.slice(30_000, 70_000)
  );
  const last = new Map(Array.from(key, (value, row) => [value, row]));
  assert.deepEqual(rows({groupBy: ['key'], aggregates: [of('max', 'n')]}, table), [...last]);
});

test('memory follows the result, and is held to memoryLimitBytes', () => {
  const [table, memoryLimitBytes] = [numbered(1_000_000), 500_000];
  const orderBy = [{column: 'n', direction: 'desc'}];
  assert.deepEqual(rows({orderBy, limit: 2, memoryLimitBytes}, table), [[999_999], [999_998]]);
  const expressions = [
    {name: 'key', expression: {op: 'modulo', left: 'n', right: {op: 'literal', value: 900}}}
  ];
  const groups = rows(
    {expressions, groupBy: ['key'], aggregates: [of('max', 'n')], memoryLimitBytes},
    table
  );
  assert.deepEqual(groups[99], [99, 999_999]);
  for (const [query, holder] of [
    [{orderBy}, /sorting/],
    [{groupBy: ['n']}, /grouping/],
    [{join: {child: {source: 't'}, left: 'n', right: 'n'}, tables: {t: table}}, /joined/]
  ]) {
    assert.throws(
      () => rows({...query, memoryLimitBytes}, table),
      scanError('LIMIT_EXCEEDED', holder)
    );
  }
});

test('a faulty query is refused by name before any row is read', async () => {
  const log = [];
  const tables = {
    c: customers,
    odd: tableOf({id: [utf8, ['1']]}),
    more: orders.assign(numbered(5))
  };
  const named = (expression, name = 'x') => ({expressions: [{name, expression}]});
  for (const [query, code, message] of [
    [named({op: 'column', column: 'id'}, 'price'), 'INVALID_QUERY', /"price"/],
    [named({op: 'power', left: 'id', right: 'id'}), 'INVALID_QUERY', /power/],
    [named({op: 'add', left: 'id'}), 'INVALID_QUERY', /"x"/],
    [named({op: 'add', left: 'id', right: 'customer'}), 'TYPE_MISMATCH', /"customer"/],
    [named({op: 'add', left: 'id', right: 'x'}), 'UNKNOWN_COLUMN', /"x"/],
    [{orderBy: [{column: 'nope'}]}, 'UNKNOWN_COLUMN', /nope/],
    [{orderBy: [{column: 'id', direction: 'down'}]}, 'INVALID_QUERY', /down/],
    [{orderBy: [{column: 'id', dir: 'desc'}]}, 'INVALID_QUERY', /dir/],
    [{orderBy: [{column: 'id'}], limt: 1}, 'INVALID_QUERY', /limt/],
    [{orderBy: [{column: 'id'}], columns: ['id', 'id']}, 'INVALID_QUERY', /twice/],
    [{orderBy: [{column: 'id'}], memoryLimitBytes: -1}, 'INVALID_QUERY', /memoryLimitBytes/],
    [{groupBy: ['customer'], columns: ['id']}, 'UNKNOWN_COLUMN', /"id"/],
    [{groupBy: ['id'], aggregates: [{name: 'id', function: 'count'}]}, 'INVALID_QUERY', /twice/],
    [{aggregates: [of('median', 'id')]}, 'INVALID_QUERY', /median/],
    [{aggregates: [of('sum')]}, 'INVALID_QUERY', /column/],
    [{aggregates: [of('sum', 'customer')]}, 'TYPE_MISMATCH', /"customer"/],
    [{union: [{source: 'toString'}]}, 'UNKNOWN_SOURCE', /toString/],
    [
      {union: [{source: 'odd'}], columns: ['id']},
      'SCHEMA_MISMATCH',
      /"id" is utf8 in table "odd", but int32/
    ],
    [{union: [{source: 'c'}], columns: ['id']}, 'SCHEMA_MISMATCH', /table "c" has no column "id"/],
    [{union: [{source: 'c', query: {memoryLimitBytes: 9}}]}, 'INVALID_QUERY', /memoryLimitBytes/],
    [{union: [{source: 'more'}]}, 'SCHEMA_MISMATCH', /"n"/],
    [{join: {...join, left: 'id'}}, 'TYPE_MISMATCH', /"id".*"key"/],
    [{join: {...join, type: 'left'}}, 'INVALID_QUERY', /type/]
  ]) {
    const source = spySource('s', [orders], log);
    await assert.rejects(engine.queryAsync(source, {...query, tables}), scanError(code, message));
    assert.throws(() => engine.explain(orders, {...query, tables}), scanError(code, message));
  }
  assert.deepEqual(log, []);
  const opened = await openTable(customers);
  assert.throws(() => rows({join, tables: {c: opened}}), scanError('INVALID_QUERY', /queryAsync/));
});
