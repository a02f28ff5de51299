// DuckDB-Wasm on one thread, over a table that it has already ingested.

import {AsyncDuckDB, type AsyncDuckDBConnection, VoidLogger} from '@duckdb/duckdb-wasm';
import {tableToIPC} from 'apache-arrow';

import {
  LIKE,
  OUTPUT,
  type Preparation,
  Q6,
  type Setting,
  digestTable,
  loadTable,
  offer
} from './shared.js';

let ingested: Promise<AsyncDuckDBConnection> | undefined;

async function ingest(setting: Setting): Promise<AsyncDuckDBConnection> {
  const database = new AsyncDuckDB(new VoidLogger(), new Worker('duckdb-browser-eh.worker.js'));
  await database.instantiate(new URL('duckdb-eh.wasm', location.href).href);
  const connection = await database.connect();
  await connection.query(
    'SET autoinstall_known_extensions = false; SET autoload_known_extensions = false'
  );
  await connection.insertArrowFromIPCStream(tableToIPC(await loadTable(setting)), {
    name: 'lineitem'
  });
  return connection;
}

const filterBy =
  (condition: string): Preparation =>
  async (setting) => {
    const connection = await (ingested ??= ingest(setting));
    return async () =>
      digestTable(
        await connection.query(`SELECT ${OUTPUT.join()} FROM lineitem WHERE ${condition}`)
      );
  };

offer({W2: filterBy(Q6), W3: filterBy(LIKE)});
