import type {ScanDetails, ScanExplain, TableQueryOptions} from '../query-types.js';
import type {ScanDataType, ScanResult, ScanSchema} from '../table-types.js';

/** `strict` needs the same columns in every source; `union` gives nulls where a source lacks one. */
export type FederatedTableSchemaPolicy = 'strict' | 'union';

/** One source of a federation. */
export interface FederatedTableSourceEntry {
  /** Its id in the `DataSourceManager`. */
  dataSourceId: string;
  /** Applied to this source alone, in its own column names. */
  query?: Omit<TableQueryOptions, 'signal'>;
  /** New names for its columns, by their own. */
  columnMapping?: Readonly<Record<string, string>>;
}

/** Options of `FederatedTableScanSource`. */
export interface FederatedTableScanSourceOptions {
  /** In the order of the result. */
  sources: readonly FederatedTableSourceEntry[];
  /** Default `'strict'`. */
  schemaPolicy?: FederatedTableSchemaPolicy;
  /** The columns to give, in order. Sources are cast to it, but only without loss. */
  outputSchema?: Pick<ScanSchema, 'fields'> & Partial<ScanSchema>;
  name?: string;
  description?: string;
}

/** Where a batch came from. */
export interface FederatedTableBatchProvenance {
  sourceId: string;
  sourceIndex: number;
  /** Which of the source's batches with rows it was made from. Filtering can leave gaps. */
  sourceBatchIndex: number;
}

/** One batch of a federation; never empty. */
export interface FederatedTableBatch extends ScanResult, FederatedTableBatchProvenance {
  batchType: 'data';
  metadata: FederatedTableBatchProvenance & {sourceMetadata: unknown};
}

/** How one source takes part in a query. */
export interface FederatedTableSourceExplain {
  sourceId: string;
  sourceIndex: number;
  sourceType: string;
  /** Its columns after its own query, and the same after `columnMapping`. */
  sourceColumns: readonly string[];
  outputColumns: readonly string[];
  columnMapping: Readonly<Record<string, string>>;
  /** The type that each cast column is cast to. */
  normalizedTypes: Readonly<Record<string, ScanDataType>>;
  /** Whether it would not be read, because none of its rows can match. */
  skipped: boolean;
  /** Its own query and what it can do of the federation's, in its own names. */
  query?: Omit<TableQueryOptions, 'signal'>;
  /** What a built-in source would skip. */
  details?: ScanDetails;
}

/** How a federation would run a query. */
export interface FederatedTableScanExplain extends ScanExplain {
  schemaPolicy: FederatedTableSchemaPolicy;
  sources: readonly FederatedTableSourceExplain[];
}
