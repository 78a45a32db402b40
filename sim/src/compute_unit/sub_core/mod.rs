//! A sub-core: which of its warps can issue when, and which one does.
//!
//! Warps are bits of a mask, ranked by age. A waiting warp sits in a timing wheel, so a cycle costs
//! the same for any number of warps.

mod execution_units;
mod timers;

use std::hint::select_unpredictable;

use execution_units::ExecutionUnits;
use timers::Timers;

use crate::Resource;
use crate::description::{Hardware, Unit};
use crate::host_cache::preload;
use crate::ids::{SubCoreIndex, UnitIndex, WarpIndex};
use crate::machine::MicroOp;
use crate::policy::scheduler::{self, Candidates};
use crate::results::usage::{Meter, Usage};
use crate::time::{Cycle, Ticks};
use crate::warp_set::{RANKS, Rank, WarpSet};

/// Why a warp that was ready did not issue sooner. In its other cycles, another warp did.
#[derive(Clone, Copy)]
pub(super) struct IssueWait {
    /// Cycles in which its unit was busy.
    pub held: u64,
    /// Cycles in which the scheduler let no warp issue.
    pub throttled: u64,
}

#[repr(C)]
pub(super) struct SubCore {
    /// The next cycle in which anything can happen here.
    pub next_event: Cycle,
    /// Warps that wait for nothing but their unit and their turn.
    ready: WarpSet,
    /// Warps that let the others go first, until a cycle in which only they can issue.
    yielded: WarpSet,
    /// Warps with an entry in `throttled_cycles`.
    throttled: WarpSet,
    resident: WarpSet,
    group_starts: WarpSet,
    /// How many operations it has issued.
    issues: u32,
    /// The warp that issued last, and the one that last did against the scheduler's will.
    last: Rank,
    last_forced: Rank,
    index: SubCoreIndex,
    meter: Meter,
    units: ExecutionUnits,
    slots: [WarpIndex; RANKS],
    /// What `issues` was when each warp was last woken.
    issues_at_wake: [u32; RANKS],
    timers: Timers,
    throttled_cycles: [u64; RANKS],
}

impl SubCore {
    pub fn new(unit: UnitIndex, index: SubCoreIndex, hardware: &Hardware) -> Self {
        let on_chip = unit.index() * hardware.compute_unit.sub_cores as usize + index.index();
        Self {
            next_event: Cycle::NEVER,
            ready: WarpSet::NONE,
            yielded: WarpSet::NONE,
            throttled: WarpSet::NONE,
            resident: WarpSet::NONE,
            group_starts: WarpSet::NONE,
            issues: 0,
            last: Rank::default(),
            last_forced: Rank::default(),
            index,
            meter: Meter::new(Resource::Issue, on_chip),
            units: ExecutionUnits::new(hardware),
            slots: [WarpIndex::default(); RANKS],
            issues_at_wake: [0; RANKS],
            timers: Timers::new(),
            throttled_cycles: [0; RANKS],
        }
    }

    pub fn load(&self) -> u32 {
        self.resident.count()
    }

    pub fn youngest(&self) -> Option<WarpIndex> {
        Some(self.slots[self.resident.youngest()?.index()])
    }

    /// Adds the youngest warp. When the ranks run out, it closes their gaps and reports the
    /// changes.
    pub fn add(
        &mut self,
        warp: WarpIndex,
        starts_group: bool,
        rerank: impl FnMut(WarpIndex, Rank),
    ) -> Rank {
        if self.resident.contains(Rank(RANKS as u8 - 1)) {
            self.close_gaps(rerank);
        }
        let rank = Rank(self.resident.youngest().map_or(0, |it| it.0 + 1));
        self.resident |= WarpSet::only(rank);
        self.group_starts = self.group_starts & WarpSet::older_than(rank);
        if starts_group {
            self.group_starts |= WarpSet::only(rank);
        }
        self.slots[rank.index()] = warp;
        rank
    }

    /// Removes a warp that has not been woken since it last issued.
    pub fn remove(&mut self, rank: Rank) {
        self.resident -= WarpSet::only(rank);
        self.yielded -= WarpSet::only(rank);
    }

    /// Puts a warp behind the others. Whatever the scheduler, warps that poll then cannot starve
    /// the one that they wait for.
    pub fn yield_turn(&mut self, rank: Rank) {
        self.yielded |= WarpSet::only(rank);
    }

    /// Makes a warp a candidate for `unit` from a later cycle on.
    #[inline]
    pub fn wake(&mut self, rank: Rank, unit: Unit, cycle: Cycle) {
        self.units.want(unit, rank);
        self.issues_at_wake[rank.index()] = self.issues;
        let cycle = cycle.max(self.units.surely_busy_until(unit));
        self.timers.set(rank, cycle);
        self.next_event = self.next_event.min(cycle);
    }

