//! The statistics of a launch. These types are the format of `--stats`.

mod file;
mod lines;
mod span;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use warploom_isa::{Kernel, Language, Module, NdRange};
use warploom_sim::{Description, Estimate, LaunchResult, Load, Resource, WarpCycles};

pub use self::file::{Problem, ProblemKind, Statistics, StatsFile};
pub use self::lines::LineStats;
pub use self::span::{BusyTime, Span};
use crate::Verdict;
use crate::text::ratio;

/// A launch that has ended, as the runtime knows it.
pub struct Launched<'a> {
    /// The program.
    pub module: &'a Module,
    /// The kernel.
    pub kernel: &'a Kernel,
    /// Its work-items.
    pub range: &'a NdRange,
    /// Which of the run's processes made it.
    pub process: u32,
    /// When it started, on that process's simulated clock.
    pub start_ns: u64,
    /// The instructions that its warps executed.
    pub warp_instructions: u64,
    /// Why it was stopped, if it was.
    pub failure: Option<String>,
    /// What its work-items did wrong.
    pub faults: Vec<FaultStats>,
    /// What the timing model measured, unless it ran in functional mode.
    pub timing: Option<&'a LaunchResult>,
}

/// One launch in `--stats`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LaunchStats {
    /// The kernel's name.
    pub kernel: String,
    /// Whose words describe it.
    #[serde(default, with = "LanguageName", skip_serializing_if = "is_opencl")]
    pub language: Language,
    /// Its simulated time, with the cost of launching; none in functional mode.
    pub ns: Option<u64>,
    /// The same in cycles.
    pub cycles: Option<u64>,
    /// Which of the run's processes made it, counted from zero.
    pub process: u32,
    /// In a lesson, which of its runs made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// When it started, on that process's simulated clock.
    pub start_ns: u64,
    /// The work-items on each axis.
    pub global_size: Vec<u32>,
    /// Those of a work-group.
    pub group_size: Vec<u32>,
    /// The 32-bit registers of each lane.
    pub registers: u32,
    /// Why it was stopped, if it was.
    pub failure: Option<String>,
    /// What its work-items did wrong.
    pub faults: Vec<FaultStats>,
    /// What only timing mode knows.
    #[serde(flatten)]
    pub timing: Option<Timing>,
    /// The hardware's counters. Functional mode has only `warp_instructions`.
    #[serde(flatten)]
    pub counters: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Language", rename_all = "lowercase")]
enum LanguageName {
    OpenCl,
    Cuda,
}

fn is_opencl(language: &Language) -> bool {
    *language == Language::OpenCl
}

/// Where a launch's time went.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timing {
    /// How much of it is estimated, if sampled mode did not time all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    /// From the start of the first work-group to the end.
    pub active_cycles: u64,
    /// The compute units that got a work-group.
    pub compute_units_used: u32,
    /// The warp slots that were filled, on average.
    pub achieved_occupancy_percent: f64,
    /// The warp slots that its work-groups can fill.
    pub occupancy_percent: f64,
    /// What allows no more, in words.
    pub occupancy_limit: String,
    /// The work-groups that a compute unit holds at once.
    pub resident_groups: u32,
    /// The local memory allotted to each.
    pub local_bytes: u64,
    /// The share of the active cycles for which each resource was busy.
    pub utilisation: BTreeMap<String, f64>,
    /// The same for the busiest instance of each.
    #[serde(default)]
    pub busiest: BTreeMap<String, f64>,
    /// The L1 that local memory left to it.
    #[serde(default)]
    pub l1_bytes: Option<u64>,
    /// Warp instructions in an active cycle, on the whole chip.
    #[serde(default)]
    pub instructions_per_cycle: f64,
    /// The mean of the cycles from a request to the L2 until its response.
    #[serde(default)]
    pub memory_latency_mean: f64,
    /// Their standard deviation.
    #[serde(default)]
    pub memory_latency_deviation: f64,
    /// The share of the active cycles for which each slice of the L2 was busy.
    #[serde(default)]
    pub slice_loads: Vec<f64>,
    /// The same for each channel of DRAM.
    #[serde(default)]
    pub channel_loads: Vec<f64>,
    /// Its energy beyond the resting power.
    #[serde(default)]
    pub dynamic_energy_nj: f64,
    /// The same for each part.
    #[serde(default)]
    pub dynamic_energy_nj_by_part: BTreeMap<String, f64>,
    /// How often it did each thing that takes energy, by the key of its cost.
    #[serde(default)]
    pub activities: BTreeMap<String, u64>,
    /// Its energy with the resting power's during its time.
    #[serde(default)]
    pub energy_nj: f64,
    /// That energy over its time.
    #[serde(default)]
    pub mean_watts: f64,
    /// That energy times its time.
    #[serde(default)]
    pub energy_delay_nj_ns: f64,
    /// Every cycle of every warp, by reason. Reasons without cycles are left out.
    pub warp_cycles: BTreeMap<String, u64>,
    /// What limits the launch, and what to change.
    pub verdict: Verdict,
    /// The same cycles and counters for each source line.
    pub lines: Vec<LineStats>,
}

/// The faults of one kind on one source line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FaultStats {
    /// Such as "out-of-bounds store".
    pub kind: String,
    /// The source file, if it is known.
    pub file: Option<String>,
    /// The line there.
    pub line: Option<u32>,
    /// The global id of the first work-item at fault.
    pub work_item: [u64; 3],
    /// How often it happened.
    pub count: u64,
    /// The whole message.
    pub message: String,
}

