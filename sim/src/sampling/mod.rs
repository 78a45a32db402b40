//! Sampled mode: every work-group runs, and only enough are timed to know the rest.
//!
//! Only a launch that has the chip to itself is sampled. All choices follow from simulated
//! counts, so they are the same in every run.

mod footprints;
mod gap;
mod measurements;
mod moved;
mod repeats;
mod stretches;
mod untimed;
mod warming;

use std::sync::Arc;

pub(crate) use measurements::Reading;
pub(crate) use moved::Moved;
use repeats::{Kinds, Repeats, Samples, Timed};
use stretches::{Skip, Stretches};
use untimed::{UntimedLeg, WarmL2};
pub(crate) use warming::Warming;
use warploom_isa::UntimedState;

use crate::description::Hardware;
use crate::dispatcher::Dispatch;
use crate::results::scaling::Growth;
use crate::time::Cycle;
use crate::{CommandId, LaunchResult, Outcome};

/// How much of a launch's result is an estimate.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The share of its instructions that were timed, 0 to 1.
    pub timed_share: f64,
    /// How far off its cycles may be, as a share of them.
    pub margin: f64,
}

pub(crate) struct Sampler {
    threads: usize,
    hardware: Arc<Hardware>,
    repeats: Repeats,
    current: Option<Sampled>,
    latest: Turn,
}

/// What became of the latest launch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Timed,
    Untimed,
    /// It was timed on caches that are only a guess, so it is no sample, and the next one is timed.
    WarmUp,
}

/// The launch that is being sampled.
struct Sampled {
    id: CommandId,
    kinds: Kinds,
    wave: u64,
    plan: Plan,
    /// The work-groups that run before any more are timed.
    leg: Option<UntimedLeg>,
}

enum Plan {
    Stretches(Stretches),
    /// None of it is timed. It has the instructions so far.
    Repeat(Samples, u64),
    /// The rest is timed, and nothing is learnt from it.
    Whole,
}

impl Sampler {
    pub fn new(threads: usize, hardware: &Arc<Hardware>) -> Self {
        Self {
            threads,
            hardware: Arc::clone(hardware),
            repeats: Repeats::default(),
            current: None,
            latest: Turn::Timed,
        }
    }

    /// Decides how to sample a launch that is about to start alone. Returns whether any is timed.
    pub fn begin(&mut self, dispatch: &mut Dispatch) -> bool {
        let (launch, groups) = (&dispatch.launch, dispatch.unplaced());
        let Some(skippable) = launch.execution.skippable() else {
            return true;
        };
        let kinds = Kinds::of(launch, skippable.digest());
        let resident = u64::from(launch.occupancy.groups * self.hardware.compute_units);
        let wave = resident.next_multiple_of(launch.execution.cluster_groups().into());
        let repeated = match self.latest {
            Turn::WarmUp => None,
            Turn::Timed | Turn::Untimed => self.repeats.borrow(kinds),
        };
        let is_timed = repeated.is_none();
        self.latest = match self.latest {
            _ if !is_timed => Turn::Untimed,
            Turn::Untimed => Turn::WarmUp,
            Turn::Timed | Turn::WarmUp => Turn::Timed,
        };
        let plan = match repeated {
            Some(samples) => Plan::Repeat(samples, 0),
            None => {
                let l2_cycles = self.hardware.dram_cycles(self.hardware.l2.size);
                Plan::Stretches(Stretches::new(wave, groups, l2_cycles))
            }
        };
        let (id, leg) = (launch.id, None);
        let sampled = self.current.insert(Sampled {
            id,
            kinds,
            wave,
            plan,
            leg,
        });
        if !is_timed {
            let recorded = 0;
            sampled.leg = UntimedLeg::take(dispatch, Skip { groups, recorded }, wave, self.threads);
        }
        is_timed
    }

    /// Looks at a launch that is alone after a window, and may open a gap in it.
    pub fn watch(&mut self, dispatch: &mut Dispatch, read: impl FnOnce(&Dispatch) -> Reading) {
        if let Some(sampled) = self
            .current
            .as_mut()
            .filter(|it| it.id == dispatch.launch.id)
            && let Plan::Stretches(stretches) = &mut sampled.plan
            && stretches.is_due(dispatch.placed)
        {
            stretches.read(read(dispatch), dispatch.unplaced());
            sampled.start_next_leg(dispatch, self.threads);
        }
    }

