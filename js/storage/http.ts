import {joinBytes} from '../bytes.js';
import {ScanError} from '../errors.js';
import {FileVersion} from './file-version.js';
import type {InputFile} from './input-file.js';
import {type OpenedFile, fileInStorage} from './opened-file.js';
import {
  PassingFailure,
  type RangeRequest,
  type Reply,
  readBody,
  recover,
  request,
  send
} from './request.js';
import type {ScanStorageOptions} from './types.js';

/** The most that is downloaded and kept from a host that ignores ranges. */
const LARGEST_DOWNLOAD = 1 << 29;

function contentRange({headers}: Reply): {start?: number; total?: number} {
  const [, start, total] =
    /^bytes (?:(\d+)-\d+|\*)\/(?:(\d+)|\*)$/i.exec(headers.get('content-range') ?? '') ?? [];
  return {start: start ? Number(start) : undefined, total: total ? Number(total) : undefined};
}

/** One file on a web server. Its first request is a ranged GET, since presigned URLs refuse HEAD. */
export class HttpFile implements InputFile {
  readonly name: string;
  readonly #url: string;
  readonly #options: ScanStorageOptions;
  readonly #version: FileVersion;
  /** The file's first bytes; all of them, once a host that ignores ranges has sent them. */
  #head: Uint8Array = new Uint8Array();
  /** The rest of a reply that ignored its range, kept while the file is being opened. */
  #rest: AsyncGenerator<Uint8Array, undefined> | undefined;
  /** Set if the host's ranges are of a compressed copy, whose parts cannot be decoded apart. */
  #avoidsRanges = false;
  /** The `Content-Length` of a reply that ignored its range. The file is no shorter. */
  #statedLength = 0;

  constructor(url: string, name: string, options: ScanStorageOptions) {
    this.name = name;
    this.#url = url;
    this.#options = options;
    this.#version = new FileVersion(name, options.byteLength);
  }

  get size(): number | undefined {
    return this.#version.size;
  }

  async head(length: number): Promise<Uint8Array> {
    const parts = [this.#head];
    for (let held = this.#head.length; held < length && held !== this.size;) {
      this.#rest ??= this.#download(held, length, this.#options.signal);
      const {value} = await this.#rest.next();
      if (value) parts.push(value);
      else this.#rest = undefined;
      held += value?.length ?? 0;
    }
    this.#head = joinBytes(parts.filter((part) => part.length > 0));
    return this.#head.subarray(0, length);
  }

  endOpening(): void {
    this.#rest?.return(undefined).catch(() => undefined);
    this.#rest = undefined;
  }

  async *stream(signal: AbortSignal): AsyncGenerator<Uint8Array, undefined> {
    const head = this.#head;
    yield head;
    if (head.length !== this.size) yield* this.#download(head.length, undefined, signal);
  }

  async forRanges(): Promise<OpenedFile> {
    const size = await this.#findSize();
    const read = (
      _url: string,
      {offset = 0, length = size, signal}: {offset?: number; length?: number; signal?: AbortSignal}
    ): Promise<Uint8Array> => this.#read(offset, offset + length, signal);
    return fileInStorage(
      {size: () => Promise.resolve(size), read},
      this.#url,
      this.name,
      this.#options
    );
  }

  #target(
    range: string,
    signal: AbortSignal | undefined,
    method: RangeRequest['method'] = 'GET'
  ): RangeRequest {
    return {
      url: this.#url,
      name: this.name,
      method,
      range: this.#avoidsRanges ? undefined : range,
      signal
    };
  }

  async #findSize(): Promise<number> {
    const {signal} = this.#options;
    const statedLength = (reply: Reply): number | undefined => {
      const length = Number(reply.headers.get('content-length'));
      return length >= this.#head.length ? length : undefined;
    };
    const more = (await this.#rest?.next())?.value;
    if (more) {
      if (this.#statedLength > LARGEST_DOWNLOAD) throw this.#tooLarge();
      this.#head = joinBytes([this.#head, more]);
      if ((await this.head(LARGEST_DOWNLOAD + 1)).length > LARGEST_DOWNLOAD) throw this.#tooLarge();
    }
    // CORS hides Content-Range here. Asking for a range keeps the length from being a gzipped one.
    const once = {...this.#options, retries: 0};
    this.#version.size ??= await request(
      this.#target('0-', signal, 'HEAD'),
      once,
      statedLength
    ).catch(() => undefined);
    return (this.#version.size ??= await request(
      this.#target('0-', signal),
      this.#options,
      (reply) => statedLength(reply) ?? this.#keepWhole(reply)
    ));
  }

