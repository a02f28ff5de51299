/**
 * @typedef {object} Workload
 * @property {string} name
 * @property {string} title
 * @property {string} answer its key in the data's `answers.json`
 * @property {string[]} peers
 * @property {number} runs how many are timed, after one that is not
 * @property {boolean} [isCold] each run has a new browser context, and includes loading the code
 * @property {{peer: string, ratio: number, inNoMoreBytes?: boolean}} [target]
 */

/** @type {Workload[]} */
export const WORKLOADS = [
  {
    name: 'W1',
    title: 'Cold start to the first 100 remote rows',
    answer: 'first100',
    peers: ['hyparquet', 'parquet-wasm'],
    runs: 5,
    isCold: true
  },
  {
    name: 'W2',
    title: 'Numeric filter of an Arrow JS table',
    answer: 'q6',
    peers: ['hand-loop', 'duckdb'],
    runs: 41,
    target: {peer: 'hand-loop', ratio: 1.5}
  },
  {
    name: 'W3',
    title: 'IN and LIKE over an Arrow JS table',
    answer: 'like',
    peers: ['hand-loop', 'duckdb'],
    runs: 11
  },
  {
    name: 'W6',
    title: 'Decode all of a snappy file',
    answer: 'all',
    peers: ['parquet-wasm'],
    runs: 5
  },
  {
    name: 'W6z',
    title: 'Decode all of a zstd file',
    answer: 'all',
    peers: ['parquet-wasm'],
    runs: 5
  },
  {
    name: 'W7',
    title: 'Remote point lookup, all columns',
    answer: 'point',
    peers: ['hyparquet'],
    runs: 7,
    target: {peer: 'hyparquet', ratio: 1.4, inNoMoreBytes: true}
  },
  {name: 'W8', title: 'Remote numeric filter', answer: 'q6', peers: ['hyparquet'], runs: 5},
  {name: 'W9', title: 'Decode all of a CSV file', answer: 'csv', peers: ['duckdb'], runs: 5}
];
