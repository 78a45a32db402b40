//! Advances the whole chip, one window at a time.
//!
//! No message to a compute unit takes less than a window, so within one they need not hear from
//! anybody. They all advance; then the partitions of the memory system; then, on one thread, the
//! pipes and the dispatcher. Every receiver sorts its messages by cycle and sender, so the results
//! do not depend on which thread did what.

mod chip;
mod deadlock_detector;
mod launches;
mod parts;
mod sample;
mod worker_pool;

use std::ops::Range;
use std::sync::Arc;

use chip::{Chip, Phase};
use deadlock_detector::DeadlockDetector;
use launches::Launches;
pub(crate) use launches::Queued;
use worker_pool::WorkerPool;

use crate::description::Hardware;
use crate::dispatcher::{Dispatch, Dispatcher, GroupEnd};
use crate::pipes::{PipeRequest, PipeUnit};
use crate::results::tally::Tally;
use crate::results::{Placement, summarise};
use crate::sampling::{Sampler, Warming};
use crate::time::Cycle;
use crate::{CommandId, Detail, Event, EventKind, Finished, Options, Outcome, StuckLaunch};

pub(crate) struct Engine {
    hardware: Arc<Hardware>,
    pool: WorkerPool,
    dispatcher: Dispatcher,
    pipes: PipeUnit,
    launches: Launches,
    deadlock: DeadlockDetector,
    sampler: Option<Sampler>,
    pub warming: Warming,
    /// Whether a launch has been given the idle chip, and nothing of it has run yet.
    is_starting: bool,
    window: u64,
    /// The end of the last window.
    frontier: Cycle,
    max_cycles: Option<u64>,
    events: Vec<Event>,
    /// Gathered from the outboxes, for the parts that advance on one thread.
    group_ends: Vec<GroupEnd>,
    pipe_requests: Vec<PipeRequest>,
}

impl Engine {
    pub fn new(hardware: &Arc<Hardware>, options: Options) -> Self {
        let to_memory = hardware.interconnect.latency.min(hardware.pipes.latency);
        Self {
            hardware: Arc::clone(hardware),
            pool: WorkerPool::new(Chip::new(hardware, options.plain_stepping), &options),
            sampler: options
                .sampled
                .then(|| Sampler::new(options.thread_count(), hardware)),
            // Each side has a copy of what its compute units use.
            warming: Warming::new(hardware.l2.size / u64::from(hardware.l2.sides)),
            is_starting: false,
            dispatcher: Dispatcher::new(hardware),
            pipes: PipeUnit::new(hardware),
            launches: Launches::default(),
            deadlock: DeadlockDetector::default(),
            window: to_memory.min(hardware.dispatch.latency).into(),
            frontier: Cycle::FIRST,
            max_cycles: options.max_cycles,
            events: Vec::new(),
            group_ends: Vec::new(),
            pipe_requests: Vec::new(),
        }
    }

    pub fn admit(&mut self, launch: Queued, now: Cycle) {
        self.launches.enqueue(launch);
        self.start_queued(now);
    }

    /// The start of the next window in which anything happens. It never comes without a launch.
    pub fn next_window(&self) -> Cycle {
        if self.dispatcher.launches.is_empty() {
            return Cycle::NEVER;
        }
        let chip = self.pool.chip();
        if chip.plain_stepping || self.position_of_finished().is_some() {
            return self.frontier;
        }
        let serial = self.dispatcher.next_event().min(self.pipes.next_event());
        match chip.next_event().min(serial) {
            Cycle::NEVER => Cycle::NEVER,
            event => self.frontier + event.since(self.frontier) / self.window() * self.window(),
        }
    }

    /// Does what comes before the next window: some untimed work, if there is any. Returns whether
    /// there was.
    pub fn run_untimed(&mut self) -> bool {
        if std::mem::take(&mut self.is_starting) {
            self.prepare_start();
        }
        let Some(sampler) = &mut self.sampler else {
            return false;
        };
        let (id, mut launches) = (sampler.launch_in_gap(), self.dispatcher.launches.iter_mut());
        let Some(dispatch) = launches.find(|it| Some(it.launch.id) == id) else {
            return false;
        };
        let warm_l2 = &mut |to, requests: &_| self.pool.chip().warm_l2_with(to, requests);
        let skipped = sampler.run_gap(dispatch, self.frontier, warm_l2);
        let cycles = skipped + self.frontier.since(dispatch.launch.start);
        if let Some(id) = id.filter(|_| self.max_cycles.is_some_and(|most| cycles >= most)) {
            self.launches.stop(id, Outcome::CycleLimit, self.frontier);
        }
        true
    }

