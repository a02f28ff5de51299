//! Joining small batches. Arrow JS pays for each batch of a table, whatever its size.

use arrow_array::RecordBatch;

use super::concat::concat_batches;
use crate::error::Result;
use crate::query::types::has_dictionary;

const TARGET_ROWS: usize = 32_768;
const TARGET_BYTES: usize = 1 << 20;

/// Holds batches back until they add up to a worthwhile one.
#[derive(Default)]
pub struct Coalescer {
    held: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl Coalescer {
    /// Takes the next batch, and gives back those that are ready, in order.
    pub fn push(&mut self, batch: RecordBatch) -> Result<Vec<RecordBatch>> {
        let (rows, bytes) = (batch.num_rows(), batch.get_array_memory_size());
        if rows >= TARGET_ROWS / 2 || bytes >= TARGET_BYTES / 2 || !can_join(&batch) {
            return Ok(self.flush()?.into_iter().chain([batch]).collect());
        }
        self.held.push(batch);
        self.rows += rows;
        self.bytes += bytes;
        let is_full = self.rows >= TARGET_ROWS || self.bytes >= TARGET_BYTES;
        Ok(if is_full { self.flush()?.into_iter().collect() } else { Vec::new() })
    }

    /// Gives back whatever is held.
    pub fn flush(&mut self) -> Result<Option<RecordBatch>> {
        let mut held = std::mem::take(self).held;
        match &held[..] {
            [first, _, ..] => Ok(Some(concat_batches(first.schema_ref(), &held)?)),
            _ => Ok(held.pop()),
        }
    }
}

/// Joining dictionaries would renumber them, and could overflow their keys.
fn can_join(batch: &RecordBatch) -> bool {
    !batch.columns().iter().any(|column| has_dictionary(column.data_type()))
}
