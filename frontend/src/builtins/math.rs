//! The math and common functions on floats.

use std::f64::consts::PI;

use warploom_isa::AluOp::{
    Abs, Add, Ceil, CopySign, Div, Floor, Mad, Max, Min, Mul, Rint, Sub, Trunc,
};
use warploom_isa::{AluOp, Condition, FloatFn, FloatOp, Format, MathFn, Type, Width};

use super::{Call, Expansion, look_up};
use crate::build::{Builder, Outcome, Place, Scalar, Ty, Typed, half_function, mistyped};
use crate::ir::{Emit, Flags, Value};

/// One element of a call. A `half` has become a `float`.
#[derive(Clone, Copy)]
struct Operands {
    /// The type of the operands, and the type that they came from.
    ty: Type,
    stored: Type,
    /// The last operand fills the unused places.
    args: [Value; 3],
    native: bool,
}

#[derive(Clone, Copy)]
enum Recipe {
    Alu(AluOp),
    Math(MathFn),
    Steps(fn(&mut Builder, Operands) -> Value),
}
use Recipe::{Alu, Math, Steps};

/// The functions that are not the [`MathFn`] of the same name.
const FUNCTIONS: &[(&str, Recipe)] = &[
    ("ceil", Alu(Ceil)),
    ("clamp", Steps(|b, o| clamp(b, o.ty, o.args))),
    ("copysign", Alu(CopySign)),
    ("degrees", Steps(|b, o| scale(b, o, 180.0 / PI))),
    ("fabs", Alu(Abs)),
    ("floor", Alu(Floor)),
    ("fma", Alu(Mad)),
    ("fmax", Alu(Max)),
    ("fmin", Alu(Min)),
    ("mad", Alu(Mad)),
    ("max", Alu(Max)),
    (
        "maxmag",
        Steps(|b, o| by_magnitude(b, o, Condition::Gt, Max)),
    ),
    ("min", Alu(Min)),
    (
        "minmag",
        Steps(|b, o| by_magnitude(b, o, Condition::Lt, Min)),
    ),
    ("mix", Steps(mix)),
    ("nextafter", Steps(next_after)),
    ("radians", Steps(|b, o| scale(b, o, PI / 180.0))),
    ("rint", Alu(Rint)),
    ("sign", Steps(sign)),
    ("smoothstep", Steps(smooth_step)),
    ("step", Steps(step)),
    ("trunc", Alu(Trunc)),
];

/// Functions that store a second result through their last argument.
const TWO_RESULTS: &[(&str, (Recipe, Recipe))] = &[
    ("fract", (Steps(fraction), Alu(Floor))),
    ("frexp", (Math(MathFn::Frexp), Math(MathFn::FrexpExponent))),
    ("lgamma_r", (Math(MathFn::Lgamma), Math(MathFn::LgammaSign))),
    ("modf", (Steps(signed_fraction), Alu(Trunc))),
    (
        "remquo",
        (Math(MathFn::Remainder), Math(MathFn::RemquoQuotient)),
    ),
    ("sincos", (Math(MathFn::Sin), Math(MathFn::Cos))),
];

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    if call.name == "nan" {
        let Scalar::Float(ty) = call.result.numbers()?.0 else {
            return mistyped();
        };
        return b
            .each(call.result, |b, _| Ok(b.float(ty, f64::NAN)))
            .map(Some);
    }
    if !matches!(call.operand_type(), Some(Scalar::Float(_))) {
        return Ok(None);
    }
    let short = ["native_", "half_"].map(|prefix| call.name.strip_prefix(prefix));
    let short = short.into_iter().flatten().next();
    let native = short.is_some() || call.flags.approximate;
    let name = short.unwrap_or(call.name);

    if let Some((first, second)) = look_up(TWO_RESULTS, name) {
        let (pointer, args) = call.args.split_last().map_or_else(mistyped, Ok)?;
        let ty = match second {
            Math(f) if f.gives_integer() => Ty::Numbers(Scalar::Int(32), call.result.numbers()?.1),
            _ => call.result.clone(),
        };
        let other = apply(b, second, args, &ty, native)?;
        b.store(&other, Place::new(pointer, ty.align().into())?)?;
        return apply(b, first, args, call.result, native).map(Some);
    }
    let recipe = look_up(FUNCTIONS, name).or_else(|| name.parse().ok().map(Math));
    let expanded = recipe.map(|recipe| apply(b, recipe, call.args, call.result, native));
    expanded.transpose()
}

fn apply(
    b: &mut Builder,
    recipe: Recipe,
    args: &[Typed],
    result: &Ty,
    native: bool,
) -> Outcome<Typed> {
    let (stored, ty) = args.first().map_or_else(mistyped, Typed::float_types)?;
    if let (Type::F16, Alu(op)) = (stored, recipe)
        && let Some(function) = half_function(op)
    {
        return b.on_halves(function, &Vec::from_iter(args), result, Flags::default());
    }
    b.each(result, |b, at| {
        let element = |arg: &Typed| match arg.element_type()? {
            Scalar::Float(_) => b.float_at(arg, at),
            _ => arg.at(at),
        };
        let values: Vec<_> = args.iter().map(element).collect::<Outcome<_>>()?;
        let value = match recipe {
            Alu(op) => b.alu(op, ty, &values[..]),
            Math(function) => b.math(function, ty, &values, native),
            Steps(steps) => {
                let args = [0, 1, 2].map(|n| values[n.min(values.len() - 1)]);
                steps(
                    b,
                    Operands {
                        ty,
                        stored,
                        args,
                        native,
                    },
                )
            }
        };
        Ok(match result.numbers()?.0 {
            Scalar::Float(_) => b.convert(ty, stored, value),
            _ => value,
        })
    })
}

