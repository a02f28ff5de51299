// Reconciling schemas, casting, and pushing queries down without changing their rows.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import * as arrow from 'apache-arrow';
import {openTable} from 'tablesift';

import {collect, column, fixture, scanError, seededRandom} from './support/index.mjs';
import {federate, spySource, tableOf} from './support/sources.mjs';
import {plain} from './support/text.mjs';

const {Field, Float32, Float64, Int8, Int32, Int64, List, Struct, Utf8} = arrow;
const source = (columns, log) => spySource('s', [tableOf(columns)], log);
const declaring = (fields, log) =>
  spySource('s', [tableOf({})], log, {schema: {fields, metadata: {}}});
const schemaOf = (...fields) => ({fields, metadata: {}});
const dictionary = () => new arrow.Dictionary(new Utf8(), new Int8());

test('strict needs the same names and types, in any order', async () => {
  const a = source({id: [new Int32(), [1]], name: [new Utf8(), ['x']]});
  const b = source({label: [new Utf8(), ['y']], id: [new Int32(), [2]]});
  const result = await federate({a, b: [b, {columnMapping: {label: 'name'}}]}).query();
  assert.deepEqual(result.data.toArray().map(plain), [
    {id: 1, name: 'x'},
    {id: 2, name: 'y'}
  ]);
  await assert.rejects(
    federate({a, b}).query(),
    scanError('SCHEMA_MISMATCH', /"b" lacks the column "name" of source "a"/)
  );
  for (const [columnMapping, code, message] of [
    [{label: 'id'}, 'SCHEMA_MISMATCH', /"b": .*called "id"/],
    [{nope: 'name'}, 'UNKNOWN_COLUMN', /"b": .*"nope"/],
    [{label: 3}, 'INVALID_QUERY', /"label"/]
  ]) {
    await assert.rejects(federate({b: [b, {columnMapping}]}).query(), scanError(code, message));
  }
});

test('types must match under both policies, zones included, before anything is read', async () => {
  const log = [];
  for (const [ours, theirs, message] of [
    [{type: 'int32'}, {type: 'int64'}, /"x" is int64 in source "b", but int32 in source "a"/],
    [
      {type: 'timestamp-second'},
      {type: 'timestamp-second', timezone: 'UTC'},
      /timestamp-second in UTC/
    ],
    [
      {type: 'utf8'},
      {type: {type: 'dictionary', id: 0, indices: 'int8', dictionary: 'utf8'}},
      /dictionary<int8, utf8>/
    ]
  ]) {
    for (const schemaPolicy of ['strict', 'union']) {
      const children = {
        a: declaring([{name: 'x', ...ours}], log),
        b: declaring([{name: 'x', ...theirs}], log)
      };
      await assert.rejects(
        collect(federate(children, {schemaPolicy}).read()),
        scanError('SCHEMA_MISMATCH', message)
      );
    }
  }
  assert.deepEqual(log, []);
  const views = federate({
    a: declaring([{name: 'x', type: 'utf8-view'}]),
    b: declaring([{name: 'x', type: 'utf8'}])
  });
  assert.equal((await views.getQueryMetadata()).columns[0].type, 'utf8');
  const listOf = (name, items) =>
    source({x: [new List(new Field(name, new Int32(), true)), [items]]});
  assert.deepEqual(
    column(
      await federate({a: listOf('item', [1]), b: listOf('element', [2, null])}).query(),
      'x'
    ).map(plain),
    [[1], [2, null]]
  );
});

test('union orders columns as first seen, and makes nullable those that a source lacks', async () => {
  const required = (name) => ({name, type: 'int32', nullable: false});
  const children = {
    a: declaring([required('x'), required('both'), {name: 'unset', type: 'int32'}]),
    b: declaring([required('y'), required('unset'), required('both')])
  };
  const {columns} = await federate(children, {schemaPolicy: 'union'}).getQueryMetadata();
  assert.deepEqual(
    columns.map(({name, nullable}) => [name, nullable]),
    [
      ['x', true],
      ['both', false],
      ['unset', true],
      ['y', true]
    ]
  );
});

test('union gives typed nulls of every type', async () => {
  const types = await openTable(fixture('types.arrow'));
  const result = await federate(
    {a: source({only: [new Int32(), [1, 2]]}), types, again: types},
    {schemaPolicy: 'union'}
  ).query();
  const direct = await types.query();
  assert.equal(result.length, 2 + 2 * direct.length);
  for (const {name, type} of direct.data.schema.fields) {
    const [ours, theirs] = [result, direct].map(({data}) => data.getChild(name));
    assert.equal(String(ours.type), String(type));
    assert.deepEqual([ours.get(0), ours.get(1)], [null, null], name);
    assert.equal(ours.slice(2).nullCount, 2 * theirs.nullCount, name);
  }
});

