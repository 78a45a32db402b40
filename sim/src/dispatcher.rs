//! Places work-groups on compute units that have room for them.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Cycle;
use crate::description::Hardware;
use crate::launch::{Launch, LaunchSlot};
use crate::policy::DispatchPolicy;
use crate::policy::dispatch::Vacancies;
use crate::results::tally::Busy;
use crate::time::{NEVER, Port, Tick, fractional_ticks};

/// Tells a compute unit to start a work-group.
pub(crate) struct GroupStart {
    pub cycle: Cycle,
    pub launch: Arc<Launch>,
    pub group: u64,
}

/// Tells the dispatcher that a work-group has ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupEnd {
    pub cycle: Cycle,
    pub unit: u32,
    pub launch: LaunchSlot,
}

/// Work-groups, warps, registers and bytes of local memory.
type Footprint = [u64; 4];

/// The dispatcher's view of a launch.
pub(crate) struct Dispatch {
    pub launch: Arc<Launch>,
    pub placed: u64,
    pub ended: u64,
    pub first_start: Option<Cycle>,
    pub last_end: Cycle,
    pub busy: Busy,
    pub units_used: u32,
    groups: u64,
    /// When its first work-group can be placed.
    ready_at: Cycle,
    footprint: Footprint,
    /// The most work-groups for one compute unit.
    most_resident: u32,
    shares: Vec<Share>,
    /// The compute units with room for it, in rising order.
    vacancies: Vec<u32>,
}

/// What a launch has on one compute unit.
#[derive(Clone, Copy, Default)]
struct Share {
    groups: u32,
    /// When it last came to have any.
    since: Option<Cycle>,
}

impl Dispatch {
    pub fn unplaced(&self) -> u64 {
        if self.launch.is_stopped() {
            0
        } else {
            self.groups - self.placed
        }
    }

    pub fn is_done(&self) -> bool {
        self.unplaced() == 0 && self.ended == self.placed
    }

    fn next_placement(&self) -> Cycle {
        if self.unplaced() == 0 || self.vacancies.is_empty() {
            NEVER
        } else {
            self.ready_at
        }
    }
}

pub(crate) struct Dispatcher {
    /// Oldest first, which is their priority.
    pub launches: Vec<Dispatch>,
    policy: DispatchPolicy,
    interval: Tick,
    latency: Cycle,
    port: Port,
    /// The latest cycle that it has dealt with.
    clock: Cycle,
    next_unit: u32,
    free: Vec<Footprint>,
    load: Vec<u32>,
    /// In order of time.
    ends: VecDeque<GroupEnd>,
}

impl Dispatcher {
    pub fn new(hardware: &Hardware) -> Self {
        let unit = &hardware.compute_unit;
        let units = hardware.compute_units as usize;
        let capacity = [
            unit.work_groups.into(),
            unit.warps.into(),
            unit.registers.into(),
            hardware.local_memory.size,
        ];
        Self {
            launches: Vec::new(),
            policy: hardware.dispatch.policy,
            interval: fractional_ticks(hardware.dispatch.interval),
            latency: hardware.dispatch.latency.into(),
            port: Port::default(),
            clock: 0,
            next_unit: 0,
            free: vec![capacity; units],
            load: vec![0; units],
            ends: VecDeque::new(),
        }
    }

    pub fn add(&mut self, launch: Arc<Launch>, ready_at: Cycle, warp_size: u32) {
        let occupancy = &launch.occupancy;
        let warps = u64::from(occupancy.warps_per_group);
        let registers = warps * u64::from(occupancy.registers_per_lane * warp_size);
        let footprint = [1, warps, registers, occupancy.local_bytes];
        let mut vacancies: Vec<_> = (0..self.free.len() as u32).collect();
        if self.launches.is_empty() {
            self.next_unit = 0;
        } else {
            vacancies.retain(|&unit| fits(footprint, self.free[unit as usize]));
        }
        self.launches.push(Dispatch {
            placed: 0,
            ended: 0,
            first_start: None,
            last_end: ready_at,
            busy: Busy::default(),
            units_used: 0,
            groups: launch.execution.range().groups(),
            ready_at,
            footprint,
            most_resident: occupancy.most_groups(),
            shares: vec![Share::default(); self.free.len()],
            vacancies,
            launch,
        });
    }

