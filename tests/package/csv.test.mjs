import assert from 'node:assert/strict';
import {test} from 'node:test';
import {gzipSync} from 'node:zlib';

import {openTable} from 'tablesift';

import {collect, column, scanError, seededRandom} from './support/index.mjs';
import {metadataOf, openNamed, readAll} from './support/text.mjs';

const read = (content, options, query) => readAll(content, 'table.csv', options, query);
const day = (text) => Date.parse(text);

const CELLS = [
  ['id', 'name', 'zip', 'price', 'day', 'ok'],
  ['1', 'Zoë €', '08001', '1234.5', '2026-03-14', 'true'],
  ['2', 'a, "b"; c|d\te\nf', '10115', '-0.25', '2026-12-01', 'false'],
  ['9007199254740993', '', '00501', '12', '2024-02-29', '']
];
const CLEAN = {
  types: {id: 'int64', name: 'utf8', zip: 'utf8', price: 'float64', day: 'date-day', ok: 'bool'},
  rows: [
    [1n, 'Zoë €', '08001', 1234.5, day('2026-03-14'), true],
    [2n, 'a, "b"; c|d\te\nf', '10115', -0.25, day('2026-12-01'), false],
    [9007199254740993n, null, '00501', 12, day('2024-02-29'), null]
  ]
};

function save({
  delimiter = ',',
  end = '\n',
  pad = '',
  quotesAll,
  escape = '"',
  cell = (text) => text,
  row = (cells) => cells,
  between = ''
} = {}) {
  const write = (text) =>
    quotesAll || text.includes(delimiter) || /["\n]/.test(text)
      ? `"${text.replaceAll('"', `${escape}"`)}"`
      : text;
  return CELLS.map(
    (cells) => row(cells.map((text) => pad + write(cell(text)) + pad)).join(delimiter) + end
  ).join(between);
}
const dated = (spell) => save({cell: (text) => text.replace(/^(\d{4})-(\d\d)-(\d\d)$/, spell)});
const monthName = (month, style) =>
  new Date(2000, month - 1).toLocaleString('en-US', {month: style});
const comma = (text) => text.replace(/^(-?\d+)\.(\d+)$/, '$1,$2');
const utf16 = (text) => Buffer.from(text, 'utf16le');

for (const [manner, content, guessed] of [
  [
    'clean',
    save(),
    {
      format: 'csv',
      encoding: 'utf-8',
      delimiter: ',',
      quote: '"',
      header: true,
      skipLines: 0,
      decimalSeparator: '.'
    }
  ],
  ['with semicolons', save({delimiter: ';'}), {delimiter: ';', decimalSeparator: '.'}],
  ['with tabs', save({delimiter: '\t'}), {delimiter: '\t'}],
  ['with bars', save({delimiter: '|'}), {delimiter: '|'}],
  ['with a sep= line', `sep=;\r\n${save({delimiter: ';'})}`, {skipLines: 1}],
  ['with decimal commas', save({delimiter: ';', cell: comma}), {decimalSeparator: ','}],
  ['with quoted decimal commas', save({cell: comma}), {delimiter: ',', decimalSeparator: ','}],
  [
    'with thousands points',
    save({delimiter: ';', cell: (text) => comma(text).replace('1234', '1.234')})
  ],
  [
    'with thousands spaces',
    save({delimiter: ';', cell: (text) => comma(text).replace('1234', '1\u202f234')})
  ],
  ['with thousands commas', save({cell: (text) => text.replace('1234', '1,234')})],
  ['with exponents', save({cell: (text) => text.replace('1234.5', '1.2345E+03')})],
  ["with accountants' negatives", save({cell: (text) => text.replace('-0.25', '(0.25)')})],
  [
    'with capital booleans',
    save({cell: (text) => text.replace('true', 'TRUE').replace('false', 'False')})
  ],
  ['with a byte order mark', `\ufeff${save()}`],
  ['in UTF-16', utf16(`\ufeff${save({delimiter: '\t'})}`), {encoding: 'utf-16le'}],
  ['in UTF-16 without a mark', utf16(save())],
  ['in big-endian UTF-16', utf16(`\ufeff${save()}`).swap16(), {encoding: 'utf-16be'}],
  [
    'in Windows-1252',
    Buffer.from(save().replace('€', '\x80'), 'latin1'),
    {encoding: 'windows-1252'}
  ],
  ['gzipped', gzipSync(save())],
  [
    'gzipped in two members',
    Buffer.concat([gzipSync(save().slice(0, 30)), gzipSync(save().slice(30))])
  ],
  ['with CRLF', save({end: '\r\n'})],
  ['with CR', save({end: '\r'})],
  ['with CR CR LF', save({end: '\r\r\n'})],
  ['without a last line end', save().trimEnd()],
  ['with the end mark of DOS', `${save()}\x1a`],
  ['in a code fence', `\`\`\`csv\n${save()}\`\`\`\n`],
  ['all in quotes', save({quotesAll: true})],
  ['with backslash escapes', save({escape: '\\'}), {escape: '\\'}],
  ['padded', save({pad: '  '})],
  ['with empty rows', `\n${save({between: '\n  \n,,,,,\n'})},,,,,\n\n`],
  ['with a delimiter ending each line', save({row: (cells) => [...cells, '']})],
  ['without empty last cells', save({row: (cells) => (cells.at(-1) ? cells : cells.slice(0, -1))})],
  ['under a title', `Sales\n${save()}`, {skipLines: 1}],
  ['under a padded title', `Sales,,,,,\n,,,,,\n${save()}`, {skipLines: 2}],
  [
    'under titles with other delimiters',
    `Sales, "all" of them\nBy month, year\n${save({delimiter: ';', cell: comma})}`,
    {delimiter: ';'}
  ],
  ['under comments', `# Exported: 2026-01-10\n# a,b,c,d,e,f\n${save()}`],
  ['under export details', `Exported,2026-01-10\nSource,Shop\n\n${save()}`],
  ['under group names', `Who,,,What,,\n${save()}`],
  ['with days first', dated('$3/$2/$1'), {dateOrder: 'dmy'}],
  ['with months first', dated((_, y, m, d) => `${+m}/${+d}/${y}`), {dateOrder: 'mdy'}],
  ['with dotted dates', dated('$3.$2.$1')],
  ['with years and slashes', dated('$1/$2/$3')],
  ['with short month names', dated((_, y, m, d) => `${d}-${monthName(m, 'short')}-${y}`)],
  ['with long month names', dated((_, y, m, d) => `${monthName(m, 'long')} ${+d}, ${y}`)]
]) {
  test(`a file saved ${manner} gives the same table`, async () => {
    assert.deepEqual(await read(content), CLEAN);
    const {formatOptions, statistics} = await metadataOf(content, 'unnamed');
    assert.deepEqual(formatOptions, {...formatOptions, ...guessed});
    assert.equal(statistics.rowCount, 3);
    assert.deepEqual(await read(content, formatOptions), CLEAN);
  });
}

