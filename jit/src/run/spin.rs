//! Noticing that a loop is waiting for something.

use std::hash::{Hash, Hasher};

/// Even a loop that shows no sign of waiting is examined after this many laps.
const LAPS_BETWEEN_EXAMINATIONS: u32 = 256;

/// The longest cycle of states that is noticed, in examinations.
const LONGEST_CYCLE: u32 = 128;

/// After this many examinations, a loop that polls is taken to wait for the warp's other lanes.
const PATIENCE: u32 = 32;

/// The same for lanes at a sub-group operation, whose results change if they go on alone.
const LONG_PATIENCE: u32 = 1 << 14;

/// Watches one warp's loops.
#[derive(Default)]
pub(super) struct Watch {
    laps: u32,
    stores: u64,
    /// What the polls of this lap saw, if there were any, and those of the last lap that had some.
    polls: Option<Digest>,
    last_polls: Digest,
    polled_since_examination: bool,
    examinations: u32,
    /// An earlier state, as in Brent's way of finding cycles.
    saved: Digest,
}

pub(super) struct Verdict {
    /// The loop polls, so another path or warp may be what it waits for.
    pub polls: bool,
    /// The warp is in exactly a state that it was in before.
    pub cycled: bool,
    /// Lanes that wait at a join should go on.
    pub impatient: bool,
    /// So should lanes that wait at a sub-group operation.
    pub exhausted: bool,
}

impl Watch {
    #[inline]
    pub fn note_store(&mut self) {
        self.stores += 1;
    }

    #[inline]
    pub fn note_poll(&mut self, seen: [u64; 3]) {
        let polls = self.polls.get_or_insert_default();
        seen.into_iter().for_each(|word| polls.write_u64(word));
    }

    /// Counts a backward branch, and says whether the warp should be examined.
    #[inline]
    pub fn lap(&mut self) -> bool {
        self.laps = self.laps.wrapping_add(1);
        let mut repeated = false;
        if let Some(polls) = self.polls.take() {
            repeated = std::mem::replace(&mut self.last_polls, polls) == polls;
            self.polled_since_examination = true;
        }
        repeated || self.laps.is_multiple_of(LAPS_BETWEEN_EXAMINATIONS)
    }

    pub fn examine(&mut self, paths: impl Hash, registers: impl Iterator<Item = u64>) -> Verdict {
        let mut state = Digest(self.stores);
        paths.hash(&mut state);
        registers.for_each(|bits| state.write_u64(bits));
        let cycled = state == self.saved;
        self.examinations = self.examinations.wrapping_add(1);
        if self.examinations.is_power_of_two() || self.examinations.is_multiple_of(LONGEST_CYCLE) {
            self.saved = state;
        }
        let polls = std::mem::take(&mut self.polled_since_examination);
        Verdict {
            polls,
            cycled,
            impatient: polls && (cycled || self.examinations.is_multiple_of(PATIENCE)),
            exhausted: self.examinations.is_multiple_of(LONG_PATIENCE),
        }
    }

    /// Starts afresh, now that the warp has something new to do.
    pub fn restart(&mut self) {
        self.examinations = 0;
    }
}

/// A quick hash. Each word is mixed in by a bijection, so states that differ in one never collide.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Digest(u64);

impl Hasher for Digest {
    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0.rotate_left(23) ^ word)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .wrapping_add(1);
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
