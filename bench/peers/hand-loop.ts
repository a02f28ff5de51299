// JavaScript written for these two queries alone, over Arrow's raw buffers, ignoring nulls.

import {type Data, type RecordBatch, Table, makeVector} from 'apache-arrow';

import {type Preparation, digestTable, loadTable, offer} from './shared.js';

/** Writes the numbers of a batch's matching rows into `matches`, and gives their count. */
type Select = (batch: RecordBatch, matches: Uint32Array) => number;

const column = (batch: RecordBatch, name: string): Data => batch.getChild(name)?.data[0] as Data;

const selectQ6: Select = (batch, matches) => {
  const shipped = column(batch, 'l_shipdate').values as Int32Array;
  const discounts = column(batch, 'l_discount').values as Float64Array;
  const quantities = column(batch, 'l_quantity').values as Float64Array;
  const [from, to] = [Date.UTC(1994, 0, 1) / 86_400_000, Date.UTC(1995, 0, 1) / 86_400_000];
  let count = 0;
  for (let row = 0, rows = batch.numRows; row < rows; row++) {
    const day = shipped[row] as number;
    if (day < from || day >= to) continue;
    const discount = discounts[row] as number;
    if (discount >= 0.05 && discount <= 0.07 && (quantities[row] as number) < 24)
      matches[count++] = row;
  }
  return count;
};

function holdsAt(bytes: Uint8Array, start: number, word: Uint8Array): boolean {
  for (let index = 0; index < word.length; index++)
    if (bytes[start + index] !== word[index]) return false;
  return true;
}

const encode = (text: string): Uint8Array => new TextEncoder().encode(text);
const [AIR, MAIL, SPECIAL] = [encode('AIR'), encode('MAIL'), encode('special')];

const selectLike: Select = (batch, matches) => {
  const strings = (name: string): {values: Uint8Array; valueOffsets: Int32Array} =>
    column(batch, name) as never;
  const {values: modes, valueOffsets: modeOffsets} = strings('l_shipmode');
  const {values: comments, valueOffsets: commentOffsets} = strings('l_comment');
  let count = 0;
  for (let row = 0, rows = batch.numRows; row < rows; row++) {
    const start = modeOffsets[row] as number;
    const length = (modeOffsets[row + 1] as number) - start;
    if (!(length === 3 ? holdsAt(modes, start, AIR) : length === 4 && holdsAt(modes, start, MAIL)))
      continue;
    const last = (commentOffsets[row + 1] as number) - SPECIAL.length;
    for (let at = commentOffsets[row] as number; at <= last; at++) {
      if (!holdsAt(comments, at, SPECIAL)) continue;
      matches[count++] = row;
      break;
    }
  }
  return count;
};

function gather(batch: RecordBatch, matches: Uint32Array, count: number): Table {
  const keys = column(batch, 'l_orderkey').values as BigInt64Array;
  const prices = column(batch, 'l_extendedprice').values as Float64Array;
  const discounts = column(batch, 'l_discount').values as Float64Array;
  const [keysOut, pricesOut, discountsOut] = [
    new BigInt64Array(count),
    new Float64Array(count),
    new Float64Array(count)
  ];
  for (let index = 0; index < count; index++) {
    const row = matches[index] as number;
    keysOut[index] = keys[row] as bigint;
    pricesOut[index] = prices[row] as number;
    discountsOut[index] = discounts[row] as number;
  }
  return new Table({
    l_orderkey: makeVector(keysOut),
    l_extendedprice: makeVector(pricesOut),
    l_discount: makeVector(discountsOut)
  });
}

const filterWith =
  (select: Select): Preparation =>
  async (setting) => {
    const {batches} = await loadTable(setting);
    const matches = new Uint32Array(Math.max(...batches.map((batch) => batch.numRows)));
    return () =>
      digestTable(
        new Table(
          batches.flatMap((batch) => gather(batch, matches, select(batch, matches)).batches)
        )
      );
  };

offer({W2: filterWith(selectQ6), W3: filterWith(selectLike)});
