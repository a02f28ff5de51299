import {ScanError} from '../errors.js';
import {isObject} from '../is-object.js';
import {frozenCopy} from '../source/metadata.js';
import {asTree} from '../sql/parse-predicate.js';
import type {FederatedTableScanSourceOptions, FederatedTableSourceEntry} from './types.js';

function refuse(message: string): never {
  throw new ScanError('INVALID_QUERY', message);
}

/** Refuses anything but an object, and any key that is not among `known`. */
function checkObject(value: unknown, what: string, known?: string[]): void {
  if (!isObject(value)) refuse(`${what} must be an object`);
  const unknown = Object.keys(value).find((key) => known && !known.includes(key));
  if (unknown) refuse(`unknown field "${unknown}" in ${what}`);
}

function readEntry(entry: FederatedTableSourceEntry, index: number): FederatedTableSourceEntry {
  const what = `sources[${String(index)}]`;
  checkObject(entry, what, ['dataSourceId', 'query', 'columnMapping']);
  const {dataSourceId, query = {}, columnMapping = {}} = entry;
  if (typeof dataSourceId !== 'string' || !dataSourceId.trim())
    refuse(`${what} needs a dataSourceId`);
  checkObject(query, `${what}.query`);
  checkObject(columnMapping, `${what}.columnMapping`);
  return {dataSourceId, query: {...query, predicate: asTree(query.predicate)}, columnMapping};
}

/** A checked copy of the options, with predicates as trees. What depends on schemas is checked later. */
export function readOptions(
  options: FederatedTableScanSourceOptions
): FederatedTableScanSourceOptions {
  checkObject(options, "a federation's options", [
    'sources',
    'schemaPolicy',
    'outputSchema',
    'name',
    'description'
  ]);
  const {sources, schemaPolicy = 'strict', outputSchema} = options;
  if (!Array.isArray(sources) || sources.length === 0)
    refuse('a federation needs at least one source');
  if (!['strict', 'union'].includes(schemaPolicy))
    refuse(`unknown schemaPolicy "${schemaPolicy}"; use 'strict' or 'union'`);
  if (
    outputSchema !== undefined &&
    !Array.isArray((outputSchema as {fields?: unknown} | null)?.fields)
  )
    refuse('outputSchema must have an array of fields');
  return frozenCopy({...options, sources: sources.map(readEntry)}, "a federation's options");
}
