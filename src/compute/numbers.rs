//! Moving numbers between types, exactly or with an error.

use arrow_array::{Array, ArrayRef, new_null_array};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer, i256};
use arrow_schema::DataType as T;

use super::dictionary::decode;
use super::{array_of, fixed_width};
use crate::error::{Result, ScanError, error, fail};
use crate::exec::cells::Cells;
use crate::query::portable_schema::describe_type;
use crate::query::types::value_type;
use crate::query::{Domain, Scalar};

/// The most digits of a 128-bit decimal.
pub const WIDE_DIGITS: i32 = 38;
/// The most digits of a 256-bit decimal.
pub const WIDEST_DIGITS: i32 = 76;

/// How many digits an exact type has before its point, and after it.
pub fn digits(data_type: &T) -> Option<(i32, i32)> {
    Some(match *value_type(data_type) {
        T::Null | T::Int8 | T::UInt8 => (3, 0),
        T::Int16 | T::UInt16 => (5, 0),
        T::Int32 | T::UInt32 => (10, 0),
        T::Int64 => (19, 0),
        T::UInt64 => (20, 0),
        T::Decimal128(precision, scale) | T::Decimal256(precision, scale) => {
            (i32::from(precision) - i32::from(scale), scale.into())
        }
        _ => return None,
    })
}

/// The decimal type of these digits, or of as many of them as its width has.
pub fn decimal_type(whole: i32, scale: i32, is_widest: bool) -> T {
    let most = if is_widest { WIDEST_DIGITS } else { WIDE_DIGITS };
    let precision = (whole + scale).max(scale).clamp(1, most) as u8;
    if is_widest {
        T::Decimal256(precision, scale as i8)
    } else {
        T::Decimal128(precision, scale as i8)
    }
}

/// The type that two numeric types meet in: a float if either is one, else one that holds both.
pub fn common_type(left: &T, right: &T) -> Option<T> {
    let both = [left, right].map(value_type);
    if !both.iter().all(|side| side.is_numeric()) {
        return None;
    }
    let [Some(left), Some(right)] = both.map(digits) else { return Some(T::Float64) };
    let (whole, scale) = (left.0.max(right.0), left.1.max(right.1));
    Some(if both.iter().all(|side| side.is_integer()) && whole < 20 {
        T::Int64
    } else {
        decimal_type(whole, scale, whole + scale > WIDE_DIGITS)
    })
}

/// Of a date and a timestamp, or two timestamps of one zone, the type with the smaller unit.
pub fn finer_instant(left: &T, right: &T) -> Option<T> {
    let rank = |side: &T| match Domain::of(side)? {
        Domain::Instant(unit) => Some((unit, !matches!(side, T::Timestamp(..)))),
        _ => None,
    };
    match (left, right) {
        (T::Timestamp(_, zone), T::Timestamp(_, other)) if zone != other => None,
        _ => Some(if rank(left)? <= rank(right)? { left } else { right }.clone()),
    }
}

pub fn power_of_ten(exponent: i32) -> Option<i256> {
    (0..exponent).try_fold(i256::ONE, |power, _| power.checked_mul(i256::from_i128(10)))
}

pub fn does_not_fit(data_type: &T) -> ScanError {
    error!(Overflow, "a value does not fit {}", describe_type(data_type))
}

/// The least and the greatest unscaled value of an exact type.
pub fn range_of(data_type: &T) -> (i256, i256) {
    match data_type {
        T::Decimal128(precision, _) | T::Decimal256(precision, _) => {
            let greatest = power_of_ten((*precision).into()).unwrap_or(i256::MAX) - i256::ONE;
            (-greatest, greatest)
        }
        T::UInt64 => (i256::ZERO, i256::from_i128(u64::MAX.into())),
        _ => (i256::from_i128(i64::MIN.into()), i256::from_i128(i64::MAX.into())),
    }
}

/// The double nearest to `value` times ten to the minus `scale`.
pub fn nearest_float(value: i256, scale: i32) -> f64 {
    const POWERS: [f64; 19] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18,
    ];
    let small = value.to_i128().filter(|value| value.unsigned_abs() <= 1 << 53);
    match (small, POWERS.get(scale as usize)) {
        // Both are exact as doubles, so the division rounds once.
        (Some(small), Some(power)) => small as i64 as f64 / power,
        _ => format!("{value}e{}", -scale).parse().unwrap_or(f64::NAN),
    }
}

/// The unscaled value of an exact cell.
pub fn exact_value(cells: &Cells, row: usize) -> i256 {
    match cells.scalar(row) {
        Scalar::Integer(value) => value,
        _ => i256::ZERO,
    }
}

