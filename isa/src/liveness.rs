//! Which registers hold a value that is still needed.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use crate::{BlockId, Kernel, Reg};

/// A set of registers.
pub type RegSet = BTreeSet<Reg>;

/// The registers that one work-item still needs at the start of each block.
///
/// This is the view of a single lane. It says when per-lane registers may share storage, but not
/// uniform ones: a path that is waiting may need what the running path does not.
///
/// A guarded write keeps the older value alive, unless it is the register's first mention and all
/// mentions are in that block: such a temporary never carries a value from one trip to the next.
pub struct Liveness {
    live_in: SecondaryMap<BlockId, Vec<Reg>>,
}

impl Liveness {
    /// Walks back from each use to its definitions, so the work is the size of the answer.
    pub fn new(kernel: &Kernel) -> Self {
        let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
        let mut exposed_in = SecondaryMap::<Reg, Vec<BlockId>>::new();
        let mut killed_in = SecondaryMap::<Reg, Vec<BlockId>>::new();
        let temporaries = temporaries(kernel);
        for block in kernel.blocks.keys() {
            for successor in kernel.successors(block) {
                predecessors[successor].push(block);
            }
            let note = |blocks: &mut Vec<BlockId>| {
                if blocks.last() != Some(&block) {
                    blocks.push(block);
                }
            };
            for (_, inst) in kernel.block_insts(block) {
                for reg in inst.uses() {
                    if killed_in[reg].last() != Some(&block) {
                        note(&mut exposed_in[reg]);
                    }
                }
                for &reg in &inst.dsts {
                    if inst.guard.is_none() || temporaries[reg].is_some() {
                        note(&mut killed_in[reg]);
                    }
                }
            }
        }

        let mut live_in = SecondaryMap::<BlockId, Vec<Reg>>::new();
        for reg in kernel.regs.keys() {
            let mut pending = std::mem::take(&mut exposed_in[reg]);
            while let Some(block) = pending.pop() {
                if live_in[block].last() != Some(&reg) {
                    live_in[block].push(reg);
                    let passes = |block: &&BlockId| killed_in[reg].binary_search(block).is_err();
                    pending.extend(predecessors[block].iter().filter(passes));
                }
            }
        }
        Self { live_in }
    }

    /// The registers needed at the start of a block, in rising order.
    pub fn live_in(&self, block: BlockId) -> &[Reg] {
        &self.live_in[block]
    }

    /// The registers needed at the end of a block.
    pub fn live_out(&self, kernel: &Kernel, block: BlockId) -> RegSet {
        let successors = kernel.successors(block);
        successors
            .flat_map(|successor| self.live_in(successor).iter().copied())
            .collect()
    }
}

/// The block of each register that is first mentioned by a write, and only in that block.
fn temporaries(kernel: &Kernel) -> SecondaryMap<Reg, Option<BlockId>> {
    let mut home = SecondaryMap::new();
    let mut seen = SecondaryMap::<Reg, bool>::new();
    for block in kernel.blocks.keys() {
        for (_, inst) in kernel.block_insts(block) {
            let reads = inst.uses().map(|reg| (reg, false));
            for (reg, written) in reads.chain(inst.dsts.iter().map(|&reg| (reg, true))) {
                let first = !std::mem::replace(&mut seen[reg], true);
                let stays = if first {
                    written
                } else {
                    home[reg] == Some(block)
                };
                home[reg] = stays.then_some(block);
            }
        }
    }
    home
}
