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

/** A reply whose body has not been read. An unread body is cancelled. */
export interface Reply {
  status: number;
  headers: Headers;
  /** The whole body, or `undefined` once it is longer than `most` bytes. */
  body(most: number): Promise<Uint8Array | undefined>;
}

export interface RangeRequest {
  url: string;
  /** What errors call the URL. */
  name: string;
  method: 'GET' | 'HEAD';
  range: string;
  signal: AbortSignal | undefined;
}

/** Sends a request and gives a 2xx or 416 reply to `use`, trying again after passing failures. */
export async function request<T>(
  target: RangeRequest,
  options: ScanStorageOptions,
  use: (reply: Reply) => T | Promise<T>
): Promise<T> {
  const {retries = 3} = options;
  for (let attempt = 0; ; attempt++) {
    try {
      return await attemptOnce(target, options, use);
    } catch (error) {
      target.signal?.throwIfAborted();
      if (!(error instanceof PassingFailure)) throw error;
      if (attempt >= retries) {
        const tries = attempt > 0 ? ` (tried ${String(attempt + 1)} times)` : '';
        throw new ScanError('NETWORK', `${target.name}: ${error.message}${tries}`, {
          cause: error.cause ?? error
        });
      }
      const backoff = FIRST_BACKOFF_MILLISECONDS * 2 ** attempt * (0.5 + Math.random() / 2);
      await sleep(
        Math.min(Math.max(backoff, error.retryAfterMilliseconds), LONGEST_BACKOFF_MILLISECONDS),
        target.signal
      );
    }
  }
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
    made.set('range', `bytes=${range}`);
    return Object.fromEntries(made);
  } catch (error) {
    throw toScanError(error, 'NETWORK', `${name}: its headers could not be made`);
  }
}

async function attemptOnce<T>(
  target: RangeRequest,
  options: ScanStorageOptions,
  use: (reply: Reply) => T | Promise<T>
): Promise<T> {
  const {fetch: send = fetch, credentials, timeoutMilliseconds = 30_000} = options;
  const controller = new AbortController();
  const {signal} = controller;
  const detach = onAbort(target.signal, (reason) => {
    controller.abort(reason);
  });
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
      () => send(target.url, {...init, headers}),
      (message) =>
        `the request failed (${message}). The host may be unreachable, or may not allow this origin through CORS`
    );
    checkStatus(response, target.name);
    const body = async (most: number): Promise<Uint8Array | undefined> => {
      const reader = response.body?.getReader();
      const parts = [];
      for (let length = 0; reader;) {
        const {value} = await step(
          () => reader.read(),
          (message) => `the reply was cut short (${message})`
        );
        if (!value) break;
        parts.push(value);
        if ((length += value.length) > most) return undefined;
      }
      return joinBytes(parts);
    };
    return await use({status: response.status, headers: response.headers, body});
  } finally {
    detach();
    controller.abort();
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
