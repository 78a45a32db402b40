//! Notices that no warp can make progress, and says who waits for what.

use std::collections::BTreeMap;

use super::Engine;
use crate::time::NEVER;
use crate::{Cycle, StuckLaunch, Wait};

/// A plain store can end a spin without counting as progress, so one look is not enough.
const LOOKS_NEEDED: u32 = 2;

#[derive(Default)]
pub(super) struct Standstill {
    /// Spins count from this cycle on.
    since: Cycle,
    /// How often in a row every warp was found stuck.
    looks: u32,
}

impl Standstill {
    pub fn reset(&mut self, now: Cycle) {
        *self = Self {
            since: now,
            looks: 0,
        };
    }
}

impl Engine {
    /// After a window without progress in which some warp spun.
    pub(super) fn look_for_standstill(&mut self) {
        let since = self.standstill.since;
        if self.dispatcher.next_event() == NEVER
            && !self
                .dispatcher
                .launches
                .iter()
                .any(|dispatch| dispatch.is_done())
            && self
                .crew
                .chip()
                .units
                .all_existing()
                .all(|unit| unit.is_stuck_since(since))
        {
            self.standstill = Standstill {
                since: self.frontier,
                looks: self.standstill.looks + 1,
            };
        }
    }

    /// Whether nothing can go on. The search then starts afresh, in case the host changes
    /// something.
    pub fn take_standstill(&mut self) -> bool {
        let is_found = self.standstill.looks >= LOOKS_NEEDED;
        if is_found {
            self.standstill.reset(self.frontier);
        }
        is_found
    }

    pub fn stuck_launches(&self) -> Vec<StuckLaunch> {
        let mut waits = BTreeMap::new();
        for unit in self.crew.chip().units.all_existing() {
            for (launch, first, inst, cause) in unit.resident_warps() {
                let wait = waits.entry((launch, inst)).or_insert(Wait {
                    inst,
                    cause,
                    warps: 0,
                    first,
                });
                wait.warps += 1;
                wait.first = std::cmp::min_by_key(wait.first, first, |id| (id.group, id.warp));
            }
        }
        let running = self.dispatcher.launches.iter();
        let running = running.map(|it| (it.launch.id, it.unplaced()));
        let queued = self.queued.iter();
        let queued = queued.map(|it| (it.id, it.execution.range().groups()));
        let stuck = |(id, groups_not_started)| {
            let own = waits.iter().filter(|((launch, _), _)| *launch == id);
            StuckLaunch {
                id,
                waits: own.map(|(_, wait)| wait.clone()).collect(),
                groups_not_started,
            }
        };
        running.chain(queued).map(stuck).collect()
    }
}
