//! Sampling across launches: one that repeats earlier ones takes its time from them.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::Estimate;
use crate::LaunchResult;
use crate::launch::Launch;
use crate::results::scaling::Growth;

/// Launches repeat each other if their instructions, and their cycles for each, are this close.
const SAME_WORK: f64 = 0.06;
const SAME_TIME: f64 = 0.04;

/// What a time may be off by, although its samples agree.
const NOISE: f64 = 0.02;

const MOST_IN_A_ROW: u32 = 256;
const MOST_KINDS: usize = 1024;

/// Launches of one kernel and shape: first with the same arguments, and then with any.
#[derive(Clone, Copy)]
pub(super) struct Kinds([u64; 2]);

/// A launch that was timed.
pub(super) struct Timed {
    pub result: LaunchResult,
    /// Those of the instruction set, which an untimed launch counts too.
    pub instructions: u64,
}

/// The latest samples of one kind of launch that agree with each other.
#[derive(Clone)]
pub(super) struct Samples {
    latest: Arc<Timed>,
    count: u32,
    /// The least, the mean and the most of their active cycles, had each the latest's instructions.
    least: f64,
    mean: f64,
    most: f64,
    /// How many more launches they may stand for.
    credit: u32,
}

#[derive(Default)]
pub(super) struct Repeats(HashMap<u64, Samples>);

impl Kinds {
    pub fn of(launch: &Launch, arguments: u64) -> Self {
        let (execution, mut hasher) = (&launch.execution, DefaultHasher::new());
        let kernel = execution.kernel();
        (&kernel.name, kernel.insts.len(), kernel.hardware_registers).hash(&mut hasher);
        kernel.insts.values().for_each(|it| it.op.hash(&mut hasher));
        (execution.range(), execution.local_bytes()).hash(&mut hasher);
        let of_shape = hasher.finish();
        arguments.hash(&mut hasher);
        Self([hasher.finish(), of_shape])
    }
}

fn difference(a: f64, b: f64) -> f64 {
    (a / b.max(1.0) - 1.0).abs()
}

impl Samples {
    fn new(timed: Arc<Timed>) -> Self {
        let cycles = timed.result.active_cycles as f64;
        Self {
            latest: timed,
            count: 1,
            least: cycles,
            mean: cycles,
            most: cycles,
            credit: 0,
        }
    }

    pub fn has_same_work(&self, instructions: u64) -> bool {
        difference(instructions as f64, self.latest.instructions as f64) <= SAME_WORK
    }

    /// `doubt` is how many more samples it needs than one that has the same arguments.
    fn add(&mut self, timed: Arc<Timed>, doubt: u32) {
        let cycles = timed.result.active_cycles as f64;
        let expected = self.cycles_for(timed.instructions);
        if !self.has_same_work(timed.instructions) || difference(cycles, expected) > SAME_TIME {
            *self = Self::new(timed);
            return;
        }
        let [least, most] = [self.least, self.most].map(|it| it * expected / self.mean.max(1.0));
        (self.latest, self.count) = (timed, self.count + 1);
        (self.least, self.most) = (least.min(cycles), most.max(cycles));
        self.mean = expected + (cycles - expected) / f64::from(self.count);
        if self.count >= 3 + doubt {
            let trust = 4_u32.saturating_pow(self.count - 1 - 2 * doubt);
            self.credit = trust.min(MOST_IN_A_ROW);
        }
    }

    pub fn cycles_for(&self, instructions: u64) -> f64 {
        self.mean * instructions as f64 / self.latest.instructions.max(1) as f64
    }

    /// The result of a launch like these that has executed so many instructions.
    pub fn estimate(&self, instructions: u64) -> LaunchResult {
        let (mut result, cycles) = (self.latest.result.clone(), self.cycles_for(instructions));
        let inherited = result
            .estimate
            .map_or(0.0, |it| it.margin * result.cycles as f64);
        // Fewer instructions need not take less time, nor more take more.
        let margin =
            inherited + (self.most - self.least) + NOISE * cycles + (cycles - self.mean).abs();
        let growth = Growth::even(cycles / self.mean.max(1.0));
        result.scale(growth, cycles.round() as u64);
        result.estimate = Some(Estimate {
            timed_share: 0.0,
            margin: margin / result.cycles.max(1) as f64,
        });
        result
    }
}

impl Repeats {
    /// Samples that may stand for a launch, which uses up some of their credit.
    pub fn borrow(&mut self, Kinds(kinds): Kinds) -> Option<Samples> {
        let has_credit = |kind: &&u64| self.0.get(kind).is_some_and(|it| it.credit > 0);
        let kind = *kinds.iter().find(has_credit)?;
        let samples = self.0.get_mut(&kind)?;
        samples.credit -= 1;
        Some(samples.clone())
    }

    pub fn add(&mut self, Kinds(kinds): Kinds, timed: Timed) {
        if self.0.len() >= MOST_KINDS {
            self.0.retain(|_, samples| samples.count > 1);
        }
        if self.0.len() >= MOST_KINDS {
            self.0.clear();
        }
        let timed = Arc::new(timed);
        for (doubt, kind) in (0..).zip(kinds) {
            let known = self.0.entry(kind);
            let known = known.and_modify(|it| it.add(Arc::clone(&timed), doubt));
            known.or_insert_with(|| Samples::new(Arc::clone(&timed)));
        }
    }

    /// A launch has turned out to do other work, so the next ones are timed.
    pub fn forget(&mut self, Kinds(kinds): Kinds) {
        kinds.iter().for_each(|kind| _ = self.0.remove(kind));
    }
}
