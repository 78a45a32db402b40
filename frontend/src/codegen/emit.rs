//! Writes instructions for nodes, with a register for each value and moves for block arguments.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use smallvec::SmallVec;
use warploom_isa::{self as isa, AluOp, BlockId, Class, Guard, Inst, Kernel, Operand, Reg, Width};

use super::Code;
use super::reconverge::Joins;
use super::uniformity::Uniformity;
use crate::ir::{Block, Cfg, Dominators, Edge, Function, Op, Value, unsigned};

struct Emitter<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    uniformity: &'a Uniformity,
    homes: SecondaryMap<Value, Block>,
    uses: SecondaryMap<Value, u32>,
    kernel: Kernel,
    /// The registers of each value: one, unless it has several results.
    regs: SecondaryMap<Value, SmallVec<[Reg; 4]>>,
    insts: Vec<Inst>,
    /// The pairs of registers that a move joins and that may become one, those of loops first.
    copies: [Vec<(Reg, Reg)>; 2],
}

/// The code, and the pairs of registers worth coalescing.
pub fn emit(
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    joins: &Joins,
    uniformity: &Uniformity,
    kernel: Kernel,
) -> (Code, Vec<(Reg, Reg)>) {
    let mut emitter = Emitter {
        function,
        dominators,
        uniformity,
        homes: function.homes(cfg),
        uses: function.use_counts(cfg),
        kernel,
        regs: SecondaryMap::new(),
        insts: Vec::new(),
        copies: Default::default(),
    };
    let id = |block: Block| BlockId::new(cfg.position(block) as usize);
    let mut blocks = PrimaryMap::new();
    for &block in &cfg.order {
        function[block]
            .body
            .iter()
            .for_each(|&value| emitter.node(value));
        let (end, body_length) = (&function[block].end, emitter.insts.len());
        let op = match &end.edges[..] {
            [] => isa::Op::Exit,
            [edge] => {
                emitter.pass_arguments(block, edge);
                isa::Op::Jump(id(edge.to))
            }
            [taken, otherwise, ..] => {
                let varies = end
                    .condition
                    .is_some_and(|c| uniformity.class(c) == Class::Lane);
                isa::Op::Branch {
                    taken: id(taken.to),
                    otherwise: id(otherwise.to),
                    reconverge: joins[block].block.filter(|_| varies).map(id),
                }
            }
        };
        let condition = end.condition.map(|condition| emitter.operand(condition));
        emitter.insts.push(Inst::new(op, &[], condition.as_slice()));
        emitter.insts[body_length..]
            .iter_mut()
            .for_each(|inst| inst.location = end.location);
        blocks.push(std::mem::take(&mut emitter.insts));
    }
    let kernel = emitter.kernel;
    (Code { kernel, blocks }, emitter.copies.concat())
}

impl Emitter<'_> {
    fn reg(&mut self, value: Value) -> Reg {
        let node = &self.function[value];
        if let Op::Part(index) = node.op {
            return self.regs[node.args[0]][usize::from(index)];
        }
        if self.regs[value].is_empty() {
            let reg = self
                .kernel
                .new_reg(self.uniformity.class(value), node.width);
            self.regs[value].push(reg);
            if let Op::Input(input) = node.op {
                self.kernel.inputs.push((reg, input));
            }
        }
        self.regs[value][0]
    }

    fn operand(&mut self, value: Value) -> Operand {
        match self.function.as_constant(value) {
            Some(bits) => Operand::Imm(bits),
            None => self.reg(value).into(),
        }
    }

    fn node(&mut self, value: Value) {
        let node = &self.function[value];
        let Op::Isa(op) = node.op else { return };
        let srcs = node.args.iter().map(|&arg| self.operand(arg)).collect();
        let guard = node
            .guard
            .map(|guard| self.guard(guard, node.guard_is_negated));
        let is_optional = matches!(op, isa::Op::Atomic(..) | isa::Op::Printf(_));
        if !is_optional || self.uses[value] > 0 {
            let class = self.uniformity.class(value);
            let results = op.signature().dsts.into_iter();
            self.regs[value] = results
                .map(|width| self.kernel.new_reg(class, width))
                .collect();
        }
        let (dsts, location) = (self.regs[value].clone(), node.location);
        self.insts.push(Inst {
            op,
            guard,
            dsts,
            srcs,
            location,
        });
    }

    fn guard(&mut self, predicate: Value, negated: bool) -> Guard {
        let reg = match self.operand(predicate) {
            Operand::Reg(reg) => reg,
            constant => {
                let reg = self.kernel.new_reg(Class::Uniform, Width::Pred);
                self.copy(reg, constant);
                reg
            }
        };
        Guard { reg, negated }
    }

    fn copy(&mut self, to: Reg, from: Operand) {
        let op = isa::Op::Alu(AluOp::Mov, unsigned(self.kernel.regs[to].width));
        self.insts.push(Inst::new(op, &[to], &[from]));
    }

    /// The parameters change at once, so those that are also arguments are saved first.
    fn pass_arguments(&mut self, from: Block, edge: &Edge) {
        let function = self.function;
        let closes_loop = self.dominators.dominates(edge.to, from);
        let mut moves = Vec::new();
        for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
            if param == arg {
                continue;
            }
            let (to, mut source) = (self.reg(param), self.operand(arg));
            let (kind, home) = (self.kernel.regs[to], self.homes[arg]);
            // A uniform register must not be written while a waiting path needs what it held.
            let stays_in_loop = closes_loop
                && function[arg].op != Op::Param
                && self.dominators.dominates(edge.to, home);
            let is_convergent = [home, from, edge.to]
                .iter()
                .all(|&b| !self.uniformity.is_divergent(b));
            let may_share = !function[arg].is_leaf()
                && (kind.class == Class::Lane || stays_in_loop || is_convergent);
            let mut chain = Vec::from_iter(source.reg());
            if function[arg].op == Op::Param && home == edge.to {
                let saved = self.kernel.regs.push(kind);
                self.copy(saved, std::mem::replace(&mut source, saved.into()));
                chain.push(saved);
            }
            chain.push(to);
            let pairs = chain.windows(2).map(|pair| (pair[0], pair[1]));
            let pairs =
                pairs.filter(|&(a, b)| may_share && self.kernel.regs[a] == self.kernel.regs[b]);
            self.copies[usize::from(!closes_loop)].extend(pairs);
            moves.push((to, source));
        }
        moves
            .into_iter()
            .for_each(|(to, source)| self.copy(to, source));
    }
}
