//! Each group's sum of a column.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_buffer::{NullBuffer, ScalarBuffer, i256};
use arrow_schema::DataType as T;

use super::dictionary::decode;
use super::numbers::{WIDEST_DIGITS, convert, decimal_type, digits, does_not_fit, nearest_float};
use super::{array_of, null_rows};
use crate::error::{Result, fail};
use crate::exec::cells::{Cells, Lanes};
use crate::query::types::value_type;

/// Running sums. Floats are added in row order; integers and decimals exactly.
pub struct Sums {
    input: T,
    floats: Vec<f64>,
    exact: Vec<i64>,
    /// What `exact` could not hold. It stays empty until that happens.
    spilled: Vec<i256>,
}

impl Sums {
    /// For a column of numbers, or of nulls alone.
    pub fn new(input: &T) -> Option<Self> {
        let input = value_type(input).clone();
        let is_numeric = input.is_numeric() || input == T::Null;
        is_numeric.then(|| Self {
            input,
            floats: Vec::new(),
            exact: Vec::new(),
            spilled: Vec::new(),
        })
    }

    /// The type of a sum.
    pub fn data_type(&self) -> T {
        match self.input {
            T::UInt64 => T::UInt64,
            T::Decimal128(_, scale) => T::Decimal128(38, scale),
            T::Decimal256(_, scale) => T::Decimal256(76, scale),
            _ if self.input.is_floating() => T::Float64,
            _ => T::Int64,
        }
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        (self.floats.len() + self.exact.len()) * 8 + self.spilled.len() * 32
    }

    /// Makes room for this many groups.
    pub fn grow(&mut self, groups: usize) {
        if self.input.is_floating() {
            self.floats.resize(groups, 0.0)
        } else {
            self.exact.resize(groups, 0)
        }
    }

    /// Adds each array's values that are not absent to its sums of their rows' groups.
    pub fn add_all(
        columns: Vec<(&mut Self, &ArrayRef, Option<NullBuffer>)>,
        groups: &[u32],
    ) -> Result<()> {
        let mut floats = Vec::new();
        for (sums, array, absent) in columns.into_iter().filter(|(sums, ..)| sums.input != T::Null)
        {
            let array =
                if sums.input.is_floating() { convert(array, &T::Float64) } else { decode(array) }?;
            let cells = match Cells::of(&array)? {
                Cells::Doubles(values) => {
                    floats.push((&mut sums.floats[..], with_zeros(values, absent.as_ref())));
                    continue;
                }
                Cells::Integers { lanes, signed } => {
                    Cells::Integers { lanes: Lanes::Of64(lanes.widen(signed)), signed }
                }
                other => other,
            };
            let mut start = 0;
            for end in null_rows(absent.as_ref()).chain([groups.len()]) {
                sums.add_exactly(&cells, start..end, groups)?;
                start = end + 1;
            }
        }
        floats.chunks_mut(3).for_each(|columns| add_floats(columns, groups));
        Ok(())
    }

    fn add_exactly(&mut self, cells: &Cells, rows: Range<usize>, groups: &[u32]) -> Result<()> {
        let groups = &groups[rows.clone()];
        // A macro, because closures are not inlined when building for size.
        macro_rules! add_each {
            ($values:expr, |$value:ident| $wide:expr) => {
                for (group, &$value) in groups.iter().zip(&$values[rows]) {
                    let (sum, wide): (_, i128) = (&mut self.exact[*group as usize], $wide);
                    match sum.checked_add(wide as i64) {
                        Some(total) if i128::from(wide as i64) == wide => *sum = total,
                        _ => self.spill(*group, i256::from_i128(wide))?,
                    }
                }
            };
        }
        match cells {
            Cells::Integers { lanes: Lanes::Of64(values), signed: true } => {
                add_each!(values, |value| value.into())
            }
            Cells::Integers { lanes: Lanes::Of64(values), .. } => {
                add_each!(values, |value| (value as u64).into())
            }
            Cells::Wide(values) => add_each!(values, |value| value),
            Cells::Widest(values) => {
                groups
                    .iter()
                    .zip(&values[rows])
                    .try_for_each(|(group, value)| self.spill(*group, *value))?;
            }
            _ => fail!(Internal, "values of type {} cannot be added", self.input),
        }
        Ok(())
    }

    #[inline(never)]
    fn spill(&mut self, group: u32, value: i256) -> Result<()> {
        self.spilled.resize(self.exact.len(), i256::ZERO);
        let total = self.spilled[group as usize].checked_add(value);
        self.spilled[group as usize] = total.ok_or_else(|| does_not_fit(&self.data_type()))?;
        Ok(())
    }

    fn total(&self, group: usize) -> i256 {
        let spilled = self.spilled.get(group).copied().unwrap_or_default();
        spilled.wrapping_add(i256::from_i128(self.exact[group].into()))
    }

    fn scale(&self) -> i32 {
        digits(&self.input).map_or(0, |(_, scale)| scale)
    }

    /// The sums of consecutive groups, given how many values each had.
    pub fn sums(&self, groups: Range<usize>, counts: &[i64]) -> Result<ArrayRef> {
        if self.input.is_floating() {
            return array_of(&T::Float64, self.floats[groups].to_vec(), with_values(counts));
        }
        let totals = groups.map(|group| self.total(group)).collect();
        // One digit short of any sum's type, so that converting checks the range.
        let unchecked = decimal_type(WIDEST_DIGITS - 1 - self.scale(), self.scale(), true);
        convert(&array_of(&unchecked, totals, with_values(counts))?, &self.data_type())
    }

    /// The means of consecutive groups, given how many values each had.
    pub fn means(&self, groups: Range<usize>, counts: &[i64]) -> Result<ArrayRef> {
        let sum = |group| match self.floats.get(group) {
            Some(sum) => *sum,
            None => nearest_float(self.total(group), self.scale()),
        };
        let means = groups.zip(counts).map(|(group, count)| sum(group) / *count as f64);
        array_of(&T::Float64, means.collect(), with_values(counts))
    }
}

fn with_zeros(values: ScalarBuffer<f64>, absent: Option<&NullBuffer>) -> ScalarBuffer<f64> {
    let Some(absent) = absent else { return values };
    let mut values = values.to_vec();
    null_rows(Some(absent)).for_each(|row| values[row] = 0.0);
    values.into()
}

/// Adds up to three columns in one pass. Each addition waits for the last to the same sum, and
/// the processor fills that time with those of the other columns.
fn add_floats(columns: &mut [(&mut [f64], ScalarBuffer<f64>)], groups: &[u32]) {
    macro_rules! in_one_pass {
        ($($column:ident),*) => {{
            $(let $column = (&mut *$column.0, &$column.1[..groups.len()]);)*
            for (row, group) in groups.iter().enumerate() {
                $($column.0[*group as usize] += $column.1[row];)*
            }
        }};
    }
    match columns {
        [([sum], values)] => *sum = values.iter().fold(*sum, |sum, value| sum + value),
        [only] => in_one_pass!(only),
        [first, second] => in_one_pass!(first, second),
        [first, second, third] => in_one_pass!(first, second, third),
        _ => {}
    }
}

fn with_values(counts: &[i64]) -> Option<NullBuffer> {
    Some(counts.iter().map(|count| *count > 0).collect())
}
