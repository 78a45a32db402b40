//! What a request does to the lines of a slice, and the DRAM transfers that follow.

use super::{Fetch, Partition};
use crate::memory::address_map::Home;
use crate::memory::cache::Line;
use crate::memory::dram::Transfer;
use crate::memory::in_flight::Ticket;
use crate::memory::{LineNumber, Request, Sectors};
use crate::policy::write::Stored;
use crate::{Counters, Cycle};

impl Partition {
    /// Starts reading those of the sectors that the home slice lacks. Returns the fetch that the
    /// sectors await, and the ones that missed.
    #[inline]
    pub(super) fn bring(
        &mut self,
        request: &Request,
        home: usize,
        sectors: Sectors,
        counters: &mut Counters,
    ) -> (Ticket, Sectors) {
        let (geometry, ticket) = (self.geometry, self.fetches.next_ticket());
        let (line, evicted) = self.slices[home]
            .cache
            .access(request.line, request.home.index);
        let missed = sectors & !line.present;
        let fetched = geometry.whole_bursts(missed) & !line.present;
        if missed != 0 {
            line.expect(fetched, ticket);
        }
        let fetch = line.awaited_by(sectors);
        if missed != 0 {
            self.fetches.start(Fetch::default());
            self.transfer(request.cycle, request.home, fetched, false, fetch, counters);
        }
        if let Some((number, line)) = evicted {
            self.write_back(request.cycle, number, line, counters);
        }
        (fetch, missed)
    }

    /// Stores the request's words in the home slice. Returns a write to DRAM that holds it up.
    #[inline]
    pub(super) fn store(
        &mut self,
        request: &Request,
        home: usize,
        counters: &mut Counters,
    ) -> Option<Ticket> {
        let (geometry, policy) = (self.geometry, self.write_policy);
        let is_partial = |line: &Line| geometry.touched(line.stored) & !line.present != 0;
        let (line, hold_up) = self.line(request, home, counters);
        let before = *line;
        line.stored |= request.words;
        line.present |= geometry.covered(line.stored);
        let after = *line;
        let cache = &mut self.slices[home].cache;
        let set = request.home.index;
        let to_clean = if policy.writes_now(Stored {
            whole_line: after.stored == geometry.all_words(),
        }) {
            cache.nth_of_set(set, 0, |number, _| number == request.line)
        } else if is_partial(&after)
            && !is_partial(&before)
            && let Some(way) =
                cache.nth_of_set(set, self.partly_written_ways, |_, line| is_partial(line))
        {
            Some(way)
        } else if before.stored == 0 {
            cache.nth_of_set(set, self.dirty_ways, |_, line| line.stored != 0)
        } else {
            None
        };
        let Some((way, number)) = to_clean else {
            return hold_up;
        };
        let line = cache.line(way);
        let dirty = *line;
        line.present |= geometry.touched(line.stored);
        line.stored = 0;
        self.write_back(request.cycle, number, dirty, counters)
            .or(hold_up)
    }

    /// The request's line in a slice, and a write to DRAM that its room has to wait for.
    #[inline]
    pub(super) fn line(
        &mut self,
        request: &Request,
        slice: usize,
        counters: &mut Counters,
    ) -> (&mut Line, Option<Ticket>) {
        let (way, evicted) = self.slices[slice]
            .cache
            .find_or_insert(request.line, request.home.index);
        let hold_up = evicted
            .and_then(|(number, line)| self.write_back(request.cycle, number, line, counters));
        (self.slices[slice].cache.line(way), hold_up)
    }

    /// Writes a line's stored sectors to DRAM, after reading those that it has only in part.
    /// Returns a ticket to wait for if the channel's queue is full.
    fn write_back(
        &mut self,
        cycle: Cycle,
        number: LineNumber,
        line: Line,
        counters: &mut Counters,
    ) -> Option<Ticket> {
        let home = self.map.home(number);
        let sectors = self.geometry.touched(line.stored);
        if sectors & !line.present != 0 {
            self.transfer(
                cycle,
                home,
                sectors & !line.present,
                false,
                Ticket::default(),
                counters,
            );
        }
        let (channel, _) = self.map.dram(home);
        let hold_up = self.channels[channel]
            .is_full()
            .then(|| self.fetches.start(Fetch::default()));
        self.transfer(
            cycle,
            home,
            sectors,
            true,
            hold_up.unwrap_or_default(),
            counters,
        );
        hold_up
    }

    #[inline]
    fn transfer(
        &mut self,
        arrival: Cycle,
        home: Home,
        sectors: Sectors,
        is_write: bool,
        fetch: Ticket,
        counters: &mut Counters,
    ) {
        let (channel, address) = self.map.dram(home);
        let bytes = (sectors.count_ones() << self.geometry.sector_shift) as u16;
        *(if is_write {
            &mut counters.dram_write_bytes
        } else {
            &mut counters.dram_read_bytes
        }) += u64::from(bytes);
        self.channels[channel].enqueue(Transfer {
            arrival,
            address,
            bytes,
            is_write,
            fetch,
        });
    }
}
