import {Lifetime} from '../abort.js';
import {ScanError} from '../errors.js';
import {federations} from '../federation/plan.js';
import {queryFederation} from '../federation/scan.js';
import type {ScanExplain} from '../query-types.js';
import {planNow} from '../relation/bind.js';
import {explainRelation} from '../relation/explain.js';
import {isRelational} from '../relation/request.js';
import {init} from '../runtime/core.js';
import {bindInput} from '../source/binding.js';
import {makeExplain, planColumns} from '../source/explain.js';
import {IN_MEMORY} from '../source/metadata.js';
import {type PortableQuery, prepareQuery} from '../source/query.js';
import {scanTable, scanTableNow} from '../source/scan.js';
import {asScannable} from '../source/scannable.js';
import type {ScanBackend} from './types.js';

function explainTable(table: unknown, query: unknown): ScanExplain {
  const {portable, request, signal} = prepareQuery(query);
  const explainScan = (scan: PortableQuery): ScanExplain => {
    const binding = bindInput(table);
    try {
      return makeExplain(planColumns(binding, scan, signal), scan, IN_MEMORY);
    } finally {
      binding.release();
    }
  };
  if (!request) return explainScan(portable);
  return planNow(
    request,
    () => bindInput(table),
    ({scans, outputColumns}, inputs) => {
      for (const {binding} of inputs) binding.release();
      return explainRelation(explainScan(scans[0]?.query ?? {}), portable, outputColumns);
    }
  );
}

/** The built-in backend, which runs on the calling thread. */
export async function createArrowBackend(): Promise<Required<ScanBackend>> {
  await init();
  const lifetime = new Lifetime();
  return {
    name: 'arrow',
    query: (table, query) => scanTableNow(() => bindInput(table), query),
    queryAsync: (input, query) => {
      const federation = federations.get(input);
      return federation && !isRelational(query)
        ? queryFederation(federation, query, lifetime)
        : scanTable(asScannable(input, lifetime), query);
    },
    explain: explainTable,
    close() {
      lifetime.end(new ScanError('CLOSED', 'the engine has been closed'));
    }
  };
}
