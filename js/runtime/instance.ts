import instantiate from 'glue:core';

import {Lifetime} from '../abort.js';
import {gatherWords} from '../arrow/gather.js';
import {ScanError, type ScanErrorCode, messageOf, propertyOf} from '../errors.js';
import {Asset, type InitOptions, configureAssets} from './assets.js';
import {decompressBrotli} from './brotli.js';
import type {CoreExports} from './exports.js';

const coreAsset = new Asset('tablesift_core.wasm');

let current: Instance | undefined;

/** One instance of the core module. After a trap its memory cannot be trusted, so it is replaced. */
export class Instance {
  /** Ends when it traps. */
  readonly lifetime = new Lifetime();
  #exports: CoreExports | undefined;
  #panic: string | undefined;

  constructor(module: WebAssembly.Module) {
    this.#exports = instantiate(module);
    const panicked = (message: string): void => {
      this.#panic = message;
    };
    this.#exports.connect({panicked, decompressBrotli, gatherWords});
  }

  get isAlive(): boolean {
    return !!this.#exports;
  }

  /** Calls into wasm; whatever goes wrong comes out as a `ScanError`. `subject` is what is being read. */
  call<T>(work: (exports: CoreExports) => T, subject?: string): T {
    this.lifetime.check();
    try {
      return work(this.#exports as CoreExports);
    } catch (thrown) {
      const code = propertyOf(thrown, 'scanCode') as ScanErrorCode | undefined;
      if (code) throw new ScanError(code, propertyOf(thrown, 'message') as string);
      this.#exports = undefined;
      const error = this.#explainTrap(thrown, subject);
      const message = 'the engine restarted after another query failed; run this one again';
      this.lifetime.end(new ScanError('INTERNAL', message, {cause: error}));
      throw error;
    }
  }

  /** Frees a source or a task, unless it has gone with the instance. */
  release(id: number): void {
    if (!this.isAlive) return;
    this.call((exports) => {
      exports.release(id);
    });
  }

  #explainTrap(cause: unknown, subject: string | undefined): ScanError {
    // Rust stops without a panic message only when an allocation fails.
    if (
      !this.#panic &&
      cause instanceof WebAssembly.RuntimeError &&
      /unreachable/i.test(cause.message)
    ) {
      return new ScanError(
        'LIMIT_EXCEEDED',
        `${subject ?? 'the query'} needs more memory than WebAssembly can give`,
        {cause}
      );
    }
    const detail = this.#panic?.replace(/^panicked at .*\n/, '') ?? messageOf(cause);
    return subject === undefined
      ? new ScanError('INTERNAL', `the engine failed: ${detail}`, {cause})
      : new ScanError('INVALID_DATA', `${subject}: it could not be decoded: ${detail}`, {cause});
  }
}

/** The working instance. */
export function currentInstance(): Instance {
  if (current?.isAlive) return current;
  if (!coreAsset.module)
    throw new ScanError('NOT_INITIALIZED', 'the engine has not loaded; await init() first');
  try {
    return (current = new Instance(coreAsset.module));
  } catch (cause) {
    throw new ScanError('NOT_INITIALIZED', `the engine could not start: ${messageOf(cause)}`, {
      cause
    });
  }
}

/**
 * Loads the engine. It is optional, since every async call loads what it needs: use it to start
 * early, or to say where the wasm files are.
 *
 * @throws ScanError `NOT_INITIALIZED` if the wasm cannot be loaded. It may be called again.
 */
export async function init(options: InitOptions = {}): Promise<void> {
  configureAssets(options);
  await coreAsset.load();
  currentInstance();
}
