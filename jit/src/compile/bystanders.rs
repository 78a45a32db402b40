//! Registers that a loop changes without their changing what any loop does.
//!
//! A count of tries is one. A warp whose other registers repeat goes round for ever, so spins are
//! found by looking at those alone.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;
use warploom_isa::{Inst, Kernel, Reg, RegSet};

pub(super) fn bystanders(kernel: &Kernel) -> RegSet {
    let mut writers = SecondaryMap::<Reg, SmallVec<[&Inst; 1]>>::new();
    let mut bystanders = RegSet::new();
    let mut steering = Vec::new();
    for inst in looping_insts(kernel) {
        if inst.op.is_pure() {
            inst.dsts.iter().for_each(|&reg| writers[reg].push(inst));
        } else {
            steering.extend(inst.uses());
        }
        bystanders.extend(&inst.dsts);
    }
    while let Some(reg) = steering.pop() {
        if bystanders.remove(&reg) {
            steering.extend(writers[reg].iter().flat_map(|inst| inst.uses()));
        }
    }
    bystanders
}

/// The instructions that a backward branch spans. Every loop lies among them.
fn looping_insts(kernel: &Kernel) -> impl Iterator<Item = &Inst> {
    let mut first_target = usize::MAX;
    let is_spanned = move |&block: &_| {
        let targets = kernel.successors(block).map(EntityRef::index);
        first_target = targets.fold(first_target, usize::min);
        first_target <= block.index()
    };
    let blocks = kernel.blocks.keys().rev().filter(is_spanned);
    blocks.flat_map(|block| kernel.block_insts(block).map(|(_, inst)| inst))
}
