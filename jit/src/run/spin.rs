//! Noticing that a loop is waiting for something.

use std::hash::{Hash, Hasher};

use warploom_isa::InstId;

/// Even a loop that shows no sign of waiting is examined after this many laps.
const LAPS_BETWEEN_EXAMINATIONS: u32 = 256;

/// The longest cycle of states that is noticed, in examinations.
const LONGEST_CYCLE: u32 = 128;

/// A loop that acts on a count of its tries never repeats a state, and may be waiting or about to
/// end. After this many examinations, it is taken to wait for lanes at a join. That comes soon for
/// a loop around an atomic, as those lanes may hold a lock.
const PATIENCE_WITH_ATOMICS: u32 = 1 << 5;
const PATIENCE: u32 = 1 << 16;

/// Lanes at a sub-group operation get other results if they go on alone, so they wait far longer:
/// this many examinations, or this many that found a cycle.
const LONG_PATIENCE: u32 = 1 << 24;
const LONG_PATIENCE_IN_CYCLE: u32 = 1 << 14;

/// Watches one warp's loops.
#[derive(Default)]
pub(super) struct Watch {
    laps: u32,
    /// The stores that may have changed memory.
    pub stores: u64,
    /// Whether stores are compared with what they overwrite, since only they tell laps apart.
    pub compares_stores: bool,
    /// What the polls of this lap saw, if there were any, and those of the last lap that had some.
    polls: Option<Digest>,
    last_polls: Digest,
    /// Whether there were polls since the last examination, and whether any was an atomic.
    polled: Option<bool>,
    /// The last instruction that polled, unless the loop last examined had none.
    pub poll: Option<InstId>,
    pub examinations: u32,
    cycles: u32,
    /// An earlier state with its count of stores, as in Brent's way of finding cycles.
    saved: (Digest, u64),
    saved_recurred: bool,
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
    pub fn note_poll(&mut self, inst: InstId, is_atomic: bool, seen: [u64; 3]) {
        let polls = self.polls.get_or_insert_default();
        seen.into_iter().for_each(|word| polls.write_u64(word));
        self.polled = self.polled.max(Some(is_atomic));
        self.poll = Some(inst);
    }

    /// Counts a backward branch, and says whether the warp should be examined.
    #[inline]
    pub fn lap(&mut self) -> bool {
        self.laps = self.laps.wrapping_add(1);
        let polls = self.polls.take();
        let repeated =
            polls.is_some_and(|polls| std::mem::replace(&mut self.last_polls, polls) == polls);
        repeated || self.laps.is_multiple_of(LAPS_BETWEEN_EXAMINATIONS)
    }

    pub fn examine(&mut self, paths: impl Hash, registers: impl Iterator<Item = u64>) -> Verdict {
        let mut state = Digest::default();
        paths.hash(&mut state);
        registers.for_each(|bits| state.write_u64(bits));
        let cycled = (state, self.stores) == self.saved;
        if state == self.saved.0 {
            self.compares_stores |= !cycled;
            self.saved.1 = self.stores;
            self.saved_recurred = true;
        }
        self.cycles += u32::from(cycled);
        self.examinations = self.examinations.wrapping_add(1);
        if self.examinations.is_power_of_two() || self.examinations.is_multiple_of(LONGEST_CYCLE) {
            self.compares_stores &= std::mem::take(&mut self.saved_recurred);
            self.saved = (state, self.stores);
        }

        let polled = self.polled.take();
        self.poll = polled.and(self.poll);
        let patience = if polled == Some(true) {
            PATIENCE_WITH_ATOMICS
        } else {
            PATIENCE
        };
        let exhausted = self.cycles >= LONG_PATIENCE_IN_CYCLE;
        self.cycles %= LONG_PATIENCE_IN_CYCLE;
        Verdict {
            polls: polled.is_some(),
            cycled,
            impatient: polled.is_some() && (cycled || self.examinations.is_multiple_of(patience)),
            exhausted: exhausted || self.examinations.is_multiple_of(LONG_PATIENCE),
        }
    }

    /// Starts afresh, now that the warp has something new to do.
    pub fn restart(&mut self) {
        self.examinations = 0;
        self.cycles = 0;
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
