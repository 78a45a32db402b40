//! Removes a load whose value the block has just loaded or stored, and a store of what is there
//! already.

use warploom_isa::{self as isa, Access, Kernel};

use crate::alias::may_overlap;
use crate::ir::{Block, Cfg, Edit, Function, Op, Value};

/// How many values of memory are remembered at a time.
const REMEMBERED: usize = 64;

struct Known {
    access: Access,
    /// The base and the index.
    operands: [Value; 2],
    value: Value,
}

/// It runs before predication, so no access has a guard.
pub fn forward_loads(function: &mut Function, kernel: &Kernel) {
    let mut known = Vec::<Known>::new();
    let mut block = Block::default();
    function.edit(&Cfg::new(function), |cursor, value| {
        let node = &cursor.function[value];
        let is_plain = node.access().is_some_and(|access| !access.volatile);
        if std::mem::replace(&mut block, cursor.block) != cursor.block
            || node.has_effect() && !is_plain
        {
            known.clear();
        }
        let Some(&access) = node.access().filter(|_| is_plain) else {
            return Edit::Keep;
        };
        let operands = [node.args[0], node.args[1]];
        let stored = node.args.get(2).copied();
        let is_atomic = matches!(node.op, Op::Isa(isa::Op::Atomic(..)));
        let place = |a: &Access| (a.space, a.offset, a.scale, a.signed_index, a.bytes());
        let mut same = known
            .iter()
            .filter(|old| old.operands == operands && place(&old.access) == place(&access));
        match (stored, same.next()) {
            (None, Some(old)) => return Edit::Replace(old.value),
            (None, None) => {}
            // To set one element of a vector, clang reads and writes them all.
            (Some(stored), Some(old)) if stored == old.value && !is_atomic => return Edit::Remove,
            _ => known
                .retain(|old| !may_overlap(kernel, &old.access, &access, old.operands == operands)),
        }
        // A narrow store ignores bits that a load would give as zeros.
        if stored.is_none() || access.bytes() >= 4 && !is_atomic {
            known.drain(..known.len().saturating_sub(REMEMBERED));
            known.push(Known {
                access,
                operands,
                value: stored.unwrap_or(value),
            });
        }
        Edit::Keep
    });
}
