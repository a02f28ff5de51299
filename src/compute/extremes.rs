//! Each group's least or greatest value of a column.

use std::cmp::Ordering;
use std::ops::Range;

use arrow_array::{ArrayRef, new_null_array};
use arrow_schema::DataType;

use super::{Batch, Keys, Pick, Store, decode};
use crate::error::{Result, fail};
use crate::query::types::value_type;

/// Values that have been beaten are let go once they outnumber the groups by this many.
const SPARE_ROWS: usize = 1024;

/// The best value so far of each group. Values are kept as rows of arrays, so any type will do.
pub struct Extremes {
    /// How a better value orders against a worse one.
    better: Ordering,
    /// Its first batch is one null, which groups without a value point at.
    store: Store,
    keys: Vec<Keys>,
    best: Vec<(u64, Pick)>,
}

impl Extremes {
    /// For a column of a comparable type.
    pub fn new(input: &DataType, better: Ordering) -> Result<Self> {
        let mut this = Self { better, store: Store::default(), keys: Vec::new(), best: Vec::new() };
        this.keep(Batch { rows: 1, columns: vec![new_null_array(value_type(input), 1)] })?;
        Ok(this)
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        self.store.bytes() + self.store.rows() * 8 + size_of_val(&self.best[..])
    }

    /// Makes room for this many groups.
    pub fn grow(&mut self, groups: usize) {
        self.best.resize(groups, (0, Pick::default()));
    }

    /// Offers each value to its row's group.
    pub fn add(&mut self, array: &ArrayRef, groups: &[u32]) -> Result<()> {
        let batch = Batch { rows: groups.len(), columns: vec![decode(array)?] };
        let (keys, part) = (Keys::of(&batch.columns[0])?, self.keys.len() as u32);
        let flip = if self.better.is_lt() { u64::MAX } else { 0 };
        let mut changed = Vec::new();
        for (row, (group, rank)) in groups.iter().zip(&*keys.ranks(groups.len())).enumerate() {
            let (rank, (best_rank, best)) = (rank ^ flip, &mut self.best[*group as usize]);
            if rank < *best_rank || keys.is_null(row) {
                continue;
            }
            if rank == *best_rank && best.part > 0 {
                let held = self.keys.get(best.part as usize).unwrap_or(&keys);
                if keys.compare(row, held, best.row as usize) != self.better {
                    continue;
                }
            }
            if best.part != part {
                changed.push(*group as usize);
            }
            (*best_rank, *best) = (rank, Pick { part, row: row as u32 });
        }
        if changed.is_empty() {
            return Ok(());
        }
        let rows = changed
            .iter()
            .zip(0..)
            .map(|(group, row)| std::mem::replace(&mut self.best[*group].1.row, row));
        let winners = batch.pick(&rows.collect::<Vec<_>>())?;
        self.keep(winners)?;
        if self.store.rows() > 2 * self.best.len() + SPARE_ROWS { self.compact() } else { Ok(()) }
    }

    fn keep(&mut self, batch: Batch) -> Result<()> {
        self.keys.push(Keys::of(&batch.columns[0])?);
        self.store.push(batch);
        Ok(())
    }

    fn compact(&mut self) -> Result<()> {
        let values =
            Batch { rows: self.best.len(), columns: vec![self.values(0..self.best.len())?] };
        let null = std::mem::take(&mut self.store).batches()[0].clone();
        self.keys.clear();
        self.keep(null)?;
        for ((_, best), row) in self.best.iter_mut().zip(0..).filter(|((_, best), _)| best.part > 0)
        {
            *best = Pick { part: 1, row };
        }
        self.keep(values)
    }

    /// The values of one or more consecutive groups.
    pub fn values(&self, groups: Range<usize>) -> Result<ArrayRef> {
        let picks: Vec<_> = self.best[groups].iter().map(|(_, pick)| *pick).collect();
        let mut taken = self.store.take(1, &picks)?;
        if taken.rows < picks.len() {
            fail!(Overflow, "the least or greatest values hold more than 2^31 bytes");
        }
        Ok(taken.columns.remove(0))
    }
}
