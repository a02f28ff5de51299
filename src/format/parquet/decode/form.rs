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
use crate::format::parquet::encoding::bits::at_least;
use crate::query::calendar::MILLIS_PER_DAY;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Conversion {
    Same,
    /// A little-endian integer changes its width.
    Integer,
    /// Days become milliseconds.
    Days,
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
            (P::INT32, T::Date64, width) => (C::Days, width),
            (_, _, width @ Some(_)) if width == stored_width => (C::Same, width),
            (P::INT32 | P::INT64, _, width @ Some(_)) => (C::Integer, width),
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
            (Conversion::Integer, None) => push_integers(stored, width, values).map(drop),
            (Conversion::Days, None) => {
                for days in push_integers(stored, width, values)?.as_chunks_mut().0 {
                    *days = (i64::from_le_bytes(*days) * MILLIS_PER_DAY).to_le_bytes();
                }
                Ok(())
            }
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
                (large.clone(), vec![resize_words(offsets, 8)?, bytes])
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

/// Integers of four bytes, at another `width`.
pub fn resize_words(words: Buffer, width: usize) -> Result<Buffer> {
    if width == 4 {
        return Ok(words);
    }
    let mut resized = Values::new(Some(width), 0, 0);
    let words = View::Fixed { bytes: &words, width: 4, count: words.len() / 4 };
    push_integers(words, width, &mut resized)?;
    Ok(resized.into_buffers().1)
}

/// Gives the integers that it added.
fn push_integers<'a>(stored: View, width: usize, values: &'a mut Values) -> Result<&'a mut [u8]> {
    let (count, (bytes, stored_width)) = (stored.count(), stored.onward(0));
    let resize = match (stored_width, width) {
        (4, 1) => resize::<4, 1>,
        (4, 2) => resize::<4, 2>,
        (4, 8) => resize::<4, 8>,
        (4, 16) => resize::<4, 16>,
        (4, 32) => resize::<4, 32>,
        (8, 16) => resize::<8, 16>,
        (8, 32) => resize::<8, 32>,
        _ => fail!(Unsupported, "integers of {stored_width} bytes cannot be read as {width}"),
    };
    let output = &mut values.grow(count, count as u64 * width as u64)?[..count * width];
    resize(bytes, output);
    Ok(output)
}

fn resize<const FROM: usize, const TO: usize>(stored: &[u8], output: &mut [u8]) {
    let (stored, slots) = (stored.as_chunks::<FROM>().0, output.as_chunks_mut::<TO>().0);
    for (integer, slot) in stored.iter().zip(slots) {
        *slot = [(integer[FROM - 1] as i8 >> 7) as u8; TO];
        slot[..FROM.min(TO)].copy_from_slice(&integer[..FROM.min(TO)]);
    }
}

fn push_big_endian(stored: View, width: usize, values: &mut Values) -> Result<()> {
    let count = stored.count();
    let output = &mut values.grow(count, count as u64 * width as u64)?[..count * width];
    let mut done = 0;
    if let (View::Fixed { bytes, width: length @ 1..=16, .. }, 16) = (stored, width) {
        done = reverse_quickly(bytes, length, output.as_chunks_mut().0);
    }
    for (index, slot) in output.chunks_mut(width).enumerate().skip(done) {
        let digits = stored.get(index);
        if digits.len() > width {
            fail!(InvalidData, "a decimal of {} bytes is too long for its type", digits.len());
        }
        let sign = digits.first().map_or(0, |first| (*first as i8 >> 7) as u8);
        slot.as_chunks_mut().0.fill([sign; 16]);
        slot.iter_mut().zip(digits.iter().rev()).for_each(|(byte, digit)| *byte = *digit);
    }
    Ok(())
}

/// Fills some of the first `slots` from decimals of `length` bytes, 1 to 16. Gives how many.
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[inline(never)]
fn reverse_quickly(mut bytes: &[u8], length: usize, slots: &mut [[u8; 16]]) -> usize {
    use std::arch::wasm32::*;
    let steps = i8x16(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    let places = i8x16_sub(i8x16_splat(length as i8), steps);
    // Past the digits, a byte is the sign of the first.
    let (is_past, places) = (i8x16_lt(places, i8x16_splat(0)), i8x16_max(places, i8x16_splat(0)));
    let mut done = 0;
    for slot in slots {
        let Some(window) = bytes.first_chunk::<16>() else { break };
        // SAFETY: `window` is sixteen readable bytes, and this load needs no alignment.
        let digits = i8x16_swizzle(unsafe { v128_load(window.as_ptr().cast()) }, places);
        let number = v128_bitselect(i8x16_lt(digits, i8x16_splat(0)), digits, is_past);
        // SAFETY: `slot` is sixteen writable bytes, and this store needs no alignment.
        unsafe { v128_store(slot.as_mut_ptr().cast(), number) };
        (bytes, done) = (&bytes[length..], done + 1);
    }
    done
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
fn reverse_quickly(_bytes: &[u8], _length: usize, _slots: &mut [[u8; 16]]) -> usize {
    0
}
