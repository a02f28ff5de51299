import {ScanError, messageOf, propertyOf} from '../errors.js';
import {type FileStatus, loadFileSystem} from '../runtime/node.js';
import type {ScanStorage} from './types.js';

function changed(name: string, cause?: unknown): ScanError {
  return new ScanError(
    'SOURCE_CHANGED',
    `${name} has changed since it was opened; open it again`,
    cause ? {cause} : {}
  );
}

/** A storage of one `Blob` or `File`. */
export function blobStorage(blob: Blob, name: string): ScanStorage {
  return {
    size: () => Promise.resolve(blob.size),
    async read(_url, {offset = 0, length = blob.size}) {
      try {
        return new Uint8Array(await blob.slice(offset, offset + length).arrayBuffer());
      } catch (cause) {
        // A browser refuses to read a picked file once it has been changed or moved.
        throw changed(name, cause);
      }
    }
  };
}

/** A storage of one file on Node's file system. It holds no descriptor between reads. */
export function pathStorage(path: string | URL, name: string): ScanStorage {
  let first: FileStatus | undefined;
  const check = (status: FileStatus): number => {
    if (!status.isFile()) throw new ScanError('NOT_FOUND', `${name} is not a file`);
    first ??= status;
    if (status.size !== first.size || status.mtimeMs !== first.mtimeMs) throw changed(name);
    return status.size;
  };
  const explain = (cause: unknown): never => {
    const problem =
      propertyOf(cause, 'code') === 'ENOENT'
        ? 'does not exist'
        : `cannot be opened: ${messageOf(cause)}`;
    throw new ScanError('NOT_FOUND', `${name} ${problem}`, {cause});
  };
  return {
    size: async () => check(await (await loadFileSystem()).stat(path).catch(explain)),
    async read(_url, {offset = 0, length}) {
      const file = await (await loadFileSystem()).open(path).catch(explain);
      try {
        const bytes = new Uint8Array(length ?? (await file.stat()).size - offset);
        const {bytesRead} = await file.read(bytes, 0, bytes.length, offset);
        check(await file.stat());
        return bytes.subarray(0, bytesRead);
      } finally {
        await file.close();
      }
    }
  };
}
