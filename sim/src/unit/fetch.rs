//! The wait for code that a compute unit has not run before in a launch.

use crate::description::Hardware;
use crate::{CommandId, Cycle};

/// Code comes in layout order, and stays for the rest of the launch.
#[derive(Clone, Copy, Default)]
pub(super) struct CodeFetch {
    pub launch: Option<CommandId>,
    /// The steps that have certainly arrived.
    present: u32,
    /// The steps that have been asked for, and when the last of them arrives.
    requested: u32,
    arrives_at: Cycle,
    has_missed: bool,
}

impl CodeFetch {
    pub fn new(launch: CommandId, hardware: &Hardware) -> Self {
        let fetch = &hardware.instruction_fetch;
        let present = (fetch.preloaded / fetch.instruction_size) as u32;
        Self {
            launch: Some(launch),
            present,
            requested: present,
            ..Self::default()
        }
    }

    /// When the steps before `end` are at hand, for a warp that needs them `now`.
    #[inline]
    pub fn ready_at(&mut self, end: u32, now: Cycle, hardware: &Hardware) -> Cycle {
        if end <= self.present {
            return now;
        }
        let fetch = &hardware.instruction_fetch;
        if self.arrives_at <= now {
            (self.present, self.arrives_at) = (self.requested, now);
        }
        if end > self.requested && !std::mem::replace(&mut self.has_missed, true) {
            self.requested += (fetch.prefetched / fetch.instruction_size) as u32;
            self.arrives_at += Cycle::from(fetch.latency);
        }
        self.arrives_at +=
            (f64::from(end.saturating_sub(self.requested)) * fetch.interval) as Cycle;
        self.requested = self.requested.max(end);
        self.arrives_at
    }
}
