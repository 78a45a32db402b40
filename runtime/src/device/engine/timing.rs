//! Timing mode, and sampled mode.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use warploom_isa::Execution;
use warploom_sim::{
    CommandId, Description, Detail, Direction, Event, EventFilter, Finished, Gpu, LaunchError,
    Options, Outcome, Progress, StuckLaunch, WhatIf,
};

use super::hang::{Deadlock, Wait};
use super::model::{Ended, Model, Step};
use crate::device::command::LaunchWork;
use crate::error::warn;
use crate::{Caches, CodeFlaw, Mode, Settings};

pub struct TimingModel {
    description: Arc<Description>,
    gpu: Gpu,
    caches: Caches,
    without: Option<CodeFlaw>,
    events: BTreeMap<CommandId, u64>,
    launches: BTreeMap<u64, CommandId>,
    traced: Vec<(u64, Event)>,
}

impl TimingModel {
    pub fn new(description: Arc<Description>, settings: &Settings) -> Self {
        let mut options = Options::default();
        options.threads = match settings.without {
            Some(_) => 1,
            None => settings.thread_count(),
        };
        options.max_cycles = settings.max_cycles.map(u64::from);
        options.sampled = settings.mode == Mode::Sampled;
        let gpu = Gpu::new(&description, options);
        Self {
            description,
            gpu,
            caches: settings.caches,
            without: settings.without.clone(),
            events: BTreeMap::new(),
            launches: BTreeMap::new(),
            traced: Vec::new(),
        }
    }

    /// The launch as the model is to see it.
    fn execution(&self, work: &LaunchWork) -> Arc<dyn Execution> {
        let real: Arc<dyn Execution> = Arc::new(work.launch.clone());
        let Some(without) = &self.without else {
            return real;
        };
        let line = without.location_in(work.kernel.module(), real.kernel());
        if line.is_none() && without.line.is_some() {
            return real;
        }
        match WhatIf::new(Arc::clone(&real), without.flaw, line, &self.description) {
            Ok(changed) => Arc::new(changed),
            Err(reason) => {
                warn(reason);
                real
            }
        }
    }

    fn ended(
        &mut self,
        Finished {
            id,
            cycles,
            launch: timing,
            ..
        }: Finished,
    ) -> Ended {
        let id = self.events.remove(&id).unwrap_or_default();
        self.launches.remove(&id);
        Ended {
            id,
            cycles,
            reached_cycle_limit: timing
                .as_ref()
                .is_some_and(|result| result.outcome == Outcome::CycleLimit),
            warp_instructions: timing
                .as_ref()
                .map_or(0, |result| result.counters.warp_instructions),
            timing,
        }
    }
}

impl Model for TimingModel {
    fn now(&self) -> u64 {
        self.gpu.now()
    }

    fn nanoseconds(&self, cycles: u64) -> u64 {
        self.description.nanoseconds(cycles).round() as u64
    }

    fn launch(
        &mut self,
        id: u64,
        work: &LaunchWork,
        filter: EventFilter,
    ) -> Result<(), LaunchError> {
        if self.caches == Caches::Cold && self.launches.is_empty() {
            self.gpu.clear_caches();
        }
        let command = self.gpu.launch(self.execution(work), filter)?;
        self.events.insert(command, id);
        self.launches.insert(id, command);
        Ok(())
    }

    fn copy(&mut self, id: u64, direction: Direction, bytes: u64) {
        self.events.insert(self.gpu.copy(direction, bytes), id);
    }

    fn advance(&mut self) -> Step {
        let progress = self.gpu.advance();
        let events = self.gpu.take_events().into_iter();
        self.traced
            .extend(events.filter_map(|event| Some((*self.events.get(&event.launch)?, event))));
        match progress {
            Progress::Finished(finished) => Step::Ended(self.ended(finished)),
            Progress::Working => Step::Working,
            Progress::Spinning | Progress::Idle => Step::Stuck,
        }
    }

    fn take_events(&mut self) -> Vec<(u64, Event)> {
        std::mem::take(&mut self.traced)
    }

    fn reduce_detail(&mut self, id: u64, detail: Detail) {
        if let Some(&command) = self.launches.get(&id) {
            self.gpu.reduce_detail(command, detail);
        }
    }

    fn steps_in_a_while(&self) -> u32 {
        128
    }

    fn cancel(&mut self, id: u64) {
        if let Some(&command) = self.launches.get(&id) {
            self.gpu.cancel(command);
        }
    }

    fn groups_done(&self, id: u64) -> u64 {
        let groups = self
            .launches
            .get(&id)
            .and_then(|&command| self.gpu.groups_done(command));
        groups.map_or(0, |(done, _)| done)
    }

    fn deadlocks(&self) -> Vec<(u64, Deadlock)> {
        let deadlock = |stuck: StuckLaunch| {
            let waits = stuck.waits.iter().map(|wait| Wait {
                inst: wait.inst,
                cause: wait.cause,
                warps: wait.warps,
                first: (wait.first.group, wait.first.warp),
            });
            let deadlock = Deadlock {
                waits: waits.collect(),
                groups_not_started: stuck.groups_not_started,
            };
            Some((*self.events.get(&stuck.id)?, deadlock))
        };
        let stuck = self.gpu.stuck_launches();
        stuck.into_iter().filter_map(deadlock).collect()
    }

    fn invalidate(&mut self, offsets: Range<u64>) {
        self.gpu.invalidate(offsets);
    }

    fn copied_to(&mut self, offsets: Range<u64>) {
        self.gpu.invalidate(offsets.clone());
        if self.caches == Caches::Warm {
            self.gpu.fill_l2(offsets);
        }
    }

    fn note_untimed(&mut self, buffers: &[Range<u64>]) {
        self.gpu.note_untimed(buffers);
    }

    fn timestamp_ns(&self) -> u64 {
        self.description.dispatch.event_ns.round() as u64
    }
}
