//! Skips empty blocks, and joins a block to the only one before it.

use crate::ir::{Block, Cfg, Function, Replacements, Unroll};

pub fn straighten(function: &mut Function) {
    let cfg = Cfg::new(function);
    for &block in cfg.order.iter().rev() {
        skip_empty_targets(function, block);
    }

    let cfg = Cfg::new(function);
    let mut replacements = Replacements::default();
    for &block in &cfg.order {
        while let [edge] = &function[block].end.edges[..]
            && cfg.predecessors[edge.to].len() == 1
        {
            absorb_target(function, block, &mut replacements);
        }
    }
    replacements.apply(function, &cfg.order);
}

fn skip_empty_targets(function: &mut Function, block: Block) {
    for index in 0..function[block].end.edges.len() {
        let target = function[block].end.edges[index].to;
        let data = &function[target];
        if let [next] = &data.end.edges[..]
            && data.values().next().is_none()
            && next.to != target
        {
            let (next, unroll) = (next.clone(), data.end.unroll);
            let end = &mut function[block].end;
            end.edges[index] = next;
            if unroll != Unroll::Automatic {
                end.unroll = unroll;
            }
        }
    }
    let end = &mut function[block].end;
    if let [taken, other] = &end.edges[..]
        && taken == other
    {
        end.jump(taken.clone());
    }
}

/// Appends to a block the one that it jumps to, which nothing else leads to.
pub fn absorb_target(function: &mut Function, block: Block, replacements: &mut Replacements) {
    let edge = function[block].end.edges.remove(0);
    let mut target = std::mem::take(&mut function[edge.to]);
    for (param, arg) in target.params.into_iter().zip(edge.args) {
        replacements.insert(param, arg);
    }
    let data = &mut function[block];
    target.end.location = target.end.location.or(data.end.location);
    data.body.extend(target.body);
    data.end = target.end;
}
