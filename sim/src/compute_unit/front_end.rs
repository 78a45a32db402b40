//! Finds each warp's next operation, and gives a reason to every cycle until that is ready.

use std::sync::Arc;

use warploom_isa::{Arrival, Readings, Span, Stop};

use super::instruction_cache::InstructionCache;
use super::load_store::LoadStore;
use super::sub_core::SubCore;
use super::tracer::Tracer;
use super::warp::Warp;
use super::work_groups::WorkGroups;
use crate::Reason;
use crate::description::Hardware;
use crate::machine::{Action, Slot};
use crate::outbox::Outbox;
use crate::results::tally::Tally;

/// Where a warp has got to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reached {
    /// Its next operation, which it will issue or for which it awaits a response.
    Operation,
    /// The end of its records, where it awaits the results of its effects.
    Effects,
    /// A named barrier, or else that of its work-group.
    Barrier(Option<Arrival>),
    Exit,
}

pub(super) struct FrontEnd {
    pub instruction_cache: InstructionCache,
    hardware: Arc<Hardware>,
    branch_latency: u32,
    jump_latency: u32,
    divergence_latency: u32,
}

impl FrontEnd {
    pub fn new(hardware: &Arc<Hardware>) -> Self {
        let design = &hardware.compute_unit;
        Self {
            instruction_cache: InstructionCache::new(hardware),
            hardware: Arc::clone(hardware),
            branch_latency: design.branch_latency,
            jump_latency: design.jump_latency,
            divergence_latency: design.divergence_latency,
        }
    }

    /// Takes a warp at the end of a span to the next one that has an operation, if it can go on.
    #[inline(never)]
    pub fn next_span(
        &mut self,
        warp: &mut Warp,
        sub_core: &mut SubCore,
        groups: &mut WorkGroups,
        tracer: &mut Tracer,
        outbox: &mut Outbox,
    ) -> Reached {
        let tally = &mut outbox.tallies[warp.launch];
        loop {
            while let Some(span) = warp.reader.next_span() {
                self.enter(warp, span, tally, tracer);
                sub_core.count_issues(warp.span_end - warp.position, &mut tally.usage);
                if warp.position < warp.span_end {
                    return Reached::Operation;
                }
            }
            let stop = warp.reader.stop;
            match stop {
                Stop::Budget => {}
                Stop::Exit => return Reached::Exit,
                _ if !warp.await_slots(Slot::EFFECTS.bit(), tally, tracer) => {
                    return Reached::Effects;
                }
                Stop::Barrier => return Reached::Barrier(None),
                Stop::Named(arrival) => return Reached::Barrier(Some(arrival)),
                Stop::Sleep(nanoseconds) => {
                    let (hardware, unit) = (&self.hardware, warp.id.unit);
                    let until = warp.charged_until + hardware.cycles(nanoseconds.into());
                    warp.charge(until, Reason::Sleep, warp.op.inst, tally, tracer);
                    let readings = Readings {
                        cycle: until.0,
                        nanoseconds: hardware.nanoseconds(until.0) as u64,
                        unit,
                        units: hardware.compute_units,
                    };
                    groups.wake(warp.group, warp.id.warp, readings);
                }
                Stop::Effects | Stop::Spin => sub_core.yield_turn(warp.rank),
            }
            warp.shapes.forget_rows();
            let (group, number) = (warp.group, warp.id.warp);
            warp.reader
                .refill(|records| groups.run_ahead(group, number, records));
            if warp.reader.stop == Stop::Spin {
                warp.spins = [Some(warp.charged_until), warp.spins[0]];
                outbox.spun = true;
            }
        }
    }

    /// Wakes a warp for the cycle in which its next operation is ready, or else leaves it asleep
    /// until a response comes.
    #[inline(always)]
    pub fn decode(
        warp: &mut Warp,
        sub_core: &mut SubCore,
        load_store: &LoadStore,
        tally: &mut Tally,
        tracer: &mut Tracer,
    ) {
        let op = warp.program.ops[warp.position as usize];
        warp.op = op;
        let reason = match op.stall_is_fetch {
            true => Reason::InstructionFetch,
            false => Reason::Dependency,
        };
        warp.charge(
            warp.issued_until.after(op.stall),
            reason,
            op.inst,
            tally,
            tracer,
        );
        if op.waits == 0 || warp.await_slots(op.waits, tally, tracer) {
            sub_core.wake(warp.rank, op.unit, warp.charged_until);
            if op.action.uses_pipeline() {
                load_store.preload(warp);
            }
        }
    }

    #[inline]
    fn enter(&mut self, warp: &mut Warp, span: Span, tally: &mut Tally, tracer: &mut Tracer) {
        let ops = warp.program.ops_of(span.start..span.end);
        tally.count_span(span, ops.end - ops.start);
        let latency = match warp.op.action {
            _ if span.start != warp.span.end => self.jump_latency,
            Action::Jump => self.jump_latency,
            Action::Branch => self.branch_latency,
            _ => 1,
        };
        let changes_lanes = span.lanes != warp.span.lanes && !warp.span.lanes.is_empty();
        let latency = latency + u32::from(changes_lanes) * self.divergence_latency;
        (warp.span, warp.position, warp.span_end) = (span, ops.start, ops.end);
        let after_branch = warp.issued_until.after(latency - 1);
        warp.charge(after_branch, Reason::Branch, warp.op.inst, tally, tracer);

        let now = warp.charged_until;
        let fetched_at = self.instruction_cache.ready_at(warp.launch, ops.end, now);
        if fetched_at > now {
            warp.charge(
                fetched_at,
                Reason::InstructionFetch,
                span.start,
                tally,
                tracer,
            );
        }
    }
}
