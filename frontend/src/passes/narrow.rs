//! Computes in 32 bits the 64-bit values whose high half nothing needs.

use cranelift_entity::SecondaryMap;
use warploom_isa::{self as isa, AluOp, Type, Width};

use crate::ir::{Cfg, Edit, Emit, Flags, Function, Op, Value};

pub fn narrow(function: &mut Function) {
    let cfg = Cfg::new(function);
    let is_wide = wide_values(function, &cfg);
    let values = cfg.order.iter().flat_map(|&block| function[block].values());
    let narrowed: Vec<_> = values
        .filter(|&v| can_narrow(function, v) && !is_wide[v])
        .collect();
    let mut is_narrowed = SecondaryMap::<Value, bool>::new();
    for value in narrowed {
        function[value].width = Width::B32;
        is_narrowed[value] = true;
    }
    function.edit(&cfg, |cursor, value| {
        if let Some(whole) = cursor.function.as_low_half(value) {
            return (cursor.width(whole) == Width::B32).then_some(whole).into();
        }
        if let (true, Some((op, ..))) = (is_narrowed[value], cursor.function.as_alu(value)) {
            for position in usize::from(op == AluOp::Select)..cursor.function[value].args.len() {
                cursor.function[value].args[position] =
                    cursor.low_half(cursor.function[value].args[position]);
            }
            cursor.function[value].op = Op::Isa(isa::Op::Alu(op, Type::U32));
            cursor.function[value].flags = Flags::default();
        }
        Edit::Keep
    });
    for &block in &cfg.order {
        let mut edges = std::mem::take(&mut function[block].end.edges);
        for edge in &mut edges {
            for (arg, param) in edge.args.iter_mut().zip(function[edge.to].params.clone()) {
                if is_narrowed[param] {
                    *arg = function.append_to(block).low_half(*arg);
                }
            }
        }
        function[block].end.edges = edges;
    }
}

/// Whether the low half of a 64-bit value follows from the low halves of its operands.
fn can_narrow(function: &Function, value: Value) -> bool {
    use AluOp::{Add, And, Mul, Neg, Not, Or, Select, Shl, Sub, Xor};
    function[value].width == Width::B64
        && match function.as_alu(value) {
            Some((Add | Sub | Mul | Neg | And | Or | Xor | Not | Select, ty, _)) => ty.is_integer(),
            Some((Shl, _, [_, count, _])) => function.as_constant(count).is_some_and(|c| c < 32),
            _ => function[value].op == Op::Param,
        }
}

/// The values of which more than the low half is needed.
fn wide_values(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let incoming = function.incoming(cfg);
    let needs_all =
        |&value: &Value| !can_narrow(function, value) && function.as_low_half(value).is_none();
    let users = function.body(cfg).filter(needs_all);
    let mut pending: Vec<_> = users.flat_map(|user| function[user].uses()).collect();
    let mut is_wide = SecondaryMap::new();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_wide[value], true) && can_narrow(function, value) {
            pending.extend(function[value].uses());
            pending.extend(&incoming[value]);
        }
    }
    is_wide
}
