//! Running a stream's next few fetches at once, in bounded memory, keeping their order.

use std::collections::VecDeque;
use std::task::{Context, Poll};

use futures::future::{self, FutureExt};
use futures::stream::{self, StreamExt};

use super::{Items, Pending};
use crate::error::Result;

const MOST_TASKS: usize = 64;

/// A fetch, and about how many bytes it will hold until its result is taken.
pub struct Weighted<T> {
    /// The bytes it will hold.
    pub bytes: u64,
    /// The work.
    pub task: Pending<T>,
}

/// How far to read ahead.
#[derive(Clone, Copy)]
pub struct Budget {
    /// No task is started while those under way hold this much.
    pub bytes: u64,
    /// Start with one task and double after each, because a limit may be met at any moment.
    pub ramps_up: bool,
}

struct Entry<T> {
    bytes: u64,
    task: Pending<T>,
    result: Option<Result<T>>,
}

struct ReadAhead<T> {
    upcoming: Option<Items<Weighted<T>>>,
    running: VecDeque<Entry<T>>,
    most_bytes: u64,
    most_tasks: usize,
    is_filling: bool,
}

/// The results of `tasks`, in order.
pub fn read_ahead<T: 'static>(tasks: Items<Weighted<T>>, budget: Budget) -> Items<T> {
    let mut state = ReadAhead {
        upcoming: Some(tasks),
        running: VecDeque::new(),
        most_bytes: budget.bytes,
        most_tasks: if budget.ramps_up { 1 } else { MOST_TASKS },
        is_filling: true,
    };
    Box::pin(stream::poll_fn(move |context| state.poll_next(context)))
}

impl<T: 'static> ReadAhead<T> {
    fn poll_next(&mut self, context: &mut Context) -> Poll<Option<Result<T>>> {
        self.fill(context);
        for entry in self.running.iter_mut().filter(|entry| entry.result.is_none()) {
            if let Poll::Ready(result) = entry.task.poll_unpin(context) {
                entry.result = Some(result);
            }
        }
        match self.running.front_mut().map(|entry| entry.result.take()) {
            Some(Some(result)) => {
                self.running.pop_front();
                self.most_tasks = MOST_TASKS.min(self.most_tasks * 2);
                Poll::Ready(Some(result))
            }
            None if self.upcoming.is_none() => Poll::Ready(None),
            _ => Poll::Pending,
        }
    }

    /// Tasks start in bursts, not one for each that ends, so that their reads can be merged.
    fn fill(&mut self, context: &mut Context) {
        let mut held: u64 = self.running.iter().map(|entry| entry.bytes).sum();
        self.is_filling |=
            held <= self.most_bytes * 2 / 3 && self.running.len() <= self.most_tasks / 2;
        while let (true, Some(upcoming)) = (self.is_filling, &mut self.upcoming) {
            let Poll::Ready(next) = upcoming.poll_next_unpin(context) else { return };
            let Weighted { bytes, task } = match next {
                Some(Ok(weighted)) => weighted,
                Some(Err(error)) => {
                    self.upcoming = None;
                    Weighted { bytes: 0, task: Box::pin(future::ready(Err(error))) }
                }
                None => return self.upcoming = None,
            };
            held += bytes;
            self.running.push_back(Entry { bytes, task, result: None });
            self.is_filling = held < self.most_bytes && self.running.len() < self.most_tasks;
        }
    }
}