test('inference loses nothing', async () => {
  for (const [cells, type, values = cells] of [
    [['1', '08001'], 'utf8'],
    [['+4930123', '+4412345'], 'utf8'],
    [['555 123 456', '555 987 654'], 'utf8'],
    [['1', '123456789012345678901'], 'utf8'],
    [['-1', '18446744073709551615'], 'utf8'],
    [['1', 'n/a'], 'utf8'],
    [['1e400', '1'], 'utf8'],
    [['nan', 'inf'], 'utf8'],
    [['2026-02-30', '2026-01-01'], 'utf8'],
    [['yes', 'no'], 'utf8'],
    [['', ''], 'null', [null, null]],
    [['-9223372036854775808', '+7'], 'int64', [-(2n ** 63n), 7n]],
    [['0', '18446744073709551615'], 'uint64', [0n, 2n ** 64n - 1n]],
    [['0.30000000000000004', 'NaN', '-Infinity'], 'float64', [0.1 + 0.2, NaN, -Infinity]],
    [
      ['2026-01-31', '2026-01-31 1:30 PM'],
      'timestamp-microsecond',
      [day('2026-01-31'), day('2026-01-31T13:30Z')]
    ],
    [['2026-01-31T00:30:00.5+01:00'], 'timestamp-microsecond UTC', [day('2026-01-30T23:30:00.5Z')]]
  ]) {
    const {types, rows} = await read(
      ['key,x', ...cells.map((cell, row) => `${row},${cell}`)].join('\n')
    );
    assert.deepEqual([types.x, rows.map((row) => row[1])], [type, values]);
  }
  const fine = await openNamed(
    'at,sum\n2026-01-01T00:00:00.000000001,9007199254740993\n2026-01-01,0.25\n',
    'a.csv'
  );
  for (const predicate of [
    "at > '2026-01-01'",
    'sum = 9007199254740993',
    'sum = 0.25',
    'sum > 9007199254740992'
  ]) {
    assert.equal((await fine.query({predicate})).length, 1, predicate);
  }
});

