//! Puts off the instructions that take more registers than they free, until one needs their result.
//!
//! Arithmetic on vectors and arrays comes a step at a time for all elements, and so holds many
//! values at once. In this order it holds fewer, and so fewer are spilled.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use warploom_isa::{BlockId, Inst, Kernel, Latencies, MemoryOrder};

use crate::codegen::Code;
use crate::codegen::dependences::{Node, WINDOW, dependences};
use crate::codegen::pressure::Pressure;

/// Reorders the blocks that need more than is `available`, where that helps.
pub(super) fn postpone(
    code: &mut Code,
    pressure: &Pressure,
    available: u32,
    latencies: &Latencies,
) {
    for (block, insts) in &mut code.blocks {
        let peak = |insts: &[Inst]| {
            pressure
                .profile(&code.kernel, block, insts)
                .into_iter()
                .max()
        };
        let before = peak(insts);
        if before > Some(available) {
            let order = order(&code.kernel, block, insts, pressure, latencies);
            let ordered: Vec<_> = order.into_iter().map(|at| insts[at].clone()).collect();
            if peak(&ordered) < before {
                *insts = ordered;
            }
        }
    }
}

fn order(
    kernel: &Kernel,
    block: BlockId,
    insts: &[Inst],
    pressure: &Pressure,
    latencies: &Latencies,
) -> Vec<usize> {
    let graph = dependences(kernel, insts, latencies);
    let mut last_reads = FxHashMap::default();
    for (at, node) in graph.iter().enumerate() {
        last_reads.extend(node.reads.iter().map(|&version| (version, at)));
    }
    let live_out = pressure.liveness.live_out(kernel, block);
    let (mut placed, mut accesses) = (Placed::new(&graph), VecDeque::new());
    let terminator = insts.len() - 1;
    for (at, inst) in insts[..terminator].iter().enumerate() {
        // The graph does not order accesses that are further apart.
        while let Some(old) = accesses.pop_front_if(|old| *old + WINDOW <= at + 1) {
            placed.place(old);
        }
        let freed = graph[at].reads.iter().filter(|&&version @ (reg, writer)| {
            last_reads[&version] == at
                && (!live_out.contains(&reg) || inst.dsts.contains(&reg))
                && writer.is_none_or(|writer| placed.has(writer))
        });
        let freed: u32 = freed.map(|&(reg, _)| pressure.weights[reg]).sum();
        let taken: u32 = inst.dsts.iter().map(|&reg| pressure.weights[reg]).sum();
        if freed >= taken && (freed > 0 || inst.dsts.is_empty()) {
            placed.place(at);
        } else if inst.op.memory_order() != MemoryOrder::Free {
            accesses.push_back(at);
        }
    }
    (0..=terminator).for_each(|at| placed.place(at));
    placed.order
}

/// The instructions that have their place in the new order.
struct Placed {
    order: Vec<usize>,
    /// What each of the others still waits for, the earliest last.
    awaited: Vec<Option<Vec<usize>>>,
}

impl Placed {
    fn new(graph: &[Node]) -> Self {
        let mut awaited = vec![Vec::new(); graph.len()];
        for (at, node) in graph.iter().enumerate().rev() {
            let dependents = node.dependents.iter();
            dependents.for_each(|&(dependent, _)| awaited[dependent].push(at));
        }
        Self {
            order: Vec::new(),
            awaited: awaited.into_iter().map(Some).collect(),
        }
    }

    fn has(&self, at: usize) -> bool {
        self.awaited[at].is_none()
    }

    /// Places an instruction, after all that it waits for.
    fn place(&mut self, at: usize) {
        let mut pending = vec![at];
        while let Some(&next) = pending.last() {
            match self.awaited[next].as_mut().and_then(Vec::pop) {
                Some(earlier) => pending.push(earlier),
                None => {
                    self.order.extend(self.awaited[next].take().map(|_| next));
                    pending.pop();
                }
            }
        }
    }
}
