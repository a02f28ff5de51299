import {untilAborted} from '../abort.js';
import {ScanError, propertyOf} from '../errors.js';
import {describe} from '../federation/describe.js';
import {federations} from '../federation/plan.js';
import {mapBounded} from '../map-bounded.js';
import {isSource} from '../source/third-party.js';
import type {ScanQueryMetadata} from '../source/types.js';
import {Entry, closeSource, logCloseFailure} from './entry.js';
import type {
  DataSourceInfo,
  DataSourceSubscription,
  DiscoveredDataSource,
  ManagedDataSource
} from './types.js';

/** Numbers for the objects that `getOrCreate` is keyed by. */
const identities = new WeakMap<object, number>();
let lastIdentity = 0;

function keyOf(data: unknown): string | undefined {
  if (typeof data === 'string') return data;
  if (typeof data !== 'object' || data === null) return undefined;
  if (!identities.has(data)) identities.set(data, ++lastIdentity);
  return `object:${String(identities.get(data))}`;
}

/** The registry and owner of an app's sources. It closes a source when it lets go of it. */
export class DataSourceManager {
  /** An id with this prefix may be subscribed to before its source has been added. */
  readonly protocol: string;
  readonly #entries = new Map<string, Entry>();
  /** For each consumer and request, a function that drops the subscription. */
  readonly #consumers = new Map<string, Map<string, () => void>>();
  #pruning: ReturnType<typeof setTimeout> | undefined;

  constructor({protocol = 'datasource://'}: {protocol?: string} = {}) {
    this.protocol = protocol;
  }

  /** Whether the id is registered or is a deferred one. */
  contains(dataSourceId: string): boolean {
    return this.#entries.has(this.#bare(dataSourceId)) || this.#isDeferred(dataSourceId);
  }

  /** Registers a source. One that it replaces is closed, and the subscribers are told at once. */
  add(options: {
    dataSourceId: string;
    dataSource: ManagedDataSource;
    forceUpdate?: boolean;
    persistent?: boolean;
  }): void {
    const {dataSourceId, dataSource, forceUpdate = false, persistent = true} = options;
    if (!['object', 'function'].includes(typeof dataSource)) {
      throw new ScanError(
        'INVALID_QUERY',
        'dataSource must be a source, a promise of one, or null; open a URL with openTable'
      );
    }
    const entry = this.#ensure(dataSourceId);
    entry.persistent = persistent;
    entry.replace(dataSource, forceUpdate);
  }

