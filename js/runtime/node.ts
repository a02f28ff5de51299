/** The parts of `node:fs/promises` that are used. */
interface FileSystem {
  readFile(path: string | URL): Promise<Uint8Array<ArrayBuffer>>;
  stat(path: string | URL): Promise<FileStatus>;
  open(path: string | URL): Promise<{
    stat(): Promise<FileStatus>;
    read(
      buffer: Uint8Array,
      offset: number,
      length: number,
      position: number
    ): Promise<{bytesRead: number}>;
    close(): Promise<void>;
  }>;
}

export interface FileStatus {
  size: number;
  mtimeMs: number;
  isFile(): boolean;
}

export function isNode(): boolean {
  return !!(globalThis as {process?: {versions?: {node?: string}}}).process?.versions?.node;
}

/** Imports Node's file system in a way that bundlers for the browser leave alone. */
export function loadFileSystem(): Promise<FileSystem> {
  const name = ['node', 'fs/promises'].join(':');
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name) as Promise<FileSystem>;
}
