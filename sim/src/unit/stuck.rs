//! Whether a compute unit's warps can go on, and what they wait for if not.

use warploom_isa::{InstId, Op, PipeOp};

use super::ComputeUnit;
use super::groups::Group;
use super::warp::WarpIndex;
use crate::{CommandId, Cycle, WaitCause, WarpId};

impl ComputeUnit {
    /// Whether every warp has spun twice since `cycle`, or waits at a barrier for those that have.
    pub(crate) fn is_stuck_since(&self, cycle: Cycle) -> bool {
        let is_stuck = |group: &Group| {
            let all_spin = group.live.iter().all(|&warp| self.has_spun(warp, cycle));
            !group.launch.is_stopped() && (all_spin || self.never_opens_barrier(group, cycle))
        };
        self.starts.is_empty() && self.groups.iter().flatten().all(is_stuck)
    }

    fn never_opens_barrier(&self, group: &Group, since: Cycle) -> bool {
        let since = since.max(group.released_at);
        let is_held = |warp| group.waiting.contains(warp) || self.has_spun(*warp, since);
        group.live.iter().all(is_held)
    }

    fn has_spun(&self, warp: WarpIndex, since: Cycle) -> bool {
        self.warps[usize::from(warp)].has_spun_since(since)
    }

    /// Each resident warp, with where and for what it waits if it is stuck.
    pub(crate) fn resident_warps(
        &self,
    ) -> impl Iterator<Item = (CommandId, WarpId, InstId, WaitCause)> {
        self.groups.iter().flatten().flat_map(move |group| {
            let is_held = self.never_opens_barrier(group, 0);
            group.live.iter().map(move |index| {
                let warp = &self.warps[usize::from(*index)];
                let insts = &group.launch.execution.kernel().insts;
                let (inst, cause) = match warp.last_poll.map(|inst| (inst, insts[inst].op)) {
                    _ if is_held && group.waiting.contains(index) => {
                        (warp.step.inst, WaitCause::Barrier)
                    }
                    Some((inst, Op::Pipe(PipeOp::Write | PipeOp::ReserveWrite, _))) => {
                        (inst, WaitCause::FullPipe)
                    }
                    Some((inst, Op::Pipe(..))) => (inst, WaitCause::EmptyPipe),
                    Some((inst, _)) => (inst, WaitCause::Memory),
                    None => (warp.step.inst, WaitCause::Loop),
                };
                let id = WarpId {
                    unit: self.index,
                    group: group.place.group,
                    warp: warp.number,
                };
                (group.launch.id, id, inst, cause)
            })
        })
    }
}
