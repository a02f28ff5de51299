// An async generator only runs while it is being asked for a value. A scan must also end when it
// is aborted between two values, returned during one, or dropped.

import {Lifetime, onAbort} from '../abort.js';

/** What a scan's work is stopped with when its consumer returns during a `next`. */
export const RETURNED = new Error('the consumer returned');

/** What a guarded generator is given. */
export interface Guard {
  /** Ends with `RETURNED`. The generator's waits must stop when it does. */
  lifetime: Lifetime;
  /** Has the generator resumed as soon as `signal` aborts, so that it can clean up. */
  watch(signal: AbortSignal): void;
}

type Scan<T> = AsyncGenerator<T, undefined>;

const dropped = new FinalizationRegistry<Scan<unknown>>((scan) => {
  scan.return(undefined).catch(() => undefined);
});

/** The methods of a guarded scan. They must not keep the object that holds them alive. */
function methodsOf<T>(make: (guard: Guard) => Scan<T>): [Scan<T>, Partial<Scan<T>>] {
  const lifetime = new Lifetime();
  let [pending, isAborted] = [0, false];
  /** The outcome of a step that nobody has asked for yet. */
  let early: Promise<IteratorResult<T, undefined>> | undefined;
  const resumeIfAborted = (): void => {
    if (isAborted && pending === 0) (early ??= scan.next()).catch(() => undefined);
  };
  const watch = (signal: AbortSignal): void =>
    void onAbort(signal, () => {
      isAborted = true;
      queueMicrotask(resumeIfAborted);
    });
  const scan = make({lifetime, watch});
  const leave = (): void => {
    if (pending > 0) lifetime.end(RETURNED);
    [early, isAborted] = [undefined, false];
  };
  const methods: Partial<Scan<T>> = {
    async next() {
      const step = early ?? scan.next();
      early = undefined;
      pending++;
      try {
        return await step;
      } catch (error) {
        if (error === RETURNED) return {done: true, value: undefined};
        throw error;
      } finally {
        pending--;
        resumeIfAborted();
      }
    },
    return(value) {
      leave();
      return scan.return(value);
    },
    throw(error) {
      leave();
      return scan.throw(error);
    }
  };
  return [scan, methods];
}

/** The generator that `make` gives, guarded. */
export function guardScan<T>(make: (guard: Guard) => Scan<T>): Scan<T> {
  const [scan, methods] = methodsOf(make);
  const guarded = Object.assign(
    Object.create(Object.getPrototypeOf(scan) as object) as Scan<T>,
    methods
  );
  dropped.register(guarded, scan);
  return guarded;
}
