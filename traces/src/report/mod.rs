//! The HTML report: one page that needs no network, to which each launch adds its data.

mod detail;
mod groups;
mod program;
mod timeline;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use serde_json::{Value, json};
use warploom_isa::{Language, Module, PipeId};
use warploom_sim::{Description, Detail, Event, EventFilter, EventKind, Reason};

use self::timeline::Timeline;
use crate::file::SharedFile;
use crate::perfetto::counters::{COUNTERS, sample_interval};
use crate::{Design, Error, LaunchStats, Launched, Problem};

/// Once a process has added this much, its launches keep only their statistics.
const DETAILED_BYTES: usize = 48 << 20;

/// And once it has added this much, they are only counted.
const MOST_BYTES: usize = 96 << 20;

const SHARED_SCRIPTS: &[&str] = &[
    include_str!("assets/dom.js"),
    include_str!("assets/charts.js"),
];

const LAUNCH_SCRIPTS: &[&str] = &[
    include_str!("assets/verdict.js"),
    include_str!("assets/source.js"),
    include_str!("assets/experiments.js"),
    include_str!("assets/panes.js"),
    include_str!("assets/mapping.js"),
    include_str!("assets/memory.js"),
    include_str!("assets/resources.js"),
    include_str!("assets/energy.js"),
    include_str!("assets/launches.js"),
];

fn page(title: &str, scripts: &[&str]) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{title}</title>\n<style>\n{}</style>\n\
         <script type=\"module\">\n{}</script>\n<body>\n",
        include_str!("assets/style.css"),
        [SHARED_SCRIPTS, scripts].concat().join("\n"),
    )
}

/// Data for the page's script. With `<` escaped, no text in it can end the element.
fn data(kind: &str, value: &Value) -> String {
    let json = value.to_string().replace('<', "\\u003c");
    format!("<script type=\"application/json\" class=\"{kind}\">{json}</script>\n")
}

/// The page that plots a sweep's rows. `docs/sweeps.md` describes it.
pub fn sweep_report(sweep: &Value) -> String {
    let scripts = [
        include_str!("assets/pareto.js"),
        include_str!("assets/sweep.js"),
    ];
    page("Warploom sweep", &scripts) + &data("sweep", sweep)
}

/// A page of the caller's in the report's style. Its script finds `value` with `readData("page")`.
pub fn other_page(title: &str, script: &str, style: &str, value: &Value) -> String {
    page(title, &[script]) + &format!("<style>\n{style}</style>\n") + &data("page", value)
}

/// The same as more of a page that exists. Its script runs once that has been drawn.
pub fn page_addition(script: &str, style: &str, value: &Value) -> String {
    let script = [SHARED_SCRIPTS, &[script]].concat().join("\n");
    format!("<style>\n{style}</style>\n<script type=\"module\">\n{script}</script>\n")
        + &data("page", value)
}

/// A pipe that a launch has as an argument.
#[doc(hidden)]
pub struct NamedPipe {
    pub id: PipeId,
    /// That of the kernel's parameter.
    pub name: String,
    pub capacity: u32,
    /// Its packets when the launch starts.
    pub fill: u32,
}

/// One process's part of a report.
pub struct Report {
    file: SharedFile,
    gpu: Arc<Description>,
    process: u32,
    written: usize,
    /// The kernels whose code the page has, by module and name.
    programs: Vec<(Weak<Module>, String)>,
    running: BTreeMap<u64, Timeline>,
    pipe_numbers: BTreeMap<PipeId, usize>,
}

