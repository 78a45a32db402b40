//! The summary of a run, which fits one screen.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use crate::text::{bar, bytes, count, counted, duration, energy, one_line, percent, ratio, sizes};
use crate::{BusyTime, LaunchStats, Span, Timing};

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 14;
const MOST_ROWS: usize = 4;

/// The totals of each kernel, and its longest launch.
#[derive(Default)]
pub struct Summary {
    kernels: BTreeMap<String, Totals>,
}

/// What the summary needs of every launch.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Counted {
    /// When it ran.
    pub span: Span,
    /// The instructions that its warps executed.
    pub warp_instructions: u64,
    /// How often its work-items did wrong.
    pub faults: u64,
    /// Whether it was stopped before its end.
    pub stopped: bool,
    /// How far off its time may be, if that is an estimate.
    #[serde(default)]
    pub margin_ns: Option<f64>,
}

#[derive(Default)]
struct Totals {
    spans: Vec<Span>,
    warp_instructions: u64,
    faults: u64,
    stopped: u64,
    estimated: u64,
    margin_ns: f64,
    longest: Option<LaunchStats>,
}

impl Totals {
    fn launches(&self) -> u64 {
        self.spans.len() as u64
    }

    fn ns(&self) -> u64 {
        BusyTime::from_iter(self.spans.iter().copied()).ns
    }
}

impl Summary {
    /// Counts a launch.
    pub fn count(&mut self, kernel: &str, launch: Counted) {
        let totals = self.kernels.entry(kernel.into()).or_default();
        totals.spans.push(launch.span);
        totals.faults += launch.faults;
        totals.stopped += u64::from(launch.stopped);
        totals.estimated += u64::from(launch.margin_ns.is_some());
        totals.margin_ns += launch.margin_ns.unwrap_or(0.0);
        totals.warp_instructions += launch.warp_instructions;
    }

    /// Offers a launch for showing in detail. The longest of the costliest kernel is shown.
    pub fn offer(&mut self, launch: LaunchStats) {
        let longest = &mut self
            .kernels
            .entry(launch.kernel.clone())
            .or_default()
            .longest;
        if longest
            .as_ref()
            .is_none_or(|longest| launch.ns > longest.ns)
        {
            *longest = Some(launch);
        }
    }

    /// Whether a launch of this kernel has been counted.
    pub fn has_kernel(&self, name: &str) -> bool {
        self.kernels.contains_key(name)
    }

    /// The text for a run on the GPU of this name.
    pub fn render(&self, gpu: &str) -> String {
        fmt::from_fn(|out| self.write(out, gpu)).to_string()
    }

    fn write(&self, out: &mut impl Write, gpu: &str) -> fmt::Result {
        let mut kernels: Vec<_> = self.kernels.iter().collect();
        kernels.sort_by_cached_key(|(_, totals)| Reverse((totals.ns(), totals.warp_instructions)));
        let total = |part: fn(&Totals) -> u64| self.kernels.values().map(part).sum::<u64>();
        let launches = total(Totals::launches);
        let instructions = counted(total(|totals| totals.warp_instructions), "warp instruction");
        write!(out, "warploom: {} on {gpu}", counted(launches, "launch"))?;
        match total(|totals| totals.faults) {
            0 => {}
            faults => write!(out, " with {}", counted(faults, "fault"))?,
        }
        match total(|totals| totals.stopped) {
            0 => {}
            stopped => write!(out, ", {} stopped", count(stopped))?,
        }
        let timed = kernels.iter().filter_map(|(_, totals)| {
            let launch = totals.longest.as_ref()?;
            Some((launch, launch.timing.as_ref()?, totals.launches()))
        });
        // A kernel that only waits for another does not explain the time.
        let shown = timed.min_by_key(|(_, timing, _)| timing.verdict.waits_for_another());
        let Some((longest, timing, of_its_kernel)) = shown else {
            return match launches {
                0 => writeln!(out),
                _ => writeln!(out, ", {instructions}; functional mode models no time"),
            };
        };
        let spans = self.kernels.values().flat_map(|totals| &totals.spans);
        let ns = BusyTime::from_iter(spans.copied()).ns;
        writeln!(out, ", {} simulated, {instructions}", duration(ns))?;
        if let estimated @ 1.. = total(|totals| totals.estimated) {
            let margin: f64 = self.kernels.values().map(|totals| totals.margin_ns).sum();
            let (margin, estimated) = (100.0 * margin / ns as f64, counted(estimated, "launch"));
            writeln!(
                out,
                "  That is an estimate, within {margin:.1}%: sampling timed only part or none of {estimated}."
            )?;
        }
        if kernels.len() > 1 {
            write_kernels(out, &kernels, ns)?;
        }
        let which = match of_its_kernel {
            1 => "",
            _ => ", its longest launch",
        };
        let global = sizes(&longest.global_size);
        let group = sizes(&longest.group_size);
        let name = one_line(&longest.kernel, 40);
        let shape = match &*global {
            "1" => "1 work-item".into(),
            _ => format!("{global} work-items in work-groups of {group}"),
        };
        writeln!(out, "{name}{which}: {}", longest.language.reword(&shape))?;
        match longest.failure {
            Some(_) => {
                row(out, "stopped", &timing.verdict.text)?;
                write_costliest(out, timing)
            }
            None => write_details(out, longest, timing),
        }
    }
}

