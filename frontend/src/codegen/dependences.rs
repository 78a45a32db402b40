//! What each instruction of a block must wait for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warploom_isa::{AluOp, ImageOp, Inst, Kernel, Op, Operand, Reg, Space, Type, Width};

use crate::alias::may_overlap;

/// No instruction passes more than this many others, which keeps scheduling linear.
pub const WINDOW: usize = 192;

/// A value in a register: the register, and the position that wrote it if that is in the block.
pub type Version = (Reg, Option<usize>);

#[derive(Clone, Default)]
pub struct Dependent {
    /// The later instructions that wait for this one, and for how many cycles.
    pub followers: SmallVec<[(usize, u32); 4]>,
    /// How many such waits it has itself.
    pub waits: u32,
    /// The cycles from its issue to the end of the block.
    pub height: u32,
    pub reads: SmallVec<[Version; 4]>,
}

/// Typical cycles until a result can be used. They only order instructions, and time nothing.
fn latency(inst: &Inst) -> u32 {
    match inst.op {
        Op::Load(access) if matches!(access.space, Space::Local | Space::Constant) => 24,
        Op::Load(_) | Op::Atomic(..) | Op::Image(_) | Op::Pipe(..) => 400,
        Op::Math(..) | Op::Alu(AluOp::Div | AluOp::Rem, _) => 40,
        Op::Id(_) | Op::Shuffle(_) | Op::Collective(..) => 24,
        Op::Convert(conversion) if conversion.from.is_float() || conversion.to.is_float() => 18,
        Op::Compare(..) => 13,
        Op::Alu(AluOp::Pack | AluOp::High, _) | Op::Alu(_, Type::Pred) => 0,
        Op::Alu(AluOp::Neg | AluOp::Abs, ty) if ty.is_float() => 0,
        Op::Alu(_, ty) if ty.width() == Width::B64 => 8,
        _ => 4,
    }
}

/// How an instruction is ordered against memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ordering {
    Free,
    Reads,
    Writes,
    /// Nothing that touches memory passes it.
    Total,
}

fn ordering(inst: &Inst) -> Ordering {
    match inst.op {
        Op::Atomic(..) => Ordering::Writes,
        Op::Barrier | Op::Fence(_) | Op::Image(ImageOp::Write(_)) => Ordering::Total,
        op if op.is_effect() => Ordering::Total,
        Op::Load(access) if access.space == Space::Constant => Ordering::Free,
        Op::Load(_) | Op::Image(ImageOp::Read { .. }) => Ordering::Reads,
        Op::Store(_) => Ordering::Writes,
        _ => Ordering::Free,
    }
}

pub fn dependences(kernel: &Kernel, insts: &[Inst]) -> Vec<Dependent> {
    let mut graph = vec![Dependent::default(); insts.len()];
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
        if ordering(inst) != Ordering::Free {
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
                if ordering(&insts[earlier]) == Ordering::Total {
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
            .for_each(|(earlier, cycles)| graph[earlier].followers.push((at, cycles)));
    }
    for at in (0..insts.len()).rev() {
        let through = graph[at]
            .followers
            .iter()
            .map(|&(next, cycles)| graph[next].height + cycles);
        graph[at].height = through.max().unwrap_or(0).max(latency(&insts[at]));
    }
    graph
}

fn conflict(kernel: &Kernel, a: &Inst, b: &Inst, same_operands: bool) -> bool {
    match ((ordering(a), ordering(b)), a.op.access().zip(b.op.access())) {
        ((Ordering::Total, _) | (_, Ordering::Total), _) => true,
        ((Ordering::Reads, Ordering::Reads), _) => false,
        _ if a.op.is_effect() && b.op.is_effect() => true,
        (_, Some((first, second))) => may_overlap(kernel, first, second, same_operands),
        (_, None) => true,
    }
}
