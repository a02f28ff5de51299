import {ScanError, propertyOf, toScanError} from '../errors.js';
import type {DataSourceRegistry} from '../manager/types.js';

let consumers = 0;

/** One source, as the manager has it. */
export class Subscription {
  /** What the manager has done with `source` since that settled. */
  fate: 'replaced' | 'removed' | undefined;
  /** Whether the manager has no source for the id yet, or only the promise of one. */
  isWaiting = false;
  /** The first source that is ready, after any placeholder or replaced promise. */
  readonly source: Promise<unknown>;

  constructor(
    manager: DataSourceRegistry,
    dataSourceId: string,
    consumerId: string,
    requestId: string
  ) {
    let [latest, settled]: unknown[] = [];
    const unknown = (problem: string): ScanError =>
      new ScanError('UNKNOWN_SOURCE', `the source "${dataSourceId}" ${problem}`);
    this.source = new Promise((resolve, reject) => {
      const follow = (next: unknown): void => {
        if (settled && next !== settled) this.fate = 'replaced';
        this.isWaiting = next === null || typeof propertyOf(next, 'then') === 'function';
        latest = next;
        if (next === undefined) reject(unknown('is not registered with the DataSourceManager'));
        Promise.resolve(next).then(
          (source) => {
            if (latest !== next || source === null) return;
            settled ??= source;
            resolve(source);
          },
          (error: unknown) => {
            if (latest === next)
              reject(
                toScanError(
                  error,
                  'INVALID_DATA',
                  `the source "${dataSourceId}" could not be loaded`
                )
              );
          }
        );
      };
      const onRemove = (): void => {
        this.fate = 'removed';
        reject(unknown('was removed while a query was waiting for it'));
      };
      follow(manager.subscribe({dataSourceId, consumerId, requestId, onChange: follow, onRemove}));
    });
    // Only the first failure of an operation is awaited.
    this.source.catch(() => undefined);
  }
}

/** Subscribes to sources for one operation. Also gives a function that releases them all, once. */
export function subscribeAll(
  manager: DataSourceRegistry,
  ids: readonly string[]
): [Subscription[], () => void] {
  const consumerId = `tablesift-federation-${String(consumers++)}`;
  let isHeld = true;
  const release = (): void => {
    if (isHeld) manager.unsubscribe({consumerId});
    isHeld = false;
  };
  return [
    ids.map((id, index) => new Subscription(manager, id, consumerId, String(index))),
    release
  ];
}
