//! A compute unit. It changes only its own state, and hears from the rest of the chip between
//! windows.

mod banks;
mod cached;
mod coalescer;
mod constant;
mod counting;
mod effects;
mod fetch;
mod groups;
mod issue;
mod link;
mod load_store;
mod local;
mod stuck;
mod sub_core;
mod timers;
mod warp;
mod watch;

use std::ops::Range;
use std::sync::Arc;

use crate::Cycle;
use crate::description::Hardware;
use crate::dispatcher::GroupStart;
use crate::engine::Desk;
use crate::memory::Response;
use crate::prefetch::prefetch;
use crate::time::{NEVER, Port, ticks};
use fetch::CodeFetch;
use groups::Group;
use link::{Link, Waiter};
use load_store::LoadStore;
use sub_core::SubCore;
use warp::{Warp, WarpIndex};
use watch::Watcher;

pub(crate) struct ComputeUnit {
    /// Messages, some of them for later windows.
    pub starts: Vec<GroupStart>,
    pub responses: Vec<Response>,
    index: u32,
    hardware: Arc<Hardware>,
    sub_cores: Vec<SubCore>,
    warps: Vec<Warp>,
    free_warps: Vec<WarpIndex>,
    groups: Vec<Option<Group>>,
    /// Where the next warp goes if no other sub-core has fewer.
    next_sub_core: usize,
    warp_starter: Port,
    barrier_unit: Port,
    /// For each launch slot.
    code: Vec<CodeFetch>,
    load_store: LoadStore,
    link: Link,
    watcher: Watcher,
}

impl ComputeUnit {
    pub fn new(index: u32, hardware: &Arc<Hardware>) -> Self {
        Self {
            starts: Vec::new(),
            responses: Vec::new(),
            index,
            hardware: Arc::clone(hardware),
            sub_cores: (0..hardware.compute_unit.sub_cores)
                .map(|_| SubCore::new(hardware))
                .collect(),
            warps: Vec::new(),
            free_warps: Vec::new(),
            groups: Vec::new(),
            next_sub_core: 0,
            warp_starter: Port::default(),
            barrier_unit: Port::default(),
            code: Vec::new(),
            load_store: LoadStore::new(hardware),
            link: Link::new(index, hardware),
            watcher: Watcher::default(),
        }
    }

    /// Simulates a window, and returns the cycle of the next event after it.
    pub fn advance(
        &mut self,
        window: &Range<Cycle>,
        plain_stepping: bool,
        desk: &mut Desk,
    ) -> Cycle {
        for Group { launch, .. } in self.groups.iter().flatten() {
            desk.tallies[usize::from(launch.slot)].prepare(launch);
        }
        prefetch(self.warps.iter().map(|warp| warp.charged_until));
        prefetch(self.sub_cores.iter().map(SubCore::prefetch));
        self.take_responses(window, desk);
        self.start_groups(window.end, desk);
        let will_run = |warp: &&Warp| {
            warp.blocked_on.is_none()
                && warp.charged_until < window.end
                && warp.position < warp.span_end
        };
        prefetch(self.warps.iter().filter(will_run).map(Warp::prefetch));
        prefetch(
            self.warps
                .iter()
                .filter(will_run)
                .map(Warp::prefetch_records),
        );

        let mut now = if plain_stepping {
            window.start
        } else {
            self.next_issue()
        };
        while now < window.end {
            for index in 0..self.sub_cores.len() {
                let sub_core = &mut self.sub_cores[index];
                if (sub_core.next_event <= now || plain_stepping)
                    && let Some(warp) = sub_core.select(now)
                {
                    self.issue(warp, now, desk);
                }
            }
            now = if plain_stepping {
                now + 1
            } else {
                self.next_issue()
            };
        }

        if !self.watcher.events.is_empty() {
            desk.events
                .push((self.index, std::mem::take(&mut self.watcher.events)));
        }
        let messages = self
            .responses
            .iter()
            .map(|it| it.cycle)
            .chain(self.starts.first().map(|it| it.cycle));
        messages.fold(self.next_issue(), Cycle::min)
    }

    /// The cycles after `now` for which accesses that have issued still hold the pipeline.
    pub fn backlog(&self, now: Cycle) -> Cycle {
        self.load_store.pipeline.free_at().saturating_sub(now)
    }

    #[inline]
    fn next_issue(&self) -> Cycle {
        self.sub_cores
            .iter()
            .fold(NEVER, |first, sub_core| first.min(sub_core.next_event))
    }

    /// Deals with all of the window's responses at once: each only sets times that lie ahead.
    fn take_responses(&mut self, window: &Range<Cycle>, desk: &mut Desk) {
        let mut responses = std::mem::take(&mut desk.spare_responses);
        responses.extend(
            self.responses
                .extract_if(.., |response| response.cycle < window.end),
        );
        prefetch(
            responses
                .iter()
                .map(|response| self.link.prefetch(response.ticket)),
        );
        responses.sort_unstable_by_key(|response| {
            (response.cycle - window.start) << u32::BITS | response.ticket.order()
        });
        for response in responses.drain(..) {
            let (arrival, mut first, mut later) = self.link.receive(response, desk);
            self.watcher.answered(response, arrival);
            while let Some(waiter) = first.take().or_else(|| self.link.next_waiter(&mut later)) {
                self.deliver(waiter, arrival, desk);
            }
        }
        desk.spare_responses = responses;
        self.link.resume(window.start, desk);
        self.apply_back_pressure();
    }

    /// Gives an answer to a slot that waits for it. The last one lets the slot's loads take their
    /// passes through the L1, and the warp go on.
    #[inline]
    fn deliver(&mut self, waiter: Waiter, arrival: Cycle, desk: &mut Desk) {
        let warp = &mut self.warps[usize::from(waiter.warp)];
        if warp.generation != waiter.generation {
            return;
        }
        let promise = &mut warp.scoreboard[waiter.slot.index()];
        promise.unanswered -= 1;
        let is_complete = promise.unanswered == 0;
        let mut ready_at = arrival + Cycle::from(waiter.latency);
        if is_complete && promise.passes > 0 {
            let passes = std::mem::take(&mut promise.passes);
            let replay = &mut self.load_store.replay;
            ready_at += replay.reserve(arrival, ticks(passes.into())) - arrival;
            ready_at = ready_at.max(replay.last_busy() + Cycle::from(self.hardware.l1.latency));
        }
        promise.add(ready_at, waiter.inst, waiter.reason);
        if is_complete && warp.blocked_on == Some(waiter.slot) {
            warp.blocked_on = None;
            self.proceed(waiter.warp, desk);
        }
    }

    #[inline]
    fn apply_back_pressure(&mut self) {
        let open_at = self.link.open_at();
        self.sub_cores
            .iter_mut()
            .for_each(|sub_core| sub_core.hold_global_until(open_at));
    }
}
