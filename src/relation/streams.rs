//! The few shapes that operators' streams take. Each does one batch of work in a turn, so that the
//! host can yield.

use std::task::{Context, Poll, ready};

use futures::stream::{self, StreamExt};

use super::Batches;
use crate::compute::Batch;
use crate::error::Result;

/// Work that is done a batch at a time, without waiting.
pub type Steps = Box<dyn FnMut() -> Result<Option<Batch>>>;

/// An operator that needs all of its input before it gives anything.
pub trait Sink {
    fn push(&mut self, batch: Batch) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<Batches>;
}

fn again<T>(context: &Context) -> Poll<T> {
    context.waker().wake_by_ref();
    Poll::Pending
}

fn unless_empty(batch: Batch, context: &Context) -> Poll<Option<Result<Batch>>> {
    if batch.rows == 0 { again(context) } else { Poll::Ready(Some(Ok(batch))) }
}

pub fn none() -> Batches {
    Box::pin(stream::empty())
}

/// The batches that `steps` makes.
pub fn from_steps(mut steps: Steps) -> Batches {
    Box::pin(stream::poll_fn(move |_| Poll::Ready(steps().transpose())))
}

/// What `change` makes of each batch.
pub fn map(mut input: Batches, mut change: Box<dyn FnMut(Batch) -> Result<Batch>>) -> Batches {
    Box::pin(stream::poll_fn(move |context| match ready!(input.poll_next_unpin(context)?) {
        Some(batch) => unless_empty(change(batch)?, context),
        None => Poll::Ready(None),
    }))
}

/// The batches that `expand` makes of each batch.
pub fn flat_map(mut input: Batches, mut expand: Box<dyn FnMut(Batch) -> Result<Steps>>) -> Batches {
    let mut current: Option<Steps> = None;
    Box::pin(stream::poll_fn(move |context| {
        if let Some(batch) = current.as_mut().map_or(Ok(None), |steps| steps())? {
            return unless_empty(batch, context);
        }
        current = None;
        let Some(batch) = ready!(input.poll_next_unpin(context)?) else { return Poll::Ready(None) };
        current = Some(expand(batch)?);
        again(context)
    }))
}

/// Pours `input` into `sink`, then gives what that finishes with.
pub fn drain(mut batches: Batches, sink: Box<dyn Sink>) -> Batches {
    let mut sink = Some(sink);
    Box::pin(stream::poll_fn(move |context| {
        let next = ready!(batches.poll_next_unpin(context)?);
        match (sink.take(), next) {
            (None, next) => return Poll::Ready(next.map(Ok)),
            (Some(full), None) => batches = full.finish()?,
            (Some(filling), Some(batch)) => sink.insert(filling).push(batch)?,
        }
        again(context)
    }))
}

/// All of each stream in turn. One is dropped as soon as it ends.
pub fn chain(mut parts: Vec<Batches>) -> Batches {
    parts.reverse();
    Box::pin(stream::poll_fn(move |context| {
        while let Some(part) = parts.last_mut() {
            match ready!(part.poll_next_unpin(context)) {
                None => drop(parts.pop()),
                next => return Poll::Ready(next),
            }
        }
        Poll::Ready(None)
    }))
}
