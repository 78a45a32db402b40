//! The life of a work-group on a compute unit: its start, its barriers and its end.

use std::sync::Arc;

use smallvec::SmallVec;
use warploom_isa::{Stop, WorkGroup};

use super::ComputeUnit;
use super::fetch::CodeFetch;
use super::warp::{Warp, WarpIndex};
use crate::dispatcher::{GroupEnd, GroupStart};
use crate::engine::Desk;
use crate::launch::Launch;
use crate::time::fractional_ticks;
use crate::{CommandId, Cycle, Detail, EventKind, GroupPlace, GroupTimes, Reason};

pub(super) struct Group {
    pub launch: Arc<Launch>,
    pub work: Box<dyn WorkGroup>,
    pub place: GroupPlace,
    pub start: Cycle,
    /// Whether its start has been told.
    pub is_announced: bool,
    last_exit: Cycle,
    /// Its warps that have not exited.
    pub live: Vec<WarpIndex>,
    /// Those at the barrier, in order of arrival, and when the barrier unit has counted them all.
    pub waiting: Vec<WarpIndex>,
    first_arrival: Cycle,
    counted_at: Cycle,
    /// When a barrier last opened.
    pub released_at: Cycle,
}

impl ComputeUnit {
    pub(super) fn start_groups(&mut self, until: Cycle, desk: &mut Desk) {
        let mut starts = std::mem::take(&mut self.starts);
        let due = starts.partition_point(|start| start.cycle < until);
        starts
            .drain(..due)
            .for_each(|start| self.start_group(start, desk));
        self.starts = starts;
    }

