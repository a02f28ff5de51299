import instantiate from 'glue:brotli';

import {messageOf} from '../errors.js';
import {Asset} from './assets.js';

export const brotliAsset = new Asset('tablesift_brotli.wasm');

let decoder: ReturnType<typeof instantiate> | undefined;

/** The decompressed bytes, or what went wrong. It never throws: wasm is calling. */
export function decompressBrotli(input: Uint8Array, length: number): Uint8Array | string {
  try {
    if (!brotliAsset.module) return 'the Brotli module has not loaded';
    decoder ??= instantiate(brotliAsset.module);
    return decoder.decompress(input, length);
  } catch (error) {
    decoder = undefined;
    return messageOf(error);
  }
}
