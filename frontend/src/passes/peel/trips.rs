//! Counts a loop's trips by running what is constant in it.

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_isa as isa;
use warploom_isa::AluOp::{Div, Rem};

use self::Known::{Beyond, Constant};
use super::Candidate;
use crate::ir::{Dominators, Function, Object, Op, Value};
use crate::passes::cost::cost;
use crate::passes::simplify::Sum;

/// Loops further out than this are too large to have been unrolled.
const DEEPEST_COPIES: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Constant(u64),
    /// A value that the loop does not change, plus a constant.
    Beyond(Value, i64),
}

struct Runner<'a> {
    function: &'a Function,
    /// The values that the loop defines.
    own: FxHashSet<Value>,
    known: FxHashMap<Value, Known>,
}

impl Candidate {
    /// How often the header runs, if the loop ends with at most `limit` instructions unrolled.
    pub(super) fn trips(
        &self,
        function: &Function,
        dominators: &Dominators,
        limit: u64,
        inner_copies: u64,
    ) -> Option<usize> {
        let header = self.blocks[0];
        let values = self.blocks.iter().flat_map(|&it| function[it].values());
        let mut runner = Runner {
            function,
            own: values.collect(),
            known: FxHashMap::default(),
        };
        let (mut from, mut size) = (self.preheader, 0);
        for trip in 1.. {
            let mut edges = function[from].end.edges.iter();
            let args = &edges.find(|edge| edge.to == header)?.args;
            let params = function[header].params.iter().zip(args);
            runner.known = params
                .filter_map(|(&param, &arg)| Some((param, runner.get(arg)?)))
                .collect();
            let (mut is_counted, mut own_size) = (false, 0);
            for &block in &self.blocks {
                let once: u64 = function[block].body.iter().map(|&it| runner.run(it)).sum();
                own_size += once * inner_copies.pow(self.depths[&block].min(DEEPEST_COPIES));
                let end = &function[block].end;
                match end.condition.map(|condition| runner.get(condition)) {
                    Some(Some(Constant(holds))) if dominators.dominates(block, self.latch) => {
                        if !self.contains(end.edges[1 - holds as usize].to) {
                            return (size + own_size <= limit).then_some(trip);
                        }
                        is_counted |= end.successors().any(|to| !self.contains(to));
                    }
                    Some(Some(Constant(_))) | None => {}
                    Some(_) => own_size += 1,
                }
            }
            size += own_size.max(1);
            if size > limit || !is_counted {
                break;
            }
            from = self.latch;
        }
        None
    }
}

impl Runner<'_> {
    fn get(&self, value: Value) -> Option<Known> {
        if self.own.contains(&value) {
            return self.known.get(&value).copied();
        }
        let Sum { base, constant, .. } = Sum::of(self.function, value);
        let bits = self.function.as_constant(value);
        Some(bits.map_or(Beyond(base, constant), Constant))
    }

    /// Notes what a node gives in this trip, and returns what it adds to the unrolled loop.
    fn run(&mut self, value: Value) -> u64 {
        let function = self.function;
        let node = &function[value];
        let operand = |n: usize| {
            node.args
                .get(n)
                .map_or(Some(Constant(0)), |&it| self.get(it))
        };
        let is_invariant =
            |arg: Value| !self.own.contains(&arg) || self.known.get(&arg) == Some(&Beyond(arg, 0));
        let sum = Sum::of(function, value);
        let has_known_divisor = matches!(function.as_alu(value), Some((Div | Rem, ..)))
            && matches!(operand(1), Some(Constant(_)));
        let result = match (node.op, [0, 1, 2].map(operand)) {
            (Op::Isa(op), [Some(Constant(a)), Some(Constant(b)), Some(Constant(c))])
                if op.is_pure() =>
            {
                op.evaluate([a, b, c]).map(Constant)
            }
            (Op::Offset, [Some(Beyond(base, before)), Some(Constant(bytes)), _])
                if matches!(function[base].op, Op::Address(Object::Local(_))) =>
            {
                Some(Beyond(base, before.wrapping_add(bytes as i64)))
            }
            (_, [Some(Beyond(base, before)), ..]) if sum.base != value => {
                Some(Beyond(base, before.wrapping_add(sum.constant)))
            }
            (
                Op::Isa(isa::Op::Compare(condition, ty)),
                [Some(Beyond(a, first)), Some(Beyond(b, second)), _],
            ) if a == b && ty.is_integer() => {
                Some(Constant(condition.holds(Some(first.cmp(&second))).into()))
            }
            _ if node.is_pure() && node.uses().all(is_invariant) => Some(Beyond(value, 0)),
            _ => None,
        };
        self.known.extend(result.map(|known| (value, known)));
        match result {
            Some(_) => 0,
            None if has_known_divisor => 1,
            None => cost(function, value),
        }
    }
}
