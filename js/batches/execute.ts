import {linkSignal, untilAborted} from '../abort.js';
import {ScanError} from '../errors.js';
import type {TableScanReadOptions} from '../query-types.js';
import {init} from '../runtime/core.js';
import {pauseIfDue} from '../runtime/scheduler.js';
import {planAgainst} from '../source/explain.js';
import {type Guard, guardScan} from '../source/guard.js';
import {CONSUMER_LEFT, LIMIT_MET, failure, notify} from '../source/monitor.js';
import {type PortableQuery, prepareQuery} from '../source/query.js';
import {ask, closeIterator} from '../source/third-party.js';
import {
  type NameCheck,
  filterRows,
  hasRows,
  lengthOf,
  projectColumns,
  readColumns,
  refuseMissing,
  sliceRows
} from './helpers.js';
import {namesIn, rootOf} from './match.js';
import {cellsOf} from './shapes.js';
import type {TableBatch, TableScanBatchOperators, TableScanBatchReader} from './types.js';

const SUBJECT = 'the batch reader';

/** Has Rust check all of a query that does not depend on the columns' types. */
function checkQuery(query: PortableQuery): void {
  const names = new Set([
    ...namesIn(query.predicate).keys(),
    ...(readColumns(query.columns) ?? [])
  ]);
  planAgainst(
    {fields: [...names].map((name) => ({name, type: 'null'})), metadata: {}},
    query,
    SUBJECT
  );
}

/** Objects may lack a key for a whole batch. It is unknown only if no batch has it. */
class SparseNames {
  readonly #missing = new Set<string>();
  readonly #present = new Set<string>();

  checkFor({shape}: TableBatch): NameCheck {
    if (shape !== 'object-row-table' && shape !== 'geojson-table') return refuseMissing;
    return (missing, present) => {
      for (const name of missing) this.#missing.add(name);
      for (const name of present) this.#present.add(name);
    };
  }

  /** Notes a batch's keys before any of its rows are dropped. */
  note(batch: TableBatch): void {
    if (batch.shape === 'object-row-table' || batch.shape === 'geojson-table')
      for (const name of cellsOf(batch).names()) this.#present.add(name);
  }

  checkAll(): void {
    refuseMissing(
      [...this.#missing].filter((name) => !rootOf(name, this.#present)),
      this.#present
    );
  }
}

type Options = TableScanReadOptions & {skipEmptyBatches?: boolean};

async function* execute<Batch extends TableBatch>(
  reader: TableScanBatchReader<Batch>,
  options: Options,
  operators: TableScanBatchOperators<Batch>,
  guard: Guard
): AsyncGenerator<Batch, undefined> {
  const {portable, signal: given, onTelemetry, onProgress} = prepareQuery(options);
  const [signal, detach] = linkSignal(given, guard.lifetime);
  guard.watch(signal);
  const {skipEmptyBatches, ...query} = portable as PortableQuery & {skipEmptyBatches?: boolean};
  const [started, sparse] = [performance.now(), new SparseNames()];
  const counts = {
    batchesRead: 0,
    rowsRead: 0,
    rowsTested: 0,
    rowsRetained: 0,
    rowsReturned: 0,
    bytesFetched: 0
  };
  const reportProgress = (ending?: {fraction: 1}): void => {
    const {bytesFetched, rowsRead, rowsReturned} = counts;
    notify(onProgress, {...ending, bytesFetched, rowsRead, rowsReturned});
  };
  async function* readAll(): AsyncGenerator<Batch, undefined> {
    yield* reader(given, (byteLength) => (counts.bytesFetched += byteLength));
  }
  let batches: AsyncGenerator<Batch, undefined> | undefined;
  let outcome = CONSUMER_LEFT;
  try {
    if (typeof reader !== 'function')
      throw new ScanError('INVALID_QUERY', 'the reader must be a function that gives batches');
    await untilAborted(init(), signal);
    checkQuery(query);
    const [{predicate}, columns] = [query, readColumns(query.columns)];
    let [offset, limit] = [Number(query.offset ?? 0), Number(query.limit ?? Infinity)];
    while (limit > 0) {
      await pauseIfDue();
      const next = await ask(() => (batches ??= readAll()).next(), SUBJECT, signal);
      if (next.done) break;
      let batch = next.value;
      if (!hasRows(batch)) {
        yield batch;
        continue;
      }
      const [read, check] = [lengthOf(batch), sparse.checkFor(batch)];
      if (columns) sparse.note(batch);
      counts.batchesRead++;
      counts.rowsRead += read;
      if (predicate) {
        batch = await ask(
          () => operators.filter?.(batch, predicate) ?? filterRows(batch, predicate, check),
          'the filter',
          signal
        );
        counts.rowsTested += read;
        counts.rowsRetained += lengthOf(batch);
      }
      const matched = lengthOf(batch);
      const start = Math.min(offset, matched);
      const length = Math.min(limit, matched - start);
      if (length < matched) batch = sliceRows(batch, start, length);
      if (columns)
        batch = await ask(
          () => operators.project?.(batch, columns) ?? projectColumns(batch, columns, check),
          'the projection',
          signal
        );
      [offset, limit] = [offset - start, limit - length];
      counts.rowsReturned += length;
      reportProgress();
      if (length > 0 || !skipEmptyBatches) yield batch;
    }
    if (limit > 0) sparse.checkAll();
    outcome = limit > 0 ? {status: 'completed'} : LIMIT_MET;
    reportProgress({fraction: 1});
  } catch (error) {
    outcome = failure(error, signal);
    throw error;
  } finally {
    if (batches) await closeIterator(batches, signal);
    detach();
    const opened = batches ? 1 : 0;
    notify(onTelemetry, {
      ...outcome,
      ...counts,
      sourcesPlanned: 1,
      sourcesRead: opened,
      filesOpened: opened,
      tasksOpened: opened,
      batchesDecoded: counts.batchesRead,
      rowsTested: counts.rowsTested || undefined,
      rowsRetained: counts.rowsRetained || undefined,
      bytesRead: counts.bytesFetched,
      durationMilliseconds: performance.now() - started
    });
  }
}

/**
 * Runs a query over the batches of a parser of your own: filter, offset, limit, projection,
 * cancellation and telemetry. Batches keep their shape, and one that is emptied is still yielded
 * unless `skipEmptyBatches` is set.
 */
export function executeTableScanBatches<Batch extends TableBatch>(
  reader: TableScanBatchReader<Batch>,
  options: Options = {},
  operators: TableScanBatchOperators<Batch> = {}
): AsyncGenerator<Batch, undefined> {
  return guardScan((guard) => execute(reader, options, operators, guard));
}
