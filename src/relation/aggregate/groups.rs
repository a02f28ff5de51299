//! The groups seen so far, and their running totals.

use std::cmp::Ordering;
use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::DataType;

use super::Function;
use crate::compute::{Batch, Extremes, Interner, Pick, Store, Sums, array_of, null_rows};
use crate::error::{Result, error};
use crate::relation::Batches;
use crate::relation::memory::Share;
use crate::relation::streams::{self, Sink};

/// What one output column holds.
pub enum Output {
    Key(usize),
    /// The number of rows.
    Size,
    /// A function of one of the tallies.
    Measure(Function, usize),
}

/// What is kept of one column. Aggregates of the same column share it.
pub struct Tally {
    position: usize,
    /// For distinct values alone: the pairs of a group and a value that have been seen.
    seen: Option<Interner>,
    /// How many of each group's rows gave no value.
    absent: Vec<i64>,
    sums: Option<Sums>,
    least: Option<Extremes>,
    greatest: Option<Extremes>,
}

impl Tally {
    pub fn new(position: usize, is_distinct: bool) -> Self {
        let seen = is_distinct.then(Interner::default);
        Self { position, seen, absent: Vec::new(), sums: None, least: None, greatest: None }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.position == other.position && self.seen.is_some() == other.seen.is_some()
    }

    /// Keeps what `function` needs.
    pub fn track(&mut self, function: Function, input: &DataType) -> Result<()> {
        match function {
            Function::Count => {}
            Function::Sum | Function::Avg => self.sums = Sums::new(input),
            Function::Min => self.least = Some(Extremes::new(input, Ordering::Less)?),
            Function::Max => self.greatest = Some(Extremes::new(input, Ordering::Greater)?),
        }
        Ok(())
    }

    fn grow(&mut self, groups: usize) {
        self.absent.resize(groups, 0);
        self.sums.iter_mut().for_each(|sums| sums.grow(groups));
        self.least.iter_mut().chain(&mut self.greatest).for_each(|extremes| extremes.grow(groups));
    }

    /// Does all but the sums, and gives the rows that those must leave out.
    fn add(&mut self, array: &ArrayRef, groups: &[u32]) -> Result<Option<NullBuffer>> {
        let mut absent = array.logical_nulls();
        if let Some(seen) = &mut self.seen {
            let mut count = seen.count() as u32;
            let ids =
                seen.add(&[array_of(&DataType::UInt32, groups.to_vec(), None)?, array.clone()])?;
            let mut is_first = BooleanBufferBuilder::new(ids.len());
            for id in ids {
                is_first.append(id == count);
                count += u32::from(id == count);
            }
            absent = NullBuffer::union(absent.as_ref(), Some(&NullBuffer::new(is_first.finish())));
        }
        for row in null_rows(absent.as_ref()) {
            self.absent[groups[row] as usize] += 1;
        }
        for extremes in self.least.iter_mut().chain(&mut self.greatest) {
            extremes.add(array, groups)?;
        }
        Ok(absent)
    }

    fn bytes(&self) -> usize {
        let extremes = self.least.iter().chain(&self.greatest).map(Extremes::bytes).sum::<usize>();
        let seen = self.seen.as_ref().map_or(0, Interner::bytes);
        size_of_val(&self.absent[..]) + self.sums.as_ref().map_or(0, Sums::bytes) + extremes + seen
    }

    fn values(&self, function: Function, groups: Range<usize>, sizes: &[i64]) -> Result<ArrayRef> {
        let counts: Vec<i64> =
            groups.clone().map(|group| sizes[group] - self.absent[group]).collect();
        let values = match function {
            Function::Count => Some(array_of(&DataType::Int64, counts, None)),
            Function::Sum => self.sums.as_ref().map(|sums| sums.sums(groups, &counts)),
            Function::Avg => self.sums.as_ref().map(|sums| sums.means(groups, &counts)),
            Function::Min => self.least.as_ref().map(|least| least.values(groups)),
            Function::Max => self.greatest.as_ref().map(|greatest| greatest.values(groups)),
        };
        values.ok_or_else(|| error!(Internal, "it was not tracked"))?
    }
}

