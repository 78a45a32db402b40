//! What limits a launch, and what its author could change.

mod arithmetic;
mod caches;
mod evidence;
mod latencies;
mod limit;
mod memory;
mod pipes;
mod placement;
mod waiting;

use serde::{Deserialize, Serialize};
use warploom_sim::{Description, Flaw, LaunchResult, Relief, Resource};

use self::evidence::Evidence;
use crate::Launched;
use crate::text::percent;

/// A resource that is busy for this share of the time limits the launch.
const SATURATED: f64 = 0.6;

/// A change is worth naming if this share of the launch's time is at stake.
const WORTHWHILE: f64 = 0.1;

/// Imbalance or a pipe is itself the limit if this share of the time is at stake.
const DECISIVE: f64 = 0.5;

/// Ports that are this busy explain the refusals at a pipe.
const BUSY_PORTS: f64 = 0.75;

const MOST_FINDINGS: usize = 3;

/// The conclusions on a launch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// What limits it, as a name that `docs/traces.md` lists.
    pub limit: String,
    /// The same as a sentence.
    pub text: String,
    /// Whether several limits are level, so that relieving one alone gains little.
    #[serde(default)]
    pub level: bool,
    /// Up to four `KEY=VALUE` changes to the design that together relieve the limit.
    #[serde(default)]
    pub relief: Vec<String>,
    /// Where the design acts otherwise than its keys suggest.
    #[serde(default)]
    pub notes: Vec<String>,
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
    #[strum(serialize = "Constant memory")]
    ConstantMemory,
    #[strum(serialize = "Double precision")]
    DoublePrecision,
    Division,
    #[strum(serialize = "Precise math")]
    PreciseMath,
    Printf,
    Pipes,
    #[strum(serialize = "Empty pipe")]
    EmptyPipe,
    #[strum(serialize = "Full pipe")]
    FullPipe,
    Occupancy,
    Imbalance,
    #[strum(serialize = "Launch size")]
    LaunchSize,
    #[strum(serialize = "Short groups")]
    ShortGroups,
    #[strum(serialize = "L1 thrashing")]
    L1Thrashing,
    #[strum(serialize = "L2 thrashing")]
    L2Thrashing,
    #[strum(serialize = "Colliding retries")]
    CollidingRetries,
    /// A kind that a later release has added.
    #[serde(other)]
    Other,
}

impl Cause {
    /// What an experiment takes out of the finding's code, if it can take the cause away.
    #[doc(hidden)]
    pub fn flaw(self) -> Option<Flaw> {
        Some(match self {
            Self::Coalescing => Flaw::Scattering,
            Self::BankConflicts | Self::Atomics => Flaw::Conflicts,
            Self::IdleLanes => Flaw::IdleLanes,
            Self::Barriers => Flaw::Barrier,
            Self::PrivateMemory => Flaw::PrivateMemory,
            Self::ConstantMemory => Flaw::ScatteredConstants,
            Self::DoublePrecision => Flaw::Doubles,
            Self::Division => Flaw::Division,
            Self::PreciseMath => Flaw::PreciseMath,
            _ => return None,
        })
    }
}

impl Verdict {
    /// Whether another launch sets this one's pace.
    pub(crate) fn waits_for_another(&self) -> bool {
        matches!(&*self.limit, "empty_pipe" | "full_pipe" | "shared")
    }

    pub(crate) fn new(launched: &Launched, result: &LaunchResult, gpu: &Description) -> Self {
        if launched.failure.is_some() {
            return Self {
                limit: "stopped".into(),
                text: "The launch did not end, so its cycles say nothing about its speed.".into(),
                ..Self::default()
            };
        }
        let evidence = Evidence::new(launched, result, gpu);
        let mut findings: Vec<_> = (evidence.memory_findings().into_iter())
            .chain(evidence.cache_findings())
            .chain(evidence.arithmetic_findings())
            .chain(evidence.waiting_findings())
            .chain(evidence.placement_findings())
            .flatten()
            .filter(|finding| evidence.weight(finding) >= WORTHWHILE)
            .collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.cycles_at_stake));
        // Lanes that wait for a port are refused too, or keep the other end waiting.
        let (resource, busy) = evidence.busiest;
        let has_busy_ports = resource == Resource::PipePort && busy >= BUSY_PORTS;
        let decisive = findings
            .iter()
            .filter(|_| !has_busy_ports)
            .find_map(|finding| {
                let limit =
                    as_limit(finding.cause).filter(|_| evidence.weight(finding) >= DECISIVE)?;
                Some((finding.clone(), limit))
            });
        let mut limit = evidence.limit();
        // The other findings would describe the waiting, not the work.
        if let Some((finding, (name, what))) = decisive {
            let share = percent(evidence.weight(&finding));
            limit.name = name;
            if finding.cause == Cause::CollidingRetries {
                (limit.reliefs, limit.is_level) = (vec![Relief::BlockingPipes], false);
            }
            limit.text = format!("Limited by {what} for {share} of the time.");
            findings = vec![finding];
        }
        findings.truncate(MOST_FINDINGS);
        let reword = |text: &String| launched.kernel.language.reword(text);
        findings
            .iter_mut()
            .for_each(|it| it.text = reword(&it.text));
        Self {
            limit: limit.name.into(),
            text: reword(&limit.text),
            level: limit.is_level,
            relief: evidence.changes(&limit.reliefs),
            notes: evidence.notes().iter().map(reword).collect(),
            findings,
        }
    }
}

/// The limit's name and words, for a cause that leaves the chip without useful work.
fn as_limit(cause: Cause) -> Option<(&'static str, &'static str)> {
    match cause {
        Cause::Imbalance => Some(("imbalance", "its slowest work-groups")),
        Cause::EmptyPipe => Some(("empty_pipe", "an empty pipe")),
        Cause::CollidingRetries => Some(("colliding_retries", "retries that collide at a pipe")),
        Cause::FullPipe => Some(("full_pipe", "a full pipe")),
        _ => None,
    }
}
