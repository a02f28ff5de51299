import type {TableQueryCapabilities} from '../query-types.js';
import type {ScanField} from '../table-types.js';
import type {Binding} from './binding.js';
import type {ScanColumnMetadata, ScanQueryMetadata} from './types.js';

/** The shared executor does all the work on a table in memory. */
export const IN_MEMORY: TableQueryCapabilities = Object.freeze({
  projection: 'residual',
  predicate: 'residual',
  limit: 'residual',
  streaming: false,
  cancellation: true
});

const PUSHED_DOWN: Partial<Record<string, Partial<TableQueryCapabilities>>> = {
  parquet: {projection: 'pushdown', predicate: 'pushdown+residual', limit: 'pushdown'},
  arrow: {projection: 'pushdown', limit: 'pushdown+residual'}
};

export function capabilitiesOf({description}: Binding): TableQueryCapabilities {
  return {...IN_MEMORY, streaming: true, ...PUSHED_DOWN[description.sourceType]};
}

/** Freezes plain data all the way down. */
export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null)
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

function describeColumn({name, type, nullable, metadata = {}}: ScanField): ScanColumnMetadata {
  const {title, description} = metadata;
  return {
    name,
    type,
    nullable: nullable !== false,
    role: 'attribute',
    ...(title && {title}),
    ...(description && {description}),
    metadata
  };
}

export function describeSource(binding: Binding): ScanQueryMetadata {
  const {description, file} = binding;
  const {sourceType, schema, rowCount} = description;
  return deepFreeze({
    sourceType,
    ...(file && !file.readNow && {name: file.name}),
    queryType: 'table',
    execution: {status: 'supported', method: 'read'},
    schema,
    columns: schema.fields.map(describeColumn),
    capabilities: {
      table: capabilitiesOf(binding),
      bounds: 'unsupported',
      levelOfDetail: 'unsupported'
    },
    statistics: {...(rowCount !== undefined && {rowCount}), ...(file && {byteLength: file.size})}
  });
}
