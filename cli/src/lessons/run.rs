//! One run of a lesson's kernel, with all that happened in it.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use warploom_runtime::isa::{InstId, Language};
use warploom_runtime::sim::{Detail, Event, EventFilter, LaunchResult, WarpId};
use warploom_runtime::traces::text::counted;
use warploom_runtime::{Description, LaunchReport, Playback, Settings, Workload};

use crate::commands::warn;
use crate::text::coordinates;

/// A lesson keeps every event, so its launches must be short.
const MOST_CYCLES: u64 = 200_000;

pub struct Run {
    pub gpu: Description,
    /// At least one, each with the history of its first work-group.
    pub launches: Vec<LaunchReport>,
    /// Its faults and wrong results.
    pub problems: Vec<String>,
}

impl Run {
    pub fn new(workload: &Workload, settings: &Settings) -> Result<Self> {
        let mut settings = settings.clone();
        let mut filter = EventFilter::default();
        let mut playback = Playback::default();
        (settings.max_cycles, settings.check) = (MOST_CYCLES.try_into().ok(), true);
        (filter.detail, filter.sample_interval) = (Detail::Instructions, Some(1));
        (playback.events, playback.recorded_group) = (Some(filter), Some(0));
        let played = workload.play(&settings, &playback)?;
        played.notes.iter().for_each(warn);
        for launch in &played.reports {
            if let Some(failure) = &launch.failure {
                bail!("{}: {failure}", launch.kernel.code().name);
            }
        }
        ensure!(
            !played.stopped && !played.reports.is_empty(),
            "the lesson's kernel did not run to its end"
        );
        let mut launches = played.reports;
        launches.sort_by_key(|launch| launch.number);
        let faults = launches.iter().flat_map(|launch| {
            launch
                .faults
                .iter()
                .map(|fault| fault.describe(launch.kernel.module()))
        });
        Ok(Self {
            gpu: settings.description()?,
            problems: faults.chain(played.mismatches).collect(),
            launches,
        })
    }

    fn results(&self) -> impl Iterator<Item = &LaunchResult> {
        self.launches
            .iter()
            .filter_map(|launch| launch.timing.as_ref())
    }

    /// Each event, with its launch's position.
    pub fn events(&self) -> impl Iterator<Item = (usize, &Event)> {
        let launches = self.launches.iter().enumerate();
        launches
            .flat_map(|(position, launch)| launch.events.iter().map(move |event| (position, event)))
    }

    /// The cycle in which the last launch ended.
    pub fn cycles(&self) -> u64 {
        let ends = self.launches.iter().zip(self.results());
        ends.map(|(launch, result)| self.gpu.cycles(launch.times.start_ns as f64) + result.cycles)
            .max()
            .unwrap_or(0)
    }

    /// The totals of all its launches.
    pub fn counters(&self) -> BTreeMap<String, u64> {
        let mut totals = BTreeMap::new();
        for (name, value) in self.results().flat_map(|result| result.counters.iter()) {
            *totals.entry(name.into()).or_default() += value;
        }
        totals
    }

    pub fn headline(&self) -> String {
        let instructions = self
            .launches
            .iter()
            .map(|launch| launch.warp_instructions)
            .sum();
        format!(
            "{}, {}",
            counted(self.cycles(), "cycle"),
            counted(instructions, "warp instruction")
        )
    }

    /// A text of OpenCL's words in those of the lesson's kernel.
    pub fn reword(&self, text: &str) -> String {
        self.launches[0].kernel.code().language.reword(text)
    }

    /// The source line of an instruction of a launch.
    pub fn line(&self, launch: usize, inst: InstId) -> Option<u32> {
        Some(
            self.launches[launch].kernel.code().insts[inst]
                .location?
                .line,
        )
    }

    /// Such as "unit 1 group (2,0) warp 3". Among several launches, it starts with the kernel.
    pub fn warp_name(&self, launch: usize, warp: WarpId) -> String {
        let LaunchReport { kernel, range, .. } = &self.launches[launch];
        let kernel = if self.launches.len() > 1 {
            &kernel.code().name
        } else {
            ""
        };
        let group = coordinates(range, range.group_id(warp.group));
        let (unit, noun) = match self.launches[launch].kernel.code().language {
            Language::OpenCl => ("unit", "group"),
            Language::Cuda => ("SM", "block"),
        };
        format!(
            "{kernel:.10} {unit} {} {noun} {group} warp {}",
            warp.unit, warp.warp
        )
        .trim_start()
        .into()
    }

    /// The global id of the work-item on a lane, if it has one.
    pub fn item_name(&self, launch: usize, group: u64, warp: u32, lane: u32) -> Option<String> {
        let (range, item) = (
            &self.launches[launch].range,
            warp * self.gpu.warp_size + lane,
        );
        (u64::from(item) < range.items_in(group))
            .then(|| coordinates(range, range.global_id(group, item)))
    }
}
