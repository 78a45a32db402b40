//! The integer functions, for every width up to 64 bits.

use warploom_isa::AluOp::{
    Abs, Add, And, BitReverse, Funnel, LeadingZeros, Mad, Max, Min, Mul, MulHigh, Or, PopCount,
    Rem, Shl, Shr, Sub, TrailingZeros, Xor,
};
use warploom_isa::{AluOp, Condition, Type, Width};

use super::{Call, Expansion, look_up};
use crate::build::{Builder, Integer, Scalar};
use crate::ir::{Emit, Value, low_mask};

/// Takes operands that fill their registers; the last fills the unused places. Bits of the result
/// beyond its type are ignored.
type Recipe = fn(&mut Builder, Integer, [Value; 3]) -> Value;

/// The names with dots stand for LLVM's intrinsics.
const FUNCTIONS: &[(&str, Recipe)] = &[
    ("abs", |b, t, [x, ..]| b.alu(Abs, t.ty(), x)),
    ("abs_diff", distance),
    ("add_sat", |b, t, [x, y, _]| saturating(b, t, Add, x, y)),
    ("bit_reverse", |b, t, [x, ..]| {
        let reversed = b.alu(BitReverse, t.ty(), x);
        b.binary(Shr, reversed, t.spare_bits())
    }),
    ("clamp", |b, t, [x, low, high]| {
        let raised = b.alu(Max, t.ty(), (x, low));
        b.alu(Min, t.ty(), (raised, high))
    }),
    ("clz", |b, t, [x, ..]| {
        let zeros = on_own_bits(b, t, LeadingZeros, x);
        b.binary(Sub, zeros, t.spare_bits())
    }),
    ("ctz", |b, t, [x, ..]| {
        let stopped = b.binary(Or, x, !low_mask(t.bits));
        b.alu(TrailingZeros, t.ty(), stopped)
    }),
    ("hadd", |b, t, [x, y, _]| average(b, t, (And, Add), x, y)),
    ("mad24", |b, t, args| b.alu(Mad, t.ty(), &args[..])),
    ("mad_hi", |b, t, [x, y, z]| {
        let high = high_product(b, t, x, y);
        b.binary(Add, high, z)
    }),
    ("mad_sat", saturating_multiply_add),
    ("max", |b, t, [x, y, _]| b.alu(Max, t.ty(), (x, y))),
    ("min", |b, t, [x, y, _]| b.alu(Min, t.ty(), (x, y))),
    ("mul24", |b, _, [x, y, _]| b.binary(Mul, x, y)),
    ("mul_hi", |b, t, [x, y, _]| high_product(b, t, x, y)),
    ("popcount", |b, t, [x, ..]| on_own_bits(b, t, PopCount, x)),
    ("rhadd", |b, t, [x, y, _]| average(b, t, (Or, Sub), x, y)),
    ("rotate", |b, t, [x, by, _]| funnel_left(b, t, [x, x, by])),
    ("sub_sat", |b, t, [x, y, _]| saturating(b, t, Sub, x, y)),
    ("upsample", upsample),
    (".bswap", swap_bytes),
    (".cmp", three_way),
    (".fshl", funnel_left),
    (".fshr", funnel_right),
    (".add.overflows", |b, t, [x, y, _]| {
        overflows(b, t, Add, x, y)
    }),
    (".sub.overflows", |b, t, [x, y, _]| {
        overflows(b, t, Sub, x, y)
    }),
    (".mul.overflows", |b, t, [x, y, _]| {
        overflows(b, t, Mul, x, y)
    }),
];

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    let (Some(Scalar::Int(_)), Some(recipe)) = (call.operand_type(), look_up(FUNCTIONS, call.name))
    else {
        return Ok(None);
    };
    let integer = Integer::new(call.arg(0)?.element_type()?, call.signed);
    let bits = call.result.numbers()?.0.bits();
    let result = b.each(call.result, |b, at| {
        let mut args = [Value::default(); 3];
        for (position, value) in args.iter_mut().enumerate() {
            *value = b.widen(
                integer,
                call.args[position.min(call.args.len() - 1)].at(at)?,
            );
        }
        let value = recipe(b, integer, args);
        Ok(b.wrap(bits, value))
    });
    result.map(Some)
}

fn on_own_bits(b: &mut Builder, t: Integer, op: AluOp, x: Value) -> Value {
    let own = b.binary(And, x, low_mask(t.bits));
    b.alu(op, t.ty(), own)
}

fn distance(b: &mut Builder, t: Integer, [x, y, _]: [Value; 3]) -> Value {
    let [larger, smaller] = [Max, Min].map(|op| b.alu(op, t.ty(), (x, y)));
    b.binary(Sub, larger, smaller)
}

/// Halves a sum without overflow: the bits that agree count fully, and the others half.
fn average(
    b: &mut Builder,
    t: Integer,
    (common, join): (AluOp, AluOp),
    x: Value,
    y: Value,
) -> Value {
    let common = b.binary(common, x, y);
    let different = b.binary(Xor, x, y);
    let half = b.alu(Shr, t.ty(), (different, 1));
    b.binary(join, common, half)
}

fn high_product(b: &mut Builder, t: Integer, x: Value, y: Value) -> Value {
    let top = b.binary(Shl, x, t.spare_bits());
    b.alu(MulHigh, t.ty(), (top, y))
}

