//! The mix of repeated and bit-packed runs that holds levels, dictionary keys and booleans.

use bytes::Bytes;

use super::bits::{Number, padded, unpack};
use crate::format::parquet::thrift::take_varint;

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    /// Where its bytes start, and how many of its numbers have been taken.
    Packed(usize, usize),
}

/// Reads numbers in order. Its methods give `None` if the bytes do not hold that many.
#[derive(Clone)]
pub struct Hybrid {
    bytes: Bytes,
    width: usize,
    run: Run,
    left_in_run: usize,
    next_run: usize,
}

impl Hybrid {
    /// Numbers of `width` bits, which is at most 32. A repeated one is not held to that width.
    pub fn new(bytes: Bytes, width: usize) -> Self {
        Self { bytes, width, run: Run::Repeated(0), left_in_run: 0, next_run: 0 }
    }

    /// Numbers that are all packed, with no run headers.
    pub fn packed(bytes: Bytes, width: usize) -> Self {
        let mut numbers = Self::new(bytes, width);
        numbers.start_packed(0, u32::MAX.into());
        numbers
    }

    /// The last run may stop short of its stated `groups` of eight.
    fn start_packed(&mut self, start: usize, groups: u64) {
        let (width, available) = (self.width as u64, (self.bytes.len() - start) as u64);
        let (count, size) = match groups * width {
            size if size <= available => (groups * 8, size),
            _ => (available * 8 / width, available),
        };
        self.run = Run::Packed(start, 0);
        self.left_in_run = count.min(u32::MAX.into()) as usize;
        self.next_run = start + size as usize;
    }

    fn find_run(&mut self) -> Option<()> {
        while self.left_in_run == 0 {
            let mut rest = self.bytes.get(self.next_run..)?;
            let header = u32::try_from(take_varint(&mut rest).ok()?).ok()?;
            let start = self.bytes.len() - rest.len();
            if header & 1 == 1 {
                self.start_packed(start, (header >> 1).into());
            } else {
                let size = self.width.div_ceil(8);
                let mask = u32::MAX.unbounded_shr(32 - 8 * size as u32);
                rest.get(..size)?;
                self.run = Run::Repeated(u32::from_le_bytes(padded(rest)) & mask);
                (self.left_in_run, self.next_run) = ((header >> 1) as usize, start + size);
            }
        }
        Some(())
    }

    /// Moves past up to `most` numbers of one run. Gives the run as it was, and how many.
    #[inline(always)]
    fn advance(&mut self, most: usize) -> Option<(Run, usize)> {
        self.find_run()?;
        let (run, count) = (self.run, most.min(self.left_in_run));
        self.left_in_run -= count;
        if let Run::Packed(_, taken) = &mut self.run {
            *taken += count;
        }
        Some((run, count))
    }

    /// Fills `output`.
    pub fn read<T: Number>(&mut self, mut output: &mut [T]) -> Option<()> {
        while !output.is_empty() {
            let (run, count) = self.advance(output.len())?;
            let part = output.split_off_mut(..count)?;
            match run {
                Run::Repeated(number) => part.fill(T::truncate(number.into())),
                Run::Packed(start, taken) => unpack(&self.bytes[start..], self.width, taken, part),
            }
        }
        Some(())
    }

    pub fn skip(&mut self, mut count: usize) -> Option<()> {
        while count > 0 {
            count -= self.advance(count)?.1;
        }
        Some(())
    }

    /// Skips `count` numbers if one run shows that all of them are `number`.
    pub fn skip_repeats(&mut self, number: u32, count: usize) -> bool {
        let repeats = self.find_run().is_some()
            && matches!(self.run, Run::Repeated(repeated) if repeated == number)
            && self.left_in_run >= count;
        self.left_in_run -= if repeats { count } else { 0 };
        repeats
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_kinds_of_run_and_no_further() {
        // The specification's packed 0 to 7 in three bits, five sixes, and a run that is cut short.
        let bytes = &[0b11, 0b1000_1000, 0b1100_0110, 0b1111_1010, 5 << 1, 6, 0b11, 0b0001_0001];
        let (mut numbers, mut found) = (Hybrid::new(Bytes::from_static(bytes), 3), [0_u8; 9]);
        assert_eq!(numbers.skip(3).and_then(|()| numbers.read(&mut found)), Some(()));
        assert_eq!(found, [3, 4, 5, 6, 7, 6, 6, 6, 6]);
        assert!(!numbers.skip_repeats(6, 2) && numbers.skip_repeats(6, 1));
        assert_eq!(numbers.clone().skip(3), None);
        assert_eq!((numbers.read(&mut found[..2]), &found[..2]), (Some(()), &[1, 2][..]));
    }
}
