//! Comparisons, classes of floats, selections and shuffles.

use warploom_isa::{AluOp, Condition, Type, Width};

use super::{Call, Expansion, look_up};
use crate::build::{Builder, Cast, Outcome, Scalar, Ty, Typed};
use crate::ir::{Emit, Value, low_mask};

const COMPARISONS: &[(&str, Condition)] = &[
    ("isequal", Condition::Eq),
    ("isgreater", Condition::Gt),
    ("isgreaterequal", Condition::Ge),
    ("isless", Condition::Lt),
    ("islessequal", Condition::Le),
    ("islessgreater", Condition::Ne),
    ("isnotequal", Condition::NeOrNan),
    ("isordered", Condition::Ordered),
    ("isunordered", Condition::Unordered),
];

/// Sets of classes, as `llvm.is.fpclass` numbers them. From bit 0: signalling and quiet NaNs, then
/// negative infinities, normals, subnormals and zeros, then the positive ones in mirror order.
const CLASSES: &[(&str, u64)] = &[
    ("isfinite", 0b01_1111_1000),
    ("isinf", 0b10_0000_0100),
    ("isnan", 0b00_0000_0011),
    ("isnormal", 0b01_0000_1000),
];

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    let truths = if let Some(condition) = look_up(COMPARISONS, call.name) {
        b.float_test(condition, call.arg(0)?, call.arg(1)?)?
    } else if let Some(classes) = look_up(CLASSES, call.name) {
        classify(b, call.arg(0)?, classes)?
    } else if call.name == "signbit" {
        top_bits(b, call.arg(0)?)?
    } else {
        return rearrange(b, call);
    };
    // Truth is 1 in a scalar and -1 in a vector.
    let cast = Cast::plain(call.result.numbers()?.1 > 1);
    b.cast(&truths, call.result, cast).map(Some)
}

fn rearrange(b: &mut Builder, call: &Call) -> Expansion {
    let result = match call.name {
        "any" | "all" => {
            let op = if call.name == "any" {
                AluOp::Or
            } else {
                AluOp::And
            };
            let bits = top_bits(b, call.arg(0)?)?.parts;
            let combined = bits[1..]
                .iter()
                .fold(bits[0], |all, &bit| b.binary(op, all, bit));
            return call.answer(b, combined);
        }
        "bitselect" => b.each(call.result, |b, at| {
            let clear = call.arg(0)?.at(at)?;
            let set = call.arg(1)?.at(at)?;
            let mask = call.arg(2)?.at(at)?;
            let different = b.binary(AluOp::Xor, clear, set);
            let flipped = b.binary(AluOp::And, different, mask);
            Ok(b.binary(AluOp::Xor, clear, flipped))
        }),
        "select" => {
            let condition = match call.result.numbers()?.1 {
                1 => Typed::scalar(Scalar::BOOL, is_true(b, call.value(2)?)),
                _ => top_bits(b, call.arg(2)?)?,
            };
            b.choose(&condition, call.arg(1)?, call.arg(0)?)
        }
        "shuffle" => shuffle(b, call, call.arg(0)?, call.arg(1)?),
        "shuffle2" => {
            let all: Vec<_> = (0..2 * call.arg(0)?.parts.len() as u64).collect();
            let both = b.shuffle(call.arg(0)?, call.arg(1)?, &all)?;
            shuffle(b, call, &both, call.arg(2)?)
        }
        _ => return Ok(None),
    };
    result.map(Some)
}

/// Whether an integer or a predicate is not zero.
pub fn is_true(b: &mut Builder, value: Value) -> Value {
    match b.width(value) {
        Width::Pred => value,
        _ => b.test(Condition::Ne, value, 0),
    }
}

fn shuffle(b: &mut Builder, call: &Call, from: &Typed, indices: &Typed) -> Outcome<Typed> {
    let last = from.ty.numbers()?.1.next_power_of_two() - 1;
    b.each(call.result, |b, at| {
        let index = b.binary(AluOp::And, indices.at(at)?, u64::from(last));
        b.element(from, index)?.value()
    })
}

fn top_bits(b: &mut Builder, vector: &Typed) -> Outcome<Typed> {
    let (scalar, count) = vector.ty.numbers()?;
    let integers = b.bitcast(vector, &Ty::Numbers(Scalar::Int(scalar.bits()), count))?;
    let zero = b.zero(&integers.ty)?;
    b.integer_test((Condition::Lt, true), &integers, &zero)
}

/// Whether each float is in a set of classes.
pub fn classify(b: &mut Builder, floats: &Typed, classes: u64) -> Outcome<Typed> {
    let (stored, _) = floats.float_types()?;
    let fraction_bits = match stored {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    };
    let (all, normal) = (low_mask(stored.bits() - 1), 1 << fraction_bits);
    let infinity = all + 1 - normal;
    // Where the magnitudes of each class start, and the bits of its positive and negative members.
    let starts = [
        0,
        1,
        normal,
        infinity,
        infinity + 1,
        infinity + normal / 2,
        all + 1,
    ];
    let positions = [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]];
    let [positive, negative] = positions.map(|bits| bits.map(|bit| classes >> bit & 1 == 1));
    let signs = top_bits(b, floats)?;
    b.each(&signs.ty, |b, at| {
        let magnitude = b.binary(AluOp::And, floats.at(at)?, all);
        let [positive, negative] = [positive, negative].map(|wanted| {
            let (mut found, mut class) = (b.constant(Width::Pred, 0), 0);
            for run in wanted.chunk_by(|a, b| a == b) {
                let (start, end) = (starts[class], starts[class + run.len()]);
                class += run.len();
                if run[0] {
                    let into = b.binary(AluOp::Sub, magnitude, start);
                    let within = b.test(Condition::Lt, into, end - start);
                    found = b.binary(AluOp::Or, found, within);
                }
            }
            found
        });
        Ok(b.select(Width::Pred, signs.at(at)?, negative, positive))
    })
}
