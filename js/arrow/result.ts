import {type Table, tableFromIPC} from 'apache-arrow';

import {joinBytes} from '../bytes.js';
import {ScanError, messageOf} from '../errors.js';
import type {Chunk} from '../runtime/exports.js';
import type {ScanResult, ScanSchema} from '../table-types.js';

/** A result over the successive parts of one IPC stream. They are joined only if `ipc` is used. */
export function makeResult(schema: ScanSchema, chunks: readonly Chunk[]): ScanResult {
  let parts = chunks.map((chunk) => chunk.ipc);
  let data: Table | undefined;
  return {
    shape: 'arrow-table',
    schema,
    length: chunks.reduce((rows, chunk) => rows + chunk.rows, 0),
    get data() {
      return (data ??= readTable(parts));
    },
    get ipc() {
      const ipc = joinBytes(parts);
      parts = [ipc];
      return ipc;
    }
  };
}

function readTable(parts: Uint8Array[]): Table {
  if (parts[0]?.length === 0) {
    throw new ScanError('CLOSED', "the result's ipc buffer was transferred, and its data with it");
  }
  try {
    return tableFromIPC(parts);
  } catch (cause) {
    throw new ScanError(
      'UNSUPPORTED',
      `apache-arrow cannot read this result; use its ipc bytes: ${messageOf(cause)}`,
      {cause}
    );
  }
}
