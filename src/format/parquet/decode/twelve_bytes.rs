//! INT96 timestamps and INTERVALs, which are both stored as three 32-bit words.

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, TimeUnit};

use crate::error::{Result, error};
use crate::query::calendar::NANOS_PER_DAY;

/// The Julian day number of 1970-01-01.
const JULIAN_EPOCH: i64 = 2_440_588;

/// Timestamps if that is the `target`, or else intervals of months, days and nanoseconds.
pub fn from_twelve_bytes(
    stored: &[u8],
    nulls: Option<NullBuffer>,
    target: &DataType,
) -> Result<ArrayRef> {
    let (stored, mut numbers) = (stored.as_chunks::<4>().0.as_chunks::<3>().0, Vec::new());
    for (index, words) in stored.iter().enumerate() {
        let [first, second, third] = words.map(u32::from_le_bytes);
        let (pair, third) = ((u64::from(second) << 32 | u64::from(first)) as i64, third as i32);
        match target {
            DataType::Timestamp(..) if nulls.as_ref().is_some_and(|nulls| nulls.is_null(index)) => {
                numbers.push(0);
            }
            DataType::Timestamp(unit, _) => numbers.push(int96_timestamp(pair, third, *unit)?),
            _ => numbers.extend([pair, i64::from(third) * 1_000_000]),
        }
    }
    let builder = ArrayData::builder(target.clone()).len(stored.len()).nulls(nulls);
    Ok(make_array(builder.add_buffer(Buffer::from_vec(numbers)).build()?))
}

fn int96_timestamp(nanos: i64, julian_day: i32, unit: TimeUnit) -> Result<i64> {
    let days = i64::from(julian_day) - JULIAN_EPOCH;
    let nanos_per_unit = match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        // Spark's arithmetic wraps as it writes its latest dates; wrapping again restores them.
        TimeUnit::Microsecond => {
            return Ok(days.wrapping_mul(NANOS_PER_DAY / 1_000).wrapping_add(nanos / 1_000));
        }
        TimeUnit::Nanosecond => 1,
    };
    let count = (i128::from(days) * i128::from(NANOS_PER_DAY) + i128::from(nanos))
        .div_euclid(nanos_per_unit);
    count.try_into().map_err(|_| {
        error!(
            Overflow,
            "an INT96 timestamp lies outside the years 1677 to 2262, which nanoseconds can hold"
        )
    })
}
