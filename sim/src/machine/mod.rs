//! A kernel as one design issues it: a list of operations with their dependences worked out.
//!
//! As on real GPUs, a short fixed latency becomes a delay between two operations of a block, and costs
//! nothing at run time. Only slow and variable results go through a warp's scoreboard.

mod adders;
mod arrays;
mod cache;
mod compounds;
mod costs;
mod joins;
mod listing;
mod loops;
mod operands;
mod schedule;
mod shared;
mod slots;
mod values;

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use warploom_isa::{InstId, Kernel, Op};

pub(crate) use cache::ProgramCache;
pub use listing::MachineListing;
pub(crate) use slots::{AWAITS_BATCHES, SLOTS, Slot};

use crate::AccessRole;
use crate::description::{Hardware, Unit};

/// One operation, which takes one issue slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MicroOp {
    pub inst: InstId,
    /// A bit for each scoreboard slot that must be ready first.
    pub waits: u32,
    /// Cycles that the warp idles between the operation before and this one.
    pub stall: u16,
    /// From issue to the result of arithmetic.
    pub latency: u16,
    /// Whether that is for the operation itself to be fetched, and not for a result.
    pub stall_is_fetch: bool,
    /// The cycles after its own in which its use of the register file keeps arithmetic out.
    pub register_cycles: u8,
    pub unit: Unit,
    pub action: Action,
    /// Where later operations look for its result, if any needs to.
    pub slot: Option<Slot>,
}

/// What an operation does besides holding its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Action {
    Compute,
    /// Holds its unit twice as long.
    WideCompute,
    Branch,
    /// A jump or exit, after which the warp never goes straight on.
    Jump,
    Shuffle,
    /// Finds the lanes with equal values, one value after another.
    Match,
    /// Reads the position of a work-item or work-group through the load-store pipeline.
    Position,
    /// Reads or writes an element of a private array that is in registers.
    Element,
    Load,
    /// A load that goes through the constant cache.
    ConstantLoad,
    Store,
    Atomic,
    /// An atomic whose lanes count as one where they have the same address.
    MergedAtomic,
    VolatileLoad,
    VolatileStore,
    ImageRead,
    /// A pipe operation or `printf`.
    Service,
    /// An asynchronous copy of each lane, from global to local memory.
    Copy,
    CopyPastL1,
    Mbarrier,
    /// A product, a bulk copy, a commit, or an operation on the barrier of a cluster.
    Asynchronous,
}

impl Action {
    /// Whether it goes through the load-store pipeline.
    #[inline]
    pub fn uses_pipeline(self) -> bool {
        self.route() != Route::SubCore
    }

    /// Whether it reads or writes a memory.
    pub fn is_access(self) -> bool {
        use Action::*;
        self.uses_pipeline() && !matches!(self, Shuffle | Match | Position | Element | Service)
    }

    #[inline]
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Compute | Self::WideCompute)
    }

    /// Whether it owns the next of a warp's [effects](warploom_isa::Effect).
    #[inline]
    pub fn is_effect(self) -> bool {
        self.route() == Route::Effect
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::MergedAtomic)
    }

    #[inline]
    pub fn is_store(self) -> bool {
        matches!(self, Self::Store | Self::VolatileStore)
    }

    /// What it does, if it is an access.
    pub fn role(self) -> AccessRole {
        match (self.is_atomic(), self.is_store()) {
            (true, _) => AccessRole::Atomic,
            (_, true) => AccessRole::Store,
            _ => AccessRole::Load,
        }
    }

    #[inline]
    fn route(self) -> Route {
        use Action::*;
        match self {
            Compute | WideCompute | Branch | Jump | Asynchronous => Route::SubCore,
            Shuffle | Position | Load | ConstantLoad | Store | ImageRead => Route::Pipeline,
            Match | Element | Copy | CopyPastL1 => Route::Pipeline,
            Mbarrier => Route::Effect,
            Atomic | MergedAtomic | VolatileLoad | VolatileStore | Service => Route::Effect,
        }
    }
}

#[derive(PartialEq, Eq)]
enum Route {
    SubCore,
    Pipeline,
    Effect,
}

pub(crate) struct Program {
    pub ops: Vec<MicroOp>,
    /// The first operation of each instruction, and then the number of operations.
    starts: Vec<u32>,
    /// Whether a fence waits for stores, so that warps must track theirs.
    pub tracks_stores: bool,
    insts: PrimaryMap<InstId, InstFacts>,
}

#[derive(Clone, Copy)]
struct InstFacts {
    op: Op,
    polls: bool,
    flops: u8,
}

impl Program {
    pub fn new(kernel: &Kernel, hardware: &Hardware) -> Self {
        let mut expansions = compounds::expand(kernel, hardware);
        if hardware.compiler.selects_elements {
            arrays::keep_in_registers(&mut expansions, kernel, hardware);
        }
        let (mut ops, starts, dependences) = schedule::schedule(kernel, &expansions, hardware);
        slots::assign(&mut ops, &dependences, hardware);
        loops::slow_down_long_ones(&mut ops, &starts, kernel, hardware);
        let (mut tracks_stores, mut insts) = (false, PrimaryMap::new());
        for (inst, expansion) in kernel.insts.values().zip(expansions.values()) {
            tracks_stores |= expansion.drains_stores;
            insts.push(InstFacts {
                op: inst.op,
                polls: inst.polls(),
                flops: expansion.flops,
            });
        }
        Self {
            ops,
            starts,
            tracks_stores,
            insts,
        }
    }

    #[inline]
    pub fn op(&self, inst: InstId) -> Op {
        self.insts[inst].op
    }

    /// What an instruction does, if it is an access.
    pub fn role(&self, inst: InstId) -> AccessRole {
        let last = self.ops_of(inst..inst.next()).last();
        last.map_or(AccessRole::Load, |it| self.ops[it as usize].action.role())
    }

    /// Whether a loop round the instruction may be waiting for another work-item.
    pub fn polls(&self, inst: InstId) -> bool {
        self.insts[inst].polls
    }

    /// What each floating-point operation of the instruction counts as in a lane.
    pub fn flops(&self, inst: InstId) -> u64 {
        self.insts[inst].flops.into()
    }

    /// The operations of consecutive instructions. An instruction that is free has none.
    #[inline]
    pub fn ops_of(&self, insts: Range<InstId>) -> Range<u32> {
        self.starts[insts.start.index()]..self.starts[insts.end.index()]
    }
}
