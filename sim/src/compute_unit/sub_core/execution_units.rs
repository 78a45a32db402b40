//! The execution units of a sub-core, and its two queues to the load-store unit.

use std::hint::select_unpredictable;

use enum_map::EnumMap;

use crate::compute_unit::load_store::AccessQueue;
use crate::description::{Hardware, Unit};
use crate::host_cache::{preload, preload_all};
use crate::machine::{Action, MicroOp};
use crate::time::Cycle;
use crate::warp_set::{Rank, WarpSet};

pub(super) struct ExecutionUnits {
    /// For each unit: the warps whose next operation needs it, when it can take one, since when it
    /// has been busy without a pause, and for how long an operation holds it.
    wanted_by: EnumMap<Unit, WarpSet>,
    free_at: EnumMap<Unit, Cycle>,
    busy_since: EnumMap<Unit, Cycle>,
    intervals: EnumMap<Unit, u8>,
    wide_holds_fp32: bool,
    local_queue: AccessQueue,
    global_queue: AccessQueue,
    /// When the global queue has room, were the miss queue not holding it up.
    global_room_at: Cycle,
}

impl ExecutionUnits {
    pub fn new(hardware: &Hardware) -> Self {
        Self {
            wanted_by: EnumMap::default(),
            free_at: EnumMap::default(),
            busy_since: EnumMap::default(),
            intervals: EnumMap::from_fn(|unit| hardware.interval(unit) as u8),
            wide_holds_fp32: hardware.units.wide_holds_fp32,
            local_queue: AccessQueue::new(hardware.compute_unit.memory_queue),
            global_queue: AccessQueue::new(hardware.compute_unit.memory_queue),
            global_room_at: Cycle::FIRST,
        }
    }

    #[inline]
    pub fn want(&mut self, unit: Unit, rank: Rank) {
        self.wanted_by[unit] |= WarpSet::only(rank);
    }

    #[inline]
    pub fn wanting(&self, unit: Unit) -> WarpSet {
        self.wanted_by[unit]
    }

    /// The unit is not free before this cycle, whatever happens elsewhere.
    #[inline]
    pub fn surely_busy_until(&self, unit: Unit) -> Cycle {
        select_unpredictable(unit == Unit::Global, Cycle::FIRST, self.free_at[unit])
    }

    /// The warps whose unit is not free `now`.
    #[inline]
    pub fn held(&self, now: Cycle) -> WarpSet {
        let units = self.wanted_by.values().zip(self.free_at.values());
        let can_be_busy = units.take(Unit::Control as usize);
        WarpSet(can_be_busy.fold(0, |held, (warps, &free_at)| {
            held | warps.0 & u64::from(free_at > now).wrapping_neg()
        }))
    }

    /// When a unit that one of these warps wants is first free.
    #[inline]
    pub fn first_free_for(&self, warps: WarpSet) -> Cycle {
        let units = self.wanted_by.values().zip(self.free_at.values());
        let free_at = units.map(|(&wanting, &free_at)| {
            select_unpredictable((wanting & warps).is_empty(), Cycle::NEVER, free_at)
        });
        free_at.fold(Cycle::NEVER, Cycle::min)
    }

    /// Gives a warp its unit `now`. Returns for how many cycles, up to when the unit became free, it
    /// had been busy without a pause since the warp was ready.
    #[inline]
    pub fn occupy(&mut self, op: MicroOp, rank: Rank, ready_since: Cycle, now: Cycle) -> u64 {
        let (unit, is_wide) = (op.unit, op.action == Action::WideCompute);
        let (free_at, busy_since) = (self.free_at[unit], self.busy_since[unit]);
        let interval = u64::from(self.intervals[unit]) << u32::from(is_wide);
        let is_queue = matches!(unit, Unit::Memory | Unit::Global | Unit::Tensor);
        // A unit that takes an operation in every cycle is never what a warp waits for.
        let had_pause = now > free_at + 1 || (interval == 1 && !is_queue);
        let busy_anew = now + u64::from(interval == 1);
        self.busy_since[unit] = select_unpredictable(had_pause, busy_anew, busy_since);
        self.wanted_by[unit] -= WarpSet::only(rank);
        self.free_at[unit] = now + interval;
        if is_wide && self.wide_holds_fp32 {
            self.busy_since[Unit::Fp32] = now;
            self.free_at[Unit::Fp32] = self.free_at[Unit::Fp32].max(now + interval);
        }
        if op.register_cycles > 0 {
            self.hold_arithmetic(now, now + 1 + u64::from(op.register_cycles));
        }
        free_at.since(ready_since.max(busy_since))
    }

    #[inline]
    fn hold_arithmetic(&mut self, now: Cycle, until: Cycle) {
        for unit in [Unit::Fp32, Unit::Integer, Unit::Multiply] {
            let (free_at, busy_since) = (self.free_at[unit], self.busy_since[unit]);
            self.busy_since[unit] = select_unpredictable(free_at > now, busy_since, now + 1);
            self.free_at[unit] = free_at.max(until);
        }
    }

    /// Keeps the operation that has just taken `unit` in that unit's queue until `leaves_at`.
    #[inline]
    pub fn enqueue(&mut self, unit: Unit, leaves_at: Cycle) {
        let queue = match unit {
            Unit::Global => &mut self.global_queue,
            _ => &mut self.local_queue,
        };
        let free_at = &mut self.free_at[unit];
        match queue.push(leaves_at) {
            room_at if room_at > *free_at => *free_at = room_at,
            _ if self.intervals[unit] == 1 => self.busy_since[unit] = *free_at,
            _ => {}
        }
        if unit == Unit::Global {
            self.global_room_at = *free_at;
        }
    }

    /// Takes no product before `cycle`, after the one that has just issued.
    pub fn hold_products_until(&mut self, cycle: Cycle) {
        match &mut self.free_at[Unit::Tensor] {
            free_at if cycle > *free_at => *free_at = cycle,
            free_at => self.busy_since[Unit::Tensor] = *free_at,
        }
    }

    /// Takes no global access before `cycle`, in place of any earlier such order. Returns when it
    /// takes the next.
    #[inline]
    pub fn hold_global_until(&mut self, cycle: Cycle) -> Cycle {
        self.free_at[Unit::Global] = self.global_room_at.max(cycle);
        self.free_at[Unit::Global]
    }

    pub fn rerank(&mut self, new_rank: impl Fn(Rank) -> Rank) {
        for warps in self.wanted_by.values_mut() {
            *warps = warps.iter().map(&new_rank).collect();
        }
    }

    #[inline]
    pub fn preload(&self) {
        preload_all(self.wanted_by.as_slice());
        preload_all(self.free_at.as_slice());
        preload_all(self.busy_since.as_slice());
        preload(&self.local_queue);
        preload(&self.global_queue);
    }
}