    /// The launch that has work-groups to run untimed.
    pub fn launch_in_gap(&self) -> Option<CommandId> {
        let sampled = self.current.as_ref()?;
        sampled.leg.is_some().then_some(sampled.id)
    }

    /// Runs them for a while. Returns the cycles that all untimed work of the launch stands for.
    pub fn run_gap(&mut self, dispatch: &mut Dispatch, now: Cycle, warm_l2: WarmL2) -> u64 {
        let Some(sampled) = &mut self.current else {
            return 0;
        };
        let is_wanted = |_: &_| !dispatch.launch.is_stopped();
        if let Some(mut leg) = sampled.leg.take().filter(is_wanted) {
            let state = leg.run(&dispatch.launch, &self.hardware, now, warm_l2);
            let work = leg.work(&self.hardware);
            match &mut sampled.plan {
                Plan::Stretches(stretches) => stretches.count(work),
                Plan::Repeat(_, instructions) => *instructions = work.instructions,
                Plan::Whole => {}
            }
            match state {
                UntimedState::Working => sampled.leg = Some(leg),
                UntimedState::Done => sampled.start_next_leg(dispatch, self.threads),
                // The launch will fail, and the model is what can say who waits for what.
                UntimedState::Stuck(group) => {
                    dispatch.skipped -= leg.end - group;
                    sampled.plan = Plan::Whole;
                }
            }
        }
        match &sampled.plan {
            Plan::Stretches(stretches) => stretches.skipped().map_or(0, |it| it.cycles as u64),
            Plan::Repeat(samples, instructions) => samples.cycles_for(*instructions) as u64,
            Plan::Whole => 0,
        }
    }

    /// Turns the result of what was timed into that of the whole launch.
    pub fn conclude(&mut self, id: CommandId, result: &mut LaunchResult) {
        let sampled = self.current.take_if(|it| it.id == id);
        let Some(Sampled { kinds, plan, .. }) = sampled else {
            return;
        };
        if result.outcome != Outcome::Completed {
            return;
        }
        match plan {
            Plan::Stretches(stretches) => {
                let timed: u64 = result
                    .instructions
                    .values()
                    .map(|it| it.counters.executions)
                    .sum();
                let mut instructions = timed;
                if let Some(skipped) = stretches.skipped() {
                    instructions += skipped.instructions;
                    let timed_share = timed as f64 / instructions.max(1) as f64;
                    let cycles = result.active_cycles + skipped.cycles.round() as u64;
                    let moved = Moved::of(&result.counters, &self.hardware);
                    let growth = Growth {
                        work: 1.0 / timed_share,
                        l2: 1.0 + skipped.moved.l2 / moved.l2.max(1.0),
                        dram_reads: 1.0 + skipped.moved.dram_reads / moved.dram_reads.max(1.0),
                    };
                    result.scale(growth, cycles);
                    let margin = skipped.margin / result.cycles as f64;
                    result.estimate = Some(Estimate {
                        timed_share,
                        margin,
                    });
                }
                if result.shared_cycles == 0 && self.latest == Turn::Timed {
                    let result = result.clone();
                    self.repeats.add(
                        kinds,
                        Timed {
                            result,
                            instructions,
                        },
                    );
                }
            }
            Plan::Repeat(samples, instructions) => {
                *result = samples.estimate(instructions);
                if !samples.has_same_work(instructions) {
                    self.repeats.forget(kinds);
                }
            }
            Plan::Whole => {}
        }
    }
}

impl Sampled {
    fn start_next_leg(&mut self, dispatch: &mut Dispatch, threads: usize) {
        if let Plan::Stretches(stretches) = &mut self.plan
            && let Some(skip) = stretches.next_leg(dispatch.unplaced())
        {
            self.leg = UntimedLeg::take(dispatch, skip, self.wave, threads);
        }
    }
}
