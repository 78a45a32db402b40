//! A launch from its admission to its result.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use warploom_isa::Execution;

use super::Engine;
use crate::dispatcher::Dispatch;
use crate::launch::{Launch, LaunchSlot};
use crate::results::tally::Tally;
use crate::{CommandId, Counters, Cycle, Detail, EventKind, Finished, Occupancy, Outcome, Watch};

/// A launch that waits for a slot.
pub(super) struct Queued {
    pub id: CommandId,
    pub execution: Arc<dyn Execution>,
    occupancy: Occupancy,
    watch: Watch,
    outcome: Outcome,
}

/// What only the engine knows about the launch in a slot.
pub(super) struct Running {
    outcome: Outcome,
    next_sample: Cycle,
    shared_cycles: Cycle,
    /// Since when it has had company that `shared_cycles` does not count yet.
    shared_since: Option<Cycle>,
}

impl Running {
    fn end_sharing(&mut self, end: Cycle) {
        let since = self.shared_since.take();
        self.shared_cycles += since.map_or(0, |since| end.saturating_sub(since));
    }
}

impl Engine {
    pub fn admit(
        &mut self,
        id: CommandId,
        execution: Arc<dyn Execution>,
        occupancy: Occupancy,
        watch: Watch,
        now: Cycle,
    ) {
        self.queued.push_back(Queued {
            id,
            execution,
            occupancy,
            watch,
            outcome: Outcome::Completed,
        });
        self.start_queued(now);
    }

    fn start_queued(&mut self, start: Cycle) {
        let has_slot =
            self.dispatcher.launches.len() < self.hardware.dispatch.concurrent_launches as usize;
        let Some(Queued {
            id,
            execution,
            occupancy,
            watch,
            outcome,
        }) = self.queued.pop_front_if(|_| has_slot)
        else {
            return;
        };
        let ready_at = start + self.hardware.cycles(self.hardware.dispatch.launch_ns);
        if self.dispatcher.launches.is_empty() {
            // Windows count from here, so that a launch takes the same time whenever it starts.
            self.frontier = ready_at;
        }
        let slot = self
            .slots
            .iter()
            .position(Option::is_none)
            .unwrap_or(self.slots.len());
        if slot == self.slots.len() {
            self.slots.push(None);
            self.crew
                .desks()
                .for_each(|mut desk| desk.tallies.push(Tally::default()));
        }
        self.slots[slot] = Some(Running {
            outcome,
            next_sample: ready_at,
            shared_cycles: 0,
            shared_since: None,
        });
        if !self.dispatcher.launches.is_empty() {
            for running in self.slots.iter_mut().flatten() {
                running.shared_since.get_or_insert(ready_at);
            }
        }
        let launch = Launch {
            id,
            slot: slot as LaunchSlot,
            program: self.programs.get(execution.kernel(), &self.hardware),
            execution,
            occupancy,
            start,
            detail: watch.detail.into(),
            watch,
            stopped: (outcome != Outcome::Completed).into(),
        };
        self.dispatcher.add(
            Arc::new(launch),
            ready_at.max(self.frontier),
            self.hardware.warp_size,
        );
        self.standstill.reset(self.frontier);
    }

    pub fn groups_done(&self, id: CommandId) -> Option<(u64, u64)> {
        let running = self
            .find(id)
            .map(|it| (it.ended, it.launch.execution.range().groups()));
        running.or_else(|| {
            self.queued
                .iter()
                .find(|it| it.id == id)
                .map(|it| (0, it.execution.range().groups()))
        })
    }

    pub fn stop(&mut self, id: CommandId, outcome: Outcome) {
        self.queued
            .iter_mut()
            .filter(|it| it.id == id)
            .for_each(|it| it.outcome = outcome);
        let Some(Dispatch { launch, .. }) = self.find(id).filter(|it| !it.is_done()) else {
            return;
        };
        let slot = usize::from(launch.slot);
        if !launch.stopped.swap(true, Relaxed)
            && let Some(running) = &mut self.slots[slot]
        {
            running.outcome = outcome;
            self.standstill.reset(self.frontier);
        }
    }

    pub fn reduce_detail(&mut self, id: CommandId, detail: Detail) {
        self.queued
            .iter_mut()
            .filter(|it| it.id == id)
            .for_each(|it| it.watch.detail = it.watch.detail.min(detail));
        if let Some(Dispatch { launch, .. }) = self.find(id) {
            launch.detail.store(launch.detail.load().min(detail));
        }
    }

