//! Stretches a result to stand for more work than was timed.

use super::resource::Owner;
use super::{LaunchResult, WarpCycles};
use crate::energy::Part;

pub(super) fn scaled(count: u64, factor: f64) -> u64 {
    (count as f64 * factor).round() as u64
}

impl LaunchResult {
    /// Makes it the result of `work` times the instructions and `traffic` times the requests to the
    /// L2, in so many active cycles.
    pub(crate) fn scale(&mut self, work: f64, traffic: f64, active_cycles: u64) {
        let time = active_cycles as f64 / self.active_cycles.max(1) as f64;
        let cycles = self.cycles - self.active_cycles + active_cycles;
        self.ns *= cycles as f64 / self.cycles.max(1) as f64;
        let groups = &mut self.groups;
        groups.longest_end = cycles.saturating_sub(self.cycles - groups.longest_end);
        groups.total = scaled(groups.total, time);
        (self.cycles, self.active_cycles) = (cycles, active_cycles);
        self.unit_cycles = scaled(self.unit_cycles, time);

        let is_beyond_l1 =
            |counter: &str| counter.starts_with("l2_") || counter.starts_with("dram_");
        self.counters
            .scale(|name| if is_beyond_l1(name) { traffic } else { work });
        self.mechanism_counters
            .values_mut()
            .for_each(|it| *it = scaled(*it, work));
        let energy = self.scale_energy(work, traffic, time);
        self.warp_cycles = WarpCycles::default();
        for instruction in self.instructions.values_mut() {
            instruction.counters.scale(|_| work);
            instruction.cycles.scale(work);
            instruction.caused_cycles = scaled(instruction.caused_cycles, work);
            instruction.picojoules = scaled(instruction.picojoules, energy);
            self.warp_cycles += &instruction.cycles;
        }
        let time = time.max(f64::EPSILON);
        self.scale_loads(work / time, traffic / time);
    }

    /// Returns the factor of the total.
    fn scale_energy(&mut self, work: f64, traffic: f64, time: f64) -> f64 {
        let factor_of = |part| match part {
            Part::Control | Part::Registers | Part::Arithmetic | Part::L1 => work,
            Part::Interconnect | Part::L2 | Part::Dram => traffic,
            Part::Rest => time,
        };
        let before = self.energy.total_nanojoules();
        for (activity, count) in &mut self.energy.activities {
            *count = scaled(*count, factor_of(activity.part()));
        }
        for (part, nanojoules) in &mut self.energy.nanojoules {
            *nanojoules *= factor_of(part);
        }
        self.energy.total_nanojoules() / before.max(f64::EPSILON)
    }

    fn scale_loads(&mut self, of_units: f64, of_memory: f64) {
        let scale = |load: &mut f64, factor: f64| *load = (*load * factor).min(1.0);
        for (resource, load) in &mut self.loads {
            let factor = match resource.owner() {
                Owner::Slice | Owner::Channel | Owner::Bank => of_memory,
                _ => of_units,
            };
            scale(&mut load.mean, factor);
            scale(&mut load.busiest, factor);
        }
        for load in self.slice_loads.iter_mut().chain(&mut self.channel_loads) {
            scale(load, of_memory);
        }
    }
}
