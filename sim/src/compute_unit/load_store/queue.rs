//! A sub-core's queue to the load-store pipeline.

use smallvec::{SmallVec, smallvec};

use crate::time::Cycle;

/// An access is timed as it issues, so the queue needs only to know when each of its own leaves.
pub(crate) struct AccessQueue {
    /// A ring, which the next access joins at `oldest`.
    leaving: SmallVec<[Cycle; 8]>,
    oldest: usize,
}

impl AccessQueue {
    pub fn new(size: u32) -> Self {
        Self {
            leaving: smallvec![Cycle::FIRST; size as usize],
            oldest: 0,
        }
    }

    /// Adds an access, and returns when the queue has room for another.
    #[inline]
    pub fn push(&mut self, leaves_at: Cycle) -> Cycle {
        let (ring, next) = (&mut self.leaving[..], self.oldest + 1);
        ring[self.oldest] = leaves_at;
        self.oldest = std::hint::select_unpredictable(next == ring.len(), 0, next);
        ring[self.oldest]
    }
}
