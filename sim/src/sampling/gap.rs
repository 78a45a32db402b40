//! Work-groups that run untimed between two timed stretches, and the cycles that they stand for.
//!
//! A gap runs in *legs*. The last work-groups of each leave records, which keep the L2 warm and
//! show whether the work is still like that which was timed. If it is not, the gap ends.

use std::ops::Add;

use super::moved::Moved;

/// Legs are alike if their instructions are this close, and their traffic changes by no more than
/// would take this share of their time.
const ALIKE: f64 = 0.15;

/// Instructions that drift from leg to leg may get this far from those timed, as a share of them.
const DRIFT: f64 = 0.6;

/// What a measurement showed, for each work-group.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub cycles: f64,
    pub instructions: f64,
    pub moved: Moved,
    pub dram_cycles: f64,
    /// The standard error of the cycles, as a share of them.
    pub error: f64,
}

/// The least time that a work-group's accesses take of the whole chip.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub l2_cycles: f64,
    pub dram_cycles: f64,
    /// Those of them that read. The writes of a few work-groups depend on what they happen to evict.
    pub reading_cycles: f64,
}

/// What has been run of a leg.
#[derive(Clone, Copy, Default)]
pub(super) struct Leg {
    pub groups: u64,
    pub instructions: u64,
    /// For each work-group, as `traffic` is.
    pub moved: Moved,
    pub traffic: Traffic,
}

pub(super) struct Gap {
    before: Rate,
    after: Option<Rate>,
    /// Whether the L2 fills during it, so that the rate drifts from one end to the other.
    pub fills_l2: bool,
    pub legs: Vec<Leg>,
}

impl Rate {
    /// How far another's cycles are from what this gives for its instructions, as a share.
    pub fn distance_to(self, other: Self) -> f64 {
        (self.cycles_for(other.instructions) / other.cycles - 1.0).abs()
    }

    /// The rate that is this share of the way to another.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let mix = |from: f64, to: f64| from + share * (to - from);
        Self {
            cycles: mix(self.cycles, other.cycles),
            instructions: mix(self.instructions, other.instructions),
            moved: self.moved * (1.0 - share) + other.moved * share,
            dram_cycles: mix(self.dram_cycles, other.dram_cycles),
            error: mix(self.error, other.error),
        }
    }

    fn cycles_for(self, instructions: f64) -> f64 {
        self.cycles * instructions / self.instructions
    }
}

impl Leg {
    fn instructions_of_each(&self) -> f64 {
        self.instructions as f64 / self.groups as f64
    }
}

/// Where a value lies between two others, if they are clearly apart.
fn place_between(value: f64, from: f64, to: f64) -> Option<f64> {
    ((to - from).abs() > ALIKE * from).then(|| ((value - from) / (to - from)).clamp(0.0, 1.0))
}

impl Gap {
    pub fn new(before: Rate, fills_l2: bool) -> Self {
        Self {
            before,
            after: None,
            fills_l2,
            legs: Vec::new(),
        }
    }

    /// Takes the rate after it, and returns the one before.
    pub fn close(&mut self, after: Rate) -> Rate {
        self.after = Some(after);
        self.before
    }

    /// Whether the rate before it says too little of its end.
    pub fn wants_rate_after(&self) -> bool {
        self.has_changed() || self.fills_l2 && self.after.is_none()
    }

    pub fn groups(&self) -> u64 {
        self.legs.iter().map(|leg| leg.groups).sum()
    }

    /// Whether the work has changed in a way that the rates at its two ends could not account for.
    pub fn has_strayed(&self) -> bool {
        let mut previous = self.before.instructions;
        self.legs.iter().any(|leg| {
            let own = leg.instructions_of_each();
            let step = own / std::mem::replace(&mut previous, own) - 1.0;
            let drift = own / self.before.instructions - 1.0;
            step.abs() > ALIKE || drift.abs() > DRIFT || !self.has_like_traffic(leg)
        })
    }

    /// Its cycles, and a standard deviation for them.
    pub fn estimate(&self) -> (f64, f64) {
        let (before, after) = (self.before, self.after.unwrap_or(self.before));
        let has_changed = self.has_changed();
        let mut was_unlike = 0.0;
        let estimates = self.legs.iter().map(|leg| {
            let own = leg.instructions_of_each();
            // Traffic is seen only at a leg's end, so it may have changed anywhere in the leg.
            let is_unlike = f64::from(u8::from(!self.is_like_start(leg)));
            let ends_unlike = (std::mem::replace(&mut was_unlike, is_unlike) + is_unlike) / 2.0;
            let by_work = place_between(own, before.instructions, after.instructions);
            let traffic = leg.traffic.dram_cycles;
            let by_traffic = place_between(traffic, before.dram_cycles, after.dram_cycles);
            let by_likeness = (has_changed && ends_unlike != 0.5).then_some(is_unlike);
            let known = by_work.or(by_traffic.filter(|_| self.fills_l2));
            let known = known.or(by_likeness);
            let mixed = before.towards(after, known.unwrap_or(0.5));
            let cycles = mixed.cycles_for(own);

            let ends = (before.cycles_for(own) - after.cycles_for(own)).abs();
            let doubts = [
                ends / if known.is_some() { 8.0 } else { 3.0 },
                cycles * mixed.error,
                // Counting work-groups gives another answer if these are unlike the timed ones.
                (cycles - mixed.cycles) / 4.0,
                // Nothing was timed after the traffic changed.
                self.change_in_traffic(leg) * f64::from(u8::from(self.after.is_none())) / 2.0,
            ];
            let deviation = doubts.into_iter().fold(0.0, f64::hypot);
            (leg.groups as f64 * cycles, leg.groups as f64 * deviation)
        });
        estimates.fold((0.0, 0.0), |all, own| (all.0 + own.0, all.1 + own.1))
    }

    /// What it would have moved. Legs see the caches otherwise than timed work-groups do, so only
    /// their changes count.
    pub fn moved(&self) -> Moved {
        let of_each = |leg: &Leg| {
            let mut moved = (self.before.moved + leg.moved).less(self.legs[0].moved);
            // The L2 has seen all of a leg that fills it.
            if self.fills_l2 {
                moved.dram_reads = leg.moved.dram_reads;
            }
            moved
        };
        let of_legs = self.legs.iter().map(|leg| of_each(leg) * leg.groups as f64);
        of_legs.fold(Moved::default(), Moved::add)
    }

    fn has_changed(&self) -> bool {
        self.legs.iter().any(|leg| !self.is_like_start(leg))
    }

    fn has_like_traffic(&self, leg: &Leg) -> bool {
        self.change_in_traffic(leg) <= ALIKE * self.before.cycles
            && leg
                .moved
                .is_like(self.legs[0].moved, self.before.instructions)
    }

    fn is_like_start(&self, leg: &Leg) -> bool {
        let more_work = leg.instructions_of_each() / self.before.instructions - 1.0;
        more_work.abs() <= ALIKE && self.has_like_traffic(leg)
    }

    /// In cycles for each work-group. Legs are compared with the first, which saw the L2 as they do.
    fn change_in_traffic(&self, leg: &Leg) -> f64 {
        let (own, first) = (leg.traffic, self.legs[0].traffic);
        let of_l2 = (own.l2_cycles - first.l2_cycles).abs();
        of_l2.max((own.reading_cycles - first.reading_cycles).abs())
    }
}
