//! What changed between two runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use crate::text::{count, counted, duration, one_line};
use crate::{BusyTime, Design, LaunchStats, Statistics};

/// Smaller relative changes are not shown.
const NOTICEABLE: f64 = 0.02;

const MOST_KEYS: usize = 20;
const MOST_COUNTERS: usize = 8;
const MOST_REASONS: usize = 4;

/// All launches of one kernel in one run.
struct Kernel<'a> {
    name: &'a str,
    launches: Vec<&'a LaunchStats>,
}

/// Compares the statistics of two runs, kernel by kernel.
///
/// Kernels are paired by name. Those left over are paired in order, as a renamed variant should be.
pub fn diff(before: &Statistics, after: &Statistics) -> String {
    fmt::from_fn(|out| write_diff(out, before, after)).to_string()
}

fn write_diff(out: &mut impl Write, before: &Statistics, after: &Statistics) -> fmt::Result {
    write_designs(out, &before.design, &after.design)?;
    let (mut old, mut new) = (kernels(before), kernels(after));
    let mut pairs = Vec::new();
    for kernel in std::mem::take(&mut old) {
        match new.iter().position(|other| other.name == kernel.name) {
            Some(position) => pairs.push((kernel, new.remove(position))),
            None => old.push(kernel),
        }
    }
    let renamed = old.len().min(new.len());
    pairs.extend(old.drain(..renamed).zip(new.drain(..renamed)));
    if pairs.len() + old.len() + new.len() > 1 {
        let [old, new] = [before, after].map(|run| Kernel {
            name: "All kernels",
            launches: run.launches.iter().collect(),
        });
        write_times(out, &old, &new)?;
    }
    for (old, new) in &pairs {
        write_pair(out, old, new)?;
    }
    for (kernels, run) in [(old, "first"), (new, "second")] {
        kernels.iter().try_for_each(|kernel| {
            writeln!(out, "{}: only in the {run} run", one_line(kernel.name, 60))
        })?;
    }
    Ok(())
}

fn write_designs(out: &mut impl Write, old: &Design, new: &Design) -> fmt::Result {
    if old.warploom != new.warploom {
        let [old, new] = [old, new].map(|design| one_line(&design.warploom, 20));
        writeln!(out, "Warploom: {old} → {new}")?;
    }
    let changes = old.changes(new);
    if changes.is_empty() {
        return Ok(());
    }
    writeln!(out, "GPU: {old} → {new}")?;
    for (key, change) in changes.iter().take(MOST_KEYS) {
        writeln!(out, "  {key:31} {change}")?;
    }
    match changes.len().saturating_sub(MOST_KEYS) {
        0 => Ok(()),
        more => writeln!(out, "  and {}", counted(more as u64, "more key")),
    }
}

fn kernels(run: &Statistics) -> Vec<Kernel<'_>> {
    let mut kernels = Vec::new();
    let mut positions = BTreeMap::new();
    for launch in &run.launches {
        let position = *positions.entry(&launch.kernel).or_insert(kernels.len());
        if position == kernels.len() {
            kernels.push(Kernel {
                name: &launch.kernel,
                launches: Vec::new(),
            });
        }
        kernels[position].launches.push(launch);
    }
    kernels
}

impl<'a> Kernel<'a> {
    fn ns(&self) -> Option<u64> {
        let spans = self
            .launches
            .iter()
            .map(|launch| launch.ns.map(|_| launch.span()));
        Some(spans.collect::<Option<BusyTime>>()?.ns)
    }

    fn failure(&self) -> Option<&'a String> {
        self.launches
            .iter()
            .find_map(|launch| launch.failure.as_ref())
    }

    fn totals(
        &self,
        part: fn(&'a LaunchStats) -> Option<&'a BTreeMap<String, u64>>,
    ) -> BTreeMap<&'a str, u64> {
        let mut totals = BTreeMap::<&str, u64>::new();
        for (name, value) in self
            .launches
            .iter()
            .filter_map(|launch| part(launch))
            .flatten()
        {
            let total = totals.entry(name).or_default();
            *total = total.saturating_add(*value);
        }
        totals
    }

    /// What is said in words of its longest launch.
    fn facts(&self) -> [(&'static str, String); 6] {
        let longest = self.launches.iter().max_by_key(|launch| launch.ns);
        let timing = longest.and_then(|launch| launch.timing.as_ref());
        let language = longest.map(|launch| launch.language).unwrap_or_default();
        let causes = timing.map(|timing| {
            let findings = timing.verdict.findings.iter();
            findings.map(|finding| language.reword(&finding.cause.to_string()))
        });
        let causes = causes
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ")
            .to_lowercase();
        let faults = self
            .launches
            .iter()
            .map(|launch| launch.faults.len())
            .sum::<usize>();
        [
            ("launches", self.launches.len().to_string()),
            (
                "limited by",
                timing.map_or("?".into(), |timing| timing.verdict.limit.replace('_', " ")),
            ),
            (
                "findings",
                if causes.is_empty() {
                    "none".into()
                } else {
                    causes
                },
            ),
            (
                "occupancy",
                timing.map_or("?".into(), |timing| {
                    format!("{:.0}%", timing.occupancy_percent)
                }),
            ),
            (
                "registers",
                longest.map_or(0, |launch| launch.registers).to_string(),
            ),
            ("faults", faults.to_string()),
        ]
    }
}