  /** Gives the source as it is now, or `undefined` if the id is unknown, and keeps it from being pruned. */
  subscribe<Source extends object = object>(
    subscription: DataSourceSubscription<Source>
  ): ManagedDataSource<Source> | undefined {
    const {dataSourceId, consumerId, requestId = 'default'} = subscription;
    const entry = this.contains(dataSourceId) ? this.#ensure(dataSourceId) : undefined;
    const requests = this.#consumers.get(consumerId) ?? new Map<string, () => void>();
    requests.get(requestId)?.();
    if (requests.delete(requestId)) this.prune();
    if (!entry) return undefined;
    const held = {...subscription} as DataSourceSubscription;
    entry.subscriptions.add(held);
    this.#consumers.set(
      consumerId,
      requests.set(requestId, () => entry.subscriptions.delete(held))
    );
    return entry.value as ManagedDataSource<Source>;
  }

  /** Drops all of a consumer's requests, then prunes. */
  unsubscribe({consumerId}: {consumerId: string}): void {
    for (const drop of this.#consumers.get(consumerId)?.values() ?? []) drop();
    if (this.#consumers.delete(consumerId)) this.prune();
  }

  /**
   * Gives the source for `dataSourceId`, or else for `data`, creating it if there is none or it
   * failed to load. Each call adds a retain, for `release` to drop.
   */
  getOrCreate<Source extends object, Data = undefined>(options: {
    dataSourceId?: string;
    data?: Data;
    createDataSource: (data: Data) => Source | Promise<Source>;
    persistent?: boolean;
  }): Source | Promise<Source> {
    const {data, dataSourceId = keyOf(data), createDataSource, persistent = true} = options;
    const id = this.#bare(dataSourceId);
    const status = this.#entries.get(id)?.info.status;
    if (status !== 'ready' && status !== 'pending') {
      if (typeof createDataSource !== 'function')
        throw new ScanError('INVALID_QUERY', 'createDataSource must be a function');
      this.add({dataSourceId: id, dataSource: createDataSource(data as Data), persistent});
    }
    const entry = this.#ensure(id);
    entry.retainCount++;
    return entry.value as Source | Promise<Source>;
  }

  /** Drops a retain, by id or by the `data` it was keyed by. An entry that nobody uses then goes, even if persistent. */
  async release(key: string | object): Promise<void> {
    const entry = this.#entries.get(this.#bare(keyOf(key)));
    if (!entry) return;
    entry.retainCount = Math.max(0, entry.retainCount - 1);
    if (!entry.isInUse) await this.#delete(entry);
  }

  /** Deletes and closes a source at once, whoever is using it. */
  async remove(dataSourceId: string): Promise<void> {
    const entry = this.#entries.get(this.#bare(dataSourceId));
    if (entry) await this.#delete(entry);
  }

  /** Soon deletes the entries that are not persistent and that nobody uses. */
  prune(): void {
    this.#pruning ??= setTimeout(() => {
      this.#pruning = undefined;
      for (const entry of [...this.#entries.values()]) {
        if (!entry.persistent && !entry.isInUse) this.#delete(entry).catch(logCloseFailure);
      }
    });
  }

  /** Closes every source, and forgets every consumer. If a source fails to close, the others still do. */
  async finalize(): Promise<void> {
    clearTimeout(this.#pruning);
    this.#pruning = undefined;
    this.#consumers.clear();
    const closings = [...this.#entries.values()].map((entry) => this.#delete(entry));
    await Promise.allSettled(closings);
    await Promise.all(closings);
  }

  /** The state of every entry. */
  listDataSources(): DataSourceInfo[] {
    return [...this.#entries.values()].map((entry) => Object.freeze(entry.info));
  }

  /** Every entry, with the metadata of those that are ready. It does not wait for pending ones. */
  async discoverDataSources(
    options: {queryType?: ScanQueryMetadata['queryType']; signal?: AbortSignal} = {}
  ): Promise<DiscoveredDataSource[]> {
    const {queryType, signal} = options;
    signal?.throwIfAborted();
    const listed = [...this.#entries.values()].map(({info, source}) => ({info, source}));
    const found = await mapBounded(
      listed,
      async ({info, source}): Promise<DiscoveredDataSource> => {
        if (!isSource(source)) return {...info, compatible: false};
        try {
          const federation = federations.get(source);
          const queryMetadata = await (federation
            ? describe(federation, signal, {isImpatient: true})
            : untilAborted(source.getQueryMetadata({signal}), signal));
          const {execution} = queryMetadata;
          const canRun =
            execution.status === 'supported' &&
            typeof propertyOf(source, execution.method) === 'function';
          return {
            ...info,
            compatible: canRun && (!queryType || queryType === queryMetadata.queryType),
            queryMetadata
          };
        } catch (discoveryError) {
          signal?.throwIfAborted();
          return {...info, compatible: false, discoveryError};
        }
      }
    );
    return found.map((item) => Object.freeze(item));
  }

  #isDeferred(id: string): boolean {
    return !!this.protocol && id.startsWith(this.protocol);
  }

  #bare(id: string | undefined): string {
    const bare =
      typeof id === 'string' && this.#isDeferred(id) ? id.slice(this.protocol.length) : id;
    if (typeof bare !== 'string' || !bare)
      throw new ScanError('INVALID_QUERY', 'a dataSourceId must be a string that is not empty');
    return bare;
  }

  #ensure(dataSourceId: string): Entry {
    const id = this.#bare(dataSourceId);
    const entry = this.#entries.get(id) ?? new Entry(id, this.#discard);
    this.#entries.set(id, entry);
    return entry;
  }

  #delete(entry: Entry): Promise<void> {
    this.#entries.delete(entry.id);
    return entry.close();
  }

  /** A source that is registered under another id too stays open. */
  readonly #discard = async (source: object): Promise<void> => {
    if (![...this.#entries.values()].some((entry) => entry.source === source))
      await closeSource(source);
  };
}
