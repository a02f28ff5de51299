//! The buffers behind some consecutive rows of an Arrow JS array.

use std::ops::Range;

use arrow_array::OffsetSizeTrait;
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, MutableBuffer, NullBuffer};
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};

use super::data::{Data, View, copy, copy_available, too_short};
use tablesift::error::{Result, fail};
use tablesift::exec::kernels;

/// Some rows of one array.
pub struct Slice<'a> {
    pub data: &'a Data,
    pub rows: Range<usize>,
    pub nulls: Option<NullBuffer>,
}

impl Slice<'_> {
    /// `per_row` items for each row, and `extra` more. Arrow JS pads a short column with null rows
    /// without growing its buffers; those rows are filled in.
    pub fn items<N: ArrowNativeType>(
        &self,
        view: Option<View>,
        per_row: usize,
        extra: usize,
    ) -> Result<Vec<N>> {
        let (start, count) =
            (self.rows.start as u64 * per_row as u64, self.rows.len() * per_row + extra);
        let mut items = copy_available::<N>(view, start..start + count as u64);
        if items.len() < count {
            self.check_null_from(items.len().saturating_sub(extra) / per_row)?;
            items.resize(count, items.last().copied().unwrap_or_default());
        }
        Ok(items)
    }

    pub fn check_null_from(&self, first: usize) -> Result<()> {
        let is_null = |row| self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        if (first..self.rows.len()).all(is_null) { Ok(()) } else { Err(too_short()) }
    }

    /// The rows' bits, and how many of them the buffer really had.
    pub fn bits(&self, view: Option<View>) -> (BooleanBuffer, usize) {
        let first = self.data.offset() + self.rows.start;
        let bytes = first / 8..(first + self.rows.len()).div_ceil(8);
        let mut copied = copy_available::<u8>(view, bytes.start as u64..bytes.end as u64);
        let present = (copied.len() * 8).saturating_sub(first % 8);
        copied.resize(bytes.len(), 0);
        (BooleanBuffer::new(Buffer::from_vec(copied), first % 8, self.rows.len()), present)
    }

    /// The rows' offsets, which are checked and rebased to start at 0, and the range that they covered.
    pub fn offsets<O: OffsetSizeTrait>(&self) -> Result<(Buffer, Range<u64>)> {
        let mut offsets = self.items::<O>(self.data.value_offsets(), 1, 1)?;
        if let Some(nulls) = &self.nulls {
            // The offsets of padding are whatever was in the buffer, usually 0.
            let padding = (0..nulls.len()).rev().take_while(|row| nulls.is_null(*row)).count();
            let end = offsets[nulls.len() - padding];
            offsets[nulls.len() - padding..].fill(end);
        }
        let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
        let extent = [first, last]
            .map(|offset| offset.to_i64().and_then(|offset| u64::try_from(offset).ok()));
        let mut offsets = MutableBuffer::from(offsets);
        let ascends = if O::IS_LARGE {
            let offsets = offsets.typed_data_mut::<i64>();
            let (base, ascends) = (offsets[0], offsets.is_sorted());
            offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_sub(base));
            ascends
        } else {
            kernels::rebase(offsets.typed_data_mut(), first.as_usize() as i32)
        };
        let ([Some(start), Some(end)], true) = (extent, ascends) else {
            fail!(InvalidData, "its offsets do not ascend");
        };
        Ok((offsets.into(), start..end))
    }

    pub fn variable_width<O: OffsetSizeTrait>(&self) -> Result<Vec<Buffer>> {
        let (offsets, extent) = self.offsets::<O>()?;
        Ok(vec![offsets, Buffer::from_vec(copy::<u8>(self.data.values(), extent)?)])
    }

    /// Views, with only the stretch of each data buffer that they point into.
    pub fn views(&self) -> Result<Vec<Buffer>> {
        let mut views = self.items::<u128>(self.data.values(), 1, 0)?;
        let sources = self.data.variadic_buffers();
        let mut extents: Vec<Option<Range<u64>>> = vec![None; sources.length() as usize];
        let is_outlined = |view: &u128| *view as u32 > MAX_INLINE_VIEW_LEN;
        for view in views.iter().copied().filter(is_outlined).map(ByteView::from) {
            let used = u64::from(view.offset)..u64::from(view.offset) + u64::from(view.length);
            widen(extents.get_mut(view.buffer_index as usize).ok_or_else(too_short)?, used);
        }
        let extents: Vec<_> = extents.into_iter().map(Option::unwrap_or_default).collect();
        for raw in views.iter_mut().filter(|view| is_outlined(view)) {
            let view = ByteView::from(*raw);
            *raw = view
                .with_offset(view.offset - extents[view.buffer_index as usize].start as u32)
                .into();
        }
        let data = sources.iter().zip(extents).map(|(source, extent)| {
            copy::<u8>(Some(wasm_bindgen::JsCast::unchecked_into(source)), extent)
        });
        [Ok(Buffer::from_vec(views))]
            .into_iter()
            .chain(data.map(|bytes| bytes.map(Buffer::from_vec)))
            .collect()
    }

    /// Typed by width, so that the copy is aligned as Arrow needs.
    pub fn fixed_width(&self, width: usize) -> Result<Buffer> {
        let values = self.data.values();
        Ok(match width {
            0 => Buffer::default(),
            _ if width.is_multiple_of(16) => {
                Buffer::from_vec(self.items::<i128>(values, width / 16, 0)?)
            }
            _ if width.is_multiple_of(8) => {
                Buffer::from_vec(self.items::<i64>(values, width / 8, 0)?)
            }
            _ if width.is_multiple_of(4) => {
                Buffer::from_vec(self.items::<i32>(values, width / 4, 0)?)
            }
            _ => Buffer::from_vec(self.items::<u8>(values, width, 0)?),
        })
    }
}

pub fn widen(extent: &mut Option<Range<u64>>, used: Range<u64>) {
    let so_far = extent.take().unwrap_or(used.clone());
    *extent = Some(so_far.start.min(used.start)..so_far.end.max(used.end));
}