fn write_kernels(out: &mut impl Write, kernels: &[(&String, &Totals)], ns: u64) -> fmt::Result {
    for (name, totals) in kernels.iter().take(MOST_ROWS) {
        let share = ratio(totals.ns(), ns);
        let time = duration(totals.ns());
        let name = one_line(name, 40);
        let launches = counted(totals.launches(), "launch");
        writeln!(
            out,
            "  {:>4} {} {time:>9}  {name}, {launches}",
            percent(share),
            bar(share, 10)
        )?;
    }
    if kernels.len() > MOST_ROWS {
        let more = (kernels.len() - MOST_ROWS) as u64;
        writeln!(out, "  and {}", counted(more, "more kernel"))?;
    }
    match kernels.iter().map(|(_, totals)| totals.ns()).sum::<u64>() > ns {
        true => writeln!(
            out,
            "  Kernels ran at the same time, so their shares overlap."
        ),
        false => Ok(()),
    }
}

fn write_details(out: &mut impl Write, launch: &LaunchStats, timing: &Timing) -> fmt::Result {
    let reword = |text: &str| launch.language.reword(text);
    let ns = duration(launch.ns.unwrap_or(0));
    let cycles = count(launch.cycles.unwrap_or(0));
    row(
        out,
        "time",
        &format!("{ns}, {cycles} cycles. {}", timing.verdict.text),
    )?;
    if let Some(estimate) = timing.estimate {
        let (timed, margin) = (100.0 * estimate.timed_share, 100.0 * estimate.margin);
        row(
            out,
            "estimate",
            &format!("{timed:.1}% timed; within {margin:.1}%"),
        )?;
    }
    if !timing.verdict.relief.is_empty() {
        row(
            out,
            "relief",
            &format!("--set {}", timing.verdict.relief.join(",")),
        )?;
    }
    let mut notes = timing.verdict.notes.iter();
    notes.try_for_each(|note| row(out, "note", note))?;
    let occupancy = format!(
        "{:.0}% achieved of {:.0}% possible, limited by {}; {} a lane",
        timing.achieved_occupancy_percent,
        timing.occupancy_percent,
        reword(&timing.occupancy_limit),
        counted(launch.registers.into(), "register"),
    );
    row(out, "occupancy", &occupancy)?;

    let total: u64 = timing.warp_cycles.values().sum();
    let mut reasons: Vec<_> = timing.warp_cycles.iter().collect();
    reasons.sort_by_key(|&(_, &cycles)| Reverse(cycles));
    let share = |&(name, &cycles): &(&String, &u64)| {
        format!(
            "{} {}",
            percent(ratio(cycles, total)),
            reword(&name.replace('_', " "))
        )
    };
    row(
        out,
        "warp cycles",
        &reasons
            .iter()
            .take(MOST_ROWS)
            .map(share)
            .collect::<Vec<_>>()
            .join(", "),
    )?;
    write_memory(out, launch)?;
    write_energy(out, timing)?;
    write_costliest(out, timing)?;
    timing.verdict.findings.first().map_or(Ok(()), |finding| {
        let line = finding
            .line
            .map(|line| format!(", line {line}"))
            .unwrap_or_default();
        row(
            out,
            "try first",
            &format!(
                "{}{line}. {}",
                reword(&finding.cause.to_string()),
                finding.text
            ),
        )
    })
}

