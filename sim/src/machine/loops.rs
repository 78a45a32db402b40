//! A kernel's loops, and the cost of those that outgrow the instruction caches.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use cranelift_entity::{EntityRef, SecondaryMap};
use warploom_isa::{BlockId, Kernel};

use super::MicroOp;
use crate::description::Hardware;

/// A loop is the blocks from the target of a backward branch to the last such branch.
pub(super) fn innermost(kernel: &Kernel) -> SecondaryMap<BlockId, Option<RangeInclusive<BlockId>>> {
    let mut last_latch = SecondaryMap::<BlockId, Option<BlockId>>::new();
    for block in kernel.blocks.keys() {
        for header in kernel
            .successors(block)
            .filter(|&successor| successor <= block)
        {
            last_latch[header] = Some(block);
        }
    }
    let mut innermost = SecondaryMap::new();
    let mut open: Vec<RangeInclusive<BlockId>> = Vec::new();
    for block in kernel.blocks.keys() {
        while open.pop_if(|blocks| *blocks.end() < block).is_some() {}
        open.extend(last_latch[block].map(|latch| block..=latch));
        innermost[block] = open.last().cloned();
    }
    innermost
}

/// For each block, the first later one that a branch reaches by jumping over it.
pub(super) fn bypasses(kernel: &Kernel) -> SecondaryMap<BlockId, Option<BlockId>> {
    let (mut bypasses, mut ahead) = (SecondaryMap::new(), BTreeSet::new());
    for block in kernel.blocks.keys() {
        ahead.remove(&block);
        bypasses[block] = ahead.first().copied();
        ahead.extend(kernel.successors(block).filter(|&it| it > block));
    }
    bypasses
}

/// Spaces out the operations of each loop that must be fetched again on every trip.
pub(super) fn slow_down_long_ones(
    ops: &mut [MicroOp],
    starts: &[u32],
    kernel: &Kernel,
    hardware: &Hardware,
) {
    let fetch = &hardware.instruction_fetch;
    let ops_of = |first: BlockId, last: BlockId| {
        starts[kernel.blocks[first].index()] as usize..starts[kernel.block_range(last).end] as usize
    };
    for (block, blocks) in innermost(kernel).iter() {
        let Some(blocks) = blocks else { continue };
        let interval =
            match ops_of(*blocks.start(), *blocks.end()).len() as u64 * fetch.instruction_size {
                bytes if bytes > fetch.far_size => fetch.far_miss_interval,
                bytes if bytes > fetch.near_size => fetch.near_miss_interval,
                _ => continue,
            };
        let stall = (interval - 1) as u16;
        for ops in ops[ops_of(block, block)].chunk_by_mut(|a, b| a.inst == b.inst) {
            // An instruction's latency counts from its first operation, so it runs while the rest come.
            let mut added = 0;
            for (position, op) in ops
                .iter_mut()
                .enumerate()
                .filter(|(_, op)| op.stall < stall)
            {
                added += if position == 0 {
                    0
                } else {
                    u32::from(stall - op.stall)
                };
                (op.stall, op.stall_is_fetch) = (stall, true);
                op.latency = u32::from(op.latency)
                    .saturating_sub(added)
                    .max(hardware.latency(op.unit)) as u16;
            }
        }
    }
}
