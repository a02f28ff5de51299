// One HTTP request: its headers, its stall timer and its retries.

import {onAbort, untilAborted} from '../abort.js';
import {joinBytes} from '../bytes.js';
import {ScanError, messageOf, toScanError} from '../errors.js';
import type {ScanStorageOptions} from './types.js';

const FIRST_BACKOFF_MILLISECONDS = 200;
const LONGEST_BACKOFF_MILLISECONDS = 30_000;

/** A failure that may not happen again. */
export class PassingFailure extends Error {
  retryAfterMilliseconds = 0;
}

/** A 2xx or 416 reply whose body has not been read. */
export interface Reply {
  status: number;
  headers: Headers;
  /** The next part of the body, or `undefined` at its end. */
  read(): Promise<Uint8Array | undefined>;
  /** Cancels what is left of the body. */
  close(): void;
}

export interface RangeRequest {
  url: string;
  /** What errors call the URL. */
  name: string;
  method: 'GET' | 'HEAD';
  range: string | undefined;
  signal: AbortSignal | undefined;
}

/** The whole body, or `undefined` once it is longer than `most` bytes. */
export async function readBody(reply: Reply, most: number): Promise<Uint8Array | undefined> {
  const parts = [];
  for (let length = 0, part; (part = await reply.read());) {
    parts.push(part);
    if ((length += part.length) > most) return undefined;
  }
  return joinBytes(parts);
}

/** Sends a request and gives its reply to `use`, trying again after passing failures. */
export async function request<T>(
  target: RangeRequest,
  options: ScanStorageOptions,
  use: (reply: Reply) => T | Promise<T>
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    let reply;
    try {
      return await use((reply = await send(target, options)));
    } catch (error) {
      reply?.close();
      await recover(error, attempt, target, options);
    } finally {
      reply?.close();
    }
  }
}

/** Waits until the request may be tried again, or throws if it may not. */
export async function recover(
  error: unknown,
  attempt: number,
  {name, signal}: RangeRequest,
  {retries = 3}: ScanStorageOptions
): Promise<void> {
  signal?.throwIfAborted();
  if (!(error instanceof PassingFailure)) throw error;
  if (attempt >= retries) {
    const tries = attempt > 0 ? ` (tried ${String(attempt + 1)} times)` : '';
    throw new ScanError('NETWORK', `${name}: ${error.message}${tries}`, {
      cause: error.cause ?? error
    });
  }
  const backoff = FIRST_BACKOFF_MILLISECONDS * 2 ** attempt * (0.5 + Math.random() / 2);
  await sleep(
    Math.min(Math.max(backoff, error.retryAfterMilliseconds), LONGEST_BACKOFF_MILLISECONDS),
    signal
  );
}

async function sleep(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    await untilAborted(
      new Promise((resolve) => (timer = setTimeout(resolve, milliseconds))),
      signal
    );
  } finally {
    clearTimeout(timer);
  }
}

async function makeHeaders(
  {url, name, range}: RangeRequest,
  {headers}: ScanStorageOptions
): Promise<Record<string, string>> {
  try {
    const made = new Headers(typeof headers === 'function' ? await headers(url) : headers);
    // A simple range is the one condition that needs no CORS preflight.
    if (range) made.set('range', `bytes=${range}`);
    return Object.fromEntries(made);
  } catch (error) {
    throw toScanError(error, 'NETWORK', `${name}: its headers could not be made`);
  }
}

/** Sends a request once. The caller closes the reply. */
export async function send(target: RangeRequest, options: ScanStorageOptions): Promise<Reply> {
  const {fetch: fetchFrom = fetch, credentials, timeoutMilliseconds = 30_000} = options;
  const controller = new AbortController();
  const {signal} = controller;
  const detach = onAbort(target.signal, (reason) => {
    controller.abort(reason);
  });
  const close = (): void => {
    detach();
    controller.abort();
  };
  /** Waits for one step of the exchange, for no longer than the timeout. */
  const step = async <R>(
    work: () => Promise<R>,
    explain: (message: string) => string
  ): Promise<R> => {
    const stall = (): void => {
      controller.abort(
        new PassingFailure(`timed out: nothing arrived for ${String(timeoutMilliseconds)} ms`)
      );
    };
    const timer = setTimeout(stall, Math.min(timeoutMilliseconds, 2 ** 31 - 1));
    try {
      signal.throwIfAborted();
      return await untilAborted(work(), signal);
    } catch (cause) {
      signal.throwIfAborted();
      throw cause instanceof ScanError
        ? cause
        : new PassingFailure(explain(messageOf(cause)), {cause});
    } finally {
      clearTimeout(timer);
    }
  };

  try {
    // Without `no-store`, Chromium sends the ranges of one URL one at a time.
    const init = {
      method: target.method,
      cache: 'no-store' as const,
      signal,
      ...(credentials && {credentials})
    };
    const headers = await step(() => makeHeaders(target, options), String);
    const response = await step(
      () => fetchFrom(target.url, {...init, headers}),
      (message) =>
        `the request failed (${message}). The host may be unreachable, or may not allow this origin through CORS`
    );
    checkStatus(response, target.name);
    const reader = response.body?.getReader();
    const cut = (message: string): string => `the reply was cut short (${message})`;
    return {
      status: response.status,
      headers: response.headers,
      read: async () => reader && (await step(() => reader.read(), cut)).value,
      close() {
        close();
        // A caller's own `fetch` may not tie its body to the signal.
        reader?.cancel().catch(() => undefined);
      }
    };
  } catch (error) {
    close();
    throw error;
  }
}

function checkStatus({ok, status, headers}: Response, name: string): void {
  if (ok || status === 416) return;
  const problem = `HTTP ${String(status)}`;
  if (status === 404 || status === 410)
    throw new ScanError('NOT_FOUND', `${name} was not found (${problem})`);
  if (![408, 429, 500, 502, 503, 504].includes(status))
    throw new ScanError('NETWORK', `${name}: ${problem}`);
  const failure = new PassingFailure(problem);
  const retryAfter = headers.get('retry-after') ?? '';
  const wait = /^\d+$/.test(retryAfter)
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter) - Date.now();
  failure.retryAfterMilliseconds = wait || 0;
  throw failure;
}
