//! The parts that threads advance side by side.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::Desk;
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

/// Parts of one kind. Each is made when it is first needed.
///
/// A part is advanced in its own phase and gets mail in the other, so its lock is hardly ever contended.
pub(super) struct Parts<T> {
    parts: Vec<OnceLock<Box<Mutex<T>>>>,
    /// The cycle of each one's next event.
    due: Vec<AtomicU64>,
}

/// Locks a mutex. A panic on any thread reaches the caller of `advance`, so poison tells nothing new.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Parts<T> {
    fn new(count: u32) -> Self {
        Self {
            parts: (0..count).map(|_| OnceLock::new()).collect(),
            due: (0..count).map(|_| NEVER.into()).collect(),
        }
    }

    fn get(&self, index: usize, make: impl FnOnce() -> T) -> MutexGuard<'_, T> {
        lock(self.parts[index].get_or_init(|| Box::new(Mutex::new(make()))))
    }

    /// A part, if it has been made.
    pub fn existing(&self, index: usize) -> Option<MutexGuard<'_, T>> {
        self.parts[index].get().map(|part| lock(part))
    }

    pub fn all_existing(&self) -> impl Iterator<Item = MutexGuard<'_, T>> {
        (0..self.parts.len()).filter_map(|index| self.existing(index))
    }

    fn next_event(&self) -> Cycle {
        self.due
            .iter()
            .fold(NEVER, |first, due| first.min(due.load(Relaxed)))
    }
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

    /// The parts that have anything to do before `end`.
    pub fn due(&self, phase: Phase, end: Cycle) -> impl Iterator<Item = usize> {
        let due = match phase {
            Phase::Units => &self.units.due,
            Phase::Partitions => &self.partitions.due,
        };
        (0..due.len()).filter(move |&part| self.plain_stepping || due[part].load(Relaxed) < end)
    }

    pub fn run(
        &self,
        Job {
            phase,
            part,
            window,
        }: &Job,
        desk: &mut Desk,
    ) {
        match phase {
            Phase::Units => self.units.due[*part].store(
                self.unit(*part).advance(window, self.plain_stepping, desk),
                Relaxed,
            ),
            Phase::Partitions => self.partitions.due[*part]
                .store(self.partition(*part).advance(window, desk), Relaxed),
        }
    }

    /// Takes the mail on a desk to its receivers.
    pub fn deliver(&self, desk: &mut Desk) {
        desk.requests.deliver(|to, requests| {
            self.partitions.due[to].fetch_min(
                requests.iter().fold(NEVER, |first, it| first.min(it.cycle)),
                Relaxed,
            );
            self.partition(to).inbox.append(requests);
        });
        desk.responses.deliver(|to, responses| {
            self.units.due[to].fetch_min(
                responses
                    .iter()
                    .fold(NEVER, |first, it| first.min(it.cycle)),
                Relaxed,
            );
            self.unit(to).responses.append(responses);
        });
    }

    pub fn start_group(&self, unit: u32, start: GroupStart) {
        self.units.due[unit as usize].fetch_min(start.cycle, Relaxed);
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