fn write_costliest(out: &mut impl Write, timing: &Timing) -> fmt::Result {
    let total = timing.warp_cycles.values().sum();
    let mut lines: Vec<_> = timing
        .lines
        .iter()
        .filter(|line| line.line.is_some())
        .collect();
    lines.sort_by_key(|line| Reverse(line.caused_cycles));
    for (rank, line) in lines.iter().take(3).enumerate() {
        let label = if rank == 0 { "costliest" } else { "" };
        let share = percent(ratio(line.caused_cycles, total));
        let text = one_line(
            &format!("{} {}", line.place(), line.text),
            WIDTH - LABEL_WIDTH - 7,
        );
        writeln!(out, "  {label:LABEL_WIDTH$}{share:>3}  {text}")?;
    }
    Ok(())
}

fn write_energy(out: &mut impl Write, timing: &Timing) -> fmt::Result {
    let mut parts: Vec<_> = timing.dynamic_energy_nj_by_part.iter().collect();
    parts.sort_by(|a, b| b.1.total_cmp(a.1));
    let share = |&(name, nj): &(&String, &f64)| {
        format!(
            "{} {name}",
            percent(nj / timing.dynamic_energy_nj.max(f64::EPSILON))
        )
    };
    let text = format!(
        "{} at {:.0} W; {} above rest: {}",
        energy(timing.energy_nj),
        timing.mean_watts,
        energy(timing.dynamic_energy_nj),
        parts
            .iter()
            .take(3)
            .map(share)
            .collect::<Vec<_>>()
            .join(", "),
    );
    row(out, "energy", &text)
}

fn write_memory(out: &mut impl Write, launch: &LaunchStats) -> fmt::Result {
    let sum = |names: [&str; 2]| names.map(|name| launch.counter(name)).iter().sum::<u64>();
    let local =
        sum(["local_load_passes", "local_store_passes"]) + launch.counter("local_atomic_passes");
    let conflicts = counted(launch.counter("bank_conflicts"), "bank conflict");
    let label = launch.language.reword("local memory");
    match local {
        0 => row(out, &label, &conflicts)?,
        _ => row(
            out,
            &label,
            &format!("{conflicts} in {}", counted(local, "pass")),
        )?,
    }
    let accesses = sum(["global_loads", "global_stores"]);
    let mut global = Vec::new();
    if accesses > 0 {
        let sectors = sum(["global_load_sectors", "global_store_sectors"]);
        global.push(format!("{:.1} sectors an access", ratio(sectors, accesses)));
    }
    if launch.counter("global_loads") > 0 {
        let l1 = hits(launch, "l1_load", "global_load_sectors");
        let l2 = hits(launch, "l2_read", "l2_read_sectors");
        global.push(format!(
            "loads hit {} in L1{} and {} in L2{}",
            l1.0, l1.1, l2.0, l2.1
        ));
    }
    let dram = bytes(sum(["dram_read_bytes", "dram_write_bytes"]));
    global.push(format!("{dram} to and from DRAM"));
    row(out, "global memory", &global.join("; "))
}

/// The share of the sectors that a cache had, and in words that of those which were on their way.
fn hits(launch: &LaunchStats, prefix: &str, all: &str) -> (String, String) {
    let share = |kind| {
        let sectors = launch.counter(&format!("{prefix}_{kind}_sectors"));
        ratio(sectors, launch.counter(all))
    };
    let pending = share("pending");
    let aside =
        (pending >= 0.005).then(|| format!(" ({} more were on their way)", percent(pending)));
    (percent(share("hit") - pending), aside.unwrap_or_default())
}

fn row(out: &mut impl Write, label: &str, text: &str) -> fmt::Result {
    let first = format!("  {label:LABEL_WIDTH$}");
    let rest = " ".repeat(LABEL_WIDTH + 2);
    let options = textwrap::Options::new(WIDTH)
        .break_words(false)
        .initial_indent(&first)
        .subsequent_indent(&rest);
    writeln!(out, "{}", textwrap::fill(text, options))
}
