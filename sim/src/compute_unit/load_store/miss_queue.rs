//! The way out of a compute unit. Requests leave in order, each when it has a credit and, if it is
//! a miss of the L1, an MSHR.

use std::collections::VecDeque;

use super::access::Access;
use super::coalescer::Touch;
use super::mshrs::Mshrs;
use super::outstanding::{Holds, Outstanding, Waiter, Waiters};
use crate::Reason;
use crate::address::{AddressMap, Geometry, Sectors};
use crate::cache::Origin;
use crate::description::Hardware;
use crate::ids::{LaunchSlot, UnitIndex};
use crate::in_flight::Ticket;
use crate::interconnect::{Request, RequestKind, Response, UnitPort, WriteBuffer};
use crate::machine::Slot;
use crate::outbox::Outbox;
use crate::time::Cycle;

pub(crate) struct MissQueue {
    /// Requests for which no credit or MSHR is in sight, and those behind them.
    waiting: VecDeque<(Request, Holds)>,
    outstanding: Outstanding,
    mshrs: Mshrs,
    port: UnitPort,
    map: AddressMap,
    geometry: Geometry,
}

impl MissQueue {
    pub(super) fn new(unit: UnitIndex, hardware: &Hardware) -> Self {
        Self {
            waiting: VecDeque::new(),
            outstanding: Outstanding::new(),
            mshrs: Mshrs::new(unit, hardware),
            port: UnitPort::new(unit, hardware),
            map: AddressMap::new(hardware),
            geometry: Geometry::new(hardware),
        }
    }

    pub fn forget_translations(&mut self) {
        self.port.forget_translations();
    }

    /// The first cycle in which no request waits.
    #[inline]
    pub fn open_at(&self) -> Cycle {
        match self.waiting.is_empty() {
            true => self.port.credits.last_taken().max(self.mshrs.open_at()),
            false => Cycle::NEVER,
        }
    }

    /// Whether a miss in this cycle would not have to wait.
    pub fn has_room(&self, cycle: Cycle) -> bool {
        let tokens = [self.port.credits.next_free(), self.mshrs.next_free()];
        self.open_at() <= cycle && tokens.iter().all(|it| it.is_some_and(|free| free <= cycle))
    }

    /// When the port could send another request.
    pub fn sends_from(&self) -> Cycle {
        self.port.sends_from()
    }

    /// A request for some sectors of a line, to be given to `push`.
    #[inline]
    pub(super) fn request(
        &self,
        access: &Access,
        touch: Touch,
        sectors: Sectors,
        kind: RequestKind,
    ) -> Request {
        let (launch, origin) = (access.warp.launch, access.origin);
        Request {
            sectors,
            ..self.request_for(launch, origin, access.started, touch, kind)
        }
    }

    /// One for all the sectors that are touched.
    #[inline]
    pub(super) fn request_for(
        &self,
        launch: LaunchSlot,
        origin: Origin,
        cycle: Cycle,
        touch: Touch,
        kind: RequestKind,
    ) -> Request {
        let sectors = self.geometry.touched(touch.words);
        Request {
            cycle,
            origin,
            ticket: Ticket::OVER,
            launch,
            line: touch.line,
            home: self.map.home(touch.line),
            words: touch.words,
            sectors,
            kind,
            is_partial: kind != RequestKind::Read && self.geometry.covered(touch.words) != sectors,
            effect: None,
        }
    }

    #[inline]
    pub(super) fn push(
        &mut self,
        mut request: Request,
        holds: Holds,
        outbox: &mut Outbox,
    ) -> Ticket {
        let ticket = self.expect_response(request.launch, holds, outbox);
        request.ticket = ticket;
        match self.waiting.is_empty() && self.can_send(holds) {
            true => self.send(request, holds, outbox),
            false => self.waiting.push_back((request, holds)),
        }
        ticket
    }

    /// Pushes a store, unless it can join an earlier one.
    #[inline]
    pub(super) fn push_store(&mut self, request: Request, outbox: &mut Outbox) -> Ticket {
        let earlier = self.port.combine(&request, self.geometry, outbox);
        earlier.unwrap_or_else(|| self.push(request, Holds::Credit, outbox))
    }

