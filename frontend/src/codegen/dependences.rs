//! What each instruction of a block must wait for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warploom_isa::{
    Access, AsyncOp, Inst, Kernel, Latencies, MemoryOrder, Op, Operand, Queue, Reg, Space,
};

use crate::alias::may_overlap;

/// No instruction passes more than this many others, which keeps scheduling linear.
pub const WINDOW: usize = 192;

/// A value in a register: the register, and the position that wrote it if that is in the block.
pub type Version = (Reg, Option<usize>);

#[derive(Clone, Default)]
pub struct Node {
    /// The later instructions that wait for this one, and for how many cycles.
    pub dependents: SmallVec<[(usize, u32); 4]>,
    /// How many such waits it has itself.
    pub waits: u32,
    /// The cycles from its issue to the end of the block.
    pub height: u32,
    pub reads: SmallVec<[Version; 4]>,
}

pub fn dependences(kernel: &Kernel, insts: &[Inst], latencies: &Latencies) -> Vec<Node> {
    let latency = |inst: &Inst| inst.op.latency(latencies);
    let mut graph = vec![Node::default(); insts.len()];
    let mut last_reading = None;
    let mut writers = FxHashMap::<Reg, usize>::default();
    let mut readers = FxHashMap::<Reg, Vec<usize>>::default();
    // The accesses so far, each with the versions of its base and index.
    let mut accesses = Vec::<(usize, [(Operand, Option<usize>); 2])>::new();
    for (at, inst) in insts.iter().enumerate() {
        let mut after = SmallVec::<[(usize, u32); 8]>::new();
        for reg in inst.uses() {
            let writer = writers.get(&reg).copied();
            if !graph[at].reads.contains(&(reg, writer)) {
                graph[at].reads.push((reg, writer));
                after.extend(writer.map(|writer| (writer, latency(&insts[writer]))));
                readers.entry(reg).or_default().push(at);
            }
        }
        // Programs time what lies between two readings of the clock. And nothing shows that the
        // results of products need the wait for them.
        if let Op::Sleep | Op::Sense(_) | Op::Async(AsyncOp::Wait(Queue::Products, _)) = inst.op {
            let start = last_reading.replace(at).unwrap_or(0);
            after.extend((start..at).map(|earlier| (earlier, 0)));
        } else {
            after.extend(last_reading.map(|reading| (reading, 0)));
        }
        if inst.op.memory_order() != MemoryOrder::Free {
            let address = [0, 1].map(|n| {
                let operand = inst.srcs.get(n).copied().unwrap_or(Operand::Imm(0));
                (
                    operand,
                    operand.reg().and_then(|reg| writers.get(&reg).copied()),
                )
            });
            for &(earlier, own) in accesses
                .iter()
                .rev()
                .take_while(|(earlier, _)| at - earlier <= WINDOW)
            {
                if conflict(kernel, &insts[earlier], inst, own == address) {
                    after.push((earlier, 1));
                }
                if insts[earlier].op.memory_order() == MemoryOrder::Total {
                    break;
                }
            }
            accesses.push((at, address));
        }
        for &reg in &inst.dsts {
            let earlier = readers
                .remove(&reg)
                .into_iter()
                .flatten()
                .chain(writers.insert(reg, at));
            after.extend(
                earlier
                    .filter(|&earlier| earlier != at)
                    .map(|earlier| (earlier, 0)),
            );
        }
        graph[at].waits = after.len() as u32;
        after
            .into_iter()
            .for_each(|(earlier, cycles)| graph[earlier].dependents.push((at, cycles)));
    }
    for at in (0..insts.len()).rev() {
        let through = graph[at]
            .dependents
            .iter()
            .map(|&(next, cycles)| graph[next].height + cycles);
        graph[at].height = through.max().unwrap_or(0).max(latency(&insts[at]));
    }
    graph
}

fn conflict(kernel: &Kernel, a: &Inst, b: &Inst, same_operands: bool) -> bool {
    let orders = (a.op.memory_order(), b.op.memory_order());
    match (orders, a.op.access().zip(b.op.access())) {
        ((MemoryOrder::Total, _) | (_, MemoryOrder::Total), _) => true,
        ((MemoryOrder::Reads, MemoryOrder::Reads), _) => false,
        _ if a.op.is_effect() && b.op.is_effect() => true,
        (_, Some((first, second))) => {
            // An assembler schedules. It tells only fixed places in private memory, such as its
            // spills, from the source's other variables.
            let knows_objects = may_be_spill(a) || may_be_spill(b);
            let [first, second] = [first, second].map(|&access| Access {
                origin: access.origin.filter(|_| knows_objects),
                ..access
            });
            may_overlap(kernel, &first, &second, same_operands)
        }
        (_, None) => true,
    }
}

fn may_be_spill(inst: &Inst) -> bool {
    inst.op
        .access()
        .is_some_and(|it| it.space == Space::Private)
        && inst.srcs.iter().take(2).all(|it| it.reg().is_none())
}
