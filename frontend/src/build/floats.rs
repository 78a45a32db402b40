//! Arithmetic on floats. A `half` is computed as a `float` and rounded back, which is exact for the
//! basic operations.

use warploom_isa::{self as isa, AluOp, Condition, MathFn, Precision, Type};

use super::{Builder, Outcome, Scalar, Ty, Typed, mistyped};
use crate::ir::{Emit, Flags, Value};

impl Typed {
    /// The type of a float's or a vector's elements, and the machine type that computes with them.
    pub fn float_types(&self) -> Outcome<(Type, Type)> {
        match self.element_type()? {
            Scalar::Float(Type::F16) => Ok((Type::F16, Type::F32)),
            Scalar::Float(ty) => Ok((ty, ty)),
            _ => mistyped(),
        }
    }
}

impl Builder {
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        let bits = self.constant(isa::Width::B64, number.to_bits());
        self.convert(Type::F64, ty, bits)
    }

    /// An element of a float vector, in the machine type that computes with it.
    pub fn float_at(&mut self, vector: &Typed, index: u32) -> Outcome<Value> {
        let (stored, computed) = vector.float_types()?;
        Ok(self.convert(stored, computed, vector.at(index)?))
    }

    pub fn math(&mut self, function: MathFn, ty: Type, args: &[Value], native: bool) -> Value {
        let precision = match native && ty == Type::F32 {
            true => Precision::Native,
            false => Precision::Full,
        };
        self.isa(isa::Op::Math(function, ty, precision), args)
    }

    /// `Add`, `Sub`, `Mul`, `Div` or `Rem`.
    pub fn float_op(&mut self, op: AluOp, a: &Typed, b: &Typed, flags: Flags) -> Outcome<Typed> {
        let (stored, ty) = a.float_types()?;
        self.each(&a.ty, |builder, at| {
            let args = [builder.float_at(a, at)?, builder.float_at(b, at)?];
            let result = match op {
                AluOp::Rem => builder.math(MathFn::Fmod, ty, &args, false),
                AluOp::Div if flags.approximate && ty == Type::F32 => {
                    builder.math(MathFn::Divide, ty, &args, true)
                }
                _ => builder.flagged(op, ty, &args[..], flags),
            };
            Ok(builder.convert(ty, stored, result))
        })
    }

    pub fn float_negate(&mut self, a: &Typed) -> Outcome<Typed> {
        let (stored, _) = a.float_types()?;
        self.each(&a.ty, |b, at| {
            Ok(match stored {
                Type::F16 => b.binary(AluOp::Xor, a.at(at)?, 0x8000),
                _ => b.alu(AluOp::Neg, stored, a.at(at)?),
            })
        })
    }

    pub fn float_test(&mut self, condition: Condition, a: &Typed, b: &Typed) -> Outcome<Typed> {
        let (_, ty) = a.float_types()?;
        let result = Ty::Numbers(Scalar::BOOL, a.ty.numbers()?.1);
        self.each(&result, |builder, at| {
            let a = builder.float_at(a, at)?;
            let b = builder.float_at(b, at)?;
            Ok(builder.compare(condition, ty, a, b))
        })
    }
}
