//! How a leaf's stored values become those of its Arrow type.

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType as T;
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::schema::types::ColumnDescriptor;

use super::twelve_bytes::from_twelve_bytes;
use super::values::{Values, View};
use crate::error::{Result, fail};
use crate::format::parquet::encoding::bits::{at_least, padded};

const MILLIS_PER_DAY: i64 = 86_400_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Conversion {
    Same,
    /// A little-endian integer changes its width, and is multiplied by this.
    Integer(i64),
    /// A decimal's big-endian digits.
    BigEndian,
    /// INT96 and INTERVAL stay as they are until rows are chosen, since converting one can fail.
    Late,
}

/// The stored and the Arrow form of one leaf's values.
pub struct Form {
    pub physical: Physical,
    /// The bytes of a stored value, unless they vary. A boolean is unpacked into one.
    pub stored_width: Option<usize>,
    /// The same once it is converted.
    pub width: Option<usize>,
    pub data_type: T,
    conversion: Conversion,
}

impl Form {
    pub fn new(leaf: &ColumnDescriptor, data_type: &T) -> Result<Self> {
        use {Conversion as C, Physical as P};
        let physical = leaf.physical_type();
        let stored_width = match physical {
            P::BOOLEAN => Some(1),
            P::INT32 | P::FLOAT => Some(4),
            P::INT64 | P::DOUBLE => Some(8),
            P::INT96 => Some(12),
            P::FIXED_LEN_BYTE_ARRAY => Some(leaf.type_length().max(0) as usize),
            P::BYTE_ARRAY => None,
        };
        let is_interval = leaf.converted_type() == ConvertedType::INTERVAL;
        let (conversion, width) = match (physical, data_type, data_type.primitive_width()) {
            (_, T::Null, _)
            | (P::BOOLEAN, T::Boolean, _)
            | (P::BYTE_ARRAY, T::Utf8 | T::LargeUtf8 | T::Binary | T::LargeBinary, _) => {
                (C::Same, stored_width)
            }
            (_, T::FixedSizeBinary(size), _) if usize::try_from(*size).ok() == stored_width => {
                (C::Same, stored_width)
            }
            _ if stored_width == Some(12) && (physical == P::INT96 || is_interval) => {
                (C::Late, stored_width)
            }
            (
                P::BYTE_ARRAY | P::FIXED_LEN_BYTE_ARRAY,
                T::Decimal128(..) | T::Decimal256(..),
                width,
            ) => (C::BigEndian, width),
            (P::INT32, T::Date64, width) => (C::Integer(MILLIS_PER_DAY), width),
            (_, _, width @ Some(_)) if width == stored_width => (C::Same, width),
            (P::INT32 | P::INT64, _, width @ Some(_)) => (C::Integer(1), width),
            _ => fail!(Unsupported, "values stored as {physical} cannot be read as {data_type}"),
        };
        Ok(Self { physical, stored_width, width, data_type: data_type.clone(), conversion })
    }

    /// Adds the `stored` values at `picks`, which are in range, or all of them.
    pub fn convert(&self, stored: View, picks: Option<&[u32]>, values: &mut Values) -> Result<()> {
        let width = self.width.unwrap_or(0);
        match (self.conversion, picks) {
            (Conversion::Same | Conversion::Late, None) => values.push_all(stored),
            (Conversion::Same | Conversion::Late, Some(picks)) => values.push_picked(stored, picks),
            (_, Some(picks)) => {
                let mut picked = Values::new(self.stored_width, picks.len(), 0);
                picked.push_picked(stored, picks)?;
                self.convert(picked.view(), None, values)
            }
            (Conversion::Integer(factor), None) => push_integers(stored, factor, width, values),
            (Conversion::BigEndian, None) => push_big_endian(stored, width, values),
        }
    }

