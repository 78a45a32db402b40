//! The parts that threads advance side by side.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use warploom_isa::sync::MutexGuard;

use super::parts::Parts;
use crate::address::{AddressMap, LineAddress};
use crate::compute_unit::{ComputeUnit, Message};
use crate::description::Hardware;
use crate::dispatcher::GroupStart;
use crate::ids::{PartitionIndex, UnitIndex};
use crate::interconnect::Request;
use crate::l2::DramBytes;
use crate::outbox::Outbox;
use crate::partition::Partition;
use crate::policy::CounterSink;
use crate::time::Cycle;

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
    map: AddressMap,
    pub plain_stepping: bool,
    pub units: Parts<ComputeUnit>,
    pub partitions: Parts<Partition>,
}

impl Chip {
    pub fn new(hardware: &Arc<Hardware>, plain_stepping: bool) -> Self {
        let map = AddressMap::new(hardware);
        Self {
            hardware: Arc::clone(hardware),
            plain_stepping,
            units: Parts::new(hardware.compute_units),
            partitions: Parts::new(map.partitions.get()),
            map,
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

    pub fn run(&self, job: &Job, outbox: &mut Outbox) {
        let (part, window) = (job.part, &job.window);
        match job.phase {
            Phase::Units => {
                let mut unit = self.unit(UnitIndex::new(part));
                let next = unit.advance(window, self.plain_stepping, outbox);
                self.units.rest_until(part, next);
            }
            Phase::Partitions => {
                let next = self
                    .partition(PartitionIndex::new(part))
                    .advance(window, outbox);
                self.partitions.rest_until(part, next);
            }
        }
    }

    /// Takes the messages in an outbox to their receivers.
    pub fn deliver(&self, outbox: &mut Outbox) {
        outbox.requests.deliver(|to, requests| {
            let first = requests
                .iter()
                .map(|it| it.cycle)
                .fold(Cycle::NEVER, Cycle::min);
            self.partitions.wake_by(to.index(), first);
            self.partition(to).inbox.append(requests);
        });
        outbox.responses.deliver(|to, responses| {
            let first = responses
                .iter()
                .map(|it| it.cycle)
                .fold(Cycle::NEVER, Cycle::min);
            self.units.wake_by(to.index(), first);
            self.unit(to).responses.append(responses);
        });
    }

    pub fn start_group(&self, unit: UnitIndex, start: GroupStart) {
        self.units.wake_by(unit.index(), start.cycle);
        self.unit(unit).starts.push(start);
    }

    pub fn send_in_cluster(&self, message: Message) {
        self.units.wake_by(message.to.index(), message.cycle);
        self.unit(message.to).receive(message);
    }

    /// Takes memory out of the L2. The other caches are emptied by every launch anyway.
    pub fn invalidate(&self, offsets: &Range<u64>) {
        let (l2, lines) = (&self.hardware.l2, self.lines_of(offsets));
        // A look-up reads a set on each side, so beyond this it is less work to read every set
        // once.
        if lines.len() as u64 > l2.size / l2.line / u64::from(l2.ways * l2.sides) {
            let lines = LineAddress(lines.start)..LineAddress(lines.end);
            let partitions = self.partitions.all_existing();
            return partitions.for_each(|mut it| it.l2.remove_all(&lines));
        }
        for line in lines.map(LineAddress) {
            let home = self.map.home(line);
            if let Some(mut partition) = self.partitions.existing(home.partition.index()) {
                partition.l2.remove(line, home);
            }
        }
    }

    /// Puts memory into the L2. Of more than that holds, only the end would stay.
    pub fn fill_l2(&self, offsets: &Range<u64>, now: Cycle) {
        let (l2, lines) = (&self.hardware.l2, self.lines_of(offsets));
        let first_kept = lines.end.saturating_sub((l2.size / l2.line) as u32);
        for line in (lines.start.max(first_kept)..lines.end).map(LineAddress) {
            let home = self.map.home(line);
            self.partition(home.partition)
                .l2
                .keep_copied(line, home, now);
        }
    }

    pub fn warm_l2(&self, offsets: &Range<u64>, now: Cycle) {
        for line in self.lines_of(offsets).map(LineAddress) {
            let home = self.map.home(line);
            self.partition(home.partition).l2.keep_used(line, home, now);
        }
    }

    pub fn warm_l2_with(&self, partition: PartitionIndex, requests: &[Request]) -> DramBytes {
        self.partition(partition).l2.warm(requests)
    }

    pub fn clear_l2(&self) {
        self.partitions
            .all_existing()
            .for_each(|mut it| it.l2.clear());
    }

    /// Takes what the mechanisms of every part have counted.
    pub fn take_counters(&self, sink: &mut CounterSink) {
        let Hardware {
            compute_unit,
            l1,
            l2,
            dram,
            ..
        } = &*self.hardware;
        // Visiting every part would take longer than a small launch does.
        if compute_unit.scheduler.has_counters()
            || l1.replacement.has_counters()
            || l1.bypass.has_counters()
            || l1.prefetcher.has_counters()
        {
            self.units
                .all_existing()
                .for_each(|mut it| it.take_counters(sink));
        }
        if l2.replacement.has_counters()
            || l2.write_policy.has_counters()
            || dram.scheduler.has_counters()
        {
            // A launch that reached no partition has the same counters, at zero.
            drop(self.partition(PartitionIndex::new(0)));
            self.partitions
                .all_existing()
                .for_each(|mut it| it.take_counters(sink));
        }
    }

    fn lines_of(&self, offsets: &Range<u64>) -> Range<u32> {
        let size = self.hardware.l2.line;
        let number = |line: u64| u32::try_from(line).unwrap_or(LineAddress::NONE.0);
        number(offsets.start / size)..number(offsets.end.div_ceil(size))
    }

    fn unit(&self, index: UnitIndex) -> MutexGuard<'_, ComputeUnit> {
        let make = || ComputeUnit::new(index, &self.hardware);
        self.units.get(index.index(), make)
    }

    fn partition(&self, index: PartitionIndex) -> MutexGuard<'_, Partition> {
        let make = || Partition::new(index, &self.hardware);
        self.partitions.get(index.index(), make)
    }
}
