// Two small tables to join.

import * as arrow from 'apache-arrow';

import {tableOf} from './sources.mjs';

export const [int32, int64, float64, utf8] = [
  arrow.Int32,
  arrow.Int64,
  arrow.Float64,
  arrow.Utf8
].map((Type) => new Type());
export const orders = tableOf({
  id: [int32, [1, 2, 3, 4, 5]],
  customer: [utf8, ['b', 'a', null, 'b', 'c']],
  price: [float64, [2.5, 4, 1, null, 10]],
  count: [int32, [2, 0, 1, 3, 1]]
});
export const customers = tableOf({
  key: [utf8, ['b', 'a', 'b', null]],
  city: [utf8, ['Oslo', 'Lima', 'Bern', 'Nowhere']]
});
export const join = {child: {source: 'c'}, left: 'customer', right: 'key'};

/** An aggregate that is named after its function. */
export const of = (name, column) => ({name, function: name, column});
