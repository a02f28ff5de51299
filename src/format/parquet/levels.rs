//! Counting the rows in a page of a repeated column, which its header may not state.

use super::thrift::take_varint;

/// The rows that a page's repetition levels describe.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct RowCount {
    /// How many rows start in the page.
    pub started: usize,
    /// Whether its first value belongs to a row that an earlier page started.
    pub continues: bool,
}

/// Counts the zeros among `values` levels of `width` bits, in Parquet's hybrid run-length encoding.
pub fn count_rows(mut levels: &[u8], width: usize, values: usize) -> Option<RowCount> {
    let (mut count, mut seen) = (RowCount::default(), 0);
    while seen < values {
        let header = usize::try_from(take_varint(&mut levels).ok()?).ok()?;
        let mut note = |is_zero: bool, times: usize, seen: &mut usize| {
            count.continues |= *seen == 0 && times > 0 && !is_zero;
            count.started += if is_zero { times } else { 0 };
            *seen += times;
        };
        if header & 1 == 0 {
            let level = levels.split_off(..width.div_ceil(8))?;
            note(level.iter().all(|byte| *byte == 0), (header >> 1).min(values - seen), &mut seen);
            continue;
        }
        // The last run of packed levels may stop short of its stated groups of eight.
        let packed = levels.split_off(..(header >> 1).checked_mul(width)?.min(levels.len()))?;
        for index in 0..(packed.len() * 8 / width).min(values - seen) {
            let is_zero = (index * width..(index + 1) * width)
                .all(|bit| packed[bit / 8] >> (bit % 8) & 1 == 0);
            note(is_zero, 1, &mut seen);
        }
    }
    Some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_zeros_in_both_kinds_of_run() {
        // The specification's packed 0 to 7 in three bits, then five zeros as one run.
        let levels = [0b11, 0b1000_1000, 0b1100_0110, 0b1111_1010, 5 << 1, 0];
        assert_eq!(count_rows(&levels, 3, 13), Some(RowCount { started: 6, continues: false }));
        assert_eq!(count_rows(&levels, 3, 14), None);
        let levels = [2 << 1, 1, 0b11, 0b0000_0110];
        assert_eq!(count_rows(&levels, 1, 6), Some(RowCount { started: 2, continues: true }));
    }
}
