import type {Table} from 'apache-arrow';

type TimeUnit = 'second' | 'millisecond' | 'microsecond' | 'nanosecond';

/** An Arrow type as plain data. */
export type ScanDataType =
  | 'null'
  | 'bool'
  | 'int'
  | `${'int' | 'uint'}${8 | 16 | 32 | 64}`
  | 'float'
  | `float${16 | 32 | 64}`
  | 'binary'
  | 'utf8'
  | `large-${'binary' | 'utf8'}`
  | `${'binary' | 'utf8'}-view`
  | `date-${'day' | 'millisecond'}`
  | `${'time' | 'timestamp' | 'duration'}-${TimeUnit}`
  | `interval-${'yearmonth' | 'daytime' | 'month-day-nano'}`
  | {type: 'decimal'; bitWidth: number; precision: number; scale: number}
  | {type: 'fixed-size-binary'; byteWidth: number}
  | {type: 'list' | 'large-list' | 'struct'; children: readonly ScanField[]}
  | {type: 'fixed-size-list'; listSize: number; children: readonly ScanField[]}
  | {type: 'map'; keysSorted: boolean; children: readonly ScanField[]}
  | {
      type: 'dictionary';
      id: number;
      indices: ScanDataType;
      dictionary: ScanDataType;
      isOrdered: boolean;
    }
  | {
      type: 'sparse-union' | 'dense-union';
      typeIds: readonly number[];
      children: readonly ScanField[];
      typeIdToChildIndex: Readonly<Record<number, number>>;
    };

/** An Arrow field as plain data. */
export interface ScanField {
  name: string;
  type: ScanDataType;
  /** True unless it is `false`. */
  nullable?: boolean;
  /** A timestamp's zone, if it has one. */
  timezone?: string;
  metadata?: Readonly<Record<string, string>>;
}

/** An Arrow schema as plain data. */
export interface ScanSchema {
  fields: readonly ScanField[];
  metadata: Readonly<Record<string, string>>;
}

/** An Arrow JS `Table` from any copy of the library, version 17 or later. */
export interface ArrowTableLike {
  readonly schema: object;
  readonly batches: readonly object[];
  readonly numRows: number;
}

/** An Arrow JS table in a wrapper. */
export interface ArrowTable {
  shape: 'arrow-table';
  schema?: ScanSchema;
  data: ArrowTableLike;
}

/** Rows in memory: a result or other wrapped table, an Arrow JS table, or Arrow IPC bytes. */
export type TableInput = ArrowTable | ArrowTableLike | Uint8Array | ArrayBuffer;

/** The rows that a query selected. It owns its memory and needs no freeing. */
export interface ScanResult extends ArrowTable {
  schema: ScanSchema;
  /** The number of rows, even when there are no columns. */
  length: number;
  /** The rows as an Arrow JS table, made on first use. */
  readonly data: Table;
  /** The rows as a whole Arrow IPC stream. `data` may share its memory, so transferring it ends `data`. */
  readonly ipc: Uint8Array<ArrayBuffer>;
}

/** One batch of a third-party source. */
export interface ArrowTableBatch extends ArrowTable {
  /** Only `data` batches hold rows. */
  batchType: 'data' | 'metadata' | 'partial-result' | 'final-result';
  length: number;
  metadata?: unknown;
}

/** One batch of a built-in source; never empty. */
export interface ScanBatch extends ScanResult {
  batchType: 'data';
  metadata: {sourceType: string; batchIndex: number};
}
