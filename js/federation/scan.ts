// A federation's scan, from subscribing to its sources to its last report.

import type {Lifetime} from '../abort.js';
import {asJsTable} from '../arrow/describe.js';
import {type Binding, bindFeed, bindSchema} from '../source/binding.js';
import {CONSUMER_LEFT, failure} from '../source/monitor.js';
import {prepareQuery} from '../source/query.js';
import {type Run, scanTable, scanTableNow} from '../source/scan.js';
import type {ScanResult, ScanSchema} from '../table-types.js';
import {SUBJECT, plan} from './describe.js';
import {type Federation, Operation} from './plan.js';
import {readSources} from './read.js';
import {FederationReport} from './report.js';
import type {FederatedTableBatch} from './types.js';

/** What a scan is run with, besides its query. */
interface ScanContext {
  lifetimes: Lifetime[];
  cleanups?: (() => void)[];
  /** Set to the result's schema once the scan has been planned. */
  schema?: ScanSchema;
}

function cleanupOf(
  operation: Operation,
  report: FederationReport,
  running: {run?: Run}
): () => void {
  return () => {
    running.run?.end();
    operation.end();
    report.end(CONSUMER_LEFT);
  };
}

export async function* scan(
  federation: Federation,
  query: unknown,
  context: ScanContext
): AsyncGenerator<FederatedTableBatch, undefined> {
  const prepared = prepareQuery(query);
  const report = new FederationReport(prepared, federation.options.sources.length);
  const [operation, running] = [
    new Operation(federation, prepared.signal, ...context.lifetimes),
    {}
  ];
  context.cleanups?.push(cleanupOf(operation, report, running));
  let outcome = CONSUMER_LEFT;
  try {
    const planned = await plan(operation, federation);
    context.schema = scanTableNow(
      () => bindSchema(planned.schema, SUBJECT),
      prepared.portable
    ).schema;
    outcome = yield* readSources(planned, prepared.portable, operation.signal, report, running);
  } catch (error) {
    outcome = failure(error, prepared.signal);
    throw error;
  } finally {
    operation.end();
    report.end(outcome);
  }
}

/** Joins a scan's batches into one table. It stops when one of `lifetimes` ends. */
export async function queryFederation(
  federation: Federation,
  query: unknown,
  ...lifetimes: Lifetime[]
): Promise<ScanResult> {
  const context: ScanContext = {lifetimes};
  const batches = scan(federation, query, context);
  let queue: object[] | undefined;
  const awaitFeed = async (): Promise<void> => {
    const {value: batch} = await batches.next();
    // Older Arrow JS loses the row count of a table without columns.
    queue =
      batch &&
      (batch.schema.fields.length > 0 ? asJsTable(batch.data)?.batches : [{length: batch.length}]);
  };
  const feed = {next: () => (queue ? queue.shift() : null)};
  try {
    await awaitFeed();
    const bind = (): Binding => ({
      ...bindFeed(context.schema as ScanSchema, undefined, feed, SUBJECT),
      awaitFeed
    });
    return await scanTable({lifetimes: [], bind}, {});
  } finally {
    await batches.return(undefined);
  }
}
