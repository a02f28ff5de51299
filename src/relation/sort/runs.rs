//! Batches that are each put in order as they come, and merged when they are read.

use std::cmp::Ordering;

use crate::compute::{Batch, Keys, Pick, Store};
use crate::error::Result;
use crate::query::Direction;
use crate::query::types::has_dictionary;

/// A row, with the [ranks](Keys::ranks) of its first two keys, which settle most comparisons. The
/// second is 0 unless the first is exact.
#[derive(Clone, Copy)]
struct Entry {
    ranks: [u64; 2],
    pick: Pick,
}

fn flip(direction: Direction) -> u64 {
    if direction.is_descending { u64::MAX } else { 0 }
}

pub struct Runs {
    /// Each key's position in the batches, and its direction.
    order: Vec<(usize, Direction)>,
    store: Store,
    /// By batch: its keys, and its rows in order.
    keys: Vec<Vec<Keys>>,
    entries: Vec<Vec<Entry>>,
}

impl Runs {
    pub fn new(order: Vec<(usize, Direction)>) -> Self {
        Self { order, store: Store::default(), keys: Vec::new(), entries: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.store.rows()
    }

    pub fn bytes(&self) -> usize {
        self.store.bytes() + self.rows() * (size_of::<Entry>() + 8 * self.order.len())
    }

    /// Keeps the first `most` rows of a batch, in order.
    pub fn add(&mut self, mut batch: Batch, most: usize) -> Result<()> {
        if batch.rows == 0 {
            return Ok(());
        }
        let mut entries = self.rank(&batch)?;
        if batch.rows > most {
            entries.select_nth_unstable_by(most, |left, right| self.compare(left, right));
            entries.truncate(most);
        }
        // Under a limit, a few rows must not keep a whole dictionary in memory.
        let holds_dictionary =
            || batch.columns.iter().any(|column| has_dictionary(column.data_type()));
        if batch.rows > most || (most < usize::MAX && holds_dictionary()) {
            let mut rows = vec![false; batch.rows];
            entries.iter().for_each(|entry| rows[entry.pick.row as usize] = true);
            let rows: Vec<u32> = (0..batch.rows as u32).filter(|row| rows[*row as usize]).collect();
            batch = batch.pick(&rows)?;
            self.keys.pop();
            entries = self.rank(&batch)?;
        }
        entries.sort_unstable_by(|left, right| self.compare(left, right));
        self.entries.push(entries);
        self.store.push(batch);
        Ok(())
    }

    /// Lets go of all but the first `most` rows, which is one or more. Gives the last of those.
    pub fn keep_first(&mut self, most: usize) -> Result<Batch> {
        let all = std::mem::replace(self, Self::new(self.order.clone()));
        let (mut merge, mut last) = (all.merge(most), Batch::default());
        while let Some(batch) = merge.next_batch(&all, all.store.batches()[0].columns.len())? {
            last = batch.slice(batch.rows - 1, 1);
            self.add(batch, most)?;
        }
        Ok(last)
    }

    /// Notes the keys of the next batch, and gives its rows.
    fn rank(&mut self, batch: &Batch) -> Result<Vec<Entry>> {
        let keys = self.order.iter().map(|(position, _)| Keys::of(&batch.columns[*position]));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let part = self.keys.len() as u32;
        let rows =
            (0..batch.rows as u32).map(|row| Entry { ranks: [0; 2], pick: Pick { part, row } });
        let mut entries: Vec<_> = rows.collect();
        for (level, (own, (_, direction))) in keys.iter().zip(&self.order).take(2).enumerate() {
            let null_rank = if direction.nulls_first { 0 } else { u64::MAX };
            for (row, (entry, rank)) in entries.iter_mut().zip(&*own.ranks(batch.rows)).enumerate()
            {
                if level == 0 || keys[0].is_exact(entry.ranks[0] ^ flip(self.order[0].1)) {
                    entry.ranks[level] =
                        if own.is_null(row) { null_rank } else { rank ^ flip(*direction) };
                }
            }
        }
        self.keys.push(keys);
        Ok(entries)
    }

    #[inline(always)]
    fn compare(&self, left: &Entry, right: &Entry) -> Ordering {
        if left.ranks[0] == right.ranks[0] {
            self.break_tie(left, right)
        } else {
            left.ranks[0].cmp(&right.ranks[0])
        }
    }

    /// Rows with equal keys keep the order in which they came.
    #[inline(never)]
    fn break_tie(&self, left: &Entry, right: &Entry) -> Ordering {
        if left.ranks[1] != right.ranks[1] {
            return left.ranks[1].cmp(&right.ranks[1]);
        }
        let (ranks, left, right) = (left.ranks, left.pick, right.pick);
        let (left_row, right_row) = (left.row as usize, right.row as usize);
        let keys = self.keys[left.part as usize].iter().zip(&self.keys[right.part as usize]);
        let mut is_settled = true;
        for (level, ((ours, theirs), (_, direction))) in keys.zip(&self.order).enumerate() {
            is_settled &= level < 2 && ours.is_exact(ranks[level] ^ flip(*direction));
            if is_settled {
                continue;
            }
            let (order, is_reversed) = match (ours.is_null(left_row), theirs.is_null(right_row)) {
                (false, false) => {
                    (ours.compare(left_row, theirs, right_row), direction.is_descending)
                }
                (ours, theirs) => (ours.cmp(&theirs), direction.nulls_first),
            };
            if order.is_ne() {
                return if is_reversed { order.reverse() } else { order };
            }
        }
        (left.part, left.row).cmp(&(right.part, right.row))
    }

    /// Starts to read the first `most` rows in order.
    pub fn merge(&self, most: usize) -> Merge {
        let heap = self.entries.iter().map(|entries| (entries[0], 0)).collect();
        let mut merge = Merge { heap, left: most, picks: Vec::new() };
        (0..merge.heap.len() / 2).rev().for_each(|node| merge.sift_down(self, node));
        merge
    }
}

/// A place in the merged order of some [`Runs`].
pub struct Merge {
    /// The next row of each unfinished run and its place there, with the first of all on top.
    heap: Vec<(Entry, usize)>,
    left: usize,
    /// Rows that have left the heap but have not been given.
    picks: Vec<Pick>,
}

impl Merge {
    fn sift_down(&mut self, runs: &Runs, mut node: usize) {
        loop {
            let mut first = node;
            for child in 2 * node + 1..self.heap.len().min(2 * node + 3) {
                if runs.compare(&self.heap[child].0, &self.heap[first].0).is_lt() {
                    first = child;
                }
            }
            if first == node {
                return;
            }
            self.heap.swap(node, first);
            node = first;
        }
    }

    fn pop(&mut self, runs: &Runs) -> Option<Pick> {
        let (Entry { pick, .. }, place) = *self.heap.first()?;
        self.left = self.left.checked_sub(1)?;
        match runs.entries[pick.part as usize].get(place + 1) {
            Some(next) => self.heap[0] = (*next, place + 1),
            None => drop(self.heap.swap_remove(0)),
        }
        self.sift_down(runs, 0);
        Some(pick)
    }

    pub fn skip(&mut self, runs: &Runs, rows: usize) {
        (0..rows).map_while(|_| self.pop(runs)).for_each(drop);
    }

    /// The first `width` columns of the next rows.
    pub fn next_batch(&mut self, runs: &Runs, width: usize) -> Result<Option<Batch>> {
        let most = runs.store.batch_rows();
        while self.picks.len() < most
            && let Some(pick) = self.pop(runs)
        {
            self.picks.push(pick);
        }
        if self.picks.is_empty() {
            return Ok(None);
        }
        let batch = runs.store.take(width, &self.picks)?;
        self.picks.drain(..batch.rows);
        Ok(Some(batch))
    }
}
