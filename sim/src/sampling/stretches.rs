//! Sampling within a launch: when to time work-groups, and when to leave a gap.
//!
//! The chip stays full across a gap, since the dispatcher merely jumps to a later work-group.

use super::gap::{Gap, Leg};
use super::measurements::{Measurement, Reading, Series};
use super::moved::Moved;

/// A measurement lasts at least this long, and at least one wave of work-groups.
const SHORTEST: u64 = 3000;

/// A stretch that does not become steady is given up on after so many measurements.
const PATIENCE: u64 = 8;

/// A launch has about so many legs.
const LEGS: u64 = 32;

/// A gap ends no sooner than this, in lengths of a measurement.
const SHORTEST_GAP: u64 = 6;

/// Nor later than this, so that a long launch has samples all through.
const LONGEST_GAP: u64 = 100;

/// What the L2 holds does not matter if filling it takes so many times longer than DRAM needs.
const SLOWEST_FILL: f64 = 8.0;

/// The part of a wave that leaves records at the end of a leg.
const PROBE: u64 = 16;

/// What a rate may be off by, although its neighbours agree with it.
const NOISE: f64 = 0.02;

/// Work-groups to run untimed, of which the last so many leave records.
#[derive(Clone, Copy)]
pub(super) struct Skip {
    pub groups: u64,
    pub recorded: u64,
}

#[derive(Clone, Copy)]
enum Phase {
    /// Timed work-groups take the place of those from before a gap.
    WarmingUp,
    Measuring {
        from: Reading,
        count: u64,
    },
    /// In a gap that takes the L2 to where so many work-groups would have left it.
    Filling(u64),
    Skipping,
    /// In the last leg of a gap.
    Resuming,
}

pub(super) struct Stretches {
    /// The work-groups that the chip holds at once. Legs are whole waves, so the last wave is as
    /// full as it would have been.
    wave: u64,
    groups: u64,
    /// The cycles in which DRAM could fill the L2.
    l2_cycles: f64,
    /// The next reading is due when so many work-groups have been placed.
    due: u64,
    phase: Phase,
    latest: Option<Measurement>,
    series: Series,
    gaps: Vec<Gap>,
}

/// What the gaps would have done and taken.
pub(super) struct Skipped {
    pub instructions: u64,
    pub moved: Moved,
    pub cycles: f64,
    pub margin: f64,
}

impl Stretches {
    pub fn new(wave: u64, groups: u64, l2_cycles: f64) -> Self {
        Self {
            wave,
            groups,
            l2_cycles,
            // The first wave starts all at once. Half a wave on, readings fall at like phases.
            due: wave + wave / 2,
            phase: Phase::WarmingUp,
            latest: None,
            series: Series::default(),
            gaps: Vec::new(),
        }
    }

    pub fn is_due(&self, placed: u64) -> bool {
        placed >= self.due
    }

    /// Takes a reading that was due, which may open a gap.
    pub fn read(&mut self, reading: Reading, unplaced: u64) {
        self.due += self.wave * (1 + (reading.placed - self.due) / self.wave);
        let Phase::Measuring { from, count } = self.phase else {
            self.series.clear();
            let (from, count) = (reading, 0);
            return self.phase = Phase::Measuring { from, count };
        };
        if reading.now - from.now < SHORTEST {
            return;
        }
        let (own, count) = (Measurement::between(from, reading), count + 1);
        self.latest = Some(own);
        let leans_on_memory =
            own.rate.cycles * (own.to_fill_l2 as f64) < SLOWEST_FILL * self.l2_cycles;
        let to_fill = |since: Reading| ((1.0 - since.turnover) * own.to_fill_l2 as f64) as u64;
        let has_filled = self.gaps.iter().any(|gap| gap.fills_l2);
        let will_fill = !has_filled && leans_on_memory && to_fill(reading) < unplaced;
        // DRAM's queues take a while to fill after the L2 has.
        let has_just_filled = count == 1 && self.gaps.last().is_some_and(|gap| gap.fills_l2);
        let is_settled =
            !(will_fill && to_fill(from) > 0 || has_just_filled || own.is_ahead_of_memory);
        match is_settled {
            true => self.series.add(own.rate),
            false => self.series.clear(),
        }
        let rate = self.series.rate().unwrap_or(own.rate);
        let earlier = self.gaps.last_mut().map(|gap| gap.close(rate));

        // One long measurement is enough where compute units do not hold each other up.
        let is_sure = self.series.is_steady(earlier)
            || !leans_on_memory && count * own.groups >= self.groups / LEGS
            || count >= PATIENCE;
        let fills_l2 = will_fill && to_fill(reading) >= self.wave / 2;
        if self.room(unplaced) == 0 || !(fills_l2 || is_sure) {
            let from = reading;
            return self.phase = Phase::Measuring { from, count };
        }
        self.gaps.push(Gap::new(rate, fills_l2));
        self.phase = match fills_l2 {
            true => Phase::Filling(to_fill(reading)),
            false => Phase::Skipping,
        };
    }

