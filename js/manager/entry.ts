import {propertyOf} from '../errors.js';
import {notify} from '../source/monitor.js';
import type {DataSourceInfo, DataSourceSubscription, ManagedDataSource} from './types.js';

/** The first of `close`, `finalize` and `destroy` that the source has. */
export function closerOf(source: unknown): (() => unknown) | undefined {
  const methods = ['close', 'finalize', 'destroy'].map((name) => propertyOf(source, name));
  return methods.find((method) => typeof method === 'function') as (() => unknown) | undefined;
}

export async function closeSource(source: unknown): Promise<void> {
  await closerOf(source)?.call(source);
}

/** For a close that nobody awaits. */
export function logCloseFailure(error: unknown): void {
  console.error('tablesift: a data source failed to close', error);
}

/** One id of a manager: what it stands for now, and who is using it. */
export class Entry {
  readonly id: string;
  readonly subscriptions = new Set<DataSourceSubscription>();
  persistent = false;
  retainCount = 0;
  /** What subscribers are given. */
  value: ManagedDataSource = null;
  /** The source itself, once it is ready. */
  source: object | undefined;
  #given: ManagedDataSource = null;
  #failure: {error: unknown} | undefined;
  readonly #discard: (source: object) => Promise<void>;

  /** `discard` is given each source that this entry has finished with. */
  constructor(id: string, discard: (source: object) => Promise<void>) {
    this.id = id;
    this.#discard = discard;
  }

  get isInUse(): boolean {
    return this.subscriptions.size > 0 || this.retainCount > 0;
  }

  get info(): DataSourceInfo {
    const waiting = this.value ? 'pending' : 'placeholder';
    return {
      dataSourceId: this.id,
      status: this.source ? 'ready' : this.#failure ? 'error' : waiting,
      persistent: this.persistent,
      subscriberCount: this.subscriptions.size,
      retainCount: this.retainCount,
      ...this.#failure
    };
  }

  /** Takes another source and tells the subscribers. The same one is news only if `isForced`. */
  replace(given: ManagedDataSource, isForced: boolean): void {
    const isSame = given === this.#given || given === this.source;
    if (!isSame) this.#hold(given).catch(logCloseFailure);
    if (isSame && !isForced) return;
    for (const {onChange} of [...this.subscriptions])
      notify(() => onChange?.(this.value), undefined);
  }

  /** Lets its source go. One that is still loading is closed when it arrives. */
  close(): Promise<void> {
    const closing = this.#hold(null);
    for (const {onRemove} of [...this.subscriptions]) notify(onRemove, undefined);
    this.subscriptions.clear();
    return closing;
  }

  async #hold(given: ManagedDataSource): Promise<void> {
    const previous = this.source;
    const isPromise = typeof propertyOf(given, 'then') === 'function';
    this.value = this.#given = given;
    this.source = isPromise ? undefined : (given ?? undefined);
    this.#failure = undefined;
    if (isPromise) this.#await(given);
    if (previous) await this.#discard(previous);
  }

  #await(given: ManagedDataSource): void {
    Promise.resolve(given)
      .then(
        async (source) => {
          if (this.#given === given)
            [this.value, this.source] = [source ?? null, source ?? undefined];
          else if (source) await this.#discard(source);
        },
        (error: unknown) => {
          if (this.#given === given) this.#failure = {error};
        }
      )
      .catch(logCloseFailure);
  }
}
