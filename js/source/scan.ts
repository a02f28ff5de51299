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
export class Run {
  readonly monitor: Monitor;
  readonly signal: AbortSignal;
  schema = NO_COLUMNS;
  #binding: Binding | undefined;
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
    this.#binding = binding;
    this.#cleanups.push(() => {
      binding.release();
    });
    const task = new Task<Chunk>(binding, this.signal, (exports, requests) => {
      const started = exports.scan(binding.source, this.#query.portable, asOneTable, requests);
      this.schema = started.schema;
      return started.task;
    });
    this.monitor.watch(task, binding.reading);
    return task;
  }

  /** The scan's chunks. However it ends, its source is stopped before that is reported. */
  async *chunks(
    source: Scannable,
    asOneTable: boolean
  ): AsyncGenerator<[Chunk, Binding], undefined> {
    try {
      try {
        this.signal.throwIfAborted();
        const binding = await source.bind(this.#query.portable, this.signal);
        const task = this.start(binding, asOneTable);
        for (let chunk; (chunk = await task.next(this.monitor.advance));) {
          this.monitor.advance(chunk.rows);
          yield [chunk, binding];
        }
      } finally {
        await this.#binding?.stop?.();
      }
      this.monitor.succeed();
    } catch (error) {
      this.monitor.fail(error);
      throw error;
    } finally {
      this.end();
    }
  }

  end(): void {
    void this.#binding?.stop?.();
    this.monitor.abandon();
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
  }
}

const abandoned = new FinalizationRegistry<(() => void)[]>((cleanups) => {
  for (const cleanup of cleanups) cleanup();
});

/** Makes an iterator whose cleanups also run if it is dropped without being finished or returned. */
export function guardIterator<T extends object>(make: (cleanups: (() => void)[]) => T): T {
  const cleanups: (() => void)[] = [];
  const iterator = make(cleanups);
  abandoned.register(iterator, cleanups);
  return iterator;
}

async function* batchesOf(
  source: Scannable,
  query: unknown,
  cleanups: (() => void)[]
): AsyncGenerator<ScanBatch, undefined> {
  const run = new Run(prepareQuery(query), source.lifetimes);
  cleanups.push(run.end.bind(run));
  let batchIndex = 0;
  for await (const [chunk, {description}] of run.chunks(source, false)) {
    const metadata = {sourceType: description.sourceType, batchIndex: batchIndex++};
    yield Object.assign(makeResult(run.schema, [chunk]), {batchType: 'data' as const, metadata});
  }
}

export function scanBatches(source: Scannable, query: unknown): AsyncIterableIterator<ScanBatch> {
  return guardIterator((cleanups) => batchesOf(source, query, cleanups));
}

export async function scanTable(source: Scannable, query: unknown): Promise<ScanResult> {
  const run = new Run(prepareQuery(query), source.lifetimes);
  const chunks = [];
  for await (const [chunk] of run.chunks(source, true)) chunks.push(chunk);
  return makeResult(run.schema, chunks);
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
