//! Loops over runs of numbers: `simd128` in wasm, portable elsewhere.

pub mod portable;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
pub mod simd;

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
pub use portable::{Lane, arithmetic, is_ascii, less, narrow, rebase, within};
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
pub use simd::{Lane, arithmetic, is_ascii, less, narrow, rebase, within};
