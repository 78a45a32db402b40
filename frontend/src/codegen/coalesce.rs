//! Removes the moves of block arguments, by giving both sides one register where they never need
//! two.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use warploom_isa::{AluOp, BlockId, Inst, Op, Operand, Reg};

use super::Code;

/// Disjoint sets of registers.
#[derive(Default)]
struct Sets {
    parents: SecondaryMap<Reg, Option<Reg>>,
}

impl Sets {
    fn find(&mut self, mut reg: Reg) -> Reg {
        while let Some(parent) = self.parents[reg] {
            self.parents[reg] = self.parents[parent].or(Some(parent));
            reg = parent;
        }
        reg
    }

    fn join(&mut self, from: Reg, into: Reg) {
        let (from, into) = (self.find(from), self.find(into));
        self.parents[from] = (from != into).then_some(into);
    }
}

type Conflicts = FxHashMap<Reg, FxHashSet<Reg>>;

pub fn coalesce(code: &mut Code, copies: &[(Reg, Reg)]) {
    let mut conflicts = conflicts(code, copies);
    let mut merged = Sets::default();
    for &(a, b) in copies {
        let mut pair = [merged.find(a), merged.find(b)];
        pair.sort_by_key(|reg| conflicts[reg].len());
        let [small, large] = pair;
        if small != large
            && conflicts[&small]
                .iter()
                .all(|&other| merged.find(other) != large)
        {
            let inherited = conflicts.remove(&small).unwrap_or_default();
            conflicts.entry(large).or_default().extend(inherited);
            merged.join(small, large);
        }
    }
    for insts in code.blocks.values_mut() {
        for inst in insts.iter_mut() {
            regs_mut(inst).for_each(|reg| *reg = merged.find(*reg));
        }
        insts.retain(|inst| moved(inst).is_none_or(|source| source != inst.dsts[0]));
    }
    hoist_loop_moves(code);
}

pub fn regs_mut(inst: &mut Inst) -> impl Iterator<Item = &mut Reg> {
    let sources = inst.srcs.iter_mut().filter_map(|src| match src {
        Operand::Reg(reg) => Some(reg),
        Operand::Imm(_) => None,
    });
    let guard = inst.guard.iter_mut().map(|guard| &mut guard.reg);
    sources.chain(guard).chain(&mut inst.dsts)
}

fn is_move(inst: &Inst) -> bool {
    matches!(inst.op, Op::Alu(AluOp::Mov, _))
}

/// The register that an instruction copies.
fn moved(inst: &Inst) -> Option<Reg> {
    inst.srcs.first()?.reg().filter(|_| is_move(inst))
}

/// For each register of a copy, those that hold another value while it is written. Only registers
/// that copies connect could ever be merged, so only they are compared.
fn conflicts(code: &mut Code, copies: &[(Reg, Reg)]) -> Conflicts {
    let mut webs = Sets::default();
    let mut conflicts = Conflicts::default();
    for &(a, b) in copies {
        webs.join(a, b);
        conflicts.extend([a, b].map(|reg| (reg, FxHashSet::default())));
    }
    let liveness = code.assemble();
    for (block, insts) in &code.blocks {
        let mut live = FxHashMap::<Reg, FxHashSet<Reg>>::default();
        let mut needed: Vec<_> = liveness.live_out(&code.kernel, block).into_iter().collect();
        for inst in insts.iter().rev() {
            for reg in needed.drain(..).chain(inst.dsts.iter().copied()) {
                if conflicts.contains_key(&reg) {
                    live.entry(webs.find(reg)).or_default().insert(reg);
                }
            }
            for &dst in &inst.dsts {
                let Some(web) = live.get_mut(&webs.find(dst)) else {
                    continue;
                };
                web.remove(&dst);
                for &other in web.iter().filter(|&&other| Some(other) != moved(inst)) {
                    conflicts.entry(dst).or_default().insert(other);
                    conflicts.entry(other).or_default().insert(dst);
                }
            }
            needed.extend(inst.uses());
        }
    }
    conflicts
}

/// Does the moves of a back edge before the loop's branch, where they do the exit no harm. That
/// saves a jump on every trip.
fn hoist_loop_moves(code: &mut Code) {
    let liveness = code.assemble();
    let mut entries = SecondaryMap::<BlockId, u32>::new();
    let blocks = code.blocks.keys();
    blocks
        .flat_map(|block| code.kernel.successors(block))
        .for_each(|to| entries[to] += 1);
    for block in code.blocks.keys() {
        let Some(branch) = code.blocks[block].last().cloned() else {
            continue;
        };
        let Op::Branch {
            taken, otherwise, ..
        } = branch.op
        else {
            continue;
        };
        for (edge, exit) in [(taken, otherwise), (otherwise, taken)] {
            let Some((jump, moves)) = code.blocks[edge].split_last() else {
                continue;
            };
            let is_harmless = |inst: &Inst| {
                let is_free = |reg: Reg| {
                    liveness.live_in(exit).binary_search(&reg).is_err()
                        && branch.srcs[0] != reg.into()
                };
                is_move(inst) && is_free(inst.dsts[0])
            };
            if matches!(jump.op, Op::Jump(to) if to <= block)
                && entries[edge] == 1
                && moves.iter().all(is_harmless)
            {
                let count = moves.len();
                let end = code.blocks[block].len() - 1;
                let moves: Vec<_> = code.blocks[edge].drain(..count).collect();
                code.blocks[block].splice(end..end, moves);
                break;
            }
        }
    }
}
