//! A part of the memory system that shares nothing with the others: L2 slices on every side of the
//! chip, and the DRAM channels behind them.

mod lines;
mod requests;

use std::ops::Range;

use smallvec::SmallVec;

use super::address_map::{AddressMap, Geometry, Home};
use super::cache::Cache;
use super::dram::Channel;
use super::in_flight::InFlight;
use super::{LineNumber, Request, RequestKind, Response, Sender};
use crate::description::Hardware;
use crate::engine::Desk;
use crate::policy::WritePolicy;
use crate::prefetch::prefetch;
use crate::time::{NEVER, Port, Tick, fractional_ticks};
use crate::{Cycle, Level};

/// Enough for every credit of the largest chip. It leaves 22 bits for a cycle of a window.
const POSITION_BITS: u32 = 26;
const PREFETCHED_REQUESTS: usize = 32;

struct Slice {
    cache: Cache,
    /// Requests from the compute units of its side.
    port: Port,
    /// Data that it exchanges with other sides.
    crossing: Port,
    atomic_unit: Port,
}

/// A transfer to or from DRAM that requests wait for.
#[derive(Default)]
struct Fetch {
    done: Option<Cycle>,
    /// How long its request waited for the slice. The channel, which works in order, had it at
    /// once.
    queued: Cycle,
    waiters: SmallVec<[Answer; 1]>,
}

/// A response that lacks only its data.
#[derive(Clone, Copy)]
struct Answer {
    to: Sender,
    earliest: Cycle,
    /// From there to the compute unit.
    latency: u32,
    sectors: u8,
}

/// Durations for each request or sector.
struct Timing {
    request: Tick,
    write_request: Tick,
    read: Tick,
    write: Tick,
    partial_write: Tick,
    crossing: Tick,
    atomic: Tick,
    atomic_repeat: Tick,
    latency: u32,
    crossing_latency: u32,
    atomic_latency: u32,
}

pub(crate) struct Partition {
    /// Requests, some of them for later windows.
    pub inbox: Vec<Request>,
    map: AddressMap,
    geometry: Geometry,
    timing: Timing,
    write_policy: WritePolicy,
    stores_await_fetches: bool,
    dirty_ways: usize,
    partly_written_ways: usize,
    /// Side after side.
    slices: Vec<Slice>,
    channels: Vec<Channel>,
    fetches: InFlight<Fetch>,
}

impl Partition {
    pub fn new(number: u32, hardware: &Hardware) -> Self {
        let (l2, map) = (&hardware.l2, AddressMap::new(hardware));
        let sector_time = |width: f64| fractional_ticks(l2.sector as f64 / width);
        let slice = |_| Slice {
            cache: Cache::new(
                l2.size / l2.line / u64::from(l2.slices),
                l2.ways,
                l2.replacement,
                l2.hashing,
            ),
            port: Port::default(),
            crossing: Port::default(),
            atomic_unit: Port::default(),
        };
        Self {
            inbox: Vec::new(),
            map,
            geometry: Geometry::new(hardware),
            timing: Timing {
                request: fractional_ticks(l2.interval),
                write_request: fractional_ticks(l2.write_interval),
                atomic_repeat: fractional_ticks(l2.atomic_interval),
                read: sector_time(l2.read_width),
                write: sector_time(l2.write_width),
                partial_write: fractional_ticks(l2.partial_write_interval),
                crossing: sector_time(l2.crossing_width),
                atomic: sector_time(l2.atomic_width),
                latency: hardware.interconnect.latency,
                crossing_latency: l2.crossing_latency,
                atomic_latency: l2.atomic_latency,
            },
            write_policy: l2.write_policy,
            stores_await_fetches: l2.stores_await_fetches,
            dirty_ways: l2.dirty_ways as usize,
            partly_written_ways: l2.partly_written_ways as usize,
            slices: (0..map.slices * l2.sides).map(slice).collect(),
            channels: (0..map.channels.get() * l2.sides)
                .map(|channel| Channel::new(hardware, channel * map.partitions.get() + number))
                .collect(),
            fetches: InFlight::new(),
        }
    }

