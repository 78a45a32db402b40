//! When the sleeping warps of a sub-core wake: a timing wheel of masks, and a list for long waits.

use warploom_isa::LaneMask;

use super::sub_core::RANKS;
use crate::Cycle;
use crate::time::NEVER;

const WHEEL: Cycle = 64;

#[repr(C)]
pub(super) struct Timers {
    /// The last cycle that it looked at.
    pub clock: Cycle,
    /// The wheel's entries that hold a warp.
    occupied: u64,
    /// Warps that wake beyond the wheel's reach, and the first cycle in which one does.
    far: u64,
    first_far: Cycle,
    /// The warps that wake in each of the next cycles.
    wheel: [u64; WHEEL as usize],
    far_wakes_at: [Cycle; RANKS],
}

impl Timers {
    pub fn new() -> Self {
        Self {
            clock: 0,
            occupied: 0,
            far: 0,
            first_far: NEVER,
            wheel: [0; WHEEL as usize],
            far_wakes_at: [0; RANKS],
        }
    }

    /// Reads each cache line of the wheel.
    #[inline]
    pub fn prefetch(&self) -> u64 {
        self.wheel
            .as_chunks::<8>()
            .0
            .iter()
            .fold(self.clock, |all, line| all ^ line[0])
    }

    #[inline]
    pub fn set(&mut self, rank: usize, cycle: Cycle) {
        if cycle - self.clock < WHEEL {
            self.wheel[(cycle % WHEEL) as usize] |= 1 << rank;
            self.occupied |= 1 << (cycle % WHEEL);
        } else {
            self.far |= 1 << rank;
            self.far_wakes_at[rank % RANKS] = cycle;
            self.first_far = self.first_far.min(cycle);
        }
    }

    /// The first cycle in which a warp wakes.
    #[inline]
    pub fn next(&self) -> Cycle {
        let ahead = self
            .occupied
            .rotate_right((self.clock % WHEEL) as u32)
            .trailing_zeros();
        std::hint::select_unpredictable(self.occupied == 0, NEVER, self.clock + Cycle::from(ahead))
            .min(self.first_far)
    }

    /// Returns the warps that wake in this cycle, which must be no later than `next`.
    #[inline]
    pub fn advance(&mut self, now: Cycle) -> u64 {
        self.clock = now;
        self.occupied &= !(1 << (now % WHEEL));
        let woken = std::mem::take(&mut self.wheel[(now % WHEEL) as usize]);
        if self.first_far <= now {
            woken | self.bring_near()
        } else {
            woken
        }
    }

    /// Gives each warp a new rank, which is no higher than its old one.
    pub fn rerank(&mut self, new_rank: impl Fn(usize) -> usize) {
        for old in LaneMask(self.far).iter() {
            self.far_wakes_at[new_rank(old)] = self.far_wakes_at[old];
        }
        for mask in self.wheel.iter_mut().chain([&mut self.far]) {
            *mask = LaneMask(*mask)
                .iter()
                .map(&new_rank)
                .collect::<LaneMask>()
                .0;
        }
    }

    /// Moves far warps into the wheel, and returns those that are due.
    fn bring_near(&mut self) -> u64 {
        self.first_far = NEVER;
        let mut due = 0;
        for rank in LaneMask(std::mem::take(&mut self.far)).iter() {
            match self.far_wakes_at[rank] {
                cycle if cycle <= self.clock => due |= 1 << rank,
                cycle => self.set(rank, cycle),
            }
        }
        due
    }
}
