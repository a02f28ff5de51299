// JavaScript values as Arrow buffers, so that the one evaluator can test them. Arrow JS's own
// builders need `new Function`, which a strict content policy forbids.

import {asBytes, joinBytes} from '../bytes.js';
import {ScanError} from '../errors.js';
import type {ScanDataType} from '../table-types.js';

const SMALLEST_INT64 = -(2n ** 63n);

/** An array in the shape of Arrow JS's `Data`. */
export interface Buffers {
  length: number;
  offset: 0;
  nullCount: number;
  nullBitmap?: Uint8Array;
  values?: ArrayBufferView;
  valueOffsets?: Int32Array;
  children?: Buffers[];
}

type Layout = [ScanDataType, Partial<Buffers>];

const isNull = (value: unknown): boolean => value === null || value === undefined;

function kindOf(value: unknown): string {
  if (typeof value !== 'object') return typeof value;
  const tag = Object.prototype.toString.call(value);
  return tag === '[object Date]' ? 'Date' : tag === '[object Uint8Array]' ? 'bytes' : 'object';
}

function bits(values: unknown[], test: (value: unknown) => boolean): Uint8Array {
  const packed = new Uint8Array(Math.ceil(values.length / 8));
  values.forEach((value, row) => {
    if (test(value)) packed[row >> 3] = (packed[row >> 3] as number) | (1 << (row & 7));
  });
  return packed;
}

function variableWidth(parts: Uint8Array[]): Partial<Buffers> {
  let end = 0;
  return {
    valueOffsets: Int32Array.from([0, ...parts.map((part) => (end += part.length))]),
    values: joinBytes(parts)
  };
}

function text(values: unknown[]): Partial<Buffers> {
  const texts = values.map((value) => (value ?? '') as string);
  const bytes = new Uint8Array(texts.reduce((length, {length: units}) => length + units * 3, 0));
  const [encoder, valueOffsets] = [new TextEncoder(), new Int32Array(texts.length + 1)];
  let end = 0;
  texts.forEach(
    (value, row) =>
      (valueOffsets[row + 1] = end += encoder.encodeInto(value, bytes.subarray(end)).written)
  );
  return {valueOffsets, values: bytes};
}

/** Bigints, perhaps among numbers, in a type that holds them all exactly. */
function exactNumbers(values: unknown[]): Layout | undefined {
  const numbers = values.map((value) => (value ?? 0) as number | bigint);
  // `==` compares a bigint with a number exactly.
  if (numbers.some((value) => typeof value === 'number' && !Number.isInteger(value))) {
    return numbers.every(
      (value) => typeof value === 'number' || value == (Number(value) as unknown)
    )
      ? ['float64', {values: Float64Array.from(numbers, Number)}]
      : undefined;
  }
  const integers = numbers.map(BigInt);
  if (integers.every((value) => value >= SMALLEST_INT64 && value < -SMALLEST_INT64))
    return ['int64', {values: BigInt64Array.from(integers)}];
  if (integers.some((value) => BigInt.asIntN(127, value) !== value)) return undefined;
  const words = BigInt64Array.from(integers.flatMap((value) => [value, value >> 64n]));
  return [{type: 'decimal', bitWidth: 128, precision: 38, scale: 0}, {values: words}];
}

function layOut(kinds: string, values: unknown[], isSingle: boolean): Layout | undefined {
  switch (kinds) {
    case '':
      return ['null', {}];
    case 'number':
      return isSingle
        ? ['float32', {values: Float32Array.from(values, Number)}]
        : ['float64', {values: Float64Array.from(values, Number)}];
    case 'bigint':
    case 'bigint and number':
      return exactNumbers(values);
    case 'boolean':
      return ['bool', {values: bits(values, Boolean)}];
    case 'string':
      return ['utf8', text(values)];
    case 'Date':
      return [
        'timestamp-millisecond',
        {values: BigInt64Array.from(values, (date) => BigInt(Number(date ?? 0)))}
      ];
    case 'bytes':
      return ['binary', variableWidth(values.map((bytes) => asBytes(bytes) ?? new Uint8Array()))];
    case 'object':
      return [{type: 'struct', children: []}, {children: []}];
    default:
      return undefined;
  }
}

/** The first `length` values of the column `name`. Unless it `isCompared`, only its nulls matter. */
export function toArrow(
  name: string,
  column: ArrayLike<unknown>,
  length: number,
  isCompared: boolean
): [ScanDataType, Buffers] {
  const values = Array.from({length}, (_, row) => {
    const value = column[row];
    return typeof value === 'object' && kindOf(value) === 'Date' && Number.isNaN(Number(value))
      ? null
      : value;
  });
  const present = values.filter((value) => !isNull(value));
  const kinds = isCompared ? [...new Set(present.map(kindOf))].sort().join(' and ') : 'object';
  const layout = layOut(
    kinds,
    values,
    Object.prototype.toString.call(column) === '[object Float32Array]'
  );
  if (!layout)
    throw new ScanError(
      'TYPE_MISMATCH',
      `column "${name}" holds ${kinds} values, which cannot be compared as one type`
    );
  const nullBitmap = bits(values, (value) => !isNull(value));
  return [
    layout[0],
    {length, offset: 0, nullCount: length - present.length, nullBitmap, ...layout[1]}
  ];
}
