import {openTable} from 'tablesift';

/** Opens text or bytes as a file of this name. */
export const openNamed = (content, name, options) => openTable(new File([content], name), options);

/** A cell as plain data; dates and timestamps are milliseconds. */
export const plain = (value) =>
  value?.toJSON
    ? Array.isArray(value.toJSON())
      ? [...value].map(plain)
      : Object.fromEntries(
          Object.entries(value.toJSON()).map(([key, inner]) => [key, plain(inner)])
        )
    : value;

const typeName = ({type, timezone}) => (type.type ?? type) + (timezone ? ` ${timezone}` : '');

/** Everything in a file: `{types, rows}`, by column name and in order. */
export async function readAll(content, name, options, query) {
  const {schema, data, length} = await (await openNamed(content, name, options)).query(query);
  return {
    types: Object.fromEntries(schema.fields.map((field) => [field.name, typeName(field)])),
    rows: Array.from({length}, (_, row) =>
      schema.fields.map((_, index) => plain(data.getChildAt(index).get(row)))
    )
  };
}

export const metadataOf = async (content, name, options) =>
  (await openNamed(content, name, options)).getQueryMetadata();