test('what is truly ambiguous stays text, is reported, and yields to an option', async () => {
  for (const [content, text, option, value] of [
    ['x,k\n03/04/2026,1\n', '03/04/2026', {dateOrder: 'mdy'}, day('2026-03-04')],
    ['x,k\n31/01/24,1\n', '31/01/24', {dateOrder: 'dmy'}, day('2024-01-31')],
    ['x,k\n"1,234",1\n', '1,234', {decimalSeparator: '.'}, 1234n],
    ['x;k\n1.234;1\n', '1.234', {decimalSeparator: '.'}, 1.234],
    ['x,k\n5,1\nNA,2\n', '5', {nullValues: ['NA']}, 5n]
  ]) {
    assert.equal((await read(content)).rows[0][0], text);
    assert.match(
      (await metadataOf(content, 'a.csv')).warnings.join(),
      new RegExp(`"x".*${Object.keys(option)}`)
    );
    assert.equal((await read(content, option)).rows[0][0], value);
  }
  assert.deepEqual((await read('x,y\n03/04/2026,25/04/2026\n')).rows, [
    [day('2026-04-03'), day('2026-04-25')]
  ]);
  assert.deepEqual((await read('x,y\n1.234,"1,2"\n')).rows, [[1.234, '1,2']]);
});

test('amounts, a totals row and a row of units stay text, with a warning that says why', async () => {
  for (const [content, warning] of [
    ['x\n$1.50\n-$2\n', /"x".*currency/],
    ['x,y\n1,1\n2,2\nTotal,3\n', /"x".*line 4 has 'Total'/],
    ['x,y\n,kg\n1,1\n2,2\n', /"y".*line 2 has 'kg'/]
  ]) {
    assert.match((await metadataOf(content, 'a.csv')).warnings.join(), warning);
  }
});

test('headers, titles and delimiters are told apart', async () => {
  for (const [content, names, rows, options] of [
    ['a,,a,a_2, \n1,2,3,4,5\n', ['a', 'column2', 'a_3', 'a_2', 'column5'], 1],
    [',a\nr1,x\nr2,y\n', ['column1', 'a'], 2],
    ['a,,,b\nw,x,y,z\nw,x,y,z\n', ['a', 'column2', 'column3', 'b'], 2],
    ['#,name\n1,x\n', ['#', 'name'], 1],
    ['country,2019,2020\nFR,10,20\nDE,30,40\n', ['country', '2019', '2020'], 2],
    ['1,x\n2,y\n', ['column1', 'column2'], 2],
    ['1,x\n2,y\n', ['1', 'x'], 1, {header: true}],
    ['a,b\nc,d\n', ['column1', 'column2'], 2, {header: false}],
    ['a,b\nc,d\ne,f\n', ['c', 'd'], 1, {skipLines: 1}],
    ['People\nname,city\nAl,Oslo\n', ['name', 'city'], 1],
    ['Sales, 2026\n\nname,sum\nAl,1\n', ['name', 'sum'], 1],
    ['name,codes\nx,1|2|3\ny,4|5|6\n', ['name', 'codes'], 2],
    ['name\nAl\nDoe, Jo\nBo\n', ['name'], 3],
    ['price\n1,5\n2,25\n', ['price'], 2],
    ['x\n1\n""\n\n2\n', ['x'], 3],
    ['size\tname\n"5 inch\tnail\n7\t"Big" Jim\n', ['size', 'name'], 2],
    ['a:b\n1:2\n', ['a', 'b'], 1, {delimiter: ':'}],
    ["a,b\n'x,y',2\n", ['a', 'b'], 1, {quote: "'"}],
    ['a,b\n', ['a', 'b'], 0]
  ]) {
    const {schema, length} = await (await openNamed(content, 'a.csv', options)).query();
    assert.deepEqual([schema.fields.map(({name}) => name), length], [names, rows], content);
  }
  assert.deepEqual((await read('a,b\n x ," y "\n')).rows, [['x', ' y ']]);
  assert.deepEqual((await read('a,b\n x , 1 \n', {trim: false})).rows, [[' x ', 1n]]);
});

