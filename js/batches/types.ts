import type {SQLPredicate} from '../query-types.js';
import type {ArrowTable, ArrowTableBatch, ScanSchema} from '../table-types.js';

/** Rows as objects. */
export interface ObjectRowTable {
  shape: 'object-row-table';
  schema?: ScanSchema;
  data: readonly Readonly<Record<string, unknown>>[];
}

/** Rows as arrays. The schema names their cells. */
export interface ArrayRowTable {
  shape: 'array-row-table';
  schema?: ScanSchema;
  data: readonly ArrayLike<unknown>[];
}

/** An array or a typed array for each column. */
export interface ColumnarTable {
  shape: 'columnar-table';
  schema?: ScanSchema;
  data: Readonly<Record<string, ArrayLike<unknown>>>;
}

/** GeoJSON features. Their properties are the columns. */
export interface GeoJSONTable {
  shape: 'geojson-table';
  type: 'FeatureCollection';
  schema?: ScanSchema;
  features: readonly {properties?: Readonly<Record<string, unknown>> | null}[];
}

/** A table of any shape. */
export type ShapedTable =
  ArrowTable | ObjectRowTable | ArrayRowTable | ColumnarTable | GeoJSONTable;

/** A batch of any shape. */
export type TableBatch = ShapedTable & Pick<ArrowTableBatch, 'batchType' | 'length' | 'metadata'>;

/** Starts a parser. It calls `onByteLength` with the size of each piece of input that it reads. */
export type TableScanBatchReader<Batch extends TableBatch = TableBatch> = (
  signal: AbortSignal | undefined,
  onByteLength: (byteLength: number) => void
) => AsyncIterable<Batch>;

/** Replacements for the steps of `executeTableScanBatches`. */
export interface TableScanBatchOperators<Batch extends TableBatch = TableBatch> {
  filter?(batch: Batch, predicate: SQLPredicate): Batch | Promise<Batch>;
  project?(batch: Batch, columns: readonly string[]): Batch | Promise<Batch>;
}
