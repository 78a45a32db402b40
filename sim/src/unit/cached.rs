//! Accesses to global, private and constant memory, line by line through a compute unit's caches.

use std::sync::Arc;

use warploom_isa::{AccessRecord, Space};

use super::ComputeUnit;
use super::coalescer::Touch;
use super::load_store::Access;
use crate::engine::Desk;
use crate::memory::in_flight::Ticket;
use crate::memory::{Request, RequestKind, Sectors, Words};
use crate::program::{Action, Slot};
use crate::time::ticks;
use crate::{Cycle, Level, Reason};

impl ComputeUnit {
    pub(super) fn access_global(
        &mut self,
        access: &mut Access,
        record: &AccessRecord,
        desk: &mut Desk,
    ) {
        let is_private = record.space == Space::Private;
        let records = &self.warps[usize::from(access.warp)].records;
        if is_private {
            let region = self.private_region(access);
            self.load_store
                .coalescer
                .gather_private(records, record, region);
        } else {
            self.load_store.coalescer.gather(records, record);
        }
        // Nobody else can see private memory, so an effect on it needs no trip to the L2.
        if let Some(effect) = access.effect.as_ref().filter(|_| is_private) {
            desk.progress |= effect.serve(record.lanes).changed;
        }
        let action = match access.action {
            Action::VolatileLoad | Action::Atomic | Action::MergedAtomic if is_private => {
                Action::Load
            }
            Action::VolatileStore if is_private => Action::Store,
            action => action,
        };
        access.reason = match action {
            _ if is_private => Reason::PrivateMemory,
            _ if action.is_effect() => Reason::Atomic,
            _ => Reason::GlobalMemory,
        };

        let (passes, l1) = (self.load_store.coalescer.passes(record), &self.hardware.l1);
        let latency = l1.latency
            + (passes - 1) * self.hardware.compute_unit.pass_latency
            + if action == Action::ImageRead {
                l1.image_latency
            } else {
                0
            };
        let duration = ticks(passes.into()).max(self.load_store.l1_interval);
        access.started = self.hold_pipeline(access, duration, desk);
        let (mut sectors, mut hits, mut words) = (0, 0, 0);
        for position in 0..self.load_store.coalescer.touches.len() {
            let touch = self.load_store.coalescer.touches[position];
            let touched = self.load_store.geometry.touched(touch.words);
            sectors += touched.count_ones();
            words += touch.words.count_ones();
            match action {
                Action::Load | Action::ImageRead => {
                    hits += self.load_line(access, touch, touched, latency, desk)
                }
                Action::Store => self.store_line(access, touch, touched, desk),
                _ => self.send_effect(access, record, touch, touched, desk),
            }
        }
        if matches!(action, Action::Load | Action::ImageRead) {
            access.ready_at = access.ready_at.max(access.started + Cycle::from(latency));
            let warp = &mut self.warps[usize::from(access.warp)];
            let promise = warp
                .step
                .slot
                .map(|slot| &mut warp.scoreboard[slot.index()]);
            if let Some(promise) =
                promise.filter(|it| it.unanswered > 0 && self.hardware.l1.replays_misses)
            {
                promise.passes = (u32::from(promise.passes) + passes).min(u8::MAX.into()) as u8;
            }
        }
        if hits < sectors && access.started < self.load_store.shared_until {
            self.hold_pipeline(access, self.load_store.sharing_interval, desk);
        }
        access.detail.passes += passes;
        access.detail.level = access.detail.level.max(if action == Action::Store {
            Level::L2
        } else {
            Level::L1
        });
        self.count(access, record, [sectors, hits, words], desk);
    }

    /// Returns how many of the sectors hit.
    #[inline]
    fn load_line(
        &mut self,
        access: &mut Access,
        touch: Touch,
        sectors: Sectors,
        latency: u32,
        desk: &mut Desk,
    ) -> u32 {
        let (mut missed, mut fetch) = (sectors, Ticket::default());
        if let Some(l1) = &mut self.load_store.l1 {
            let (line, _) = l1.access(touch.line, touch.line);
            missed &= !line.present;
            if missed != 0 {
                line.expect(missed, self.link.next_ticket());
            }
            fetch = line.awaited_by(sectors);
        }
        if missed != 0 {
            fetch = self.request(access, touch, missed, RequestKind::Read, desk);
        }
        self.await_answer(access, fetch, self.result_slot(access), latency);
        (sectors & !missed).count_ones()
    }

