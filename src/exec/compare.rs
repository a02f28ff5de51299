//! Comparing one column with another.

use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, i256};

use super::cells::{Cells, Lanes};
use super::condition::test_rows;
use super::kernels::{self, Lane};
use crate::error::{Result, error};
use crate::query::{Comparison, Domain, Scalar, compare_floats};

/// One side of a comparison.
struct Side {
    cells: Cells,
    domain: Domain,
    /// For a dictionary, the position in `cells` of each row.
    keys: Option<Vec<usize>>,
}

impl Side {
    fn new(array: &ArrayRef) -> Result<Self> {
        let dictionary = array.as_any_dictionary_opt();
        let values = dictionary.map_or(array, |dictionary| dictionary.values());
        let domain = Domain::of(values.data_type());
        Ok(Self {
            cells: Cells::of(values)?,
            domain: domain.ok_or_else(|| error!(Internal, "a column cannot be compared"))?,
            keys: dictionary.map(|dictionary| dictionary.normalized_keys()),
        })
    }

    fn position(&self, row: usize) -> usize {
        self.keys.as_ref().map_or(row, |keys| keys[row])
    }

    /// The value of a row; times are in nanoseconds.
    fn value(&self, row: usize) -> Scalar {
        match (self.cells.scalar(self.position(row)), self.domain) {
            (
                Scalar::Integer(count),
                Domain::Instant(unit) | Domain::TimeOfDay(unit) | Domain::Duration(unit),
            ) => Scalar::integer(count.as_i128() * i128::from(unit)),
            (value, _) => value,
        }
    }

    fn scale(&self) -> i32 {
        match self.domain {
            Domain::Decimal { scale } => scale.into(),
            _ => 0,
        }
    }
}

/// Which rows satisfy `left op right`. Only the bits that are set in `wanted` have meaning, and
/// at least one is set, for a row in which neither side is null.
pub fn compare_columns(
    left: &ArrayRef,
    op: Comparison,
    right: &ArrayRef,
    wanted: &BooleanBuffer,
) -> Result<BooleanBuffer> {
    let (left, right) = (Side::new(left)?, Side::new(right)?);
    Ok(with_kernel(&left, op, &right)
        .unwrap_or_else(|| test_rows(wanted, |row| op.accepts(order(&left, &right, row)))))
}

fn with_kernel(left: &Side, op: Comparison, right: &Side) -> Option<BooleanBuffer> {
    if left.domain != right.domain || left.keys.is_some() || right.keys.is_some() {
        return None;
    }
    Some(match (&left.cells, &right.cells) {
        (Cells::Singles(left), Cells::Singles(right)) => from_less(left, op, right, true),
        (Cells::Doubles(left), Cells::Doubles(right)) => from_less(left, op, right, true),
        (
            Cells::Integers { lanes: left, signed },
            Cells::Integers { lanes: right, signed: other },
        ) if signed == other => match (left, right) {
            (Lanes::Of8(left), Lanes::Of8(right)) => from_less(left, op, right, *signed),
            (Lanes::Of16(left), Lanes::Of16(right)) => from_less(left, op, right, *signed),
            (Lanes::Of32(left), Lanes::Of32(right)) => from_less(left, op, right, *signed),
            (Lanes::Of64(left), Lanes::Of64(right)) => from_less(left, op, right, *signed),
            _ => return None,
        },
        _ => return None,
    })
}

fn from_less<T: Lane>(left: &[T], op: Comparison, right: &[T], signed: bool) -> BooleanBuffer {
    let less = || kernels::less(left, right, signed);
    let greater = || kernels::less(right, left, signed);
    match op {
        Comparison::Less => less(),
        Comparison::Greater => greater(),
        Comparison::GreaterOrEqual => !&less(),
        Comparison::LessOrEqual => !&greater(),
        Comparison::NotEqual => &less() | &greater(),
        Comparison::Equal => !&(&less() | &greater()),
    }
}

fn order(left: &Side, right: &Side, row: usize) -> Ordering {
    if let (Cells::Bytes(first), Cells::Bytes(second)) = (&left.cells, &right.cells) {
        return first.get(left.position(row)).cmp(second.get(right.position(row)));
    }
    match (left.value(row), right.value(row)) {
        (Scalar::Integer(first), Scalar::Integer(second)) => match right.scale() - left.scale() {
            0 => first.cmp(&second),
            shift @ 1.. => order_shifted(first, shift, second),
            shift => order_shifted(second, -shift, first).reverse(),
        },
        (Scalar::Integer(exact), Scalar::Float(float)) => order_with_float(exact, left, float),
        (Scalar::Float(float), Scalar::Integer(exact)) => {
            order_with_float(exact, right, float).reverse()
        }
        (first, second) => first.cmp(&second),
    }
}

/// Orders `value` times ten to the `shift` against `other`.
fn order_shifted(value: i256, shift: i32, other: i256) -> Ordering {
    match (0..shift).try_fold(value, |value, _| value.checked_mul(i256::from_i128(10))) {
        Some(shifted) => shifted.cmp(&other),
        None => value.cmp(&i256::ZERO),
    }
}

/// An integer is compared exactly. A decimal is read as its nearest double, so 0.1 equals 0.1.
fn order_with_float(exact: i256, side: &Side, float: f64) -> Ordering {
    if side.domain == Domain::Integer {
        let integer = exact.as_i128();
        return compare_floats(integer as f64, float).then_with(|| integer.cmp(&(float as i128)));
    }
    let nearest = format!("{exact}e{}", -side.scale()).parse();
    compare_floats(nearest.unwrap_or(f64::NAN), float)
}
