//! Numbers packed into a few bits each, lowest bit first, and the way back from levels to bits.

use arrow_buffer::{BooleanBuffer, Buffer};

/// The widest number that one load of eight bytes holds, wherever in a byte it starts.
const WIDEST_LOAD: usize = 56;

/// What numbers are unpacked into.
pub trait Number: Copy {
    /// The low bits of `number`.
    fn truncate(number: u64) -> Self;

    /// Unpacks some of the first `groups` several numbers at a time, if it can. Gives how many.
    fn unpack_quickly(_bytes: &[u8], _width: usize, _groups: &mut [[Self; 8]]) -> usize {
        0
    }
}

impl Number for u8 {
    fn truncate(number: u64) -> Self {
        number as Self
    }

    /// Moves the upper half of the numbers apart from the lower, three times over.
    fn unpack_quickly(mut bytes: &[u8], width: usize, groups: &mut [[Self; 8]]) -> usize {
        if width > 8 {
            return 0;
        }
        let low_bits = |count: usize| (1_u64 << (count * width)) - 1;
        let (four, two, one) =
            (low_bits(4), low_bits(2) * 0x1_0000_0001, low_bits(1) * 0x1_0001_0001_0001);
        let mut done = 0;
        for group in groups {
            let Some(word) = bytes.first_chunk() else { break };
            let word = u64::from_le_bytes(*word);
            let word = word & four | (word >> (4 * width) & four) << 32;
            let word = word & two | (word >> (2 * width) & two) << 16;
            *group = (word & one | (word >> width & one) << 8).to_le_bytes();
            (bytes, done) = (&bytes[width..], done + 1);
        }
        done
    }
}

impl Number for u32 {
    fn truncate(number: u64) -> Self {
        number as Self
    }

    /// Each lane is given the four bytes that its number starts in. Lanes cannot be shifted by
    /// different amounts, so a multiplication first moves every number to bit 7.
    #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
    fn unpack_quickly(mut bytes: &[u8], width: usize, groups: &mut [[Self; 8]]) -> usize {
        use std::arch::wasm32::*;
        if width > 25 {
            return 0;
        }
        let (middle, mask) = (width / 2 % 16, u32x4_splat((1 << width) - 1));
        // The second four numbers start in byte `middle`, at its bit 0 or 4.
        let plan = |first_bit: usize| {
            let bit = |lane: usize| (first_bit + lane * width) as u32;
            let places = |lane| bit(lane) / 8 * 0x0101_0101 + 0x0302_0100;
            let factor = |lane| 0x80 >> (bit(lane) % 8);
            (
                u32x4(places(0), places(1), places(2), places(3)),
                u32x4(factor(0), factor(1), factor(2), factor(3)),
            )
        };
        let (low, high, mut done) = (plan(0), plan(width % 2 * 4), 0);
        for group in groups {
            let Some(window) = bytes.first_chunk::<32>() else { break };
            let mut unpack_four = |from: usize, (places, factors): (v128, v128), to: usize| {
                // SAFETY: `from` is below 16, so sixteen bytes of the window follow it.
                let packed = unsafe { v128_load(window.as_ptr().add(from).cast()) };
                let lanes = u32x4_shr(u32x4_mul(u8x16_swizzle(packed, places), factors), 7);
                // SAFETY: `to` is 0 or 4, so four numbers of the group follow it.
                unsafe { v128_store(group.as_mut_ptr().add(to).cast(), v128_and(lanes, mask)) };
            };
            unpack_four(0, low, 0);
            unpack_four(middle, high, 4);
            (bytes, done) = (&bytes[width..], done + 1);
        }
        done
    }
}

impl Number for u64 {
    fn truncate(number: u64) -> Self {
        number
    }
}

/// The first `N` bytes, with zeros for any that are missing.
#[inline(always)]
pub fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    match bytes.first_chunk() {
        Some(whole) => *whole,
        None => {
            let mut window = [0; N];
            window[..bytes.len()].copy_from_slice(bytes);
            window
        }
    }
}

