//! Where a work-item is in its launch, its work-group and its sub-group.

use warploom_isa::{self as isa, AluOp, Axis, Condition, Id, Input, Type, Width};

use super::{Call, Expansion, look_up};
use crate::build::Builder;
use crate::ir::{Emit, Flags, Op, Value};

type OnAxis = fn(&mut Builder, Axis) -> Value;
type Query = fn(&mut Builder) -> Value;

/// Functions of a dimension, and what they give beyond the third.
const ON_AXIS: &[(&str, (OnAxis, u64))] = &[
    ("get_global_id", (global_id, 0)),
    ("get_local_id", (local_id, 0)),
    ("get_group_id", (|b, axis| id(b, Id::Group(axis)), 0)),
    (
        "get_global_offset",
        (|b, axis| input(b, Input::GlobalOffset(axis)), 0),
    ),
    (
        "get_global_size",
        (|b, axis| input(b, Input::GlobalSize(axis)), 1),
    ),
    (
        "get_local_size",
        (|b, axis| input(b, Input::LocalSize(axis)), 1),
    ),
    (
        "get_enqueued_local_size",
        (|b, axis| input(b, Input::GroupSize(axis)), 1),
    ),
    (
        "get_num_groups",
        (|b, axis| input(b, Input::GroupCount(axis)), 1),
    ),
];

const QUERIES: &[(&str, Query)] = &[
    ("get_work_dim", |b| input(b, Input::WorkDim)),
    ("get_global_linear_id", global_linear_id),
    ("get_local_linear_id", local_linear_id),
    ("get_sub_group_id", |b| id(b, Id::Warp)),
    ("get_sub_group_local_id", |b| id(b, Id::Lane)),
    ("get_sub_group_size", sub_group_size),
    ("get_max_sub_group_size", |b| {
        b.constant(Width::B32, warp_size(b))
    }),
    ("get_num_sub_groups", |b| warps(b, Input::LocalSize)),
    ("get_enqueued_num_sub_groups", |b| {
        warps(b, Input::GroupSize)
    }),
];

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    if let Some(query) = look_up(QUERIES, call.name) {
        let value = query(b);
        return call.answer(b, value);
    }
    let Some((query, beyond)) = look_up(ON_AXIS, call.name) else {
        return Ok(None);
    };
    let dimension = call.word(b, 0)?;
    let mut value = b.constant(Width::B32, beyond);
    for (number, axis) in (0..).zip(Axis::ALL) {
        let chosen = b.test(Condition::Eq, dimension, number);
        if b.function.as_constant(chosen) != Some(0) {
            let own = query(b, axis);
            value = b.select(Width::B32, chosen, own, value);
        }
    }
    call.answer(b, value)
}

pub fn id(b: &mut Builder, id: Id) -> Value {
    b.isa(isa::Op::Id(id), ())
}

fn input(b: &mut Builder, input: Input) -> Value {
    b.function.leaf(Op::Input(input), Width::B32)
}

pub fn warp_size(b: &Builder) -> u64 {
    b.environment.target.warp_size.into()
}

fn local_id(b: &mut Builder, axis: Axis) -> Value {
    id(b, Id::Local(axis))
}

/// The position in the launch, without its offset.
fn position(b: &mut Builder, axis: Axis) -> Value {
    let group = id(b, Id::Group(axis));
    let size = input(b, Input::GroupSize(axis));
    let local = local_id(b, axis);
    b.alu(AluOp::Mad, Type::U32, (group, size, local))
}

fn global_id(b: &mut Builder, axis: Axis) -> Value {
    let position = position(b, axis);
    let offset = input(b, Input::GlobalOffset(axis));
    b.binary(AluOp::Add, position, offset)
}

/// Numbers the points of a grid with x varying fastest.
pub fn linear(b: &mut Builder, [x, y, z]: [Value; 3], size: fn(Axis) -> Input) -> Value {
    let width = b.width(x);
    [(y, Axis::Y), (x, Axis::X)]
        .into_iter()
        .fold(z, |outer, (inner, axis)| {
            let size = input(b, size(axis));
            let size = b.resize(size, width, false);
            let ty = crate::ir::unsigned(width);
            let before = b.flagged(AluOp::Mul, ty, (outer, size), Flags::EXACT);
            b.flagged(AluOp::Add, ty, (before, inner), Flags::EXACT)
        })
}

fn global_linear_id(b: &mut Builder) -> Value {
    let position = Axis::ALL.map(|axis| {
        let position = position(b, axis);
        b.resize(position, Width::B64, false)
    });
    linear(b, position, Input::GlobalSize)
}

pub fn local_linear_id(b: &mut Builder) -> Value {
    let (warp, lane) = (id(b, Id::Warp), id(b, Id::Lane));
    b.alu(AluOp::Mad, Type::U32, (warp, warp_size(b), lane))
}

/// The work-items of a work-group.
pub fn items(b: &mut Builder, size: fn(Axis) -> Input) -> Value {
    let [x, y, z] = Axis::ALL.map(|axis| input(b, size(axis)));
    let plane = b.binary(AluOp::Mul, x, y);
    b.binary(AluOp::Mul, plane, z)
}

pub fn warps(b: &mut Builder, size: fn(Axis) -> Input) -> Value {
    let items = items(b, size);
    let rounded_up = b.binary(AluOp::Add, items, warp_size(b).saturating_sub(1));
    b.binary(AluOp::Div, rounded_up, warp_size(b))
}

pub fn sub_group_size(b: &mut Builder) -> Value {
    let items = items(b, Input::LocalSize);
    let warp = id(b, Id::Warp);
    let before = b.binary(AluOp::Mul, warp, warp_size(b));
    let left = b.binary(AluOp::Sub, items, before);
    b.binary(AluOp::Min, left, warp_size(b))
}
