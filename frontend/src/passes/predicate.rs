//! Replaces short branches by guards on accesses and selections of values.

use cranelift_entity::SecondaryMap;
use warploom_isa::{self as isa, AluOp, MathFn, Precision, Type};

use super::flow::absorb_target;
use super::hoist::is_costly;
use crate::ir::{Block, Cfg, Edge, Emit, Function, Node, Op, Replacements, Unroll, Value};

/// The most instructions on one side of a branch that still run for every lane.
const LONGEST_ARM: usize = 14;

/// The same for the arms that become selections before loops are optimised.
const TRIVIAL_ARM: usize = 2;

/// What a quotient or a root in single precision counts as.
const APPROXIMATION: usize = 6;

struct Predicator<'a> {
    longest_arm: usize,
    may_guard: bool,
    function: &'a mut Function,
    entries: SecondaryMap<Block, usize>,
    uses: SecondaryMap<Value, u32>,
}

pub fn predicate(function: &mut Function) {
    flatten_branches(function, LONGEST_ARM, true);
}

/// Flattens only the likes of `a < b ? a : b`, which other passes can then move and simplify.
pub fn form_selections(function: &mut Function) {
    flatten_branches(function, TRIVIAL_ARM, false);
}

fn flatten_branches(function: &mut Function, longest_arm: usize, may_guard: bool) {
    let cfg = Cfg::new(function);
    let mut entries = SecondaryMap::new();
    cfg.order
        .iter()
        .for_each(|&block| entries[block] = cfg.predecessors[block].len());
    let uses = function.use_counts(&cfg);
    let mut predicator = Predicator {
        longest_arm,
        may_guard,
        function,
        entries,
        uses,
    };
    let mut replacements = Replacements::default();
    for &block in cfg.order.iter().rev() {
        while predicator.flatten(block) {
            // Only a short join is appended now: it may be part of an arm in turn.
            if let [edge] = &predicator.function[block].end.edges[..]
                && predicator.entries[edge.to] == 1
                && predicator.function[edge.to].body.len() <= 2 * LONGEST_ARM
            {
                absorb_target(predicator.function, block, &mut replacements);
            }
        }
    }
    replacements.apply(function, &cfg.order);
}

impl Predicator<'_> {
    /// Whether the block's branch, or one after it, went.
    fn flatten(&mut self, block: Block) -> bool {
        let end = self.function[block].end.clone();
        let (Some(condition), [taken, other]) = (end.condition, &end.edges[..]) else {
            return false;
        };
        let [first, second] = [taken, other].map(|edge| self.through_arm(edge));
        let ways = [
            (first, second),
            (first, other),
            (taken, second),
            (taken, other),
        ];
        let Some((yes, no)) = ways
            .into_iter()
            .find(|(a, b)| a.to == b.to && !self.only_exits(a.to))
        else {
            return false;
        };
        let (yes, no) = (yes.clone(), no.clone());
        for (edge, holds) in [(taken, true), (other, false)] {
            if edge.to != yes.to {
                self.take_arm(block, edge.to, condition, holds);
            }
        }
        let mut cursor = self.function.append_to(block);
        let args = yes.args.iter().zip(&no.args).map(|(&a, &b)| {
            let width = cursor.width(a);
            if a == b {
                a
            } else {
                cursor.select(width, condition, a, b)
            }
        });
        let args = args.collect();
        self.function[block].end.jump(Edge { to: yes.to, args });
        self.entries[yes.to] -= 1;
        true
    }

    /// Lanes that have nothing left to do leave at once, so that whole warps can.
    fn only_exits(&self, block: Block) -> bool {
        self.function[block].body.is_empty() && self.function[block].end.edges.is_empty()
    }

    /// The edge that leaves the arm which `edge` enters, or `edge` if it enters none.
    fn through_arm<'e>(&'e self, edge: &'e Edge) -> &'e Edge {
        let arm = &self.function[edge.to];
        let is_short = arm.body.len() <= 3 * LONGEST_ARM
            && arm
                .body
                .iter()
                .map(|&value| self.cost(value))
                .sum::<usize>()
                <= self.longest_arm;
        match &arm.end.edges[..] {
            [next] if is_short && self.entries[edge.to] == 1 && arm.params.is_empty() => next,
            _ => edge,
        }
    }

    fn cost(&self, value: Value) -> usize {
        const NEVER: usize = LONGEST_ARM + 1;
        let node = &self.function[value];
        match node.op {
            _ if !self.may_guard && !node.is_pure() => NEVER,
            Op::Isa(isa::Op::Load(access) | isa::Op::Store(access)) if !access.volatile => 1,
            Op::Isa(isa::Op::Atomic(..)) if self.uses[value] == 0 => 1,
            Op::Isa(isa::Op::Async(isa::AsyncOp::Copy(_) | isa::AsyncOp::Bulk(_))) => 1,
            _ if self.may_guard && is_approximation(node) => APPROXIMATION,
            _ if !node.is_pure() || is_costly(node) => NEVER,
            _ if node.width == isa::Width::Pred && self.function.as_alu(value).is_some() => 0,
            _ => usize::from(self.function.as_low_half(value).is_none()),
        }
    }

    /// Moves an arm's nodes into `block`. Arithmetic does no harm, and so needs no guard.
    fn take_arm(&mut self, block: Block, arm: Block, condition: Value, holds: bool) {
        let body = std::mem::take(&mut self.function[arm].body);
        if self.function[block].end.unroll == Unroll::Automatic {
            self.function[block].end.unroll = self.function[arm].end.unroll;
        }
        let mut cursor = self.function.append_to(block);
        let condition = if holds {
            condition
        } else {
            cursor.not(condition)
        };
        for value in body {
            if !cursor.function[value].is_pure() {
                let inner = cursor.function[value].guard;
                let guard = inner.map_or(condition, |inner| {
                    cursor.binary(AluOp::And, condition, inner)
                });
                cursor.function[value].guard = Some(guard);
            }
            cursor.function[block].body.push(value);
        }
    }
}

/// Whether it is a few instructions around one of the special-function unit, without branches.
fn is_approximation(node: &Node) -> bool {
    use MathFn::{Divide, Exp, Exp2, Recip, Rsqrt, Sqrt};
    matches!(
        node.op,
        Op::Isa(
            isa::Op::Alu(AluOp::Div, Type::F32)
                | isa::Op::Math(Divide | Exp | Exp2 | Recip | Rsqrt | Sqrt, Type::F32, _)
                | isa::Op::Math(_, Type::F32, Precision::Native | Precision::Raw)
        )
    )
}
