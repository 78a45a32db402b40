//! Lets the accesses of neighbouring rows share their arithmetic: `(y + 1) * n + x` becomes
//! `(y * n + x) + n`. The index wraps at 32 bits either way, so this needs no promise from the
//! source.

use warploom_isa::AluOp::{Add, Mul};

use super::Context;
use super::known_bits::KnownBits;
use super::offsets::without_constant;
use crate::ir::{Cfg, Cursor, Edit, Emit, Function, Value};

/// How many additions deep a product is looked for.
const DEPTH: u32 = 3;

pub fn share_rows(function: &mut Function, context: &Context) {
    let cfg = Cfg::new(function);
    let known = KnownBits::of(function, &cfg, context.target);
    function.edit(&cfg, |cursor, value| {
        if cursor.function[value].access().is_some()
            && let Some((rest, rows)) =
                separate(cursor, &known, cursor.function[value].args[1], DEPTH)
        {
            cursor.function[value].args[1] = cursor.binary(Add, rest, rows);
        }
        Edit::Keep
    });
}

/// An index as the sum of a rest and a constant number of rows.
fn separate(
    cursor: &mut Cursor,
    known: &KnownBits,
    index: Value,
    depth: u32,
) -> Option<(Value, Value)> {
    if let Some((a, b)) = cursor.function.as_integer_op(index, Mul) {
        return [(a, b), (b, a)].into_iter().find_map(|(row, length)| {
            let (row, rows) = without_constant(cursor, known, row);
            let is_useful = rows != 0 && cursor.function.as_constant(row).is_none();
            is_useful.then(|| {
                (
                    cursor.binary(Mul, row, length),
                    cursor.binary(Mul, length, rows),
                )
            })
        });
    }
    let (a, b) = cursor
        .function
        .as_integer_op(index, Add)
        .filter(|_| depth > 0)?;
    [(a, b), (b, a)].into_iter().find_map(|(term, other)| {
        let (rest, rows) = separate(cursor, known, term, depth - 1)?;
        Some((cursor.binary(Add, rest, other), rows))
    })
}
