//! Unrolls counted loops by a factor, so that the loads of several trips can start together.
//!
//! A new loop does as many whole groups of trips as are certain, and the old one does the rest.

use warploom_isa::{self as isa, AluOp, Condition, Space, Type};

use super::duplicate::{Duplicate, isolate, redirect};
use super::hoist::is_costly;
use super::simplify::{inverse, mirror};
use crate::ir::{Block, Cursor, Edge, Emit, Function, Loop, Loops, Op, Unroll, Value, unsigned};
use crate::limits::MAX_OPERATIONS;

/// The most instructions of an unrolled loop, and what a long operation counts as.
const LARGEST: u64 = 200;
const COSTLY: u64 = 8;

/// The factor where the trips are not known.
const USUAL_FACTOR: u64 = 4;

/// An outermost loop this short that does little but load is first unrolled by the larger factor.
const STREAMING: u64 = 8;
const STREAMING_FACTOR: u64 = 16;

const LARGEST_REQUEST: u32 = 256;

/// A loop that goes on while `counter + ahead` compares with `bound`, and adds `step` each trip.
struct Counted {
    preheader: Block,
    latch: Block,
    /// The position of the counter among the header's parameters.
    counter: usize,
    ahead: u64,
    step: i64,
    condition: Condition,
    ty: Type,
}

/// Whether any loop changed.
pub fn unroll_loops(function: &mut Function) -> bool {
    let (cfg, _, loops) = function.canonical_loops();
    let homes = function.homes(&cfg);
    let mut chosen = Vec::new();
    for found in loops.all.iter().filter(|found| found.is_innermost) {
        let counted = found.preheader(function, &cfg).and_then(|preheader| {
            Counted::find(function, &loops, found, preheader, |value| {
                !loops.contains(found, homes[value])
            })
        });
        chosen.extend(counted.map(|(counted, bound)| (found, counted, bound)));
    }
    let mut plans = Vec::new();
    for (found, counted, bound) in chosen {
        let mut cursor = function.append_to(counted.preheader);
        let certain = counted.certain_trips(&mut cursor, bound);
        let factor = counted.factor(function, found, function.as_constant(certain));
        if factor > 1 && function.nodes.len() < MAX_OPERATIONS {
            let (end, goes_on) = counted.after_groups(
                &mut function.append_to(counted.preheader),
                certain,
                factor,
                bound,
            );
            plans.push((found, counted, factor, end, goes_on));
        }
    }
    let regions: Vec<_> = plans
        .iter()
        .map(|(found, ..)| &found.own_blocks[..])
        .collect();
    isolate(function, &cfg, &regions);
    for (found, counted, factor, end, goes_on) in &plans {
        counted.unroll(function, &found.own_blocks, *factor, *end, *goes_on);
    }
    !plans.is_empty()
}

impl Counted {
    /// The loop's shape and its bound.
    fn find(
        function: &Function,
        loops: &Loops,
        found: &Loop,
        preheader: Block,
        is_invariant: impl Fn(Value) -> bool,
    ) -> Option<(Self, Value)> {
        let latch = found.latches[0];
        let exits = |&block: &Block| {
            function[block]
                .end
                .successors()
                .any(|to| !loops.contains(found, to))
        };
        if !found.own_blocks.iter().copied().filter(exits).eq([latch]) {
            return None;
        }
        let end = &function[latch].end;
        let test = &function[end.condition?];
        let Op::Isa(isa::Op::Compare(mut condition, ty)) = test.op else {
            return None;
        };
        let (mut moving, mut bound) = (test.args[0], test.args[1]);
        if is_invariant(moving) {
            (moving, bound, condition) = (bound, moving, mirror(condition));
        }
        let back = end.edges.iter().position(|edge| edge.to == found.header)?;
        if back == 1 {
            condition = inverse(condition, ty);
        }
        let (base, ahead) = function
            .as_immediate_op(moving, AluOp::Add)
            .unwrap_or((moving, 0));
        let counter = function[found.header]
            .params
            .iter()
            .position(|&param| param == base)?;
        let (previous, step) = function.as_integer_op(end.edges[back].args[counter], AluOp::Add)?;
        let step = function.as_signed(step)?;
        let approaches = match condition {
            Condition::Lt | Condition::Le => step > 0,
            Condition::Gt | Condition::Ge => step < 0,
            _ => condition == Condition::Ne && step != 0,
        };
        let counted = Self {
            preheader,
            latch,
            counter,
            ahead,
            step,
            condition,
            ty,
        };
        (previous == base && approaches && ty.is_integer() && is_invariant(bound))
            .then_some((counted, bound))
    }

    fn start(&self, function: &Function) -> Value {
        function[self.preheader].end.edges[0].args[self.counter]
    }

    /// A number of trips that the loop is sure to make. It makes more only if its counter wraps.
    fn certain_trips(&self, c: &mut Cursor, bound: Value) -> Value {
        let (width, size) = (self.ty.width(), self.step.unsigned_abs());
        let first = c.binary(AluOp::Add, self.start(c.function), self.ahead);
        let (low, high) = if self.step > 0 {
            (first, bound)
        } else {
            (bound, first)
        };
        let mut distance = c.binary(AluOp::Sub, high, low);
        if matches!(self.condition, Condition::Lt | Condition::Gt) {
            distance = c.binary(AluOp::Sub, distance, 1);
        }
        let steps = c.binary(AluOp::Div, distance, size);
        if self.condition == Condition::Ne {
            return c.binary(AluOp::Add, steps, 1);
        }
        let (trips, repeats) = (
            c.binary(AluOp::Add, steps, 2),
            c.compare(self.condition, self.ty, first, bound),
        );
        c.select(width, repeats, trips, 1)
    }

