//! Taking the rows that a filter kept out of each column.

use std::cell::OnceCell;

use arrow_array::{Array, ArrayRef, BooleanArray, make_array};
use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_data::ArrayData;
use arrow_select::filter::{FilterBuilder, FilterPredicate};

use crate::error::Result;

/// Rows are picked out one by one when no more than one in this many is kept.
const SPARSE_RATIO: usize = 16;

/// Some of a piece's rows.
pub struct Selection {
    mask: BooleanBuffer,
    few_rows: Option<Vec<u32>>,
    filter: OnceCell<FilterPredicate>,
}

impl Selection {
    /// The `kept` rows that are set in `mask`.
    pub fn new(mask: BooleanBuffer, kept: usize) -> Self {
        let few_rows = (kept <= mask.len() / SPARSE_RATIO).then(|| positions(&mask, kept));
        Self { mask, few_rows, filter: OnceCell::new() }
    }

    /// The positions of the rows, if they are few.
    pub fn few_rows(&self) -> Option<&[u32]> {
        self.few_rows.as_deref()
    }

    /// These rows of `column`.
    pub fn of(&self, column: &ArrayRef) -> Result<ArrayRef> {
        let width = column.data_type().primitive_width().filter(|_| column.null_count() == 0);
        match (self.few_rows(), width) {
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
}

fn positions(mask: &BooleanBuffer, kept: usize) -> Vec<u32> {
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