    /// Simulates the window that starts at `start`, and returns how many parts had work.
    pub fn run_window(&mut self, start: Cycle) -> usize {
        let window = start..start + self.window();
        let work = self.pool.run(Phase::Units, &window) + self.pool.run(Phase::Partitions, &window);
        self.frontier = window.end;

        let (mut progress, mut spun, mut events) = (false, false, Vec::new());
        for mut outbox in self.pool.outboxes() {
            self.group_ends.append(&mut outbox.group_ends);
            self.pipe_requests.append(&mut outbox.pipe_requests);
            events.append(&mut outbox.events);
            for message in outbox.cluster_messages.drain(..) {
                self.pool.chip().send_in_cluster(message);
            }
            progress |= std::mem::take(&mut outbox.progress);
            spun |= std::mem::take(&mut outbox.spun);
        }
        events.sort_unstable_by_key(|&(unit, _)| unit);
        self.events
            .extend(events.into_iter().flat_map(|(_, events)| events));

        let (chip, mut outbox) = (self.pool.chip(), self.pool.own_outbox());
        self.pipes.advance(
            &mut self.pipe_requests,
            window.end,
            &mut outbox,
            &mut self.events,
        );
        chip.deliver(&mut outbox);
        progress |= std::mem::take(&mut outbox.progress);
        drop(outbox);
        let start_group = |unit, start| chip.start_group(unit, start);
        self.dispatcher
            .advance(&mut self.group_ends, window.end, start_group);

        self.oversee_launches();
        if let (Some(sampler), [alone]) = (&mut self.sampler, &mut self.dispatcher.launches[..]) {
            sampler.watch(alone, |it| {
                sample::reading(it, &self.pool, &self.hardware, window.end)
            });
        }
        if progress {
            self.deadlock.reset(window.end);
        } else if spun {
            self.deadlock
                .look(self.pool.chip(), &self.dispatcher, window.end);
        }
        work + 1
    }

