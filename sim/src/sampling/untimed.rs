//! Runs one leg of a gap.

use std::ops::Range;

use warploom_isa::{Untimed, UntimedState};

use super::footprints::{Footprints, Sender};
use super::gap::{Leg, Traffic};
use super::moved::Moved;
use super::stretches::Skip;
use crate::description::Hardware;
use crate::dispatcher::Dispatch;
use crate::ids::PartitionIndex;
use crate::interconnect::Request;
use crate::l2::DramBytes;
use crate::launch::Launch;
use crate::time::Cycle;

/// Gives requests to the L2 of a partition, and returns what they move to and from DRAM.
pub(crate) type WarmL2<'a> = &'a mut dyn FnMut(PartitionIndex, &[Request]) -> DramBytes;

pub(super) struct UntimedLeg {
    /// The number after its last work-group.
    pub end: u64,
    groups: u64,
    plain: Box<dyn Untimed>,
    is_plain_done: bool,
    recorded: Box<dyn Untimed>,
    recorded_groups: u64,
    footprints: Option<Footprints>,
    dram_bytes: DramBytes,
}

impl UntimedLeg {
    /// Takes the next work-groups of a launch away from the dispatcher.
    pub fn take(dispatch: &mut Dispatch, skip: Skip, wave: u64, threads: usize) -> Option<Self> {
        let execution = &dispatch.launch.execution;
        let skippable = execution.skippable()?;
        let cluster_groups = execution.cluster_groups().into();
        let recorded_groups = skip.recorded.next_multiple_of(cluster_groups);
        let (start, end) = (dispatch.next_group(), dispatch.next_group() + skip.groups);
        let untimed = |groups: Range<u64>| skippable.untimed(groups, wave, threads);
        let leg = Self {
            end,
            groups: skip.groups,
            plain: untimed(start..end - recorded_groups),
            is_plain_done: false,
            recorded: untimed(end - recorded_groups..end),
            recorded_groups,
            footprints: None,
            dram_bytes: DramBytes::default(),
        };
        dispatch.skipped += skip.groups;
        Some(leg)
    }

    /// Runs for some tens of milliseconds at most.
    pub fn run(
        &mut self,
        launch: &Launch,
        hardware: &Hardware,
        cycle: Cycle,
        warm_l2: WarmL2,
    ) -> UntimedState {
        if !self.is_plain_done {
            let state = self.plain.run();
            self.is_plain_done = state == UntimedState::Done;
            if !self.is_plain_done || self.recorded_groups == 0 {
                return state;
            }
        }
        let footprints = (self.footprints).get_or_insert_with(|| Footprints::new(hardware));
        let state = self.recorded.run_recorded(&mut |group, records| {
            let sender = Sender {
                launch,
                group,
                cycle,
            };
            footprints.add(sender, records);
        });
        footprints.requests.deliver(|partition, requests| {
            let DramBytes { read, written } = warm_l2(partition, requests);
            self.dram_bytes.read += read;
            self.dram_bytes.written += written;
            requests.clear();
        });
        state
    }

    /// What it has done so far.
    pub fn work(&self, hardware: &Hardware) -> Leg {
        let sectors = self.footprints.as_ref().map_or(0, |it| it.sectors);
        let l2_bytes_a_cycle = f64::from(hardware.l2.slices) * hardware.l2.read_width;
        let DramBytes { read, written } = self.dram_bytes;
        let for_each = |total: f64| total / self.recorded_groups.max(1) as f64;
        Leg {
            groups: self.groups,
            instructions: self.plain.instructions() + self.recorded.instructions(),
            moved: Moved {
                l2: for_each(sectors as f64),
                dram_reads: for_each((read / hardware.l2.sector) as f64),
            },
            traffic: Traffic {
                l2_cycles: for_each((sectors * hardware.l2.sector) as f64 / l2_bytes_a_cycle),
                dram_cycles: for_each(hardware.dram_cycles(read + written)),
                reading_cycles: for_each(hardware.dram_cycles(read)),
            },
        }
    }
}
