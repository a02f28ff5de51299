import {mapBounded} from '../map-bounded.js';
import {core} from '../runtime/core.js';
import {makeExplain, planAgainst} from '../source/explain.js';
import {deepFreeze} from '../source/metadata.js';
import type {PortableQuery} from '../source/query.js';
import {BuiltInTable} from '../source/table.js';
import type {ScanSchema} from '../table-types.js';
import {FEDERATED_TABLE_QUERY_CAPABILITIES, SUBJECT, plan} from './describe.js';
import {type Child, type Federation, Operation} from './plan.js';
import type {FederatedTableScanExplain, FederatedTableSourceExplain} from './types.js';

async function explainSource(
  child: Child,
  schema: ScanSchema,
  query: PortableQuery,
  signal: AbortSignal
): Promise<FederatedTableSourceExplain> {
  const {source, entry, index, metadata} = child;
  const [columns, halves] = core
    .instance()
    .call(
      (exports) =>
        [exports.explainMember(child, schema), exports.delegate(child, schema, query)] as const
    );
  const details =
    halves &&
    source instanceof BuiltInTable &&
    (await source.explain({...halves.asked, signal})).details;
  return {
    sourceId: entry.dataSourceId,
    sourceIndex: index,
    sourceType: metadata.sourceType,
    ...columns,
    columnMapping: entry.columnMapping ?? {},
    skipped: !halves,
    ...(halves && {query: halves.asked}),
    ...(details && {details})
  };
}

export async function explainFederation(
  federation: Federation,
  portable: PortableQuery,
  signal: AbortSignal
): Promise<FederatedTableScanExplain> {
  const operation = new Operation(federation, signal);
  try {
    const {children, schema} = await plan(operation, federation);
    const explained = makeExplain(
      planAgainst(schema, portable, SUBJECT),
      portable,
      FEDERATED_TABLE_QUERY_CAPABILITIES
    );
    const sources = await mapBounded(children, (child) =>
      explainSource(child, schema, portable, operation.signal)
    );
    const {schemaPolicy = 'strict'} = federation.options;
    return Object.freeze({...explained, schemaPolicy, sources: deepFreeze(sources)});
  } finally {
    operation.end();
  }
}
