//! The kernels in use, their portable twins and plain comparisons agree, at every length and offset.

use fastrand::Rng;
use tablesift::exec::kernels::{self, Lane, portable};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

// In the browser, `kernels::within` must be the vector kernel and not its twin.
#[cfg(target_arch = "wasm32")]
const _: () = assert!(cfg!(target_feature = "simd128"));

/// `Meant` is the type whose bits the lanes hold. Its `pool` must ascend.
fn check<Meant: Copy + PartialOrd, T: Lane>(pool: &[Meant], signed: bool, bits: fn(Meant) -> T) {
    let mut random = Rng::with_seed(pool.len() as u64);
    let is_nan = |value: Meant| value.partial_cmp(&value).is_none();
    for rows in (0..150).chain([1000]) {
        let skipped = random.usize(..4);
        let [left, right] = [(); 2].map(|()| {
            (0..skipped + rows).map(|_| *random.choice(pool).unwrap()).collect::<Vec<_>>()
        });
        let [left_lanes, right_lanes] =
            [&left, &right].map(|side| side.iter().copied().map(bits).collect::<Vec<_>>());
        let (left, right) = (&left[skipped..], &right[skipped..]);
        let (left_lanes, right_lanes) = (&left_lanes[skipped..], &right_lanes[skipped..]);

        let first = random.usize(..pool.len());
        let (low, high) = (pool[first], pool[random.usize(first..pool.len())]);
        let within = kernels::within(left_lanes, bits(low), bits(high));
        assert_eq!(within, portable::within(left_lanes, bits(low), bits(high)));
        assert!(within.iter().eq(left.iter().map(|value| low <= *value && *value <= high)));

        let less = kernels::less(left_lanes, right_lanes, signed);
        assert_eq!(less, portable::less(left_lanes, right_lanes, signed));
        let is_less = |(left, right): (&Meant, &Meant)| {
            if is_nan(*right) { !is_nan(*left) } else { left < right }
        };
        assert!(less.iter().eq(left.iter().zip(right).map(is_less)));
    }
}

macro_rules! integers {
    ($($name:ident: $signed:ty, $unsigned:ty;)*) => {$(
        #[test]
        fn $name() {
            let (least, greatest) = (<$signed>::MIN, <$signed>::MAX);
            check(&[least, least + 1, -2, -1, 0, 1, 77, greatest - 1, greatest], true, |value| value);
            let (middle, greatest) = (greatest as $unsigned, <$unsigned>::MAX);
            check(&[0, 1, 77, middle, middle + 1, greatest - 1, greatest], false, |value| value as $signed);
        }
    )*};
}
integers! {
    bytes: i8, u8;
    shorts: i16, u16;
    words: i32, u32;
    longs: i64, u64;
}

#[test]
fn floats() {
    let pool =
        [f64::NEG_INFINITY, -1.5, -0.0, 0.0, 1e-40, 0.1, 1e30, f64::INFINITY, f64::NAN, -f64::NAN];
    check(&pool, true, |value| value);
    check(&pool.map(|value| value as f32), true, |value| value);
}

#[test]
fn arithmetic() {
    use tablesift::query::Arithmetic::*;
    let (pool, mut random) =
        ([f64::NEG_INFINITY, -1.5, -0.0, 0.0, 0.1, 7.0, 1e308, f64::NAN], Rng::with_seed(1));
    let plainly: [fn(f64, f64) -> f64; 5] =
        [|a, b| a + b, |a, b| a - b, |a, b| a * b, |a, b| a / b, |a, b| a % b];
    let spelled = |values: Vec<f64>| format!("{values:?}");
    for rows in 0..70 {
        let [left, right] =
            [(); 2].map(|()| (0..rows).map(|_| random.choice(pool).unwrap()).collect::<Vec<_>>());
        for (op, plainly) in [Add, Subtract, Multiply, Divide, Modulo].into_iter().zip(plainly) {
            let expected = spelled(
                left.iter().zip(&right).map(|(left, right)| plainly(*left, *right)).collect(),
            );
            assert_eq!(spelled(kernels::arithmetic(op, &left, &right)), expected);
            assert_eq!(spelled(portable::arithmetic(op, &left, &right)), expected);
        }
    }
}

#[test]
fn one_odd_value_is_noticed_wherever_it_is() {
    for rows in (0..20).chain([64, 131]) {
        let fitting: Vec<i64> =
            (0..rows).map(|row| [i64::MIN, -1, 0, i64::MAX, 5][row % 5]).collect();
        let wide: Vec<i128> = fitting.iter().map(|value| (*value).into()).collect();
        let offsets: Vec<i32> = (0..rows as i32).map(|row| 100 + row / 2).collect();
        for (narrow, rebase, is_ascii) in [
            (
                kernels::narrow as fn(&[i128]) -> _,
                kernels::rebase as fn(&mut [i32], i32) -> bool,
                kernels::is_ascii as fn(&[u8]) -> bool,
            ),
            (portable::narrow, portable::rebase, portable::is_ascii),
        ] {
            let mut rebased = offsets.clone();
            assert_eq!(narrow(&wide).as_ref(), Some(&fitting));
            assert!(rebase(&mut rebased, 100) && is_ascii(&vec![0x7F; rows]));
            assert!(rebased.iter().zip(&offsets).all(|(rebased, offset)| rebased + 100 == *offset));
            for row in 0..rows {
                let (mut wide, mut offsets, mut bytes) =
                    (wide.clone(), offsets.clone(), vec![0; rows]);
                wide[row] = [1 << 63, -(1 << 63) - 1, 1 << 64][row % 3];
                (offsets[row], bytes[row]) = (offsets[row.saturating_sub(1)] - 1, 0x80);
                assert!(
                    narrow(&wide).is_none() && !rebase(&mut offsets, 100) && !is_ascii(&bytes),
                    "{row} of {rows}"
                );
            }
        }
    }
}
