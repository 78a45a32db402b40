//! Spilling within a block, by Belady's rule: the value that is needed last goes first.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_isa::{BlockId, Class, Inst, Kernel, Reg};

use super::Homes;
use crate::codegen::pressure::Pressure;

/// Where in a block each register is mentioned, the latest first.
struct Mentions(FxHashMap<Reg, Vec<(usize, bool)>>);

impl Mentions {
    /// A value that outlives the block is read at its end.
    fn new(insts: &[Inst], live_out: impl IntoIterator<Item = Reg>) -> Self {
        let at_end = |reg| (reg, vec![(insts.len() - 1, true)]);
        let mut all: FxHashMap<_, _> = live_out.into_iter().map(at_end).collect();
        for (at, inst) in insts.iter().enumerate().rev() {
            let writes = inst.dsts.iter().map(|&reg| (reg, false));
            for (reg, is_read) in writes.chain(inst.uses().map(|reg| (reg, true))) {
                all.entry(reg).or_default().push((at, is_read));
            }
        }
        Self(all)
    }

    /// Where the value that a register has at `from` is next read, if it is.
    fn next_read(&mut self, reg: Reg, from: usize) -> Option<usize> {
        let mentions = self.0.get_mut(&reg)?;
        while mentions.pop_if(|it| it.0 < from).is_some() {}
        mentions.last().filter(|it| it.1).map(|it| it.0)
    }
}

/// Returns the block's instructions with the stores and loads that keep it within `available`.
/// Every value that it starts or ends with is in its register then.
pub(super) fn evict(
    kernel: &Kernel,
    (block, insts): (BlockId, Vec<Inst>),
    pressure: &Pressure,
    available: u32,
    homes: &mut Homes,
) -> Vec<Inst> {
    let weights = &pressure.weights;
    let mut mentions = Mentions::new(&insts, pressure.liveness.live_out(kernel, block));
    // The values in registers and those only in memory, each by its next read.
    let (mut held, mut evicted) = (BTreeSet::new(), BTreeSet::<(usize, Reg)>::new());
    let (mut total, mut stored) = (0, FxHashSet::default());
    for &reg in pressure.liveness.live_in(block) {
        if let Some(next) = mentions.next_read(reg, 0) {
            held.insert((next, reg));
            total += weights[reg];
        }
    }

    let mut result = Vec::new();
    for (at, inst) in insts.into_iter().enumerate() {
        let later = evicted.split_off(&(at + 1, Reg::from_u32(0)));
        let wanted = std::mem::replace(&mut evicted, later);
        total += wanted.iter().map(|it| weights[it.1]).sum::<u32>();
        let written: u32 = inst.dsts.iter().map(|&reg| weights[reg]).sum();
        // A uniform register has no place of its own in each lane's memory.
        let may_go = |&&(next, reg): &&(usize, Reg)| {
            next > at && weights[reg] > 0 && kernel.regs[reg].class == Class::Lane
        };
        while total + written > available
            && let Some(&(next, victim)) = held.iter().rev().find(may_go)
        {
            held.remove(&(next, victim));
            evicted.insert((next, victim));
            total -= weights[victim];
            if stored.insert(victim) {
                result.push(homes.store(kernel, victim, &inst));
            }
        }
        result.extend(wanted.iter().map(|it| homes.load(kernel, it.1, &inst)));
        held.extend(wanted);

        let later = held.split_off(&(at + 1, Reg::from_u32(0)));
        let read = std::mem::replace(&mut held, later);
        total -= read.iter().map(|it| weights[it.1]).sum::<u32>();
        inst.dsts.iter().for_each(|reg| _ = stored.remove(reg));
        for reg in read.iter().map(|it| it.1).chain(inst.dsts.iter().copied()) {
            let next = mentions.next_read(reg, at + 1);
            if next.is_some_and(|next| held.insert((next, reg))) {
                total += weights[reg];
            }
        }
        result.push(inst);
    }
    result
}
