//! How far GPU compilers unroll a loop.

use warploom_isa as isa;

use super::counted::Counted;
use crate::ir::{Function, Loop, Node, Op, Unroll};
use crate::passes::cost::cost;

/// The most instructions of an unrolled loop.
const LARGEST: u64 = 200;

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
    let shuffles =
        any(|node| node.is_convergent() && !matches!(node.op, Op::Isa(isa::Op::Barrier(_))));
    let is_short = size <= SHORT
        && counted.ty.bits() == 32
        && any(|node| matches!(node.op, Op::Isa(isa::Op::Load(_))))
        && !any(|node| matches!(node.op, Op::Isa(isa::Op::Atomic(..) | isa::Op::Barrier(_))));
    match (function[counted.latch].end.unroll, trips) {
        (Unroll::Never, _) => 1,
        (_, None) if shuffles => 1,
        (Unroll::By(factor), _) => factor.min(LARGEST_REQUEST).into(),
        (_, Some(_)) => fitting(SHORT_FACTOR),
        _ if is_short => SHORT_FACTOR,
        _ => fitting(USUAL_FACTOR),
    }
}
