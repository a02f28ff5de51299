//! An array's values by physical layout, so that comparisons are written per layout, not per type.

use arrow_array::{AnyDictionaryArray, Array};
use arrow_buffer::{
    ArrowNativeType, BooleanBuffer, IntervalDayTime, IntervalMonthDayNano, ScalarBuffer, i256,
};
use arrow_data::ArrayData;
use arrow_schema::{DataType, IntervalUnit};
use half::f16;

use super::byte_cells::{ByteCells, Extents};
use crate::error::{Result, fail};
use crate::query::Scalar;

/// The values of a comparable array. Those of null cells are arbitrary.
pub enum Cells {
    Booleans(BooleanBuffer),
    /// Up to 64 bits wide. Unsigned values are held by their bits.
    Integers {
        lanes: Lanes,
        signed: bool,
    },
    Wide(ScalarBuffer<i128>),
    Widest(ScalarBuffer<i256>),
    Singles(ScalarBuffer<f32>),
    Doubles(ScalarBuffer<f64>),
    Bytes(ByteCells),
}

pub enum Lanes {
    Of8(ScalarBuffer<i8>),
    Of16(ScalarBuffer<i16>),
    Of32(ScalarBuffer<i32>),
    Of64(ScalarBuffer<i64>),
}

/// The entry of each row of a dictionary. Those of null rows are arbitrary.
pub fn dictionary_keys(dictionary: &dyn AnyDictionaryArray) -> Result<Vec<u32>> {
    Ok(match Cells::of(dictionary.keys())? {
        Cells::Integers { lanes: Lanes::Of32(keys), .. } => keys.inner().typed_data().to_vec(),
        Cells::Integers { lanes, signed } => {
            lanes.widen(signed).iter().map(|key| *key as u32).collect()
        }
        _ => fail!(Internal, "a dictionary's keys are not integers"),
    })
}

impl Lanes {
    /// The values in 64 bits each.
    pub fn widen(&self, signed: bool) -> ScalarBuffer<i64> {
        let mask = if signed { -1 } else { (u64::MAX >> (64 - self.bits())) as i64 };
        match self {
            Self::Of8(values) => {
                values.iter().map(|value| i64::from(*value) & mask).collect::<Vec<_>>().into()
            }
            Self::Of16(values) => {
                values.iter().map(|value| i64::from(*value) & mask).collect::<Vec<_>>().into()
            }
            Self::Of32(values) => {
                values.iter().map(|value| i64::from(*value) & mask).collect::<Vec<_>>().into()
            }
            Self::Of64(values) => values.clone(),
        }
    }

    pub fn bits(&self) -> u32 {
        match self {
            Self::Of8(_) => 8,
            Self::Of16(_) => 16,
            Self::Of32(_) => 32,
            Self::Of64(_) => 64,
        }
    }

    #[inline]
    pub fn get(&self, row: usize, signed: bool) -> i128 {
        let value = i128::from(match self {
            Self::Of8(values) => values[row].into(),
            Self::Of16(values) => values[row].into(),
            Self::Of32(values) => values[row].into(),
            Self::Of64(values) => values[row],
        });
        if signed { value } else { value & ((1 << self.bits()) - 1) }
    }
}

fn values<T: ArrowNativeType>(data: &ArrayData) -> ScalarBuffer<T> {
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

fn offsets<T: ArrowNativeType>(data: &ArrayData) -> ScalarBuffer<T> {
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len() + 1)
}

fn intervals<T: ArrowNativeType>(data: &ArrayData, parts: fn(T) -> (i32, i32, i64)) -> Cells {
    let nanos = |value: &T| {
        let (months, days, nanos) = parts(*value);
        (i128::from(months) * 30 + i128::from(days)) * 86_400_000_000_000 + i128::from(nanos)
    };
    Cells::Wide(values::<T>(data).iter().map(nanos).collect())
}

impl Cells {
    /// The cells of an array that is not a dictionary.
    pub fn of(array: &dyn Array) -> Result<Self> {
        use DataType as T;
        let data = &array.to_data();
        let bytes = |extents, buffer: usize| {
            Self::Bytes(ByteCells { extents, data: data.buffers()[buffer].clone() })
        };
        Ok(match data.data_type() {
            T::Boolean => Self::Booleans(BooleanBuffer::new(
                data.buffers()[0].clone(),
                data.offset(),
                data.len(),
            )),
            T::Float16 => {
                Self::Singles(values::<f16>(data).iter().map(|half| half.to_f32()).collect())
            }
            T::Float32 => Self::Singles(values(data)),
            T::Float64 => Self::Doubles(values(data)),
            T::Decimal128(..) => Self::Wide(values(data)),
            T::Decimal256(..) => Self::Widest(values(data)),
            T::Interval(IntervalUnit::YearMonth) => intervals(data, |months: i32| (months, 0, 0)),
            T::Interval(IntervalUnit::DayTime) => intervals(data, |value: IntervalDayTime| {
                (0, value.days, i64::from(value.milliseconds) * 1_000_000)
            }),
            T::Interval(IntervalUnit::MonthDayNano) => {
                intervals(data, |value: IntervalMonthDayNano| {
                    (value.months, value.days, value.nanoseconds)
                })
            }
            T::Utf8 | T::Binary => bytes(Extents::Small(offsets(data)), 1),
            T::LargeUtf8 | T::LargeBinary => bytes(Extents::Large(offsets(data)), 1),
            T::FixedSizeBinary(width) => {
                bytes(Extents::Fixed { width: *width as usize, first: data.offset() }, 0)
            }
            other => Self::Integers {
                signed: !other.is_unsigned_integer(),
                lanes: match other.primitive_width() {
                    Some(1) => Lanes::Of8(values(data)),
                    Some(2) => Lanes::Of16(values(data)),
                    Some(4) => Lanes::Of32(values(data)),
                    Some(8) => Lanes::Of64(values(data)),
                    _ => fail!(Internal, "values of type {other} cannot be compared"),
                },
            },
        })
    }

    /// One value, for the comparisons that have no kernel.
    pub fn scalar(&self, row: usize) -> Scalar {
        match self {
            Self::Booleans(values) => Scalar::integer(values.value(row)),
            Self::Integers { lanes, signed } => Scalar::integer(lanes.get(row, *signed)),
            Self::Wide(values) => Scalar::integer(values[row]),
            Self::Widest(values) => Scalar::Integer(values[row]),
            Self::Singles(values) => Scalar::Float(values[row].into()),
            Self::Doubles(values) => Scalar::Float(values[row]),
            Self::Bytes(values) => Scalar::Bytes(values.get(row).to_vec()),
        }
    }
}
