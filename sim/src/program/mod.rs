//! A kernel as one design issues it: a list of steps with their dependences worked out.
//!
//! As on real GPUs, a short fixed latency becomes a delay between two steps of a block, and costs
//! nothing at run time. Only slow and variable results go through a warp's scoreboard.

mod adders;
mod cache;
mod costs;
mod joins;
mod loops;
mod operands;
mod schedule;
mod shared;
mod slots;
mod values;

use std::ops::Range;

use cranelift_entity::EntityRef;
use warploom_isa::{Inst, InstId, Kernel, Op, Scope};

pub(crate) use cache::ProgramCache;
pub(crate) use slots::{SLOTS, Slot};

use crate::description::{Hardware, Unit};

/// One operation, which takes one issue slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub inst: InstId,
    /// A bit for each scoreboard slot that must be ready first.
    pub waits: u32,
    /// Cycles that the warp idles between the step before and this one.
    pub stall: u16,
    /// From issue to the result of arithmetic.
    pub latency: u16,
    /// Whether that is for the step itself to be fetched, and not for a result.
    pub stall_is_fetch: bool,
    pub unit: Unit,
    pub action: Action,
    /// Where later steps look for its result, if any needs to.
    pub slot: Option<Slot>,
}

/// What a step does besides holding its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Compute,
    /// Holds its unit twice as long.
    WideCompute,
    Branch,
    /// A jump or exit, after which the warp never goes straight on.
    Jump,
    Shuffle,
    /// Reads the position of a work-item or work-group through the load-store pipeline.
    Position,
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
}

impl Action {
    #[inline]
    pub fn uses_pipeline(self) -> bool {
        !matches!(
            self,
            Self::Compute | Self::WideCompute | Self::Branch | Self::Jump
        )
    }
    #[inline]
    pub fn is_effect(self) -> bool {
        matches!(
            self,
            Self::Atomic
                | Self::MergedAtomic
                | Self::VolatileLoad
                | Self::VolatileStore
                | Self::Service
        )
    }
}

pub(crate) struct Program {
    pub steps: Vec<Step>,
    /// The first step of each instruction, and then the number of steps.
    starts: Vec<u32>,
    /// Whether a fence waits for stores, so that warps must track theirs.
    pub tracks_stores: bool,
    polls: Vec<bool>,
}

impl Program {
    pub fn new(kernel: &Kernel, hardware: &Hardware) -> Self {
        let (mut steps, starts, dependences) = schedule::schedule(kernel, hardware);
        slots::assign(&mut steps, &dependences, hardware);
        loops::slow_down_long_ones(&mut steps, &starts, kernel, hardware);
        let tracks_stores = kernel
            .insts
            .values()
            .any(|inst| inst.op == Op::Fence(Scope::Device));
        Self {
            steps,
            starts,
            tracks_stores,
            polls: kernel.insts.values().map(Inst::polls).collect(),
        }
    }

    /// Whether a loop round the instruction may be waiting for another work-item.
    pub fn polls(&self, inst: InstId) -> bool {
        self.polls[inst.index()]
    }

    /// The steps of consecutive instructions. An instruction that is free has none.
    #[inline]
    pub fn steps_of(&self, insts: Range<InstId>) -> Range<u32> {
        self.starts[insts.start.index()]..self.starts[insts.end.index()]
    }
}
