// Rust reads an object one value, and one call, at a time. JSON text crosses in a single call.

const DEEPEST_NESTING = 64;
const MOST_VALUES = 100_000;

/** Whether JSON keeps all of a value, and it is neither cyclic nor huge. */
function isJson(value: unknown, depth: number, budget: {values: number}): boolean {
  switch (typeof value) {
    case 'boolean':
    case 'undefined':
      return true;
    case 'number':
      return Number.isFinite(value) && !Object.is(value, -0);
    case 'string':
      return !/\p{Surrogate}/u.test(value);
    case 'object': {
      if (value === null) return true;
      const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
      if (!isPlain || depth > DEEPEST_NESTING) return false;
      const inner: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
      budget.values -= inner.length;
      return budget.values >= 0 && inner.every((item) => isJson(item, depth + 1, budget));
    }
    default:
      return false;
  }
}

/** A query in the form that crosses into wasm most quickly. */
export function toWire(query: object): object | string {
  return isJson(query, 0, {values: MOST_VALUES}) ? JSON.stringify(query) : query;
}
