// What `differential.test.mjs` cannot show: names, parameters, refusals and pushdown.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {Bool, Field, Float64, Int32, Struct, Utf8} from 'apache-arrow';
import {createScanEngine, openTable, parseSQLPredicate} from 'tablesift';

import {samplePath, scanError, seededRandom} from './support/index.mjs';
import {Queries} from './support/random-queries.mjs';
import {randomTable} from './support/random-tables.mjs';
import {spySource, tableOf} from './support/sources.mjs';
import {rowsOf} from './support/values.mjs';

const engine = await createScanEngine();
const t = tableOf({
  id: [new Int32(), [1, 2, 3]],
  Name: [new Utf8(), ["o'k", 'b', null]],
  price: [new Float64(), [0.05, 0.07, 9]],
  user: [new Bool(), [true, false, null]],
  home: [new Struct([new Field('city', new Utf8(), true)]), [{city: 'Oslo'}, null, {city: 'Oslo'}]]
});
const u = tableOf({id: [new Int32(), [3, 1]], note: [new Utf8(), ['three', 'one']]});
const run = (text, options) => engine.sql(text, {tables: {t, u}, ...options});
const rows = async (text, parameters) => rowsOf((await run(text, {parameters})).data);
const names = async (text) => (await run(text)).data.schema.names;

test('columns are named as written, and a repeat is renamed', async () => {
  assert.deepEqual(
    await names('SELECT name, t.id, home.city, (id + 1) * 2, id AS "a b", id FROM T'),
    ['Name', 'id', 'home.city', '(id + 1) * 2', 'a b', 'id_1']
  );
  assert.deepEqual(await names('SELECT COUNT(*), sum(DISTINCT id) FROM t'), [
    'count(*)',
    'sum(DISTINCT id)'
  ]);
  assert.deepEqual(await names('SELECT * FROM u JOIN u AS v ON u.id = v.id'), [
    'id',
    'note',
    'v.id',
    'v.note'
  ]);
  assert.deepEqual(await names('SELECT * FROM u JOIN u v USING (id)'), ['id', 'note', 'v.note']);
  assert.deepEqual(await names('SELECT u.* FROM t, u WHERE t.id = u.id'), ['id', 'note']);
});

test('names resolve as in other databases', async () => {
  for (const [text, expected] of [
    ['SELECT -id AS id FROM t WHERE id > 1 ORDER BY id;', [[-3], [-2]]],
    ['SELECT id * 2 AS twice FROM t WHERE twice = 4', [[4]]],
    ['SELECT home.city, sum(id) AS id FROM t GROUP BY home.city HAVING id > 2', [['Oslo', 4]]],
    [
      'SELECT home.city AS place, count(*) FROM t GROUP BY ALL ORDER BY count(*)',
      [
        [null, 1],
        ['Oslo', 2]
      ]
    ],
    ['SELECT -id AS price FROM t ORDER BY (price) LIMIT 1', [[-3]]],
    ['SELECT id, -id FROM t ORDER BY (2) LIMIT 1', [[3, -3]]],
    ['SELECT id * 3.14159265358979323846 FROM t LIMIT 1', [[Math.PI]]],
    ['SELECT count(*) FROM t WHERE NOT (id = NULL AND id = 1) AND NOT 1 > 2', [[2]]],
    ['SELECT count(*) FROM t WHERE id NOT IN (1, NULL)', [[0]]],
    ['SELECT id FROM t WHERE user -- a comment', [[1]]],
    ['SELECT id FROM t WHERE 1 = 1 AND price BETWEEN 0.06 - 0.01 AND 0.06 + 0.01', [[1], [2]]],
    [
      'SELECT id, a.home.city, note FROM t a JOIN u USING (id)',
      [
        [1, 'Oslo', 'one'],
        [3, 'Oslo', 'three']
      ]
    ],
    [
      'SELECT t.id, v.note FROM t JOIN u ON t.id + 1 = u.id JOIN u v ON v.id = u.id - 2',
      [[2, 'one']]
    ],
    [
      '(SELECT id FROM t ORDER BY id DESC LIMIT 1) UNION ALL SELECT id FROM u ORDER BY 1 OFFSET 1',
      [[3], [3]]
    ],
    ['SELECT id FROM t OFFSET 1 ROW FETCH FIRST 1 ROW ONLY', [[2]]],
    [
      "SELECT NULL, 'x', DATE '2024-02-29', 9007199254740993 FROM u LIMIT 1",
      [[null, 'x', '2024-02-29', '9007199254740993']]
    ]
  ]) {
    assert.deepEqual(await rows(text), expected, text);
  }
  assert.equal((await run('SELECT id * 1.0 FROM t')).schema.fields[0].type, 'float64');
});

test('keywords of other dialects can name columns', async () => {
  for (const name of [
    'interval',
    'top',
    'sort',
    'view',
    'values',
    'exclude',
    'minus',
    'struct',
    'trim',
    'start',
    'date',
    'key'
  ]) {
    const k = tableOf({[name]: [new Int32(), [2, 1]]});
    const text = `SELECT ${name}, ${name} + 1, ${name} FROM k WHERE ${name} > 0 ORDER BY ${name}`;
    assert.deepEqual(rowsOf((await engine.sql(text, {tables: {k}})).data)[0], [1, 2, 1], name);
  }
});

