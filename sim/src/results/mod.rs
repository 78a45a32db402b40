//! What a finished launch reports.

mod causes;
mod counters;
mod loads;
mod reason;
mod resource;
pub(crate) mod scaling;
mod summary;
pub(crate) mod tally;
pub(crate) mod usage;

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use enum_map::EnumMap;
use serde::Serialize;
use warploom_isa::{InstId, LaneMask, Space};

pub use counters::{Counters, InstructionCounters};
pub use reason::{Reason, WarpCycles};
pub use resource::{Load, Owner, Resource};
pub(crate) use summary::{Placement, summarise};

use crate::{AccessRole, Energy, Estimate, Occupancy};

/// Everything measured in one launch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LaunchResult {
    /// Whether it ran to its end.
    pub outcome: Outcome,
    /// If not, when it was stopped, from its start. Work-groups that ended later were cut short.
    pub stopped_at: Option<u64>,
    /// How much of all this is estimated, if not all of the launch was timed.
    pub estimate: Option<Estimate>,
    /// From its start to its end, with the cost of launching.
    pub cycles: u64,
    /// The same in nanoseconds.
    pub ns: f64,
    /// From the start of its first work-group to its end.
    pub active_cycles: u64,
    /// Those of its cycles in which another launch had work-groups to place or to finish too.
    pub shared_cycles: u64,
    /// The registers that the kernel needs for each lane.
    pub registers: u32,
    /// How many work-groups a compute unit could hold.
    pub occupancy: Occupancy,
    /// The warp slots that were filled, on average over the compute units while they had work.
    pub achieved_occupancy_percent: f64,
    /// The compute units that got a work-group.
    pub compute_units_used: u32,
    /// How long its work-groups ran.
    pub groups: GroupTimes,
    /// The cycles in which a compute unit had any of them, summed over the units.
    pub unit_cycles: u64,
    /// What the hardware counted.
    pub counters: Counters,
    /// What the chosen mechanisms have counted since the last launch ended, by names such as
    /// `l2.drrip.bimodal_fills`.
    pub mechanism_counters: BTreeMap<String, u64>,
    /// Every cycle of every warp, from its start to its exit.
    pub warp_cycles: WarpCycles,
    /// The same cycles and more, for each instruction of the kernel.
    pub instructions: PrimaryMap<InstId, InstructionResult>,
    /// How busy each resource was.
    pub loads: EnumMap<Resource, Load>,
    /// The load of each slice of the L2.
    pub slice_loads: Vec<f64>,
    /// That of each channel of DRAM.
    pub channel_loads: Vec<f64>,
    /// What it took beyond the resting power.
    pub energy: Energy,
    /// The L1 that local memory left to the launch, in bytes.
    pub l1_bytes: u64,
    /// The local access with the most passes beyond the ideal; the earliest of equals.
    pub worst_local_access: Option<AccessSample>,
    /// The global access with the most sectors beyond the ideal; the earliest of equals.
    pub worst_global_access: Option<AccessSample>,
}

/// The cycles of a launch's work-groups, each from its start to its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupTimes {
    /// Those of all.
    pub total: u64,
    /// Those of the one that took the most; the last of equals.
    pub longest: u64,
    /// When that one ended, from the launch's start.
    pub longest_end: u64,
    /// Its number.
    pub longest_number: u64,
}

impl GroupTimes {
    #[inline]
    pub(crate) fn of_one(number: u64, cycles: u64, end: u64) -> Self {
        Self {
            total: cycles,
            longest: cycles,
            longest_end: end,
            longest_number: number,
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        let rank = |it: &Self| (it.longest, it.longest_end, it.longest_number);
        *self = Self {
            total: self.total + other.total,
            ..std::cmp::max_by_key(*self, other, rank)
        };
    }
}

/// How a launch ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// Every work-item finished.
    Completed,
    /// It was stopped at [`Options::max_cycles`](crate::Options::max_cycles).
    CycleLimit,
    /// It was stopped by [`Gpu::cancel`](crate::Gpu::cancel).
    Cancelled,
}

/// What one instruction of a kernel cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionResult {
    /// The warp cycles charged to it.
    pub cycles: WarpCycles,
    /// The warp cycles that it is the cause of, whichever instruction had to wait. Those of all
    /// instructions add up to the launch's warp cycles.
    pub caused_cycles: u64,
    /// Its energy, with its share of the memory system's and the clocks'.
    pub picojoules: u64,
    /// How often it ran, and what it moved.
    pub counters: InstructionCounters,
    /// Of a local or global access, the execution that was furthest from the ideal.
    pub worst_access: Option<Box<AccessSample>>,
}

/// One execution of an access, lane by lane.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessSample {
    /// The instruction.
    pub inst: InstId,
    /// Where it went.
    pub space: Space,
    /// What it did there.
    pub role: AccessRole,
    /// When it issued.
    pub cycle: u64,
    /// Who issued it.
    pub warp: WarpId,
    /// The lanes that took part.
    pub lanes: LaneMask,
    /// The bytes that each moved.
    pub bytes: u32,
    /// An offset into local or device memory for each of those lanes, lowest lane first.
    pub addresses: Vec<u64>,
    /// The passes of a local access, or the sectors of a global one.
    pub cost: u32,
    /// What that would be at best.
    pub ideal: u32,
}

/// A warp of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct WarpId {
    /// The compute unit that holds it.
    pub unit: u32,
    /// Its work-group's number in the launch.
    pub group: u64,
    /// Its number in that work-group.
    pub warp: u32,
}
