//! Gives the lanes that belong together at a barrier or a sub-group operation a place to meet.
//!
//! In `if (a || b) vote();` the lanes of both tests must meet before the vote, and meet all the
//! others behind it. But a branch has one join, its post-dominator. So the ways to the vote and the
//! ways round it are led through a new block, where the lanes meet and then part again.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use warploom_isa::{Class, Width};

use super::reconverge::{Joins, find_joins};
use super::shape;
use super::uniformity::Uniformity;
use crate::ir::{Block, Cfg, Dominators, Edge, Function, Loops};
use crate::passes::restore_dominance;

/// A round takes only regions that do not overlap, so this is how deep they may nest.
const MAX_ROUNDS: usize = 64;

/// Takes and gives the layout of [`shape::prepare`].
pub fn add_meetings(function: &mut Function, mut cfg: Cfg) -> Cfg {
    if !has_convergent(function, &cfg.order) {
        return cfg;
    }
    for _ in 0..MAX_ROUNDS {
        let mut taken = BTreeSet::new();
        for (branch, merge, join) in detours(function, &cfg) {
            let region = reach(function, branch, &[Some(merge), join]);
            if region.is_disjoint(&taken) {
                let join = join.unwrap_or_else(|| common_exit(function, &region));
                funnel(function, &region, [merge, join]);
                taken.extend(region);
            }
        }
        if taken.is_empty() {
            break;
        }
        restore_dominance(function);
        cfg = shape::prepare(function);
    }
    cfg
}

fn has_convergent<'a>(function: &Function, blocks: impl IntoIterator<Item = &'a Block>) -> bool {
    let mut values = blocks.into_iter().flat_map(|&block| &function[block].body);
    values.any(|&value| function[value].is_convergent())
}

/// Each divergent branch whose lanes must meet before its join, with where, and that join.
fn detours(function: &Function, cfg: &Cfg) -> Vec<(Block, Block, Option<Block>)> {
    let dominators = Dominators::new(cfg);
    let joins = find_joins(function, cfg, &dominators);
    let uniformity = Uniformity::new(function, cfg, &dominators, &joins);
    let loops = Loops::new(cfg, &dominators);
    let detour = |&branch: &Block| {
        let condition = function[branch].end.condition?;
        let diverges = joins[branch].merges && uniformity.class(condition) == Class::Lane;
        let join = diverges.then(|| join_in_step(function, &loops, &joins, branch))?;
        let merges = merges(function, branch, join);
        let leads_to_convergent =
            |&merge: &Block| has_convergent(function, &reach(function, merge, &[join]));
        if !merges.iter().any(leads_to_convergent) {
            return None;
        }
        // The last goes first, and later rounds see the others. A loop's header follows its
        // latches.
        let rank = |&merge: &Block| {
            let with_predecessors = cfg.predecessors[merge].iter().chain([&merge]);
            with_predecessors.map(|&block| cfg.position(block)).max()
        };
        Some((branch, merges.into_iter().max_by_key(rank)?, join))
    };
    cfg.order.iter().filter_map(detour).collect()
}

/// A branch's first post-dominator that lanes cannot reach in different turns of a loop around it.
fn join_in_step(function: &Function, loops: &Loops, joins: &Joins, branch: Block) -> Option<Block> {
    let post_dominators = std::iter::successors(joins[branch].block, |&block| joins[block].block);
    post_dominators.take(function.blocks.len()).find(|&join| {
        let before = reach(function, branch, &[Some(join)]);
        let shared = loops
            .around(branch)
            .filter(|own| own.header != join && loops.contains(own, join));
        let mut latches = shared.flat_map(|own| &own.latches);
        !latches.any(|latch| before.contains(latch))
    })
}

/// The blocks before `join` at which a way from each side of a branch can first come together.
/// Lanes that leave a loop in different turns come together as they leave.
fn merges(function: &Function, branch: Block, join: Option<Block>) -> Vec<Block> {
    let root = Block::new(function.blocks.len());
    let region = Cfg::of_graph(root, |block| {
        let from = if block == root { branch } else { block };
        let successors = function[from].end.successors();
        successors.filter(|&to| Some(to) != join).collect()
    });
    let dominators = Dominators::new(&region);
    let is_merge = |&block: &Block| {
        let is_from_elsewhere = |&from: &Block| from != root && !dominators.dominates(block, from);
        dominators.parent(block) == Some(root)
            && region.predecessors[block].iter().any(is_from_elsewhere)
    };
    region.order.iter().copied().filter(is_merge).collect()
}

/// A block, and what it leads to before any of `ends`.
fn reach(function: &Function, start: Block, ends: &[Option<Block>]) -> BTreeSet<Block> {
    let (mut region, mut pending) = (BTreeSet::from([start]), vec![start]);
    while let Some(block) = pending.pop() {
        let successors = function[block].end.successors();
        pending.extend(successors.filter(|&to| !ends.contains(&Some(to)) && region.insert(to)));
    }
    region
}

/// Makes the blocks that exit jump to a new one that does.
fn common_exit(function: &mut Function, region: &BTreeSet<Block>) -> Block {
    let exit = function.new_block();
    for &block in region {
        if function[block].end.edges.is_empty() {
            function[block].end.jump(exit);
        }
    }
    exit
}

/// Leads the edges from `region` to either of `ends` through one block, which is told where to go
/// on.
fn funnel(function: &mut Function, region: &BTreeSet<Block>, ends: [Block; 2]) {
    let meeting = function.new_block();
    let is_for_first = function.new_param(meeting, Width::Pred);
    let onward = ends.map(|to| {
        let params = function[to].params.clone().into_iter();
        let args = params.map(|param| function.new_param(meeting, function[param].width));
        let args = args.collect();
        Edge { to, args }
    });
    for &block in region {
        let mut end = std::mem::take(&mut function[block].end);
        for edge in end.edges.iter_mut().filter(|edge| ends.contains(&edge.to)) {
            let mut args = vec![function.constant(Width::Pred, u64::from(edge.to == ends[0]))];
            for way in &onward {
                if way.to == edge.to {
                    args.append(&mut edge.args);
                } else {
                    let unused = way.args.iter();
                    args.extend(unused.map(|&arg| function.constant(function[arg].width, 0)));
                }
            }
            *edge = Edge { to: meeting, args };
            function[meeting].end.location = end.location;
        }
        function[block].end = end;
    }
    let [first, second] = onward;
    function[meeting].end.branch(is_for_first, first, second);
}
