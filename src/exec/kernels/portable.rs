//! The kernels in plain Rust. They define what the vector ones must do.

use arrow_buffer::BooleanBuffer;

use crate::query::Arithmetic;

/// A number that the kernels compare. Unsigned integers are passed by their bits.
pub trait Lane: Copy {
    /// For an integer: whether counting up from `low`, wrapping, meets it no later than `high`;
    /// that serves signed and unsigned alike. For a float: whether IEEE has it in `low..=high`.
    fn is_within(self, low: Self, high: Self) -> bool;

    /// Whether it orders before `other`. NaN is the greatest float, and -0 equals 0.
    fn is_less(self, other: Self, signed: bool) -> bool;
}

macro_rules! integer_lanes {
    ($($lane:ty),*) => {$(
        impl Lane for $lane {
            fn is_within(self, low: Self, high: Self) -> bool {
                self.wrapping_sub(low).cast_unsigned() <= high.wrapping_sub(low).cast_unsigned()
            }

            fn is_less(self, other: Self, signed: bool) -> bool {
                if signed { self < other } else { self.cast_unsigned() < other.cast_unsigned() }
            }
        }
    )*};
}
integer_lanes!(i8, i16, i32, i64);

macro_rules! float_lanes {
    ($($lane:ty),*) => {$(
        impl Lane for $lane {
            fn is_within(self, low: Self, high: Self) -> bool {
                low <= self && self <= high
            }

            fn is_less(self, other: Self, _signed: bool) -> bool {
                self < other || (other.is_nan() && !self.is_nan())
            }
        }
    )*};
}
float_lanes!(f32, f64);

/// [`Lane::is_within`] of each value.
pub fn within<T: Lane>(values: &[T], low: T, high: T) -> BooleanBuffer {
    BooleanBuffer::collect_bool(values.len(), |row| values[row].is_within(low, high))
}

/// [`Lane::is_less`] of each pair. The slices are equally long.
pub fn less<T: Lane>(left: &[T], right: &[T], signed: bool) -> BooleanBuffer {
    BooleanBuffer::collect_bool(left.len(), |row| left[row].is_less(right[row], signed))
}

/// `op` of each pair, as IEEE has it. The slices are equally long.
pub fn arithmetic(op: Arithmetic, left: &[f64], right: &[f64]) -> Vec<f64> {
    let results = left.iter().zip(right).map(|(left, right)| match op {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::Modulo => left % right,
    });
    results.collect()
}

/// The values in 64 bits, if all of them fit. Those of most decimals do.
pub fn narrow(values: &[i128]) -> Option<Vec<i64>> {
    values.iter().map(|value| i64::try_from(*value).ok()).collect()
}

/// Subtracts `base` from each offset, wrapping. Gives whether they then ascend from 0 or more.
pub fn rebase(offsets: &mut [i32], base: i32) -> bool {
    let (mut previous, mut ascends) = (0, true);
    for offset in offsets {
        *offset = offset.wrapping_sub(base);
        ascends &= std::mem::replace(&mut previous, *offset) <= *offset;
    }
    ascends
}

/// Whether no byte has its top bit set.
pub fn is_ascii(bytes: &[u8]) -> bool {
    bytes.is_ascii()
}
