//! Taking the rows that a filter kept out of each column.

use std::cell::OnceCell;

use arrow_array::{Array, ArrayRef, BooleanArray, make_array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use arrow_select::filter::{FilterBuilder, FilterPredicate};

use super::kernels;
use crate::error::Result;

/// Rows are picked out one by one when no more than one in this many is kept.
const SPARSE_RATIO: usize = 16;

/// Some of a piece's rows.
pub struct Selection {
    mask: BooleanBuffer,
    kept: usize,
    few_rows: Option<Vec<u32>>,
    filter: OnceCell<FilterPredicate>,
}

impl Selection {
    /// The `kept` rows that are set in `mask`.
    pub fn new(mask: BooleanBuffer, kept: usize) -> Self {
        let few_rows = (kept <= mask.len() / SPARSE_RATIO).then(|| positions(&mask, kept));
        Self { mask, kept, few_rows, filter: OnceCell::new() }
    }

    /// The positions of the rows, if they are few.
    pub fn few_rows(&self) -> Option<&[u32]> {
        self.few_rows.as_deref()
    }

    /// These rows of `column`.
    pub fn of(&self, column: &ArrayRef) -> Result<ArrayRef> {
        let width = column.data_type().primitive_width().filter(|_| column.null_count() == 0);
        let is_nearly_all = self.mask.len() - self.kept <= self.mask.len() / 8;
        match (self.few_rows(), width) {
            _ if is_nearly_all
                && matches!(column.data_type(), DataType::Utf8 | DataType::Binary) =>
            {
                Ok(self.of_bytes(column.to_data()))
            }
            (Some(rows), Some(4)) => pick::<4>(column.to_data(), rows),
            (Some(rows), Some(8)) => pick::<8>(column.to_data(), rows),
            _ => {
                let mask = || BooleanArray::new(self.mask.clone(), None);
                let filter =
                    self.filter.get_or_init(|| FilterBuilder::new(&mask()).optimize().build());
                Ok(filter.filter(column)?)
            }
        }
    }

    /// Copies whole runs of values, and of their offsets too, which Arrow's filter does one by one.
    fn of_bytes(&self, data: ArrayData) -> ArrayRef {
        let (offsets, bytes) = (data.buffer::<i32>(0), data.buffers()[1].as_slice());
        let mut kept_offsets = Vec::with_capacity(self.kept + 1);
        let mut kept_bytes = Vec::with_capacity((offsets[data.len()] - offsets[0]) as usize);
        let mut nulls =
            data.nulls().map(|nulls| (nulls.inner(), BooleanBufferBuilder::new(self.kept)));
        kept_offsets.push(0);
        for (start, end) in self.mask.set_slices() {
            let (first, base) = (kept_offsets.len(), offsets[start] - kept_bytes.len() as i32);
            kept_offsets.extend_from_slice(&offsets[start + 1..=end]);
            kernels::rebase(&mut kept_offsets[first..], base);
            kept_bytes.extend_from_slice(&bytes[offsets[start] as usize..offsets[end] as usize]);
            if let Some((valid, kept)) = &mut nulls {
                kept.append_packed_range(
                    valid.offset() + start..valid.offset() + end,
                    valid.values(),
                );
            }
        }
        let builder = ArrayData::builder(data.data_type().clone())
            .len(self.kept)
            .buffers(vec![Buffer::from_vec(kept_offsets), Buffer::from_vec(kept_bytes)])
            .nulls(nulls.map(|(_, mut kept)| kept.finish().into()));
        // SAFETY: these are whole values of a valid array of this type, and the offsets are their ends.
        make_array(unsafe { builder.build_unchecked() })
    }
}

/// Where the `kept` set bits of `mask` are.
pub fn positions(mask: &BooleanBuffer, kept: usize) -> Vec<u32> {
    let mut rows = Vec::with_capacity(kept);
    for (mut word, start) in mask.bit_chunks().iter_padded().zip((0..).step_by(64)) {
        while word != 0 {
            rows.push(start + word.trailing_zeros());
            word &= word - 1;
        }
    }
    rows
}

fn pick<const WIDTH: usize>(data: ArrayData, rows: &[u32]) -> Result<ArrayRef> {
    let values = &data.buffers()[0].as_chunks::<WIDTH>().0[data.offset()..];
    let picked: Vec<_> = rows.iter().map(|row| values[*row as usize]).collect();
    let builder = ArrayData::builder(data.data_type().clone()).len(rows.len());
    Ok(make_array(builder.add_buffer(Buffer::from_slice_ref(picked.as_flattened())).build()?))
}
