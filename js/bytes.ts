/** The bytes of a buffer or of a view of one, from any realm; `undefined` for anything else. */
export function asBytes(value: unknown): Uint8Array | undefined {
  const isView = ArrayBuffer.isView(value);
  const buffer = isView ? value.buffer : value;
  if (!/ArrayBuffer]$/.test(Object.prototype.toString.call(buffer))) return undefined;
  // A transferred buffer has no length, and cannot be viewed.
  if ((buffer as ArrayBuffer).byteLength === 0) return new Uint8Array();
  return isView
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(buffer as ArrayBuffer);
}

/** The parts as one array; a single part is not copied. */
export function joinBytes<Backing extends ArrayBufferLike>(
  parts: readonly Uint8Array<Backing>[]
): Uint8Array<Backing | ArrayBuffer> {
  if (parts.length === 1 && parts[0]) return parts[0];
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
