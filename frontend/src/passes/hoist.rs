//! Moves arithmetic that does not change in a loop to before it.

use warploom_isa::{self as isa, AluOp};

use crate::ir::{Function, Node, Op};

pub fn hoist_invariants(function: &mut Function) {
    let (cfg, dominators, loops) = function.canonical_loops();
    let mut homes = function.homes(&cfg);
    for found in &loops.all {
        let Some(preheader) = found.preheader(function, &cfg) else {
            continue;
        };
        for &block in &found.own_blocks {
            let always_runs = dominators.dominates(block, found.latches[0]);
            for value in std::mem::take(&mut function[block].body) {
                let node = &function[value];
                let may_move = match node.divides() {
                    true => block == found.header,
                    false => node.is_pure() && (always_runs || !is_costly(node)),
                };
                let is_invariant = || node.uses().all(|arg| !loops.contains(found, homes[arg]));
                homes[value] = if may_move && is_invariant() {
                    preheader
                } else {
                    block
                };
                function[homes[value]].body.push(value);
            }
        }
    }
}

/// Whether an operation is a long sequence on a GPU, which should not run without need.
pub fn is_costly(node: &Node) -> bool {
    matches!(
        node.op,
        Op::Isa(isa::Op::Math(..) | isa::Op::Alu(AluOp::Div | AluOp::Rem, _))
    )
}
