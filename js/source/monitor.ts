import type {ScanExecutionTelemetry, ScanProgress} from '../query-types.js';
import type {Chunk, Counters} from '../runtime/exports.js';
import type {Task} from '../runtime/task.js';
import type {PreparedQuery} from './query.js';

/** An observer's fault must not cost the caller a result, nor pass unseen. */
function notify<T>(callback: ((report: T) => void) | undefined, report: T): void {
  try {
    callback?.(Object.freeze(report));
  } catch (error) {
    console.error('tablesift: a telemetry or progress callback threw', error);
  }
}

/** Reports one scan's progress and telemetry. */
export class Monitor {
  readonly #query: PreparedQuery;
  readonly #started = performance.now();
  #task: Task<Chunk> | undefined;
  #counters: Counters = {
    batchesDecoded: 0,
    rowsRead: 0,
    rowsTested: 0,
    rowsRetained: 0,
    rowsPruned: 0,
    limitMet: false
  };
  #details: ScanExecutionTelemetry['details'];
  #rowsReturned = 0;
  #lastProgress = '';
  #hasEnded = false;

  constructor(query: PreparedQuery) {
    this.#query = query;
  }

  watch(task: Task<Chunk>): void {
    this.#task = task;
    if (!this.#query.onTelemetry && !this.#query.onProgress) return;
    task.beforeRelease = () => {
      task.inspect((exports, id) => {
        this.#counters = exports.counters(id);
        const wasmMemoryBytes = exports.memory.buffer.byteLength;
        this.#details = Object.freeze({
          ...exports.details(id),
          requests: task.requests,
          wasmMemoryBytes
        });
      });
    };
  }

  /** Notes any rows that are about to be returned, and reports progress if there has been some. */
  readonly advance = (rows = 0): void => {
    this.#rowsReturned += rows;
    if (!this.#query.onProgress || !this.#task || this.#task.isClosed) return;
    this.#counters = this.#task.inspect((exports, id) => exports.counters(id));
    this.#reportProgress(this.#counters.fraction);
  };

  /** The scan gave all of its result. */
  succeed(): void {
    this.#task?.close();
    this.#reportProgress(1);
    this.#end(
      this.#counters.limitMet
        ? {status: 'early-terminated', earlyTerminationReason: 'limit'}
        : {status: 'completed'}
    );
  }

  fail(error: unknown): void {
    const {signal} = this.#query;
    this.#end({status: signal?.aborted && error === signal.reason ? 'cancelled' : 'failed', error});
  }

  /** The consumer left. It is no news after the scan has ended in another way. */
  abandon(): void {
    this.#end({status: 'early-terminated', earlyTerminationReason: 'consumer-return'});
  }

  #reportProgress(fraction: number | undefined): void {
    const counts = {
      bytesFetched: this.#task?.bytesFetched ?? 0,
      rowsRead: this.#counters.rowsRead,
      rowsReturned: this.#rowsReturned
    };
    const progress: ScanProgress = fraction === undefined ? counts : {fraction, ...counts};
    const key = Object.values(progress).join();
    if (key !== this.#lastProgress) notify(this.#query.onProgress, progress);
    this.#lastProgress = key;
  }

  #end(outcome: Pick<ScanExecutionTelemetry, 'status' | 'earlyTerminationReason' | 'error'>): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#task?.close();
    const {batchesDecoded, rowsRead, rowsTested, rowsRetained, rowsPruned} = this.#counters;
    const opened = this.#task && this.#query.portable.limit !== 0 ? 1 : 0;
    const bytesFetched = this.#task?.bytesFetched ?? 0;
    notify(this.#query.onTelemetry, {
      ...outcome,
      sourcesPlanned: 1,
      sourcesRead: opened,
      filesOpened: opened,
      tasksOpened: this.#details?.rowGroupsRead ?? opened,
      batchesRead: batchesDecoded,
      batchesDecoded,
      rowsRead,
      rowsTested,
      rowsRetained,
      rowsPruned,
      rowsReturned: this.#rowsReturned,
      bytesRead: bytesFetched,
      bytesFetched,
      durationMilliseconds: performance.now() - this.#started,
      ...(this.#details && {details: this.#details})
    });
  }
}
