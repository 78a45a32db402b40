//! Reordering a stretch so that its arithmetic forms a few long native functions.
//!
//! The kernel's own order suits the simulated GPU and mixes loads with arithmetic. For the host, it
//! is best to do all the arithmetic that is ready, then all the accesses that are, and so on.

use std::collections::BTreeMap;

use warploom_isa::{InstId, Kernel, Reg};

use crate::native;

/// Arithmetic for one native function, then the instructions that Rust runs.
#[derive(Default)]
pub(super) struct Phase {
    pub native: Vec<InstId>,
    pub others: Vec<InstId>,
}

/// The latest half-phase in which a register was written and in which it was read. Even halves are
/// native, and each half keeps the kernel's order.
#[derive(Clone, Copy, Default)]
struct Touched {
    written: usize,
    read: usize,
}

pub(super) fn order(kernel: &Kernel, insts: impl Iterator<Item = InstId>) -> Vec<Phase> {
    let mut phases = Vec::<Phase>::new();
    let mut touched = BTreeMap::<Reg, Touched>::new();
    let mut last_impure = 0;
    for id in insts {
        let inst = &kernel.insts[id];
        let history = |reg: &Reg| touched.get(reg).copied().unwrap_or_default();
        let after_writes = inst.uses().map(|reg| history(&reg).written);
        let after_mentions = inst.dsts.iter().map(history).map(|t| t.written.max(t.read));
        let ready = after_writes.chain(after_mentions).max().unwrap_or(0);

        let is_native = native::supports(kernel, inst);
        let half = if is_native {
            ready.next_multiple_of(2)
        } else if inst.op.is_pure() {
            ready | 1
        } else {
            // Accesses and effects keep their order, which is also that of their records.
            last_impure = ready.max(last_impure) | 1;
            last_impure
        };

        for reg in inst.uses() {
            let read = &mut touched.entry(reg).or_default().read;
            *read = half.max(*read);
        }
        for &reg in &inst.dsts {
            touched.entry(reg).or_default().written = half;
        }
        phases.resize_with(phases.len().max(half / 2 + 1), Phase::default);
        let phase = &mut phases[half / 2];
        match is_native {
            true => phase.native.push(id),
            false => phase.others.push(id),
        }
    }
    phases
}
