// DuckDB-Wasm as an independent engine. It is installed with the benchmarks' peers.

import {createRequire} from 'node:module';
import {join} from 'node:path';

import {root} from './index.mjs';

const require = createRequire(join(root, 'bench/package.json'));
const {NODE_RUNTIME, VoidLogger, createDuckDB} = require('@duckdb/duckdb-wasm/blocking');

export async function connectDuckDB() {
  const bundle = (name) => ({
    mainModule: require.resolve(`@duckdb/duckdb-wasm/dist/duckdb-${name}.wasm`)
  });
  const database = await createDuckDB(
    {mvp: bundle('mvp'), eh: bundle('eh')},
    new VoidLogger(),
    NODE_RUNTIME
  );
  await database.instantiate();
  const connection = database.connect();
  connection.query(
    'SET autoinstall_known_extensions = false; SET autoload_known_extensions = false'
  );
  // As in tablesift, a zero divisor then gives null.
  connection.query('SET ieee_floating_point_ops = false');
  return connection;
}
