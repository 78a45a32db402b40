//! Arithmetic on integers of any width.

use smallvec::smallvec;
use warploom_isa::{AluOp, Condition, Type, Width};

use super::{Builder, Outcome, Scalar, Ty, Typed};
use crate::ir::{Emit, Flags, Value, low_mask};

/// An integer type of up to 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Integer {
    pub bits: u32,
    pub signed: bool,
}

impl Integer {
    pub fn new(scalar: Scalar, signed: bool) -> Self {
        let bits = scalar.bits();
        Self { bits, signed }
    }

    /// The machine type that computes with it.
    pub fn ty(self) -> Type {
        match (self.bits > 32, self.signed) {
            (false, false) => Type::U32,
            (false, true) => Type::S32,
            (true, false) => Type::U64,
            (true, true) => Type::S64,
        }
    }

    pub fn width(self) -> Width {
        self.ty().width()
    }

    /// The bits of the register that it leaves unused.
    pub fn spare_bits(self) -> u64 {
        self.ty().bits().saturating_sub(self.bits).into()
    }

    /// The smallest value, extended to 64 bits.
    pub fn min(self) -> u64 {
        if self.signed { !self.max() } else { 0 }
    }

    pub fn max(self) -> u64 {
        low_mask(self.bits - u32::from(self.signed))
    }
}

/// An operation on two integers, and whether it reads them as signed.
#[derive(Clone, Copy)]
pub struct IntegerOp(pub AluOp, pub bool);

impl Builder {
    /// Fills the register of a narrow integer, so that machine operations see its value.
    pub fn widen(&mut self, integer: Integer, value: Value) -> Value {
        match (integer.bits, integer.spare_bits()) {
            (1, _) => self.resize(value, Width::B32, integer.signed),
            (_, spare) if spare == 0 || !integer.signed => value,
            (8, _) => self.convert(Type::S8, Type::S32, value),
            (16, _) => self.convert(Type::S16, Type::S32, value),
            (_, spare) => {
                let top = self.binary(AluOp::Shl, value, spare);
                self.alu(AluOp::Shr, integer.ty(), (top, spare))
            }
        }
    }

    /// Keeps the low `bits` of a register, in the form that integers of that size have.
    pub fn wrap(&mut self, bits: u32, value: Value) -> Value {
        let value = self.resize(value, Scalar::Int(bits).width(), false);
        match bits {
            1 | 32 | 64.. => value,
            _ => self.binary(AluOp::And, value, low_mask(bits)),
        }
    }

    pub fn integer_op(
        &mut self,
        op: IntegerOp,
        a: &Typed,
        b: &Typed,
        flags: Flags,
    ) -> Outcome<Typed> {
        let integer = Integer::new(a.element_type()?, op.1);
        self.each_wide(&a.ty, |builder, at| {
            if integer.bits > 64 {
                return builder.wide_op(op.0, integer, a.limbs(at)?, b.limbs(at)?);
            }
            let (a, b) = (a.at(at)?, b.at(at)?);
            Ok(smallvec![builder.narrow_op(op.0, integer, a, b, flags)])
        })
    }

    fn narrow_op(
        &mut self,
        op: AluOp,
        integer: Integer,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Value {
        if matches!(op, AluOp::And | AluOp::Or | AluOp::Xor) {
            return self.binary(op, a, b);
        }
        let a = self.widen(integer, a);
        let b = match op {
            AluOp::Shl | AluOp::Shr => self.low_half(b),
            _ => self.widen(integer, b),
        };
        let fills = integer.spare_bits() == 0;
        let flags = if fills { flags } else { Flags::default() };
        let result = self.flagged(op, integer.ty(), (a, b), flags);
        self.wrap(integer.bits, result)
    }

    /// Compares integers or pointers.
    pub fn integer_test(
        &mut self,
        (condition, signed): (Condition, bool),
        a: &Typed,
        b: &Typed,
    ) -> Outcome<Typed> {
        let (scalar, count) = a.ty.numbers()?;
        let integer = Integer::new(scalar, signed);
        self.each(&Ty::Numbers(Scalar::BOOL, count), |builder, at| {
            if integer.bits > 64 {
                return builder.wide_test(condition, integer, a.limbs(at)?, b.limbs(at)?);
            }
            let [a, b] = [a.at(at)?, b.at(at)?].map(|value| builder.widen(integer, value));
            Ok(builder.compare(condition, integer.ty(), a, b))
        })
    }
}
