//! How far GPU compilers unroll a loop.

use warploom_isa::{self as isa, AluOp, MathFn, Precision, Type};

use super::counted::Counted;
use crate::ir::{Function, Loop, Node, Op, Unroll, Value};

/// The most instructions of an unrolled loop.
const LARGEST: u64 = 200;

/// What a division or a math function counts as, and one with a long way for hard arguments.
const COSTLY: u64 = 8;
const BULKY: u64 = 100;

/// The factor where the trips are not known.
pub const USUAL_FACTOR: u64 = 4;

/// A loop this short that loads is first unrolled by the larger factor.
const SHORT: u64 = 12;
pub const SHORT_FACTOR: u64 = 16;

const LARGEST_REQUEST: u32 = 256;

pub fn choose(function: &Function, found: &Loop, counted: &Counted, trips: Option<u64>) -> u64 {
    let values = found
        .own_blocks
        .iter()
        .flat_map(|&block| &function[block].body);
    let any = |test: fn(&Node) -> bool| values.clone().any(|&value| test(&function[value]));
    let size: u64 = values.clone().map(|&value| cost(function, value)).sum();
    let fitting = |most: u64| 1 << (LARGEST / size.max(1)).clamp(1, most).ilog2();

    // Lanes whose trips differ would meet a shuffle in different loops. At a barrier they agree.
    let waits = any(|node| node.op == Op::Isa(isa::Op::Barrier));
    let shuffles = any(|node| node.is_convergent() && node.op != Op::Isa(isa::Op::Barrier));
    let is_short = size <= SHORT
        && counted.ty.bits() == 32
        && any(|node| matches!(node.op, Op::Isa(isa::Op::Load(_))))
        && !any(|node| matches!(node.op, Op::Isa(isa::Op::Atomic(..))));
    match (function[counted.latch].end.unroll, trips) {
        (Unroll::Never, _) => 1,
        (_, None) if shuffles => 1,
        (Unroll::By(factor), _) => factor.min(LARGEST_REQUEST).into(),
        (_, None) if waits => 1,
        (_, Some(_)) => fitting(SHORT_FACTOR),
        _ if is_short => SHORT_FACTOR,
        _ => fitting(USUAL_FACTOR),
    }
}

/// About how many instructions a node becomes. Addresses become part of their accesses.
fn cost(function: &Function, value: Value) -> u64 {
    use MathFn::{Cos, Lgamma, Pow, Pown, Powr, Remainder, Rootn, Sin, Tan, Tgamma};
    let is_scaled = |&value: &Value| function.as_scaled(value).is_some();
    let node = &function[value];
    match node.op {
        Op::Part(_) => 0,
        _ if is_scaled(&value) || function.as_low_half(value).is_some() => 0,
        Op::Isa(isa::Op::Alu(AluOp::Add, Type::U64)) if node.args.iter().any(is_scaled) => 0,
        Op::Isa(isa::Op::Math(
            Cos | Lgamma | Pow | Pown | Powr | Remainder | Rootn | Sin | Tan | Tgamma,
            _,
            Precision::Full,
        )) => BULKY,
        Op::Isa(isa::Op::Math(..) | isa::Op::Alu(AluOp::Div | AluOp::Rem, _)) => COSTLY,
        _ => 1,
    }
}