fn clamp(b: &mut Builder, ty: Type, [x, low, high]: [Value; 3]) -> Value {
    let raised = b.alu(Max, ty, (x, low));
    b.alu(Min, ty, (raised, high))
}

fn scale(b: &mut Builder, o: Operands, factor: f64) -> Value {
    let factor = b.float(o.ty, factor);
    b.alu(Mul, o.ty, (o.args[0], factor))
}

fn by_magnitude(b: &mut Builder, o: Operands, wins: Condition, tie: AluOp) -> Value {
    let [x, y, _] = o.args;
    let [size_x, size_y] = [x, y].map(|value| b.alu(Abs, o.ty, value));
    let mut result = b.alu(tie, o.ty, (x, y));
    for (value, own, other) in [(x, size_x, size_y), (y, size_y, size_x)] {
        let chosen = b.compare(wins, o.ty, own, other);
        result = b.select(o.ty.width(), chosen, value, result);
    }
    result
}

fn mix(b: &mut Builder, o: Operands) -> Value {
    let [x, y, share] = o.args;
    let span = b.alu(Sub, o.ty, (y, x));
    // NVIDIA's library names the product's rounding, so that it is never fused.
    let format = match o.ty {
        Type::F64 => Format::F64,
        _ => Format::F32,
    };
    let product = FloatOp::new(FloatFn::Mul, format);
    let part = b.float_with(product, (span, share), Flags::default());
    b.alu(Add, o.ty, (x, part))
}

fn next_after(b: &mut Builder, o: Operands) -> Value {
    let [x, y, _] = o.args;
    let next = b.math(MathFn::Nextafter, o.ty, &[x, y], o.native);
    if o.stored != Type::F16 {
        return next;
    }
    // The next `float`, rounded on in the same direction, is the next `half`.
    use warploom_isa::Rounding::{Down, Up};
    let [up, down] = [Up, Down].map(|rounding| b.round(Type::F32, Type::F16, rounding, next));
    let rises = b.compare(Condition::Lt, o.ty, x, y);
    let half = b.select(Width::B32, rises, up, down);
    b.convert(Type::F16, Type::F32, half)
}

fn sign(b: &mut Builder, o: Operands) -> Value {
    let (x, one) = (o.args[0], b.float(o.ty, 1.0));
    let nonzero = b.compare(Condition::Ne, o.ty, x, 0);
    let size = b.select(o.ty.width(), nonzero, one, 0);
    let signed = b.alu(CopySign, o.ty, (size, x));
    let is_number = b.compare(Condition::Ordered, o.ty, x, x);
    b.select(o.ty.width(), is_number, signed, 0)
}

fn step(b: &mut Builder, o: Operands) -> Value {
    let ([edge, x, _], one) = (o.args, b.float(o.ty, 1.0));
    let before = b.compare(Condition::Lt, o.ty, x, edge);
    b.select(o.ty.width(), before, 0, one)
}

fn smooth_step(b: &mut Builder, o: Operands) -> Value {
    let [start, end, x] = o.args;
    let [zero, one, three, minus_two] = [0.0, 1.0, 3.0, -2.0].map(|n| b.float(o.ty, n));
    let [done, span] = [x, end].map(|value| b.alu(Sub, o.ty, (value, start)));
    let share = b.alu(Div, o.ty, (done, span));
    let t = clamp(b, o.ty, [share, zero, one]);
    let square = b.alu(Mul, o.ty, (t, t));
    let rest = b.alu(Mad, o.ty, (t, minus_two, three));
    b.alu(Mul, o.ty, (square, rest))
}

fn signed_fraction(b: &mut Builder, o: Operands) -> Value {
    let x = o.args[0];
    let whole = b.alu(Trunc, o.ty, x);
    let rest = b.alu(Sub, o.ty, (x, whole));
    let is_whole = b.compare(Condition::Eq, o.ty, x, whole);
    let rest = b.select(o.ty.width(), is_whole, 0, rest);
    b.alu(CopySign, o.ty, (rest, x))
}

fn fraction(b: &mut Builder, o: Operands) -> Value {
    let (x, width) = (o.args[0], o.ty.width());
    let one = b.float(o.stored, 1.0);
    let below_one = b.binary(Sub, one, 1);
    let below_one = b.convert(o.stored, o.ty, below_one);
    let whole = b.alu(Floor, o.ty, x);
    let rest = b.alu(Sub, o.ty, (x, whole));
    let too_large = b.compare(Condition::Gt, o.ty, rest, below_one);
    let rest = b.select(width, too_large, below_one, rest);
    // Zeros and infinities, which doubling leaves as they are, give a zero with their sign.
    let double = b.alu(Add, o.ty, (x, x));
    let is_special = b.compare(Condition::Eq, o.ty, x, double);
    let zero = b.alu(CopySign, o.ty, (0, x));
    b.select(width, is_special, zero, rest)
}
