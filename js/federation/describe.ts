// A federation's plan and metadata, which need those of any federations inside it.

import {ScanError} from '../errors.js';
import type {TableQueryCapabilities} from '../query-types.js';
import {createScanQueryMetadata} from '../source/metadata.js';
import {checkSignal} from '../source/query.js';
import type {ScanQueryMetadata} from '../source/types.js';
import {type Child, type Federation, Operation, type Plan, federations} from './plan.js';

export const SUBJECT = 'the federation';

/** What a federation promises, whatever its sources can do. */
export const FEDERATED_TABLE_QUERY_CAPABILITIES: TableQueryCapabilities = Object.freeze({
  projection: 'pushdown+residual',
  predicate: 'residual',
  limit: 'pushdown+residual',
  streaming: true,
  cancellation: true
});

/** How a federation is being planned. */
interface Planning {
  /** The federations that it is inside, so that a cycle is refused. */
  outer?: readonly Federation[];
  /** Whether to fail rather than wait for a source. */
  isImpatient?: boolean;
}

export function plan(
  operation: Operation,
  federation: Federation,
  planning: Planning = {}
): Promise<Plan> {
  const {outer = [], isImpatient} = planning;
  if (outer.includes(federation))
    throw new ScanError('INVALID_QUERY', 'a federation has itself among its sources');
  if (isImpatient) operation.checkReady();
  return operation.plan(async (source, signal) => {
    const inner = federations.get(source);
    if (!inner) return source.getQueryMetadata({signal});
    const within = {...planning, outer: [...outer, federation]};
    return metadataOf(inner, await plan(operation.hold(inner), inner, within));
  });
}

function countRows(children: readonly Child[]): number | bigint | undefined {
  let total = 0n;
  for (const {entry, metadata} of children) {
    const {predicate, limit, offset} = entry.query ?? {};
    const rows = metadata.statistics?.rowCount;
    if (
      predicate ||
      offset ||
      (limit ?? undefined) !== undefined ||
      !Number.isInteger(Number(rows ?? NaN))
    )
      return undefined;
    total += BigInt(rows ?? 0);
  }
  return total > Number.MAX_SAFE_INTEGER ? total : Number(total);
}

function metadataOf(federation: Federation, {children, schema}: Plan): ScanQueryMetadata {
  const [{name, description}, rowCount] = [federation.options, countRows(children)];
  return createScanQueryMetadata({
    sourceType: 'federated-table',
    ...(name !== undefined && {name}),
    ...(description !== undefined && {description}),
    queryType: 'table',
    execution: {status: 'supported', method: 'read'},
    schema,
    capabilities: {
      table: FEDERATED_TABLE_QUERY_CAPABILITIES,
      bounds: 'unsupported',
      levelOfDetail: 'unsupported'
    },
    statistics: rowCount === undefined ? {} : {rowCount}
  });
}

export async function describe(
  federation: Federation,
  signal: AbortSignal | undefined,
  planning?: Planning
): Promise<ScanQueryMetadata> {
  checkSignal(signal);
  const operation = new Operation(federation, signal);
  try {
    return metadataOf(federation, await plan(operation, federation, planning));
  } finally {
    operation.end();
  }
}
