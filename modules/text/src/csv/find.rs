//! Finding the end of a cell. Most are so short that calling `memchr` costs more than searching.

const ONES: u64 = u64::MAX / 0xFF;
const NEAR_BYTES: usize = 48;

/// The position of the first of `wanted` in `bytes`, from `start` on; or else their length.
#[inline(always)]
pub fn first_of(wanted: [u8; 3], bytes: &[u8], start: usize) -> usize {
    let mut at = start;
    while at - start < NEAR_BYTES
        && let Some(eight) = bytes[at..].first_chunk()
    {
        // A borrow can mark a byte wrongly, but only above one that is marked rightly.
        let marks = |byte: u8| {
            let differences = u64::from_le_bytes(*eight) ^ (ONES * u64::from(byte));
            differences.wrapping_sub(ONES) & !differences
        };
        let found = (marks(wanted[0]) | marks(wanted[1]) | marks(wanted[2])) & ONES << 7;
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + far(wanted, &bytes[at..])
}

#[inline(never)]
fn far([first, second, third]: [u8; 3], bytes: &[u8]) -> usize {
    memchr::memchr3(first, second, third, bytes).unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_search_byte_by_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let wanted = [(); 3].map(|()| random.u8(..));
            let near_miss =
                |_| wanted[random.usize(..3)] ^ [1, 0x80, random.u8(..)][random.usize(..3)];
            let bytes: Vec<u8> = (0..150).map(near_miss).collect();
            let start = random.usize(..=150);
            let expected = (start..150).find(|at| wanted.contains(&bytes[*at])).unwrap_or(150);
            assert_eq!(first_of(wanted, &bytes, start), expected);
        }
    }
}