fn write_times(out: &mut impl Write, old: &Kernel, new: &Kernel) -> fmt::Result {
    write!(out, "{}", one_line(old.name, 60))?;
    if old.name != new.name {
        write!(out, " → {}", one_line(new.name, 60))?;
    }
    let stopped = match (old.failure(), new.failure()) {
        (Some(_), Some(_)) => Some("both runs"),
        (Some(_), None) => Some("the first run"),
        (None, failure) => failure.map(|_| "the second run"),
    };
    if let Some(runs) = stopped {
        return writeln!(out, ": no comparison, since a launch was stopped in {runs}");
    }
    match (old.ns(), new.ns()) {
        (Some(old), Some(new)) if old == new => writeln!(out, ": {}, the same", duration(old)),
        (Some(old), Some(new)) => {
            let factor = old.max(new) as f64 / old.min(new).max(1) as f64;
            let word = if new < old { "faster" } else { "slower" };
            let [old, new] = [old, new].map(duration);
            match factor < 1.005 {
                true => writeln!(out, ": {old} → {new}, about the same"),
                false => writeln!(out, ": {old} → {new}, {factor:.2} times {word}"),
            }
        }
        _ => writeln!(out, ": no time, since a run was in functional mode"),
    }
}

fn write_pair(out: &mut impl Write, old: &Kernel, new: &Kernel) -> fmt::Result {
    write_times(out, old, new)?;
    if let Some(failure) = old.failure().or(new.failure()) {
        return writeln!(out, "  {}", one_line(failure, 98));
    }
    // The modes do not count the same things.
    if old.ns().is_some() != new.ns().is_some() {
        return Ok(());
    }
    for ((label, old), (_, new)) in old.facts().into_iter().zip(new.facts()) {
        if old != new {
            writeln!(out, "  {label:32}{old} → {new}")?;
        }
    }
    let reasons =
        [old, new].map(|kernel| kernel.totals(|launch| Some(&launch.timing.as_ref()?.warp_cycles)));
    write_changes(out, "cycles: ", reasons, MOST_REASONS, |old, new| {
        (new - old).abs()
    })?;
    let mut counters = [old, new].map(|kernel| kernel.totals(|launch| Some(&launch.counters)));
    // These sums only serve to work out the mean and the spread of a latency.
    for totals in &mut counters {
        totals.retain(|name, _| !name.starts_with("l2_request_cycles"));
    }
    write_changes(out, "", counters, MOST_COUNTERS, relative)
}

fn relative(old: f64, new: f64) -> f64 {
    (new - old).abs() / old.max(new).max(1.0)
}

fn write_changes(
    out: &mut impl Write,
    prefix: &str,
    [old, new]: [BTreeMap<&str, u64>; 2],
    most: usize,
    size: fn(f64, f64) -> f64,
) -> fmt::Result {
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let value = |totals: &BTreeMap<&str, u64>, name: &str| {
        totals.get(name).map_or(0.0, |&value| value as f64)
    };
    let mut changes: Vec<_> = names
        .into_iter()
        .map(|name| (name, value(&old, name), value(&new, name)))
        .collect();
    changes.retain(|&(_, old, new)| relative(old, new) >= NOTICEABLE);
    changes.sort_by(|a, b| size(b.1, b.2).total_cmp(&size(a.1, a.2)));
    for (name, old, new) in changes.into_iter().take(most) {
        let change = if old > 0.0 {
            format!(" ({:+.0}%)", 100.0 * (new / old - 1.0))
        } else {
            String::new()
        };
        let label = format!("{prefix}{}", one_line(&name.replace('_', " "), 40));
        writeln!(
            out,
            "  {label:32}{} → {}{change}",
            count(old as u64),
            count(new as u64)
        )?;
    }
    Ok(())
}
