//! The way of a read, a store and an atomic through the slices on the sides of the L2.

use super::{Answer, Fetch, Partition};
use crate::memory::in_flight::Ticket;
use crate::memory::{Request, RequestKind, Sectors};
use crate::results::tally::Tally;
use crate::time::Tick;
use crate::{Counters, Cycle};

impl Partition {
    /// Returns the fetch that the answer must wait for.
    #[inline]
    pub(super) fn read(
        &mut self,
        request: &Request,
        near: usize,
        home: usize,
        answer: &mut Answer,
        counters: &mut Counters,
    ) -> Ticket {
        let mut wanted = request.sectors;
        answer.sectors = wanted.count_ones() as u8;
        let may_copy = near != home && request.effect.is_none();
        let mut fetch = Ticket::default();
        if may_copy {
            let copy = self.line(request, near, counters).0;
            fetch = copy.awaited_by(wanted);
            wanted &= !copy.present;
        }
        let mut missed = 0;
        if wanted != 0 {
            let queued = answer.earliest - request.cycle;
            self.cross(request, near, home, wanted, answer);
            (fetch, missed) = self.bring(request, home, wanted, counters);
            if let Some(fetch) = self.fetches.get(fetch).filter(|_| missed != 0) {
                fetch.queued = queued;
            }
            if may_copy {
                self.line(request, near, counters).0.expect(wanted, fetch);
            }
        }
        counters.l2_read_sectors += u64::from(answer.sectors);
        counters.l2_read_hit_sectors += u64::from((request.sectors & !missed).count_ones());
        fetch
    }

    #[inline]
    pub(super) fn write(
        &mut self,
        request: &Request,
        near: usize,
        home: usize,
        answer: &mut Answer,
        counters: &mut Counters,
    ) -> Ticket {
        counters.l2_write_sectors += u64::from(request.sectors.count_ones());
        if self.stores_await_fetches {
            self.await_fetch(request, near, home);
        }
        let mut hold_up = None;
        if near != home {
            self.cross(request, near, home, request.sectors, answer);
            let covered = self.geometry.covered(request.words);
            let (copy, write_back) = self.line(request, near, counters);
            copy.present |= covered;
            hold_up = write_back;
        }
        self.invalidate_copies(request, [near, home]);
        self.store(request, home, counters)
            .or(hold_up)
            .unwrap_or_default()
    }

    /// Does an atomic in its home slice. Returns what the answer must wait for.
    pub(super) fn update(
        &mut self,
        request: &Request,
        repeats: u8,
        near: usize,
        home: usize,
        answer: &mut Answer,
        tally: &mut Tally,
    ) -> Ticket {
        let work = Tick::from(request.sectors.count_ones()) * self.timing.atomic
            + Tick::from(repeats) * self.timing.atomic_repeat;
        let first_slice = usize::from(request.home.partition) * self.slices.len();
        tally.hold_atomic_unit(first_slice + home, work);
        let counters = &mut tally.counters;
        let unit = &mut self.slices[home].atomic_unit;
        unit.reserve(request.cycle, work);
        answer.earliest = answer.earliest.max(unit.last_busy());
        answer.latency += self.timing.atomic_latency;
        self.cross(request, near, home, request.sectors, answer);
        if near != home {
            let way_back = Tick::from(answer.sectors) * self.timing.crossing;
            self.slices[near].crossing.reserve(request.cycle, way_back);
        }
        self.invalidate_copies(request, [home; 2]);
        let (fetch, _) = self.bring(request, home, request.sectors, counters);
        self.store(request, home, counters).unwrap_or(fetch)
    }

    /// Holds up the slice that a store arrives at until any of its line that is being read has
    /// reached the reader.
    #[inline]
    fn await_fetch(&mut self, request: &Request, near: usize, home: usize) {
        let slice = &mut self.slices[near];
        if let Some(line) = slice.cache.find(request.line, request.home.index)
            && let Some(&mut Fetch {
                done: Some(done), ..
            }) = self.fetches.get(line.fetch)
        {
            let crossing = u32::from(near != home) * self.timing.crossing_latency;
            let delivered = done + Cycle::from(self.timing.latency + crossing);
            slice.port.reserve(delivered, 0);
        }
    }

    /// Takes the sectors that a request changes out of the slices that it does not pass through.
    #[inline]
    fn invalidate_copies(&mut self, request: &Request, passed: [usize; 2]) {
        let each_side =
            (request.home.slice.into()..self.slices.len()).step_by(self.map.slices as usize);
        for slice in each_side.filter(|slice| !passed.contains(slice)) {
            if let Some(copy) = self.slices[slice]
                .cache
                .find(request.line, request.home.index)
            {
                copy.present &= !request.sectors;
            }
        }
    }

    /// Charges for sectors that go from one side to another, if they do.
    #[inline]
    fn cross(
        &mut self,
        request: &Request,
        near: usize,
        home: usize,
        sectors: Sectors,
        answer: &mut Answer,
    ) {
        if near != home {
            let start = self.slices[near].crossing.reserve(
                request.cycle,
                Tick::from(sectors.count_ones()) * self.timing.crossing,
            );
            answer.earliest = answer.earliest.max(start);
            // A store is acknowledged by the slice that it arrives at.
            answer.latency += if request.kind == RequestKind::Write {
                0
            } else {
                self.timing.crossing_latency
            };
        }
    }
}
