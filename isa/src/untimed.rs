//! How sampled mode has work-groups computed without timing them.

use std::ops::Range;

use crate::Records;

/// A launch whose work-groups do not wait for each other, so that some can run untimed.
pub trait Skippable {
    /// A number that is the same for launches with the same arguments.
    fn digest(&self) -> u64;

    /// The offsets of the device memory that its arguments point into.
    fn buffers(&self) -> Vec<Range<u64>>;

    /// Prepares to run some work-groups, at most `resident` at once. What they compute does not
    /// depend on `threads`.
    fn untimed(&self, groups: Range<u64>, resident: u64, threads: usize) -> Box<dyn Untimed>;
}

/// Work-groups that run without a clock.
pub trait Untimed: Send {
    /// Runs for some tens of milliseconds at most.
    fn run(&mut self) -> UntimedState;

    /// The same on one thread, showing `observe` each work-group's number with some of its records.
    /// The only effects among them are bulk copies, and those have happened.
    fn run_recorded(&mut self, observe: &mut dyn FnMut(u64, &Records)) -> UntimedState;

    /// The instructions that their warps have executed.
    fn instructions(&self) -> u64;
}

/// How far untimed work-groups have got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UntimedState {
    /// There is more to do.
    Working,
    /// All have ended.
    Done,
    /// This one never will.
    Stuck(u64),
}
