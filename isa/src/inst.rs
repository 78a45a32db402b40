//! Instructions and their operands.

use smallvec::SmallVec;

use crate::{FileId, Op, Reg, Width};

/// Whether a register has one value for the warp or one for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// One value for the warp.
    ///
    /// All of a warp's paths share it, so no path may write it while another still needs the old
    /// value. Paths run depth first, and interleave only once one of them has yielded in a loop
    /// that polls (see [`Inst::polls`]). What is defined in or after such a loop must therefore be
    /// per-lane, unless the whole warp takes the loop together or the value dies in its block
    /// before the next access.
    Uniform,
    /// One value for each lane. An instruction writes only its active lanes.
    Lane,
}

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegKind {
    /// For the warp, or for each lane.
    pub class: Class,
    /// The bits of one value.
    pub width: Width,
}

/// A source of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register.
    Reg(Reg),
    /// Bits, zero-extended from the width that the operation expects.
    Imm(u64),
}

impl Operand {
    /// The register, unless this is an immediate.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            Self::Imm(_) => None,
        }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

/// Switches an instruction off in some lanes. It still issues, and those lanes keep their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    /// A predicate register.
    pub reg: Reg,
    /// Whether the instruction runs where the predicate is false.
    pub negated: bool,
}

/// A line of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The file, in [`Module::files`](crate::Module::files).
    pub file: FileId,
    /// Counted from 1.
    pub line: u32,
}

/// One instruction. [`Op`] says what its operands mean, and [`Op::signature`] gives their widths.
#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// Where it runs; everywhere if absent.
    pub guard: Option<Guard>,
    /// The registers written, after all sources have been read.
    pub dsts: SmallVec<[Reg; 4]>,
    /// The values read.
    pub srcs: SmallVec<[Operand; 3]>,
    /// Where it came from, if the program has line information.
    pub location: Option<Location>,
}

impl Inst {
    /// An instruction without guard or location.
    pub fn new(op: Op, dsts: &[Reg], srcs: &[Operand]) -> Self {
        Self {
            op,
            guard: None,
            dsts: dsts.into(),
            srcs: srcs.into(),
            location: None,
        }
    }

    /// The registers read, the guard included.
    pub fn uses(&self) -> impl Iterator<Item = Reg> + '_ {
        let guard = self.guard.map(|guard| guard.reg);
        self.srcs.iter().filter_map(|src| src.reg()).chain(guard)
    }

    /// Whether the instruction can see what another work-item does meanwhile, so that a loop around
    /// it may be waiting: a volatile load, a pipe operation or an atomic, with a result.
    pub fn polls(&self) -> bool {
        self.op.is_effect() && !self.dsts.is_empty() && !matches!(self.op, Op::Printf(_))
    }
}
