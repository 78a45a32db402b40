//! A resident warp: where it is in its kernel, and its account of cycles.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use warploom_isa::{AsyncOp, Effect, InstId, LaneMask, Op, Records, Span};

use super::load_store::RecentShapes;
use super::record_reader::RecordReader;
use super::scoreboard::{Entry, Scoreboard};
use super::sub_core::IssueWait;
use super::tracer::{Tracer, WarpTrace};
use crate::description::Unit;
use crate::host_cache::preload;
use crate::ids::{GroupSlot, LaunchSlot, SubCoreIndex, WarpIndex};
use crate::launch::Launch;
use crate::machine::{AWAITS_BATCHES, Action, MicroOp, Program, Slot};
use crate::results::tally::Tally;
use crate::time::Cycle;
use crate::warp_set::Rank;
use crate::{Reason, WarpId};

/// The fields that every operation touches come first, to share one of the host's cache lines.
#[repr(C, align(64))]
pub(super) struct Warp {
    /// The operation that it issues next, once it has been woken; until then, the one before.
    pub op: MicroOp,
    /// The first cycle that has no reason yet.
    pub charged_until: Cycle,
    /// The cycle after its last issue.
    pub issued_until: Cycle,
    pub program: Arc<Program>,
    pub trace: Option<Box<WarpTrace>>,
    /// The position of the next operation in the program, and the end of the span's operations.
    pub position: u32,
    pub span_end: u32,
    pub launch: LaunchSlot,
    pub index: WarpIndex,
    pub sub_core: SubCoreIndex,
    pub rank: Rank,
    /// The slot whose responses it sleeps until.
    pub blocked_on: Option<Slot>,

    pub reader: RecordReader,
    pub span: Span,
    /// When its last access entered the load-store pipeline.
    pub last_access: Cycle,
    pub shapes: RecentShapes,
    /// Tells it from earlier warps in this slot, whose responses may still come.
    pub generation: u16,
    pub group: GroupSlot,
    /// Whether its work-group shares a cluster with others.
    pub is_in_cluster: bool,
    /// The last effect that it issued which a loop may be polling with.
    pub last_poll: Option<InstId>,
    pub scoreboard: Scoreboard,
    pub id: WarpId,
    /// Where its private memory starts in that of the chip.
    pub private_region: u64,
    /// When it last came round a loop to the state that it had, and when it did before that.
    pub spins: [Option<Cycle>; 2],
}

impl Warp {
    /// A warp that starts in `cycle`. It has no slot and no sub-core yet.
    pub fn new(launch: &Launch, group: GroupSlot, id: WarpId, cycle: Cycle) -> Self {
        let inst = InstId::new(0);
        Self {
            op: MicroOp {
                inst,
                waits: 0,
                stall: 0,
                stall_is_fetch: false,
                register_cycles: 0,
                latency: 0,
                unit: Unit::Control,
                action: Action::Compute,
                slot: None,
            },
            charged_until: cycle,
            issued_until: cycle,
            program: Arc::clone(&launch.program),
            trace: None,
            position: 0,
            span_end: 0,
            launch: launch.slot,
            index: WarpIndex::default(),
            sub_core: SubCoreIndex::default(),
            rank: Rank::default(),
            blocked_on: None,
            reader: RecordReader::new(Records::default()),
            span: Span {
                start: inst,
                end: inst,
                lanes: LaneMask::NONE,
            },
            last_access: Cycle::FIRST,
            shapes: RecentShapes::default(),
            generation: 0,
            group,
            is_in_cluster: false,
            last_poll: None,
            scoreboard: Scoreboard::new(),
            id,
            private_region: 0,
            spins: [None; 2],
        }
    }

