//! The L2 of one partition: its slices on each side of the chip, and their misses.

mod misses;
mod mshrs;
mod read_merger;
mod slice;
mod untimed;
mod visit;

use std::ops::Range;

use misses::{Misses, Stall};
use mshrs::Mshrs;
use slice::Slice;
pub(crate) use untimed::DramBytes;
use visit::Visit;

use crate::address::{AddressMap, Divisor, Geometry, Home, LineAddress};
use crate::description::{Hardware, limit};
use crate::dram::{Dram, Served};
use crate::ids::PartitionIndex;
use crate::interconnect::Request;
use crate::outbox::Outbox;
use crate::policy::CounterSink;
use crate::time::Cycle;

pub(crate) struct L2 {
    /// Side after side.
    slices: Vec<Slice>,
    misses: Misses,
    map: AddressMap,
    geometry: Geometry,
    /// The compute units of a group. Without groups, each is one.
    group_units: Divisor,
    latency: u32,
    crossing_latency: u32,
    atomic_latency: u32,
    stores_await_fetches: bool,
    /// What its mechanisms had counted before it was last warmed.
    counted: CounterSink,
}

impl L2 {
    pub fn new(partition: PartitionIndex, hardware: &Hardware, map: AddressMap) -> Self {
        let l2 = &hardware.l2;
        let numbers = (0..map.slices * l2.sides).map(|nth| map.on_chip(partition, nth));
        let mshrs = numbers
            .clone()
            .filter_map(|it| Some(Mshrs::new(limit(l2.mshrs)?, it)));
        Self {
            misses: Misses::new(mshrs.collect(), limit(l2.mshr_merges)),
            slices: numbers.map(|number| Slice::new(hardware, number)).collect(),
            map,
            geometry: Geometry::new(hardware),
            group_units: Divisor::new(match hardware.interconnect.groups {
                0 => 1,
                _ => hardware.units_in_a_group(),
            }),
            latency: hardware.interconnect.latency,
            crossing_latency: l2.crossing_latency,
            atomic_latency: l2.atomic_latency,
            stores_await_fetches: l2.stores_await_fetches,
            counted: CounterSink::new(),
        }
    }

    #[inline]
    pub fn serve(&mut self, request: &Request, dram: &mut Dram, outbox: &mut Outbox) {
        if let Some((effect, lanes)) = request.effect.as_deref() {
            outbox.progress |= effect.serve(*lanes).changed;
        }
        Visit::arrive(self, request, dram, outbox).run();
    }

    #[inline]
    fn apply(&mut self, stall: Option<Stall>) {
        if let Some((slice, until)) = stall {
            self.slices[slice].stall_until(until);
        }
    }

    #[inline]
    fn group_of(&self, request: &Request) -> u32 {
        Divisor::div_rem(request.origin.unit.into(), self.group_units).0
    }

    /// The near slice of a request, and its home.
    #[inline]
    fn slices_of(&self, request: &Request) -> (usize, usize) {
        let side = self.group_of(request) % self.map.sides;
        let home = request.home;
        (self.slice(side, home), self.slice(home.side.into(), home))
    }

    #[inline]
    fn slice(&self, side: u32, home: Home) -> usize {
        (side * self.map.slices + u32::from(home.slice)) as usize
    }

    #[inline]
    fn on_each_side(&self, home: Home) -> impl Iterator<Item = usize> + use<> {
        (home.slice.into()..self.slices.len()).step_by(self.map.slices as usize)
    }

    /// A DRAM transfer has been given the bus.
    #[inline]
    pub fn complete(&mut self, served: Served, outbox: &mut Outbox) {
        let stall = self.misses.complete(served, outbox);
        self.apply(stall);
    }

    #[inline]
    pub fn limits_misses(&self) -> bool {
        self.misses.are_limited()
    }

    pub fn next_waiting_miss(&self) -> Cycle {
        self.misses.next_event()
    }

    pub fn send_waiting_misses(&mut self, now: Cycle, dram: &mut Dram, outbox: &mut Outbox) {
        self.misses.send_waiting(now, dram, outbox);
    }

    /// A fetch matters until its data has reached the farthest reader.
    pub fn retire(&mut self, now: Cycle) {
        self.misses
            .retire(now, self.latency + self.crossing_latency);
    }

    /// Forgets a line on every side.
    pub fn remove(&mut self, line: LineAddress, home: Home) {
        for slice in self.on_each_side(home) {
            let tags = &mut self.slices[slice].tags;
            tags.remove(tags.set_of(home.index), line);
        }
    }

    /// Forgets many lines, by looking at every line that it has.
    pub fn remove_all(&mut self, lines: &Range<LineAddress>) {
        for slice in &mut self.slices {
            slice.tags.remove_all(lines);
        }
    }

    pub fn clear(&mut self) {
        self.slices.iter_mut().for_each(|slice| slice.tags.clear());
    }

    /// Puts a line that a copy has written into its home slice.
    pub fn keep_copied(&mut self, line: LineAddress, home: Home, cycle: Cycle) {
        let slice = self.slice(home.side.into(), home);
        self.slices[slice].keep_copied(line, home.index, cycle);
    }

    /// Puts a line where compute units on every side would have left it.
    pub fn keep_used(&mut self, line: LineAddress, home: Home, cycle: Cycle) {
        for slice in self.on_each_side(home) {
            self.slices[slice].keep_copied(line, home.index, cycle);
        }
    }

    pub fn take_counters(&mut self, sink: &mut CounterSink) {
        for (name, count) in std::mem::take(&mut self.counted) {
            *sink.entry(name).or_default() += count;
        }
        self.slices.iter_mut().for_each(|it| it.take_counters(sink));
    }

    #[inline]
    pub fn preload(&self, request: &Request) {
        let (near, home) = self.slices_of(request);
        let set = self.slices[near].tags.set_of(request.home.index);
        self.slices[near].tags.preload(set);
        self.slices[home].tags.preload(set);
        self.slices[near].preload_merger(request, self.group_of(request) as u16);
    }
}