impl Report {
    /// Writes a report without launches.
    pub fn create(path: &Path, gpu: &Description) -> Result<(), Error> {
        let flops = |lanes: u32| {
            2.0 * f64::from(lanes * gpu.compute_unit.sub_cores * gpu.compute_units) * gpu.clock_mhz
                / 1000.0
        };
        let reasons: Vec<_> = Reason::all()
            .map(|reason| json!([reason.name(), reason.explanation()]))
            .collect();
        let counters: Vec<_> = COUNTERS
            .iter()
            .map(|counter| json!([counter.name, counter.unit]))
            .collect();
        let description = json!({
            "name": gpu.name(),
            "units": gpu.compute_units,
            "warpSize": gpu.warp_size,
            "warpSlots": gpu.compute_unit.warps,
            "reservedLocal": gpu.local_memory.reserved.next_multiple_of(gpu.local_memory.step),
            "banks": gpu.local_memory.banks,
            "bankWidth": gpu.local_memory.bank_width,
            "sector": gpu.l2.sector,
            "line": gpu.l2.line,
            "peak": {
                "fp32": flops(gpu.units.fp32.lanes),
                "fp64": flops(gpu.units.fp64.lanes),
                "dram": gpu.dram.peak_gb_per_s(),
            },
            "parts": Design::new(gpu, &[]).parts,
            "words": { "cuda": Language::Cuda.words() },
            "reasons": reasons,
            "counters": counters,
        });
        let text = page("Warploom report", LAUNCH_SCRIPTS) + &data("gpu", &description);
        SharedFile::create(path, text.as_bytes())
    }

    /// Opens a report that has been created, for the process with this number.
    pub fn open(path: &Path, gpu: Arc<Description>, process: u32) -> Result<Self, Error> {
        Ok(Self {
            file: SharedFile::open(path, b"")?,
            gpu,
            process,
            written: 0,
            programs: Vec::new(),
            running: BTreeMap::new(),
            pipe_numbers: BTreeMap::new(),
        })
    }

    /// Adds a problem to a report that has been created.
    pub fn add_problem(path: &Path, problem: &Problem) -> Result<(), Error> {
        Self::add_data(path, "problem", &json!(problem))
    }

    /// Adds a value that the page's script finds with `readData(kind)`.
    #[doc(hidden)]
    pub fn add_data(path: &Path, kind: &'static str, value: &Value) -> Result<(), Error> {
        SharedFile::open(path, b"")?.append(data(kind, value).as_bytes())
    }

    /// Notes that a launch starts, and adds the events that the report needs to `filter`.
    pub fn start(&mut self, id: u64, now: u64, filter: &mut EventFilter) {
        if self.written < DETAILED_BYTES {
            self.running.insert(id, Timeline::new(now));
            filter.detail = filter.detail.max(Detail::Groups);
            filter.cycles = None;
            filter.sample_interval = Some(sample_interval(&self.gpu));
        }
    }

    /// Notes a pipe of a launch that has started.
    #[doc(hidden)]
    pub fn add_pipe(&mut self, id: u64, pipe: NamedPipe) {
        let next = self.pipe_numbers.len();
        let number = *self.pipe_numbers.entry(pipe.id).or_insert(next);
        if let Some(timeline) = self.running.get_mut(&id) {
            timeline.add_pipe(number, pipe);
        }
    }

    /// Takes an event of a launch that has started.
    pub fn event(&mut self, id: u64, event: &Event) {
        if let Some(timeline) = self.running.get_mut(&id) {
            timeline.add(&self.gpu, event);
        }
        if let EventKind::Pipe(operation) = &event.kind {
            for timeline in self.running.values_mut() {
                timeline.add_fill(event.cycles.end, operation);
            }
        }
    }

    /// Adds a launch of a kernel of `module`.
    pub fn finish(
        &mut self,
        id: u64,
        module: &Arc<Module>,
        launched: &Launched,
        stats: &LaunchStats,
    ) -> Result<(), Error> {
        let timeline = self.running.remove(&id);
        if self.written >= MOST_BYTES {
            return self.file.append(b"<wbr>");
        }
        let mut text = String::new();
        let mut launch = json!({ "stats": stats });
        if let Some((timeline, result)) = timeline.zip(launched.timing) {
            let is_same = |(known, name): &(Weak<Module>, String)| {
                known.as_ptr() == Arc::as_ptr(module) && *name == stats.kernel
            };
            let known = self.programs.iter().position(is_same);
            let key = format!("{}.{}", self.process, known.unwrap_or(self.programs.len()));
            if known.is_none() {
                self.programs
                    .push((Arc::downgrade(module), stats.kernel.clone()));
                text += &data("program", &program::describe(&key, module, launched.kernel));
            }
            launch["detail"] = detail::describe(&key, launched, result, timeline, &self.gpu);
        }
        text += &data("launch", &launch);
        self.written += text.len();
        self.file.append(text.as_bytes())
    }
}
