//! Pipes. clang passes a packet's size and alignment as the last two arguments.

use warploom_isa::{self as isa, Condition, NO_RESERVATION, PipeOp, Scope, Width};

use super::sub_group::{first_lane, is_first_lane, shuffle};
use super::work_group::{barrier, broadcast};
use super::work_item::local_linear_id;
use super::{Call, Expansion, done, look_up};
use crate::build::{Builder, Outcome, Scalar, Ty, Typed};
use crate::ir::{Emit, Value};

/// The names after `__`, `__work_group_` or `__sub_group_`.
const OPERATIONS: &[(&str, PipeOp)] = &[
    ("commit_read_pipe", PipeOp::CommitRead),
    ("commit_write_pipe", PipeOp::CommitWrite),
    ("get_pipe_max_packets_ro", PipeOp::Capacity),
    ("get_pipe_max_packets_wo", PipeOp::Capacity),
    ("get_pipe_num_packets_ro", PipeOp::Count),
    ("get_pipe_num_packets_wo", PipeOp::Count),
    ("read_pipe_2", PipeOp::Read),
    ("read_pipe_4", PipeOp::ReadReserved),
    ("reserve_read_pipe", PipeOp::ReserveRead),
    ("reserve_write_pipe", PipeOp::ReserveWrite),
    ("write_pipe_2", PipeOp::Write),
    ("write_pipe_4", PipeOp::WriteReserved),
];

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    if call.name == "is_valid_reserve_id" {
        let is_valid = b.test(Condition::Ne, call.value(0)?, NO_RESERVATION);
        return call.answer(b, is_valid);
    }
    let Some(name) = call.name.strip_prefix("__") else {
        return Ok(None);
    };
    let (group, name) = name.split_once("_group_").unwrap_or(("", name));
    let Some(op) = look_up(OPERATIONS, name) else {
        return Ok(None);
    };
    let commits = matches!(call.result, Ty::Void);
    let result = match group {
        "work" => for_work_group(b, call, op, commits)?,
        "sub" => for_sub_group(b, call, op, commits)?,
        _ => perform(b, call, op)?,
    };
    if commits {
        done()
    } else {
        call.answer(b, result)
    }
}

fn perform(b: &mut Builder, call: &Call, op: PipeOp) -> Outcome<Value> {
    let widths = isa::Op::Pipe(op, 0).signature().srcs;
    let size = b.function.as_constant(call.value(widths.len())?);
    let size = size.ok_or("the size of a pipe's packets is not constant")?;
    let args = widths.iter().zip(call.args);
    let args = args.map(|(&width, arg)| Ok(b.resize(arg.value()?, width, false)));
    let args: Vec<_> = args.collect::<Outcome<_>>()?;
    Ok(b.isa(isa::Op::Pipe(op, size as u32), &args[..]))
}

/// The first work-item acts for all: it hands its reservation on, or commits once they are done.
fn for_work_group(b: &mut Builder, call: &Call, op: PipeOp, commits: bool) -> Outcome<Value> {
    let own = local_linear_id(b);
    let leads = b.test(Condition::Eq, own, 0);
    if !commits {
        return broadcast(b, leads, Scalar::HANDLE, |b| perform(b, call, op));
    }
    barrier(b);
    b.when(leads, |b| perform(b, call, op).map(drop))?;
    barrier(b);
    Ok(leads)
}

fn for_sub_group(b: &mut Builder, call: &Call, op: PipeOp, commits: bool) -> Outcome<Value> {
    b.isa(isa::Op::Fence(Scope::Warp), ());
    let none = b.constant(Width::B64, NO_RESERVATION);
    let reservation = b.variable(none);
    let leads = is_first_lane(b);
    b.when(leads, |b| {
        let result = perform(b, call, op)?;
        if !commits {
            b.set(reservation, result);
        }
        Ok(())
    })?;
    let reservation = b.get(reservation);
    let leader = first_lane(b);
    shuffle(b, &Typed::scalar(Scalar::HANDLE, reservation), leader)?.value()
}
