//! Puts back the divisions that only newer versions of clang remove.
//!
//! From version 15 on, clang sees that a variable which a loop doubles or halves stays a power of
//! two, and makes a mask of `id % step` and a shift of `id / step`. GPU compilers divide, at twenty
//! times the cost.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use warploom_isa::{AluOp, Condition};

use crate::ir::{Cfg, Cursor, Emit, Function, Op, Value};

/// How many shifts and parameters deep a divisor is followed.
const DEPTH: usize = 6;

pub fn restore_divisions(function: &mut Function) {
    let cfg = Cfg::new(function);
    let incoming = function.incoming(&cfg);
    let divisions = function.body(&cfg).filter_map(|value| {
        let (.., divisor) = original(function, value)?;
        let origin = std::iter::successors(Some(divisor), |&it| shifted(function, it))
            .take(DEPTH)
            .last()?;
        let is_restored = function[origin].op == Op::Param
            && has_one_bit_at_most(function, &incoming, origin, &mut Vec::new());
        is_restored.then_some(value)
    });
    let divisions: FxHashSet<_> = divisions.collect();
    function.edit(&cfg, |cursor, value| {
        let found = original(cursor.function, value).filter(|_| divisions.contains(&value));
        found.map(|division| divide(cursor, division)).into()
    });
}

/// A mask or shift cannot fail, so clang may have taken it out of the test for a zero divisor.
fn divide(cursor: &mut Cursor, (op, dividend, divisor): (AluOp, Value, Value)) -> Value {
    let width = cursor.width(dividend);
    let is_zero = cursor.test(Condition::Eq, divisor, 0);
    let safe = cursor.select(width, is_zero, 1, divisor);
    let result = cursor.binary(op, dividend, safe);
    cursor.select(width, is_zero, dividend, result)
}

/// The division that a mask or shift stands for, if its divisor is a power of two.
fn original(function: &Function, value: Value) -> Option<(AluOp, Value, Value)> {
    if !function[value].flags.was_division {
        return None;
    }
    match function.as_alu(value)? {
        (AluOp::And, _, [a, b, _]) => [(a, b), (b, a)].into_iter().find_map(|(dividend, mask)| {
            let (divisor, less) = function.as_integer_op(mask, AluOp::Add)?;
            (function.as_signed(less) == Some(-1)).then_some((AluOp::Rem, dividend, divisor))
        }),
        (AluOp::Shr, ty, [dividend, count, _]) if !ty.is_signed() => {
            let (divisor, _) = function.as_integer_op(count, AluOp::TrailingZeros)?;
            Some((AluOp::Div, dividend, divisor))
        }
        _ => None,
    }
}

/// What `value` is a logical shift of.
fn shifted(function: &Function, value: Value) -> Option<Value> {
    let (op, ty, [operand, ..]) = function.as_alu(value)?;
    (op == AluOp::Shl || op == AluOp::Shr && !ty.is_signed()).then_some(operand)
}

/// The parameters on the `path` to `value` are taken to have the property.
fn has_one_bit_at_most(
    function: &Function,
    incoming: &SecondaryMap<Value, Vec<Value>>,
    value: Value,
    path: &mut Vec<Value>,
) -> bool {
    if let Some(bits) = function.as_constant(value) {
        return bits.is_power_of_two();
    }
    let operand = shifted(function, value);
    let sources = match function[value].op {
        Op::Param => &incoming[value][..],
        _ => operand.as_slice(),
    };
    if path.contains(&value) || path.len() == DEPTH || !(1..=2).contains(&sources.len()) {
        return path.contains(&value);
    }
    path.push(value);
    let holds = sources
        .iter()
        .all(|&source| has_one_bit_at_most(function, incoming, source, path));
    path.pop();
    holds
}
