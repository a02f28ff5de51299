//! Holding sorts, groups and joins to `memoryLimitBytes`.

use std::cell::Cell;
use std::rc::Rc;

use crate::error::{Result, fail};

/// What all the operators of one query may keep.
pub struct Memory {
    limit: u64,
    used: Cell<u64>,
}

impl Memory {
    pub fn new(limit: u64) -> Rc<Self> {
        Rc::new(Self { limit, used: Cell::new(0) })
    }

    /// An empty share, for what errors call `holder`.
    pub fn share(self: &Rc<Self>, holder: &'static str) -> Share {
        Share { memory: self.clone(), holder, bytes: 0 }
    }
}

/// One operator's part. It is given back when dropped.
pub struct Share {
    memory: Rc<Memory>,
    holder: &'static str,
    bytes: u64,
}

impl Share {
    /// Records how much the operator keeps now.
    pub fn set(&mut self, bytes: usize) -> Result<()> {
        let Memory { limit, used } = &*self.memory;
        used.set(used.get() - self.bytes + bytes as u64);
        self.bytes = bytes as u64;
        if used.get() > *limit {
            fail!(
                LimitExceeded,
                "{} needs more memory than memoryLimitBytes, which is {limit}; raise that, or ask for fewer rows or columns",
                self.holder
            );
        }
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.memory.used.set(self.memory.used.get() - self.bytes);
    }
}
