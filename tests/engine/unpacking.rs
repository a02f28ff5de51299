//! Parquet's bit unpacking, which uses vectors in the browser, agrees with reading bit by bit.

use tablesift::format::unpack;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

#[test]
fn every_width_from_any_start() {
    let mut random = fastrand::Rng::with_seed(1);
    for width in (0..=64).cycle().take(650) {
        let (first, count) = (random.usize(..20), random.usize(..300));
        let size = ((first + count) * width).div_ceil(8) + random.usize(..2) * 80;
        let bytes: Vec<u8> = (0..size).map(|_| random.u8(..)).collect();
        let bit = |at: usize| u64::from(bytes[at / 8] >> (at % 8) & 1);
        let number = |index| (0..width).map(|at| bit(index * width + at) << at).sum();
        let expected: Vec<u64> = (first..first + count).map(number).collect();

        let (mut longs, mut words, mut levels) =
            (vec![0_u64; count], vec![0_u32; count], vec![0_u8; count]);
        unpack(&bytes, width, first, &mut longs);
        unpack(&bytes, width, first, &mut words);
        unpack(&bytes, width, first, &mut levels);
        assert_eq!(longs, expected, "width {width}");
        assert!(words.into_iter().eq(expected.iter().map(|long| *long as u32)), "width {width}");
        assert!(levels.into_iter().eq(expected.iter().map(|long| *long as u8)), "width {width}");
    }
}