    /// The warp that issues in this cycle, if any does. It must be called in every `next_event`,
    /// and followed by `occupy` if it selects one.
    #[inline]
    pub fn select(&mut self, now: Cycle, scheduler: &mut scheduler::Selected) -> Option<WarpIndex> {
        self.ready |= self.timers.advance(now);
        let ready = self.ready - self.units.held(now);
        if ready.is_empty() {
            self.next_event = self
                .units
                .first_free_for(self.ready)
                .min(self.timers.next());
            return None;
        }
        if (ready - self.yielded).is_empty() {
            self.yielded -= ready;
        }
        let picked = scheduler.pick(Candidates {
            cycle: now,
            sub_core: self.index,
            ready: ready - self.yielded,
            resident: self.resident,
            accessing: self.units.wanting(Unit::Global),
            group_starts: self.group_starts,
            last: self.last,
            slots: &self.slots,
        });
        let rank = picked.or_else(|| self.throttle(ready, now))?;
        debug_assert!(
            ready.contains(rank),
            "the scheduler picked a warp that is not ready"
        );
        self.last = rank;
        self.ready -= WarpSet::only(rank);
        Some(self.slots[rank.index()])
    }

    /// Gives the selected warp its unit.
    #[inline]
    pub fn occupy(&mut self, op: MicroOp, ready_since: Cycle, now: Cycle) -> IssueWait {
        let rank = self.last;
        let unit_was_busy = self.units.occupy(op, rank, ready_since, now);
        // Those that want the same unit have to wait for it.
        let free_at = self.units.surely_busy_until(op.unit).max(now + 1);
        let any_other = !(self.ready - self.units.wanting(op.unit)).is_empty();
        let ready_at = select_unpredictable(any_other, now + 1, free_at);
        let ready_at = select_unpredictable(self.ready.is_empty(), Cycle::NEVER, ready_at);
        self.next_event = ready_at.min(self.timers.next());
        // A warp can have been passed over only in the cycles in which another issued.
        let others = self.issues.wrapping_sub(self.issues_at_wake[rank.index()]);
        self.issues = self.issues.wrapping_add(1);
        let surely_held = now.since(ready_since.after(others));
        if !self.throttled.contains(rank) {
            let (held, throttled) = (unit_was_busy.max(surely_held), 0);
            return IssueWait { held, throttled };
        }
        self.throttled -= WarpSet::only(rank);
        let throttled = std::mem::take(&mut self.throttled_cycles[rank.index()]);
        let held = unit_was_busy.max(surely_held.saturating_sub(throttled));
        let held = held.min(now - ready_since - throttled);
        IssueWait { held, throttled }
    }

    /// Counts the issue slots that a warp's next span will take.
    #[inline]
    pub fn count_issues(&self, operations: u32, usage: &mut Usage) {
        usage.add(self.meter, Ticks::of(operations));
    }

    /// Keeps the operation that has just taken `unit` in that unit's queue until `leaves_at`.
    #[inline]
    pub fn enqueue(&mut self, unit: Unit, leaves_at: Cycle) {
        self.units.enqueue(unit, leaves_at);
    }

    pub fn hold_products_until(&mut self, cycle: Cycle) {
        self.units.hold_products_until(cycle);
    }

    /// Lets no global access issue before `cycle`, in place of any earlier such order.
    #[inline]
    pub fn hold_global_until(&mut self, cycle: Cycle) {
        let free_at = self.units.hold_global_until(cycle);
        if !(self.ready & self.units.wanting(Unit::Global)).is_empty() {
            self.next_event = self.next_event.min(free_at.max(self.timers.clock + 1));
        }
    }

    #[inline]
    pub fn preload(&self) {
        preload(self);
        self.units.preload();
        preload(&self.slots);
        preload(&self.issues_at_wake);
        self.timers.preload();
    }

    /// The scheduler wants no warp to issue. One does all the same if another has yielded to it,
    /// since that may be polling for what it will do.
    #[cold]
    fn throttle(&mut self, ready: WarpSet, now: Cycle) -> Option<Rank> {
        let offered = ready - self.yielded;
        if offered != ready {
            self.yielded -= ready;
            self.last_forced = offered.next_after(self.last_forced)?;
            return Some(self.last_forced);
        }
        self.throttled |= ready;
        for rank in ready.iter() {
            self.throttled_cycles[rank.index()] += 1;
        }
        self.next_event = now + 1;
        None
    }

    #[cold]
    fn close_gaps(&mut self, mut rerank: impl FnMut(WarpIndex, Rank)) {
        let resident = self.resident;
        let new_rank = |old| Rank((resident & WarpSet::older_than(old)).count() as u8);
        for warps in [
            &mut self.ready,
            &mut self.throttled,
            &mut self.resident,
            &mut self.group_starts,
        ] {
            *warps = warps.iter().map(new_rank).collect();
        }
        self.yielded = WarpSet::NONE;
        self.units.rerank(new_rank);
        self.timers.rerank(new_rank);
        self.last = new_rank(self.last);
        for (new, old) in resident.iter().map(Rank::index).enumerate() {
            self.slots[new] = self.slots[old];
            self.issues_at_wake[new] = self.issues_at_wake[old];
            self.throttled_cycles.swap(new, old);
            rerank(self.slots[new], Rank(new as u8));
        }
    }
}
