import {
  type ScanExecutionTelemetry,
  type TableQueryOptions,
  createScanEngine,
  openTable
} from 'tablesift';

import {
  type Digest,
  LIKE,
  OUTPUT,
  type Preparation,
  Q6,
  digestTable,
  loadBytes,
  loadTable,
  offer
} from './shared.js';

async function scan(input: string | Uint8Array, query?: TableQueryOptions): Promise<Digest> {
  const table = await openTable(input);
  const result = await table.query(query);
  await table.close();
  return digestTable(result.data);
}

const inMemory =
  (predicate: string): Preparation =>
  async (setting) => {
    const [engine, table] = await Promise.all([createScanEngine(), loadTable(setting)]);
    return () => digestTable(engine.query(table, {predicate, columns: OUTPUT}).data);
  };

const decode =
  (name: string): Preparation =>
  async (setting) => {
    const bytes = await loadBytes(setting, name);
    return () => scan(bytes);
  };

const stream =
  (name: string): Preparation =>
  ({local}) =>
  async () => {
    const total: Digest = [0, 0];
    const onTelemetry = ({details}: ScanExecutionTelemetry): void => {
      Object.assign(globalThis, {wasmMemoryBytes: details?.wasmMemoryBytes});
    };
    for await (const batch of (await openTable(`${local}/${name}`)).read({onTelemetry})) {
      const [rows, sum] = digestTable(batch.data);
      total[0] += rows;
      total[1] += sum;
    }
    return total;
  };

offer({
  W1:
    ({remote}) =>
    () =>
      scan(`${remote}/snappy.parquet`, {limit: 100}),
  W2: inMemory(Q6),
  W3: inMemory(LIKE),
  W6: decode('snappy.parquet'),
  W6z: decode('zstd.parquet'),
  W7:
    ({remote, key}) =>
    () =>
      scan(`${remote}/snappy.parquet`, {predicate: `l_orderkey = ${key}`}),
  W8:
    ({remote}) =>
    () =>
      scan(`${remote}/snappy.parquet`, {predicate: Q6, columns: OUTPUT}),
  'snappy.parquet': stream('snappy.parquet'),
  'tenfold.parquet': stream('tenfold.parquet'),
  'tenfold-one-group.parquet': stream('tenfold-one-group.parquet')
});
