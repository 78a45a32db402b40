//! Orders each block so that loads start early and independent work fills the waits.
//!
//! The instructions not yet placed keep their old order as a fallback, and the scheduler knows the
//! registers that it would need at each of them. An instruction may go ahead of its turn only if
//! that stays within the budget.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use warploom_isa::{BlockId, Inst, Kernel, Latencies, Op, Space};

use super::Code;
use super::dependences::{Node, Version, WINDOW, dependences};
use super::pressure::Pressure;

/// A load from global memory keeps its address until it has left the sub-core, so addresses take
/// one in this many of the registers that a block has to spare.
const ADDRESS_SHARE: i32 = 3;

pub fn schedule(code: &mut Code, pressure: &Pressure, budget: u32, latencies: &Latencies) {
    let is_global_load =
        |inst: &Inst| matches!(inst.op, Op::Load(access) if access.space == Space::Global);
    for (block, insts) in &mut code.blocks {
        let scheduler = Scheduler::new(&code.kernel, block, insts, pressure, latencies);
        let mut budget = budget as i32;
        if insts.iter().any(is_global_load) {
            let needed = scheduler.profile.iter().copied().max().unwrap_or(0);
            budget -= (budget - needed).max(0) / ADDRESS_SHARE;
        }
        let order = scheduler.order(budget);
        *insts = order.into_iter().map(|at| insts[at].clone()).collect();
    }
}

/// The reads of a value that dies in the block.
#[derive(Default)]
struct Reads {
    positions: Vec<usize>,
    left: usize,
    weight: i32,
}

struct Scheduler {
    graph: Vec<Node>,
    /// The registers that each instruction's results take.
    defined: Vec<i32>,
    /// The registers in use after each instruction, were the rest left in order.
    profile: Vec<i32>,
    /// The registers in use after those placed so far.
    in_use: i32,
    dying: Vec<Reads>,
    /// For each instruction, its entries in `dying`.
    consumed: Vec<Vec<usize>>,
    ready_at: Vec<u32>,
    is_placed: Vec<bool>,
}

impl Scheduler {
    fn new(
        kernel: &Kernel,
        block: BlockId,
        insts: &[Inst],
        pressure: &Pressure,
        latencies: &Latencies,
    ) -> Self {
        let graph = dependences(kernel, insts, latencies);
        let live_out = pressure.liveness.live_out(kernel, block);
        let written = insts
            .iter()
            .enumerate()
            .flat_map(|(at, inst)| inst.dsts.iter().map(move |&reg| (reg, at)));
        let last_writers: FxHashMap<_, _> = written.collect();
        let survives = |&(reg, writer): &Version| {
            live_out.contains(&reg) && writer == last_writers.get(&reg).copied()
        };

        let mut dying = Vec::<Reads>::new();
        let mut indices = FxHashMap::default();
        let mut consumed = vec![Vec::new(); insts.len()];
        for (at, node) in graph.iter().enumerate() {
            for version in node.reads.iter().filter(|version| !survives(version)) {
                let index = *indices.entry(*version).or_insert_with(|| {
                    dying.push(Reads {
                        weight: pressure.weights[version.0] as i32,
                        ..Reads::default()
                    });
                    dying.len() - 1
                });
                dying[index].positions.push(at);
                dying[index].left += 1;
                consumed[at].push(index);
            }
        }
        let defined = |inst: &Inst| {
            inst.dsts
                .iter()
                .map(|&reg| pressure.weights[reg] as i32)
                .sum()
        };
        Self {
            graph,
            defined: insts.iter().map(defined).collect(),
            profile: pressure
                .profile(kernel, block, insts)
                .into_iter()
                .map(|n| n as i32)
                .collect(),
            in_use: pressure
                .liveness
                .live_in(block)
                .iter()
                .map(|&reg| pressure.weights[reg] as i32)
                .sum(),
            dying,
            consumed,
            ready_at: vec![0; insts.len()],
            is_placed: vec![false; insts.len()],
        }
    }

    fn order(mut self, budget: i32) -> Vec<usize> {
        let terminator = self.graph.len() - 1;
        let mut order = Vec::new();
        let mut window = VecDeque::new();
        let mut next = 0;
        let mut now = 0;
        loop {
            let first = window.front().copied().unwrap_or(next);
            let end = terminator.min(first + WINDOW);
            window.extend(next..end);
            next = end;
            let Some(index) = self.pick(&window, budget, now) else {
                break;
            };
            let chosen = window.remove(index).unwrap_or(first);
            now = now.max(self.ready_at[chosen]) + 1;
            self.place(chosen, window.range(..index).copied(), now);
            order.push(chosen);
        }
        order.push(terminator);
        order
    }

    /// Of the instructions that may go next, the one that can issue first and then is most urgent.
    fn pick(&self, window: &VecDeque<usize>, budget: i32, now: u32) -> Option<usize> {
        let mut passed_peak = self.in_use;
        let allowed = window.iter().enumerate().filter(|&(index, &at)| {
            let fits = || {
                let reads = self.consumed[at].iter().map(|&index| &self.dying[index]);
                let freed: i32 = reads
                    .filter(|reads| reads.left == 1)
                    .map(|reads| reads.weight)
                    .sum();
                let growth = self.defined[at] - freed;
                growth <= 0 || passed_peak + growth <= budget
            };
            // The oldest waits for nothing, and may go even if it passes the budget.
            let is_allowed = index == 0 || self.graph[at].waits == 0 && fits();
            passed_peak = passed_peak.max(self.profile[at]);
            is_allowed
        });
        let best = allowed
            .min_by_key(|&(_, &at)| (self.ready_at[at].max(now), Reverse(self.graph[at].height)));
        best.map(|(index, _)| index)
    }

    /// `passed` are the instructions that `chosen` goes ahead of.
    fn place(&mut self, chosen: usize, passed: impl Iterator<Item = usize> + Clone, now: u32) {
        self.is_placed[chosen] = true;
        self.in_use += self.defined[chosen];
        passed
            .clone()
            .for_each(|at| self.profile[at] += self.defined[chosen]);
        for &index in &self.consumed[chosen] {
            let reads = &mut self.dying[index];
            reads.left -= 1;
            if reads.left == 0 {
                self.in_use -= reads.weight;
            }
            if reads.positions.last() == Some(&chosen) {
                while reads.positions.pop_if(|at| self.is_placed[*at]).is_some() {}
                let last = reads.positions.last().copied().unwrap_or(0);
                passed
                    .clone()
                    .filter(|&at| at >= last)
                    .for_each(|at| self.profile[at] -= reads.weight);
            }
        }
        for (follower, cycles) in std::mem::take(&mut self.graph[chosen].dependents) {
            self.graph[follower].waits -= 1;
            self.ready_at[follower] = self.ready_at[follower].max(now - 1 + cycles);
        }
    }
}
