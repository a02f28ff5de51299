// Making a table or a file known to the current wasm instance.

import {type JsTable, asJsTable, describeSchema} from '../arrow/describe.js';
import {asBytes} from '../bytes.js';
import {ScanError, propertyOf} from '../errors.js';
import type {Feed, Opened} from '../runtime/exports.js';
import {currentInstance} from '../runtime/instance.js';
import {Task, type TaskContext} from '../runtime/task.js';
import {type OpenedFile, fileInMemory} from '../storage/opened-file.js';
import type {ScanSchema} from '../table-types.js';

/** A source inside one instance. */
export interface Binding extends TaskContext, Opened {
  /** Called when a scan has finished with it. */
  release(): void;
}

function bind(context: TaskContext, opened: Opened | undefined): Binding {
  if (!opened) throw new ScanError('INTERNAL', `${context.subject} did not open`);
  const release = (): void => {
    context.instance.release(opened.source);
  };
  return {...context, ...opened, release};
}

export function bindFeed(
  schema: ScanSchema,
  rowCount: number | undefined,
  feed: Feed,
  subject: string
): Binding {
  const instance = currentInstance();
  return bind(
    {instance, subject},
    instance.call((exports) => exports.openFeed(schema, rowCount, feed), subject)
  );
}

function startOpening(
  file: OpenedFile,
  format: string | undefined,
  signal?: AbortSignal
): [TaskContext, Task<Opened>] {
  const context = {instance: currentInstance(), subject: file.name, file};
  return [
    context,
    new Task(context, signal, (exports, requests) =>
      exports.openFile(file.name, file.size, !!file.readNow, format, requests)
    )
  ];
}

/** Reads a file's footer. */
export async function bindFile(
  file: OpenedFile,
  format: string | undefined,
  signal: AbortSignal | undefined
): Promise<Binding> {
  const [context, task] = startOpening(file, format, signal);
  try {
    return bind(context, await task.next());
  } finally {
    task.close();
  }
}

/** Rows in memory: Arrow JS batches, or IPC bytes. */
export type MemoryTable = JsTable | Uint8Array;

/** Reads a table, bare or wrapped, or gives `undefined` for anything else. */
export function asMemoryTable(input: unknown): MemoryTable | undefined {
  if (propertyOf(input, 'shape') !== 'arrow-table') return asJsTable(input) ?? asBytes(input);
  const table = asJsTable(propertyOf(input, 'data'));
  // Older Arrow JS loses the row count of a table without columns.
  return table?.fields.length ? table : (asBytes(propertyOf(input, 'ipc')) ?? table);
}

/** Binds rows in memory, for one scan. */
export function bindTable(table: MemoryTable): Binding {
  if ('batches' in table) {
    let next = 0;
    const rowCount = table.batches.reduce((rows, batch) => rows + batch.length, 0);
    return bindFeed(
      describeSchema(table),
      rowCount,
      {next: () => table.batches[next++] ?? null},
      'the table'
    );
  }
  const [context, task] = startOpening(fileInMemory(table), 'arrow');
  try {
    return bind(context, task.nextNow());
  } finally {
    task.close();
  }
}