test('outputSchema reorders, and casts without loss', async () => {
  const casts = [
    [new Int8(), [-128, null], 'int16', [-128, null]],
    [new Int32(), [-(2 ** 31), 1], 'int64', [-(2n ** 31n), 1n]],
    [new arrow.Uint8(), [255, 0], 'int16', [255, 0]],
    [new arrow.Uint16(), [65_535, 0], 'uint32', [65_535, 0]],
    [new arrow.Uint32(), [2 ** 32 - 1, 0], 'uint64', [2n ** 32n - 1n, 0n]],
    [new arrow.Uint32(), [2 ** 32 - 1, null], 'float64', [2 ** 32 - 1, null]],
    [new arrow.Float16(), [1.5, -0], 'float32', [1.5, -0]],
    [new Float32(), [0.1, NaN], 'float64', [Math.fround(0.1), NaN]],
    [dictionary(), [null, 'a'], 'utf8', [null, 'a']],
    [dictionary(), [null, null], 'utf8-view', [null, null]],
    [new arrow.Dictionary(new Int8(), new Int8()), [5, 5], 'int32', [5, 5]],
    [new arrow.Null(), [null, null], 'date-day', [null, null]],
    [
      new Struct([new Field('n', new Int8(), true)]),
      [{n: 1}, null],
      {type: 'struct', children: [{name: 'n', type: 'int64'}]},
      [{n: 1n}, null]
    ]
  ];
  const a = source(
    Object.fromEntries(casts.map(([type, values], index) => [`c${index}`, [type, values]]))
  );
  const fields = casts.map(([, , type], index) => ({name: `c${index}`, type})).reverse();
  const federation = federate(
    {a},
    {schemaPolicy: 'union', outputSchema: schemaOf(...fields, {name: 'extra', type: 'bool'})}
  );
  const result = await federation.query();
  assert.deepEqual(result.data.schema.names, [...fields.map(({name}) => name), 'extra']);
  casts.forEach(([, , , values], index) =>
    assert.deepEqual(column(result, `c${index}`).map(plain), values, `c${index}`)
  );
  assert.equal((await federation.explain()).sources[0].normalizedTypes.c1, 'int64');
});

test('outputSchema refuses, at planning, whatever could lose a value', async () => {
  const log = [];
  const refuses = (from, fields, message, schemaPolicy = 'union') =>
    assert.rejects(
      federate(
        {old: declaring([{name: 'x', ...from}], log)},
        {schemaPolicy, outputSchema: schemaOf(...fields)}
      ).query(),
      scanError('SCHEMA_MISMATCH', message)
    );
  for (const [from, to] of [
    ['int64', 'int32'],
    ['int64', 'float64'],
    ['int32', 'float32'],
    ['int8', 'uint16'],
    ['uint32', 'int32'],
    ['float64', 'float32'],
    ['float32', 'int64'],
    ['int32', 'utf8'],
    ['utf8', 'int32'],
    ['date-day', 'int64']
  ]) {
    await refuses(
      {type: from},
      [{name: 'x', type: to}],
      new RegExp(`"x" of source "old" is ${from} and cannot be read as ${to}`)
    );
  }
  const x = {name: 'x', type: 'int8'};
  await refuses(x, [{...x, nullable: false}], /nullable/);
  await refuses(x, [{...x, name: 'y'}], /outputSchema lacks the column "x"/);
  await refuses(x, [x, {...x, name: 'y', nullable: false}], /"old" lacks the column "y"/);
  await refuses(x, [x, {...x, name: 'y'}], /"old" lacks the column "y"/, 'strict');
  assert.deepEqual(log, []);

  const lying = spySource('s', [tableOf({x: [new Float64(), [0.5]]})], [], {schema: schemaOf(x)});
  await assert.rejects(
    federate({lying}).query(),
    scanError('SCHEMA_MISMATCH', /"lying".*"x".*float64.*int8/)
  );
});

