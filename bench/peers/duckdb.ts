// DuckDB-Wasm on one thread. It filters a table that it has already ingested.

import {AsyncDuckDB, type AsyncDuckDBConnection, VoidLogger} from '@duckdb/duckdb-wasm';
import {tableToIPC} from 'apache-arrow';

import {
  LIKE,
  OUTPUT,
  type Preparation,
  Q6,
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

const filterBy =
  (condition: string): Preparation =>
  async (setting) => {
    const [, connection] = await start();
    await connection.insertArrowFromIPCStream(tableToIPC(await loadTable(setting)), {
      name: 'lineitem'
    });
    return async () =>
      digestTable(
        await connection.query(`SELECT ${OUTPUT.join()} FROM lineitem WHERE ${condition}`)
      );
  };

offer({W2: filterBy(Q6), W3: filterBy(LIKE), W9: decodeCsv});
