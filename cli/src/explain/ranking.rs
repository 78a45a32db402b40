//! What each kernel gained in each experiment, as text, as CSV and for the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use serde::Serialize;
use warploom_runtime::Description;
use warploom_runtime::traces::text::{count, counted, one_line};
use warploom_runtime::traces::{LaunchStats, Statistics};

use super::plan::{Change, Experiment, suspects};
use crate::batch::Run;
use crate::text::as_cell;

/// Any small change to a design moves a launch by about this much.
const NOISE: f64 = 0.02;

const MOST_ROWS: usize = 10;
const MOST_KERNELS: usize = 8;

/// The kernels, the costliest first.
#[derive(Serialize)]
pub struct Explanation(Vec<Kernel>);

#[derive(Serialize)]
struct Kernel {
    name: String,
    time: Time,
    /// That of its longest launch.
    verdict: String,
    /// The best first.
    trials: Vec<Trial>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Time {
    launches: u64,
    cycles: u64,
    active_cycles: u64,
}

#[derive(Serialize)]
struct Trial {
    name: String,
    /// What `--set` would take, if the design was changed.
    overrides: String,
    /// The file and line, if one line was.
    line: Option<(String, u32)>,
    /// Or why there is none.
    time: Result<Time, String>,
    /// The shares of the cycles, and of the active cycles, that it saved.
    gain: Option<f64>,
    active_gain: Option<f64>,
}

fn by_kernel(run: &Statistics) -> BTreeMap<&str, Vec<&LaunchStats>> {
    let mut kernels = BTreeMap::<_, Vec<_>>::new();
    for launch in &run.launches {
        kernels
            .entry(launch.kernel.as_str())
            .or_default()
            .push(launch);
    }
    kernels
}

impl Time {
    fn of(launches: &[&LaunchStats]) -> Self {
        let timings = launches.iter().filter_map(|it| it.timing.as_ref());
        Self {
            launches: launches.len() as u64,
            cycles: launches.iter().filter_map(|it| it.cycles).sum(),
            active_cycles: timings.map(|it| it.active_cycles).sum(),
        }
    }
}

/// What is kept of an experiment's run.
pub struct Times(Result<BTreeMap<String, Time>, String>);

impl Explanation {
    /// A run that warns of something else than the first one did has not done what was asked.
    pub fn times(base: &Run, change: &Change, outcome: Result<Run, String>) -> Times {
        Times(outcome.and_then(|run| {
            // Another design may meet the same fault in another work-item.
            let is_comparable = base.warning.is_empty() || matches!(change, Change::Code(_));
            if is_comparable && !run.warning.is_empty() && run.warning != base.warning {
                return Err(run.warning);
            }
            let kernels = by_kernel(&run.statistics).into_iter();
            Ok(kernels
                .map(|(name, all)| (name.into(), Time::of(&all)))
                .collect())
        }))
    }

    pub fn new(
        base: &Statistics,
        gpu: &Description,
        experiments: &[Experiment],
        times: &[Times],
    ) -> Self {
        let kernel = |(name, launches): (&str, Vec<&LaunchStats>)| {
            let time = Time::of(&launches);
            let own = experiments
                .iter()
                .zip(times)
                .filter(|(it, _)| concerns(it, &launches, gpu));
            let mut trials: Vec<_> = own
                .map(|(it, times)| Trial::new(it, times, launches[0], time))
                .collect();
            trials.sort_by_key(|it| it.time.as_ref().map_or(u64::MAX, |it| it.cycles));
            let longest = launches.iter().max_by_key(|it| it.cycles);
            let verdict = longest.and_then(|it| Some(it.timing.as_ref()?.verdict.text.clone()));
            Kernel {
                name: name.into(),
                time,
                verdict: verdict.unwrap_or_default(),
                trials,
            }
        };
        let mut kernels: Vec<_> = by_kernel(base).into_iter().map(kernel).collect();
        kernels.sort_by_key(|it| Reverse(it.time.cycles));
        Self(kernels)
    }

    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        let names = "kernel experiment set file line cycles active_cycles gain active_gain error";
        csv.write_record(names.split(' '))?;
        for kernel in &self.0 {
            for trial in &kernel.trials {
                let (time, line) = (trial.time.as_ref(), trial.line.as_ref());
                let cells = [
                    Some(as_cell(&kernel.name)),
                    Some(as_cell(&trial.name)),
                    Some(trial.overrides.clone()),
                    line.map(|it| as_cell(&it.0)),
                    line.map(|it| it.1.to_string()),
                    time.ok().map(|it| it.cycles.to_string()),
                    time.ok().map(|it| it.active_cycles.to_string()),
                    trial.gain.map(|it| format!("{it:.4}")),
                    trial.active_gain.map(|it| format!("{it:.4}")),
                    time.err().map(|it| as_cell(it)),
                ];
                csv.write_record(cells.map(Option::unwrap_or_default))?;
            }
        }
        Ok(csv.into_inner()?)
    }
}