    fn start_group(
        &mut self,
        GroupStart {
            cycle,
            launch,
            group,
        }: GroupStart,
        desk: &mut Desk,
    ) {
        desk.tallies[usize::from(launch.slot)].prepare(&launch);
        desk.progress = true;
        self.greet(&launch);
        let slot = self
            .groups
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.groups.push(None);
                self.groups.len() - 1
            });
        let warps = (launch.execution.range().items_in(group) as u32)
            .div_ceil(self.hardware.warp_size)
            .max(1);
        let place = GroupPlace {
            group,
            unit: self.index,
            slot: slot as u32,
            warps,
        };

        let live: Vec<_> = (0..warps)
            .map(|number| self.start_warp(&launch, place, number, cycle))
            .collect();
        let work = launch.execution.start(group);
        let (waiting, to_start) = (Vec::new(), live.clone());
        self.groups[slot] = Some(Group {
            launch,
            work,
            place,
            start: cycle,
            is_announced: false,
            last_exit: cycle,
            live,
            waiting,
            first_arrival: 0,
            counted_at: 0,
            released_at: 0,
        });
        if let Some(group) = &mut self.groups[slot] {
            self.watcher.announce(group, &(cycle..cycle));
        }
        to_start
            .into_iter()
            .for_each(|warp| self.proceed(warp, desk));
    }

    /// Starts afresh on a launch's first work-group here: no cache is kept up to date across
    /// launches. A launch that joins another shares its caches.
    fn greet(&mut self, launch: &Launch) {
        let slot = usize::from(launch.slot);
        if self.code.len() <= slot {
            self.code.resize(slot + 1, CodeFetch::default());
        }
        if self.code[slot].launch != Some(launch.id) {
            self.code[slot] = CodeFetch::new(launch.id, &self.hardware);
            self.link.forget_translations();
            if self.groups.iter().all(Option::is_none) {
                self.load_store.empty_caches(launch, &self.hardware);
                self.next_sub_core = 0;
            }
        }
    }

    fn start_warp(
        &mut self,
        launch: &Launch,
        place: GroupPlace,
        number: u32,
        earliest: Cycle,
    ) -> WarpIndex {
        let cycle = self.warp_starter.reserve(
            earliest,
            fractional_ticks(self.hardware.dispatch.warp_interval),
        );
        let warp = Warp::new(
            Arc::clone(&launch.program),
            launch.slot,
            place.slot as u16,
            number,
            cycle,
        );
        let index = self
            .free_warps
            .pop()
            .unwrap_or(self.warps.len() as WarpIndex);
        match self.warps.get_mut(usize::from(index)) {
            Some(old) => old.succeed(warp),
            None => self.warps.push(warp),
        }

        let in_turn = (self.next_sub_core..self.sub_cores.len()).chain(0..self.next_sub_core);
        let sub_core = in_turn
            .min_by_key(|&it| self.sub_cores[it].load())
            .unwrap_or(0);
        self.next_sub_core = sub_core + 1;
        let youngest = self.sub_cores[sub_core]
            .youngest()
            .map(|it| self.warps[usize::from(it)].group);
        let starts_group = youngest != Some(place.slot as u16);
        let rank = self.sub_cores[sub_core].add(index, starts_group, |warp, rank| {
            self.warps[usize::from(warp)].rank = rank
        });
        let warp = &mut self.warps[usize::from(index)];
        warp.sub_core = sub_core as u8;
        warp.rank = rank;
        warp.is_watched = launch.watches_warps_of(self.index);
        index
    }

    /// A warp has issued a barrier. It is counted behind its earlier accesses.
    pub(super) fn arrive(&mut self, index: WarpIndex, desk: &mut Desk) {
        let warp = &self.warps[usize::from(index)];
        let Some(group) = &mut self.groups[usize::from(warp.group)] else {
            return;
        };
        let issued = warp.charged_until.saturating_sub(1);
        let drained = warp.last_access + Cycle::from(self.hardware.compute_unit.drain_latency);
        self.barrier_unit.reserve(
            issued.max(drained),
            fractional_ticks(self.hardware.compute_unit.barrier_interval),
        );
        group.counted_at = group.counted_at.max(self.barrier_unit.free_at());
        if group.waiting.is_empty() {
            group.first_arrival = issued;
        }
        group.waiting.push(index);
        desk.tallies[usize::from(warp.launch)].counters.barriers += 1;
        self.release_if_complete(warp.group, desk);
    }

    pub(super) fn exit(&mut self, index: WarpIndex, desk: &mut Desk) {
        let warp = &mut self.warps[usize::from(index)];
        let slot = warp.group;
        let drained = warp.last_access + Cycle::from(self.hardware.compute_unit.exit_latency);
        warp.generation = warp.generation.wrapping_add(1);
        warp.records.clear();
        self.sub_cores[usize::from(warp.sub_core)].remove(warp.rank);
        self.free_warps.push(index);
        desk.progress = true;
        let Some(group) = &mut self.groups[usize::from(slot)] else {
            return;
        };
        group.live.retain(|&other| other != index);
        group.last_exit = group.last_exit.max(warp.charged_until).max(drained);
        group.counted_at = group.counted_at.max(warp.charged_until.saturating_sub(1));
        match self.groups[usize::from(slot)].take_if(|group| group.live.is_empty()) {
            None => self.release_if_complete(slot, desk),
            Some(mut group) => {
                let life = group.start..group.last_exit;
                let end = life.end - group.launch.start;
                let times = GroupTimes::of_one(group.place.group, life.end - life.start, end);
                desk.tallies[usize::from(group.launch.slot)]
                    .groups
                    .add(times);
                self.watcher.announce(&mut group, &life);
                let Group {
                    launch,
                    place,
                    last_exit,
                    ..
                } = group;
                launch.tell(
                    &mut self.watcher.events,
                    Detail::Groups,
                    life,
                    EventKind::GroupEnded(place),
                );
                desk.group_ends.push(GroupEnd {
                    cycle: last_exit,
                    unit: self.index,
                    launch: launch.slot,
                });
            }
        }
    }

    fn release_if_complete(&mut self, slot: u16, desk: &mut Desk) {
        let Some(group) = &mut self.groups[usize::from(slot)] else {
            return;
        };
        let Some(&last) = group
            .waiting
            .last()
            .filter(|_| group.waiting.len() == group.live.len())
        else {
            return;
        };
        let release = group.counted_at + Cycle::from(self.hardware.compute_unit.barrier_latency);
        group.released_at = release;
        let cycles = group.first_arrival..release;
        let waiting: SmallVec<[WarpIndex; 32]> = group.waiting.drain(..).collect();
        let Warp {
            is_watched, step, ..
        } = self.warps[usize::from(last)];
        if is_watched {
            self.tell(last, Detail::Warps, cycles, |last| EventKind::Barrier {
                last,
                inst: step.inst,
            });
        }
        for index in waiting {
            let warp = &mut self.warps[usize::from(index)];
            let barrier = warp.step.inst;
            warp.stop = Stop::Budget;
            self.charge(index, release, Reason::Barrier, barrier, desk);
            self.proceed(index, desk);
        }
    }

    /// The resident warps of a launch.
    pub(crate) fn warps_of(&self, launch: CommandId) -> u32 {
        let own = self
            .groups
            .iter()
            .flatten()
            .filter(|group| group.launch.id == launch);
        own.map(|group| group.live.len() as u32).sum()
    }
}
