//! A compute unit's end of the interconnect: a port each way, and its credits.

use super::write_buffer::WriteBuffer;
use super::{Credits, Request, RequestKind, Response};
use crate::Resource;
use crate::address::Geometry;
use crate::description::Hardware;
use crate::ids::UnitIndex;
use crate::in_flight::Ticket;
use crate::outbox::Outbox;
use crate::port::Port;
use crate::results::usage::Usage;
use crate::time::{Cycle, Ticks};

pub(crate) struct UnitPort {
    pub credits: Credits,
    pub write_buffer: WriteBuffer,
    send: Port,
    receive: Port,
    /// The time of a request, of each sector sent, of a byte mask, and of each sector received.
    request_time: Ticks,
    send_time: Ticks,
    mask_time: Ticks,
    receive_time: Ticks,
    translation_time: Ticks,
    is_translated: bool,
}

impl UnitPort {
    pub fn new(unit: UnitIndex, hardware: &Hardware) -> Self {
        let (net, sector) = (&hardware.interconnect, hardware.l2.sector as f64);
        Self {
            credits: Credits::new(net.credits, Resource::Credits, unit.index()),
            send: Port::new(Resource::SendPort, unit.index()),
            receive: Port::new(Resource::ReceivePort, unit.index()),
            write_buffer: WriteBuffer::new(net.write_buffer),
            request_time: Ticks::nearest(net.request_interval),
            send_time: Ticks::nearest(sector / net.send_width),
            mask_time: Ticks::nearest(net.byte_mask as f64 / net.send_width),
            receive_time: Ticks::nearest(sector / net.receive_width),
            translation_time: Ticks::of(net.translation_latency),
            is_translated: false,
        }
    }

    pub fn forget_translations(&mut self) {
        self.is_translated = false;
    }

    /// When it could send another request.
    #[inline]
    pub fn sends_from(&self) -> Cycle {
        self.send.free_at()
    }

    /// Sends a request for which a credit is in sight, and not before its own cycle. Returns when.
    #[inline]
    pub fn send(&mut self, mut request: Request, outbox: &mut Outbox) -> Cycle {
        let tally = &mut outbox.tallies[request.launch];
        let credited = self.credits.take().max(request.cycle);
        tally.counters.credit_stall_cycles += credited - request.cycle;
        let usage = &mut tally.usage;
        if !std::mem::replace(&mut self.is_translated, true) {
            self.send
                .reserve(request.cycle, self.translation_time, usage);
        }
        let data = match request.kind {
            RequestKind::Read => Ticks::ZERO,
            RequestKind::Write | RequestKind::Atomic { .. } => {
                let mask = self.mask_time * request.is_partial.into();
                self.send_time * request.sectors.count() + mask
            }
        };
        let sent = self
            .send
            .reserve(credited, data.max(self.request_time), usage);
        let is_plain_store = request.kind == RequestKind::Write && request.effect.is_none();
        let has_to_wait = std::mem::replace(&mut request.cycle, sent) < sent;
        match is_plain_store && has_to_wait {
            true => self.write_buffer.add(request, outbox),
            false => outbox.requests.send(request.home.partition, request),
        }
        sent
    }

    /// Adds a store to an earlier one that has yet to leave, and returns that one's ticket.
    #[inline]
    pub fn combine(
        &mut self,
        store: &Request,
        geometry: Geometry,
        outbox: &mut Outbox,
    ) -> Option<Ticket> {
        let earlier = self.write_buffer.find(store)?;
        let more_data = self.send_time * (store.sectors - earlier.sectors).count();
        earlier.words |= store.words;
        earlier.sectors |= store.sectors;
        earlier.is_partial = geometry.covered(earlier.words) != earlier.sectors;
        let tally = &mut outbox.tallies[store.launch];
        tally.counters.combined_stores += 1;
        self.send.reserve(store.cycle, more_data, &mut tally.usage);
        Some(earlier.ticket)
    }

    /// Takes a response through the port, and returns when it arrives.
    #[inline]
    pub fn receive(&mut self, response: Response, usage: &mut Usage) -> Cycle {
        let duration = self.receive_time * response.sectors.into();
        self.receive.reserve(response.cycle, duration, usage)
    }
}
