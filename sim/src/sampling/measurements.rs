//! The rate of a timed stretch, from readings that are a wave or more apart.

use super::gap::Rate;
use super::moved::Moved;
use crate::time::Cycle;

/// A rate is steady when its standard error is no more than this share of it.
const TOLERANCE: f64 = 0.02;

/// Memory is not keeping up if it leaves this share of the requests unanswered.
const BEHIND: f64 = 0.05;

/// How far the timed work-groups of a launch have got.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    pub now: Cycle,
    pub placed: u64,
    pub instructions: u64,
    pub moved: Moved,
    /// The cycles that their traffic takes of DRAM at its peak.
    pub dram_cycles: f64,
    /// The requests that the L2 has answered, and those that it has yet to.
    pub answered: u64,
    pub unanswered: u64,
    /// The bytes that they have brought into the L2, as a share of its size.
    pub turnover: f64,
}

/// What the time between two readings showed.
#[derive(Clone, Copy)]
pub(super) struct Measurement {
    pub rate: Rate,
    pub groups: u64,
    /// The work-groups that would fill the L2 at this pace.
    pub to_fill_l2: u64,
    /// Warps do not wait for their stores, so they can run ahead of memory for a long time.
    pub is_ahead_of_memory: bool,
}

impl Measurement {
    pub fn between(from: Reading, to: Reading) -> Self {
        let groups = to.placed - from.placed;
        let for_each = |total: f64| total / groups as f64;
        let left_over = to.unanswered.saturating_sub(from.unanswered);
        let behind = left_over as f64 / (to.answered - from.answered).max(1) as f64;
        let is_ahead_of_memory = behind > BEHIND;
        let catching_up = if is_ahead_of_memory { behind } else { 0.0 };
        Self {
            rate: Rate {
                cycles: for_each((to.now - from.now) as f64 * (1.0 + catching_up)),
                instructions: for_each((to.instructions - from.instructions).max(1) as f64),
                moved: to.moved.less(from.moved) * for_each(1.0),
                dram_cycles: for_each(to.dram_cycles - from.dram_cycles),
                error: 0.0,
            },
            groups,
            to_fill_l2: (groups as f64 / (to.turnover - from.turnover)) as u64,
            is_ahead_of_memory,
        }
    }
}

/// The measurements of a stretch since the chip has settled.
#[derive(Default)]
pub(super) struct Series(Vec<Rate>);

impl Series {
    pub fn add(&mut self, rate: Rate) {
        self.0.push(rate);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The mean, without the first third, in which it may still have been settling.
    pub fn rate(&self) -> Option<Rate> {
        let (first, rest) = self.0[self.0.len() / 3..].split_first()?;
        let add = |mean: Rate, (&rate, nth): (&Rate, u32)| mean.towards(rate, 1.0 / f64::from(nth));
        let mean = rest.iter().zip(2..).fold(*first, add);
        let deviations = rest.iter().chain([first]).map(|&it| mean.distance_to(it));
        let variance = deviations.map(|it| it * it).sum::<f64>() / rest.len().max(1) as f64;
        let error = (variance / (rest.len() + 1) as f64).sqrt();
        Some(Rate { error, ..mean })
    }

    /// A single measurement is steady if it bears out an earlier stretch.
    pub fn is_steady(&self, earlier: Option<Rate>) -> bool {
        match self.0[..] {
            [] => false,
            [only] => earlier.is_some_and(|it| it.distance_to(only) <= TOLERANCE),
            // Rates swing over a few waves, so two that agree have to agree well.
            [first, second] => first.distance_to(second) <= TOLERANCE,
            _ => self.0.len() > 3 && self.rate().is_some_and(|it| it.error <= TOLERANCE),
        }
    }
}
