//! Finding punctuation. Most cells are so short that one search should serve several of them.

const WINDOW: usize = 64;

/// The positions of four bytes in some text, in order.
pub struct Marks<'a> {
    bytes: &'a [u8],
    wanted: [u8; 4],
    /// Where the last window searched ends.
    searched: usize,
    /// A bit for each of its marks that has not been given.
    found: u64,
}

impl<'a> Marks<'a> {
    #[inline(always)]
    pub fn new(wanted: [u8; 4], bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, wanted, searched: start, found: 0 }
    }

    /// The next position, or the length of the text if there is none.
    #[inline(always)]
    pub fn take(&mut self) -> usize {
        while self.found == 0 {
            let Some(rest) = self.bytes.get(self.searched..) else { return self.bytes.len() };
            self.found = match rest.first_chunk() {
                Some(window) => search(window, self.wanted),
                None => search_bytewise(rest, self.wanted),
            };
            self.searched += WINDOW;
        }
        let position = self.searched - WINDOW + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        position
    }
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[inline(always)]
fn search(window: &[u8; WINDOW], wanted: [u8; 4]) -> u64 {
    use std::arch::wasm32::*;
    window.as_chunks::<16>().0.iter().rev().fold(0, |found, part| {
        // SAFETY: `part` is sixteen readable bytes, and this load needs no alignment.
        let part = unsafe { v128_load(part.as_ptr().cast()) };
        let is = |index: usize| u8x16_eq(part, u8x16_splat(wanted[index]));
        found << 16
            | u64::from(u8x16_bitmask(v128_or(v128_or(is(0), is(1)), v128_or(is(2), is(3)))))
    })
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
fn search(window: &[u8; WINDOW], wanted: [u8; 4]) -> u64 {
    search_bytewise(window, wanted)
}

#[cold]
fn search_bytewise(window: &[u8], [a, b, c, d]: [u8; 4]) -> u64 {
    let is_wanted = |byte: u8| byte == a || byte == b || byte == c || byte == d;
    window.iter().rev().fold(0, |found, byte| found << 1 | u64::from(is_wanted(*byte)))
}
