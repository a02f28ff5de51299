// Showing Arrow values as text, without losing digits on the way.

import {DataType, type Vector} from 'apache-arrow';

const FRACTION_DIGITS = [0, 3, 6, 9];

function scaled(unscaled: string, scale: number): string {
  if (scale <= 0) return unscaled + '0'.repeat(-scale);
  const digits = unscaled.replace('-', '').padStart(scale + 1, '0');
  return `${unscaled.startsWith('-') ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The ISO text of a count of ten-to-the-minus-`digits` seconds since 1970. */
function instant(count: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((count % perSecond) + perSecond) % perSecond;
  const date = new Date(Number((count - fraction) / perSecond) * 1000);
  if (Number.isNaN(date.getTime())) return `${scaled(String(count), digits)} s`;
  return (
    date.toISOString().slice(0, -5) + (fraction ? `.${String(fraction).padStart(digits, '0')}` : '')
  );
}

/** The text of one cell, or `null`. */
export function cellText(column: Vector<DataType>, row: number): string | null {
  const cell = column.slice(row, row + 1);
  const [data, {type}] = [cell.data[0], column];
  if (!data || !cell.isValid(0)) return null;
  const stored = (): bigint => BigInt((data.values as ArrayLike<number | bigint>)[0] ?? 0);
  if (DataType.isDictionary(type) && data.dictionary)
    return cellText(data.dictionary as Vector<DataType>, Number(stored()));
  if (DataType.isTimestamp(type))
    return instant(stored(), FRACTION_DIGITS[type.unit] ?? 0) + (type.timezone ? 'Z' : '');
  if (DataType.isTime(type)) return instant(stored(), FRACTION_DIGITS[type.unit] ?? 0).slice(11);

  const value: unknown = cell.get(0);
  if (value === null) return null;
  const all = (items: Vector<DataType>): string[] =>
    Array.from({length: items.length}, (_, index) => cellText(items, index) ?? 'null');
  if (DataType.isDate(type)) return instant(BigInt(value as number), 3).replace(/T.*/, '');
  if (DataType.isDecimal(type)) return scaled((value as Uint32Array).toString(), type.scale);
  if (DataType.isList(type) || DataType.isFixedSizeList(type))
    return `[${all(value as Vector<DataType>).join(', ')}]`;
  if (DataType.isStruct(type)) {
    const fields = type.children.map(
      ({name}, index) => `${name}: ${all(cell.getChildAt(index) as Vector<DataType>).join()}`
    );
    return `{${fields.join(', ')}}`;
  }
  if (value instanceof Uint8Array)
    return Array.from(value, (byte) => byte.toString(16).padStart(2, '0')).join('');
  return (value as string | number).toString();
}
