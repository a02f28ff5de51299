//! What a sort under a limit tells the scan below it.

use std::cell::{Cell, RefCell};
use std::ops::Bound::{Included, Unbounded};

use super::{Condition, Filter, Scalar, Test};

/// How one key orders rows.
#[derive(Clone, Copy, Debug)]
pub struct Direction {
    /// Whether greater values come first.
    pub is_descending: bool,
    /// Whether nulls come before every value, or else after.
    pub nulls_first: bool,
}

/// The first sort key of the last row that is still in the result. A row that orders after it can
/// be dropped, or never read. It only ever tightens.
#[derive(Debug)]
pub struct Cutoff {
    /// The order of that key.
    pub direction: Direction,
    /// A source that reads its parts out of order sets this to the part of each batch it gives,
    /// so that the sort stays stable.
    pub part: Cell<u32>,
    /// Unset until the sort has enough rows; then the value, or `None` for null.
    last: RefCell<Option<Option<Scalar>>>,
}

impl Cutoff {
    /// One that keeps every row.
    pub fn new(direction: Direction) -> Self {
        Self { direction, part: Cell::new(0), last: RefCell::new(None) }
    }

    /// Moves it up to `last`.
    pub fn tighten(&self, last: Option<Scalar>) {
        self.last.replace(Some(last));
    }

    /// The rows that it keeps now, given the key's slot.
    pub fn filter(&self, slot: usize) -> Filter {
        let Direction { is_descending, nulls_first } = self.direction;
        let mut tests = match self.last.borrow().clone() {
            Some(Some(last)) if is_descending => vec![Test::Within((Included(last), Unbounded))],
            Some(Some(last)) => vec![Test::Within((Unbounded, Included(last)))],
            Some(None) if nulls_first => Vec::new(),
            _ => return Filter::All(Vec::new()),
        };
        tests.extend(nulls_first.then_some(Test::IsNull));
        let condition = |test| Filter::Condition(Condition { slot, test, negated: false });
        Filter::Any(tests.into_iter().map(condition).collect())
    }
}
