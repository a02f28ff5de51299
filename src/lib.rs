//! The scan engine behind the `tablesift` npm package. `docs/architecture.md` is the tour.
//!
//! Imports point one way: `wasm` > `format` > `source` > `exec`, `prune` > `query`.

pub mod error;
pub mod exec;
pub mod format;
pub mod plain;
pub mod prune;
pub mod query;
pub mod source;
#[cfg(target_arch = "wasm32")]
mod wasm;
