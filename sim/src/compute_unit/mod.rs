//! A compute unit. This file wires its parts together. It changes only its own state, and hears from
//! the rest of the chip between windows.

mod access_order;
mod asynchronous;
mod barriers;
mod batches;
mod front_end;
mod instruction_cache;
mod load_store;
mod mailbox;
mod record_reader;
mod residents;
mod scoreboard;
mod sub_core;
mod sub_cores;
mod tracer;
mod warp;
mod warp_slots;
mod work_groups;

use std::ops::Range;
use std::sync::Arc;

use asynchronous::{Asynchronous, Surroundings};
use barriers::{Barriers, Release};
use cranelift_entity::EntityRef;
use front_end::{FrontEnd, Reached};
pub(crate) use load_store::{Coalescer, Touch};
use load_store::{LoadStore, Neighbours, Waiter};
pub(crate) use mailbox::Message;
use residents::Residents;
use sub_cores::SubCores;
use tracer::{Tracer, WarpTrace};
use warp_slots::WarpSlots;
use warploom_isa::{Arrival, Stop};
use work_groups::WorkGroups;

use crate::description::{Hardware, Unit};
use crate::dispatcher::GroupStart;
use crate::ids::{SubCoreIndex, UnitIndex, WarpIndex};
use crate::interconnect::Response;
use crate::launch::Launch;
use crate::machine::Action;
use crate::outbox::Outbox;
use crate::policy::CounterSink;
use crate::policy::scheduler::{self, WarpChange};
use crate::time::Cycle;
use crate::{Reason, WarpId};

pub(crate) struct ComputeUnit {
    /// Messages, some of them for later windows.
    pub starts: Vec<GroupStart>,
    pub responses: Vec<Response>,
    index: UnitIndex,
    hardware: Arc<Hardware>,
    groups: WorkGroups,
    warps: WarpSlots,
    front_end: FrontEnd,
    scheduler: scheduler::Selected,
    sub_cores: SubCores,
    load_store: LoadStore,
    barriers: Barriers,
    asynchronous: Asynchronous,
    tracer: Tracer,
}

impl ComputeUnit {
    pub fn new(index: UnitIndex, hardware: &Arc<Hardware>) -> Self {
        Self {
            starts: Vec::new(),
            responses: Vec::new(),
            index,
            hardware: Arc::clone(hardware),
            groups: WorkGroups::new(index, hardware),
            warps: WarpSlots::new(index, hardware),
            front_end: FrontEnd::new(hardware),
            scheduler: hardware.compute_unit.scheduler.build(hardware),
            sub_cores: SubCores::new(index, hardware),
            load_store: LoadStore::new(index, hardware),
            barriers: Barriers::new(index, hardware),
            asynchronous: Asynchronous::new(index, hardware),
            tracer: Tracer::default(),
        }
    }

    /// Simulates a window, and returns the cycle of the next event after it.
    pub fn advance(
        &mut self,
        window: &Range<Cycle>,
        every_cycle: bool,
        outbox: &mut Outbox,
    ) -> Cycle {
        self.warps.preload();
        self.sub_cores.preload();
        for (_, group) in self.groups.iter() {
            outbox.tallies[group.launch.slot].prepare(&group.launch);
        }
        self.take_responses(window, outbox);
        let mut starts = std::mem::take(&mut self.starts);
        for start in starts.drain(..starts.partition_point(|it| it.cycle < window.end)) {
            self.start_group(start, outbox);
        }
        self.starts = starts;
        self.warps.preload_runnable(window.end);

        let next = |this: &Self, cycle| match every_cycle {
            true => cycle,
            false => this.next_event(),
        };
        let mut now = next(self, window.start);
        while now < window.end {
            if self.asynchronous.next_event() <= now {
                self.advance_asynchronous(now, outbox);
            }
            let due_by = if every_cycle { Cycle::NEVER } else { now };
            for sub_core in self.sub_cores.due_by(due_by) {
                if let Some(warp) = self.sub_cores[sub_core].select(now, &mut self.scheduler) {
                    self.issue(warp, sub_core, now, outbox);
                }
            }
            now = next(self, now + 1);
        }

        if !self.tracer.events.is_empty() {
            let events = std::mem::take(&mut self.tracer.events);
            outbox.events.push((self.index, events));
        }
        let responses = self.responses.iter().map(|it| it.cycle);
        let messages = responses.chain(self.starts.first().map(|it| it.cycle));
        let stores = self.load_store.miss_queue().write_buffer();
        let next_store = stores.drain(window.end, outbox);
        messages.fold(self.next_event().min(next_store), Cycle::min)
    }

    pub fn receive(&mut self, message: Message) {
        self.asynchronous.mailbox.receive(message);
    }

