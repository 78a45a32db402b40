//! Folds `base + index * size` into each access. Local and private accesses take no index: their
//! 32-bit address is ordinary arithmetic, which can leave a loop.

use warploom_isa::{AluOp, Type, Width};

use crate::ir::{Cfg, Cursor, Edit, Emit, Function, Scaled, Value};

pub fn fold_indices(function: &mut Function) {
    function.edit(&Cfg::new(function), |cursor, value| {
        let Some(access) = cursor.function[value].access() else {
            return Edit::Keep;
        };
        let address = cursor.function[value].args[0];
        if access.space.address_width() == Width::B32 {
            cursor.function[value].args[0] = cursor.low_half(address);
        } else if let Some((base, scaled)) = find_index(cursor, address) {
            let node = &mut cursor.function[value];
            node.args[..2].copy_from_slice(&[base, scaled.index]);
            if let Some(access) = node.access_mut() {
                (access.scale, access.signed_index) = (scaled.scale, scaled.signed);
            }
        }
        Edit::Keep
    });
}

/// Splits an address into a base and a scaled index.
fn find_index(cursor: &mut Cursor, address: Value) -> Option<(Value, Scaled)> {
    let function = &*cursor.function;
    let (a, b) = function.as_integer_op(address, AluOp::Add)?;
    // Operands are in the order of their making, and the later is likelier to vary.
    for (base, term) in [(a, b), (b, a)] {
        if let Some(scaled) = function.as_scaled(term) {
            return Some((base, scaled));
        }
    }
    // `base + (row + column) * size` is `(base + row * size) + column * size`.
    let (base, (sum, size)) = [(a, b), (b, a)]
        .into_iter()
        .find_map(|(base, term)| Some((base, function.as_multiple(term)?)))?;
    let (first, second) = function.as_integer_op(sum, AluOp::Add)?;
    let (row, column) = [(first, second), (second, first)]
        .into_iter()
        .find_map(|(row, column)| Some((row, function.as_scaled(column)?)))?;
    let scale = size
        .checked_mul(column.scale.into())
        .filter(|&scale| scale < 1 << 31)? as u32;
    let start = cursor.alu(AluOp::Mul, Type::U64, (row, size));
    Some((
        cursor.binary(AluOp::Add, base, start),
        Scaled { scale, ..column },
    ))
}
