//! Arithmetic on two columns of one layout.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, NullBuffer, i256};
use arrow_schema::DataType;

use super::array_of;
use super::numbers::{does_not_fit, exact_value, range_of};
use crate::error::{Result, fail};
use crate::exec::cells::{Cells, Lanes};
use crate::exec::kernels;
use crate::query::Arithmetic::{self, *};

/// The product, if it plainly fits. Wasm has no instruction for an overflow check.
#[inline(always)]
fn small_product(left: i64, right: i64) -> Option<i64> {
    let spare_bits = left.unsigned_abs().leading_zeros() + right.unsigned_abs().leading_zeros();
    (spare_bits > 64).then_some(left.wrapping_mul(right))
}

/// `op` in 64 bits, if its operands and its result plainly fit.
#[inline(always)]
fn narrowly(op: Arithmetic, left: i128, right: i128) -> Option<i64> {
    let (first, second) = (left as i64, right as i64);
    if i128::from(first) != left || i128::from(second) != right {
        return None;
    }
    match op {
        Add => first.checked_add(second),
        Subtract => first.checked_sub(second),
        Multiply => small_product(first, second),
        Divide | Modulo => None,
    }
}

#[inline(never)]
fn widely(op: Arithmetic, left: i128, right: i128, greatest: i128) -> Option<i128> {
    let value = match op {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        Divide | Modulo => left.checked_rem(right),
    };
    value.filter(|value| (-greatest..=greatest).contains(value))
}

fn non_zero(cells: &Cells, rows: usize) -> NullBuffer {
    NullBuffer::new(match cells {
        Cells::Doubles(values) => !&kernels::within(values, 0.0, 0.0),
        _ => BooleanBuffer::collect_bool(rows, |row| exact_value(cells, row) != i256::ZERO),
    })
}

/// `left op right` as `result`, whose layout they share. A null or a zero divisor gives null.
/// Decimals are taken as their unscaled digits.
pub fn apply(
    op: Arithmetic,
    left: &ArrayRef,
    right: &ArrayRef,
    result: &DataType,
) -> Result<ArrayRef> {
    let (rows, mut nulls) = (left.len(), NullBuffer::union(left.nulls(), right.nulls()));
    let (left, right) = (Cells::of(left)?, Cells::of(right)?);
    if matches!(op, Divide | Modulo) {
        nulls = NullBuffer::union(nulls.as_ref(), Some(&non_zero(&right, rows)));
    }
    let (least, greatest) = range_of(result);
    // A macro, because closures are not inlined when building for size.
    macro_rules! checked {
        ($left:expr, $right:expr, |$first:ident, $second:ident| $value:expr) => {{
            let mut values = vec![Default::default(); rows];
            let pairs = $left.iter().zip($right.iter());
            for (row, (output, (&$first, &$second))) in values.iter_mut().zip(pairs).enumerate() {
                match $value {
                    Some(value) => *output = value,
                    None if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => {}
                    None => return Err(does_not_fit(result)),
                }
            }
            values
        }};
    }
    match (&left, &right) {
        (Cells::Doubles(left), Cells::Doubles(right)) => {
            array_of(result, kernels::arithmetic(op, left, right), nulls)
        }
        (
            Cells::Integers { lanes: Lanes::Of64(left), .. },
            Cells::Integers { lanes: Lanes::Of64(right), .. },
        ) => {
            let values: Vec<i64> = checked!(left, right, |first, second| match op {
                Add => first.checked_add(second),
                Subtract => first.checked_sub(second),
                Multiply => small_product(first, second).or_else(|| first.checked_mul(second)),
                Divide | Modulo => (second != 0).then(|| first.wrapping_rem(second)),
            });
            array_of(result, values, nulls)
        }
        (Cells::Wide(left), Cells::Wide(right)) => {
            let greatest = greatest.as_i128();
            // A type of under 19 digits is wide enough for any result of its operands' types.
            let values: Vec<i128> =
                checked!(left, right, |first, second| match narrowly(op, first, second) {
                    Some(value) => Some(value.into()),
                    None => widely(op, first, second, greatest),
                });
            array_of(result, values, nulls)
        }
        (Cells::Widest(left), Cells::Widest(right)) => {
            let values: Vec<i256> = checked!(left, right, |first, second| match op {
                Add => first.checked_add(second),
                Subtract => first.checked_sub(second),
                Multiply => first.checked_mul(second),
                Divide | Modulo => first.checked_rem(second),
            }
            .filter(|value| (least..=greatest).contains(value)));
            array_of(result, values, nulls)
        }
        _ => fail!(Internal, "the operands of {} differ in layout", op.name()),
    }
}
