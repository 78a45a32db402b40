//! The load-store unit of a compute unit, which all of its sub-cores share.
//!
//! It works in order, so an access is timed as it issues: only what the L2 must answer stays open.

mod access;
mod banks;
mod cluster_port;
mod coalescer;
mod constant_cache;
mod global_path;
mod l1;
mod local_memory;
mod miss_queue;
mod mshrs;
mod outstanding;
mod pipeline;
mod prefetch_unit;
mod queue;
mod shared_path;

use std::ops::Range;
use std::sync::Arc;

use access::Access;
pub(super) use banks::RecentShapes;
pub(crate) use coalescer::{Coalescer, Touch};
use constant_cache::ConstantCache;
use global_path::GlobalPath;
use local_memory::LocalMemory;
use miss_queue::MissQueue;
pub(super) use outstanding::Waiter;
use outstanding::{Holds, Waiters};
pub(super) use pipeline::Pipeline;
pub(super) use queue::AccessQueue;
use shared_path::SharedPath;
use warploom_isa::{LaneMask, Queue, Space};

use super::asynchronous::Asynchronous;
use super::tracer::{TracedAccess, Tracer};
use super::warp::Warp;
use super::work_groups::WorkGroups;
use crate::cache::Origin;
use crate::description::Hardware;
use crate::ids::{LaunchSlot, UnitIndex};
use crate::in_flight::Ticket;
use crate::interconnect::{RequestKind, Response};
use crate::machine::{Action, Slot};
use crate::outbox::Outbox;
use crate::pipes::PipeRequest;
use crate::policy::{CounterSink, scheduler};
use crate::results::usage::Usage;
use crate::time::{Cycle, Ticks};
use crate::{Occupancy, Reason};

pub(super) struct LoadStore {
    unit: UnitIndex,
    pipeline: Pipeline,
    coalescer: Coalescer,
    local_memory: LocalMemory,
    shared: SharedPath,
    global: GlobalPath,
    constant_cache: ConstantCache,
    /// What each further value of a match adds to its time in the pipeline, and to its latency.
    match_times: (u32, u32),
}

/// The other parts of the compute unit that an access may concern.
pub(super) struct Neighbours<'a> {
    pub groups: &'a WorkGroups,
    pub scheduler: &'a mut scheduler::Selected,
    pub asynchronous: &'a mut Asynchronous,
    pub tracer: &'a mut Tracer,
}

impl LoadStore {
    pub fn new(unit: UnitIndex, hardware: &Hardware) -> Self {
        let design = &hardware.compute_unit;
        Self {
            unit,
            pipeline: Pipeline::new(unit, hardware),
            coalescer: Coalescer::new(hardware),
            local_memory: LocalMemory::new(hardware),
            shared: SharedPath::new(unit, hardware),
            global: GlobalPath::new(unit, hardware),
            constant_cache: ConstantCache::new(unit, hardware),
            match_times: (design.match_interval, design.match_latency),
        }
    }

    #[inline]
    pub fn miss_queue(&mut self) -> &mut MissQueue {
        &mut self.global.queue
    }

    #[inline]
    pub fn pipeline(&mut self) -> &mut Pipeline {
        &mut self.pipeline
    }

    /// Sends the copy unit's request for the first line of `run`, and takes that off it.
    pub fn copy_line(
        &mut self,
        run: &mut Range<u64>,
        kind: RequestKind,
        (launch, origin): (LaunchSlot, Origin),
        cycle: Cycle,
        outbox: &mut Outbox,
    ) -> Ticket {
        let touch = self.coalescer.take_line(run);
        if let Some(l1) = self
            .global
            .l1
            .as_mut()
            .filter(|_| kind != RequestKind::Read)
        {
            l1.remove(touch.line);
        }
        let queue = &mut self.global.queue;
        let request = queue.request_for(launch, origin, cycle, touch, kind);
        queue.push(request, Holds::Credit, outbox)
    }

    /// Sends the copy unit's bytes to another work-group. Returns when the last of them leaves.
    pub fn share(&mut self, bytes: u32, now: Cycle, usage: &mut Usage) -> Cycle {
        self.shared.port.copy(bytes, now, usage)
    }

    /// Notes that the chip's pipe unit will answer.
    pub fn expect_service(&mut self, launch: LaunchSlot, outbox: &mut Outbox) -> Ticket {
        let queue = &mut self.global.queue;
        queue.expect_response(launch, Holds::Nothing, outbox)
    }

    /// Empties the caches for a launch that fills the compute unit like this.
    pub fn empty_caches(&mut self, occupancy: &Occupancy, hardware: &Hardware) {
        if let Some(l1) = &mut self.global.l1 {
            l1.reset(occupancy, hardware);
        }
        self.constant_cache.clear();
    }

    /// Preloads what a warp's next access will need.
    #[inline(never)]
    pub fn preload(&self, warp: &Warp) {
        warp.reader.preload_addresses();
        if let (Some(l1), Some(record)) = (&self.global.l1, warp.reader.peek_access())
            && record.space == Space::Global
        {
            l1.preload(self.coalescer.line_of(record.base));
        }
    }

