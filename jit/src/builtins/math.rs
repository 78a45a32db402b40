//! The value of each math built-in for one lane.
//!
//! Single precision is computed in double and rounded, which is well inside OpenCL's bounds.

use std::f64::consts::PI;

use warploom_isa::{MathFn, Type};

/// The bits of the result, for the bits of the sources.
pub(crate) fn evaluate(function: MathFn, ty: Type, a: u64, b: u64) -> u64 {
    let single = ty == Type::F32;
    let widen = |bits: u64| match single {
        true => f32::from_bits(bits as u32).into(),
        false => f64::from_bits(bits),
    };
    let x = widen(a);
    let y = match function.takes_integer() {
        true => (b as i32).into(),
        false => widen(b),
    };
    if function.gives_integer() {
        return (integer(function, x, y) as u32).into();
    }
    match function {
        MathFn::Nextafter if single => libm::nextafterf(x as f32, y as f32).to_bits().into(),
        _ if single => (real(function, x, y) as f32).to_bits().into(),
        _ => real(function, x, y).to_bits(),
    }
}

fn integer(function: MathFn, x: f64, y: f64) -> i32 {
    match function {
        MathFn::FrexpExponent => libm::frexp(x).1,
        MathFn::Ilogb if x.is_nan() => i32::MAX,
        MathFn::Ilogb => libm::ilogb(x),
        MathFn::LgammaSign if x <= 0.0 && x == x.trunc() => 0,
        MathFn::LgammaSign => libm::lgamma_r(x).1,
        // OpenCL asks for the lowest seven bits, with the quotient's sign.
        _ => libm::remquo(x, y).1 % 128,
    }
}

fn real(function: MathFn, x: f64, y: f64) -> f64 {
    use MathFn::*;
    match function {
        Acos => libm::acos(x),
        // `libm` looks only at the size of a large argument.
        Acosh if x < 1.0 => f64::NAN,
        Acosh => libm::acosh(x),
        Acospi => libm::acos(x) / PI,
        Asin => libm::asin(x),
        Asinh => libm::asinh(x),
        Asinpi => libm::asin(x) / PI,
        Atan => libm::atan(x),
        Atan2 => libm::atan2(x, y),
        Atan2pi => libm::atan2(x, y) / PI,
        Atanh => libm::atanh(x),
        Atanpi => libm::atan(x) / PI,
        Cbrt => libm::cbrt(x),
        Cos => libm::cos(x),
        Cosh => libm::cosh(x),
        Cospi => cospi(x),
        Divide => x / y,
        Erf => libm::erf(x),
        Erfc => libm::erfc(x),
        Exp => libm::exp(x),
        Exp2 => libm::exp2(x),
        Exp10 => libm::pow(10.0, x),
        Expm1 => libm::expm1(x),
        Fdim => libm::fdim(x, y),
        Fmod => libm::fmod(x, y),
        Frexp => libm::frexp(x).0,
        Hypot => libm::hypot(x, y),
        Ldexp => libm::scalbn(x, y as i32),
        Lgamma => libm::lgamma(x),
        Log => libm::log(x),
        Log2 => libm::log2(x),
        Log10 => libm::log10(x),
        Log1p => libm::log1p(x),
        Logb if x == 0.0 => f64::NEG_INFINITY,
        Logb if !x.is_finite() => x.abs(),
        Logb => libm::ilogb(x).into(),
        Nextafter => libm::nextafter(x, y),
        Pow | Pown => libm::pow(x, y),
        Powr => powr(x, y),
        Recip => 1.0 / x,
        Remainder => libm::remainder(x, y),
        Rootn => rootn(x, y),
        Round => x.round(),
        Rsqrt => 1.0 / x.sqrt(),
        Sin => libm::sin(x),
        Sinh => libm::sinh(x),
        Sinpi => sinpi(x),
        Sqrt => x.sqrt(),
        Tan => libm::tan(x),
        Tanh => libm::tanh(x),
        Tanpi => sinpi(x) / cospi(x),
        Tgamma => libm::tgamma(x),
        FrexpExponent | Ilogb | LgammaSign | RemquoQuotient => integer(function, x, y).into(),
    }
}