    /// Notes that a response is due. The launch does not end before it has come.
    #[inline]
    pub(super) fn expect_response(
        &mut self,
        launch: LaunchSlot,
        holds: Holds,
        outbox: &mut Outbox,
    ) -> Ticket {
        outbox.tallies[launch].expect_answer();
        self.outstanding.start(launch, holds)
    }

    /// Makes a slot of the warp wait until `latency` cycles after a response. Returns whether that
    /// arrives after the access has started.
    #[inline]
    pub(super) fn wait_for(
        &mut self,
        access: &mut Access,
        ticket: Ticket,
        slot: Option<Slot>,
        latency: u32,
    ) -> bool {
        let Some(entry) = self.outstanding.get(ticket) else {
            return false;
        };
        let latency = latency as u16;
        if let Some(level) = entry.level {
            let is_ahead = entry.cycle > access.started;
            if is_ahead {
                access.ready_no_sooner_than(entry.cycle.after(latency));
                access.reach(level);
            }
            return is_ahead;
        }
        let (warp, is_store) = (&mut *access.warp, slot == Some(Slot::STORES));
        if let Some(slot) = slot {
            let waiter = Waiter {
                inst: warp.op.inst,
                warp: access.origin.warp,
                generation: warp.generation,
                latency,
                slot,
                reason: if is_store {
                    Reason::Fence
                } else {
                    access.reason
                },
            };
            self.outstanding.add_waiter(ticket, waiter);
            warp.scoreboard[slot].expect_response();
        }
        if warp.trace.is_some() && !is_store {
            access.awaited.push((ticket, latency));
        }
        true
    }

    /// Adds a load to the MSHR of the miss that is bringing its data.
    #[inline]
    pub(super) fn merge(&mut self, access: &mut Access, ticket: Ticket) {
        if let Some(miss) = self.outstanding.get(ticket) {
            self.mshrs.merge(miss, access.tally());
        }
    }

    /// Takes in a response. Returns when it arrives, and who waits for it.
    #[inline]
    pub fn receive(&mut self, response: Response, outbox: &mut Outbox) -> (Cycle, Waiters) {
        let Some(entry) = self.outstanding.get(response.ticket) else {
            return (response.cycle, Waiters::default());
        };
        let tally = &mut outbox.tallies[entry.launch];
        let arrival = self.port.receive(response, &mut tally.usage);
        if entry.holds != Holds::Nothing {
            let round_trip = arrival - entry.cycle;
            self.port
                .credits
                .give_back(arrival, round_trip, &mut tally.usage);
            self.mshrs.release(entry, arrival, tally);
            tally.counters.l2_requests += 1;
            tally.counters.l2_request_cycles += round_trip;
            tally.counters.l2_request_cycles_squared += round_trip * round_trip;
        }
        tally.take_answer(arrival);
        (entry.cycle, entry.level) = (arrival, Some(response.level));
        (arrival, entry.waiters)
    }

    #[inline]
    pub fn take_waiter(&mut self, waiters: &mut Waiters) -> Waiter {
        self.outstanding.take_waiter(waiters)
    }

    /// At the start of a window, spends the credits and MSHRs that come back in it.
    pub fn resume(&mut self, now: Cycle, outbox: &mut Outbox) {
        self.outstanding.retire(now);
        while self.waiting.front().is_some_and(|it| self.can_send(it.1))
            && let Some((request, holds)) = self.waiting.pop_front()
        {
            self.send(request, holds, outbox);
        }
    }

    #[inline]
    pub fn write_buffer(&mut self) -> &mut WriteBuffer {
        &mut self.port.write_buffer
    }

    #[inline]
    pub fn preload(&self, ticket: Ticket) {
        self.outstanding.preload(ticket);
    }

    #[inline]
    fn can_send(&self, holds: Holds) -> bool {
        self.port.credits.next_free().is_some()
            && (holds != Holds::CreditAndMshr || self.mshrs.next_free().is_some())
    }

    #[inline]
    fn send(&mut self, mut request: Request, holds: Holds, outbox: &mut Outbox) {
        if holds == Holds::CreditAndMshr {
            let tally = &mut outbox.tallies[request.launch];
            request.cycle = self.mshrs.allocate(request.cycle, tally);
        }
        let ticket = request.ticket;
        let sent = self.port.send(request, outbox);
        if let Some(entry) = self.outstanding.get(ticket) {
            entry.cycle = sent;
        }
    }
}
