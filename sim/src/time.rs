//! Simulated time, and the resources that are held for part of it.

/// A point or span of simulated time, in cycles of the compute units' clock.
pub type Cycle = u64;

/// A time that never comes.
pub(crate) const NEVER: Cycle = Cycle::MAX;

/// A fraction of a cycle, for parts whose rates are not whole cycles.
pub(crate) type Tick = u64;

const TICKS_IN_A_CYCLE: Tick = 1024;

#[inline]
pub(crate) fn ticks(cycle: Cycle) -> Tick {
    cycle * TICKS_IN_A_CYCLE
}

pub(crate) fn fractional_ticks(cycles: f64) -> Tick {
    (cycles * TICKS_IN_A_CYCLE as f64).round() as Tick
}

/// The cycle in which `tick` falls.
#[inline]
pub(crate) fn cycle_of(tick: Tick) -> Cycle {
    tick / TICKS_IN_A_CYCLE
}

/// A resource that serves one user at a time, in order of asking.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Port {
    free_at: Tick,
}

impl Port {
    /// Holds the port for `duration`, from `earliest` or as soon after as it is free. Returns the
    /// cycle in which that begins.
    #[inline]
    pub fn reserve(&mut self, earliest: Cycle, duration: Tick) -> Cycle {
        let start = self.free_at.max(ticks(earliest));
        self.free_at = start + duration;
        cycle_of(start)
    }

    /// The first cycle in which another user could begin.
    #[inline]
    pub fn free_at(self) -> Cycle {
        cycle_of(self.free_at)
    }

    /// The last cycle of the latest reservation.
    #[inline]
    pub fn last_busy(self) -> Cycle {
        cycle_of(self.free_at.saturating_sub(1))
    }
}