test('columnTypes overrides inference', async () => {
  const columnTypes = {
    a: 'utf8',
    b: 'int16',
    c: 'float32',
    d: 'bool',
    e: {type: 'timestamp-second', timezone: 'UTC'},
    f: 'time-second'
  };
  assert.deepEqual(await read('a,b,c,d,e,f\n1,007,0.5,Y,2026-01-01,01:00:05\n', {columnTypes}), {
    types: {...columnTypes, e: 'timestamp-second UTC'},
    rows: [['1', 7, 0.5, true, day('2026-01-01'), 3605]]
  });
});

test('a value that comes late and does not fit is named, never nulled', async () => {
  for (const [usual, late] of [
    ['1', 'n/a'],
    ['1', '08001'],
    ['1', '2.5'],
    ['1.5', 'NA'],
    ['1.5', '9007199254740993'],
    ['2026-01-31', '03/04/2026'],
    ['true', '1']
  ]) {
    const content = `k,x\n"two\nlines",${usual}\n${`k,${usual}\n`.repeat(3000)}k,${late}\n`;
    const table = await openNamed(content, 'late.csv', {sampleBytes: 1000});
    await assert.rejects(
      table.query(),
      scanError(
        'INVALID_DATA',
        new RegExp(`^late.csv: line 3004: column "x" has '${late}'.*columnTypes`)
      )
    );
    assert.equal((await table.query({limit: 3001})).length, 3001);
    assert.equal((await table.query({columns: ['k']})).length, 3002);
    assert.equal(
      (await read(content, {sampleBytes: 1000, columnTypes: {x: 'utf8'}})).rows.at(-1)[1],
      late
    );
  }
});

test('the first character beyond ASCII settles the encoding, however late', async () => {
  const start = `k,x\n${'1,a\n'.repeat(2000)}`;
  for (const encoding of ['latin1', 'utf8']) {
    assert.equal(
      (await read(Buffer.from(`${start}2,é`, encoding), {sampleBytes: 100})).rows.at(-1)[1],
      'é'
    );
  }
  const mixed = Buffer.concat([Buffer.from(`${start}2,é\n`), Buffer.from('3,é\n', 'latin1')]);
  await assert.rejects(
    read(mixed, {sampleBytes: 100}),
    scanError('INVALID_DATA', /line 2003: .*encoding/)
  );
});

test('a faulty file or option is refused by name, and the next file reads', async () => {
  for (const [content, options, code, message] of [
    ['a,b\n1,2\n3,"x\n4,y\n', {}, 'INVALID_DATA', /line 3: a quote is never closed/],
    ['a,b\n1,"x\n2,"y"\n', {}, 'INVALID_DATA', /line 2: a quoted cell/],
    ['a,b\n1,2\n3,4,5\n', {}, 'INVALID_DATA', /line 3: it has 3 cells/],
    ['a,b,c\n1,2,3\n4,5', {}, 'INVALID_DATA', /line 3: .*truncated/],
    [gzipSync(save()).subarray(0, -6), {}, 'INVALID_DATA', /gzip.*truncated/],
    ['<!DOCTYPE html>\n<p>Not found, sorry', {}, 'INVALID_DATA', /HTML/],
    ['PK\x03\x04\x14\0', {}, 'INVALID_DATA', /zip archive/],
    [Uint8Array.from({length: 256}, (_, byte) => byte), {}, 'INVALID_DATA', /not a Parquet/],
    [' \n\n', {}, 'INVALID_DATA', /empty/],
    [gzipSync(`a,b\n1,"${'x'.repeat(70 << 20)}`), {}, 'LIMIT_EXCEEDED', /64 MiB/],
    ['a\n300\n', {columnTypes: {a: 'int8'}}, 'INVALID_DATA', /line 2: column "a" has '300'.*int8/],
    ['a\n1\n', {columnTypes: {b: 'utf8'}}, 'UNKNOWN_COLUMN', /columnTypes names "b"/],
    ['a\n1\n', {columnTypes: {a: 'string'}}, 'INVALID_QUERY', /"a".*'utf8'/],
    ['a\n1\n', {columnTypes: {a: 'binary'}}, 'UNSUPPORTED', /"a"/],
    ['a\n1\n', {delimiter: '::'}, 'INVALID_QUERY', /"delimiter"/],
    ['a\n1\n', {encoding: 'shift_jis'}, 'UNSUPPORTED', /shift_jis/]
  ]) {
    await assert.rejects(
      read(content, options),
      scanError(code, new RegExp(`^table.csv: .*${message.source}`))
    );
    assert.deepEqual(await read(save()), CLEAN);
  }
  await assert.rejects(openTable(Buffer.from('no table, only words\n')), scanError('INVALID_DATA'));
});