    pub fn next_event(&self) -> Cycle {
        self.next_placement()
            .min(self.ends.front().map_or(NEVER, |end| end.cycle))
    }

    /// Takes in the work-groups that have ended, and places others up to `until`.
    pub fn advance(
        &mut self,
        ends: &mut Vec<GroupEnd>,
        until: Cycle,
        mut start: impl FnMut(u32, GroupStart),
    ) {
        self.ends.extend(ends.drain(..));
        self.ends.make_contiguous().sort_unstable();
        loop {
            let placement = self.next_placement();
            if let Some(end) = self
                .ends
                .pop_front_if(|end| end.cycle <= placement && end.cycle < until)
            {
                self.release(end);
            } else if let Some((unit, group)) =
                (placement < until).then(|| self.place(placement)).flatten()
            {
                start(unit, group);
            } else {
                return;
            }
        }
    }

    fn next_placement(&self) -> Cycle {
        let earliest = self
            .launches
            .iter()
            .map(Dispatch::next_placement)
            .min()
            .unwrap_or(NEVER);
        earliest.max(self.port.free_at()).max(self.clock)
    }

    fn place(&mut self, cycle: Cycle) -> Option<(u32, GroupStart)> {
        let dispatch = self
            .launches
            .iter_mut()
            .find(|it| it.next_placement() <= cycle)?;
        let unit = self.policy.place(&Vacancies {
            units: &dispatch.vacancies,
            load: &self.load,
            next: self.next_unit,
        })?;
        self.port.reserve(cycle, self.interval);
        (self.clock, self.next_unit) = (cycle, unit + 1);
        let start = GroupStart {
            cycle: cycle + self.latency,
            launch: Arc::clone(&dispatch.launch),
            group: dispatch.placed,
        };
        dispatch.placed += 1;
        dispatch.busy.dispatcher += self.interval;
        dispatch.first_start.get_or_insert(start.cycle);
        let share = &mut dispatch.shares[unit as usize];
        dispatch.units_used += u32::from(share.since.is_none());
        if share.groups == 0 {
            share.since = Some(start.cycle);
        }
        share.groups += 1;
        self.load[unit as usize] += 1;
        self.free[unit as usize]
            .iter_mut()
            .zip(dispatch.footprint)
            .for_each(|(free, need)| *free -= need);
        self.update_vacancies(unit);
        Some((unit, start))
    }

    fn release(
        &mut self,
        GroupEnd {
            cycle,
            unit,
            launch,
        }: GroupEnd,
    ) {
        let Some(dispatch) = self.launches.iter_mut().find(|it| it.launch.slot == launch) else {
            return;
        };
        self.clock = self.clock.max(cycle);
        dispatch.ended += 1;
        dispatch.last_end = cycle;
        let share = &mut dispatch.shares[unit as usize];
        share.groups -= 1;
        if share.groups == 0 {
            dispatch.busy.units += cycle - share.since.unwrap_or(cycle);
        }
        self.load[unit as usize] -= 1;
        self.free[unit as usize]
            .iter_mut()
            .zip(dispatch.footprint)
            .for_each(|(free, need)| *free += need);
        self.update_vacancies(unit);
    }

    fn update_vacancies(&mut self, unit: u32) {
        for dispatch in self.launches.iter_mut().filter(|it| it.placed < it.groups) {
            let has_room = dispatch.shares[unit as usize].groups < dispatch.most_resident
                && fits(dispatch.footprint, self.free[unit as usize]);
            match dispatch.vacancies.binary_search(&unit) {
                Err(position) if has_room => dispatch.vacancies.insert(position, unit),
                Ok(position) if !has_room => _ = dispatch.vacancies.remove(position),
                _ => {}
            }
        }
    }
}

fn fits(need: Footprint, free: Footprint) -> bool {
    need.iter().zip(free).all(|(&need, free)| need <= free)
}
