import {ScanError} from '../errors.js';
import {PassingFailure, type RangeRequest, type Reply, request} from './request.js';
import type {ScanStorage, ScanStorageOptions} from './types.js';

/** The first request asks for this much: Rust tells the format by it, and its reply has the size. */
const HEAD_BYTES = 4096;
/** The most that is downloaded from a host that ignores ranges. */
const LARGEST_DOWNLOAD = 1 << 29;

function contentRange({headers}: Reply): {start?: number; total?: number} {
  const [, start, total] =
    /^bytes (?:(\d+)-\d+|\*)\/(?:(\d+)|\*)$/i.exec(headers.get('content-range') ?? '') ?? [];
  return {start: start ? Number(start) : undefined, total: total ? Number(total) : undefined};
}

/**
 * One file on a web server. Every reply is checked against the first, rather than sending
 * conditions, which would need a CORS preflight that many hosts refuse.
 */
export class HttpFile implements ScanStorage {
  readonly #name: string;
  readonly #options: ScanStorageOptions;
  #size: number | undefined;
  #version: {etag: string | undefined; modified: string | null} | undefined;
  /** The file's first bytes; all of them, if the host ignores ranges. */
  #head: Uint8Array = new Uint8Array();

  constructor(name: string, options: ScanStorageOptions) {
    this.#name = name;
    this.#options = options;
    this.#size = options.byteLength;
  }

  async size(url: string, {signal}: {signal?: AbortSignal}): Promise<number> {
    const ask = <T>(
      method: RangeRequest['method'],
      range: string,
      use: (reply: Reply) => T | Promise<T>,
      options = this.#options
    ): Promise<T> => request({url, name: this.#name, method, range, signal}, options, use);
    const statedLength = (reply: Reply): number | undefined => {
      const length = Number(reply.headers.get('content-length'));
      return length >= HEAD_BYTES ? length : undefined;
    };

    // A GET comes first, since presigned URLs refuse HEAD.
    this.#size ??= await ask('GET', `0-${String(HEAD_BYTES - 1)}`, async (reply) => {
      if (reply.status === 416) return 0;
      if (reply.status !== 206) return this.#download(reply);
      this.#head = await this.#readRange(reply, 0, HEAD_BYTES);
      return (
        contentRange(reply).total ??
        (this.#head.length < HEAD_BYTES ? this.#head.length : undefined)
      );
    });
    // CORS hides Content-Range here. Asking for a range keeps the length from being a gzipped one.
    this.#size ??= await ask('HEAD', '0-', statedLength, {...this.#options, retries: 0}).catch(
      () => undefined
    );
    this.#size ??= await ask('GET', '0-', (reply) => statedLength(reply) ?? this.#download(reply));
    return this.#size;
  }

  async read(
    url: string,
    options: {offset?: number; length?: number; signal?: AbortSignal}
  ): Promise<Uint8Array> {
    const {offset = 0, signal} = options;
    const length = options.length ?? (await this.size(url, {signal})) - offset;
    const end = offset + length;
    if (end <= this.#head.length) return this.#head.subarray(offset, end);
    const range = `${String(offset)}-${String(end - 1)}`;
    return request(
      {url, name: this.#name, method: 'GET', range, signal},
      this.#options,
      async (reply) => {
        if (reply.status === 416) throw this.#changed('it is shorter');
        if (reply.status !== 206) {
          await this.#download(reply);
          return this.#head.subarray(offset, end);
        }
        const bytes = await this.#readRange(reply, offset, length);
        if (bytes.length < length)
          throw new PassingFailure(`the reply for bytes ${range} was too short`);
        return bytes;
      }
    );
  }

  async #readRange(reply: Reply, offset: number, most: number): Promise<Uint8Array> {
    const {start = offset, total} = contentRange(reply);
    this.#checkVersion(reply);
    this.#checkSize(total);
    const bytes = start === offset ? await reply.body(most) : undefined;
    if (!bytes)
      throw new ScanError(
        'NETWORK',
        `${this.#name}: the host sent other bytes than the range asked for`
      );
    return bytes;
  }

  /** Keeps the whole of a reply that ignored its range, and gives its length. */
  async #download(reply: Reply): Promise<number> {
    this.#checkVersion(reply);
    const mayFit = !(Number(reply.headers.get('content-length')) > LARGEST_DOWNLOAD);
    const whole = mayFit ? await reply.body(LARGEST_DOWNLOAD) : undefined;
    if (!whole) {
      throw new ScanError(
        'LIMIT_EXCEEDED',
        `${this.#name}: the host ignores Range requests, and the file is over 512 MiB`
      );
    }
    this.#checkSize(whole.length);
    this.#head = whole;
    return whole.length;
  }

  #checkSize(size: number | undefined): void {
    if (size === undefined || this.#size === undefined || size === this.#size) return;
    throw this.#changed(`it has ${String(size)} bytes, not ${String(this.#size)}`);
  }

  #checkVersion({headers}: Reply): void {
    const etag = headers.get('etag')?.replace(/^W\//, '');
    const modified = headers.get('last-modified');
    const first = (this.#version ??= {etag, modified});
    if (etag && first.etag) {
      if (etag !== first.etag) throw this.#changed('its ETag differs');
    } else if (modified && first.modified && modified !== first.modified) {
      throw this.#changed('its Last-Modified differs');
    }
  }

  #changed(evidence: string): ScanError {
    return new ScanError(
      'SOURCE_CHANGED',
      `${this.#name} has changed (${evidence}); open it again`
    );
  }
}