    /// A launch whose work-groups have all ended and whose requests have all been answered.
    pub fn take_finished(&mut self) -> Option<Finished> {
        let dispatch = self
            .dispatcher
            .launches
            .remove(self.position_of_finished()?);
        let launch = &dispatch.launch;
        let tallies = self.pool.outboxes();
        let tallies = tallies.map(|mut it| std::mem::take(&mut it.tallies[launch.slot]));
        let mut tally = Tally::total(tallies, launch);
        tally.usage.merge(&dispatch.usage);

        let end = dispatch.last_end.max(tally.last_response);
        let running = self.launches.finish(launch.slot, end)?;
        let placement = Placement {
            active: dispatch.first_start.unwrap_or(end)..end,
            stopped_at: running.stopped_at,
            groups: dispatch.placed,
            units_used: dispatch.units_used,
            unit_cycles: dispatch.unit_cycles,
            shared_cycles: running.shared_cycles,
        };
        let mut result = summarise(tally, launch, &self.hardware, placement, running.outcome);
        self.pool
            .chip()
            .take_counters(&mut result.mechanism_counters);
        self.dispatcher
            .take_counters(&mut result.mechanism_counters);
        if let Some(sampler) = &mut self.sampler {
            sampler.conclude(launch.id, &mut result);
        }
        let end = launch.start + result.cycles;
        if launch.filter.sample_interval.is_some() {
            let sample = EventKind::Sample {
                resident_warps: 0,
                counters: Box::new(result.counters.clone()),
            };
            let nanojoules = result.energy.total_nanojoules();
            for kind in [EventKind::Energy { nanojoules }, sample] {
                launch.record(&mut self.events, Detail::Samples, end..end, kind);
            }
        }
        self.start_queued(end);
        Some(Finished {
            id: launch.id,
            cycles: launch.start.0..end.0,
            launch: Some(Box::new(result)),
        })
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    pub fn take_deadlock(&mut self) -> bool {
        self.deadlock.take_finding(self.frontier)
    }

    pub fn stuck_launches(&self) -> Vec<StuckLaunch> {
        let running = self.dispatcher.launches.iter();
        let running = running.map(|it| (it.launch.id, it.unplaced()));
        let queued = self.launches.queued();
        let queued = queued.map(|it| (it.id, it.execution.range().groups()));
        deadlock_detector::describe(self.pool.chip(), running.chain(queued))
    }

    pub fn groups_done(&self, id: CommandId) -> Option<(u64, u64)> {
        let (done, execution) = match self.dispatcher.find(id) {
            Some(running) => (running.ended + running.skipped, &running.launch.execution),
            None => (0, &self.launches.queued().find(|it| it.id == id)?.execution),
        };
        Some((done, execution.range().groups()))
    }

    pub fn stop(&mut self, id: CommandId, outcome: Outcome) {
        let is_done = self.dispatcher.find(id).is_some_and(Dispatch::is_done);
        let in_gap = self.sampler.as_ref().and_then(Sampler::launch_in_gap);
        if (!is_done || in_gap == Some(id)) && self.launches.stop(id, outcome, self.frontier) {
            self.deadlock.reset(self.frontier);
        }
    }

    pub fn reduce_detail(&mut self, id: CommandId, detail: Detail) {
        self.launches.reduce_detail(id, detail);
    }

    pub fn invalidate(&mut self, offsets: &Range<u64>) {
        if !offsets.is_empty() {
            // A copy may have brought what the warps wait for.
            self.deadlock.reset(self.frontier);
            self.pipes.forget(offsets);
            self.warming.forget(offsets);
            self.pool.chip().invalidate(offsets);
        }
    }

    pub fn fill_l2(&mut self, offsets: &Range<u64>) {
        if !offsets.is_empty() {
            self.pool.chip().fill_l2(offsets, self.frontier);
        }
    }

    pub fn clear_l2(&mut self) {
        self.warming.take();
        self.pool.chip().clear_l2();
    }

    /// Compute units that share a cluster hear from each other sooner than from anybody else.
    fn window(&self) -> u64 {
        match self.dispatcher.launches.iter().any(Dispatch::has_clusters) {
            true => self.window.min(self.hardware.cluster.latency.into()),
            false => self.window,
        }
    }

    fn start_queued(&mut self, start: Cycle) {
        let Some((launch, ready_at)) = self.launches.start_next(start, &self.hardware) else {
            return;
        };
        if self.dispatcher.launches.is_empty() {
            // Windows count from here, so that a launch takes the same time whenever it starts.
            (self.frontier, self.is_starting) = (ready_at, true);
        }
        for mut outbox in self.pool.outboxes() {
            if !outbox.tallies.is_valid(launch.slot) {
                outbox.tallies.push(Tally::default());
            }
            outbox.tallies[launch.slot].start = launch.start;
        }
        self.dispatcher
            .add(launch, ready_at.max(self.frontier), &self.hardware);
        self.deadlock.reset(self.frontier);
    }

    /// Launches that are admitted together have all arrived by now.
    fn prepare_start(&mut self) {
        if let (Some(sampler), [alone]) = (&mut self.sampler, &mut self.dispatcher.launches[..])
            && !sampler.begin(alone)
        {
            let buffers = alone.launch.execution.skippable().map(|it| it.buffers());
            return self.warming.add_launch(&buffers.unwrap_or_default());
        }
        for offsets in self.warming.take() {
            self.pool.chip().warm_l2(&offsets, self.frontier);
        }
    }

    /// Applies the cycle limit, and takes the samples that are due.
    fn oversee_launches(&mut self) {
        let now = self.frontier;
        for position in 0..self.dispatcher.launches.len() {
            let dispatch = &self.dispatcher.launches[position];
            let launch = &dispatch.launch;
            if dispatch.placed != dispatch.ended && self.launches.take_sample(launch, now) {
                let energy = sample::energy(dispatch, &self.pool, &self.hardware, now);
                for kind in [energy, sample::sample(launch, &self.pool, now)] {
                    launch.record(&mut self.events, Detail::Samples, now..now, kind);
                }
            }
            if self
                .max_cycles
                .is_some_and(|most| now.since(launch.start) >= most)
            {
                self.stop(launch.id, Outcome::CycleLimit);
            }
        }
    }

    fn position_of_finished(&self) -> Option<usize> {
        self.dispatcher.launches.iter().position(|dispatch| {
            let outboxes = self.pool.outboxes();
            let unanswered = outboxes.map(|it| it.tallies[dispatch.launch.slot].unanswered);
            dispatch.is_done() && unanswered.fold(0, u64::wrapping_add) == 0
        })
    }
}