impl LaunchStats {
    /// Gathers a launch's statistics.
    pub fn new(launched: &Launched, gpu: &Description) -> Self {
        let axes =
            |sizes: [u32; 3]| sizes[..launched.range.dimensions.clamp(1, 3) as usize].to_vec();
        let counters = launched
            .timing
            .into_iter()
            .flat_map(|result| result.counters.iter());
        let counters = counters.chain([("warp_instructions", launched.warp_instructions)]);
        let counters = counters.map(|(name, value)| (name.to_owned(), value));
        let of_mechanisms = launched.timing.into_iter();
        let of_mechanisms = of_mechanisms.flat_map(|result| result.mechanism_counters.clone());
        Self {
            kernel: launched.kernel.name.clone(),
            language: launched.kernel.language,
            ns: launched.timing.map(|result| result.ns.round() as u64),
            cycles: launched.timing.map(|result| result.cycles),
            process: launched.process,
            label: None,
            start_ns: launched.start_ns,
            global_size: axes(launched.range.global_size),
            group_size: axes(launched.range.group_size),
            registers: launched.kernel.hardware_registers,
            failure: launched.failure.clone(),
            faults: launched.faults.clone(),
            timing: launched
                .timing
                .map(|result| Timing::new(launched, result, gpu)),
            counters: counters.chain(of_mechanisms).collect(),
        }
    }

    /// When it ran.
    pub fn span(&self) -> Span {
        Span {
            process: self.process,
            start_ns: self.start_ns,
            ns: self.ns.unwrap_or(0),
            cycles: self.cycles.unwrap_or(0),
        }
    }

    /// How far off its time may be, if that is an estimate.
    pub fn margin_ns(&self) -> Option<f64> {
        Some(self.timing.as_ref()?.estimate?.margin * self.ns? as f64)
    }

    /// A counter, or zero if the launch does not have it.
    pub fn counter(&self, name: &str) -> u64 {
        self.counters.get(name).copied().unwrap_or(0)
    }
}

impl Timing {
    /// A resource's name in `utilisation` and `busiest`.
    #[doc(hidden)]
    pub fn key_of(resource: Resource) -> String {
        serde_json::json!(resource)
            .as_str()
            .unwrap_or_default()
            .into()
    }

    fn new(launched: &Launched, result: &LaunchResult, gpu: &Description) -> Self {
        let lines = lines::by_line(launched.kernel, result);
        let loads = |of: fn(&Load) -> f64| {
            let named = result
                .loads
                .iter()
                .map(|(it, load)| (Self::key_of(it), rounded(of(load))));
            named.collect()
        };
        let (counters, energy) = (&result.counters, &result.energy);
        let latency = ratio(counters.l2_request_cycles, counters.l2_requests);
        let variance =
            ratio(counters.l2_request_cycles_squared, counters.l2_requests) - latency * latency;
        let all_nj = energy.total_nanojoules() + gpu.footprint().total_watts() * result.ns;
        let by_part = energy
            .nanojoules
            .iter()
            .map(|(part, &nj)| (<&str>::from(part).into(), rounded(nj)));
        let activities = energy
            .activities
            .iter()
            .map(|(it, &count)| (<&str>::from(it).into(), count));
        // An idle memory system would add hundreds of zeros to every launch.
        let each = |loads: &[f64]| match loads.iter().any(|&it| it >= 0.005) {
            true => loads
                .iter()
                .map(|it| (it * 100.0).round() / 100.0)
                .collect(),
            false => Vec::new(),
        };
        Self {
            estimate: result.estimate,
            instructions_per_cycle: rounded(ratio(
                counters.warp_instructions,
                result.active_cycles,
            )),
            memory_latency_mean: rounded(latency),
            memory_latency_deviation: rounded(variance.max(0.0).sqrt()),
            slice_loads: each(&result.slice_loads),
            channel_loads: each(&result.channel_loads),
            dynamic_energy_nj: rounded(energy.total_nanojoules()),
            dynamic_energy_nj_by_part: by_part.collect(),
            activities: activities.collect(),
            energy_nj: rounded(all_nj),
            mean_watts: rounded(all_nj / result.ns.max(1.0)),
            energy_delay_nj_ns: (all_nj * result.ns).round(),
            active_cycles: result.active_cycles,
            compute_units_used: result.compute_units_used,
            achieved_occupancy_percent: rounded(result.achieved_occupancy_percent),
            occupancy_percent: rounded(result.occupancy.percent),
            occupancy_limit: result.occupancy.limit.to_string(),
            resident_groups: result.occupancy.groups,
            local_bytes: result.occupancy.local_bytes,
            utilisation: loads(|load| load.mean),
            busiest: loads(|load| load.busiest),
            l1_bytes: Some(result.l1_bytes),
            warp_cycles: by_reason(&result.warp_cycles),
            verdict: Verdict::new(launched, result, gpu),
            lines: lines
                .into_iter()
                .map(|line| line.into_stats(launched.module))
                .collect(),
        }
    }
}

pub(crate) fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

pub(crate) fn by_reason(cycles: &WarpCycles) -> BTreeMap<String, u64> {
    let spent = cycles.iter().filter(|&(_, cycles)| cycles > 0);
    spent
        .map(|(reason, cycles)| (reason.name().into(), cycles))
        .collect()
}
