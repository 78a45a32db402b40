//! Accesses to global and private memory, line by line through the L1 and on to the L2.

use std::sync::Arc;

use warploom_isa::{AccessRecord, AtomicOp, Op, Space};

use super::access::{Access, Traffic};
use super::coalescer::{Coalescer, Touch};
use super::l1::L1;
use super::miss_queue::MissQueue;
use super::outstanding::Holds;
use super::pipeline::Pipeline;
use super::prefetch_unit::PrefetchUnit;
use crate::address::{Geometry, Sectors, Words};
use crate::cache::AccessKind;
use crate::description::Hardware;
use crate::ids::UnitIndex;
use crate::in_flight::Ticket;
use crate::interconnect::RequestKind;
use crate::machine::{Action, Slot};
use crate::policy::prefetcher::LoadedLine;
use crate::policy::scheduler;
use crate::time::Ticks;
use crate::{Level, Reason};

pub(super) struct GlobalPath {
    pub l1: Option<L1>,
    pub prefetch_unit: Option<Box<PrefetchUnit>>,
    pub queue: MissQueue,
    pub geometry: Geometry,
    interval: Ticks,
    latency: u32,
    image_latency: u32,
    replays_misses: bool,
    compares_by_lane: bool,
}

impl GlobalPath {
    pub fn new(unit: UnitIndex, hardware: &Hardware) -> Self {
        let l1 = &hardware.l1;
        Self {
            l1: L1::new(hardware),
            prefetch_unit: PrefetchUnit::new(hardware),
            queue: MissQueue::new(unit, hardware),
            geometry: Geometry::new(hardware),
            interval: Ticks::nearest(l1.interval),
            latency: l1.latency,
            image_latency: l1.image_latency,
            replays_misses: l1.replays_misses,
            compares_by_lane: hardware.l2.compares_by_lane,
        }
    }

    /// Times a record whose lines the coalescer has gathered.
    pub fn access(
        &mut self,
        access: &mut Access,
        record: &AccessRecord,
        coalescer: &Coalescer,
        pipeline: &mut Pipeline,
        scheduler: &mut scheduler::Selected,
    ) {
        let is_private = record.space == Space::Private;
        // Nobody else can see private memory, so an effect on it needs no trip to the L2.
        let goes_past_l1 = access.action.is_effect() && !is_private;
        let is_store = access.action.is_store() && !goes_past_l1;
        access.reason = if is_private {
            access.serve_effect(record);
            Reason::PrivateMemory
        } else if goes_past_l1 {
            Reason::Atomic
        } else if matches!(access.action, Action::Copy | Action::CopyPastL1) {
            Reason::AsyncCopy
        } else {
            Reason::GlobalMemory
        };

        let passes = coalescer.passes(record);
        let image_latency = self.image_latency * u32::from(access.action == Action::ImageRead);
        let latency = self.latency + pipeline.latency_of(passes) + image_latency;
        pipeline.enter(access, passes, self.interval);
        if let (Some(l1), touches @ [_, _, ..]) = (&self.l1, coalescer.touches()) {
            touches.iter().for_each(|touch| l1.preload(touch.line));
        }

        let mut traffic = Traffic::default();
        for &touch in coalescer.touches() {
            let sectors = self.geometry.touched(touch.words);
            traffic.sectors += sectors.count();
            traffic.words += touch.words.count();
            if goes_past_l1 {
                self.send_effect(access, record, touch, sectors);
            } else if is_store {
                self.store(access, touch, sectors, scheduler);
            } else {
                self.load(access, touch, sectors, latency, &mut traffic, scheduler);
            }
        }
        if !goes_past_l1 && !is_store {
            self.finish_load(access, passes, latency, scheduler);
        }
        if traffic.hits < traffic.sectors {
            pipeline.pass_on(access);
        }
        access.detail.passes += passes;
        access.reach(if is_store { Level::L2 } else { Level::L1 });
        access.count(record, traffic, self.geometry);
    }

