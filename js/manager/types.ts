import type {ScanQueryMetadata} from '../source/types.js';

/** A source, a promise of one, or `null` for a placeholder. */
export type ManagedDataSource<Source = object> = Source | Promise<Source> | null;

/** A request to follow one source. */
export interface DataSourceSubscription<Source = object> {
  dataSourceId: string;
  /** Who is asking. `unsubscribe` drops all of a consumer's requests. */
  consumerId: string;
  /** Default `'default'`. Using it again moves the request to another source. */
  requestId?: string;
  /** Called when the source is replaced; not when a promise of it settles. */
  onChange?: (dataSource: ManagedDataSource<Source>) => void;
  /** Called when the source is removed or the manager is finalized. */
  onRemove?: () => void;
}

/** All that a federation needs of a `DataSourceManager`. */
export interface DataSourceRegistry {
  subscribe(
    subscription: DataSourceSubscription & Required<Pick<DataSourceSubscription, 'onChange'>>
  ): unknown;
  unsubscribe(consumer: {consumerId: string}): unknown;
}

/** The state of one managed source. It never holds the source itself. */
export interface DataSourceInfo {
  dataSourceId: string;
  status: 'ready' | 'pending' | 'placeholder' | 'error';
  persistent: boolean;
  subscriberCount: number;
  retainCount: number;
  /** Why it could not be loaded. */
  error?: unknown;
}

/** One managed source, as a picker shows it. */
export interface DiscoveredDataSource extends DataSourceInfo {
  /** Whether it is ready, of the family asked for, and able to run queries. */
  compatible: boolean;
  queryMetadata?: ScanQueryMetadata;
  /** Why it could not describe itself. */
  discoveryError?: unknown;
}
