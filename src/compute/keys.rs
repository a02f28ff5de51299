//! A column's values in the form in which they are ordered and told apart.

use std::borrow::Cow;
use std::cmp::Ordering;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{NullBuffer, ScalarBuffer, i256};
use arrow_schema::DataType;

use super::dictionary::decode;
use crate::error::Result;
use crate::exec::byte_cells::{ByteCells, LONG};
use crate::exec::cells::Cells;

const SIGN: u64 = 1 << 63;

pub(super) enum Values {
    /// Values of up to 64 bits, as words that order as they do.
    Words(Vec<u64>),
    Wide(ScalarBuffer<i128>),
    Widest(ScalarBuffer<i256>),
    Bytes(ByteCells),
}

/// The values of a comparable array. Equal values of one type have equal keys: so have all NaNs,
/// and both zeros.
pub struct Keys {
    pub(super) values: Values,
    pub(super) nulls: Option<NullBuffer>,
}

#[inline(always)]
fn float_word(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if value.is_nan() { u64::MAX } else { bits ^ ((bits as i64 >> 63) as u64 | SIGN) }
}

impl Keys {
    /// The keys of an array, which may be a dictionary.
    pub fn of(array: &ArrayRef) -> Result<Self> {
        let array = decode(array)?;
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        if *array.data_type() == DataType::Null {
            return Ok(Self { values: Values::Words(vec![0; array.len()]), nulls });
        }
        let values = match Cells::of(&array)? {
            Cells::Booleans(values) => Values::Words(values.iter().map(u64::from).collect()),
            Cells::Integers { lanes, signed } => {
                let bias = if signed { SIGN } else { 0 };
                Values::Words(
                    lanes.widen(signed).iter().map(|value| *value as u64 ^ bias).collect(),
                )
            }
            Cells::Singles(values) => {
                Values::Words(values.iter().map(|value| float_word((*value).into())).collect())
            }
            Cells::Doubles(values) => {
                Values::Words(values.iter().map(|value| float_word(*value)).collect())
            }
            Cells::Wide(values) => Values::Wide(values),
            Cells::Widest(values) => Values::Widest(values),
            Cells::Bytes(cells) => Values::Bytes(cells),
        };
        Ok(Self { values, nulls })
    }

    /// Whether the row has no value.
    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// For each of its `rows` rows, a word that orders as the value does, except that different
    /// values may share one.
    pub fn ranks(&self, rows: usize) -> Cow<'_, [u64]> {
        let clamped = |value: i128| value.clamp(i64::MIN.into(), i64::MAX.into()) as u64 ^ SIGN;
        let widest = |value: &i256| {
            value.to_i128().map_or(if value.is_negative() { 0 } else { u64::MAX }, clamped)
        };
        Cow::Owned(match &self.values {
            Values::Words(words) => return Cow::Borrowed(words),
            Values::Wide(values) => values.iter().map(|value| clamped(*value)).collect(),
            Values::Widest(values) => values.iter().map(widest).collect(),
            Values::Bytes(cells) => cells.words(0..rows).into_iter().map(u64::swap_bytes).collect(),
        })
    }

    /// Whether only one value has this rank. The two extremes are left for nulls to share.
    #[inline(always)]
    pub fn is_exact(&self, rank: u64) -> bool {
        let is_long = matches!(self.values, Values::Bytes(_)) && rank & 0xFF == LONG;
        rank != 0 && rank != u64::MAX && !is_long
    }

    /// Orders a value against one of another array of the same type. Neither is null.
    pub fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        match (&self.values, &other.values) {
            (Values::Wide(ours), Values::Wide(theirs)) => ours[row].cmp(&theirs[other_row]),
            (Values::Widest(ours), Values::Widest(theirs)) => ours[row].cmp(&theirs[other_row]),
            (Values::Bytes(ours), Values::Bytes(theirs)) => {
                ours.get(row).cmp(theirs.get(other_row))
            }
            (Values::Words(ours), Values::Words(theirs)) => ours[row].cmp(&theirs[other_row]),
            _ => Ordering::Equal,
        }
    }
}
