//! What operations take of a sub-core's register file, beyond the cycle in which they issue.

use smallvec::SmallVec;
use warploom_isa::{Class, Inst, Kernel, Reg, Width};

use crate::description::Hardware;

pub(super) struct RegisterFile {
    /// The per-lane operands of the last two instructions, which are still at hand.
    recent: [SmallVec<[Reg; 3]>; 2],
    reads: u32,
    transfer_cycles: f64,
    /// The part of a cycle that earlier transfers have not been charged.
    owed: f64,
}

impl RegisterFile {
    pub fn new(hardware: &Hardware) -> Self {
        Self {
            recent: Default::default(),
            reads: hardware.units.register_reads,
            transfer_cycles: hardware.units.transfer_cycles,
            owed: 0.0,
        }
    }

    /// Takes in the next instruction's operands, and returns whether they need a second turn.
    pub fn read(&mut self, inst: &Inst, kernel: &Kernel) -> bool {
        let sources = inst.srcs.iter().filter_map(|source| source.reg());
        let mut operands: SmallVec<[Reg; 3]> =
            sources.filter(|&reg| is_in_file(reg, kernel)).collect();
        operands.dedup();
        let is_new = |reg: &&Reg| !self.recent.iter().any(|recent| recent.contains(reg));
        let count = operands.iter().filter(is_new).count();
        self.recent.swap(0, 1);
        self.recent[0] = operands;
        count as u32 > self.reads
    }

    /// The whole cycles that it takes to move so many words outside the arithmetic pipelines.
    pub fn transfer(&mut self, words: u32) -> u8 {
        let cycles = self.owed + f64::from(words) * self.transfer_cycles;
        self.owed = cycles.fract();
        cycles as u8
    }
}

fn is_in_file(reg: Reg, kernel: &Kernel) -> bool {
    kernel.regs[reg].class == Class::Lane && kernel.regs[reg].width != Width::Pred
}

/// The words that an access or a shuffle moves. A store's address is read with its data.
pub(super) fn moved_words(inst: &Inst) -> u32 {
    let data = inst.op.access().map_or(1, |it| it.bytes().div_ceil(4));
    data + u32::from(inst.dsts.is_empty())
}
