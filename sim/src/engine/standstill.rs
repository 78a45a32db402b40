//! Notices that no warp can make progress, and says who waits for what.

use std::collections::BTreeMap;

use super::Engine;
use crate::time::NEVER;
use crate::{Cycle, Deadlock, StuckLaunch, Wait};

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

    pub fn deadlock(&self) -> Deadlock {
        let mut waits = BTreeMap::new();
        for unit in self.crew.chip().units.all_existing() {
            for (launch, first, inst, cause) in unit.resident_warps() {
                let wait = waits.entry((launch, inst)).or_insert(Wait {
                    inst,
                    location: None,
                    cause,
                    warps: 0,
                    first,
                });
                wait.warps += 1;
                wait.first = std::cmp::min_by_key(wait.first, first, |id| (id.group, id.warp));
            }
        }
        let running = self
            .dispatcher
            .launches
            .iter()
            .map(|it| (it.launch.id, &it.launch.execution, it.unplaced()));
        let queued = self
            .queued
            .iter()
            .map(|it| (it.id, &it.execution, it.execution.range().groups()));
        let launches = running
            .chain(queued)
            .map(|(id, execution, groups_not_started)| {
                let kernel = execution.kernel();
                let own = waits.iter().filter(|((launch, _), _)| *launch == id);
                let waits = own
                    .map(|(_, wait)| Wait {
                        location: kernel.insts[wait.inst].location,
                        ..*wait
                    })
                    .collect();
                StuckLaunch {
                    id,
                    kernel: kernel.name.clone(),
                    waits,
                    groups_not_started,
                }
            });
        Deadlock {
            launches: launches.collect(),
        }
    }
}
