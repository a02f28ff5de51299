// What one operation of a federation knows: its sources, their metadata, and the schema they share.

import {type Lifetime, linkSignal, untilAborted} from '../abort.js';
import {ScanError} from '../errors.js';
import type {DataSourceRegistry} from '../manager/types.js';
import {mapBounded} from '../map-bounded.js';
import {core, init} from '../runtime/core.js';
import type {Member} from '../runtime/exports.js';
import {type ThirdParty, ask, checkReadable, isSource} from '../source/third-party.js';
import type {ScanQueryMetadata, TableScanSource} from '../source/types.js';
import type {ScanSchema} from '../table-types.js';
import {type Subscription, subscribeAll} from './subscriptions.js';
import type {FederatedTableScanSourceOptions, FederatedTableSourceEntry} from './types.js';

/** A source of the federation, ready to be read. */
export interface Child extends ThirdParty, Member {
  source: TableScanSource;
  index: number;
  subscription: Subscription;
}

export interface Plan {
  children: Child[];
  schema: ScanSchema;
}

export interface Federation {
  manager: DataSourceRegistry;
  options: FederatedTableScanSourceOptions;
  lifetime: Lifetime;
}

/** The federations that sources stand for. */
export const federations = new WeakMap<object, Federation>();

/** One call of a federation's method. It holds its sources from its start until `end`. */
export class Operation {
  readonly signal: AbortSignal;
  readonly end: () => void;
  readonly #federation: Federation;
  readonly #subscriptions: Subscription[];
  #inner: Operation[] | undefined = [];

  constructor(federation: Federation, signal: AbortSignal | undefined, ...lifetimes: Lifetime[]) {
    const [linked, detach] = linkSignal(signal, federation.lifetime, ...lifetimes);
    const ids = linked.aborted
      ? []
      : federation.options.sources.map(({dataSourceId}) => dataSourceId);
    const [subscriptions, release] = subscribeAll(federation.manager, ids);
    this.signal = linked;
    this.end = () => {
      detach();
      release();
      for (const inner of this.#inner ?? []) inner.end();
      this.#inner = undefined;
    };
    this.#federation = federation;
    this.#subscriptions = subscriptions;
  }

  /** Holds the sources of a federation inside this one, for as long as its own. */
  hold(federation: Federation): Operation {
    const inner = new Operation(federation, this.signal);
    if (this.#inner) this.#inner.push(inner);
    else inner.end();
    return inner;
  }

  /** Refuses to go on if that would mean waiting for a source to be added or to load. */
  checkReady(): void {
    const index = this.#subscriptions.findIndex(({isWaiting}) => isWaiting);
    const waiting = this.#federation.options.sources[index];
    if (waiting)
      throw new ScanError('UNKNOWN_SOURCE', `the source "${waiting.dataSourceId}" is not ready`);
  }

  /** `describe` gives the metadata of a source, which may itself be a federation. */
  async plan(
    describe: (source: TableScanSource, signal: AbortSignal) => Promise<ScanQueryMetadata>
  ): Promise<Plan> {
    const {sources, schemaPolicy, outputSchema} = this.#federation.options;
    const {signal} = this;
    signal.throwIfAborted();
    // A source that is known to be missing must not wait behind placeholders.
    const failed = Promise.all(this.#subscriptions.map(({source}) => source)).then(
      () => new Promise<never>(() => undefined)
    );
    const resolve = async (entry: FederatedTableSourceEntry, index: number): Promise<Child> => {
      const [subscription, subject] = [
        this.#subscriptions[index] as Subscription,
        `the source "${entry.dataSourceId}"`
      ];
      const source = await subscription.source;
      if (!isSource(source))
        throw new ScanError(
          'UNSUPPORTED',
          `${subject} is not a TableScanSource: it has no getQueryMetadata`
        );
      const metadata = await ask(() => describe(source, signal), subject, signal);
      checkReadable(metadata, subject);
      return {
        source,
        metadata,
        subject,
        isOurs: federations.has(source),
        entry,
        schema: metadata.schema,
        index,
        subscription
      };
    };
    const [children] = await untilAborted(
      Promise.race([failed, Promise.all([mapBounded(sources, resolve), init()])]),
      signal
    );
    const declared = outputSchema as ScanSchema | undefined;
    return {
      children,
      schema: core
        .instance()
        .call((exports) => exports.reconcile(children, schemaPolicy === 'union', declared))
    };
  }
}