    /// Refuses text that is not UTF-8.
    pub fn check(&self, values: &Values) -> Result<()> {
        let (T::Utf8 | T::LargeUtf8, View::Variable { bytes, bounds, .. }) =
            (&self.data_type, values.view())
        else {
            return Ok(());
        };
        let text = simdutf8::basic::from_utf8(&bytes[..values.size()]);
        if !text.is_ok_and(|text| bounds.iter().all(|at| text.is_char_boundary(*at as usize))) {
            fail!(InvalidData, "its text is not valid UTF-8");
        }
        Ok(())
    }

    /// The array of `values`, which have a slot for each of `nulls`.
    ///
    /// # Safety
    ///
    /// Each value must be, or be a copy of, one that has passed [`Form::check`].
    pub unsafe fn to_array(&self, values: Values, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let count = values.count();
        let (offsets, bytes) = values.into_buffers();
        let (data_type, buffers) = match &self.data_type {
            _ if self.conversion == Conversion::Late => {
                return from_twelve_bytes(&bytes, nulls, &self.data_type);
            }
            T::Boolean => (T::Boolean, vec![at_least(&bytes, 1).into_inner()]),
            text @ (T::Utf8 | T::Binary) => (text.clone(), vec![offsets, bytes]),
            large @ (T::LargeUtf8 | T::LargeBinary) => {
                let offsets = View::Fixed { bytes: &offsets, width: 4, count: count + 1 };
                (large.clone(), vec![resize_integers(offsets, 8)?, bytes])
            }
            other => (other.clone(), vec![bytes]),
        };
        let builder = ArrayData::builder(data_type).len(count).buffers(buffers).nulls(nulls);
        if self.width.is_some() {
            return Ok(make_array(builder.build()?));
        }
        // SAFETY: `Values` keeps an offset for each value and one more, ascending from zero to the
        // size of its bytes, which is below 2^31. The caller vouches for the text and the nulls.
        Ok(make_array(unsafe { builder.build_unchecked() }))
    }
}

/// Integers of four or eight bytes, at another `width`.
pub fn resize_integers(integers: View, width: usize) -> Result<Buffer> {
    let mut resized = Values::new(Some(width), 0, 0);
    push_integers(integers, 1, width, &mut resized)?;
    Ok(resized.into_buffers().1)
}

fn push_integers(stored: View, factor: i64, width: usize, values: &mut Values) -> Result<()> {
    let count = stored.count();
    let output = values.grow(count, count as u64 * width as u64)?;
    for index in 0..count {
        let integer = match stored.get(index) {
            &[a, b, c, d] => i64::from(i32::from_le_bytes([a, b, c, d])) * factor,
            eight => i64::from_le_bytes(padded(eight)),
        };
        // What is written past a narrow value is overwritten by the next, or is slack.
        let (slot, sign) = (&mut output[index * width..][..32], i128::from(integer >> 63));
        slot[..16].copy_from_slice(&i128::from(integer).to_le_bytes());
        if width > 16 {
            slot[16..].copy_from_slice(&sign.to_le_bytes());
        }
    }
    Ok(())
}

fn push_big_endian(stored: View, width: usize, values: &mut Values) -> Result<()> {
    let count = stored.count();
    let mut words = values.grow(count, count as u64 * width as u64)?.as_chunks_mut::<8>().0;
    for index in 0..count {
        let mut digits = stored.get(index);
        if digits.len() > width {
            fail!(InvalidData, "a decimal of {} bytes is too long for its type", digits.len());
        }
        let sign = digits.first().map_or(0, |first| i64::from(*first as i8 >> 7));
        for word in &mut words[..width / 8] {
            let number = match digits.split_last_chunk() {
                Some((rest, last)) => {
                    digits = rest;
                    i64::from_be_bytes(*last)
                }
                None => {
                    let head = std::mem::take(&mut digits).iter();
                    head.fold(sign, |number, digit| number << 8 | i64::from(*digit))
                }
            };
            *word = number.to_le_bytes();
        }
        words = &mut words[width / 8..];
    }
    Ok(())
}
