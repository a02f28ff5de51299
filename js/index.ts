export {createScanEngine, registerScanBackend} from './engine/engine.js';
export {ScanError} from './errors.js';
export {init} from './runtime/instance.js';
export {openTable} from './source/open-table.js';
export {parseSQLPredicate} from './sql/parse-predicate.js';
export {registerStorage} from './storage/open-file.js';

export type * from './engine/types.js';
export type {ScanErrorCode} from './errors.js';
export type * from './query-types.js';
export type {InitOptions} from './runtime/assets.js';
export type * from './source/types.js';
export type * from './storage/types.js';
export type * from './table-types.js';