test('random cells come back as they were written, across batches', async () => {
  const random = seededRandom(3);
  const pieces = ['a', 'é', '😀', ',', ';', '"', '\n', '\r\n', ' ', '\\'];
  const texts = Array.from(
    {length: 60_000},
    () => `x${Array.from({length: random(9)}, () => pieces[random(10)]).join('')}`
  );
  const lines = texts.map((text, id) => `${id},"${text.replaceAll('"', '""')}"`);
  const content = `id,text\r\n${lines.join('\r\n')}`;
  for (const bytes of [content, gzipSync(utf16(content))]) {
    const table = await openNamed(bytes, 'random.csv', {sampleBytes: 5000});
    const batches = await collect(table.read({predicate: 'id >= 7', columns: ['text']}));
    assert.ok(batches.length > 3);
    assert.deepEqual(
      batches.flatMap((batch) => column(batch, 'text')),
      texts.slice(7)
    );
  }
});

test('a header is not taken for a title, and a title that could be data is a warning', async () => {
  for (const [text, names, length] of [
    ['#,item\n#1,pen\n#2,ink\n#3,pad\n', ['#', 'item'], 3],
    ['name,score\n\nAl,NA\nBo,2\nCy,3\n', ['name', 'score'], 3],
    ['name,age\r\r\nAl,unknown\r\r\nBo,2\r\r\n', ['name', 'age'], 2],
    [',,city\nAl,x,Rome\nBo,y,Oslo\nCy,z,Bern\n', ['column1', 'column2', 'city'], 3]
  ]) {
    const {types, rows} = await readAll(text, 'a.csv');
    assert.deepEqual([Object.keys(types), rows.length], [names, length], text);
  }
  for (const text of [
    'name\nSmith, John\nDoe, Jane\nLee, Ann\n',
    'name,score\n\nAl,absent\nBo,2\nCy,3\n'
  ])
    assert.match((await metadataOf(text, 'a.csv')).warnings.join(), /passed over.*skipLines/, text);
});

test('a point groups thousands only where something shows that it does', async () => {
  const late = `id;v\n${'1;2\n'.repeat(500)}3;1.250\n`;
  await assert.rejects(
    readAll(late, 'a.csv', {sampleBytes: 1000}),
    scanError('INVALID_DATA', /line 502.*"v".*1\.250.*decimalSeparator/)
  );
  assert.deepEqual(
    (await readAll(late, 'a.csv', {sampleBytes: 1000, decimalSeparator: ','})).rows.at(-1),
    [3n, 1250n]
  );
  const columnTypes = {lat: 'float64'};
  await assert.rejects(
    readAll('lat;n\n48.137;1\n', 'a.csv', {columnTypes}),
    scanError('INVALID_DATA', /decimalSeparator/)
  );
  const {rows} = await readAll('ip\tn\n192.168.100.200\t1\n172.217.168.110\t2\n', 'a.tsv');
  assert.deepEqual(rows[0], ['192.168.100.200', 1n]);
});

test('backslash escapes are noticed anywhere in the sample', async () => {
  const {rows} = await readAll(`id,v\n${'1,"a"\n'.repeat(250)}2,"say \\"x\\" ok"\n`, 'a.csv');
  assert.deepEqual(rows.at(-1), [2n, 'say "x" ok']);
});
