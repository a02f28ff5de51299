//! Rows on their way between operators, and rows that an operator keeps.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use arrow_data::ArrayData;

use super::gather::{Pick, gather};
use crate::error::{Code, Result};
use crate::exec::Selection;

/// About how many bytes of rows [`Store::take`] gives at a time.
const BATCH_BYTES: usize = 8 << 20;
const MOST_BATCH_ROWS: usize = 32_768;
/// What an array costs besides its buffers.
const ARRAY_BYTES: usize = 200;

/// Columns of equal length. It keeps its row count even with none.
#[derive(Clone, Default)]
pub struct Batch {
    /// The number of rows.
    pub rows: usize,
    /// The columns, in the order in which they were asked for.
    pub columns: Vec<ArrayRef>,
}

impl Batch {
    /// Consecutive rows.
    pub fn slice(&self, start: usize, rows: usize) -> Self {
        Self { rows, columns: self.columns.iter().map(|array| array.slice(start, rows)).collect() }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|column| bytes_of(&column.to_data())).sum()
    }

    /// The rows that are set in `mask`.
    pub fn filter(self, mask: BooleanBuffer) -> Result<Self> {
        let rows = mask.count_set_bits();
        if rows == self.rows || rows == 0 {
            return Ok(self.slice(0, rows));
        }
        let selection = Selection::new(mask, rows);
        let columns = self.columns.iter().map(|column| selection.of(column));
        Ok(Self { rows, columns: columns.collect::<Result<_>>()? })
    }

    /// A copy of the given rows, which does not keep the others in memory.
    pub fn pick(&self, rows: &[u32]) -> Result<Self> {
        let picks: Vec<_> = rows.iter().map(|row| Pick { part: 0, row: *row }).collect();
        let columns = self.columns.iter().map(|column| gather(&[column], &picks));
        Ok(Self { rows: rows.len(), columns: columns.collect::<Result<_>>()? })
    }
}

/// Batches that are kept, to take rows from in any order.
#[derive(Default)]
pub struct Store {
    batches: Vec<Batch>,
    rows: usize,
    bytes: usize,
    dictionary_bytes: usize,
}

fn bytes_of(data: &ArrayData) -> usize {
    data.get_slice_memory_size().unwrap_or_else(|_| data.get_buffer_memory_size())
}

impl Store {
    /// Keeps a batch, and gives its [`Pick::part`].
    pub fn push(&mut self, batch: Batch) -> u32 {
        for (position, column) in batch.columns.iter().enumerate() {
            let Some(dictionary) = column.as_any_dictionary_opt() else {
                self.bytes += ARRAY_BYTES + bytes_of(&column.to_data());
                continue;
            };
            self.bytes += ARRAY_BYTES + bytes_of(&dictionary.keys().to_data());
            let values = dictionary.values().to_data();
            let is_shared =
                |last: &Batch| last.columns[position].to_data().child_data()[0].ptr_eq(&values);
            if !self.batches.last().is_some_and(is_shared) {
                self.dictionary_bytes += bytes_of(&values);
            }
        }
        self.rows += batch.rows;
        self.batches.push(batch);
        self.batches.len() as u32 - 1
    }

    /// The batches, in the order in which they came.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// The rows kept.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        self.bytes + self.dictionary_bytes
    }

    /// How many rows to take at a time.
    pub fn batch_rows(&self) -> usize {
        (BATCH_BYTES / (self.bytes / self.rows.max(1)).max(1)).clamp(1, MOST_BATCH_ROWS)
    }

    /// The first `width` columns of the picked rows, or of as many of the first as one batch can
    /// hold: rows of several dictionaries may need more keys than their type has.
    pub fn take(&self, width: usize, mut picks: &[Pick]) -> Result<Batch> {
        loop {
            match self.take_all(width, picks) {
                Err(error) if error.code == Code::Overflow && picks.len() > 1 => {
                    picks = &picks[..picks.len() / 2];
                }
                outcome => return outcome,
            }
        }
    }

    fn take_all(&self, width: usize, picks: &[Pick]) -> Result<Batch> {
        let (mut places, mut used) = (vec![u32::MAX; self.batches.len()], Vec::new());
        let mut picks = picks.to_vec();
        for Pick { part, .. } in &mut picks {
            let place = &mut places[*part as usize];
            if *place == u32::MAX {
                *place = used.len() as u32;
                used.push(&self.batches[*part as usize]);
            }
            *part = *place;
        }
        let column = |position: usize| {
            gather(&used.iter().map(|batch| &batch.columns[position]).collect::<Vec<_>>(), &picks)
        };
        Ok(Batch { rows: picks.len(), columns: (0..width).map(column).collect::<Result<_>>()? })
    }
}
