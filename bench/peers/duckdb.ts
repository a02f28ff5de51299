// DuckDB-Wasm on one thread. It filters a table that it has already ingested.

import {AsyncDuckDB, type AsyncDuckDBConnection, VoidLogger} from '@duckdb/duckdb-wasm';
import {tableToIPC} from 'apache-arrow';

import {
  KEYS,
  LIKE,
  OUTPUT,
  type Preparation,
  Q1,
  Q6,
  digestGroups,
  digestTable,
  loadBytes,
  loadTable,
  offer
} from './shared.js';

async function start(): Promise<[AsyncDuckDB, AsyncDuckDBConnection]> {
  const database = new AsyncDuckDB(new VoidLogger(), new Worker('duckdb-browser-eh.worker.js'));
  await database.instantiate(new URL('duckdb-eh.wasm', location.href).href);
  const connection = await database.connect();
  await connection.query(
    'SET autoinstall_known_extensions = false; SET autoload_known_extensions = false'
  );
  return [database, connection];
}

const decodeCsv: Preparation = async (setting) => {
  const [database, connection] = await start();
  await database.registerFileBuffer('lineitem.csv', await loadBytes(setting, 'lineitem.csv'));
  return async () => digestTable(await connection.query("SELECT * FROM read_csv('lineitem.csv')"));
};

/** The columns that the queries use. Ten times all sixteen would not fit DuckDB's memory. */
const USED = [...OUTPUT, ...KEYS, 'l_shipdate', 'l_quantity', 'l_tax', 'l_shipmode', 'l_comment'];

const ask =
  (
    sql: string,
    digest: (table: Parameters<typeof digestGroups>[0]) => number[] = digestTable
  ): Preparation =>
  async (setting) => {
    const [, connection] = await start();
    const isTenfold = setting.variant === 'tenfold';
    const table = await loadTable(isTenfold ? {...setting, variant: undefined} : setting);
    for (let copy = 0; copy < (isTenfold ? 10 : 1); copy++) {
      await connection.insertArrowFromIPCStream(
        tableToIPC(isTenfold ? table.select(USED) : table),
        {
          name: 'lineitem',
          create: copy === 0
        }
      );
    }
    return async () => digest(await connection.query(sql));
  };

const SELECT = `SELECT ${OUTPUT.join()} FROM lineitem`;
const DISCOUNTED = 'l_extendedprice * (1 - l_discount)';

offer({
  W2: ask(`${SELECT} WHERE ${Q6}`),
  W3: ask(`${SELECT} WHERE ${LIKE}`),
  W4: ask(
    `SELECT ${KEYS.join()}, sum(l_quantity), sum(l_extendedprice), sum(${DISCOUNTED}),
       sum(${DISCOUNTED} * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount),
       count(l_quantity)
     FROM lineitem WHERE ${Q1} GROUP BY ${KEYS.join()} ORDER BY ${KEYS.join()}`,
    digestGroups
  ),
  W5: ask(`${SELECT} ORDER BY l_extendedprice DESC LIMIT 100`),
  W9: decodeCsv
});
