//! The values of a text or binary array, and the loops that look at many of them at once.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, Buffer, ScalarBuffer};
use memchr::memmem::Finder;

/// The length that a [word](word_of) gives for any value too long to fit it.
pub const LONG: u64 = 8;

pub struct ByteCells {
    pub(super) extents: Extents,
    pub(super) data: Buffer,
}

pub(super) enum Extents {
    Small(ScalarBuffer<i32>),
    Large(ScalarBuffer<i64>),
    Fixed { width: usize, first: usize },
}

/// For each length, the bits of a word that hold bytes, and the length in its place.
static PACKING: [(u64, u64); LONG as usize + 1] = {
    let (mut packing, mut length) = ([(u64::MAX >> 8, LONG << 56); LONG as usize + 1], 0);
    while length < LONG {
        packing[length as usize] = ((1 << (length * 8)) - 1, length << 56);
        length += 1;
    }
    packing
};

#[inline(always)]
fn pack(head: [u8; 8], length: usize) -> u64 {
    let (mask, tag) = PACKING[length.min(LONG as usize)];
    u64::from_le_bytes(head) & mask | tag
}

/// A value's first seven bytes, little-endian and padded with zeros, under its length or [`LONG`].
/// Most labels and codes fit one whole, and are then compared as numbers.
pub fn word_of(value: &[u8]) -> u64 {
    let mut head = [0; 8];
    head.iter_mut().zip(value).for_each(|(byte, given)| *byte = *given);
    pack(head, value.len())
}

impl ByteCells {
    #[inline(always)]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.data[match &self.extents {
            Extents::Small(offsets) => offsets[row] as usize..offsets[row + 1] as usize,
            Extents::Large(offsets) => offsets[row] as usize..offsets[row + 1] as usize,
            Extents::Fixed { width, first } => (first + row) * width..(first + row + 1) * width,
        }]
    }

    /// The [word](word_of) of each of these rows.
    pub fn words(&self, rows: Range<usize>) -> Vec<u64> {
        let Extents::Small(offsets) = &self.extents else {
            return rows.map(|row| word_of(self.get(row))).collect();
        };
        let (data, offsets) = (self.data.as_slice(), &offsets[rows.start..=rows.end]);
        let mut words = vec![0; rows.len()];
        // Eight bytes are read at a time, which the last few values do not have after them.
        let inner =
            offsets[..rows.len()].partition_point(|start| *start as usize + 8 <= data.len());
        let mut start = offsets[0] as usize;
        for (word, end) in words[..inner].iter_mut().zip(&offsets[1..]) {
            // SAFETY: an array's offsets ascend, so each of these starts has eight bytes after it.
            let head = unsafe { data.as_ptr().add(start).cast::<[u8; 8]>().read() };
            *word = pack(head, *end as usize - start);
            start = *end as usize;
        }
        (inner..rows.len()).for_each(|index| words[index] = word_of(self.get(rows.start + index)));
        words
    }

    /// The rows that may hold `needle`, which is not empty, found in one search of all their bytes.
    pub fn may_contain(&self, needle: &Finder) -> Option<BooleanBuffer> {
        let Extents::Small(offsets) = &self.extents else { return None };
        let (ends, data) = (&offsets[1..], &self.data[..*offsets.last()? as usize]);
        let mut words = vec![0_u64; ends.len().div_ceil(64)];
        let (mut row, mut start) = (0, offsets[0] as usize);
        while let Some(found) = needle.find(&data[start..]) {
            while ends[row] as usize <= start + found {
                row += 1;
            }
            words[row / 64] |= 1 << (row % 64);
            start = ends[row] as usize;
        }
        Some(BooleanBuffer::new(words.into(), 0, ends.len()))
    }
}
