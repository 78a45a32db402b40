//! Loops whose trips can be worked out before they start.

use warploom_isa::{self as isa, AluOp, Condition, Type};

use crate::ir::{Block, Cursor, Emit, Function, Loop, Loops, Op, Value, unsigned};
use crate::passes::simplify::{inverse, mirror};

/// A loop that goes on while `counter + ahead` compares with a bound, and adds `step` each trip.
pub struct Counted {
    pub preheader: Block,
    pub latch: Block,
    /// The position of the counter among the header's parameters.
    pub counter: usize,
    /// A constant, or else a signed value that the loop does not change.
    pub step: Value,
    pub ty: Type,
    ahead: Option<Value>,
    condition: Condition,
}

impl Counted {
    /// The loop's shape and its bound.
    pub fn find(
        function: &Function,
        loops: &Loops,
        found: &Loop,
        preheader: Block,
        is_invariant: impl Fn(Value) -> bool,
    ) -> Option<(Self, Value)> {
        let latch = found.latches[0];
        let exits = |&block: &Block| {
            function[block]
                .end
                .successors()
                .any(|to| !loops.contains(found, to))
        };
        if !found.own_blocks.iter().copied().filter(exits).eq([latch]) {
            return None;
        }
        let end = &function[latch].end;
        let test = &function[end.condition?];
        let Op::Isa(isa::Op::Compare(mut condition, ty)) = test.op else {
            return None;
        };
        let (mut moving, mut bound) = (test.args[0], test.args[1]);
        if is_invariant(moving) {
            (moving, bound, condition) = (bound, moving, mirror(condition));
        }
        let back = end.edges.iter().position(|edge| edge.to == found.header)?;
        if back == 1 {
            condition = inverse(condition, ty);
        }
        let sum = |value| {
            let (a, b) = function.as_integer_op(value, AluOp::Add)?;
            [(a, b), (b, a)]
                .into_iter()
                .find(|&(_, term)| is_invariant(term))
        };
        let (base, ahead) = sum(moving).map_or((moving, None), |(base, term)| (base, Some(term)));
        let counter = function[found.header]
            .params
            .iter()
            .position(|&param| param == base)?;
        let next = end.edges[back].args[counter];
        let (previous, step) = sum(next)?;
        let approaches = match (condition, function.as_signed(step)) {
            (Condition::Lt | Condition::Le, Some(step)) => step > 0,
            (Condition::Gt | Condition::Ge, Some(step)) => step < 0,
            (Condition::Ne, Some(step)) => step != 0,
            // GPU compilers count the trips of a stride through a grid only if it cannot wrap.
            (Condition::Lt | Condition::Le, None) => {
                ty.is_signed() && function[next].flags.no_signed_wrap
            }
            _ => false,
        };
        let counted = Self {
            preheader,
            latch,
            counter,
            step,
            ty,
            ahead,
            condition,
        };
        (previous == base && approaches && ty.is_integer() && is_invariant(bound))
            .then_some((counted, bound))
    }

    pub fn start(&self, function: &Function) -> Value {
        function[self.preheader].end.edges[0].args[self.counter]
    }

    /// A number of trips that the loop is sure to make. It makes more only if its counter wraps, or
    /// does not approach the bound.
    pub fn certain_trips(&self, c: &mut Cursor, bound: Value) -> Value {
        let width = self.ty.width();
        let first = self.tested(c, self.start(c.function));
        let mut repeats = c.compare(self.condition, self.ty, first, bound);
        let (low, high, size) = match c.function.as_signed(self.step) {
            Some(1..) => (first, bound, self.step),
            Some(step) => (bound, first, c.constant(width, step.unsigned_abs())),
            None => {
                let rises = c.compare(Condition::Gt, self.ty, self.step, 0);
                repeats = c.binary(AluOp::And, repeats, rises);
                (first, bound, c.alu(AluOp::Max, self.ty, (self.step, 1)))
            }
        };
        let mut distance = c.binary(AluOp::Sub, high, low);
        if matches!(self.condition, Condition::Lt | Condition::Gt) {
            distance = c.binary(AluOp::Sub, distance, 1);
        }
        if self.ty.bits() == 64 && c.function.as_constant(size).is_none() {
            // A negative distance would take the slow way through the division.
            distance = c.select(width, repeats, distance, 0);
        }
        let steps = c.binary(AluOp::Div, distance, size);
        if self.condition == Condition::Ne {
            return c.binary(AluOp::Add, steps, 1);
        }
        let trips = c.binary(AluOp::Add, steps, 2);
        c.select(width, repeats, trips, 1)
    }

    /// The counter after all whole groups of trips, and whether the loop then goes on.
    pub fn after_groups(
        &self,
        c: &mut Cursor,
        trips: Value,
        factor: u64,
        bound: Value,
    ) -> (Value, Value) {
        let rest = c.binary(AluOp::Rem, trips, factor);
        let whole = match factor.is_power_of_two() {
            true => c.binary(AluOp::And, trips, !(factor - 1)),
            false => c.binary(AluOp::Sub, trips, rest),
        };
        let end = c.alu(
            AluOp::Mad,
            unsigned(self.ty.width()),
            (whole, self.step, self.start(c.function)),
        );
        let last = match self.ahead {
            Some(ahead) if ahead == self.step => end,
            _ => {
                let counter = c.binary(AluOp::Sub, end, self.step);
                self.tested(c, counter)
            }
        };
        (end, c.compare(self.condition, self.ty, last, bound))
    }

    /// What a trip that starts with `counter` compares with the bound.
    fn tested(&self, c: &mut Cursor, counter: Value) -> Value {
        self.ahead
            .map_or(counter, |ahead| c.binary(AluOp::Add, counter, ahead))
    }
}
