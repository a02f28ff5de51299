import {Table, vectorFromArray} from 'apache-arrow';
import {
  DataSourceManager,
  FederatedTableScanSource,
  createScanEngine,
  createScanQueryMetadata
} from 'tablesift';

const engine = await createScanEngine();

/** A table of `{name: [type, values]}`. */
export const tableOf = (columns) =>
  new Table(
    Object.fromEntries(
      Object.entries(columns).map(([name, [type, values]]) => [name, vectorFromArray(values, type)])
    )
  );

/** A third-party source that ignores its query, and notes in `log` how it is used. */
export function spySource(name, tables, log = [], overrides = {}) {
  const source = {
    queries: [],
    getQueryMetadata: async () =>
      createScanQueryMetadata({
        sourceType: 'spy',
        queryType: 'table',
        execution: {status: 'supported', method: 'read'},
        schema: engine.query(tables[0]).schema,
        ...overrides
      }),
    async *read({signal, onTelemetry, ...query}) {
      source.queries.push(query);
      log.push(`open ${name}`);
      try {
        for (const [index, table] of tables.entries()) {
          log.push(`batch ${name}`);
          const data = typeof table === 'function' ? await table(signal) : table;
          yield {
            shape: 'arrow-table',
            batchType: 'data',
            data,
            length: data.numRows,
            metadata: {name, index}
          };
        }
      } finally {
        await new Promise((resolve) => setImmediate(resolve));
        log.push(`close ${name}`);
        onTelemetry?.({bytesFetched: 100, rowsPruned: 7});
      }
    }
  };
  return source;
}

/** A federation of `{id: source}` or `{id: [source, entry]}`, in that order, and its manager. */
export function federate(children, options) {
  const manager = new DataSourceManager();
  const sources = Object.entries(children).map(([dataSourceId, child]) => {
    const [dataSource, entry] = [child].flat();
    manager.add({dataSourceId, dataSource});
    return {dataSourceId, ...entry};
  });
  return Object.assign(new FederatedTableScanSource(manager, {sources, ...options}), {manager});
}

export const subscribers = (manager) =>
  manager.listDataSources().reduce((sum, {subscriberCount}) => sum + subscriberCount, 0);
