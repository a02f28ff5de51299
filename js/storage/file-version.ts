import {ScanError} from '../errors.js';

/**
 * What is known of one version of a remote file. Every reply is checked against the first, rather
 * than sending conditions, which would need a CORS preflight that many hosts refuse.
 */
export class FileVersion {
  size: number | undefined;
  readonly #name: string;
  #version: {etag: string | undefined; modified: string | null} | undefined;

  constructor(name: string, size: number | undefined) {
    this.#name = name;
    this.size = size;
  }

  learnSize(size: number | undefined): void {
    this.size ??= size;
    if (size === undefined || size === this.size) return;
    throw this.changed(`it has ${String(size)} bytes, not ${String(this.size)}`);
  }

  check(headers: Headers): void {
    const etag = headers.get('etag')?.replace(/^W\//, '');
    const modified = headers.get('last-modified');
    const first = (this.#version ??= {etag, modified});
    if (etag && first.etag) {
      if (etag !== first.etag) throw this.changed('its ETag differs');
    } else if (modified && first.modified && modified !== first.modified) {
      throw this.changed('its Last-Modified differs');
    }
  }

  changed(evidence: string): ScanError {
    return new ScanError(
      'SOURCE_CHANGED',
      `${this.#name} has changed (${evidence}); open it again`
    );
  }
}