    /// Simulates a window, and returns the cycle of the next event after it.
    pub fn advance(&mut self, window: &Range<Cycle>, desk: &mut Desk) -> Cycle {
        let mut inbox = std::mem::take(&mut self.inbox);
        let mut order = std::mem::take(&mut desk.spare_order);
        let due = inbox
            .iter()
            .zip(0..)
            .filter(|(request, _)| request.cycle < window.end);
        order.extend(due.map(|(request, position)| {
            // By cycle, then by compute unit. The inbox has each one's requests in order.
            let cycle = request.cycle.saturating_sub(window.start);
            (cycle << u16::BITS | u64::from(request.sender.unit)) << POSITION_BITS | position
        }));
        order.sort_unstable();
        let request = |key: &u64| &inbox[(key % (1 << POSITION_BITS)) as usize];
        for batch in order.chunks(PREFETCHED_REQUESTS) {
            prefetch(batch.iter().map(request).map(|request| {
                let (near, home) = self.slices_of(request);
                self.slices[near].cache.prefetch(request.home.index)
                    ^ self.slices[home].cache.prefetch(request.home.index)
            }));
            for request in batch.iter().map(request) {
                self.run_channels(request.cycle, desk);
                self.serve(request, desk);
            }
        }
        inbox.retain(|request| request.cycle >= window.end);
        order.clear();
        desk.spare_order = order;
        self.run_channels(window.end, desk);
        // A fetch matters until its data has reached the farthest reader.
        let way = Cycle::from(self.timing.latency + self.timing.crossing_latency);
        self.fetches
            .retire(|fetch| fetch.done.is_some_and(|done| done + way < window.end));
        self.inbox = inbox;
        let choices = self.channels.iter().map(Channel::next_choice);
        choices
            .chain(self.inbox.iter().map(|request| request.cycle))
            .min()
            .unwrap_or(NEVER)
    }

    /// The bytes that wait to be read from DRAM, and to be written.
    pub fn queued_bytes(&self) -> impl Iterator<Item = [u64; 2]> {
        self.channels.iter().map(|channel| channel.queued_bytes)
    }

    /// Forgets a line on every side.
    pub fn remove(&mut self, line: LineNumber, home: Home) {
        for slice in self
            .slices
            .iter_mut()
            .skip(home.slice.into())
            .step_by(self.map.slices as usize)
        {
            slice.cache.remove(line, home.index);
        }
    }

    /// Forgets many lines, by looking at every line that it has.
    pub fn remove_all(&mut self, lines: &Range<LineNumber>) {
        self.slices
            .iter_mut()
            .for_each(|slice| slice.cache.remove_all(lines));
    }

    #[inline]
    fn run_channels(&mut self, until: Cycle, desk: &mut Desk) {
        for channel in &mut self.channels {
            while channel.next_choice() < until {
                let Some(served) = channel.serve_next() else {
                    continue;
                };
                if let Some(fetch) = self.fetches.get(served.fetch) {
                    let done = served.done + fetch.queued;
                    fetch.done = Some(done);
                    fetch
                        .waiters
                        .drain(..)
                        .for_each(|answer| answer.send(done, Level::Dram, desk));
                }
            }
        }
    }

    fn serve(&mut self, request: &Request, desk: &mut Desk) {
        if let Some((effect, lanes)) = request.effect.as_deref() {
            desk.progress |= effect.serve(*lanes).changed;
        }
        let (near, home) = self.slices_of(request);
        let tally = &mut desk.tallies[usize::from(request.launch)];
        let hold = self.hold(request);
        tally.busy.l2 += hold;
        let earliest = self.slices[near].port.reserve(request.cycle, hold);
        let mut answer = Answer {
            to: request.sender,
            earliest,
            latency: self.timing.latency,
            sectors: 0,
        };
        let counters = &mut tally.counters;
        let fetch = match request.kind {
            RequestKind::Read => self.read(request, near, home, &mut answer, counters),
            RequestKind::Write => self.write(request, near, home, &mut answer, counters),
            RequestKind::Atomic {
                repeats,
                returns_data,
            } => {
                if returns_data {
                    answer.sectors = request.sectors.count_ones() as u8;
                }
                self.update(request, repeats, near, home, &mut answer, tally)
            }
        };
        match self.fetches.get(fetch) {
            Some(Fetch {
                done: None,
                waiters,
                ..
            }) => waiters.push(answer),
            Some(&mut Fetch {
                done: Some(done), ..
            }) if done > answer.earliest => answer.send(done, Level::Dram, desk),
            _ => answer.send(0, Level::L2, desk),
        }
    }

    /// The slice that a request arrives at, and the home of its line.
    #[inline]
    fn slices_of(&self, request: &Request) -> (usize, usize) {
        let side = self.map.sides.remainder(request.sender.unit.into());
        let near = (side * self.map.slices) as usize + usize::from(request.home.slice);
        let home = usize::from(request.home.side) * self.map.slices as usize
            + usize::from(request.home.slice);
        (near, home)
    }

    /// How long a request holds the slice that it arrives at.
    #[inline]
    fn hold(&self, request: &Request) -> Tick {
        let sectors = Tick::from(request.sectors.count_ones());
        let timing = &self.timing;
        match request.kind {
            RequestKind::Read => timing.request.max(sectors * timing.read),
            _ => timing.write_request.max(
                sectors * timing.write + Tick::from(request.is_partial) * timing.partial_write,
            ),
        }
    }
}

impl Answer {
    #[inline]
    fn send(self, data_at: Cycle, level: Level, desk: &mut Desk) {
        let cycle = self.earliest.max(data_at) + Cycle::from(self.latency);
        desk.responses.post(
            self.to.unit.into(),
            Response {
                cycle,
                ticket: self.to.ticket,
                sectors: self.sectors,
                level,
            },
        );
    }
}
