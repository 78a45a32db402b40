//! Loops from which no path leads to the kernel's end.

use cranelift_entity::SecondaryMap;
use warploom_isa::{BlockId, InstId, Kernel};

/// The last instruction of each block that cannot reach an exit.
pub(super) fn endless_branches(kernel: &Kernel) -> Vec<InstId> {
    let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for block in kernel.blocks.keys() {
        kernel
            .successors(block)
            .for_each(|next| predecessors[next].push(block));
    }
    let exits = |&block: &BlockId| kernel.successors(block).next().is_none();
    let mut pending: Vec<_> = kernel.blocks.keys().filter(exits).collect();
    let mut ends = SecondaryMap::<BlockId, bool>::new();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut ends[block], true) {
            pending.extend(&predecessors[block]);
        }
    }
    let endless = kernel.blocks.keys().filter(|&block| !ends[block]);
    endless
        .filter_map(|block| Some(kernel.block_insts(block).last()?.0))
        .collect()
}