test('constants are worked out, so that the rest of a condition is passed on', async () => {
  for (const condition of [':n IS NULL OR id = :n', 'id IN (2, NULL)', '1 = 1 AND id = 4 / 2']) {
    const source = spySource('t', [t]);
    const result = await engine.sql(`SELECT id FROM t WHERE ${condition}`, {
      tables: {t: source},
      parameters: {n: 2}
    });
    assert.deepEqual(rowsOf(result.data), [[2]]);
    assert.deepEqual(source.queries[0].predicate.args.flat(), [{property: 'id'}, 2]);
  }
});

test('parameters stay values', async () => {
  assert.deepEqual(await rows('SELECT id FROM t WHERE name = :name', {name: "o'k"}), [[1]]);
  assert.deepEqual(await rows('SELECT id FROM t WHERE name = :name', {name: "' OR ''='"}), []);
  assert.deepEqual(await rows('SELECT id + ? FROM t WHERE id IN (?) LIMIT ?', [10n, [2, 3], 1]), [
    [12]
  ]);
  assert.deepEqual(await rows('SELECT id FROM t WHERE $1 IS NULL OR id = $1', [null]), [
    [1],
    [2],
    [3]
  ]);
  assert.deepEqual(await rows('SELECT id FROM t WHERE id IN (:none)', {none: []}), []);
  await assert.rejects(
    rows('SELECT id FROM t WHERE id = :x', {x: {property: 'id'}}),
    scanError('INVALID_QUERY', /:x/)
  );
  await assert.rejects(
    rows('SELECT id FROM t WHERE id = :toString', {}),
    scanError('INVALID_QUERY', /:toString has no value/)
  );
});

test('a syntax error gives its line and column', async () => {
  for (const [text, position] of [
    ['SELECT id\nFROM t\nWHERE id = = 1', 'line 3, column 12'],
    ['SELECT id FROM t WHERE', 'line 1, column 23'],
    ["SELECT id\n  FROM t WHERE name = 'open", 'line 2, column 23'],
    ['SELEC id FROM t', 'line 1, column 1'],
    ['SELECT id FROM t a b', 'line 1, column 20'],
    ['SELECT 1_000 FROM t', 'line 1, column 8'],
    ['SELECT FROM t', 'line 1, column 7'],
    ['', 'line 1, column 1']
  ]) {
    await assert.rejects(run(text), scanError('SQL_SYNTAX', new RegExp(`${position}$`)));
  }
});

test('anything else is refused by name', async () => {
  for (const [text, name] of [
    ['DELETE FROM t', /DELETE/],
    ['SELECT id FROM t; SELECT id FROM u', /more than one statement/],
    ['WITH x AS (SELECT id FROM t) SELECT id FROM x', /WITH/],
    ['SELECT id FROM (SELECT id FROM t) x', /subquery/],
    ['SELECT id FROM t WHERE id IN (SELECT id FROM u)', /subquery/],
    ['SELECT note FROM t LEFT JOIN u ON t.id = u.id', /LEFT JOIN/],
    ['SELECT note FROM t CROSS JOIN u', /CROSS JOIN/],
    ['SELECT note FROM t NATURAL JOIN u', /NATURAL/],
    ['SELECT note FROM t JOIN u ON t.id < u.id', /non-equi/],
    ['SELECT id FROM t UNION SELECT id FROM u', /UNION is not/],
    ['SELECT id FROM t EXCEPT SELECT id FROM u', /EXCEPT/],
    ['SELECT sum(id) OVER () FROM t', /window/],
    ['SELECT sum(id) FILTER (WHERE user) FROM t', /FILTER/],
    ['SELECT upper(name) FROM t', /upper/],
    ['SELECT CASE WHEN user THEN 1 END FROM t', /CASE/],
    ['SELECT CAST(id AS TEXT) FROM t', /CAST/],
    ["SELECT name || 'x' FROM t", /\|\|/],
    ['SELECT DISTINCT ON (id) id FROM t', /DISTINCT ON/],
    ['SELECT * EXCLUDE (id) FROM t', /EXCLUDE/],
    ['SELECT id FROM t GROUP BY ROLLUP (id)', /ROLLUP/],
    ['SELECT id FROM t ORDER BY name COLLATE nocase', /COLLATE/],
    ['SELECT id FROM t TABLESAMPLE (10 PERCENT)', /TABLESAMPLE/],
    ["SELECT * FROM read_csv('x.csv')", /read_csv/],
    ['SELECT id ISNULL FROM t', /ISNULL/],
    ['SELECT TOP 1 id FROM t', /TOP/],
    ["SELECT id + INTERVAL '1' DAY FROM t", /INTERVAL/],
    ['SELECT 1', /without FROM/]
  ]) {
    await assert.rejects(run(text), scanError('UNSUPPORTED', name));
  }
});

