// Exact values out of Arrow JS buffers, as JSON. Arrow JS's own getters round some of them.

import {Type, util} from 'apache-arrow';

const NANOS_PER_DAY = 86_400_000_000_000n;
const NANOS_PER_UNIT = [1_000_000_000n, 1_000_000n, 1000n, 1n];

export const integer = (value) =>
  Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
export const float = (value) => (Number.isFinite(value) ? value : String(value));

export function decimal(unscaled, scale) {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  const sign = unscaled < 0n ? '-' : '';
  return scale > 0 ? `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}` : sign + digits;
}

function day(days) {
  // The calendar repeats every 400 years, which brings any day within a Date's range.
  const cycles = Math.floor(Number(days) / 146_097);
  const text = new Date((Number(days) - cycles * 146_097) * 86_400_000).toISOString();
  return String(Number(text.slice(0, 4)) + cycles * 400).padStart(4, '0') + text.slice(4, 10);
}

export function time(count, unit) {
  const nanos = BigInt(count) * NANOS_PER_UNIT[unit];
  const seconds = nanos / 1_000_000_000n;
  const parts = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n];
  const fraction = String(nanos % 1_000_000_000n).padStart(9, '0');
  return `${parts.map((part) => String(part).padStart(2, '0')).join(':')}.${fraction}`;
}

export function timestamp(count, unit) {
  const nanos = BigInt(count) * NANOS_PER_UNIT[unit];
  const inDay = ((nanos % NANOS_PER_DAY) + NANOS_PER_DAY) % NANOS_PER_DAY;
  return `${day((nanos - inDay) / NANOS_PER_DAY)}T${time(inDay, 3)}`;
}

export function date(count, isMilliseconds) {
  return isMilliseconds ? timestamp(count, 1).replace('T00:00:00.000000000', '') : day(count);
}

function cell(data, row) {
  const {type, values, valueOffsets, children} = data;
  const bytes = (start, end) =>
    Buffer.from(values.buffer, values.byteOffset + Number(start), Number(end) - Number(start));
  const items = (start, end) =>
    Array.from({length: end - start}, (_, index) => cell(children[0], start + index));
  if (type.typeId === Type.Union) {
    return cell(
      children[type.typeIdToChildIndex[data.typeIds[row]]],
      type.mode ? valueOffsets[row] : row
    );
  }
  if (type.typeId === Type.Null || !data.getValid(row)) return null;
  switch (type.typeId) {
    case Type.Bool:
      return !!(values[(data.offset + row) >> 3] & (1 << ((data.offset + row) % 8)));
    case Type.Int:
    case Type.Duration:
      return integer(values[row]);
    case Type.Float:
      return float(type.precision ? values[row] : util.uint16ToFloat64(values[row]));
    case Type.Decimal: {
      const width = type.bitWidth / 8;
      const digits = Buffer.from(bytes(row * width, (row + 1) * width))
        .reverse()
        .toString('hex');
      return decimal(BigInt.asIntN(type.bitWidth, BigInt(`0x${digits}`)), type.scale);
    }
    case Type.Date:
      return date(values[row], type.unit === 1);
    case Type.Time:
      return time(values[row], type.unit);
    case Type.Timestamp:
      return timestamp(values[row], type.unit);
    case Type.Interval: {
      const stored = bytes(row * (4 << type.unit), (row + 1) * (4 << type.unit));
      if (type.unit === 0) return stored.readInt32LE(0);
      const parts = [stored.readInt32LE(0), stored.readInt32LE(4)];
      return type.unit === 1 ? parts : [...parts, integer(stored.readBigInt64LE(8))];
    }
    case Type.Utf8:
    case Type.LargeUtf8:
      return bytes(valueOffsets[row], valueOffsets[row + 1]).toString();
    case Type.Binary:
    case Type.LargeBinary:
      return bytes(valueOffsets[row], valueOffsets[row + 1]).toString('hex');
    case Type.FixedSizeBinary:
      return bytes(row * type.byteWidth, (row + 1) * type.byteWidth).toString('hex');
    case Type.List:
      return items(valueOffsets[row], valueOffsets[row + 1]);
    case Type.FixedSizeList:
      return items(row * type.listSize, (row + 1) * type.listSize);
    case Type.Map:
      return items(valueOffsets[row], valueOffsets[row + 1]).map(Object.values);
    case Type.Struct:
      return struct(
        type.children,
        children.map((child) => cell(child, row))
      );
    case Type.Dictionary:
      return cell(data.dictionary.data[0], Number(values[row]));
    default:
      throw new Error(`a result holds the type ${type}`);
  }
}

/** An object, or an array if names are repeated. */
export function struct(fields, values) {
  const object = Object.fromEntries(fields.map(({name}, index) => [name, values[index]]));
  return Object.keys(object).length === fields.length ? object : values;
}

/** The rows of an Arrow JS table, each an array. */
export function rowsOf(table) {
  return table.batches.flatMap(({data}) =>
    Array.from({length: data.length}, (_, row) => data.children.map((child) => cell(child, row)))
  );
}