    pub fn residents(&self) -> Residents<'_> {
        Residents {
            warps: &self.warps,
            groups: &self.groups,
            barriers: &self.barriers,
            is_copying: self.asynchronous.is_copying(),
        }
    }

    /// The cycles after `now` for which accesses that have issued still hold the pipeline.
    pub fn backlog(&self, now: Cycle) -> u64 {
        self.load_store.backlog(now)
    }

    pub fn take_counters(&mut self, sink: &mut CounterSink) {
        self.scheduler.take_counters("compute_unit", sink);
        self.load_store.take_counters(sink);
    }

    #[inline]
    fn next_event(&self) -> Cycle {
        let issue = self.sub_cores.next_event();
        issue.min(self.asynchronous.next_event())
    }

    #[inline(never)]
    fn advance_asynchronous(&mut self, now: Cycle, outbox: &mut Outbox) {
        while let Some(waiter) = self.asynchronous.advance(now, &mut self.load_store, outbox) {
            self.deliver(waiter, now, outbox);
        }
        self.follow_copies(outbox);
    }

    #[inline]
    fn follow_copies(&mut self, outbox: &mut Outbox) {
        self.asynchronous
            .follow_copies(&self.warps, &mut self.tracer, outbox);
    }

    /// Tells a warp of something that it may be waiting for, unless it has gone.
    #[inline(always)]
    fn deliver(&mut self, waiter: Waiter, arrival: Cycle, outbox: &mut Outbox) {
        let warp = &mut self.warps[waiter.warp];
        if warp.generation == waiter.generation
            && self.load_store.deliver(waiter, arrival, warp, outbox)
            && (warp.blocked_on.take_if(|slot| *slot == waiter.slot)).is_some()
        {
            self.proceed(waiter.warp, outbox);
        }
    }

    #[inline]
    fn issue(&mut self, index: WarpIndex, on: SubCoreIndex, now: Cycle, outbox: &mut Outbox) {
        let (warp, sub_core) = (&mut self.warps[index], &mut self.sub_cores[on]);
        let (op, tally) = (warp.op, &mut outbox.tallies[warp.launch]);
        let wait = sub_core.occupy(op, warp.charged_until, now);
        warp.issue(now, wait, tally, &mut self.tracer);
        self.scheduler.issued(index, op.inst.index() as u32, now);
        // Most operations concern no other part.
        if op.action.is_arithmetic() && warp.position != warp.span_end {
            FrontEnd::decode(warp, sub_core, &self.load_store, tally, &mut self.tracer);
        } else {
            self.hand_on(index, now, outbox);
        }
    }

    /// Gives the operation that a warp has just issued to the part that carries it out.
    #[inline(never)]
    fn hand_on(&mut self, index: WarpIndex, now: Cycle, outbox: &mut Outbox) {
        let warp = &mut self.warps[index];
        let (op, sub_core) = (warp.op, warp.sub_core);
        if op.action.uses_pipeline() {
            let neighbours = Neighbours {
                groups: &self.groups,
                scheduler: &mut self.scheduler,
                asynchronous: &mut self.asynchronous,
                tracer: &mut self.tracer,
            };
            let started = self.load_store.issue(warp, now, neighbours, outbox);
            if matches!(op.unit, Unit::Memory | Unit::Global) {
                self.sub_cores[sub_core].enqueue(op.unit, started);
            }
            let open_at = self.load_store.miss_queue().open_at();
            if open_at > now {
                self.sub_cores.hold_global_until(open_at);
            }
        } else if op.action == Action::Asynchronous
            && let Some(group) = self.groups.get(warp.group)
        {
            let surroundings = Surroundings {
                group,
                sub_core: &mut self.sub_cores[sub_core],
                load_store: &mut self.load_store,
                tracer: &mut self.tracer,
                outbox,
            };
            self.asynchronous.issue(warp, now, surroundings);
        }
        if matches!(op.action, Action::Asynchronous | Action::Mbarrier) {
            self.follow_copies(outbox);
        }
        self.proceed(index, outbox);
    }

    /// Takes a warp to its next operation, or else leaves it until a response or a barrier calls
    /// this again.
    #[inline]
    fn proceed(&mut self, index: WarpIndex, outbox: &mut Outbox) {
        let warp = &mut self.warps[index];
        let (sub_core, tracer) = (&mut self.sub_cores[warp.sub_core], &mut self.tracer);
        if warp.position == warp.span_end {
            match self
                .front_end
                .next_span(warp, sub_core, &mut self.groups, tracer, outbox)
            {
                Reached::Operation => {}
                Reached::Effects => return,
                Reached::Barrier(named) => return self.arrive(index, named, outbox),
                Reached::Exit => return self.exit(index, outbox),
            }
        }
        let tally = &mut outbox.tallies[warp.launch];
        FrontEnd::decode(warp, sub_core, &self.load_store, tally, tracer);
    }

    /// Deals with all of the window's responses at once: each only sets times that lie ahead.
    #[inline(never)]
    fn take_responses(&mut self, window: &Range<Cycle>, outbox: &mut Outbox) {
        let mut responses = std::mem::take(&mut outbox.spare_responses);
        responses.extend(self.responses.extract_if(.., |it| it.cycle < window.end));
        let queue = self.load_store.miss_queue();
        responses.iter().for_each(|it| queue.preload(it.ticket));
        responses
            .sort_unstable_by_key(|it| (it.cycle - window.start) << u32::BITS | it.ticket.order());

        for response in responses.drain(..) {
            let (arrival, mut waiters) = self.load_store.receive(response, outbox);
            self.tracer.response(response, arrival);
            while !waiters.is_empty() {
                let waiter = self.load_store.miss_queue().take_waiter(&mut waiters);
                self.deliver(waiter, arrival, outbox);
            }
            self.asynchronous.receive(response.ticket, arrival, outbox);
        }
        self.follow_copies(outbox);
        outbox.spare_responses = responses;
        let queue = self.load_store.miss_queue();
        queue.resume(window.start, outbox);
        self.sub_cores.hold_global_until(queue.open_at());
    }

    #[inline(never)]
    fn start_group(&mut self, start: GroupStart, outbox: &mut Outbox) {
        outbox.progress = true;
        let tally = &mut outbox.tallies[start.launch.slot];
        tally.prepare(&start.launch);
        self.admit(&start.launch);

        let (slot, group) = self.groups.start(start);
        let (launch, place) = (&group.launch, group.place);
        for number in 0..place.warps {
            let id = WarpId {
                unit: place.unit,
                group: place.group,
                warp: number,
            };
            let index = self
                .warps
                .start(launch, slot, id, group.start, &mut tally.usage);
            self.sub_cores.assign(index, &mut self.warps);
            self.warps[index].is_in_cluster = group.cluster.is_some();
            self.warps[index].trace = WarpTrace::new(launch, &self.warps[index]);
            self.scheduler.warp_changed(index, WarpChange::Started);
            group.live.push(index);
        }
        self.barriers.start_group(slot, place.warps);
        self.tracer.group_started(slot, group);
        for warp in group.live.clone() {
            self.proceed(warp, outbox);
        }
    }

    /// Starts afresh on a launch's first work-group here: no cache is kept up to date across
    /// launches. A launch that joins another shares its caches.
    fn admit(&mut self, launch: &Launch) {
        if self.front_end.instruction_cache.admit(launch) {
            self.load_store.miss_queue().forget_translations();
            if self.groups.iter().next().is_none() {
                self.load_store
                    .empty_caches(&launch.occupancy, &self.hardware);
                self.sub_cores.start_from_first();
            }
        }
    }

    fn arrive(&mut self, index: WarpIndex, named: Option<Arrival>, outbox: &mut Outbox) {
        let (warp, waits) = (&self.warps[index], named.is_none_or(|it| it.waits));
        if waits {
            self.scheduler
                .warp_changed(index, WarpChange::ReachedBarrier);
        }
        let tally = &mut outbox.tallies[warp.launch];
        if let Some(release) = self.barriers.arrive(warp, named, tally) {
            self.release(release, outbox);
        }
        if !waits {
            self.warps[index].reader.stop = Stop::Budget;
            self.proceed(index, outbox);
        }
    }

    fn exit(&mut self, index: WarpIndex, outbox: &mut Outbox) {
        outbox.progress = true;
        let warp = &self.warps[index];
        self.sub_cores[warp.sub_core].remove(warp.rank);
        self.scheduler.warp_changed(index, WarpChange::Exited);
        if let Some(group) = self.groups.remove_warp(warp, outbox) {
            self.tracer.group_ended(warp.group, &group);
        }
        let release = self.barriers.leave(warp);
        self.warps.free(index);
        if let Some(release) = release {
            self.release(release, outbox);
        }
    }

    fn release(&mut self, Release { warps, cycles }: Release, outbox: &mut Outbox) {
        if let Some(last) = warps.last().map(|&it| &mut self.warps[it])
            && let Some(trace) = &mut last.trace
        {
            self.tracer.barrier(trace, cycles.clone(), last.op.inst);
        }
        for index in warps {
            let warp = &mut self.warps[index];
            let tally = &mut outbox.tallies[warp.launch];
            warp.reader.stop = Stop::Budget;
            warp.charge(
                cycles.end,
                Reason::Barrier,
                warp.op.inst,
                tally,
                &mut self.tracer,
            );
            self.scheduler.warp_changed(index, WarpChange::LeftBarrier);
            self.proceed(index, outbox);
        }
    }
}