    fn factor(&self, function: &Function, found: &Loop, trips: Option<u64>) -> u64 {
        let values = found
            .own_blocks
            .iter()
            .flat_map(|&block| &function[block].body);
        let nodes = values.clone().map(|&value| &function[value]);
        let size: u64 = values
            .map(|&value| cost(function, value))
            .sum::<u64>()
            .max(1);
        let loads = nodes
            .clone()
            .any(|node| matches!(node.op, Op::Isa(isa::Op::Load(a)) if a.space == Space::Global));
        let streams = found.depth == 1
            && size <= STREAMING
            && loads
            && !nodes.clone().any(|n| n.has_effect());
        // Lanes whose trips differ would meet a shuffle in different loops. At a barrier they agree.
        let waits = nodes
            .clone()
            .any(|node| node.op == Op::Isa(isa::Op::Barrier));
        let shuffles = nodes
            .clone()
            .any(|node| node.is_convergent() && node.op != Op::Isa(isa::Op::Barrier));
        let fitting = |most: u64| 1 << (LARGEST / size).clamp(1, most).ilog2();
        match (function[self.latch].end.unroll, trips) {
            (Unroll::Never, _) => 1,
            (_, None) if shuffles => 1,
            (Unroll::By(factor), _) => factor.min(LARGEST_REQUEST).into(),
            (_, None) if waits => 1,
            (_, Some(trips)) => {
                fitting(STREAMING_FACTOR).min(1 << (trips | 16).trailing_zeros().max(2))
            }
            _ if streams => STREAMING_FACTOR,
            _ => fitting(USUAL_FACTOR),
        }
    }

    /// The counter after all whole groups of trips, and whether the loop then goes on.
    fn after_groups(
        &self,
        c: &mut Cursor,
        trips: Value,
        factor: u64,
        bound: Value,
    ) -> (Value, Value) {
        let rest = c.binary(AluOp::Rem, trips, factor);
        let whole = match factor.is_power_of_two() {
            true => c.binary(AluOp::And, trips, !(factor - 1)),
            false => c.binary(AluOp::Sub, trips, rest),
        };
        let end = c.alu(
            AluOp::Mad,
            unsigned(self.ty.width()),
            (whole, self.step as u64, self.start(c.function)),
        );
        let last = c.binary(AluOp::Add, end, self.ahead.wrapping_sub(self.step as u64));
        (end, c.compare(self.condition, self.ty, last, bound))
    }

    fn unroll(
        &self,
        function: &mut Function,
        blocks: &[Block],
        factor: u64,
        end: Value,
        goes_on: Value,
    ) {
        let header = blocks[0];
        let hint = std::mem::replace(&mut function[self.latch].end.unroll, Unroll::Automatic);
        let copies: Vec<_> = (0..factor)
            .map(|_| Duplicate::new(function, blocks))
            .collect();
        let back_edge = |function: &Function, latch: Block| {
            function[latch]
                .end
                .edges
                .iter()
                .position(|edge| edge.to == header)
                .unwrap_or(0)
        };
        for pair in copies.windows(2) {
            let latch = pair[0].blocks[&self.latch];
            let args = function[latch].end.edges[back_edge(function, latch)]
                .args
                .clone();
            function[latch].end.jump(Edge {
                to: pair[1].blocks[&header],
                args,
            });
        }

        let (first, last) = (
            copies[0].blocks[&header],
            copies[copies.len() - 1].blocks[&self.latch],
        );
        let back = back_edge(function, last);
        let mut tail = function[last].end.clone();
        let again = Edge {
            to: first,
            args: tail.edges[back].args.clone(),
        };
        let repeats = function
            .append_to(last)
            .test(Condition::Ne, again.args[self.counter], end);
        tail.edges.swap(0, back);
        tail.edges[0].args[self.counter] = end;
        tail.condition = Some(goes_on);
        let after = function.new_block();
        function[after].end = tail;
        function[last].end.branch(repeats, again, after);
        function[last].end.unroll = Unroll::Never;

        let (entry, start) = (
            function[self.preheader].end.edges[0].clone(),
            self.start(function),
        );
        let has_groups = function
            .append_to(self.preheader)
            .test(Condition::Ne, start, end);
        redirect(function, self.preheader, header, first);
        let grouped = function[self.preheader].end.edges[0].clone();
        function[self.preheader]
            .end
            .branch(has_groups, grouped, entry);
        let cascades = hint == Unroll::Automatic && factor == STREAMING_FACTOR;
        function[self.latch].end.unroll = if cascades {
            Unroll::By(USUAL_FACTOR as u32)
        } else {
            Unroll::Never
        };
    }
}

/// About how many instructions a node becomes. Addresses become part of their accesses.
fn cost(function: &Function, value: Value) -> u64 {
    let node = &function[value];
    match node.op {
        _ if is_costly(node) => COSTLY,
        Op::Isa(isa::Op::Alu(_, Type::U64)) | Op::Part(_) => 0,
        _ => u64::from(
            function.as_extension(value).is_none() && function.as_low_half(value).is_none(),
        ),
    }
}