    #[inline]
    fn load(
        &mut self,
        access: &mut Access,
        touch: Touch,
        sectors: Sectors,
        latency: u32,
        traffic: &mut Traffic,
        scheduler: &mut scheduler::Selected,
    ) {
        self.queue.write_buffer().close(touch.line, access.outbox);
        let lookup = access.of_line(touch.line, AccessKind::Load);
        let l1 = self
            .l1
            .as_mut()
            .filter(|_| access.action != Action::CopyPastL1);
        let has_l1 = l1.is_some();
        let found = l1.and_then(|l1| l1.load(touch, sectors, &lookup, scheduler, access.tally()));
        let missed = found.as_ref().map_or(sectors, |&(_, missed)| missed);
        let (mut fetch, mut was_prefetched) = (Ticket::OVER, false);
        if !missed.is_empty() {
            let request = self.queue.request(access, touch, missed, RequestKind::Read);
            fetch = self
                .queue
                .push(request, Holds::CreditAndMshr, access.outbox);
        }
        match found {
            Some((line, _)) => {
                was_prefetched = missed != sectors && std::mem::take(&mut line.is_prefetched);
                match missed.is_empty() {
                    true => fetch = line.awaited_by(sectors),
                    false => line.expect(missed, fetch),
                }
            }
            None => access.tally().counters.l1_bypassed_lines += u64::from(has_l1),
        }

        let waits = self
            .queue
            .wait_for(access, fetch, access.result_slot(), latency);
        let is_pending_hit = waits && missed.is_empty();
        traffic.hits += (sectors - missed).count();
        if is_pending_hit {
            traffic.pending += sectors.count();
            self.queue.merge(access, fetch);
        }
        if let Some(unit) = &mut self.prefetch_unit {
            let counters = &mut access.tally().counters;
            counters.l1_late_prefetches += u64::from(was_prefetched && is_pending_hit);
            counters.l1_useful_prefetches += u64::from(was_prefetched && !is_pending_hit);
            let line = LoadedLine {
                line: touch.line,
                sectors,
                missed: !missed.is_empty(),
                was_prefetched,
            };
            unit.note(line, fetch, access.started);
        }
    }

    #[inline]
    fn finish_load(
        &mut self,
        access: &mut Access,
        passes: u32,
        latency: u32,
        scheduler: &mut scheduler::Selected,
    ) {
        access.ready_no_sooner_than(access.started.after(latency));
        if let Some(slot) = access.result_slot().filter(|_| self.replays_misses) {
            access.warp.scoreboard[slot].owe_replay(passes);
        }
        if let (Some(unit), Some(l1)) = (&mut self.prefetch_unit, &mut self.l1) {
            unit.run(access, l1, &mut self.queue, scheduler);
        }
    }

    #[inline]
    fn store(
        &mut self,
        access: &mut Access,
        touch: Touch,
        sectors: Sectors,
        scheduler: &mut scheduler::Selected,
    ) {
        if let Some(l1) = &mut self.l1 {
            let lookup = access.of_line(touch.line, AccessKind::Store);
            l1.store(
                touch,
                access.reason == Reason::PrivateMemory,
                &lookup,
                scheduler,
            );
        }
        let request = self
            .queue
            .request(access, touch, sectors, RequestKind::Write);
        let ticket = self.queue.push_store(request, access.outbox);
        if access.warp.program.tracks_stores {
            self.queue.wait_for(access, ticket, Some(Slot::STORES), 0);
        }
    }

    /// Sends an atomic or volatile access past the L1, to take effect in the L2.
    fn send_effect(
        &mut self,
        access: &mut Access,
        record: &AccessRecord,
        touch: Touch,
        sectors: Sectors,
    ) {
        let kind = if access.action.is_atomic() {
            let op = access.warp.program.op(access.warp.op.inst);
            let goes_by_lanes =
                self.compares_by_lane && matches!(op, Op::Atomic(AtomicOp::CompareExchange, _));
            RequestKind::Atomic {
                repeats: match goes_by_lanes {
                    true => touch.lanes.count().saturating_sub(sectors.count()) as u8,
                    false => repeats(access, record, touch, self.geometry),
                },
                returns_data: access.result_slot().is_some(),
            }
        } else if access.action.is_store() {
            RequestKind::Write
        } else {
            RequestKind::Read
        };
        if let Some(l1) = self.l1.as_mut().filter(|_| kind != RequestKind::Read) {
            l1.remove(touch.line);
        }
        let mut request = self.queue.request(access, touch, sectors, kind);
        let effect = access.effect.as_ref();
        request.effect = effect.map(|effect| Box::new((Arc::clone(effect), touch.lanes)));
        let ticket = self.queue.push(request, Holds::Credit, access.outbox);
        // The warp runs ahead to a use of the result only after all of its effects.
        self.queue
            .wait_for(access, ticket, Some(Slot::EFFECTS), self.latency);
    }
}

/// An atomic unit takes a sector at a time, and one lane for each of its addresses. This is how many
/// further turns a line's lanes need.
fn repeats(access: &Access, record: &AccessRecord, touch: Touch, geometry: Geometry) -> u8 {
    let are_distinct = touch.lanes.count() * u32::from(record.bytes) <= 4 * touch.words.count();
    if are_distinct || access.action == Action::MergedAtomic {
        return 0;
    }
    let mut lanes_on_word = [0; Words::MOST];
    let mut sector_repeats = [0; Sectors::MOST];
    for lane in touch.lanes.iter() {
        let address = access.warp.reader.records.address(record, lane);
        let byte = address as usize % (1 << geometry.line_shift);
        let most = &mut sector_repeats[byte >> geometry.sector_shift];
        *most = lanes_on_word[byte / 4].max(*most);
        lanes_on_word[byte / 4] += 1;
    }
    sector_repeats.iter().sum()
}