/// A change to code says nothing about a kernel that does not run the line, or have the flaw.
fn concerns(experiment: &Experiment, launches: &[&LaunchStats], gpu: &Description) -> bool {
    let Change::Code(code) = &experiment.change else {
        return true;
    };
    let Some((file, line)) = &code.line else {
        return launches.iter().any(|it| suspects(it, gpu).contains(code));
    };
    let mut lines = launches
        .iter()
        .flat_map(|it| &it.timing)
        .flat_map(|it| &it.lines);
    lines.any(|it| it.line == Some(*line) && it.file.as_ref() == Some(file))
}

impl Trial {
    fn new(
        experiment: &Experiment,
        Times(times): &Times,
        launch: &LaunchStats,
        before: Time,
    ) -> Self {
        let time = times
            .as_ref()
            .map(|it| it.get(&launch.kernel).copied().unwrap_or_default());
        let saved =
            |of: fn(&Time) -> u64| Some(1.0 - of(&time.ok()?) as f64 / of(&before).max(1) as f64);
        let (subject, overrides, line) = match &experiment.change {
            Change::Design(changes) => (String::new(), changes.join(","), None),
            Change::Code(code) => {
                let place = code
                    .line
                    .as_ref()
                    .map(|(file, line)| format!("{file}:{line} "));
                (
                    place.unwrap_or("the kernel ".into()),
                    String::new(),
                    code.line.clone(),
                )
            }
        };
        Self {
            name: subject + &launch.language.reword(&experiment.name),
            overrides,
            line,
            gain: saved(|it| it.cycles),
            active_gain: saved(|it| it.active_cycles),
            time: time.map_err(Clone::clone),
        }
    }

    fn is_of_code(&self) -> bool {
        self.overrides.is_empty()
    }

    /// A suspicion that its experiment does not bear out is worth knowing too.
    fn is_notable(&self) -> bool {
        self.is_of_code()
            || self
                .gain
                .zip(self.active_gain)
                .is_none_or(|it| it.0.max(it.1) >= NOISE)
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .take(MOST_KERNELS)
            .try_for_each(|kernel| writeln!(f, "{kernel}"))?;
        if let Some(more @ 1..) = self.0.len().checked_sub(MOST_KERNELS) {
            writeln!(
                f,
                "--csv and --report have {} too.",
                counted(more as u64, "shorter kernel")
            )?;
        }
        writeln!(
            f,
            "A gain is the share of a kernel's cycles that one change saved when it ran again."
        )?;
        writeln!(
            f,
            "Active cycles leave out the cost of launching. A rate is doubled, and a latency halved."
        )
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Time {
            launches,
            cycles,
            active_cycles,
        } = self.time;
        let (name, launches) = (one_line(&self.name, 60), counted(launches, "launch"));
        writeln!(
            f,
            "{name}: {launches}, {} cycles, {} active",
            count(cycles),
            count(active_cycles)
        )?;
        writeln!(
            f,
            "{}",
            textwrap::indent(&textwrap::fill(&self.verdict, 98), "  ")
        )?;
        writeln!(f, "  gain  active  experiment")?;
        let notable = self.trials.iter().filter(|it| it.is_notable()).enumerate();
        let shown = notable.filter(|(rank, it)| *rank < MOST_ROWS || it.is_of_code());
        let shown: Vec<_> = shown.map(|(_, trial)| trial).collect();
        for trial in &shown {
            let share = |gain: Option<f64>| {
                gain.map_or("-".into(), |it| format!("{}%", (100.0 * it).round() + 0.0))
            };
            let detail = match (&trial.time, trial.overrides.as_str()) {
                (Err(reason), _) => format!(" (no result: {})", one_line(reason, 100)),
                (_, "") => String::new(),
                (_, overrides) => format!(": --set {overrides}"),
            };
            let name = one_line(&trial.name, 100);
            writeln!(
                f,
                "  {:>4}  {:>6}  {name}{detail}",
                share(trial.gain),
                share(trial.active_gain)
            )?;
        }
        match self.trials.len() - shown.len() {
            0 => Ok(()),
            others => writeln!(
                f,
                "  {} gained less.",
                counted(others as u64, "other experiment")
            ),
        }
    }
}
