//! The experiments that a run calls for.

use warploom_runtime::sim::{Flaw, Latency, Limit, Reason, Relief};
use warploom_runtime::traces::text::ratio;
use warploom_runtime::traces::{Cause, LaunchStats, LineStats, Statistics, Timing};
use warploom_runtime::{CodeFlaw, Description};

/// A flaw that is no finding is still tried if it takes this share of the warps' cycles or lanes.
const SUSPECT: f64 = 0.1;

/// With fewer accesses for each work-item, a line has too little to overlap or to keep.
const SEVERAL: u64 = 4;

pub struct Experiment {
    /// What it changes, or what the code is then like, in OpenCL's words.
    pub name: String,
    pub change: Change,
}

#[derive(PartialEq)]
pub enum Change {
    /// `KEY=VALUE` texts.
    Design(Vec<String>),
    Code(CodeFlaw),
}

/// Each suspected flaw taken away, each resource in use relieved, and each verdict's relief.
pub fn plan(run: &Statistics, gpu: &Description) -> Vec<Experiment> {
    let verdicts = || {
        run.launches
            .iter()
            .filter_map(|it| Some(&it.timing.as_ref()?.verdict))
    };
    let flaws = run.launches.iter().flat_map(|it| suspects(it, gpu));
    let of_code = flaws.map(|code| Experiment {
        name: code.flaw.to_string(),
        change: Change::Code(code),
    });
    let used = Relief::all().filter(|&relief| run.launches.iter().any(|it| could_gain(it, relief)));
    let reliefs = used.map(|relief| (relief.to_string(), relief.changes(gpu)));
    let of_verdicts = verdicts().map(|it| ("a verdict's relief".into(), it.relief.clone()));
    let designs = reliefs.chain(of_verdicts).filter(|it| !it.1.is_empty());
    let designs = designs.map(|(name, changes)| Experiment {
        name,
        change: Change::Design(changes),
    });

    let mut experiments = Vec::<Experiment>::new();
    for experiment in of_code.chain(designs) {
        if experiments.iter().all(|it| it.change != experiment.change) {
            experiments.push(experiment);
        }
    }
    experiments
}

/// The causes of a launch's findings, and what else its counters suggest.
pub fn suspects(launch: &LaunchStats, gpu: &Description) -> Vec<CodeFlaw> {
    let Some(timing) = &launch.timing else {
        return Vec::new();
    };
    let mut suspects = Vec::new();
    let mut add = |flaw: Flaw, file: &Option<String>, line| {
        let line = file.clone().zip(line).filter(|_| !flaw.is_of_kernel());
        if line.is_some() || flaw.is_of_kernel() {
            suspects.push(CodeFlaw { flaw, line });
        }
    };
    let is_footprint = |it: &Limit| it.to_string() == timing.occupancy_limit;
    let has_footprint = [Limit::Registers, Limit::LocalMemory]
        .iter()
        .any(is_footprint);
    for finding in &timing.verdict.findings {
        let flaw = match finding.cause {
            Cause::Occupancy => has_footprint.then_some(Flaw::Footprint),
            cause => cause.flaw(),
        };
        if let Some(flaw) = flaw {
            add(flaw, &finding.file, finding.line);
        }
    }
    let lanes = launch.counter("warp_instructions") * u64::from(gpu.warp_size);
    if ratio(launch.counter("lane_instructions"), lanes) <= 1.0 - SUSPECT {
        add(Flaw::IdleLanes, &None, None);
    }
    let costliest = timing.lines.iter().max_by_key(|it| it.caused_cycles);
    if let Some(line) =
        costliest.filter(|it| waits_for_loads(it, timing) && accesses_often(it, launch))
    {
        add(Flaw::LoadLatency, &line.file, line.line);
        add(Flaw::Rereading, &line.file, line.line);
    }
    suspects
}

fn waits_for_loads(line: &LineStats, timing: &Timing) -> bool {
    let cycles = |reason: Reason| line.warp_cycles.get(reason.name()).copied().unwrap_or(0);
    let (loading, queued) = (cycles(Reason::GlobalMemory), cycles(Reason::GlobalQueue));
    loading > 0 && ratio(loading + queued, timing.warp_cycles.values().sum()) >= SUSPECT
}

fn accesses_often(line: &LineStats, launch: &LaunchStats) -> bool {
    let items: u64 = launch.global_size.iter().copied().map(u64::from).product();
    let accesses = line.counters.get("accessing_lanes");
    accesses.is_some_and(|it| it / SEVERAL >= items)
}

/// A part that a launch never uses cannot hold it back.
fn could_gain(launch: &LaunchStats, relief: Relief) -> bool {
    let has = |counter| launch.counter(counter) > 0;
    match relief {
        Relief::Rate(resource) => {
            let load = launch
                .timing
                .as_ref()
                .and_then(|it| it.busiest.get(&Timing::key_of(resource)));
            load.is_some_and(|&load| load > 0.0)
        }
        Relief::Wait(Latency::Fp64) => has("fp64_instructions"),
        Relief::Wait(Latency::Special) => has("xu_instructions"),
        Relief::Wait(Latency::Barrier) => has("barriers"),
        Relief::Wait(Latency::Constant) => has("constant_loads"),
        Relief::Wait(Latency::Pipe) | Relief::BlockingPipes => has("pipe_operations"),
        _ => true,
    }
}
