import {Lifetime} from '../abort.js';
import {ScanError} from '../errors.js';
import {federations} from '../federation/plan.js';
import {queryFederation} from '../federation/scan.js';
import {init} from '../runtime/core.js';
import {type Binding, asMemoryTable, bindTable} from '../source/binding.js';
import {makeExplain, planColumns} from '../source/explain.js';
import {IN_MEMORY} from '../source/metadata.js';
import {prepareQuery} from '../source/query.js';
import {type Scannable, scanTable, scanTableNow} from '../source/scan.js';
import {BuiltInTable} from '../source/table.js';
import {bindThirdParty, describeThirdParty, isSource} from '../source/third-party.js';
import type {ScanBackend} from './types.js';

function bindInput(input: unknown): Binding {
  const table = asMemoryTable(input);
  if (table) return bindTable(table);
  const advice = isSource(input)
    ? 'a source needs queryAsync'
    : 'open a file or a URL with openTable';
  throw new ScanError(
    'INVALID_QUERY',
    `expected an Arrow table, a result or Arrow IPC bytes; ${advice}`
  );
}

function asScannable(input: unknown, lifetime: Lifetime): Scannable {
  if (input instanceof BuiltInTable) return BuiltInTable.scannable(input, lifetime);
  return {
    lifetimes: [lifetime],
    bind: async (query, signal) =>
      isSource(input)
        ? bindThirdParty(await describeThirdParty(input, signal), query, signal)
        : bindInput(input)
  };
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
      return federation
        ? queryFederation(federation, query, lifetime)
        : scanTable(asScannable(input, lifetime), query);
    },
    explain(table, query) {
      const {portable, signal} = prepareQuery(query);
      const binding = bindInput(table);
      try {
        return makeExplain(planColumns(binding, portable, signal), portable, IN_MEMORY);
      } finally {
        binding.release();
      }
    },
    close() {
      lifetime.end(new ScanError('CLOSED', 'the engine has been closed'));
    }
  };
}
