/** Whether it is an object of keys, from any realm: not an array, a date, bytes or null. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}
