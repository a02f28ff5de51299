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
  const width = output.length / rows.length;
  const input = new Int32Array(buffer, offset, ((rows.at(-1) as number) + 1) * width);
  for (let index = 0, to = 0; index < rows.length; index++) {
    const from = (rows[index] as number) * width;
    for (let word = 0; word < width; word++) output[to++] = input[from + word] as number;
  }
}
