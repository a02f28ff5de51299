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

/** `outer` lists the federations that this one is being planned for, so that a cycle is refused. */
export function plan(
  operation: Operation,
  federation: Federation,
  outer: readonly Federation[] = []
): Promise<Plan> {
  if (outer.includes(federation))
    throw new ScanError('INVALID_QUERY', 'a federation has itself among its sources');
  return operation.plan((source, signal) => {
    const inner = federations.get(source);
    return inner
      ? describe(inner, signal, [...outer, federation])
      : source.getQueryMetadata({signal});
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

export async function describe(
  federation: Federation,
  signal: AbortSignal | undefined,
  outer?: readonly Federation[]
): Promise<ScanQueryMetadata> {
  checkSignal(signal);
  const operation = new Operation(federation, signal);
  try {
    const {children, schema} = await plan(operation, federation, outer);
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
  } finally {
    operation.end();
  }
}
