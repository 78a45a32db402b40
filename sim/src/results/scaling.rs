//! Stretches a result to stand for more work than was timed.

use super::resource::Owner;
use super::{Counters, LaunchResult, WarpCycles};
use crate::energy::Part;

pub(super) fn scaled(count: u64, factor: f64) -> u64 {
    (count as f64 * factor).round() as u64
}

/// How many times more of each a result stands for than was timed.
#[derive(Clone, Copy)]
pub(crate) struct Growth {
    /// Instructions, and all that happens within the compute units.
    pub work: f64,
    /// Sectors to and from the L2, and the writes to DRAM that follow from them.
    pub l2: f64,
    pub dram_reads: f64,
}

impl Growth {
    pub fn even(factor: f64) -> Self {
        Self {
            work: factor,
            l2: factor,
            dram_reads: factor,
        }
    }

    /// That of all transfers of DRAM.
    fn of_dram(self, counters: &Counters) -> f64 {
        let bytes = counters.dram_read_bytes + counters.dram_write_bytes;
        let reading = counters.dram_read_bytes as f64 / bytes.max(1) as f64;
        reading * self.dram_reads + (1.0 - reading) * self.l2
    }
}

impl LaunchResult {
    /// Makes it the result of more work, in so many active cycles.
    pub(crate) fn scale(&mut self, growth: Growth, active_cycles: u64) {
        let time = active_cycles as f64 / self.active_cycles.max(1) as f64;
        let cycles = self.cycles - self.active_cycles + active_cycles;
        self.ns *= cycles as f64 / self.cycles.max(1) as f64;
        let groups = &mut self.groups;
        groups.longest_end = cycles.saturating_sub(self.cycles - groups.longest_end);
        groups.total = scaled(groups.total, time);
        (self.cycles, self.active_cycles) = (cycles, active_cycles);
        self.unit_cycles = scaled(self.unit_cycles, time);

        let (Growth { work, l2, .. }, dram) = (growth, growth.of_dram(&self.counters));
        // The name of a counter, a mechanism's too, starts with the level that counts it.
        let growth_of = |counter: &str| match counter {
            "dram_read_bytes" => growth.dram_reads,
            "dram_write_bytes" => l2,
            _ if counter.starts_with("dram") => dram,
            _ if counter.starts_with("l2") => l2,
            _ => work,
        };
        self.counters.scale(growth_of);
        for (name, count) in &mut self.mechanism_counters {
            *count = scaled(*count, growth_of(name));
        }
        let energy = self.scale_energy(|part| match part {
            Part::Control | Part::Registers | Part::Arithmetic | Part::L1 => work,
            Part::Interconnect | Part::L2 => l2,
            Part::Dram => dram,
            Part::Rest => time,
        });
        self.warp_cycles = WarpCycles::default();
        for instruction in self.instructions.values_mut() {
            instruction.counters.scale(|_| work);
            instruction.cycles.scale(work);
            instruction.caused_cycles = scaled(instruction.caused_cycles, work);
            instruction.picojoules = scaled(instruction.picojoules, energy);
            self.warp_cycles += &instruction.cycles;
        }
        let time = time.max(f64::EPSILON);
        self.scale_loads(|owner| match owner {
            Owner::Slice => l2 / time,
            Owner::Channel | Owner::Bank => dram / time,
            _ => work / time,
        });
    }

    /// Returns the factor of the total.
    fn scale_energy(&mut self, factor_of: impl Fn(Part) -> f64) -> f64 {
        let before = self.energy.total_nanojoules();
        for (activity, count) in &mut self.energy.activities {
            *count = scaled(*count, factor_of(activity.part()));
        }
        for (part, nanojoules) in &mut self.energy.nanojoules {
            *nanojoules *= factor_of(part);
        }
        self.energy.total_nanojoules() / before.max(f64::EPSILON)
    }

    fn scale_loads(&mut self, factor_of: impl Fn(Owner) -> f64) {
        let scale = |load: &mut f64, owner| *load = (*load * factor_of(owner)).min(1.0);
        for (resource, load) in &mut self.loads {
            scale(&mut load.mean, resource.owner());
            scale(&mut load.busiest, resource.owner());
        }
        (self.slice_loads.iter_mut()).for_each(|load| scale(load, Owner::Slice));
        (self.channel_loads.iter_mut()).for_each(|load| scale(load, Owner::Channel));
    }
}