/// The same numbers as float64, int64, uint64, or a decimal of no smaller scale; or the same
/// instants in a finer unit.
pub fn convert(array: &ArrayRef, to: &T) -> Result<ArrayRef> {
    let array = decode(array)?;
    let (from, rows, nulls) = (array.data_type(), array.len(), array.nulls().cloned());
    if from == to {
        return Ok(array);
    } else if *from == T::Null {
        return Ok(new_null_array(to, rows));
    } else if let (Some(Domain::Instant(unit)), Some(Domain::Instant(finer))) =
        (Domain::of(from), Domain::of(to))
    {
        return rescale(&array, i256::from_i128((unit / finer).into()), to);
    }
    let cells = Cells::of(&array)?;
    let [(whole, scale), (to_whole, to_scale)] =
        [from, to].map(|side| digits(side).unwrap_or((0, 0)));
    match (&cells, to) {
        (Cells::Singles(values), T::Float64) => {
            array_of::<f64>(to, values.iter().map(|value| (*value).into()).collect(), nulls)
        }
        (Cells::Integers { lanes, signed }, T::Float64) if *from != T::UInt64 => {
            array_of(to, lanes.widen(*signed).iter().map(|value| *value as f64).collect(), nulls)
        }
        (_, T::Float64) => {
            let floats = (0..rows).map(|row| nearest_float(exact_value(&cells, row), scale));
            array_of(to, floats.collect(), nulls)
        }
        (Cells::Integers { lanes, signed }, T::Int64) if *from != T::UInt64 => {
            fixed_width(to, rows, lanes.widen(*signed).into_inner(), nulls)
        }
        (Cells::Wide(values), T::Decimal128(..)) if scale == to_scale && whole <= to_whole => {
            fixed_width(to, rows, values.inner().clone(), nulls)
        }
        (Cells::Integers { lanes, signed }, T::Decimal128(..)) if whole <= to_whole => {
            let factor = 10_i128.pow(to_scale as u32);
            array_of(to, (0..rows).map(|row| lanes.get(row, *signed) * factor).collect(), nulls)
        }
        _ => rescale(&array, power_of_ten(to_scale - scale).ok_or_else(|| does_not_fit(to))?, to),
    }
}

/// Exact values times `factor`, as `to`.
fn rescale(array: &ArrayRef, factor: i256, to: &T) -> Result<ArrayRef> {
    let (cells, (least, greatest)) = (Cells::of(array)?, range_of(to));
    let width = to.primitive_width().unwrap_or(0);
    let mut bytes = vec![0_u8; array.len() * width];
    for (row, output) in bytes.chunks_mut(width).enumerate().filter(|(row, _)| array.is_valid(*row))
    {
        let value = exact_value(&cells, row);
        let value = if factor == i256::ONE { Some(value) } else { value.checked_mul(factor) };
        let Some(value) = value.filter(|value| (least..=greatest).contains(value)) else {
            return Err(does_not_fit(to));
        };
        output.copy_from_slice(&value.to_le_bytes()[..width]);
    }
    fixed_width(to, array.len(), ScalarBuffer::from(bytes).into_inner(), array.nulls().cloned())
}

/// Dates, times, durations or intervals as counts of nanoseconds.
pub fn in_nanoseconds(array: &ArrayRef) -> Result<ArrayRef> {
    let array = decode(array)?;
    let unit = match Domain::of(array.data_type()) {
        Some(Domain::Instant(unit) | Domain::TimeOfDay(unit) | Domain::Duration(unit)) => unit,
        Some(Domain::Interval) => 1,
        _ => fail!(Internal, "{} is not a time", describe_type(array.data_type())),
    };
    rescale(&array, i256::from_i128(unit.into()), &decimal_type(WIDE_DIGITS, 0, false))
}

/// Numbers as float64, and null for an integer that no double equals.
pub fn exact_floats(array: &ArrayRef) -> Result<ArrayRef> {
    let array = decode(array)?;
    let floats = convert(&array, &T::Float64)?;
    let (Cells::Integers { lanes, signed }, Cells::Doubles(values)) =
        (Cells::of(&array)?, Cells::of(&floats)?)
    else {
        return Ok(floats);
    };
    let is_exact = |row| array.is_valid(row) && values[row] as i128 == lanes.get(row, signed);
    let nulls = NullBuffer::new(BooleanBuffer::collect_bool(array.len(), is_exact));
    fixed_width(&T::Float64, array.len(), values.into_inner(), Some(nulls))
}
