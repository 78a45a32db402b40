//! The sub-cores of a compute unit, and which of them gets a new warp.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntityRef, PrimaryMap};
use warploom_isa::LaneMask;

use super::sub_core::SubCore;
use super::warp_slots::WarpSlots;
use crate::description::Hardware;
use crate::ids::{SubCoreIndex, UnitIndex, WarpIndex};
use crate::time::Cycle;

pub(super) struct SubCores {
    all: PrimaryMap<SubCoreIndex, SubCore>,
    /// Where the next warp goes if no other sub-core has fewer.
    next: usize,
}

impl SubCores {
    pub fn new(unit: UnitIndex, hardware: &Hardware) -> Self {
        let indices = (0..hardware.compute_unit.sub_cores as usize).map(SubCoreIndex::new);
        Self {
            all: indices.map(|it| SubCore::new(unit, it, hardware)).collect(),
            next: 0,
        }
    }

    /// Those that have an event in this cycle or before. A mask spares the host a guess for each.
    #[inline]
    pub fn due_by(&self, cycle: Cycle) -> impl Iterator<Item = SubCoreIndex> + use<> {
        let are_due = self.all.values().rev().map(|it| it.next_event <= cycle);
        let mask = are_due.fold(0, |mask, is_due| mask << 1 | u64::from(is_due));
        LaneMask(mask).iter().map(SubCoreIndex::new)
    }

    pub fn start_from_first(&mut self) {
        self.next = 0;
    }

    /// Gives a new warp to the sub-core with the fewest.
    pub fn assign(&mut self, index: WarpIndex, warps: &mut WarpSlots) {
        let in_turn = (self.next..self.all.len()).chain(0..self.next);
        let emptiest = in_turn
            .map(SubCoreIndex::new)
            .min_by_key(|&it| self.all[it].load());
        let chosen = emptiest.unwrap_or_default();
        self.next = chosen.index() + 1;

        let sub_core = &mut self.all[chosen];
        let starts_group =
            sub_core.youngest().map(|it| warps[it].group) != Some(warps[index].group);
        let rank = sub_core.add(index, starts_group, |warp, rank| warps[warp].rank = rank);
        (warps[index].sub_core, warps[index].rank) = (chosen, rank);
    }

    #[inline]
    pub fn next_event(&self) -> Cycle {
        let events = self.all.values().map(|sub_core| sub_core.next_event);
        events.fold(Cycle::NEVER, Cycle::min)
    }

    #[inline]
    pub fn hold_global_until(&mut self, cycle: Cycle) {
        for sub_core in self.all.values_mut() {
            sub_core.hold_global_until(cycle);
        }
    }

    #[inline]
    pub fn preload(&self) {
        self.all.values().for_each(SubCore::preload);
    }
}

impl Index<SubCoreIndex> for SubCores {
    type Output = SubCore;

    #[inline]
    fn index(&self, index: SubCoreIndex) -> &SubCore {
        &self.all[index]
    }
}

impl IndexMut<SubCoreIndex> for SubCores {
    #[inline]
    fn index_mut(&mut self, index: SubCoreIndex) -> &mut SubCore {
        &mut self.all[index]
    }
}
