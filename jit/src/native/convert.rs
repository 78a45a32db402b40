//! Vector code for the common conversions.

use cranelift_codegen::ir::types::{F32X4, F64X2, I32X4, I64X2};
use cranelift_codegen::ir::{InstBuilder, Value};
use warploom_isa::{Conversion, Rounding, Type, Width};

use super::quad::{Quad, Vectors};
use crate::host;

pub(super) fn supports(Conversion { from, to, rounding }: Conversion) -> bool {
    let nearest = rounding == Rounding::Nearest;
    match (from, to) {
        _ if from.is_integer() && to.is_integer() => true,
        (_, Type::F32) if from.is_integer() => from.bits() <= 16 || (from.bits() == 32 && nearest),
        (_, Type::F64) if from.is_integer() => from.bits() <= 32 || nearest,
        (Type::F32, Type::S32 | Type::U32) => {
            rounding == Rounding::Zero || host::has_modern_vectors()
        }
        (Type::F32, Type::F64) => true,
        (Type::F64, Type::F32) => nearest,
        _ => false,
    }
}

impl Vectors<'_> {
    /// A conversion that [`supports`] accepts.
    pub(super) fn convert(&mut self, conversion: Conversion, quad: Quad) -> Quad {
        let Conversion { from, to, rounding } = conversion;
        match (from, to) {
            (Type::F32, Type::F64) => {
                let upper = self.pick(I32X4, quad.halves(), [2, 3, 2, 3]);
                let [low, high] = [quad.low(), upper].map(|pair| {
                    let singles = self.cast(F32X4, pair);
                    let doubles = self.at.ins().fvpromote_low(singles);
                    self.cast(I64X2, doubles)
                });
                Quad::Wide(low, high)
            }
            (Type::F64, _) => {
                let pairs = quad.halves().map(|pair| {
                    let doubles = self.cast(F64X2, pair);
                    self.at.ins().fvdemote(doubles)
                });
                Quad::Narrow(self.pick(I32X4, pairs, [0, 1, 4, 5]))
            }
            (Type::F32, _) => self.map_floats(from, [quad], |this, [exact]| {
                let whole = match rounding {
                    Rounding::Zero => exact,
                    Rounding::Nearest => this.at.ins().nearest(exact),
                    Rounding::Up => this.at.ins().ceil(exact),
                    Rounding::Down => this.at.ins().floor(exact),
                };
                match to.is_signed() {
                    true => this.at.ins().fcvt_to_sint_sat(I32X4, whole),
                    false => this.at.ins().fcvt_to_uint_sat(I32X4, whole),
                }
            }),
            _ => {
                let integer = self.resize(from, to.width(), quad);
                if to.is_integer() {
                    return self.map([integer], |this, [value]| this.extend(to, value));
                }
                let floats = super::quad::floats(to);
                let integers = super::quad::integers(to.width());
                self.map([integer], |this, [value]| {
                    let converted = match from.is_signed() || from.bits() < to.bits() {
                        true => this.at.ins().fcvt_from_sint(floats, value),
                        false => this.at.ins().fcvt_from_uint(floats, value),
                    };
                    this.cast(integers, converted)
                })
            }
        }
    }

    /// An integer extended or cut to a width.
    fn resize(&mut self, from: Type, to: Width, quad: Quad) -> Quad {
        match (from.width(), to) {
            (Width::B64, Width::B64) => quad,
            (Width::B64, _) => Quad::Narrow(self.narrow(quad)),
            (_, Width::B64) => {
                let word = self.extend(from, quad.low());
                self.widen(word, from.is_signed())
            }
            _ => Quad::Narrow(self.extend(from, quad.low())),
        }
    }

    /// Extends an 8- or 16-bit integer to its 32-bit lane, and leaves others alone.
    fn extend(&mut self, ty: Type, value: Value) -> Value {
        if ty.bits() >= 32 {
            return value;
        }
        let unused = i64::from(32 - ty.bits());
        let raised = self.at.ins().ishl_imm_u(value, unused);
        match ty.is_signed() {
            true => self.at.ins().sshr_imm_u(raised, unused),
            false => self.at.ins().ushr_imm_u(raised, unused),
        }
    }
}
