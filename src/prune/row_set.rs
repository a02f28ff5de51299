//! Sets of row numbers.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;

/// Row numbers, as ascending ranges that neither touch nor are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowSet {
    ranges: Vec<Range<usize>>,
    count: usize,
}

impl From<Range<usize>> for RowSet {
    fn from(rows: Range<usize>) -> Self {
        std::iter::once(rows).collect()
    }
}

/// The ranges must come in order of their starts.
impl FromIterator<Range<usize>> for RowSet {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut set = Self::default();
        ranges.into_iter().for_each(|rows| set.push(rows));
        set
    }
}

impl RowSet {
    /// Adds rows that start no earlier than any added before.
    pub fn push(&mut self, rows: Range<usize>) {
        match self.ranges.last_mut() {
            _ if rows.is_empty() => {}
            Some(last) if rows.start <= last.end => {
                self.count += rows.end.saturating_sub(last.end);
                last.end = last.end.max(rows.end);
            }
            _ => {
                self.count += rows.len();
                self.ranges.push(rows);
            }
        }
    }

    /// The ranges, ascending.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// One past the last row.
    pub fn end(&self) -> usize {
        self.ranges.last().map_or(0, |last| last.end)
    }

    /// The parts of the set that lie in `rows`.
    pub fn within(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let first = self.ranges.partition_point(|range| range.end <= rows.start);
        let clip = move |range: &Range<usize>| range.start.max(rows.start)..range.end.min(rows.end);
        self.ranges[first..].iter().map(clip).take_while(|range| !range.is_empty())
    }

    /// The rows in both sets.
    pub fn intersection(&self, other: &Self) -> Self {
        other.ranges.iter().flat_map(|rows| self.within(rows.clone())).collect()
    }

    /// The rows in either set.
    pub fn union(&self, other: &Self) -> Self {
        let mut union = Self::default();
        let mut others = other.ranges.iter().cloned().peekable();
        for rows in &self.ranges {
            while let Some(earlier) = others.next_if(|other| other.start < rows.start) {
                union.push(earlier);
            }
            union.push(rows.clone());
        }
        others.for_each(|rows| union.push(rows));
        union
    }

    /// The rows at these positions within the set. The positions must ascend.
    pub fn pick(&self, positions: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut picked = Self::default();
        let (mut ranges, mut passed) = (&self.ranges[..], 0);
        for mut wanted in positions {
            while let ([rows, later @ ..], false) = (ranges, wanted.is_empty()) {
                let end = wanted.end.min(passed + rows.len());
                if wanted.start < end {
                    picked.push(rows.start + (wanted.start - passed)..rows.start + (end - passed));
                    wanted.start = end;
                } else {
                    (ranges, passed) = (later, passed + rows.len());
                }
            }
        }
        picked
    }

    /// The rows whose bit is set, where `mask` has one bit for each row of the set.
    pub fn keep(&self, mask: &BooleanBuffer) -> Self {
        self.pick(mask.set_slices().map(|(start, end)| start..end))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn members(set: &RowSet) -> BTreeSet<usize> {
        assert!(set.ranges.windows(2).all(|pair| pair[0].end < pair[1].start));
        let members: BTreeSet<_> = set.ranges.iter().cloned().flatten().collect();
        assert_eq!(members.len(), set.len());
        members
    }

    #[test]
    fn operations_match_a_set_of_numbers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [left, right] = [(); 2].map(|()| {
                let density = random.f32();
                (0..40).filter(|_| random.f32() < density).collect::<BTreeSet<usize>>()
            });
            let [first, second]: [RowSet; 2] =
                [&left, &right].map(|rows| rows.iter().map(|row| *row..row + 1).collect());
            assert_eq!(members(&first.union(&second)), &left | &right);
            assert_eq!(members(&first.intersection(&second)), &left & &right);
            let picked = left.iter().enumerate().filter(|(position, _)| right.contains(position));
            let picked: BTreeSet<_> = picked.map(|(_, row)| *row).collect();
            assert_eq!(members(&first.pick(second.ranges.clone())), picked);
        }
    }
}
