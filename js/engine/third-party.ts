// Querying a caller's own `TableScanSource`. It is offered what it can use of the query, and the
// whole query is applied again to what it returns, so it need not honour any of it.

import {untilAborted} from '../abort.js';
import {type JsData, type JsTable, asJsTable, describeSchema} from '../arrow/describe.js';
import {ScanError, propertyOf, toScanError} from '../errors.js';
import type {SQLPredicate, TableQueryOptions} from '../query-types.js';
import {type Binding, bindFeed} from '../source/binding.js';
import {planColumns} from '../source/explain.js';
import type {PortableQuery} from '../source/query.js';
import type {ScanQueryMetadata, TableScanSource} from '../source/types.js';
import type {ScanSchema} from '../table-types.js';

const NO_BATCHES = {next: () => null};

export function isSource(input: unknown): input is TableScanSource {
  return typeof propertyOf(input, 'getQueryMetadata') === 'function';
}

/** Whether a source can be expected to know the node: plain values against top-level columns. */
function isBasic(node: SQLPredicate, columns: readonly string[]): boolean {
  const isPlainValue = (value: unknown): boolean =>
    typeof value === 'number'
      ? Number.isFinite(value)
      : Object.prototype.toString.call(value) !== '[object Object]';
  switch (node.op) {
    case 'and':
    case 'or':
    case 'not':
      return node.args.every((child) => isBasic(child, columns));
    case 'like':
    case 'ilike':
      return false;
    default: {
      const [{property}, ...values] = node.args;
      return (
        typeof property === 'string' &&
        columns.includes(property) &&
        values.flat().every(isPlainValue)
      );
    }
  }
}

function conjuncts(node: SQLPredicate): readonly SQLPredicate[] {
  return node.op === 'and' ? node.args.flatMap(conjuncts) : [node];
}

function offer(
  query: PortableQuery,
  metadata: ScanQueryMetadata,
  subject: string
): TableQueryOptions {
  const probe = bindFeed(metadata.schema, 0, NO_BATCHES, subject);
  try {
    const {sourceColumns, requiredColumns} = planColumns(probe, query);
    const {predicate, offset} = query;
    const limit = query.limit ?? undefined;
    const supports = (
      propertyOf(metadata, 'capabilities') as ScanQueryMetadata['capabilities'] | undefined
    )?.table;
    const offered: TableQueryOptions = {};
    if (predicate && supports?.predicate !== 'unsupported') {
      const basic = conjuncts(predicate).filter((node) => isBasic(node, sourceColumns));
      if (isBasic(predicate, sourceColumns)) offered.predicate = predicate;
      else if (basic.length > 0)
        offered.predicate = basic.length > 1 ? {op: 'and', args: basic} : basic[0];
    }
    if (query.columns && supports?.projection !== 'unsupported') {
      // Sources disagree on what no columns means, and rows need a column to be counted by.
      offered.columns = requiredColumns.length > 0 ? requiredColumns : sourceColumns.slice(0, 1);
    }
    if (limit !== undefined && !predicate && supports?.limit !== 'unsupported') {
      offered.limit = Math.min(Number(limit) + Number(offset ?? 0), Number.MAX_SAFE_INTEGER);
    }
    return offered;
  } finally {
    probe.release();
  }
}

/** The source's tables that have rows. */
async function* tablesOf(
  source: TableScanSource,
  metadata: ScanQueryMetadata,
  query: TableQueryOptions,
  subject: string
): AsyncGenerator<JsTable, undefined> {
  const whole = source as {query?(query: TableQueryOptions): unknown};
  const batches =
    propertyOf(metadata.execution, 'method') === 'query' && whole.query
      ? [whole.query(query)]
      : source.read(query);
  for await (const batch of batches) {
    if ((propertyOf(batch, 'batchType') ?? 'data') !== 'data') continue;
    const table = asJsTable(propertyOf(batch, 'data')) ?? asJsTable(batch);
    if (!table) {
      const shape = JSON.stringify(propertyOf(batch, 'shape'));
      throw new ScanError(
        'UNSUPPORTED',
        `${subject} gave a batch of shape ${shape}; only Arrow tables are supported`
      );
    }
    if (table.batches.length > 0) yield table;
  }
}

function typesOf(schema: ScanSchema): string {
  return JSON.stringify(schema.fields, (key, value: unknown) =>
    key === 'metadata' ? undefined : value
  );
}

/** Starts reading the source, for one scan. */
export async function bindThirdParty(
  source: TableScanSource,
  query: PortableQuery,
  signal: AbortSignal
): Promise<Binding> {
  let subject = 'the source';
  const ask = async <T>(work: () => Promise<T>): Promise<T> => {
    try {
      return await untilAborted(work(), signal);
    } catch (error) {
      signal.throwIfAborted();
      throw toScanError(error, 'INVALID_DATA', `${subject} failed`);
    }
  };
  const metadata = await ask(() => source.getQueryMetadata({signal}));
  if (propertyOf(metadata, 'queryType') !== 'table')
    throw new ScanError('UNSUPPORTED', `${subject} is not a table`);
  subject = `the source "${metadata.name ?? metadata.sourceType}"`;
  if (propertyOf(metadata.execution, 'status') === 'metadata-only') {
    throw new ScanError(
      'UNSUPPORTED',
      `${subject} cannot be read: ${String(propertyOf(metadata.execution, 'reason'))}`
    );
  }
  const offered = offer(query, metadata, subject);
  const tables = tablesOf(source, metadata, {...offered, signal}, subject);
  // Not awaited: a source that is stuck must not hold up the end of the query.
  const stopReading = (): void => void tables.return(undefined).catch(() => undefined);

  try {
    const first = query.limit === 0 ? undefined : (await ask(() => tables.next())).value;
    // Batches know their types better than metadata does.
    const schema = first ? describeSchema(first, true) : metadata.schema;
    let queue: JsData[] = first?.batches ?? [];
    let hasEnded = !first;
    const binding = bindFeed(
      schema,
      undefined,
      {next: () => queue.shift() ?? (hasEnded ? null : undefined)},
      subject
    );
    return {
      ...binding,
      async awaitFeed() {
        const table = (await ask(() => tables.next())).value;
        if (table && typesOf(describeSchema(table, true)) !== typesOf(schema)) {
          throw new ScanError(
            'SCHEMA_MISMATCH',
            `${subject} gave batches with different columns or types`
          );
        }
        queue = table?.batches ?? [];
        hasEnded = !table;
      },
      release() {
        stopReading();
        binding.release();
      }
    };
  } catch (error) {
    stopReading();
    throw error;
  }
}