pub struct Groups {
    /// How many of the input's first columns are keys. With none, there is always one group.
    key_count: usize,
    interner: Interner,
    /// The keys of the groups, in order, and where each group's are.
    keys: Store,
    key_rows: Vec<Pick>,
    sizes: Vec<i64>,
    tallies: Vec<Tally>,
    /// Each with its name.
    outputs: Vec<(Output, String)>,
    memory: Share,
}

impl Groups {
    pub fn new(
        key_count: usize,
        tallies: Vec<Tally>,
        outputs: Vec<(Output, String)>,
        memory: Share,
    ) -> Self {
        let (interner, keys, key_rows, sizes) = Default::default();
        let mut groups =
            Self { key_count, interner, keys, key_rows, sizes, tallies, outputs, memory };
        groups.grow(usize::from(key_count == 0));
        groups
    }

    fn grow(&mut self, groups: usize) {
        self.sizes.resize(groups, 0);
        self.tallies.iter_mut().for_each(|tally| tally.grow(groups));
    }

    /// Counts the rows into their groups, and gives those.
    fn assign(&mut self, batch: &Batch) -> Result<Vec<u32>> {
        if self.key_count == 0 {
            self.sizes[0] += batch.rows as i64;
            return Ok(if self.tallies.is_empty() { Vec::new() } else { vec![0; batch.rows] });
        }
        let keys = Batch { rows: batch.rows, columns: batch.columns[..self.key_count].to_vec() };
        let (groups, known) = (self.interner.add(&keys.columns)?, self.sizes.len());
        self.grow(self.interner.count());
        if self.sizes.len() > known {
            let mut first_rows = Vec::new();
            for (group, row) in groups.iter().zip(0..) {
                if *group as usize == known + first_rows.len() {
                    first_rows.push(row);
                }
            }
            let part = self.keys.push(keys.pick(&first_rows)?);
            self.key_rows.extend((0..first_rows.len() as u32).map(|row| Pick { part, row }));
        }
        for group in &groups {
            self.sizes[*group as usize] += 1;
        }
        Ok(groups)
    }

    /// The result for some groups, from `first` on.
    fn batch(&self, first: usize) -> Result<Batch> {
        let end = self.sizes.len().min(first + self.keys.batch_rows());
        let keys = match self.key_count {
            0 => Batch { rows: 1, columns: Vec::new() },
            width => self.keys.take(width, &self.key_rows[first..end])?,
        };
        let groups = first..first + keys.rows;
        let column = |(output, name): &(Output, String)| match output {
            Output::Key(position) => Ok(keys.columns[*position].clone()),
            Output::Size => array_of(&DataType::Int64, self.sizes[groups.clone()].to_vec(), None),
            Output::Measure(function, tally) => self.tallies[*tally]
                .values(*function, groups.clone(), &self.sizes)
                .map_err(|error| error.within(&format!("aggregate \"{name}\""))),
        };
        Ok(Batch {
            rows: keys.rows,
            columns: self.outputs.iter().map(column).collect::<Result<_>>()?,
        })
    }
}

impl Sink for Groups {
    fn push(&mut self, batch: Batch) -> Result<()> {
        let groups = self.assign(&batch)?;
        let mut summed = Vec::new();
        for tally in &mut self.tallies {
            let array = &batch.columns[tally.position];
            let absent = tally.add(array, &groups)?;
            summed.extend(tally.sums.as_mut().map(|sums| (sums, array, absent)));
        }
        Sums::add_all(summed, &groups)?;
        let tallies: usize = self.tallies.iter().map(Tally::bytes).sum();
        self.memory.set(self.interner.bytes() + self.keys.bytes() + self.sizes.len() * 16 + tallies)
    }

    fn finish(mut self: Box<Self>) -> Result<Batches> {
        self.interner = Interner::default();
        let mut given = 0;
        Ok(streams::from_steps(Box::new(move || {
            let batch = (given < self.sizes.len()).then(|| self.batch(given)).transpose()?;
            given += batch.as_ref().map_or(0, |batch| batch.rows);
            Ok(batch)
        })))
    }
}
