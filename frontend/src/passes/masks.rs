//! Removes the masks and sign extensions of narrow integers where nothing reads the bits that they
//! change, as between two additions of `uchar`s.

use cranelift_entity::SecondaryMap;
use warploom_isa::{self as isa, AluOp, Conversion, Type, Width};

use crate::ir::{Cfg, Edit, Flags, Function, Op, Value, low_mask};

const ALL: u64 = u64::MAX;

pub fn remove_masks(function: &mut Function) {
    let cfg = Cfg::new(function);
    let demanded = demanded_bits(function, &cfg);
    function.edit(&cfg, |cursor, value| {
        let function = &mut *cursor.function;
        if function[value].width != Width::B32 || demanded[value] as u32 == u32::MAX {
            return Edit::Keep;
        }
        // Its operands may now have other high bits, with which it could wrap.
        function[value].flags = Flags {
            no_signed_wrap: false,
            no_unsigned_wrap: false,
            ..function[value].flags
        };
        let unread = as_mask(function, value).filter(|&(_, kept)| demanded[value] & !kept == 0);
        unread.map(|(whole, _)| whole).into()
    });
}

/// The operand of a mask or a sign extension, and those of its bits that it leaves as they are.
fn as_mask(function: &Function, value: Value) -> Option<(Value, u64)> {
    match function[value].op {
        Op::Isa(isa::Op::Convert(Conversion {
            from: from @ (Type::S8 | Type::S16),
            to: Type::S32,
            ..
        })) => Some((function[value].args[0], low_mask(from.bits()))),
        _ => function.as_immediate_op(value, AluOp::And),
    }
}

/// For each value, the bits on which the kernel's effects can depend.
fn demanded_bits(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, u64> {
    let incoming = function.incoming(cfg);
    let mut demanded = SecondaryMap::<Value, u64>::new();
    let conditions = cfg
        .order
        .iter()
        .filter_map(|&it| function[it].end.condition);
    conditions.for_each(|condition| demanded[condition] = ALL);
    let mut pending: Vec<_> = function.body(cfg).collect();
    while let Some(value) = pending.pop() {
        let (own, args) = (demanded[value], function[value].uses().enumerate());
        let of_args = args.map(|(nth, arg)| (arg, demanded_of_operand(function, value, nth, own)));
        for (input, bits) in of_args.chain(incoming[value].iter().map(|&arg| (arg, own))) {
            if bits & !demanded[input] != 0 {
                demanded[input] |= bits;
                pending.push(input);
            }
        }
    }
    demanded
}

/// What a node reads of an operand, if the bits `own` of its result are read.
fn demanded_of_operand(function: &Function, value: Value, nth: usize, own: u64) -> u64 {
    use AluOp::{Add, And, Mul, Neg, Not, Or, Select, Shl, Sub, Xor};
    let node = &function[value];
    let constant = node.args.get(1).and_then(|&it| function.as_constant(it));
    let own = own & Width::B32.mask();
    // Carries only go upwards.
    let with_lower = ALL.checked_shr(own.leading_zeros()).unwrap_or(0);
    match node.op {
        _ if nth >= node.args.len() => ALL,
        Op::Isa(isa::Op::Alu(op, Type::U32 | Type::S32)) => match (op, nth) {
            (And, 0) => own & constant.unwrap_or(ALL),
            (And | Or | Xor | Not, _) | (Select, 1..) => own,
            (Add | Sub | Mul | Neg, _) | (Shl, 0) => with_lower,
            _ => ALL,
        },
        Op::Isa(isa::Op::Convert(Conversion { from, .. })) if is_narrow(from) => {
            low_mask(from.bits())
        }
        Op::Isa(isa::Op::Store(access)) if nth >= 2 && is_narrow(access.element) => {
            low_mask(access.element.bits())
        }
        _ => ALL,
    }
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::U8 | Type::S8 | Type::U16 | Type::S16)
}