    /// Issues its operation `now`, and gives a reason to the cycles for which that was ready.
    #[inline]
    pub fn issue(&mut self, now: Cycle, wait: IssueWait, tally: &mut Tally, tracer: &mut Tracer) {
        let (op, ready_since) = (self.op, self.charged_until);
        let held_for = match op.unit {
            Unit::Memory => Reason::LocalQueue,
            Unit::Global => Reason::GlobalQueue,
            Unit::Tensor => Reason::TensorCore,
            _ => Reason::UnitBusy,
        };
        let passed_over = now - ready_since - wait.held - wait.throttled;
        let own = &mut tally.instruction(op.inst).cycles;
        own[held_for] += wait.held;
        own[Reason::NotSelected] += passed_over;
        own[Reason::Issued] += 1;
        if wait.throttled > 0 {
            own[Reason::Throttled] += wait.throttled;
        }
        (self.charged_until, self.issued_until) = (now + 1, now + 1);
        self.position += 1;

        if let Some(slot) = op.slot.filter(|_| !op.action.uses_pipeline()) {
            let reason = match slot {
                Slot::STORES => Reason::Fence,
                _ => Reason::Dependency,
            };
            self.scoreboard[slot].add(now.after(op.latency), op.inst, reason);
        }
        if self.trace.is_some() {
            let reasons = [
                (held_for, wait.held),
                (Reason::Throttled, wait.throttled),
                (Reason::NotSelected, passed_over),
                (Reason::Issued, 1),
            ];
            self.trace_issue(ready_since, reasons, tracer);
        }
    }

    /// Gives a reason to its cycles before `until` that have none.
    #[inline]
    pub fn charge(
        &mut self,
        until: Cycle,
        reason: Reason,
        inst: InstId,
        tally: &mut Tally,
        tracer: &mut Tracer,
    ) {
        let from = self.charged_until;
        self.charged_until = from.max(until);
        tally.instruction(inst).cycles[reason] += self.charged_until - from;
        if let Some(trace) = &mut self.trace {
            tracer.slice(trace, from..until, reason, inst);
        }
    }

    /// Charges the wait for some slots, or returns false if its end is not known yet.
    #[inline]
    pub fn await_slots(&mut self, slots: u32, tally: &mut Tally, tracer: &mut Tracer) -> bool {
        if slots & AWAITS_BATCHES != 0 && !self.await_batches(tally, tracer) {
            return false;
        }
        self.wait(self.scoreboard.latest(slots), tally, tracer)
    }

    #[inline(never)]
    fn await_batches(&mut self, tally: &mut Tally, tracer: &mut Tracer) -> bool {
        let wait = match self.program.op(self.op.inst) {
            Op::Async(AsyncOp::Wait(queue, spared)) => Some((queue, spared)),
            _ => None,
        };
        self.wait(self.scoreboard.latest_batch(wait), tally, tracer)
    }

    #[inline]
    fn wait(
        &mut self,
        latest: Result<Entry, Slot>,
        tally: &mut Tally,
        tracer: &mut Tracer,
    ) -> bool {
        match latest {
            Ok(entry) => self.charge(entry.ready_at, entry.reason, entry.inst, tally, tracer),
            Err(slot) => {
                self.blocked_on = Some(slot);
                return false;
            }
        }
        true
    }

    /// The effect of the operation that it has just issued.
    #[inline]
    pub fn next_effect(&mut self) -> Option<Arc<dyn Effect>> {
        let effect = self.reader.next_effect()?;
        if self.program.polls(self.op.inst) {
            self.last_poll = Some(self.op.inst);
        }
        Some(effect)
    }

    /// Whether it has spun twice since `cycle`.
    pub fn has_spun_since(&self, cycle: Cycle) -> bool {
        self.spins[1].is_some_and(|earlier| earlier >= cycle)
    }

    /// Preloads each cache line that issuing is likely to touch.
    #[inline]
    pub fn preload(&self) {
        preload(&self.reader);
        preload(&self.last_access);
        self.shapes.preload();
        self.scoreboard.preload();
    }

    #[cold]
    fn trace_issue(&mut self, mut from: Cycle, reasons: [(Reason, u64); 4], tracer: &mut Tracer) {
        let Some(trace) = &mut self.trace else { return };
        let MicroOp { inst, action, .. } = self.op;
        for (reason, cycles) in reasons {
            tracer.slice(trace, from..from + cycles, reason, inst);
            from = from + cycles;
        }
        // The load-store unit tells of an access, once it knows what became of it.
        if !action.is_access() && self.position == self.program.ops_of(inst..inst.next()).end {
            tracer.instruction(trace, from.previous(), inst, self.span.lanes);
        }
    }
}
