//! Division by a constant as a multiplication, after Granlund and Montgomery.

use warploom_isa::AluOp::{Add, And, Mul, MulHigh, Neg, Rem, Shr, Sub};
use warploom_isa::{AluOp, Type};

use super::Simplifier;
use crate::ir::{Emit, Value, unsigned};

impl Simplifier<'_> {
    /// `Div` or `Rem` by a constant other than zero.
    pub(super) fn divide_by_constant(
        &mut self,
        op: AluOp,
        ty: Type,
        x: Value,
        divisor: u64,
    ) -> Value {
        if op == Rem && !ty.is_signed() && divisor.is_power_of_two() {
            return self.binary(And, x, divisor - 1);
        }
        let quotient = match ty.is_signed() {
            true => self.signed_quotient(ty, x, ty.extend(divisor) as i64),
            false => self.unsigned_quotient(ty, x, divisor),
        };
        if op != Rem {
            return quotient;
        }
        let negated = self.binary(Mul, quotient, divisor.wrapping_neg());
        self.binary(Add, negated, x)
    }

    fn unsigned_quotient(&mut self, ty: Type, x: Value, divisor: u64) -> Value {
        let floor_log = divisor.ilog2();
        let wide = u128::from(divisor);
        if divisor.is_power_of_two() {
            return self.binary(Shr, x, u64::from(floor_log));
        }
        // The rounded-up reciprocal will do if its error, times any `x`, stays below one unit.
        let unit = 1u128 << (ty.bits() + floor_log);
        let factor = unit.div_ceil(wide);
        if (factor * wide - unit) * u128::from(self.ones(x)) < unit {
            let high = self.binary(MulHigh, x, factor as u64);
            return self.binary(Shr, high, u64::from(floor_log));
        }
        // Otherwise it needs one more bit than the register has.
        let factor = (((2u128 << floor_log) - wide) << ty.bits()) / wide + 1;
        let high = self.binary(MulHigh, x, factor as u64);
        let rest = self.binary(Sub, x, high);
        let half = self.binary(Shr, rest, 1);
        let mean = self.binary(Add, half, high);
        self.binary(Shr, mean, u64::from(floor_log))
    }

    fn signed_quotient(&mut self, ty: Type, x: Value, divisor: i64) -> Value {
        let (size, bits) = (divisor.unsigned_abs(), ty.bits());
        let log = size.ilog2();
        let sign = self.alu(Shr, ty, (x, u64::from(bits - 1)));
        let quotient = if size.is_power_of_two() {
            let bias = self.binary(And, sign, size - 1);
            let biased = self.binary(Add, x, bias);
            self.alu(Shr, ty, (biased, u64::from(log)))
        } else {
            let factor = (1u128 << (bits + log)) / u128::from(size) + 1;
            let high = self.alu(MulHigh, ty, (x, factor as u64));
            let high = self.binary(Add, high, x);
            let floor = self.alu(Shr, ty, (high, u64::from(log)));
            self.binary(Sub, floor, sign)
        };
        match divisor < 0 {
            true => self.alu(Neg, unsigned(ty.width()), quotient),
            false => quotient,
        }
    }
}
