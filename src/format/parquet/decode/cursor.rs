//! Reading through the values of one data page.

use bytes::{Buf, Bytes};
use parquet::basic::{Encoding, Type as Physical};

use super::form::Form;
use super::values::View;
use crate::error::{Result, fail};
use crate::format::parquet::encoding::{Hybrid, corrupt, to_plain};
use crate::format::parquet::page::{Header, take_with_length};

/// The values of a page that have yet to be read.
pub enum Cursor {
    Plain(Bytes),
    Keys(Hybrid),
    Booleans(Hybrid),
}

impl Cursor {
    /// Starts at the first of a page's values, which are `bytes`.
    pub fn new(header: &Header, mut bytes: Bytes, form: &Form) -> Result<Self> {
        Ok(match (header.encoding, form.physical) {
            (Encoding::PLAIN, Physical::BOOLEAN) => Self::Booleans(Hybrid::packed(bytes, 1)),
            (Encoding::RLE, Physical::BOOLEAN) => {
                // Only a page of nulls may lack the length, and that is found out on reading.
                Self::Booleans(Hybrid::new(take_with_length(&mut bytes).unwrap_or_default(), 1))
            }
            (encoding, Physical::BOOLEAN) => {
                fail!(Unsupported, "booleans encoded as {encoding} are not supported")
            }
            (Encoding::PLAIN, _) => Self::Plain(bytes),
            _ if header.needs_dictionary() => match bytes.try_get_u8().unwrap_or(0) {
                width @ ..=32 => Self::Keys(Hybrid::new(bytes, width.into())),
                _ => return Err(corrupt("dictionary keys")),
            },
            (encoding, physical) => {
                let most = header.values as usize;
                Self::Plain(to_plain(&bytes, encoding, physical, form.stored_width, most)?.into())
            }
        })
    }
}

/// The first `count` plain values of `bytes`, and their size. `bounds` is only room to work in.
pub fn plain_values<'a>(
    bytes: &'a [u8],
    width: Option<usize>,
    count: usize,
    bounds: &'a mut Vec<u32>,
) -> Result<(View<'a>, usize)> {
    let size = count.checked_mul(width.unwrap_or(4)).filter(|size| *size <= bytes.len());
    let size = size.ok_or_else(|| corrupt("values"))?;
    if let Some(width) = width {
        return Ok((View::Fixed { bytes, width, count }, size));
    }
    if bounds.len() <= count {
        *bounds = vec![0; count + 1];
    }
    let size = find_ends(bytes, &mut bounds[1..=count]).ok_or_else(|| corrupt("values"))?;
    Ok((View::Variable { bytes, bounds: &bounds[..=count], gap: 4 }, size))
}

/// Each value follows its four-byte length.
#[inline(never)]
fn find_ends(bytes: &[u8], ends: &mut [u32]) -> Option<usize> {
    let mut rest = bytes;
    for end in ends {
        let (length, value) = rest.split_first_chunk()?;
        rest = value.get(u32::from_le_bytes(*length) as usize..)?;
        *end = (bytes.len() - rest.len()) as u32;
    }
    Some(bytes.len() - rest.len())
}