/// Fills `output` with the numbers of `width` bits, at most 64, from the `first` on. Bits past the
/// end of `bytes` are zeros, so callers check that there are enough.
#[inline(never)]
pub fn unpack<T: Number>(bytes: &[u8], width: usize, first: usize, mut output: &mut [T]) {
    let mask = u64::MAX.unbounded_shr(64 - width as u32);
    let mut bit = first as u64 * width as u64;
    while !output.is_empty() {
        let mut rest = bytes.get((bit / 8) as usize..).unwrap_or_default();
        let mut done = 0;
        if bit.is_multiple_of(8) && width <= WIDEST_LOAD {
            // Eight numbers fill `width` whole bytes.
            let groups = output.as_chunks_mut::<8>().0;
            let quick = T::unpack_quickly(rest, width, groups);
            (rest, done) = (&rest[quick * width..], quick * 8);
            for group in &mut groups[quick..] {
                let Some(window) = rest.first_chunk::<72>() else { break };
                macro_rules! each {
                    ($($index:literal)*) => {$(
                        let word = u64::from_le_bytes(padded(&window[$index * width / 8 % 64..]));
                        group[$index] = T::truncate(word >> ($index * width % 8) & mask);
                    )*};
                }
                each!(0 1 2 3 4 5 6 7);
                (rest, done) = (&rest[width..], done + 8);
            }
        }
        if done == 0 {
            let [low @ .., high] = padded::<9>(rest);
            let number =
                u64::from_le_bytes(low) >> (bit % 8) | u64::from(high) << 1 << (63 - bit % 8);
            (output[0], done) = (T::truncate(number & mask), 1);
        }
        bit += done as u64 * width as u64;
        output = &mut output[done..];
    }
}

/// A bit for each level, set if it is at least `least`, which is at most 128.
pub fn at_least(levels: &[u8], least: u8) -> BooleanBuffer {
    const ONES: u64 = u64::MAX / 0xFF;
    const HIGH_BITS: u64 = ONES << 7;
    let mut bits = vec![0; levels.len().div_ceil(8)];
    let pack = |eight: u64| {
        // A byte keeps the high bit that it is lent unless the subtraction has to borrow it.
        let high_bits = (((eight | HIGH_BITS) - ONES * u64::from(least)) | eight) & HIGH_BITS;
        ((high_bits >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (eights, rest) = levels.as_chunks();
    for (eight, byte) in eights.iter().zip(&mut bits) {
        *byte = pack(u64::from_le_bytes(*eight));
    }
    if let Some(last) = bits.get_mut(eights.len()) {
        *last = pack(u64::from_le_bytes(padded(rest)));
    }
    BooleanBuffer::new(Buffer::from_vec(bits), 0, levels.len())
}

/// For each bit, and for the end, how many bits before it are set.
pub fn ranks(bits: &BooleanBuffer) -> Vec<u32> {
    let (mut ranks, mut rank) = (vec![0; bits.len().next_multiple_of(64) + 64], 0);
    for (mut word, ranks) in bits.bit_chunks().iter_padded().zip(ranks.as_chunks_mut::<64>().0) {
        for [first, second, third, fourth] in ranks.as_chunks_mut().0 {
            let bits = word as u32;
            *first = rank;
            *second = rank + (bits & 1);
            *third = rank + (bits & 3).count_ones();
            *fourth = rank + (bits & 7).count_ones();
            (rank, word) = (rank + (bits & 15).count_ones(), word >> 4);
        }
    }
    ranks.truncate(bits.len() + 1);
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_become_bits_and_ranks() {
        let mut random = fastrand::Rng::with_seed(1);
        for least in 0..=128 {
            let levels: Vec<u8> = (0..least * 3_usize).map(|_| random.u8(..)).collect();
            let reaches = |level: &u8| usize::from(*level) >= least;
            let bits = at_least(&levels, least as u8);
            assert!(bits.iter().eq(levels.iter().map(reaches)));
            let before = |end| levels[..end].iter().filter(|level| reaches(level)).count() as u32;
            assert_eq!(ranks(&bits), (0..=levels.len()).map(before).collect::<Vec<_>>());
        }
    }
}
