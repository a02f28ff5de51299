// What every peer's page has in common.

import {type Table, tableFromIPC} from 'apache-arrow';

/** A result's row count, and its sum of `l_extendedprice`. */
export type Digest = [rows: number, sum: number];

export interface Setting {
  /** The data over a fast link, for loading it beforehand. */
  local: string;
  /** The data over the slow link. */
  remote: string;
  /** The order to look up. */
  key: number;
}

/** Does what is not timed, and gives the function that is. */
export type Preparation = (
  setting: Setting
) => Promise<() => Digest | Promise<Digest>> | (() => Promise<Digest>);

export const OUTPUT = ['l_orderkey', 'l_extendedprice', 'l_discount'];
export const Q6 =
  "l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' AND l_discount >= 0.05 AND l_discount <= 0.07 AND l_quantity < 24";
export const LIKE = "l_shipmode IN ('AIR', 'MAIL') AND l_comment LIKE '%special%'";

export async function loadBytes({local}: Setting, name: string): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await (await fetch(`${local}/${name}`)).arrayBuffer());
}

export async function loadTable(setting: Setting): Promise<Table> {
  return tableFromIPC(await loadBytes(setting, 'lineitem.arrow'));
}

export function digestTable(table: {
  numRows: number;
  getChild(name: string): {data: readonly {values: unknown; length: number}[]} | null;
}): Digest {
  let sum = 0;
  for (const {values, length} of table.getChild('l_extendedprice')?.data ?? []) {
    for (let row = 0; row < length; row++) sum += (values as Float64Array)[row] as number;
  }
  return [table.numRows, sum];
}

/** Offers a peer's workloads to the harness. */
export function offer(workloads: Record<string, Preparation>): void {
  let timed: Awaited<ReturnType<Preparation>>;
  Object.assign(globalThis, {
    async prepare(workload: string, setting: Setting) {
      timed = await (workloads[workload] as Preparation)(setting);
    },
    async measure() {
      const start = performance.now();
      const digest = await timed();
      return {digest, start, end: performance.now()};
    }
  });
}
