//! The order of values. Filtering and pruning both compare [`Scalar`]s, so they cannot disagree.

use std::cmp::Ordering;

use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit};

use super::calendar::NANOS_PER_DAY;

/// A non-null value, in its column's [`Domain`].
#[derive(Clone, Debug)]
pub enum Scalar {
    /// A boolean, an integer, a decimal's unscaled digits, or a count of time units.
    Integer(i256),
    /// A float of any width.
    Float(f64),
    /// Text or binary.
    Bytes(Vec<u8>),
}

impl Scalar {
    /// An integer that fits 128 bits.
    pub fn integer(value: impl Into<i128>) -> Self {
        Self::Integer(i256::from_i128(value.into()))
    }
}

/// NaN equals NaN and is greater than every number; -0 equals 0.
pub fn compare_floats(left: f64, right: f64) -> Ordering {
    let by_nan = || left.is_nan().cmp(&right.is_nan());
    left.partial_cmp(&right).unwrap_or_else(by_nan)
}

impl Ord for Scalar {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left.cmp(right),
            (Self::Float(left), Self::Float(right)) => compare_floats(*left, *right),
            (Self::Bytes(left), Self::Bytes(right)) => left.cmp(right),
            // One column has one kind; these only make the order total.
            (Self::Integer(_), _) | (_, Self::Bytes(_)) => Ordering::Less,
            _ => Ordering::Greater,
        }
    }
}

impl PartialOrd for Scalar {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Scalar {}

/// The precision of a float column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatWidth {
    /// 16 bits.
    Half,
    /// 32 bits.
    Single,
    /// 64 bits.
    Double,
}

/// What a column's values mean, whatever their layout. A `unit` is in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// No values at all.
    Null,
    /// False is 0 and true is 1.
    Boolean,
    /// Integers.
    Integer,
    /// Integers times ten to the minus `scale`.
    Decimal {
        /// Digits after the point.
        scale: i8,
    },
    /// Floats.
    Float(FloatWidth),
    /// Dates and timestamps, as units since 1970 in UTC.
    Instant(i64),
    /// Units since midnight.
    TimeOfDay(i64),
    /// A count of units.
    Duration(i64),
    /// Calendar intervals, as nanoseconds with 30-day months.
    Interval,
    /// UTF-8.
    Text,
    /// Bytes.
    Binary,
    /// Sixteen bytes, which may be written as a UUID.
    Uuid,
}

impl Domain {
    /// The domain of a type whose values can be compared.
    pub fn of(data_type: &DataType) -> Option<Self> {
        use DataType as T;
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        };
        Some(match data_type {
            T::Null => Self::Null,
            T::Boolean => Self::Boolean,
            integer if integer.is_integer() => Self::Integer,
            T::Decimal128(_, scale) | T::Decimal256(_, scale) => Self::Decimal { scale: *scale },
            T::Float16 => Self::Float(FloatWidth::Half),
            T::Float32 => Self::Float(FloatWidth::Single),
            T::Float64 => Self::Float(FloatWidth::Double),
            T::Date32 => Self::Instant(NANOS_PER_DAY),
            T::Date64 => Self::Instant(nanos(&TimeUnit::Millisecond)),
            T::Timestamp(unit, _) => Self::Instant(nanos(unit)),
            T::Time32(unit) | T::Time64(unit) => Self::TimeOfDay(nanos(unit)),
            T::Duration(unit) => Self::Duration(nanos(unit)),
            T::Interval(_) => Self::Interval,
            T::Utf8 | T::LargeUtf8 => Self::Text,
            T::FixedSizeBinary(16) => Self::Uuid,
            T::Binary | T::LargeBinary | T::FixedSizeBinary(_) => Self::Binary,
            T::Dictionary(_, values) => return Self::of(values),
            _ => return None,
        })
    }

    /// Whether a column of this domain can be compared with one of `other`.
    pub fn compares_with(self, other: Self) -> bool {
        use Domain::*;
        matches!(
            (self, other),
            (Null, _)
                | (_, Null)
                | (Boolean, Boolean)
                | (Integer | Decimal { .. } | Float(_), Integer | Decimal { .. } | Float(_))
                | (Instant(_), Instant(_))
                | (TimeOfDay(_), TimeOfDay(_))
                | (Duration(_) | Interval, Duration(_) | Interval)
                | (Text, Text)
                | (Binary | Uuid, Binary | Uuid)
        )
    }
}