test('a wrong name or clause says what is wrong, and the next query works', async () => {
  for (const [text, code, message] of [
    ['SELECT id FROM v', 'UNKNOWN_SOURCE', /"v".*t, u/],
    ['SELECT "name" FROM t', 'UNKNOWN_COLUMN', /did you mean "Name"/],
    ['SELECT id FROM t JOIN u ON t.id = u.id', 'INVALID_QUERY', /ambiguous/],
    ['SELECT name, count(*) FROM t', 'INVALID_QUERY', /"Name".*GROUP BY/],
    ['SELECT id FROM t WHERE sum(id) > 1', 'INVALID_QUERY', /sum\(id\)/],
    ['SELECT DISTINCT id FROM t ORDER BY price', 'INVALID_QUERY', /price/],
    ['SELECT id FROM t ORDER BY 2', 'INVALID_QUERY', /1 to 1/],
    ['SELECT id FROM t ORDER BY -1', 'INVALID_QUERY', /constant/],
    ["SELECT id FROM t ORDER BY 'id'", 'INVALID_QUERY', /constant/],
    ['SELECT id FROM t LIMIT -1', 'INVALID_QUERY', /LIMIT/],
    ['SELECT id FROM t UNION ALL SELECT * FROM u', 'SCHEMA_MISMATCH', /1 and 2/],
    ['SELECT name + 1 FROM t', 'TYPE_MISMATCH', /"Name"/],
    ['SELECT id FROM t ORDER BY home', 'TYPE_MISMATCH', /"home"/],
    [`SELECT ${'('.repeat(5000)}1${')'.repeat(5000)} FROM t`, 'LIMIT_EXCEEDED', /deep/],
    [`SELECT id${' + id'.repeat(9000)} FROM t`, 'LIMIT_EXCEEDED', /deep/],
    [`SELECT id${' + id'.repeat(90_000)} FROM t`, 'LIMIT_EXCEEDED', /operators/]
  ]) {
    await assert.rejects(run(text), scanError(code, message));
  }
  await assert.rejects(
    run('SELECT id FROM t', {tables: {t: 't.csv'}}),
    scanError('INVALID_QUERY', /"t" in tables/)
  );
  await assert.rejects(run('SELECT id FROM t', {table: t}), scanError('INVALID_QUERY', /"table"/));
  await assert.rejects(run('SELECT id FROM t', {signal: AbortSignal.abort()}), {
    name: 'AbortError'
  });
  await assert.rejects(
    run('SELECT id FROM t ORDER BY 1', {memoryLimitBytes: 1}),
    scanError('LIMIT_EXCEEDED')
  );
  assert.deepEqual(await rows(`SELECT id FROM t WHERE id = 2${' OR id = 0'.repeat(2000)}`), [[2]]);
});

test('a SELECT fetches what the same query object does', async () => {
  const cities = await openTable(samplePath);
  for (const [text, query] of [
    [
      "SELECT name FROM cities WHERE country = 'Japan'",
      {predicate: "country = 'Japan'", columns: ['name']}
    ],
    [
      'SELECT name AS city FROM cities LIMIT 3 OFFSET 9000',
      {columns: ['name'], limit: 3, offset: 9000}
    ],
    ['SELECT count(*) FROM cities', {aggregates: [{name: 'n', function: 'count'}]}]
  ]) {
    const reports = [];
    const onTelemetry = ({bytesFetched, rowsRead, rowsPruned}) =>
      reports.push({bytesFetched, rowsRead, rowsPruned});
    // The first query leaves the indexes in memory.
    await cities.query(query);
    const expected = await cities.query({...query, onTelemetry});
    const found = await engine.sql(text, {tables: {cities}, onTelemetry});
    assert.deepEqual(rowsOf(found.data), rowsOf(expected.data));
    assert.deepEqual(reports[1], reports[0], text);
  }
});

test('each side of a join is given its own conditions, and an unused table is left alone', async () => {
  const [left, right] = [spySource('t', [t]), spySource('u', [u])];
  const unused = {getQueryMetadata: () => assert.fail('it was described')};
  const text = "SELECT price FROM t JOIN u ON t.id = u.id AND note <> 'one' WHERE price > 1";
  assert.deepEqual(rowsOf((await engine.sql(text, {tables: {t: left, u: right, unused}})).data), [
    [9]
  ]);
  assert.deepEqual(left.queries, [
    {predicate: parseSQLPredicate('price > 1'), columns: ['id', 'price']}
  ]);
  assert.deepEqual(right.queries, [
    {predicate: parseSQLPredicate("note <> 'one'"), columns: ['id', 'note']}
  ]);
});

test('WHERE and parseSQLPredicate read a condition alike', async () => {
  const random = seededRandom(5);
  for (let round = 0; round < 10; round++) {
    const {table} = randomTable('t', random);
    for (let index = 0; index < 30; index++) {
      const [predicate] = new Queries(random).condition([''], true).sides;
      const found = await engine.sql(`SELECT id FROM t WHERE ${predicate}`, {tables: {t: table}});
      assert.deepEqual(
        rowsOf(found.data),
        rowsOf(engine.query(table, {predicate, columns: ['id']}).data),
        predicate
      );
    }
  }
});