    #[inline]
    fn store_line(&mut self, access: &mut Access, touch: Touch, sectors: Sectors, desk: &mut Desk) {
        let covered = self.load_store.geometry.covered(touch.words);
        match &mut self.load_store.l1 {
            Some(l1) if !self.hardware.l1.keeps_stores => l1.remove(touch.line, touch.line),
            Some(l1) if covered != 0 => l1.access(touch.line, touch.line).0.present |= covered,
            _ => {}
        }
        let ticket = self.request(access, touch, sectors, RequestKind::Write, desk);
        if self.warps[usize::from(access.warp)].program.tracks_stores {
            self.await_answer(access, ticket, Some(Slot::STORES), 0);
        }
    }

    /// Sends an atomic or volatile access past the L1, to take effect in the L2.
    fn send_effect(
        &mut self,
        access: &mut Access,
        record: &AccessRecord,
        touch: Touch,
        sectors: Sectors,
        desk: &mut Desk,
    ) {
        let result = self.result_slot(access);
        let kind = match access.action {
            Action::VolatileLoad => RequestKind::Read,
            Action::VolatileStore => RequestKind::Write,
            Action::MergedAtomic => RequestKind::Atomic {
                repeats: 0,
                returns_data: result.is_some(),
            },
            _ => RequestKind::Atomic {
                repeats: self.repeats(access, record, touch),
                returns_data: result.is_some(),
            },
        };
        if let Some(l1) = self
            .load_store
            .l1
            .as_mut()
            .filter(|_| kind != RequestKind::Read)
        {
            l1.remove(touch.line, touch.line);
        }
        let mut request = self.new_request(access, touch, sectors, kind, desk);
        request.effect = access
            .effect
            .as_ref()
            .map(|effect| Box::new((Arc::clone(effect), touch.lanes)));
        let ticket = request.sender.ticket;
        self.link.send(request, desk);
        // The warp runs ahead to a use of the result only after all of its effects.
        self.await_answer(
            access,
            ticket,
            Some(Slot::EFFECTS),
            self.hardware.l1.latency,
        );
    }

    /// An atomic unit takes a sector at a time, and one lane for each of its addresses.
    fn repeats(&self, access: &Access, record: &AccessRecord, touch: Touch) -> u8 {
        if touch.lanes.count() * u32::from(record.bytes) <= 4 * touch.words.count_ones() {
            return 0;
        }
        let records = &self.warps[usize::from(access.warp)].records;
        let geometry = self.load_store.geometry;
        let mut lanes_on_word = [0; Words::BITS as usize];
        let mut sector_repeats = [0; Sectors::BITS as usize];
        for lane in touch.lanes.iter() {
            let byte = records.address(record, lane) as usize % (1 << geometry.line_shift);
            let most = &mut sector_repeats[byte >> geometry.sector_shift];
            *most = lanes_on_word[byte / 4].max(*most);
            lanes_on_word[byte / 4] += 1;
        }
        sector_repeats.iter().sum()
    }

    #[inline]
    pub(super) fn request(
        &mut self,
        access: &Access,
        touch: Touch,
        sectors: Sectors,
        kind: RequestKind,
        desk: &mut Desk,
    ) -> Ticket {
        let request = self.new_request(access, touch, sectors, kind, desk);
        let ticket = request.sender.ticket;
        self.link.send(request, desk);
        ticket
    }

    #[inline]
    fn new_request(
        &mut self,
        access: &Access,
        touch: Touch,
        sectors: Sectors,
        kind: RequestKind,
        desk: &mut Desk,
    ) -> Request {
        let launch = self.warps[usize::from(access.warp)].launch;
        Request {
            cycle: access.started,
            sender: self.link.ask(launch, true, desk),
            launch,
            line: touch.line,
            home: self.load_store.map.home(touch.line),
            words: touch.words,
            sectors,
            kind,
            is_partial: kind != RequestKind::Read
                && self.load_store.geometry.covered(touch.words) != sectors,
            effect: None,
        }
    }

    #[inline]
    pub(super) fn result_slot(&self, access: &Access) -> Option<Slot> {
        self.warps[usize::from(access.warp)].step.slot
    }

    /// Where the warp's private memory starts in that of the chip.
    fn private_region(&self, access: &Access) -> u64 {
        let hardware = &*self.hardware;
        let each_lane = self
            .identify(access.warp)
            .map_or(0, |(launch, _)| launch.execution.kernel().private_bytes);
        let each_warp = (u64::from(each_lane.next_multiple_of(4)) * u64::from(hardware.warp_size))
            .next_multiple_of(hardware.l2.line);
        u64::from(self.index * hardware.compute_unit.warps + u32::from(access.warp)) * each_warp
    }
}
