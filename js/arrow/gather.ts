/**
 * Fills `output` with the ascending `rows` of the equally wide items at `offset` in `buffer`.
 * When few rows are wanted, this beats copying all of them into wasm memory.
 */
export function gatherWords(
  buffer: ArrayBufferLike,
  offset: number,
  rows: Uint32Array,
  output: Int32Array
): void {
  const count = rows.length;
  const width = (output.length / count) | 0;
  const items = (rows[count - 1] as number) + 1;
  if (width === 2 && offset % 8 === 0 && output.byteOffset % 8 === 0) {
    // Not as doubles: loading one may change the bits of a NaN.
    const from = new BigInt64Array(buffer, offset, items);
    const to = new BigInt64Array(output.buffer, output.byteOffset, count);
    for (let index = 0; index < count; index++) to[index] = from[rows[index] as number] as bigint;
    return;
  }
  const input = new Int32Array(buffer, offset, items * width);
  // Nearly every row misses the cache. A short inner loop lets the processor wait for many at once.
  for (let word = 0; word < width; word++) {
    for (let index = 0; index < count; index++) {
      output[index * width + word] = input[(rows[index] as number) * width + word] as number;
    }
  }
}
