//! Each thing that can be changed, and an estimate of what it costs.
//!
//! An estimate is the share of warp cycles that the cause accounts for, times the launch's active
//! cycles. It is capped by the idle time of resources that the change would not relieve.

use warploom_sim::{Description, LaunchResult, Limit, Reason, Resource};

use super::{Cause, Finding, SATURATED};
use crate::Launched;
use crate::stats::Line;
use crate::text::{counted, percent, ratio};

pub(super) struct Evidence<'a> {
    pub launched: &'a Launched<'a>,
    pub result: &'a LaunchResult,
    pub lines: &'a [Line],
    pub gpu: &'a Description,
    /// The utilisation of the busiest resource.
    pub busy: f64,
}

impl Evidence<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let waits = [
            (
                Cause::Barriers,
                Reason::Barrier,
                "at barriers. Even out the work between barriers, or use fewer barriers or smaller \
                 work-groups",
            ),
            (
                Cause::PrivateMemory,
                Reason::PrivateMemory,
                "for private memory. Index private arrays with constants, so that they fit in \
                 registers",
            ),
            (
                Cause::Pipes,
                Reason::Pipe,
                "for pipes or printf. Use a deeper pipe, or reserve several packets at once",
            ),
        ];
        let waits = waits
            .into_iter()
            .map(|(cause, reason, advice)| self.waiting(cause, reason, advice));
        let others = [
            self.coalescing(),
            self.bank_conflicts(),
            self.idle_lanes(),
            self.atomics(),
            self.occupancy(),
        ];
        others.into_iter().chain(waits).flatten().collect()
    }

    fn coalescing(&self) -> Option<Finding> {
        let (line, wasted) = self.worst(|line| line.wasted_sectors as f64)?;
        let sectors: u64 = self.lines.iter().map(|line| line.counters.sectors).sum();
        let waiting = self.share(&[Reason::GlobalMemory, Reason::GlobalQueue]);
        let traffic = waiting.max(self.utilisation(Resource::L2));
        let text = format!(
            "Accesses touch {:.1} times the sectors that their bytes need. Make neighbouring \
             work-items access neighbouring addresses.",
            ratio(line.counters.sectors, line.counters.ideal_sectors)
        );
        Some(self.finding(
            Cause::Coalescing,
            Some(line),
            traffic * wasted / sectors as f64,
            text,
        ))
    }

    fn bank_conflicts(&self) -> Option<Finding> {
        let (line, wasted) = self.worst(|line| line.wasted_passes as f64)?;
        // A pass holds a compute unit's local memory for a cycle.
        let available = self.result.active_cycles * u64::from(self.result.compute_units_used);
        let text = format!(
            "Local accesses take {:.1} times the passes that they need, since lanes want different \
             words of one bank. Pad the array's rows, or change the index.",
            ratio(line.counters.passes, line.counters.ideal_passes)
        );
        Some(self.finding(
            Cause::BankConflicts,
            Some(line),
            wasted / available as f64,
            text,
        ))
    }

    fn idle_lanes(&self) -> Option<Finding> {
        let warp_size = u64::from(self.gpu.warp_size);
        let active = |line: &Line| {
            ratio(
                line.counters.active_lanes,
                line.counters.executions * warp_size,
            )
        };
        let (line, idle) = self.worst(|line| (1.0 - active(line)) * line.cycles.total() as f64)?;
        let items = self.launched.range.group_items();
        let filled = ratio(items, items.next_multiple_of(warp_size));
        let advice = match filled < 0.8 {
            true => format!("Make the work-group size a multiple of {warp_size}"),
            false => "Give the lanes of a warp the same branches and similar trip counts".into(),
        };
        let text = format!(
            "On average {:.1} of {warp_size} lanes are active. {advice}.",
            active(line) * warp_size as f64
        );
        let share = idle / self.result.warp_cycles.total() as f64;
        Some(self.finding(
            Cause::IdleLanes,
            Some(line),
            share.min(1.0 - self.utilisation(Resource::Dram)),
            text,
        ))
    }

    fn atomics(&self) -> Option<Finding> {
        let (line, cycles) = self.worst(|line| line.atomic_cycles as f64)?;
        let text = "Atomics on one address, sector or bank are served one after another. Combine \
                    values in the work-group first, or spread them over more addresses.";
        let counters = &self.result.counters;
        let available = self.result.active_cycles * u64::from(self.result.compute_units_used);
        let share = (cycles / self.result.warp_cycles.total() as f64)
            .max(ratio(counters.local_atomic_passes, available));
        // Warps do not wait for an atomic whose result is unused, but the launch does.
        let draining = match counters.global_atomics {
            0 => 0.0,
            _ => 1.0 - self.resident_share(),
        };
        let share = share
            .max(draining)
            .min(1.0 - self.utilisation(Resource::Dram));
        Some(self.finding(Cause::Atomics, Some(line), share, text.into()))
    }

    fn waiting(&self, cause: Cause, reason: Reason, advice: &str) -> Option<Finding> {
        let (line, _) = self.worst(|line| line.cycles[reason] as f64)?;
        let share = self.share(&[reason]);
        let text = format!(
            "Warps spend {} of their cycles waiting {advice}.",
            percent(share)
        );
        Some(self.finding(cause, Some(line), share.min(1.0 - self.busy), text))
    }

    fn occupancy(&self) -> Option<Finding> {
        let occupancy = &self.result.occupancy;
        let used = self.result.compute_units_used;
        let units = ratio(used.into(), self.gpu.compute_units.into());
        if units <= 0.6 {
            let text = format!(
                "Only {used} of {} compute units get a work-group. Launch more work-groups, or \
                 smaller ones.",
                self.gpu.compute_units
            );
            let shared = self
                .utilisation(Resource::Dram)
                .max(self.utilisation(Resource::L2));
            return Some(self.finding(Cause::LaunchSize, None, 1.0 - units.max(shared), text));
        }
        let filled = occupancy.percent / 100.0;
        if self.busy >= SATURATED || filled > 0.6 {
            return None;
        }
        let (cause, advice) = match occupancy.limit {
            Limit::LaunchSize => (Cause::LaunchSize, "Launch more work-groups"),
            Limit::Registers => (Cause::Occupancy, "Keep fewer values alive at once"),
            Limit::LocalMemory => (Cause::Occupancy, "Use less local memory for each work-item"),
            _ => (Cause::Occupancy, "Change the work-group size"),
        };
        let text = format!(
            "With {} on a compute unit, too few warps are left to run while others wait. The limit \
             is {}. {advice}.",
            counted(
                (occupancy.groups * occupancy.warps_per_group).into(),
                "warp"
            ),
            occupancy.limit
        );
        Some(self.finding(cause, None, 1.0 - filled.max(self.busy), text))
    }

    /// The line with the highest cost, and the cost of all lines.
    fn worst(&self, cost: impl Fn(&Line) -> f64) -> Option<(&Line, f64)> {
        let costly = self.lines.iter().filter(|line| cost(line) > 0.0);
        let worst = costly.clone().max_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        Some((worst, costly.map(&cost).sum()))
    }

    /// How full the warp slots that the launch can use were, over all its active cycles.
    fn resident_share(&self) -> f64 {
        let slots = u64::from(self.result.compute_units_used)
            * u64::from(self.result.occupancy.groups * self.result.occupancy.warps_per_group);
        ratio(
            self.result.warp_cycles.total(),
            slots * self.result.active_cycles,
        )
        .min(1.0)
    }

    fn share(&self, reasons: &[Reason]) -> f64 {
        let cycles = &self.result.warp_cycles;
        ratio(
            reasons.iter().map(|&reason| cycles[reason]).sum(),
            cycles.total(),
        )
    }

    fn utilisation(&self, wanted: Resource) -> f64 {
        let mut resources = self.result.utilisation.iter();
        resources
            .find(|(resource, _)| *resource == wanted)
            .map_or(0.0, |&(_, share)| share)
    }

    fn finding(&self, cause: Cause, line: Option<&Line>, share: f64, text: String) -> Finding {
        let location = line.and_then(|line| line.location);
        Finding {
            cause,
            file: location.map(|at| self.launched.module.files[at.file].name.clone()),
            line: location.map(|at| at.line),
            cycles_at_stake: (share.clamp(0.0, 1.0) * self.result.active_cycles as f64) as u64,
            text,
        }
    }
}
