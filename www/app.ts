import type {DataType, Vector} from 'apache-arrow';
import {
  type OpenedTable,
  type ScanExecutionTelemetry,
  type ScanQueryMetadata,
  type ScanResult,
  openTable
} from 'tablesift';

import {cellText} from './cells.js';

const MOST_ROWS_SHOWN = 500;
const SKIP_REASONS = {
  statistics: 'statistics',
  bloomFilter: 'Bloom filters',
  pageIndex: 'the page index',
  offset: 'the offset',
  limit: 'the limit'
};

const part = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const form = part('query') as HTMLFormElement;
const field = (name: string): HTMLInputElement => form.elements.namedItem(name) as HTMLInputElement;

let opened: {input: string | File; table: OpenedTable; metadata: ScanQueryMetadata} | undefined;
let running = new AbortController();

/** Strings become text nodes, so nothing from a file is ever read as markup. */
function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function showColumns({columns}: ScanQueryMetadata): void {
  const choices = columns.map(({name, type}) => {
    const box = Object.assign(element('input'), {type: 'checkbox', value: name, checked: true});
    return element(
      'label',
      box,
      ` ${name} `,
      element('small', typeof type === 'string' ? type : type.type)
    );
  });
  part('columns').replaceChildren(...choices);
}

function showRows({data, length, schema}: ScanResult): void {
  const columns = schema.fields.map((_, index) => data.getChildAt(index) as Vector<DataType>);
  const rows = Array.from({length: Math.min(length, MOST_ROWS_SHOWN)}, (_, row) => {
    const cells = columns.map((column) => {
      const text = cellText(column, row);
      return Object.assign(element('td', text ?? 'null'), {className: text === null ? 'null' : ''});
    });
    return element('tr', ...cells);
  });
  const header = element('tr', ...schema.fields.map(({name}) => element('th', name)));
  part('rows').replaceChildren(element('thead', header), element('tbody', ...rows));
}

function summarise(
  telemetry: ScanExecutionTelemetry,
  {statistics, warnings = []}: ScanQueryMetadata
): string {
  const count = (number: number | bigint = 0): string =>
    number.toLocaleString('en', {maximumFractionDigits: 0});
  const {rowsReturned, durationMilliseconds, bytesFetched, details} = telemetry;
  const skipped = Object.entries(SKIP_REASONS).flatMap(([reason, words]) => {
    const rows = details?.rowsSkipped?.[reason as keyof typeof SKIP_REASONS];
    return rows ? [`${count(rows)} by ${words}`] : [];
  });
  return [
    `${count(rowsReturned)} ${rowsReturned === 1 ? 'row' : 'rows'} in ${count(durationMilliseconds)} ms.`,
    `Read ${count(bytesFetched)}${statistics?.byteLength ? ` of the file's ${count(statistics.byteLength)}` : ''} bytes.`,
    skipped.length > 0 ? `Rows skipped: ${skipped.join(', ')}.` : '',
    rowsReturned > MOST_ROWS_SHOWN ? `Showing the first ${count(MOST_ROWS_SHOWN)}.` : '',
    ...warnings
  ].join(' ');
}

async function query(signal: AbortSignal): Promise<void> {
  const input = field('file').files?.[0] ?? field('url').value.trim();
  if (opened?.input !== input) {
    void opened?.table.close();
    opened = undefined;
    part('columns').replaceChildren();
    const table = await openTable(input, {signal});
    opened = {input, table, metadata: await table.getQueryMetadata({signal})};
    showColumns(opened.metadata);
  }
  const {table, metadata} = opened;
  const boxes = [...part('columns').querySelectorAll('input')];
  const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
  let summary = '';
  const result = await table.query({
    predicate: field('where').value.trim() || undefined,
    columns: ticked.length > 0 && ticked.length < boxes.length ? ticked : undefined,
    limit: field('limit').value ? field('limit').valueAsNumber : undefined,
    signal,
    onProgress: ({fraction = 0}) =>
      (part('status').textContent = `Reading… ${(fraction * 100).toFixed(0)}%`),
    onTelemetry: (telemetry) => (summary = summarise(telemetry, metadata))
  });
  showRows(result);
  part('status').textContent = summary;
}

function run(): void {
  running.abort();
  const {signal} = (running = new AbortController());
  part('error').hidden = true;
  part('status').textContent = 'Reading…';
  query(signal).catch((error: unknown) => {
    if (signal.aborted) return;
    // A file that has changed must be opened again.
    if ((error as {code?: string}).code === 'SOURCE_CHANGED') opened = undefined;
    Object.assign(part('error'), {hidden: false, textContent: (error as Error).message});
    part('status').textContent = '';
    part('rows').replaceChildren();
  });
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  run();
});
field('url').addEventListener('input', () => (field('file').value = ''));
field('file').addEventListener('change', () => {
  field('url').value = field('where').value = '';
  run();
});
run();
