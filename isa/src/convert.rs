//! Conversions between types, in every rounding mode.

use std::cmp::Ordering;

use half::f16;
use strum::{Display, EnumIter, EnumString};

use crate::Type;

/// Where a result goes that its type cannot hold exactly.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString,
)]
pub enum Rounding {
    /// To the nearest, ties to even.
    #[strum(serialize = "rte")]
    Nearest,
    /// Towards zero.
    #[strum(serialize = "rtz")]
    Zero,
    /// Towards positive infinity.
    #[strum(serialize = "rtp")]
    Up,
    /// Towards negative infinity.
    #[strum(serialize = "rtn")]
    Down,
}

/// A change of type, between any two but predicates.
///
/// An integer is read from the low bits of its register and wraps into another integer type.
/// A float saturates into an integer type, and NaN gives zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Conversion {
    /// The type of the source.
    pub from: Type,
    /// The type of the result.
    pub to: Type,
    /// Ignored where the result is exact.
    pub rounding: Rounding,
}

impl Conversion {
    /// The result for a source with these bits.
    #[inline(always)]
    pub fn apply(self, bits: u64) -> u64 {
        let Self { from, to, rounding } = self;
        match (from.is_float(), to.is_float()) {
            (false, false) => to.in_register(from.extend(bits)),
            (false, true) => integer_to_float(integer(from, bits), to, rounding),
            (true, false) => float_to_integer(widen(from, bits), to, rounding),
            (true, true) => {
                let exact = widen(from, bits);
                let nearest = narrow(to, exact);
                redirect(
                    nearest,
                    widen(to, nearest).partial_cmp(&exact),
                    to,
                    rounding,
                )
            }
        }
    }
}

#[inline(always)]
fn integer(ty: Type, bits: u64) -> i128 {
    if ty.is_signed() {
        i128::from(ty.extend(bits) as i64)
    } else {
        i128::from(ty.extend(bits))
    }
}

#[inline(always)]
fn widen(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the value of `ty` nearest to `exact`.
#[inline(always)]
fn narrow(ty: Type, exact: f64) -> u64 {
    match ty {
        Type::F16 => {
            // Rounding to odd on the way through `f32` keeps the second rounding honest.
            let single = exact as f32;
            let odd = match f64::from(single).abs().partial_cmp(&exact.abs()) {
                Some(Ordering::Less) => single.to_bits() | 1,
                Some(Ordering::Greater) => (single.to_bits() - 1) | 1,
                _ => single.to_bits(),
            };
            f16::from_f32(f32::from_bits(odd)).to_bits().into()
        }
        Type::F32 => (exact as f32).to_bits().into(),
        _ => exact.to_bits(),
    }
}

#[inline(always)]
fn integer_to_float(exact: i128, to: Type, rounding: Rounding) -> u64 {
    let nearest = match to {
        Type::F32 => (exact as f32).to_bits().into(),
        _ => narrow(to, exact as f64),
    };
    let error = (widen(to, nearest) as i128).cmp(&exact);
    redirect(nearest, Some(error), to, rounding)
}

#[inline(always)]
fn float_to_integer(exact: f64, to: Type, rounding: Rounding) -> u64 {
    let whole = match rounding {
        Rounding::Nearest => exact.round_ties_even(),
        Rounding::Zero => exact.trunc(),
        Rounding::Up => exact.ceil(),
        Rounding::Down => exact.floor(),
    };
    let unused = 64 - to.bits();
    to.in_register(if to.is_signed() {
        (whole as i64).clamp(i64::MIN >> unused, i64::MAX >> unused) as u64
    } else {
        (whole as u64).min(u64::MAX >> unused)
    })
}

/// Moves the `nearest` float by one step if it fell on the side that `rounding` forbids.
#[inline(always)]
fn redirect(nearest: u64, error: Option<Ordering>, ty: Type, rounding: Rounding) -> u64 {
    let negative = nearest >> (ty.bits() - 1) == 1;
    let too_high = error == Some(Ordering::Greater);
    let too_low = error == Some(Ordering::Less);
    let wrong_side = match rounding {
        Rounding::Nearest => false,
        Rounding::Up => too_low,
        Rounding::Down => too_high,
        Rounding::Zero if negative => too_low,
        Rounding::Zero => too_high,
    };
    match (wrong_side, too_high == negative) {
        (false, _) => nearest,
        (true, true) => nearest + 1,
        (true, false) => nearest - 1,
    }
}