    /// Times the operation that a warp has just issued. Returns when it leaves its sub-core's queue.
    pub fn issue(
        &mut self,
        warp: &mut Warp,
        now: Cycle,
        neighbours: Neighbours,
        outbox: &mut Outbox,
    ) -> Cycle {
        if matches!(warp.op.action, Action::Copy | Action::CopyPastL1) {
            warp.op.slot = Some(warp.scoreboard.batches().open(Queue::Copies));
        }
        let op = warp.op;
        let mut access = Access::new(warp, self.unit, now, outbox);
        match op.action {
            Action::Shuffle | Action::Position => {
                if op.action == Action::Position {
                    access.reason = Reason::Dependency;
                }
                self.pipeline.enter(&mut access, 1, Ticks::ZERO);
                access.ready_at = access.started.after(op.latency);
            }
            Action::Match => {
                let record = access.warp.reader.next_access();
                let further = record.map_or(0, |it| it.lanes.count().saturating_sub(1));
                let (interval, latency) = self.match_times;
                self.pipeline
                    .enter(&mut access, 1 + further * interval, Ticks::ZERO);
                access.ready_at = access
                    .started
                    .after(u32::from(op.latency) + further * latency);
            }
            Action::Element => {
                access.warp.reader.next_access();
                access.reason = Reason::Dependency;
                access.ready_at = access.started.after(op.latency);
            }
            Action::Service => self.send_to_pipes(&mut access, neighbours.groups),
            _ => self.access_memory(&mut access, neighbours),
        }
        if let Some(slot) = op.slot {
            access.warp.scoreboard[slot].add(access.ready_at, op.inst, access.reason);
        }
        access.warp.last_access = access.started;
        access.started
    }

    /// Takes in a response. Returns when it arrives, and who waits for it.
    #[inline]
    pub fn receive(&mut self, response: Response, outbox: &mut Outbox) -> (Cycle, Waiters) {
        let (arrival, waiters) = self.global.queue.receive(response, outbox);
        if let Some(unit) = &mut self.global.prefetch_unit {
            unit.receive(response.ticket, arrival);
        }
        (arrival, waiters)
    }

    /// Gives a response to a slot that waits for it. The last one lets the slot's loads take their
    /// passes through the L1. Returns whether it was the last.
    #[inline]
    pub fn deliver(
        &mut self,
        waiter: Waiter,
        arrival: Cycle,
        warp: &mut Warp,
        outbox: &mut Outbox,
    ) -> bool {
        let entry = &mut warp.scoreboard[waiter.slot];
        let owed_passes = entry.take_response();
        let mut ready_at = arrival.after(waiter.latency);
        if let Some(passes @ 1..) = owed_passes {
            let usage = &mut outbox.tallies[warp.launch].usage;
            ready_at = self.pipeline.replay(passes, arrival, ready_at, usage);
        }
        entry.add(ready_at, waiter.inst, waiter.reason);
        owed_passes.is_some()
    }

    /// The cycles after `now` for which accesses that have issued still hold the pipeline.
    pub fn backlog(&self, now: Cycle) -> u64 {
        self.pipeline.backlog(now)
    }

    pub fn take_counters(&mut self, sink: &mut CounterSink) {
        if let Some(l1) = &mut self.global.l1 {
            l1.take_counters(sink);
        }
        if let Some(unit) = &mut self.global.prefetch_unit {
            unit.take_counters(sink);
        }
    }

    /// An instruction has several records if its lanes went to several address spaces.
    #[inline]
    fn access_memory(&mut self, access: &mut Access, mut neighbours: Neighbours) {
        let Self {
            pipeline,
            coalescer,
            global,
            ..
        } = self;
        let (mut lanes, mut sectors) = (LaneMask::NONE, Vec::new());
        while let Some(record) = &access.warp.reader.next_access() {
            lanes |= record.lanes;
            access.detail.space = record.space;
            let is_shared = access.warp.is_in_cluster || access.action == Action::Mbarrier;
            if record.space == Space::Local && is_shared {
                let own = (&mut self.local_memory, &mut *pipeline);
                self.shared.access(access, record, own, &mut neighbours);
            } else if record.space == Space::Local {
                self.local_memory.access(access, record, pipeline);
            } else if !record.lanes.is_empty() {
                let warp = &access.warp;
                coalescer.gather(&warp.reader.records, record, warp.private_region);
                if access
                    .warp
                    .trace
                    .as_ref()
                    .is_some_and(|it| it.wants_sectors())
                {
                    let touches = coalescer.touches().iter();
                    sectors.extend(
                        touches.flat_map(|it| global.geometry.addresses(it.line, it.words)),
                    );
                }
                if access.action == Action::ConstantLoad {
                    let touches = coalescer.touches();
                    self.constant_cache
                        .load(access, record, touches, &mut global.queue);
                } else {
                    global.access(access, record, coalescer, pipeline, neighbours.scheduler);
                }
            }
            if !record.continued {
                break;
            }
        }
        let inst = access.warp.op.inst;
        access.tally().instruction(inst).counters.accessing_lanes += u64::from(lanes.count());
        if let Some(trace) = &access.warp.trace {
            let traced = TracedAccess {
                inst,
                lanes,
                cycles: access.issued..access.ready_at,
                started: access.started,
                role: access.action.role(),
                detail: access.detail,
                sectors,
                awaited: std::mem::take(&mut access.awaited),
            };
            neighbours.tracer.access(trace, traced);
        }
    }

    /// Hands a pipe operation or a `printf` to the chip's pipe unit.
    fn send_to_pipes(&mut self, access: &mut Access, groups: &WorkGroups) {
        let (Some(effect), Some(group)) = (access.effect.take(), groups.get(access.warp.group))
        else {
            return;
        };
        let ticket = self.expect_service(access.warp.launch, access.outbox);
        access.outbox.pipe_requests.push(PipeRequest {
            cycle: access.issued,
            unit: self.unit,
            ticket,
            launch: Arc::clone(&group.launch),
            warp: access.warp.id,
            inst: access.warp.op.inst,
            effect,
        });
        access.reason = Reason::Pipe;
        let queue = &mut self.global.queue;
        queue.wait_for(access, ticket, Some(Slot::EFFECTS), 0);
    }
}
