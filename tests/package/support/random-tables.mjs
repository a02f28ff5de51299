// Random typed tables with nulls, as Arrow JS tables and as the SQL that makes them.

import * as arrow from 'apache-arrow';

const quoted = (text) => `'${text.replaceAll("'", "''")}'`;
const iso = (milliseconds) => new Date(milliseconds).toISOString();
const DAY = 86_400_000;

function decimalWords(text, scale) {
  const [whole, fraction = ''] = text.split('.');
  const digits = BigInt.asUintN(128, BigInt(whole + fraction.padEnd(scale, '0')));
  return Uint32Array.from([0n, 32n, 64n, 96n], (shift) => Number((digits >> shift) & 0xffff_ffffn));
}

const integer = (type, sql, values) => ({family: 'integer', type, sql, values});
const decimal = (precision, scale, values) => ({
  family: 'decimal',
  type: () => new arrow.Decimal(scale, precision, 128),
  sql: `DECIMAL(${precision}, ${scale})`,
  values,
  store: (text) => decimalWords(text, scale)
});
const float = (type, sql, values) => ({
  family: 'float',
  type,
  sql,
  values,
  write: (value) => (Number.isFinite(value) ? String(value) : `'${value}'::DOUBLE`)
});
const TEXTS = [
  '',
  'a',
  'A',
  'ab',
  'abcdefg',
  'abcdefgh',
  'abcdefghi',
  "it's",
  'é',
  '～',
  '😀',
  '10%'
];
const text = (type) => ({family: 'text', type, sql: 'VARCHAR', values: TEXTS, write: quoted});

/** Floats are short binary fractions, so that their sums do not depend on the order of adding. */
export const COLUMNS = {
  i8: integer(() => new arrow.Int8(), 'TINYINT', [-128, -3, -1, 0, 1, 2, 7, 127]),
  u16: integer(() => new arrow.Uint16(), 'USMALLINT', [0, 1, 2, 7, 300, 65_535]),
  i32: integer(() => new arrow.Int32(), 'INTEGER', [-100_000, -3, 0, 1, 2, 7, 65_535, 99_999]),
  big: {
    ...integer(() => new arrow.Int64(), 'BIGINT', [
      -(2n ** 53n) - 1n,
      -1n,
      0n,
      2n,
      2n ** 53n,
      2n ** 53n + 1n
    ]),
    isLarge: true
  },
  u64: {
    ...integer(() => new arrow.Uint64(), 'UBIGINT', [0n, 1n, 7n, 2n ** 53n + 1n]),
    isLarge: true
  },
  price: decimal(10, 2, ['-12.50', '-0.01', '0.00', '0.07', '1.00', '2.00', '19.99', '65535.00']),
  wide: {
    ...decimal(28, 4, [
      '-99999999999999999999.9999',
      '0.0700',
      '2.0000',
      '12345678901234567890.1234'
    ]),
    isLarge: true
  },
  f32: float(() => new arrow.Float32(), 'FLOAT', [-2.5, 0, 0.25, 1, 2, 1024.5]),
  f64: float(() => new arrow.Float64(), 'DOUBLE', [-1000.125, -1, -0, 0, 0.5, 2, 7, 65_535]),
  odd: {
    ...float(() => new arrow.Float64(), 'DOUBLE', [-Infinity, -1, 0, 2, Infinity, NaN]),
    isOdd: true
  },
  word: text(() => new arrow.Utf8()),
  tag: text(() => new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8())),
  flag: {family: 'boolean', type: () => new arrow.Bool(), sql: 'BOOLEAN', values: [false, true]},
  day: {
    family: 'instant',
    type: () => new arrow.DateDay(),
    sql: 'DATE',
    values: [-400, 0, 1, 9000, 20_000].map((days) => days * DAY),
    write: (value) => `DATE '${iso(value).slice(0, 10)}'`
  },
  moment: {
    family: 'instant',
    type: () => new arrow.TimestampMillisecond(),
    sql: 'TIMESTAMP',
    values: [-1500, 0, DAY, DAY + 1, 9000 * DAY],
    write: (value) => `TIMESTAMP '${iso(value).slice(0, -1)}'`
  }
};

export const literalOf = ({write = String}, value) => (value === null ? 'NULL' : write(value));

/** A table of `COLUMNS` after an ascending `id`, in chunks with dictionaries of their own. */
export function randomTable(name, random) {
  const length = [0, 1, 12, 40, 90, 90][random(6)];
  const specs = Object.entries({id: integer(() => new arrow.Int32(), 'INTEGER'), ...COLUMNS});
  const cells = specs.map(([, {values}]) => {
    const [nulls, variety] = [
      [0, 0, 15, 15, 50, 100][random(6)],
      values?.slice(random(2) * random(values.length))
    ];
    return Array.from({length}, (_, row) =>
      !values ? row : random(100) < nulls ? null : variety[random(variety.length)]
    );
  });
  const types = specs.map(([, {type}]) => type());
  const schema = new arrow.Schema(
    specs.map(([column], index) => new arrow.Field(column, types[index], true))
  );
  const batches = [];
  for (let start = 0, end; start < length; start = end) {
    end = Math.min(length, start + 1 + random(50));
    const children = specs.map(([, {store = (value) => value}], index) => {
      const values = cells[index]
        .slice(start, end)
        .map((value) => (value === null ? null : store(value)));
      return arrow.vectorFromArray(values, types[index]).data[0];
    });
    const data = arrow.makeData({
      type: new arrow.Struct(schema.fields),
      length: end - start,
      children
    });
    batches.push(new arrow.RecordBatch(schema, data));
  }
  const row = (_, row) =>
    specs.map(([, spec], index) => `(${literalOf(spec, cells[index][row])})::${spec.sql}`);
  const rows = Array.from({length}, row).map((values) => `(${values.join()})`);
  return {
    table: new arrow.Table(schema, batches),
    sql: [
      `CREATE OR REPLACE TABLE ${name} (${specs.map(([column, {sql}]) => `${column} ${sql}`).join()})`,
      ...(length > 0 ? [`INSERT INTO ${name} VALUES ${rows.join()}`] : [])
    ]
  };
}
