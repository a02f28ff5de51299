// Running a query over a bound source: in batches, as one table, or synchronously.

import {type Lifetime, linkSignal} from '../abort.js';
import {makeResult} from '../arrow/result.js';
import type {Chunk} from '../runtime/exports.js';
import {Task} from '../runtime/task.js';
import type {ScanBatch, ScanResult, ScanSchema} from '../table-types.js';
import type {Binding} from './binding.js';
import {Monitor} from './monitor.js';
import {type PortableQuery, type PreparedQuery, prepareQuery} from './query.js';

const NO_COLUMNS: ScanSchema = {fields: [], metadata: {}};

/** Anything that can be scanned. */
export interface Scannable {
  /** A scan stops when one of these ends. */
  lifetimes: Lifetime[];
  bind(query: PortableQuery, signal: AbortSignal): Binding | Promise<Binding>;
}

/** One scan, from binding its source to freeing everything. */
class Run {
  readonly monitor: Monitor;
  readonly signal: AbortSignal;
  schema = NO_COLUMNS;
  readonly #query: PreparedQuery;
  readonly #cleanups: (() => void)[];

  constructor(query: PreparedQuery, lifetimes: Lifetime[]) {
    const [signal, detach] = linkSignal(query.signal, ...lifetimes);
    this.monitor = new Monitor(query);
    this.signal = signal;
    this.#query = query;
    this.#cleanups = [detach];
  }

  start(binding: Binding, asOneTable: boolean): Task<Chunk> {
    this.#cleanups.push(() => {
      binding.release();
    });
    const task = new Task<Chunk>(binding, this.signal, (exports, requests) => {
      const started = exports.scan(binding.source, this.#query.portable, asOneTable, requests);
      this.schema = started.schema;
      return started.task;
    });
    this.monitor.watch(task);
    return task;
  }

  end(): void {
    this.monitor.abandon();
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
  }
}

/** Frees the scans of iterators that were dropped without being finished or returned. */
const abandoned = new FinalizationRegistry<Run[]>(([run]) => run?.end());

async function* produce<T>(
  source: Scannable,
  query: unknown,
  asOneTable: boolean,
  wrap: (chunk: Chunk, schema: ScanSchema, binding: Binding) => T,
  runs: Run[] = []
): AsyncGenerator<T, undefined> {
  const prepared = prepareQuery(query);
  const run = new Run(prepared, source.lifetimes);
  runs.push(run);
  try {
    run.signal.throwIfAborted();
    const binding = await source.bind(prepared.portable, run.signal);
    const task = run.start(binding, asOneTable);
    for (let chunk; (chunk = await task.next(run.monitor.advance));) {
      run.monitor.advance(chunk.rows);
      yield wrap(chunk, run.schema, binding);
    }
    run.monitor.succeed();
  } catch (error) {
    run.monitor.fail(error);
    throw error;
  } finally {
    run.end();
  }
}

export function scanBatches(source: Scannable, query: unknown): AsyncIterableIterator<ScanBatch> {
  let batchIndex = 0;
  const toBatch = (chunk: Chunk, schema: ScanSchema, {description}: Binding): ScanBatch => {
    const metadata = {sourceType: description.sourceType, batchIndex: batchIndex++};
    return Object.assign(makeResult(schema, [chunk]), {batchType: 'data' as const, metadata});
  };
  const runs: Run[] = [];
  const batches = produce(source, query, false, toBatch, runs);
  abandoned.register(batches, runs);
  return batches;
}

export async function scanTable(source: Scannable, query: unknown): Promise<ScanResult> {
  const chunks = [];
  // Even an empty result has one chunk, which holds its schema.
  let schema = NO_COLUMNS;
  for await (const part of produce(source, query, true, (chunk, schema) => ({chunk, schema}))) {
    chunks.push(part.chunk);
    schema = part.schema;
  }
  return makeResult(schema, chunks);
}

export function scanTableNow(bind: () => Binding, query: unknown): ScanResult {
  const run = new Run(prepareQuery(query), []);
  try {
    run.signal.throwIfAborted();
    const task = run.start(bind(), true);
    const chunks = [];
    for (let chunk; (chunk = task.nextNow(run.monitor.advance));) {
      run.monitor.advance(chunk.rows);
      chunks.push(chunk);
    }
    run.monitor.succeed();
    return makeResult(run.schema, chunks);
  } catch (error) {
    run.monitor.fail(error);
    throw error;
  } finally {
    run.end();
  }
}
