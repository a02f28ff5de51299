// The shapes of table that hold JavaScript values, behind one interface.

import {ScanError, propertyOf} from '../errors.js';
import type {ArrowTable} from '../table-types.js';
import type {ShapedTable} from './types.js';

type Row = Readonly<Record<string, unknown>> | null | undefined;

export interface Cells {
  length: number;
  /** The columns that the schema or the data has. */
  names(): Set<string>;
  column(name: string): ArrayLike<unknown>;
  /** The parts of the table that change when only these rows are kept. */
  pickRows(rows: ArrayLike<number>): object;
  /** The same, for these columns. */
  pickColumns(names: readonly string[]): object;
}

export function ownValue(row: unknown, name: string): unknown {
  return typeof row === 'object' && row !== null && Object.hasOwn(row, name)
    ? propertyOf(row, name)
    : undefined;
}

function pick<T>(values: ArrayLike<T>, rows: ArrayLike<number>): T[] {
  return Array.from(rows, (row) => values[row] as T);
}

function pickKeys(row: Row, names: readonly string[]): Row {
  return (
    row &&
    Object.fromEntries(
      names.filter((name) => Object.hasOwn(row, name)).map((name) => [name, row[name]])
    )
  );
}

function keysOf(rows: readonly Row[], declared: string[]): Set<string> {
  const names = new Set(declared);
  for (const row of rows) for (const name in row) names.add(name);
  return names;
}

/** A typed array stays one. */
function pickValues(values: ArrayLike<unknown>, rows: ArrayLike<number>): ArrayLike<unknown> {
  const picked = pick(values, rows);
  return ArrayBuffer.isView(values)
    ? (values.constructor as unknown as {from(values: unknown[]): ArrayLike<unknown>}).from(picked)
    : picked;
}

/** An Arrow JS vector cannot always be indexed. */
function indexable(values: ArrayLike<unknown>): ArrayLike<unknown> {
  return Array.isArray(values) || ArrayBuffer.isView(values) ? values : Array.from(values);
}

export function cellsOf(table: Exclude<ShapedTable, ArrowTable>): Cells {
  const declared = table.schema?.fields.map(({name}) => name) ?? [];
  switch (table.shape) {
    case 'object-row-table':
      return {
        length: table.data.length,
        names: () => keysOf(table.data, declared),
        column: (name) => table.data.map((row) => ownValue(row, name)),
        pickRows: (rows) => ({data: pick(table.data, rows)}),
        pickColumns: (names) => ({data: table.data.map((row) => pickKeys(row, names))})
      };
    case 'array-row-table':
      return {
        length: table.data.length,
        names: () => new Set(declared),
        column: (name) => {
          const position = declared.indexOf(name);
          return table.data.map((row) => row[position]);
        },
        pickRows: (rows) => ({data: pick(table.data, rows)}),
        pickColumns(names) {
          const positions = names.map((name) => declared.indexOf(name));
          return {data: table.data.map((row) => pick(row, positions))};
        }
      };
    case 'columnar-table': {
      const columns = Object.entries(table.data);
      // A parser may hand over buffers that are longer than its batch.
      const length =
        (propertyOf(table, 'length') as number | undefined) ?? columns[0]?.[1].length ?? 0;
      return {
        length,
        names: () => keysOf([table.data], declared),
        column: (name) =>
          indexable((ownValue(table.data, name) as ArrayLike<unknown> | undefined) ?? []),
        pickRows: (rows) => ({
          data: Object.fromEntries(
            columns.map(([name, values]) => [name, pickValues(indexable(values), rows)])
          )
        }),
        pickColumns: (names) => ({data: pickKeys(table.data, names)})
      };
    }
    case 'geojson-table': {
      const {features} = table;
      const member = (feature: object, name: string): unknown =>
        name === 'geometry' || name === 'id' ? ownValue(feature, name) : undefined;
      return {
        length: features.length,
        names: () =>
          keysOf(
            features.map(({properties}) => properties),
            [...declared, 'geometry', 'id']
          ),
        column: (name) =>
          features.map((feature) =>
            feature.properties && Object.hasOwn(feature.properties, name)
              ? feature.properties[name]
              : member(feature, name)
          ),
        pickRows: (rows) => ({features: pick(features, rows)}),
        pickColumns: (names) => ({
          features: features.map((feature) => ({
            ...feature,
            properties: pickKeys(feature.properties, names) ?? null
          }))
        })
      };
    }
    default:
      throw new ScanError(
        'UNSUPPORTED',
        `batches of shape ${JSON.stringify(propertyOf(table, 'shape'))} are not supported`
      );
  }
}
