//! The blocks of the final code, and their order.

use std::cmp::Reverse;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;
use warploom_isa::{BlockId, Inst, Op};

use super::Code;
use crate::ir::{Block, Cfg, Dominators, Function, Loops};

/// Gives each exit, and each branch's arguments, a block of their own. The order of the result is
/// the layout: a loop's blocks come before what follows the loop.
pub fn prepare(function: &mut Function) -> Cfg {
    for block in Cfg::new(function).order.into_iter().rev() {
        let is_branch = function[block].end.condition.is_some();
        for index in 0..function[block].end.edges.len() {
            let edge = function[block].end.edges[index].clone();
            let exits = function[edge.to].body.is_empty() && function[edge.to].end.edges.is_empty();
            if exits && !is_branch {
                function[block].end.edges.clear();
            } else if is_branch && (exits || !edge.args.is_empty()) {
                let own = function.new_block();
                function[own].end.location = function[block].end.location;
                function[block].end.edges[index] = own.into();
                if !exits {
                    function[own].end.jump(edge);
                }
            }
        }
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    Cfg::of_graph(function.entry(), |block| {
        let mut successors: SmallVec<[Block; 4]> = function[block].end.successors().collect();
        let only_exits =
            |to: Block| function[to].body.is_empty() && function[to].end.edges.is_empty();
        successors.sort_by_key(|&to| (Reverse(loops.depth(to)), only_exits(to)));
        successors
    })
}

/// Drops the blocks that only jump, which is most of those made for arguments.
pub fn remove_empty_blocks(code: &mut Code) {
    let mut targets = SecondaryMap::<BlockId, Option<BlockId>>::new();
    for (block, insts) in code.blocks.iter().skip(1).rev() {
        if let [
            Inst {
                op: Op::Jump(to), ..
            },
        ] = insts[..]
        {
            let to = targets[to].unwrap_or(to);
            // A jump backwards to another such block may close an endless loop.
            targets[block] = Some(to).filter(|&to| to > block || code.blocks[to].len() > 1);
        }
    }
    let mut kept = PrimaryMap::<BlockId, Vec<Inst>>::new();
    let mut renamed = SecondaryMap::<BlockId, Option<BlockId>>::new();
    for (block, insts) in std::mem::take(&mut code.blocks) {
        if targets[block].is_none() {
            renamed[block] = Some(kept.push(insts));
        }
    }
    let rename =
        |block: &mut BlockId| *block = renamed[targets[*block].unwrap_or(*block)].unwrap_or(*block);
    for inst in kept.values_mut().filter_map(|insts| insts.last_mut()) {
        match &mut inst.op {
            Op::Jump(to) => rename(to),
            Op::Branch {
                taken,
                otherwise,
                reconverge,
            } => {
                [taken, otherwise]
                    .into_iter()
                    .chain(reconverge)
                    .for_each(rename);
            }
            _ => {}
        }
    }
    code.blocks = kept;
}