/// `sin(πr)` for `r` from -1/2 to 1/2, with the smaller argument of the two that give it.
fn sinpi_reduced(r: f64) -> f64 {
    if r.abs() <= 0.25 {
        libm::sin(PI * r)
    } else {
        libm::cos(PI * (0.5 - r.abs())).copysign(r)
    }
}

fn sinpi(x: f64) -> f64 {
    let turn = libm::remainder(x, 2.0);
    let magnitude = sinpi_reduced(turn.abs().min(1.0 - turn.abs()));
    magnitude.copysign(if magnitude == 0.0 { x } else { turn })
}

fn cospi(x: f64) -> f64 {
    let turn = libm::remainder(x, 2.0).abs();
    if turn < 0.25 {
        libm::cos(PI * turn)
    } else {
        sinpi_reduced(0.5 - turn)
    }
}

/// `pow` as `exp(y * log(x))` has it: the cases that only a limit defines are NaN.
fn powr(x: f64, y: f64) -> f64 {
    let undefined = x < 0.0
        || x.is_nan()
        || y.is_nan()
        || (y == 0.0 && (x == 0.0 || x.is_infinite()))
        || (x == 1.0 && y.is_infinite());
    if undefined {
        f64::NAN
    } else {
        libm::pow(x.abs(), y)
    }
}

fn rootn(x: f64, n: f64) -> f64 {
    let odd = n % 2.0 != 0.0;
    if n == 0.0 || (x < 0.0 && !odd) {
        return f64::NAN;
    }
    let exponent = 1.0 / n;
    let mut root = libm::pow(x.abs(), exponent);
    if root.is_normal() {
        // `1 / n` was rounded, and the logarithm of a large `x` magnifies that error.
        let lost = (-exponent).mul_add(n, 1.0) / n;
        root += root * (lost * libm::log(x.abs()));
    }
    if odd { root.copysign(x) } else { root }
}

#[cfg(test)]
mod tests {
    use super::MathFn::*;
    use super::*;

    #[test]
    fn special_values_are_those_of_the_specification() {
        let inf = f64::INFINITY;
        let cases = [
            (Sinpi, 3.0, 0.0, 0.0),
            (Sinpi, -3.0, 0.0, -0.0),
            (Sinpi, 1.5, 0.0, -1.0),
            (Cospi, 2.5, 0.0, 0.0),
            (Cospi, -1.5, 0.0, 0.0),
            (Cospi, 3.0, 0.0, -1.0),
            (Tanpi, 3.0, 0.0, -0.0),
            (Tanpi, 2.5, 0.0, inf),
            (Tanpi, 1.5, 0.0, -inf),
            (Rootn, -27.0, 3.0, -3.0),
            (Rootn, 1e300, 3.0, 1e100),
            (Rootn, -0.0, -3.0, -inf),
            (Rootn, -0.0, 2.0, 0.0),
            (Powr, -0.0, -1.0, inf),
            (Logb, -inf, 0.0, inf),
            (Atanpi, inf, 0.0, 0.5),
        ];
        for (function, x, y, expected) in cases {
            let found = real(function, x, y);
            assert_eq!(
                found.to_bits(),
                f64::to_bits(expected),
                "{function}({x}, {y}) = {found}"
            );
        }
        for (function, x, y) in [
            (Acosh, -8192.0, 0.0),
            (Powr, 0.0, 0.0),
            (Powr, 1.0, inf),
            (Rootn, -4.0, 2.0),
            (Sinpi, inf, 0.0),
        ] {
            assert!(real(function, x, y).is_nan(), "{function}({x}, {y})");
        }
    }
}