  async #read(offset: number, end: number, signal: AbortSignal | undefined): Promise<Uint8Array> {
    if (end <= this.#head.length) return this.#head.subarray(offset, end);
    const range = `${String(offset)}-${String(end - 1)}`;
    return request(this.#target(range, signal), this.#options, async (reply) => {
      if (reply.status === 416) throw this.#version.changed('it is shorter');
      if (reply.status !== 206) {
        await this.#keepWhole(reply);
        return this.#head.subarray(offset, end);
      }
      this.#checkRange(reply, offset);
      const bytes = await readBody(reply, end - offset);
      if (!bytes) throw this.#otherBytes();
      if (bytes.length < end - offset)
        throw new PassingFailure(`the reply for bytes ${range} was too short`);
      return bytes;
    });
  }

  /**
   * The bytes from `offset`, in one request unless it fails or stops short. They end at `end`, or
   * with the file if there is no `end` or the host ignores ranges.
   */
  async *#download(
    offset: number,
    end: number | undefined,
    signal: AbortSignal | undefined
  ): AsyncGenerator<Uint8Array, undefined> {
    for (let attempt = 0; offset !== end && (offset !== this.size || offset === 0);) {
      const start = offset;
      const target = this.#target(
        `${String(start)}-${end === undefined ? '' : String(end - 1)}`,
        signal
      );
      let reply;
      try {
        reply = await send(target, this.#options);
        const isBounded = reply.status === 206 && end !== undefined;
        const parts = isBounded
          ? await this.#boundedBody(reply, start, end)
          : this.#body(reply, start);
        if (!parts) continue;
        for await (const part of parts) {
          offset += part.length;
          yield part;
        }
        if (reply.status !== 206 || (this.size === undefined && offset !== end)) {
          this.#version.learnSize(offset);
          return;
        }
        if (offset === start) throw new PassingFailure('the reply was empty');
      } catch (error) {
        reply?.close();
        // A host that sends all of the file each time may fail a little further on each time.
        if (offset > start && reply?.status === 206) attempt = 0;
        await recover(error, attempt++, target, this.#options);
      } finally {
        reply?.close();
      }
    }
  }

  /** The body of a 206 reply for bytes up to `end`; nothing if it must be asked for again. */
  async #boundedBody(reply: Reply, offset: number, end: number): Promise<Uint8Array[] | undefined> {
    const isEncoded = (reply.headers.get('content-encoding') ?? 'identity') !== 'identity';
    const bytes = isEncoded
      ? undefined
      : await readBody(reply, Math.min(end, contentRange(reply).total ?? end) - offset);
    if (bytes) {
      this.#checkRange(reply, offset);
      return [bytes];
    }
    if (offset > 0 || this.#avoidsRanges) throw this.#otherBytes();
    this.#avoidsRanges = true;
    return undefined;
  }

  /** The parts of a reply from `offset` on. */
  async *#body(reply: Reply, offset: number): AsyncGenerator<Uint8Array, undefined> {
    if (reply.status === 416) {
      this.#version.learnSize(contentRange(reply).total);
      return;
    }
    if (reply.status === 206) this.#checkRange(reply, offset);
    else {
      this.#version.check(reply.headers);
      this.#statedLength = Number(reply.headers.get('content-length'));
    }
    let position = reply.status === 206 ? offset : 0;
    for (let part; (part = await reply.read()); position += part.length) {
      // An export that is made anew for each request has no validator, but must start the same.
      const seen = this.#head.subarray(position, Math.min(offset, position + part.length));
      if (!startsWith(part, seen)) throw this.#version.changed('its first bytes differ');
      if (position + part.length > (this.size ?? Infinity))
        throw this.#version.changed('it is longer');
      if (position + part.length > offset) yield part.subarray(Math.max(0, offset - position));
    }
    if (position < offset) throw this.#version.changed('it is shorter');
  }

  #checkRange(reply: Reply, offset: number): void {
    const {start = offset, total} = contentRange(reply);
    this.#version.check(reply.headers);
    this.#version.learnSize(total);
    if (start !== offset) throw this.#otherBytes();
  }

  /** Keeps the whole of a reply that ignored its range, and gives its length. */
  async #keepWhole(reply: Reply): Promise<number> {
    this.#version.check(reply.headers);
    const mayFit = !(Number(reply.headers.get('content-length')) > LARGEST_DOWNLOAD);
    const whole = mayFit && (await readBody(reply, LARGEST_DOWNLOAD));
    if (!whole) throw this.#tooLarge();
    this.#version.learnSize(whole.length);
    this.#head = whole;
    return whole.length;
  }

  #otherBytes(): ScanError {
    return new ScanError(
      'NETWORK',
      `${this.name}: the host sent other bytes than the range asked for`
    );
  }

  #tooLarge(): ScanError {
    return new ScanError(
      'LIMIT_EXCEEDED',
      `${this.name}: the host ignores Range requests, and the file is over 512 MiB`
    );
  }
}

function startsWith(bytes: Uint8Array, start: Uint8Array): boolean {
  return start.every((byte, index) => byte === bytes[index]);
}
