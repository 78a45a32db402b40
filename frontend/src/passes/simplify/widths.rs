//! Conversions, and 64-bit operations that need only 32 bits. GPUs have 32-bit units, and `size_t`
//! has 64.

use warploom_isa::AluOp::{Add, And, Div, High, Max, Min, Mul, Or, Pack, Rem, Shl, Shr, Xor};
use warploom_isa::{AluOp, Conversion, Input, LOCAL_WINDOW, PRIVATE_WINDOW, Type, Width};

use super::Simplifier;
use crate::ir::{Emit, Flags, Node, Object, Op, Value, low_mask};

const LOW: u64 = u32::MAX as u64;

impl Simplifier<'_> {
    pub(super) fn conversion(&mut self, conversion: Conversion, value: Value) -> Option<Value> {
        let Conversion { from, to, rounding } = conversion;
        if let Some((whole, mask)) = self.f.as_immediate_op(value, And)
            && mask == low_mask(from.bits())
        {
            return Some(self.round(from, to, rounding, whole));
        }
        match (from, to, self.f.as_extension(value)) {
            (Type::S32, Type::S64, _) if self.is_natural(value) => {
                Some(self.resize(value, Width::B64, false))
            }
            (Type::S8 | Type::S16, Type::S32, _)
                if self.ones(value) <= low_mask(from.bits() - 1) =>
            {
                Some(value)
            }
            (Type::U64, Type::U32, Some((narrow, _))) => Some(narrow),
            (Type::U64, Type::U32, None) => match self.f.as_scaled(value) {
                Some(scaled) => Some(self.binary(Mul, scaled.index, u64::from(scaled.scale))),
                None => Some(self.f.as_integer_op(value, Pack)?.0),
            },
            (Type::U64 | Type::S64, _, Some((narrow, false))) => {
                Some(self.round(Type::U32, to, rounding, narrow))
            }
            (Type::S64, _, Some((narrow, true))) => {
                Some(self.round(Type::S32, to, rounding, narrow))
            }
            _ => None,
        }
    }

    /// The 32-bit type that holds both operands of a 64-bit operation, and keeps their order.
    pub(super) fn common_narrow_type(&self, ty: Type, a: Value, b: Value) -> Option<Type> {
        let fits_signed = |value| {
            let is_small = self
                .f
                .as_signed(value)
                .is_some_and(|c| i32::try_from(c).is_ok());
            is_small
                || self.ones(value) <= LOW >> 1
                || matches!(self.f.as_extension(value), Some((_, true)))
        };
        match ty {
            Type::U64 | Type::S64 if (self.ones(a) | self.ones(b)) <= LOW => Some(Type::U32),
            Type::S64 if fits_signed(a) && fits_signed(b) => Some(Type::S32),
            _ => None,
        }
    }

    pub(super) fn halves(&mut self, op: AluOp, ty: Type, node: &Node) -> Option<Value> {
        if ty.bits() != 64 {
            return None;
        }
        let a = node.args[0];
        let b = *node.args.get(1).unwrap_or(&a);
        let count = self.f.as_constant(b);
        let narrow = match op {
            High => return self.high_half(a),
            Pack => return self.packed(a, b),
            Shr if count.is_some_and(|count| count >= 32 || self.ones(a) & LOW == 0) => {
                return Some(self.shifted_high_half(ty, a, count?));
            }
            Shr if self.ones(a) <= LOW && self.ones(b) < 32 => Type::U32,
            And if self.ones(a) & self.ones(b) <= LOW => Type::U32,
            Add | Mul
                if self.known.compute(self.f, node) <= LOW
                    && (self.ones(a) | self.ones(b)) <= LOW =>
            {
                Type::U32
            }
            Or | Xor | Min | Max => self.common_narrow_type(ty, a, b)?,
            // Only unsigned, since a quotient of `int`s need not be one.
            Div | Rem => self
                .common_narrow_type(ty, a, b)
                .filter(|ty| !ty.is_signed())?,
            _ => return None,
        };
        let (a, b) = (self.low_half(a), self.low_half(b));
        let result = self.alu(op, narrow, (a, b));
        Some(self.resize(result, Width::B64, narrow.is_signed()))
    }

    /// clang writes the extension of a low half as a shift up and a shift down.
    fn shifted_high_half(&mut self, ty: Type, value: Value, count: u64) -> Value {
        let narrow = if ty.is_signed() { Type::S32 } else { Type::U32 };
        let high = self.alu(High, Type::U64, value);
        let high = self.alu(Shr, narrow, (high, count.saturating_sub(32)));
        let wide = self.resize(high, Width::B64, ty.is_signed());
        self.flagged(
            Shl,
            ty,
            (wide, 32u64.saturating_sub(count)),
            Flags::default(),
        )
    }

    fn high_half(&mut self, value: Value) -> Option<Value> {
        match self.f.as_place(value) {
            Some((Object::Local(_), ..=LOW)) => {
                return Some(self.constant(Width::B32, LOCAL_WINDOW >> 32));
            }
            Some((Object::Private(_), ..=LOW)) => {
                return Some(self.constant(Width::B32, PRIVATE_WINDOW >> 32));
            }
            _ => {}
        }
        let (op, Type::U64, [a, b, _]) = self.f.as_alu(value)? else {
            return None;
        };
        let has_no_low_half = |value| self.ones(value) & LOW == 0;
        let (a, b) = match (op, self.f.as_constant(b)) {
            (Pack, _) => return Some(b),
            (Shl, Some(count @ 32..)) => (self.low_half(a), self.constant(Width::B32, count - 32)),
            (Mul, _) if has_no_low_half(b) => (self.low_half(a), self.alu(High, Type::U64, b)),
            (Mul, _) if has_no_low_half(a) => (self.alu(High, Type::U64, a), self.low_half(b)),
            (Add | Or | AluOp::Sub, _)
                if has_no_low_half(b) || op != AluOp::Sub && has_no_low_half(a) =>
            {
                (self.alu(High, Type::U64, a), self.alu(High, Type::U64, b))
            }
            _ => return None,
        };
        Some(self.binary(op, a, b))
    }

    fn packed(&mut self, low: Value, high: Value) -> Option<Value> {
        match (self.f[low].op, self.f[high].op) {
            (_, Op::Const(0)) => Some(self.resize(low, Width::B64, false)),
            (Op::Input(first @ Input::Argument(param, at)), Op::Input(second))
                if second == Input::Argument(param, at + 4) =>
            {
                Some(self.f.leaf(Op::Input(first), Width::B64))
            }
            _ => {
                let whole = self.f.as_low_half(low)?;
                (self.f.as_integer_op(high, High)?.0 == whole).then_some(whole)
            }
        }
    }
}
