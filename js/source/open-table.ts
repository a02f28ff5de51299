import {Lifetime, linkSignal, untilAborted} from '../abort.js';
import {ScanError} from '../errors.js';
import type {ScanExplain, TableScanReadOptions} from '../query-types.js';
import {init} from '../runtime/instance.js';
import {openFile} from '../storage/open-file.js';
import type {ScanBatch, ScanResult, TableInput} from '../table-types.js';
import {asBytes} from '../bytes.js';
import {type Binding, asMemoryTable, bindFile, bindTable} from './binding.js';
import {explainScan} from './explain.js';
import {capabilitiesOf, describeSource} from './metadata.js';
import {checkSignal, prepareQuery} from './query.js';
import {type Scannable, scanBatches, scanTable} from './scan.js';
import type {
  OpenTableOptions,
  OpenedTable,
  ScanQueryMetadata,
  ScanQueryMetadataOptions
} from './types.js';

const atLeast = (least: number) => (value: unknown) =>
  Number.isSafeInteger(value) && (value as number) >= least;
const ofType =
  (...types: string[]) =>
  (value: unknown) =>
    types.includes(typeof value);

const OPTION_CHECKS: Record<keyof OpenTableOptions, (value: unknown) => boolean> = {
  format: ofType('string'),
  fetch: ofType('function'),
  headers: ofType('object', 'function'),
  credentials: ofType('string'),
  allowedOrigins: Array.isArray,
  byteLength: atLeast(0),
  maxConcurrency: (value) => value === Infinity || atLeast(1)(value),
  retries: atLeast(0),
  timeoutMilliseconds: (value) => typeof value === 'number' && value > 0,
  signal: ofType('object'),
  storage: ofType('object')
};

function checkOptions(options: OpenTableOptions): void {
  for (const [name, value] of Object.entries<unknown>({...options})) {
    if (value === undefined) continue;
    if (name === 'columnTypes' || name === 'layer') {
      throw new ScanError('UNSUPPORTED', `the option "${name}" does not apply to Parquet or Arrow`);
    }
    if (!Object.hasOwn(OPTION_CHECKS, name))
      throw new ScanError('INVALID_QUERY', `unknown option "${name}"`);
    if (!OPTION_CHECKS[name as keyof OpenTableOptions](value)) {
      throw new ScanError('INVALID_QUERY', `the option "${name}" has an invalid value`);
    }
  }
  checkSignal(options.signal);
}

/** What a table's scans share. */
interface Contents {
  bind(signal: AbortSignal | undefined): Binding | Promise<Binding>;
  free(): void;
}

/** A file's footer stays in wasm between scans. If a trap takes it, the file is opened again. */
function fileContents(
  first: Binding,
  reopen: (signal: AbortSignal | undefined) => Promise<Binding>
): Contents {
  let held: Binding | undefined = first;
  return {
    async bind(signal) {
      if (!held?.instance.isAlive) {
        const reopened = await reopen(signal);
        // Another scan got there first, or the table has been closed: this scan keeps its own.
        if (!held || held.instance.isAlive) return reopened;
        held = reopened;
      }
      return {...held, release: () => undefined};
    },
    free() {
      held?.release();
      held = undefined;
    }
  };
}

/** Frees the tables that were dropped without being closed. */
const dropped = new FinalizationRegistry<Contents>((contents) => {
  contents.free();
});

export class BuiltInTable implements OpenedTable {
  readonly #metadata: ScanQueryMetadata;
  readonly #lifetime = new Lifetime();
  #contents: Contents | undefined;

  constructor(metadata: ScanQueryMetadata, contents: Contents) {
    this.#metadata = metadata;
    this.#contents = contents;
    dropped.register(this, contents, this);
  }

  /** The table as something to scan, for as long as `lifetimes` and its own last. */
  static scannable(table: BuiltInTable, ...lifetimes: Lifetime[]): Scannable {
    return {
      lifetimes: [table.#lifetime, ...lifetimes],
      bind: (_query, signal) => table.#bind(signal)
    };
  }

  getQueryMetadata(options?: ScanQueryMetadataOptions): Promise<ScanQueryMetadata> {
    return new Promise((resolve) => {
      options?.signal?.throwIfAborted();
      this.#lifetime.check();
      resolve(this.#metadata);
    });
  }

  async explain(query?: TableScanReadOptions): Promise<ScanExplain> {
    const prepared = prepareQuery(query);
    const [signal, detach] = linkSignal(prepared.signal, this.#lifetime);
    let binding;
    try {
      binding = await this.#bind(signal);
      return await explainScan(binding, prepared.portable, capabilitiesOf(binding), signal);
    } finally {
      binding?.release();
      detach();
    }
  }

  read(query?: TableScanReadOptions): AsyncIterableIterator<ScanBatch> {
    return scanBatches(BuiltInTable.scannable(this), query);
  }

  query(query?: TableScanReadOptions): Promise<ScanResult> {
    return scanTable(BuiltInTable.scannable(this), query);
  }

  close(): Promise<void> {
    this.#lifetime.end(
      new ScanError('CLOSED', `${this.#metadata.name ?? 'the table'} has been closed`)
    );
    dropped.unregister(this);
    this.#contents?.free();
    this.#contents = undefined;
    return Promise.resolve();
  }

  #bind(signal: AbortSignal): Binding | Promise<Binding> {
    this.#lifetime.check();
    return (this.#contents as Contents).bind(signal);
  }
}

/**
 * Opens a Parquet or Arrow IPC file, reading only its metadata, or wraps a table in memory.
 *
 * @param input A URL, a `Blob` or `File`, bytes, an Arrow table or, in Node, a path.
 * @throws ScanError `NOT_FOUND`, `NETWORK`, `INVALID_DATA` or `UNSUPPORTED`, naming the file.
 */
export async function openTable(
  input: string | URL | Blob | ArrayBufferView | TableInput,
  options: OpenTableOptions = {}
): Promise<OpenedTable> {
  checkOptions(options);
  const {format, signal} = options;
  signal?.throwIfAborted();
  const table = asBytes(input) ? undefined : asMemoryTable(input);
  if (table) {
    await untilAborted(init(), signal);
    const binding = bindTable(table);
    binding.release();
    return new BuiltInTable(describeSource(binding), {
      bind: () => bindTable(table),
      free: () => undefined
    });
  }
  // The wasm loads while the first request is under way.
  const [file] = await Promise.all([openFile(input, options), untilAborted(init(), signal)]);
  const binding = await bindFile(file, format, signal);
  return new BuiltInTable(
    describeSource(binding),
    fileContents(binding, (signal) => bindFile(file, format, signal))
  );
}
