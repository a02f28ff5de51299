// Running a predicate over JavaScript values.

import {propertyOf} from '../errors.js';
import type {SQLPredicate} from '../query-types.js';
import {bindFeed} from '../source/binding.js';
import {scanTableNow} from '../source/scan.js';
import type {ScanField} from '../table-types.js';
import {type Cells, ownValue} from './shapes.js';
import {type Buffers, toArrow} from './to-arrow.js';

/** Rust refuses deeper predicates; this only keeps a cyclic one from overflowing the stack first. */
const DEEPEST_NESTING = 100;

/** The names in a predicate, and for each whether it is compared or only tested for null. */
export function namesIn(
  predicate: unknown,
  found = new Map<string, boolean>(),
  seen = new Set<unknown>(),
  depth = 0
): Map<string, boolean> {
  const args = propertyOf(predicate, 'args');
  if (!Array.isArray(args) || depth > DEEPEST_NESTING || seen.has(predicate)) return found;
  seen.add(predicate);
  for (const arg of args) {
    const property = propertyOf(arg, 'property');
    const name = Array.isArray(property) ? property.join('.') : property;
    if (typeof name === 'string')
      found.set(name, found.get(name) === true || propertyOf(predicate, 'op') !== 'isNull');
    else namesIn(arg, found, seen, depth + 1);
  }
  return found;
}

/** The column that `name` is, or is a nested field of. */
export function rootOf(name: string, names: ReadonlySet<string>): string | undefined {
  for (let end = name.length; end > 0; end = name.lastIndexOf('.', end - 1)) {
    if (names.has(name.slice(0, end))) return name.slice(0, end);
  }
  return undefined;
}

function valuesOf(cells: Cells, name: string, names: ReadonlySet<string>): ArrayLike<unknown> {
  const root = rootOf(name, names) ?? name;
  if (root === name) return cells.column(name);
  const path = name.slice(root.length + 1).split('.');
  return Array.from(cells.column(root), (value) => path.reduce(ownValue, value));
}

/** The positions of the rows that match. A column that is not among `names` is null. */
export function matchingRows(
  cells: Cells,
  names: ReadonlySet<string>,
  predicate: SQLPredicate
): ArrayLike<number> {
  const {length} = cells;
  const used = namesIn(predicate);
  const position = ['#', ...used.keys()].join('#');
  const fields: ScanField[] = [{name: position, type: 'int32'}];
  const children: Buffers[] = [
    {length, offset: 0, nullCount: 0, values: Int32Array.from({length}, (_, row) => row)}
  ];
  for (const [name, isCompared] of used) {
    const [type, buffers] = toArrow(name, valuesOf(cells, name, names), length, isCompared);
    fields.push({name, type});
    children.push(buffers);
  }
  const batches = [{length, children}];
  const feed = {next: () => batches.pop() ?? null};
  const kept = scanTableNow(() => bindFeed({fields, metadata: {}}, length, feed, 'the batch'), {
    predicate,
    columns: [position]
  });
  return kept.data.getChildAt(0)?.toArray() as Int32Array;
}
