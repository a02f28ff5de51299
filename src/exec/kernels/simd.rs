//! The kernels in `simd128`. Each step answers for sixteen rows: lane masks are narrowed to bytes,
//! and one `bitmask` instruction collects them.

use std::arch::wasm32::*;

use arrow_buffer::{BooleanBuffer, Buffer};

use super::portable;
use crate::query::Arithmetic;

const STEP: usize = 16;

/// A number that the kernels compare, a vector at a time. Results are all-ones or zero per lane.
pub trait Lane: portable::Lane {
    /// The two constants that [`Self::lanes_within`] needs.
    fn bounds(low: Self, high: Self) -> (v128, v128);

    /// [`portable::Lane::is_within`] of each lane.
    fn lanes_within(values: v128, bounds: (v128, v128)) -> v128;

    /// The constant that [`Self::lanes_less`] needs.
    fn sign_flip(signed: bool) -> v128;

    /// [`portable::Lane::is_less`] of each pair of lanes.
    fn lanes_less(left: v128, right: v128, sign_flip: v128) -> v128;
}

// There is no unsigned comparison of 64-bit lanes, so every width flips its sign bit and
// compares as signed.
macro_rules! integer_lane {
    ($lane:ty, $splat:ident, $subtract:ident, $at_most:ident, $less:ident) => {
        impl Lane for $lane {
            fn bounds(low: Self, high: Self) -> (v128, v128) {
                ($splat(low ^ Self::MIN), $splat(high.wrapping_sub(low) ^ Self::MIN))
            }

            #[inline(always)]
            fn lanes_within(values: v128, (base, span): (v128, v128)) -> v128 {
                $at_most($subtract(values, base), span)
            }

            fn sign_flip(signed: bool) -> v128 {
                $splat(if signed { 0 } else { Self::MIN })
            }

            #[inline(always)]
            fn lanes_less(left: v128, right: v128, sign_flip: v128) -> v128 {
                $less(v128_xor(left, sign_flip), v128_xor(right, sign_flip))
            }
        }
    };
}
integer_lane!(i8, i8x16_splat, i8x16_sub, i8x16_le, i8x16_lt);
integer_lane!(i16, i16x8_splat, i16x8_sub, i16x8_le, i16x8_lt);
integer_lane!(i32, i32x4_splat, i32x4_sub, i32x4_le, i32x4_lt);
integer_lane!(i64, i64x2_splat, i64x2_sub, i64x2_le, i64x2_lt);

macro_rules! float_lane {
    ($lane:ty, $splat:ident, $at_most:ident, $equal:ident) => {
        impl Lane for $lane {
            fn bounds(low: Self, high: Self) -> (v128, v128) {
                ($splat(low), $splat(high))
            }

            #[inline(always)]
            fn lanes_within(values: v128, (low, high): (v128, v128)) -> v128 {
                v128_and($at_most(low, values), $at_most(values, high))
            }

            fn sign_flip(_signed: bool) -> v128 {
                $splat(0.0)
            }

            #[inline(always)]
            fn lanes_less(left: v128, right: v128, _sign_flip: v128) -> v128 {
                let is_number = $equal(left, left);
                v128_andnot(is_number, $at_most(right, left))
            }
        }
    };
}
float_lane!(f32, f32x4_splat, f32x4_le, f32x4_eq);
float_lane!(f64, f64x2_splat, f64x2_le, f64x2_eq);

/// The vector at `index` within one step's values.
#[inline(always)]
fn load<T: Lane>(step: &[T; STEP], index: usize) -> v128 {
    assert!(index < size_of::<T>());
    // SAFETY: sixteen values of `T` are `size_of::<T>()` vectors, so the load stays inside `step`,
    // and `v128_load` needs no alignment.
    unsafe { v128_load(step.as_ptr().cast::<v128>().add(index)) }
}

/// One bit for each of a step's rows, from the lane masks that `$mask` gives for each `$index`.
/// A macro, because closures are not inlined when building for size.
macro_rules! step_bits {
    ($lane:ty, |$index:ident| $mask:expr) => {{
        macro_rules! mask {
            ($at:expr) => {{
                let $index = $at;
                $mask
            }};
        }
        macro_rules! four_rows {
            ($at:expr) => {
                match size_of::<$lane>() {
                    4 => mask!($at),
                    _ => i32x4_shuffle::<0, 2, 4, 6>(mask!(2 * $at), mask!(2 * $at + 1)),
                }
            };
        }
        i8x16_bitmask(match size_of::<$lane>() {
            1 => mask!(0),
            2 => i8x16_narrow_i16x8(mask!(0), mask!(1)),
            _ => i8x16_narrow_i16x8(
                i16x8_narrow_i32x4(four_rows!(0), four_rows!(1)),
                i16x8_narrow_i32x4(four_rows!(2), four_rows!(3)),
            ),
        })
    }};
}

/// [`portable::within`], vectorised.
pub fn within<T: Lane>(values: &[T], low: T, high: T) -> BooleanBuffer {
    let bounds = T::bounds(low, high);
    let (steps, rest) = values.as_chunks::<STEP>();
    let mut bits = vec![0_u16; steps.len() + 1];
    for (bits, step) in bits.iter_mut().zip(steps) {
        *bits = step_bits!(T, |index| T::lanes_within(load(step, index), bounds));
    }
    for (row, value) in rest.iter().enumerate() {
        bits[steps.len()] |= u16::from(value.is_within(low, high)) << row;
    }
    BooleanBuffer::new(Buffer::from_vec(bits), 0, values.len())
}

