// The tables that `openTable` gives.

import {Lifetime, linkSignal} from '../abort.js';
import {ScanError} from '../errors.js';
import type {ScanExplain, TableScanReadOptions} from '../query-types.js';
import type {ScanBatch, ScanResult} from '../table-types.js';
import type {Binding} from './binding.js';
import {explainScan} from './explain.js';
import {capabilitiesOf} from './metadata.js';
import {type PortableQuery, prepareQuery} from './query.js';
import {type Scannable, scanBatches, scanTable} from './scan.js';
import type {OpenedTable, ScanQueryMetadata, ScanQueryMetadataOptions} from './types.js';

/** What a table's scans share. */
export interface Contents {
  bind(query: PortableQuery, signal: AbortSignal): Binding | Promise<Binding>;
  free?(): void;
}

/** A file's footer stays in wasm between scans. If a trap takes it, the file is opened again. */
export function fileContents(
  first: Binding,
  reopen: (signal: AbortSignal | undefined) => Promise<Binding>
): Contents {
  let held: Binding | undefined = first;
  return {
    async bind(_query, signal) {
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
  contents.free?.();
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
      bind: (query, signal) => table.#bind(query, signal)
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
      binding = await this.#bind(prepared.portable, signal);
      return await explainScan(binding, prepared.portable, capabilitiesOf(this.#metadata), signal);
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
    this.#contents?.free?.();
    this.#contents = undefined;
    return Promise.resolve();
  }

  #bind(query: PortableQuery, signal: AbortSignal): Binding | Promise<Binding> {
    this.#lifetime.check();
    return (this.#contents as Contents).bind(query, signal);
  }
}
