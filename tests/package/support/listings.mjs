// The corpus's own listings of values: Arrow's integration JSON, and CSV.

import {readFileSync} from 'node:fs';
import {gunzipSync} from 'node:zlib';

import {date, decimal, float, integer, struct, time, timestamp} from './values.mjs';

const UNITS = ['SECOND', 'MILLISECOND', 'MICROSECOND', 'NANOSECOND'];

function cell(field, column, row, dictionaries) {
  if (field.type.name === 'null' || column.VALIDITY?.[row] === 0) return null;
  const {type, children, dictionary} = field;
  const value = column.DATA?.[row];
  if (dictionary) {
    return cell({type, children}, dictionaries.get(dictionary.id), Number(value), dictionaries);
  }
  const child = (index, at) =>
    cell(children[index], column.children[index], Number(at), dictionaries);
  const items = (start, length) =>
    Array.from({length}, (_, index) => child(0, Number(start) + index));
  const listed = () => items(column.OFFSET[row], column.OFFSET[row + 1] - column.OFFSET[row]);
  const viewed = (encoding) => {
    const {INLINED, BUFFER_INDEX, OFFSET, SIZE} = column.VIEWS[row];
    const stored = () => Buffer.from(column.VARIADIC_DATA_BUFFERS[BUFFER_INDEX], 'hex');
    return INLINED ?? stored().toString(encoding, OFFSET, OFFSET + SIZE);
  };
  const readers = {
    bool: () => !!value,
    int: () => integer(value),
    duration: () => integer(value),
    floatingpoint: () => float(type.precision === 'SINGLE' ? Math.fround(value) : value),
    decimal: () => decimal(BigInt(value), type.scale),
    date: () => date(value, type.unit !== 'DAY'),
    time: () => time(value, UNITS.indexOf(type.unit)),
    timestamp: () => timestamp(value, UNITS.indexOf(type.unit)),
    interval: () => (typeof value === 'object' ? Object.values(value).map(integer) : value),
    utf8: () => value,
    utf8view: () => viewed('utf8'),
    binary: () => value.toLowerCase(),
    binaryview: () => viewed('hex').toLowerCase(),
    fixedsizebinary: () => value.toLowerCase(),
    list: listed,
    listview: () => items(column.OFFSET[row], Number(column.SIZE[row])),
    fixedsizelist: () => items(row * type.listSize, type.listSize),
    map: () => listed().map(Object.values),
    struct: () =>
      struct(
        children,
        children.map((_, index) => child(index, row))
      ),
    union: () =>
      child(
        type.typeIds.indexOf((column.TYPE_ID ?? column.TYPE)[row]),
        column.OFFSET?.[row] ?? row
      ),
    runendencoded: () =>
      child(
        1,
        column.children[0].DATA.findIndex((end) => end > row)
      )
  };
  return readers[type.name.replace('large', '')]();
}

export function integrationRows(path) {
  // Some listings write 64-bit integers as bare numbers, which JSON.parse would round.
  const text = gunzipSync(readFileSync(path))
    .toString()
    .replace(/(?<=[\s[])-?\d{16,}(?=[\s,\]])/g, '"$&"');
  const {schema, batches, dictionaries = []} = JSON.parse(text);
  const entries = new Map(dictionaries.map(({id, data}) => [id, data.columns[0]]));
  return batches.flatMap(({count, columns}) =>
    Array.from({length: count}, (_, row) =>
      schema.fields.map((field, index) => cell(field, columns[index], row, entries))
    )
  );
}

/** Rows of text, without the header. An unquoted empty cell is null. */
export function csvRows(path) {
  const lines = readFileSync(path, 'utf8').trimEnd().split(/\r?\n/).slice(1);
  return lines.map((line) =>
    [...`${line},`.matchAll(/(?:"([^"]*)"|([^,]*)),/g)].map(
      ([, quoted, bare]) => quoted ?? (bare || null)
    )
  );
}