/// [`portable::less`], vectorised.
pub fn less<T: Lane>(left: &[T], right: &[T], signed: bool) -> BooleanBuffer {
    let flip = T::sign_flip(signed);
    let (left_steps, left_rest) = left.as_chunks::<STEP>();
    let (right_steps, right_rest) = right.as_chunks::<STEP>();
    let mut bits = vec![0_u16; left_steps.len() + 1];
    for (bits, (left, right)) in bits.iter_mut().zip(left_steps.iter().zip(right_steps)) {
        *bits = step_bits!(T, |index| T::lanes_less(load(left, index), load(right, index), flip));
    }
    for (row, (left, right)) in left_rest.iter().zip(right_rest).enumerate() {
        bits[left_steps.len()] |= u16::from(left.is_less(*right, signed)) << row;
    }
    BooleanBuffer::new(Buffer::from_vec(bits), 0, left.len())
}

/// [`portable::arithmetic`], vectorised.
pub fn arithmetic(op: Arithmetic, left: &[f64], right: &[f64]) -> Vec<f64> {
    let (left_steps, left_rest) = left.as_chunks::<STEP>();
    let (right_steps, right_rest) = right[..left.len()].as_chunks::<STEP>();
    let mut results = Vec::<f64>::with_capacity(left.len());
    macro_rules! each_vector {
        ($apply:ident) => {
            for (step, (left, right)) in left_steps.iter().zip(right_steps).enumerate() {
                let output = results.as_mut_ptr().wrapping_add(step * STEP).cast::<v128>();
                for index in 0..STEP / 2 {
                    let result = $apply(load(left, index), load(right, index));
                    // SAFETY: `results` has room for every step, and the store needs no alignment.
                    unsafe { v128_store(output.add(index), result) };
                }
            }
        };
    }
    match op {
        Arithmetic::Add => each_vector!(f64x2_add),
        Arithmetic::Subtract => each_vector!(f64x2_sub),
        Arithmetic::Multiply => each_vector!(f64x2_mul),
        Arithmetic::Divide => each_vector!(f64x2_div),
        Arithmetic::Modulo => return portable::arithmetic(op, left, right),
    }
    // SAFETY: the loop has written every value of every whole step.
    unsafe { results.set_len(left_steps.len() * STEP) };
    results.extend(portable::arithmetic(op, left_rest, right_rest));
    results
}

/// [`portable::narrow`], vectorised.
pub fn narrow(values: &[i128]) -> Option<Vec<i64>> {
    let (pairs, rest) = values.as_chunks::<2>();
    let (mut narrow, mut excess) = (vec![0_i64; pairs.len() * 2], i64x2_splat(0));
    for (output, [first, second]) in narrow.as_chunks_mut::<2>().0.iter_mut().zip(pairs) {
        // SAFETY: an `i128` and two `i64` are each one vector long, and no alignment is needed.
        unsafe {
            let first = v128_load(std::ptr::from_ref(first).cast());
            let second = v128_load(std::ptr::from_ref(second).cast());
            let (low, high) =
                (i64x2_shuffle::<0, 2>(first, second), i64x2_shuffle::<1, 3>(first, second));
            excess = v128_or(excess, v128_xor(high, i64x2_lt(low, i64x2_splat(0))));
            v128_store(output.as_mut_ptr().cast(), low);
        }
    }
    narrow.extend(portable::narrow(rest)?);
    (!v128_any_true(excess)).then_some(narrow)
}

/// [`portable::rebase`], vectorised.
pub fn rebase(offsets: &mut [i32], base: i32) -> bool {
    let (vectors, rest) = offsets.as_chunks_mut::<4>();
    let (mut previous, mut falls) = (i32x4_splat(0), i32x4_splat(0));
    for vector in vectors {
        let at = vector.as_mut_ptr().cast::<v128>();
        // SAFETY: four offsets are one vector long, and no alignment is needed.
        let current = unsafe {
            let current = i32x4_sub(v128_load(at), i32x4_splat(base));
            v128_store(at, current);
            current
        };
        falls = v128_or(falls, i32x4_gt(i32x4_shuffle::<3, 4, 5, 6>(previous, current), current));
        previous = current;
    }
    let rest_ascends = portable::rebase(rest, base);
    let joins = rest.first().is_none_or(|first| i32x4_extract_lane::<3>(previous) <= *first);
    rest_ascends && joins && !v128_any_true(falls)
}

/// [`portable::is_ascii`], vectorised.
pub fn is_ascii(bytes: &[u8]) -> bool {
    let (blocks, rest) = bytes.as_chunks::<64>();
    let mut all = i8x16_splat(0);
    for block in blocks {
        let at = block.as_ptr().cast::<v128>();
        // SAFETY: a block is four vectors long, and no alignment is needed.
        unsafe {
            let first_half = v128_or(v128_load(at), v128_load(at.add(1)));
            all = v128_or(
                all,
                v128_or(first_half, v128_or(v128_load(at.add(2)), v128_load(at.add(3)))),
            );
        }
    }
    i8x16_bitmask(all) == 0 && portable::is_ascii(rest)
}
