//! Findings on warps that wait for others, or for the host.

use std::collections::BTreeSet;

use warploom_isa::Op;
use warploom_sim::Reason;

use super::evidence::Evidence;
use super::{Cause, Finding};
use crate::text::{percent, ratio};

impl Evidence<'_> {
    pub fn waiting_findings(&self) -> [Option<Finding>; 4] {
        let barriers = "at barriers. Even out the work between barriers, or use fewer barriers or \
                        smaller work-groups";
        let pipes = "for pipes. Move more in each operation, with larger packets";
        let printf = "for printf. Leave it out of runs that are timed";
        [
            self.waiting(Cause::Barriers, Reason::Barrier, barriers, |_| true),
            self.waiting(Cause::Printf, Reason::Pipe, printf, |op| {
                matches!(op, Op::Printf(_))
            }),
            self.waiting(Cause::Pipes, Reason::Pipe, pipes, |op| {
                matches!(op, Op::Pipe(..))
            })
            .filter(|_| self.refused_share() < 0.5),
            self.refusals(),
        ]
    }

    fn waiting(
        &self,
        cause: Cause,
        reason: Reason,
        advice: &str,
        chosen: fn(Op) -> bool,
    ) -> Option<Finding> {
        let blame =
            self.blame(|inst, own| f64::from(chosen(inst.op)) * own.cycles[reason] as f64)?;
        let waits = self.of_warp_cycles(blame.total);
        let text = format!(
            "Warps spend {} of their cycles waiting {advice}.",
            percent(waits)
        );
        Some(self.finding(cause, blame.location, self.saving(waits, |_| 1.0), text))
    }

    fn refused_share(&self) -> f64 {
        let counters = &self.result.counters;
        ratio(counters.pipe_refusals, counters.pipe_operations)
    }

    /// The time that goes into asking a pipe again. Whatever that keeps busy is no real limit.
    fn refusals(&self) -> Option<Finding> {
        let pipe_lines: BTreeSet<_> = self
            .instructions()
            .filter_map(|(inst, _)| matches!(inst.op, Op::Pipe(..)).then_some(inst.location))
            .collect();
        let blame = self.blame(|inst, own| {
            f64::from(pipe_lines.contains(&inst.location)) * own.cycles.total() as f64
        })?;
        let counters = &self.result.counters;
        let refused = percent(self.refused_share());
        let (cause, text) = match 2 * counters.pipe_write_refusals > counters.pipe_refusals {
            true => (
                Cause::FullPipe,
                format!(
                    "{refused} of pipe operations are refused, most of them writes. Speed up the \
                     kernel that reads; if that finds the pipe empty too, use a deeper pipe."
                ),
            ),
            false => (
                Cause::EmptyPipe,
                format!(
                    "{refused} of pipe operations are refused, most of them reads. Speed up the \
                     kernel that writes; if that finds the pipe full too, use a deeper pipe."
                ),
            ),
        };
        let saving = self.refused_share() * self.of_warp_cycles(blame.total);
        Some(self.finding(cause, blame.location, saving, text))
    }
}
