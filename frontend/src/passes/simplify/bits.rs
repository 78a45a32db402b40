//! Rotations, fields and masks that the source spells out with shifts and logic.

use warploom_isa::AluOp::{self, Add, And, Funnel, Neg, Not, Or, Select, Shl, Shr, Sub, Xor};
use warploom_isa::{self as isa, Type};

use super::sums::Sum;
use super::{Effort, Simplifier, inverse};
use crate::ir::{Emit, Node, Op, Value};

impl Simplifier<'_> {
    pub(super) fn bitwise(&mut self, op: AluOp, ty: Type, node: &Node) -> Option<Value> {
        match (op, &node.args[..]) {
            // Later, a guard or a branch takes the `not` for nothing.
            (Not, &[a]) if self.effort == Effort::Early => {
                let Op::Isa(isa::Op::Compare(condition, ty)) = self.f[a].op else {
                    return None;
                };
                let [x, y] = [0, 1].map(|n| self.f[a].args[n]);
                Some(self.compare(inverse(condition, ty), ty, x, y))
            }
            (Shl | Shr, &[a, count]) if ty == Type::U32 => self.shift_back(op, a, count),
            (Add | And | Or | Xor, &[a, b]) if ty.is_integer() => {
                [(a, b), (b, a)].into_iter().find_map(|(a, b)| match op {
                    And => self.masked(ty, a, b).or_else(|| self.low_bits(ty, a, b)),
                    _ => self.joined(op, ty, a, b),
                })
            }
            _ => None,
        }
    }

    /// A shift that undoes another only clears bits.
    fn shift_back(&mut self, op: AluOp, a: Value, count: Value) -> Option<Value> {
        let (first, Type::U32, [x, same, _]) = self.f.as_alu(a)? else {
            return None;
        };
        let count = self.f.as_constant(count).filter(|_| same == count)? % 32;
        let mask = match (first, op) {
            (Shl, Shr) => u32::MAX >> count,
            (Shr, Shl) => u32::MAX << count,
            _ => return None,
        };
        Some(self.binary(And, x, u64::from(mask)))
    }

    /// clang makes the `?:` of vectors from masks.
    fn masked(&mut self, ty: Type, value: Value, mask: Value) -> Option<Value> {
        let (Select, _, [condition, yes, no]) = self.f.as_alu(mask)? else {
            return None;
        };
        let arm = |bits: Value| match self.f.as_constant(bits)? {
            0 => Some(bits),
            kept => (self.ones(value) & !kept == 0).then_some(value),
        };
        let (yes, no) = (arm(yes)?, arm(no)?);
        Some(self.select(ty.width(), condition, yes, no))
    }

    /// The counter of an unrolled loop is a multiple of the factor, so each copy knows its parity.
    fn low_bits(&mut self, ty: Type, value: Value, mask: Value) -> Option<Value> {
        let mask = self.f.as_constant(mask)?;
        let (value, flipped) = match self.f.as_alu(value) {
            Some((Not, _, [x, ..])) => (x, u64::MAX),
            _ => (value, 0),
        };
        let Sum { base, constant, .. } = Sum::of(self.f, value);
        let is_constant = mask & mask.wrapping_add(1) == 0 && self.ones(base) & mask == 0;
        is_constant.then(|| self.constant(ty.width(), (constant as u64 ^ flipped) & mask))
    }

    /// `Add`, `Or` or `Xor`, which agree where no bit is set in both operands.
    fn joined(&mut self, op: AluOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let is_zero = |value| self.f.as_constant(value) == Some(0);
        match (self.f.as_alu(a)?, self.f.as_alu(b)) {
            ((Xor, _, [x, y, _]), _) if op == Xor && (x == b || y == b) => {
                Some(if x == b { y } else { x })
            }
            ((Select, _, [p, x, no]), Some((Select, _, [q, yes, y]))) if is_zero(no) => {
                if p == q && is_zero(yes) {
                    return Some(self.select(ty.width(), p, x, y));
                }
                let either = (op == Or && x == yes && no == y).then(|| self.binary(Or, p, q))?;
                Some(self.select(ty.width(), either, x, no))
            }
            ((Shl, _, [high, left, _]), Some((Shr, own, [low, right, _]))) if own == ty => {
                let fits = match (self.f.as_constant(left), self.f.as_constant(right)) {
                    // `halves` takes 64 bits apart again where they were joined in the middle.
                    (Some(left), Some(right)) => left + right == u64::from(ty.bits()) && left != 32,
                    _ => op == Or && high == low && self.are_opposite(ty, left, right),
                };
                fits.then(|| self.alu(Funnel, ty, (high, low, left)))
            }
            _ => None,
        }
    }

    /// Whether two counts add up to the width, given that shifts take them modulo the width.
    fn are_opposite(&self, ty: Type, a: Value, b: Value) -> bool {
        let bits = u64::from(ty.bits());
        let bare = |mut count: Value| {
            count = self.f.as_low_half(count).unwrap_or(count);
            let masked = self.f.as_immediate_op(count, And);
            masked
                .filter(|&(_, mask)| mask == bits - 1)
                .map_or(count, |(whole, _)| whole)
        };
        let negates = |count: Value, other: Value| match self.f.as_alu(bare(count)) {
            Some((Neg, own, [x, ..])) => own.is_integer() && bare(x) == bare(other),
            Some((Sub, own, [width, x, _])) => {
                own.is_integer()
                    && self.f.as_constant(width) == Some(bits)
                    && bare(x) == bare(other)
            }
            _ => false,
        };
        negates(a, b) || negates(b, a)
    }
}
