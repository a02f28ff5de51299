// hyparquet at its best: page and offset indexes, uncached parallel ranges, columns rather than rows.

import {type AsyncBuffer, asyncBufferFromUrl, parquetRead, parquetReadObjects} from 'hyparquet';
import {compressors} from 'hyparquet-compressors';

import {type Digest, type Setting, offer} from './shared.js';

const open = ({remote}: Setting): Promise<AsyncBuffer> =>
  asyncBufferFromUrl({url: `${remote}/snappy.parquet`, requestInit: {cache: 'no-store'}});

function digestRows(rows: Record<string, unknown>[]): Digest {
  return [rows.length, rows.reduce((sum, row) => sum + (row.l_extendedprice as number), 0)];
}

/** Reads columns, and digests each row group's rows that pass `keeps`. */
async function digestColumns(
  file: AsyncBuffer,
  columns: string[],
  keeps: (group: Record<string, ArrayLike<unknown>>) => (row: number) => boolean
): Promise<Digest> {
  const groups = new Map<number, Record<string, ArrayLike<unknown>>>();
  await parquetRead({
    file,
    columns,
    compressors,
    onChunk({rowStart, columnName, columnData}) {
      groups.set(rowStart, {...groups.get(rowStart), [columnName]: columnData});
    }
  });
  const digest: Digest = [0, 0];
  for (const group of groups.values()) {
    const [prices, isKept] = [group.l_extendedprice as ArrayLike<number>, keeps(group)];
    for (let row = 0; row < prices.length; row++) {
      if (!isKept(row)) continue;
      digest[0]++;
      digest[1] += prices[row] as number;
    }
  }
  return digest;
}

offer({
  W1: (setting) => async () =>
    digestRows(
      await parquetReadObjects({
        file: await open(setting),
        compressors,
        rowEnd: 100,
        useOffsetIndex: true
      })
    ),
  W7: (setting) => async () => {
    const filter = {l_orderkey: {$eq: BigInt(setting.key)}};
    return digestRows(
      await parquetReadObjects({
        file: await open(setting),
        compressors,
        filter,
        usePageIndex: true,
        useOffsetIndex: true
      })
    );
  },
  W8: (setting) => async () => {
    const columns = ['l_orderkey', 'l_extendedprice', 'l_discount', 'l_shipdate', 'l_quantity'];
    const [from, to] = [Date.UTC(1994, 0, 1), Date.UTC(1995, 0, 1)];
    return digestColumns(
      await open(setting),
      columns,
      ({l_shipdate, l_discount, l_quantity}) =>
        (row) => {
          const [shipped, discount] = [
            (l_shipdate?.[row] as Date).getTime(),
            l_discount?.[row] as number
          ];
          return (
            shipped >= from &&
            shipped < to &&
            discount >= 0.05 &&
            discount <= 0.07 &&
            (l_quantity?.[row] as number) < 24
          );
        }
    );
  }
});
