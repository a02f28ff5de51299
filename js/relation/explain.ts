import {linkSignal} from '../abort.js';
import type {ScanExplain, ScanPlanStep} from '../query-types.js';
import {deepFreeze} from '../source/metadata.js';
import {type PortableQuery, prepareQuery} from '../source/query.js';
import type {Scannable} from '../source/scannable.js';
import {Relation} from './bind.js';
import type {RelationalOperators} from './types.js';

function stepsOf(query: RelationalOperators): ScanPlanStep[] {
  const {union, join, expressions, groupBy, aggregates, orderBy} = query;
  const steps: ScanPlanStep[] = [];
  if (union?.length) steps.push({kind: 'union', union});
  if (join) steps.push({kind: 'join', join});
  if (expressions?.length) steps.push({kind: 'expressions', expressions});
  if (groupBy?.length || aggregates?.length)
    steps.push({kind: 'aggregate', groupBy: groupBy ?? [], aggregates: aggregates ?? []});
  if (orderBy?.length) steps.push({kind: 'sort', orderBy});
  return steps;
}

/** The account of a relational query, given that of the scan of its own table. */
export function explainRelation<Explain extends ScanExplain>(
  scan: Explain,
  query: PortableQuery & RelationalOperators,
  outputColumns: readonly string[]
): Explain {
  const [{offset}, limit] = [query, query.limit ?? undefined];
  const plan = [
    ...scan.plan.filter(({kind}) => kind === 'scan' || kind === 'filter'),
    ...stepsOf(query)
  ];
  plan.push({kind: 'project', columns: deepFreeze(outputColumns)});
  if (offset) plan.push({kind: 'offset', offset});
  if (limit !== undefined) plan.push({kind: 'limit', limit});
  const isLimitAbove = limit !== undefined && !scan.operators.limit.enabled;
  return Object.freeze({
    ...scan,
    outputColumns,
    plan: Object.freeze(plan.map((step) => Object.freeze(step))),
    operators: deepFreeze({
      ...scan.operators,
      ...(isLimitAbove && {limit: {enabled: true, support: 'residual'}})
    })
  });
}

/** The account of any query of `table`, given how to explain a plain scan of it. */
export async function explainQuery<Explain extends ScanExplain>(
  table: Scannable,
  query: unknown,
  explainScan: (query: PortableQuery, signal: AbortSignal) => Promise<Explain>
): Promise<Explain> {
  const {portable, request, signal: given} = prepareQuery(query);
  const [signal, detach] = linkSignal(given, ...table.lifetimes);
  try {
    if (!request) return await explainScan(portable, signal);
    signal.throwIfAborted();
    const {outputColumns, scans} = await Relation.of(request, table).plan(signal);
    return explainRelation(
      await explainScan(scans[0]?.query ?? {}, signal),
      portable,
      outputColumns
    );
  } finally {
    detach();
  }
}
