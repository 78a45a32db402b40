//! The parts that threads advance side by side.

use std::ops::Range;
use std::sync::{Arc, MutexGuard};

use super::Desk;
use super::parts::Parts;
use crate::Cycle;
use crate::description::Hardware;
use crate::dispatcher::GroupStart;
use crate::memory::address_map::AddressMap;
use crate::memory::partition::Partition;
use crate::time::NEVER;
use crate::unit::ComputeUnit;

/// One part's work in one window.
#[derive(Clone)]
pub(super) struct Job {
    pub phase: Phase,
    pub part: usize,
    pub window: Range<Cycle>,
}

/// In a window, all compute units advance and then all partitions.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    Units,
    Partitions,
}

pub(super) struct Chip {
    hardware: Arc<Hardware>,
    pub plain_stepping: bool,
    pub units: Parts<ComputeUnit>,
    pub partitions: Parts<Partition>,
}

impl Chip {
    pub fn new(hardware: &Arc<Hardware>, plain_stepping: bool) -> Self {
        Self {
            hardware: Arc::clone(hardware),
            plain_stepping,
            units: Parts::new(hardware.compute_units),
            partitions: Parts::new(AddressMap::new(hardware).partitions.get()),
        }
    }

    pub fn next_event(&self) -> Cycle {
        self.units.next_event().min(self.partitions.next_event())
    }

    /// Lists the parts that have anything to do before `end`.
    pub fn find_due(&self, phase: Phase, end: Cycle, due: &mut Vec<usize>) {
        due.clear();
        match (phase, self.plain_stepping) {
            (Phase::Units, true) => due.extend(0..self.units.len()),
            (Phase::Partitions, true) => due.extend(0..self.partitions.len()),
            (Phase::Units, false) => due.extend(self.units.due_before(end)),
            (Phase::Partitions, false) => due.extend(self.partitions.due_before(end)),
        }
    }

    pub fn run(&self, job: &Job, desk: &mut Desk) {
        let (part, window) = (job.part, &job.window);
        match job.phase {
            Phase::Units => {
                let next = self.unit(part).advance(window, self.plain_stepping, desk);
                self.units.rest_until(part, next);
            }
            Phase::Partitions => {
                let next = self.partition(part).advance(window, desk);
                self.partitions.rest_until(part, next);
            }
        }
    }

    /// Takes the mail on a desk to its receivers.
    pub fn deliver(&self, desk: &mut Desk) {
        desk.requests.deliver(|to, requests| {
            let first = requests.iter().map(|it| it.cycle).fold(NEVER, Cycle::min);
            self.partitions.wake_by(to, first);
            self.partition(to).inbox.append(requests);
        });
        desk.responses.deliver(|to, responses| {
            let first = responses.iter().map(|it| it.cycle).fold(NEVER, Cycle::min);
            self.units.wake_by(to, first);
            self.unit(to).responses.append(responses);
        });
    }

    pub fn start_group(&self, unit: u32, start: GroupStart) {
        self.units.wake_by(unit as usize, start.cycle);
        self.unit(unit as usize).starts.push(start);
    }

    fn unit(&self, index: usize) -> MutexGuard<'_, ComputeUnit> {
        self.units
            .get(index, || ComputeUnit::new(index as u32, &self.hardware))
    }

    fn partition(&self, index: usize) -> MutexGuard<'_, Partition> {
        self.partitions
            .get(index, || Partition::new(index as u32, &self.hardware))
    }
}
