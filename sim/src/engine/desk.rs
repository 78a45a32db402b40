//! Where a thread puts what the parts that it advances produce.

use crate::Event;
use crate::dispatcher::GroupEnd;
use crate::memory::{Request, Response};
use crate::pipes::Call;
use crate::results::tally::Tally;

/// Receivers sort what they get and tallies are added up, so it never matters whose desk was used.
#[derive(Default)]
pub(crate) struct Desk {
    /// For each launch slot.
    pub tallies: Vec<Tally>,
    /// For partitions, and for compute units.
    pub requests: Mail<Request>,
    pub responses: Mail<Response>,
    pub group_ends: Vec<GroupEnd>,
    pub calls: Vec<Call>,
    /// With the compute unit that they come from.
    pub events: Vec<(u32, Vec<Event>)>,
    /// Whether anything happened that could end a warp's spinning.
    pub progress: bool,
    /// Storage that parts borrow, since this thread has it in its cache.
    pub spare_responses: Vec<Response>,
    pub spare_order: Vec<u64>,
    /// Whether a warp spun.
    pub spun: bool,
}

/// Messages, by receiver.
pub(crate) struct Mail<T> {
    boxes: Vec<Vec<T>>,
    filled: Vec<usize>,
}

impl<T> Default for Mail<T> {
    fn default() -> Self {
        Self {
            boxes: Vec::new(),
            filled: Vec::new(),
        }
    }
}

impl<T> Mail<T> {
    #[inline]
    pub fn post(&mut self, to: usize, message: T) {
        if self.boxes.len() <= to {
            self.boxes.resize_with(to + 1, Vec::new);
        }
        if self.boxes[to].is_empty() {
            self.filled.push(to);
        }
        self.boxes[to].push(message);
    }

    /// Calls `deliver` for each receiver with messages. It must take them.
    pub fn deliver(&mut self, mut deliver: impl FnMut(usize, &mut Vec<T>)) {
        self.filled
            .drain(..)
            .for_each(|to| deliver(to, &mut self.boxes[to]));
    }
}