test('pushing a query down equals concatenating and then filtering', async () => {
  const NUMBERS = [-1, 0, 0.1, Math.fround(0.1), 1, 2, 2.5, 300, NaN];
  const nested = (type) => new Struct([new Field('n', type, true)]);
  const order = (a, b) =>
    Number.isNaN(a) || Number.isNaN(b) ? Number.isNaN(a) - Number.isNaN(b) : a < b ? -1 : +(a > b);
  const TESTS = {
    '=': (o) => o === 0,
    '<>': (o) => o !== 0,
    '<': (o) => o < 0,
    '<=': (o) => o <= 0,
    '>': (o) => o > 0,
    '>=': (o) => o >= 0
  };
  function holds({op, args}, row) {
    if (op === 'not') return holds(args[0], row) === null ? null : !holds(args[0], row);
    if (op === 'and' || op === 'or') {
      const parts = args.map((part) => holds(part, row));
      return parts.includes(op === 'or') ? op === 'or' : parts.includes(null) ? null : op === 'and';
    }
    const [cell, other] = args.map((arg) =>
      arg.property ? ((arg.property === 's.n' ? row.s?.n : row[arg.property]) ?? null) : arg
    );
    if (op === 'isNull') return cell === null;
    if (cell === null || other === null) return null;
    if (op === 'like') return cell.startsWith(other[0]);
    return op === 'in'
      ? other.some((value) => order(cell, value) === 0)
      : TESTS[op](order(cell, other));
  }

  let [skipped, matched] = [0, 0];
  for (let seed = 0; seed < 150; seed++) {
    const random = seededRandom(seed * 7919);
    const any = (items) => items[random(items.length)];
    function predicate(depth) {
      const number = () => ({property: any(['i', 'f', 's.n'])});
      const leaves = [
        () => ({op: any(Object.keys(TESTS)), args: [number(), any(NUMBERS)]}),
        () => ({
          op: any(Object.keys(TESTS)),
          args: [{property: 'f'}, any([0.1, Math.fround(0.1), number()])]
        }),
        () => ({op: 'in', args: [number(), [any(NUMBERS), any(NUMBERS)]]}),
        () => ({op: 'isNull', args: [{property: any(['i', 'f', 't', 's', 's.n'])}]}),
        () => ({op: any(['=', 'like']), args: [{property: 't'}, 'a%']})
      ];
      if (random(depth + 1) === 0) return any(leaves)();
      return random(3)
        ? {op: any(['and', 'or']), args: [predicate(depth - 1), predicate(depth - 1)]}
        : {op: 'not', args: [predicate(depth - 1)]};
    }

    const [children, all] = [{}, []];
    for (let index = 0; index < 3; index++) {
      const kinds = {
        i: any([
          [new Int8(), [-1, 0, 2]],
          [new Int64(), [1n, 300n]],
          [new arrow.Null(), [null]]
        ]),
        f: any([
          [new Float32(), NUMBERS.map(Math.fround)],
          [new Float64(), NUMBERS],
          [new Int32(), [0, 1, 2]]
        ]),
        t: [any([new Utf8(), dictionary()]), ['a', 'a%', 'b']],
        s: [nested(any([new Int8(), new Float64()])), [{n: 1}, {n: 2}, {n: null}]]
      };
      const present = Object.keys(kinds).filter(() => random(4));
      const rows = Array.from({length: 12}, (_, row) => ({
        row: index * 100 + row,
        ...Object.fromEntries(present.map((name) => [name, random(5) ? any(kinds[name][1]) : null]))
      }));
      // Swapping two names is the hardest mapping to push through.
      const swaps = random(2) ? {i: 'f', f: 'i', s: 'own'} : {};
      const own = (name) => swaps[name] ?? name;
      const table = tableOf({
        row: [new Int32(), rows.map(({row}) => row)],
        ...Object.fromEntries(
          present.map((name) => [own(name), [kinds[name][0], rows.map((row) => row[name])]])
        )
      });
      const [least, limit] = [index * 100 + random(2) * 3, any([undefined, undefined, 5])];
      const entry = {
        query: {predicate: least % 100 ? `row >= ${least}` : undefined, limit},
        columnMapping: Object.fromEntries(present.map((name) => [own(name), name]))
      };
      const opened = await openTable(table);
      children[`c${index}`] = [
        any([opened, spySource('s', [table.slice(0, 5), table.slice(5)]), federate({opened})]),
        entry
      ];
      all.push(
        ...rows
          .filter(({row}) => row >= least)
          .slice(0, limit)
          .map((row) => (typeof row.i === 'bigint' ? {...row, i: Number(row.i)} : row))
      );
    }
    const types = {
      row: 'int32',
      i: 'int64',
      f: 'float64',
      t: 'utf8',
      s: {type: 'struct', children: [{name: 'n', type: 'float64'}]}
    };
    const federation = federate(children, {
      schemaPolicy: 'union',
      outputSchema: schemaOf(...Object.entries(types).map(([name, type]) => ({name, type})))
    });
    for (let round = 0; round < 8; round++) {
      const query = {
        predicate: predicate(3),
        offset: any([0, 0, 4]),
        limit: any([undefined, 7]),
        columns: any([undefined, ['f', 'row']])
      };
      const expected = all
        .filter((row) => holds(query.predicate, row))
        .slice(query.offset)
        .slice(0, query.limit);
      const onTelemetry = ({sourcesRead}) => (skipped += query.limit ? 0 : 3 - sourcesRead);
      const result = await federation.query({...query, onTelemetry});
      for (const name of ['row', 'f'])
        assert.deepEqual(
          column(result, name),
          expected.map((row) => row[name] ?? null),
          `seed ${seed}: ${JSON.stringify(query)}`
        );
      matched += expected.length;
    }
  }
  assert.ok(skipped > 100 && matched > 3000, `${skipped} skipped, ${matched} matched`);
});

test('under union, a column that is empty in one file takes its type from the others', async () => {
  const open = (text) => openTable(new Blob([text]), {format: 'csv'});
  const files = {
    first: await open('a,b\n1,\n'),
    second: await open('a,b\n2,x\n'),
    third: await open('a,b\n3,\n')
  };
  const result = await federate(files, {schemaPolicy: 'union'}).query();
  assert.deepEqual([...result.data.getChild('b')], [null, 'x', null]);
});