    /// The next leg of the gap, if there is one and it goes on.
    pub fn next_leg(&mut self, unplaced: u64) -> Option<Skip> {
        let (latest, room) = (self.latest?, self.room(unplaced));
        let gap = self.gaps.last_mut()?;
        let whole_waves = |groups: u64| groups.max(1).next_multiple_of(self.wave);
        let (usual, probe) = (whole_waves(self.groups / LEGS), self.wave.div_ceil(PROBE));
        // Half the L2 is what the next stretch can find there, as each side keeps copies.
        let warming = (latest.to_fill_l2 / 2).min(self.groups / LEGS).max(probe);
        let measurements = gap.groups() / latest.groups;
        let must_end = measurements >= LONGEST_GAP.max(self.groups / latest.groups / 4)
            || measurements >= SHORTEST_GAP && gap.has_strayed();
        let (groups, recorded, next) = match self.phase {
            Phase::Filling(groups) => (whole_waves(groups), u64::MAX, Phase::Resuming),
            Phase::Skipping if must_end => (whole_waves(warming), warming, Phase::Resuming),
            // The others are compared with the first leg, so it ends while the work is as timed.
            Phase::Skipping if gap.legs.is_empty() && usual < room => {
                (self.wave, probe, Phase::Skipping)
            }
            Phase::Skipping if usual >= room => (usual, warming, Phase::Resuming),
            Phase::Skipping => (usual, probe, Phase::Skipping),
            Phase::Resuming => (0, 0, Phase::WarmingUp),
            Phase::WarmingUp | Phase::Measuring { .. } => return None,
        };
        let groups = groups.min(room);
        if groups == 0 {
            self.phase = Phase::WarmingUp;
            return None;
        }
        self.phase = next;
        gap.legs.push(Leg {
            groups,
            ..Leg::default()
        });
        let recorded = recorded.min(groups);
        Some(Skip { groups, recorded })
    }

    /// Notes what the latest leg has done so far.
    pub fn count(&mut self, work: Leg) {
        if let Some(leg) = self.gaps.last_mut().and_then(|gap| gap.legs.last_mut()) {
            *leg = work;
        }
    }

    pub fn skipped(&self) -> Option<Skipped> {
        let (mut instructions, mut cycles, mut variance) = (0, 0.0, 0.0);
        for gap in &self.gaps {
            let (own, deviation) = gap.estimate();
            (cycles, variance) = (cycles + own, variance + deviation * deviation);
            instructions += gap.legs.iter().map(|leg| leg.instructions).sum::<u64>();
        }
        self.gaps
            .iter()
            .any(|gap| gap.groups() > 0)
            .then(|| Skipped {
                instructions,
                moved: (self.gaps.iter()).fold(Moved::default(), |all, gap| all + gap.moved()),
                cycles,
                margin: 2.0 * variance.sqrt() + NOISE * cycles,
            })
    }

    /// How many work-groups may be skipped. The tail is timed, and measured too if the work varies.
    fn room(&self, unplaced: u64) -> u64 {
        let measurement = self
            .latest
            .filter(|_| self.gaps.iter().any(Gap::wants_rate_after));
        let tail = self.wave / 2 + measurement.map_or(0, |it| self.wave + it.groups);
        let room = unplaced.saturating_sub(tail);
        room - room % self.wave
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Places waves of 100 work-groups, each of which takes `cycles_of` its number and has
    /// `work_of` it: instructions, and cycles of DRAM. Returns the true cycles, the estimate, its
    /// margin, and the work-groups that were timed.
    fn sample(
        groups: u64,
        work_of: fn(u64) -> (u64, f64),
        cycles_of: fn((u64, f64)) -> u64,
    ) -> (f64, f64, f64, u64) {
        let (mut stretches, mut next) = (Stretches::new(100, groups, 1e4), 0);
        let mut reading = Reading {
            turnover: 1.0,
            ..Reading::default()
        };
        while next < groups {
            let work = work_of(next);
            reading.instructions += work.0;
            reading.dram_cycles += work.1;
            reading.now = reading.now + cycles_of(work);
            (next, reading.placed) = (next + 1, reading.placed + 1);
            if stretches.is_due(reading.placed) {
                stretches.read(reading, groups - next);
            }
            while let Some(skip) = stretches.next_leg(groups - next) {
                let (first, groups) = (next, skip.groups);
                next += groups;
                let mut leg = Leg {
                    groups,
                    instructions: (first..next).map(|it| work_of(it).0).sum(),
                    ..Leg::default()
                };
                leg.traffic.reading_cycles = work_of(next - 1).1;
                stretches.count(leg);
            }
        }
        let truth = (0..groups).map(work_of).map(cycles_of).sum::<u64>();
        let skipped = stretches.skipped();
        let (cycles, margin) = skipped.map_or((0.0, 0.0), |it| (it.cycles, it.margin));
        let estimate = reading.now.0 as f64 + cycles;
        (truth as f64, estimate, margin, reading.placed)
    }

    fn by_instructions((instructions, _): (u64, f64)) -> u64 {
        5 * instructions
    }

    #[test]
    fn a_steady_launch_has_few_of_its_work_groups_timed() {
        let (truth, estimate, margin, timed) = sample(100_000, |_| (10, 0.0), by_instructions);
        assert_eq!(estimate, truth);
        assert!(timed < 1500 && margin < 0.03 * truth, "{timed} {margin}");
    }

    #[test]
    fn a_gap_costs_its_own_instructions_and_widens_the_margin_if_they_are_unusual() {
        let work_of = |group| (if group / 1000 == 40 { 1000 } else { 10 }, 0.0);
        let (truth, estimate, margin, _) = sample(100_000, work_of, by_instructions);
        assert!((estimate - truth).abs() < 1.0 && margin > 0.1 * truth);
    }

    #[test]
    fn work_that_changes_only_in_its_traffic_is_timed_again() {
        let work_of = |group| {
            (
                10,
                [20.0, 200.0][usize::from((30_000..45_000).contains(&group))],
            )
        };
        let (truth, estimate, margin, _) = sample(100_000, work_of, |work| 30 + work.1 as u64);
        let error = (estimate - truth).abs();
        assert!(error < margin.min(0.08 * truth), "{estimate} {truth}");
    }

    #[test]
    fn a_launch_of_few_waves_is_timed_whole() {
        assert_eq!(sample(390, |_| (10, 0.0), by_instructions).3, 390);
    }
}
