//! What limits a launch, and what its author could change.

mod findings;

use serde::{Deserialize, Serialize};
use warploom_sim::{Description, LaunchResult, Reason, Resource};

use self::findings::Evidence;
use crate::Launched;
use crate::stats::Line;
use crate::text::{percent, ratio};

/// A resource that is busy for this share of the time limits the launch.
const SATURATED: f64 = 0.6;

/// A change is worth naming if this share of the launch's time is at stake.
const WORTHWHILE: f64 = 0.1;

const MOST_FINDINGS: usize = 3;

/// The conclusions on a launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// What limits it: `arithmetic`, `dram_bandwidth`, `l2_bandwidth`, `local_memory_and_l1`,
    /// `dispatch`, `launch_cost` or `latency`.
    pub limit: String,
    /// The same as a sentence.
    pub text: String,
    /// Up to three things to change, the largest first.
    pub findings: Vec<Finding>,
}

/// Something to change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub cause: Cause,
    /// The source file of the worst line, if a line is to blame.
    pub file: Option<String>,
    /// That line.
    pub line: Option<u32>,
    /// An estimate of the launch's cycles that it costs. Findings overlap, so these do not add up.
    pub cycles_at_stake: u64,
    /// What was seen, and what to try.
    pub text: String,
}

/// A kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "title_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each prints as its name in words")]
pub enum Cause {
    Coalescing,
    #[strum(serialize = "Bank conflicts")]
    BankConflicts,
    #[strum(serialize = "Idle lanes")]
    IdleLanes,
    Barriers,
    Atomics,
    #[strum(serialize = "Private memory")]
    PrivateMemory,
    Pipes,
    Occupancy,
    #[strum(serialize = "Launch size")]
    LaunchSize,
}

impl Verdict {
    /// Whether another launch sets this one's pace.
    pub(crate) fn waits_for_another(&self) -> bool {
        matches!(&*self.limit, "empty_pipe" | "full_pipe")
    }

    pub(crate) fn new(
        launched: &Launched,
        result: &LaunchResult,
        lines: &[Line],
        gpu: &Description,
    ) -> Self {
        if launched.failure.is_some() {
            return Self {
                limit: "stopped".into(),
                text: "The launch did not end, so its cycles say nothing about its speed.".into(),
                findings: Vec::new(),
            };
        }
        let busiest = utilisation_where_used(result, gpu).max_by(|a, b| a.1.total_cmp(&b.1));
        let (resource, busy) = busiest.unwrap_or((Resource::Issue, 0.0));
        let evidence = Evidence {
            launched,
            result,
            lines,
            gpu,
            busy,
        };
        let mut findings = evidence.findings();
        findings.retain(|finding| ratio(finding.cycles_at_stake, result.cycles) >= WORTHWHILE);
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.cycles_at_stake));
        findings.truncate(MOST_FINDINGS);
        let (limit, text) = limit(result, resource, busy);
        Self {
            limit: limit.into(),
            text,
            findings,
        }
    }
}

/// Idle compute units do not make the others' resources less of a limit.
pub(crate) fn utilisation_where_used(
    result: &LaunchResult,
    gpu: &Description,
) -> impl Iterator<Item = (Resource, f64)> {
    let used = ratio(
        result.compute_units_used.max(1).into(),
        gpu.compute_units.into(),
    );
    let shares = result.utilisation.iter();
    shares.map(move |&(resource, busy)| match resource {
        Resource::Dispatch | Resource::L2 | Resource::Dram => (resource, busy),
        _ => (resource, (busy / used).min(1.0)),
    })
}

fn limit(result: &LaunchResult, resource: Resource, busy: f64) -> (&'static str, String) {
    let launching = 1.0 - ratio(result.active_cycles, result.cycles);
    if launching > 0.5 {
        let text = format!(
            "Limited by the fixed cost of a launch, which is {} of its time.",
            percent(launching)
        );
        return ("launch_cost", text);
    }
    let busy_text = format!("{resource}, busy {} of the time", percent(busy));
    let competing = [Reason::Issued, Reason::NotSelected, Reason::UnitBusy]
        .map(|reason| result.warp_cycles[reason]);
    let competing = ratio(competing.iter().sum(), result.warp_cycles.total());
    if busy < SATURATED && competing >= SATURATED {
        let text = format!(
            "Limited by arithmetic where there is work: for {} of their cycles, warps issue or \
             queue to. Over the whole launch, the busiest resource is {busy_text}.",
            percent(competing)
        );
        return ("arithmetic", text);
    } else if busy < SATURATED {
        let waits = result
            .warp_cycles
            .iter()
            .filter(|(reason, _)| !matches!(reason, Reason::Issued | Reason::NotSelected));
        let (reason, cycles) = waits
            .max_by_key(|&(_, cycles)| cycles)
            .unwrap_or((Reason::Issued, 0));
        let share = percent(ratio(cycles, result.warp_cycles.total()));
        let text = format!(
            "Limited by latency: for {share} of its cycles, a warp {}. The busiest resource is \
             {busy_text}.",
            reason.explanation()
        );
        return ("latency", text);
    }
    let limit = match resource {
        Resource::Dram => "dram_bandwidth",
        Resource::L2 => "l2_bandwidth",
        Resource::LoadStore => "local_memory_and_l1",
        Resource::Dispatch => "dispatch",
        _ => return ("arithmetic", format!("Limited by arithmetic: {busy_text}.")),
    };
    (limit, format!("Limited by {busy_text}."))
}
