//! The counters behind telemetry and progress.

use std::cell::{Cell, OnceCell};

use crate::plain::Plain;

/// What a scan has done so far. Its source and the executor both add to it.
#[derive(Default)]
pub struct Report {
    batches_decoded: Cell<u64>,
    rows_read: Cell<u64>,
    rows_tested: Cell<u64>,
    rows_retained: Cell<u64>,
    rows_pruned: Cell<u64>,
    rows_returned: Cell<u64>,
    fraction: Cell<Option<f64>>,
    pub(super) limit_met: Cell<bool>,
    details: OnceCell<Box<dyn Fn(bool) -> Plain>>,
}

fn add(counter: &Cell<u64>, rows: usize) {
    counter.set(counter.get() + rows as u64);
}

impl Report {
    /// Counts a batch of decoded rows and, if a filter tested them, how many it kept.
    pub fn count_read(&self, rows: usize, retained: Option<usize>) {
        add(&self.batches_decoded, 1);
        add(&self.rows_read, rows);
        if let Some(retained) = retained {
            add(&self.rows_tested, rows);
            add(&self.rows_retained, retained);
        }
    }

    /// Counts rows that statistics or indexes ruled out.
    pub fn count_pruned(&self, rows: usize) {
        add(&self.rows_pruned, rows);
    }

    /// Counts rows of the result, and gives their total.
    pub(super) fn count_returned(&self, rows: usize) -> u64 {
        add(&self.rows_returned, rows);
        self.rows_returned.get()
    }

    /// Records that `done` of `total` rows or bytes are behind the scan.
    pub fn advance(&self, done: u64, total: u64) {
        let fraction = done as f64 / total.max(1) as f64;
        self.fraction.set(Some(fraction.clamp(self.fraction.get().unwrap_or(0.0), 1.0)));
    }

    /// Sets how to write the source's own `details`, given whether the limit was met.
    pub fn set_details(&self, details: impl Fn(bool) -> Plain + 'static) {
        self.details.get_or_init(|| Box::new(details));
    }

    /// The counters as the host reads them.
    pub fn counters(&self) -> Plain {
        Plain::object([
            ("batchesDecoded", self.batches_decoded.get().into()),
            ("rowsRead", self.rows_read.get().into()),
            ("rowsTested", self.rows_tested.get().into()),
            ("rowsRetained", self.rows_retained.get().into()),
            ("rowsPruned", self.rows_pruned.get().into()),
            ("fraction", self.fraction.get().into()),
            ("limitMet", self.limit_met.get().into()),
        ])
    }

    /// What the source skipped and why.
    pub fn details(&self) -> Plain {
        self.details.get().map_or(Plain::Null, |details| details(self.limit_met.get()))
    }
}