/// Whether `x op y` does not fit the type.
fn overflows(b: &mut Builder, t: Integer, op: AluOp, x: Value, y: Value) -> Value {
    // At the top of its register, a narrow integer overflows when the register does.
    let x = b.binary(Shl, x, t.spare_bits());
    let y = b.binary(Shl, y, if op == Mul { 0 } else { t.spare_bits() });
    let result = b.binary(op, x, y);
    if op == Mul {
        let high = b.alu(MulHigh, t.ty(), (x, y));
        let fits = sign_fill(b, t, result);
        return b.test(Condition::Ne, high, fits);
    }
    let wrong_way = if op == Add {
        Condition::Lt
    } else {
        Condition::Gt
    };
    let went_wrong_way = b.compare(wrong_way, t.ty(), result, x);
    let is_negative = b.compare(Condition::Lt, t.ty(), y, 0);
    b.binary(Xor, went_wrong_way, is_negative)
}

/// The register above `x`, were it extended.
fn sign_fill(b: &mut Builder, t: Integer, x: Value) -> Value {
    match t.signed {
        true => b.alu(Shr, t.ty(), (x, u64::from(t.ty().bits() - 1))),
        false => b.constant(t.width(), 0),
    }
}

fn saturating(b: &mut Builder, t: Integer, op: AluOp, x: Value, y: Value) -> Value {
    let result = b.binary(op, x, y);
    let overflowed = overflows(b, t, op, x, y);
    let bound = match (t.signed, op) {
        (false, Sub) => b.constant(t.width(), 0),
        _ => bound_towards(b, t, x),
    };
    b.select(t.width(), overflowed, bound, result)
}

/// The type's minimum if `x` is negative, else its maximum.
fn bound_towards(b: &mut Builder, t: Integer, x: Value) -> Value {
    let fill = sign_fill(b, t, x);
    b.binary(Xor, fill, t.max())
}

fn saturating_multiply_add(b: &mut Builder, t: Integer, args: [Value; 3]) -> Value {
    let wide = Integer { bits: 64, ..t };
    let [x, y, z] = args.map(|arg| b.resize(arg, Width::B64, t.signed));
    let low = b.alu(Mad, Type::U64, (x, y, z));
    if t.bits <= 32 {
        let raised = b.alu(Max, wide.ty(), (low, t.min()));
        return b.alu(Min, wide.ty(), (raised, t.max()));
    }
    let carry = b.test(Condition::Lt, low, z);
    let carry = b.resize(carry, Width::B64, false);
    let high = b.alu(MulHigh, wide.ty(), (x, y));
    let above_z = sign_fill(b, wide, z);
    let high = b.alu(AluOp::Add3, Type::U64, (high, above_z, carry));
    let above_low = sign_fill(b, wide, low);
    let fits = b.test(Condition::Eq, high, above_low);
    let bound = bound_towards(b, t, high);
    b.select(Width::B64, fits, low, bound)
}

fn upsample(b: &mut Builder, t: Integer, [high, low, _]: [Value; 3]) -> Value {
    if t.bits == 32 {
        return b.alu(AluOp::Pack, Type::U64, (low, high));
    }
    let high = b.binary(Shl, high, u64::from(t.bits));
    let low = b.binary(And, low, low_mask(t.bits));
    b.binary(Or, high, low)
}

fn shift_count(b: &mut Builder, t: Integer, by: Value) -> Value {
    let by = match t.spare_bits() {
        0 => by,
        _ => b.binary(Rem, by, u64::from(t.bits)),
    };
    b.low_half(by)
}

fn funnel_left(b: &mut Builder, t: Integer, [high, low, by]: [Value; 3]) -> Value {
    let low = b.binary(Shl, low, t.spare_bits());
    let by = shift_count(b, t, by);
    b.alu(Funnel, t.ty(), (high, low, by))
}

fn funnel_right(b: &mut Builder, t: Integer, [high, low, by]: [Value; 3]) -> Value {
    let by = shift_count(b, t, by);
    let rest = b.alu(Sub, Type::U32, (u64::from(t.bits), by));
    let top = b.binary(Shl, low, t.spare_bits());
    let shifted = b.alu(Funnel, t.ty(), (high, top, rest));
    if high == low {
        return shifted;
    }
    let stays = b.test(Condition::Eq, by, 0);
    b.select(t.width(), stays, low, shifted)
}

fn swap_bytes(b: &mut Builder, t: Integer, [x, ..]: [Value; 3]) -> Value {
    let mut value = x;
    for (bits, mask) in [
        (8, 0x00ff_00ff_00ff_00ff),
        (16, 0x0000_ffff_0000_ffff),
        (32, 0xffff_ffff),
    ] {
        if bits < u64::from(t.ty().bits()) {
            let low = b.binary(And, value, mask);
            let high = b.binary(Shr, value, bits);
            let up = b.binary(Shl, low, bits);
            let down = b.binary(And, high, mask);
            value = b.binary(Or, up, down);
        }
    }
    b.binary(Shr, value, t.spare_bits())
}

fn three_way(b: &mut Builder, t: Integer, [x, y, _]: [Value; 3]) -> Value {
    let [less, more] = [Condition::Lt, Condition::Gt].map(|order| b.compare(order, t.ty(), x, y));
    let more = b.resize(more, Width::B64, false);
    b.select(Width::B64, less, u64::MAX, more)
}