    /// Applies the cycle limit, and takes the samples that are due.
    pub(super) fn oversee_launches(&mut self) {
        for position in 0..self.dispatcher.launches.len() {
            let Dispatch {
                launch,
                placed,
                ended,
                ..
            } = &self.dispatcher.launches[position];
            let id = launch.id;
            let slot = usize::from(launch.slot);
            let now = self.frontier;
            if let (Some(interval), Some(running)) =
                (launch.watch.sample_interval, &mut self.slots[slot])
                && now >= running.next_sample
                && placed != ended
            {
                running.next_sample = now.saturating_add(interval);
                let sample = self.sample(id, slot, now);
                launch.tell(&mut self.events, Detail::Samples, now..now, sample);
            }
            if self
                .max_cycles
                .is_some_and(|most| now.saturating_sub(launch.start) >= most)
            {
                self.stop(id, Outcome::CycleLimit);
            }
        }
    }

    /// The counters have work from when it is queued, and a sample only what has been done.
    fn sample(&self, id: CommandId, slot: usize, now: Cycle) -> EventKind {
        let (mut counters, mut issued) = (Box::new(Counters::default()), 0);
        for desk in self.crew.desks() {
            *counters += &desk.tallies[slot].counters;
            issued += desk.tallies[slot].issued();
        }
        counters.warp_instructions = issued;
        for partition in self.crew.chip().partitions.all_existing() {
            for [reads, writes] in partition.queued_bytes() {
                counters.dram_read_bytes = counters.dram_read_bytes.saturating_sub(reads);
                counters.dram_write_bytes = counters.dram_write_bytes.saturating_sub(writes);
            }
        }
        let mut resident_warps = 0;
        for unit in self.crew.chip().units.all_existing() {
            resident_warps += unit.warps_of(id);
            counters.bank_conflicts = counters.bank_conflicts.saturating_sub(unit.backlog(now));
        }
        EventKind::Sample {
            resident_warps,
            counters,
        }
    }

    /// Whether a launch may be over without any further event.
    pub(super) fn has_idle_launch(&self) -> bool {
        self.dispatcher
            .launches
            .iter()
            .any(|it| it.is_done() && self.is_answered(it))
    }

    /// A launch whose work-groups have all ended and whose requests have all been answered.
    pub fn take_finished(&mut self) -> Option<Finished> {
        let position = self
            .dispatcher
            .launches
            .iter()
            .position(|it| it.is_done() && self.is_answered(it))?;
        let Dispatch {
            launch,
            first_start,
            last_end,
            busy,
            units_used,
            ..
        } = self.dispatcher.launches.remove(position);
        let slot = usize::from(launch.slot);
        let mut running = self.slots[slot].take()?;
        let mut tally = Tally::total(
            self.crew
                .desks()
                .map(|mut desk| std::mem::take(&mut desk.tallies[slot])),
            &launch,
        );
        tally.busy.dispatcher = busy.dispatcher;
        tally.busy.units = busy.units;
        let end = last_end.max(tally.last_answer);
        let mut result = tally.into_result(
            &launch,
            &self.hardware,
            first_start.unwrap_or(end)..end,
            units_used,
            running.outcome,
        );
        running.end_sharing(end);
        result.shared_cycles = running.shared_cycles;
        if self.dispatcher.launches.len() == 1 {
            let left_alone = self.slots.iter_mut().flatten();
            left_alone.for_each(|running| running.end_sharing(end));
        }
        if launch.watch.sample_interval.is_some() {
            let sample = EventKind::Sample {
                resident_warps: 0,
                counters: Box::new(result.counters.clone()),
            };
            launch.tell(&mut self.events, Detail::Samples, end..end, sample);
        }
        self.start_queued(end);
        Some(Finished {
            id: launch.id,
            cycles: launch.start..end,
            launch: Some(Box::new(result)),
        })
    }

    fn is_answered(&self, dispatch: &Dispatch) -> bool {
        let unanswered = self
            .crew
            .desks()
            .map(|desk| desk.tallies[usize::from(dispatch.launch.slot)].unanswered);
        unanswered.fold(0, u64::wrapping_add) == 0
    }

    fn find(&self, id: CommandId) -> Option<&Dispatch> {
        self.dispatcher
            .launches
            .iter()
            .find(|it| it.launch.id == id)
    }
}
