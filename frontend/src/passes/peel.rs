//! Unrolls completely the loops whose trips are known and few.
//!
//! The trips are copied in front of the loop, each with its exits. Constant folding then removes
//! the tests and the loop, so a wrong count could cost time but not correctness.

use rustc_hash::FxHashMap;

use super::duplicate::{Duplicate, isolate, redirect};
use crate::ir::{Block, Dominators, Function, Object, Op, Unroll, Value};
use crate::limits::MAX_OPERATIONS;

/// The most nodes that an unrolled loop may have: by itself, if unrolling can take an array out of
/// private memory, and if the source asks for it.
const LARGEST: usize = 300;
const LARGEST_WITH_ARRAY: usize = 4_000;
const LARGEST_ON_REQUEST: usize = 100_000;

struct Candidate {
    /// In reverse postorder, those of inner loops included.
    blocks: Vec<Block>,
    preheader: Block,
    latch: Block,
}

/// Whether any loop changed.
pub fn peel_loops(function: &mut Function) -> bool {
    let (cfg, dominators, loops) = function.canonical_loops();
    let mut chosen = Vec::new();
    let mut room = MAX_OPERATIONS.saturating_sub(function.nodes.len());
    // The blocks of each loop's inner loops, unless one of those changes or is too large.
    let mut inner = vec![Some(Vec::new()); loops.all.len()];
    for (index, found) in loops.all.iter().enumerate() {
        let mut kept = None;
        if let (Some(mut blocks), Some(preheader)) =
            (inner[index].take(), found.preheader(function, &cfg))
        {
            blocks.extend(&found.own_blocks);
            blocks.sort_by_key(|&block| cfg.position(block));
            let size: usize = blocks
                .iter()
                .map(|&block| function[block].body.len() + 1)
                .sum();
            let candidate = Candidate {
                blocks,
                preheader,
                latch: found.latches[0],
            };
            let limit = candidate.size_limit(function, found.is_innermost).min(room);
            match candidate.trips(function, &dominators, limit / size) {
                Some(trips) => {
                    room -= trips * size;
                    chosen.push((candidate, trips));
                }
                None => kept = Some(candidate.blocks).filter(|_| size < LARGEST_WITH_ARRAY),
            }
        }
        if let Some(parent) = found.parent {
            inner[parent] = inner[parent]
                .take()
                .zip(kept)
                .map(|(all, own)| [all, own].concat());
        }
    }

    let regions: Vec<_> = chosen
        .iter()
        .map(|(candidate, _)| &candidate.blocks[..])
        .collect();
    isolate(function, &cfg, &regions);
    for (
        Candidate {
            blocks,
            preheader,
            latch,
        },
        trips,
    ) in &chosen
    {
        let mut before = *preheader;
        function[*latch].end.unroll = Unroll::Automatic;
        for _ in 0..*trips {
            let copy = Duplicate::new(function, blocks);
            redirect(function, before, blocks[0], copy.blocks[&blocks[0]]);
            before = copy.blocks[latch];
        }
        function[*latch].end.unroll = Unroll::Never;
    }
    !chosen.is_empty()
}

impl Candidate {
    fn size_limit(&self, function: &Function, is_innermost: bool) -> usize {
        let indexes_array = || {
            let nodes = self.blocks.iter().flat_map(|&block| &function[block].body);
            nodes.map(|&value| &function[value]).any(|node| {
                node.op == Op::Offset
                    && function.as_constant(node.args[1]).is_none()
                    && matches!(
                        function.as_place(node.args[0]),
                        Some((Object::Private(_), _))
                    )
            })
        };
        match function[self.latch].end.unroll {
            Unroll::Never | Unroll::By(_) => 0,
            Unroll::Fully => LARGEST_ON_REQUEST,
            Unroll::Automatic if indexes_array() => LARGEST_WITH_ARRAY,
            Unroll::Automatic if is_innermost => LARGEST,
            Unroll::Automatic => 0,
        }
    }

    /// Runs what is constant in the loop, and counts the trips until it exits.
    fn trips(&self, function: &Function, dominators: &Dominators, most: usize) -> Option<usize> {
        let header = self.blocks[0];
        let always = self
            .blocks
            .iter()
            .filter(|&&block| dominators.dominates(block, self.latch));
        let mut known = FxHashMap::<Value, u64>::default();
        let get = |known: &FxHashMap<_, _>, value| {
            function.as_constant(value).or(known.get(&value).copied())
        };
        let mut from = self.preheader;
        for trip in 1..=most {
            let edge = function[from]
                .end
                .edges
                .iter()
                .find(|edge| edge.to == header)?;
            let args = function[header].params.iter().zip(&edge.args);
            known = args
                .filter_map(|(&param, &arg)| Some((param, get(&known, arg)?)))
                .collect();
            let mut is_counted = false;
            for &block in always.clone() {
                for &value in &function[block].body {
                    let node = &function[value];
                    let [a, b, c] = [0, 1, 2]
                        .map(|n| node.args.get(n).map_or(Some(0), |&arg| get(&known, arg)));
                    if let (Op::Isa(op), Some(a), Some(b), Some(c)) = (node.op, a, b, c) {
                        known.extend(op.evaluate([a, b, c]).map(|bits| (value, bits)));
                    }
                }
                let end = &function[block].end;
                if let Some(holds) = end.condition.and_then(|condition| get(&known, condition)) {
                    if !self.blocks.contains(&end.edges[1 - holds as usize].to) {
                        return Some(trip);
                    }
                    is_counted = true;
                }
            }
            from = Some(self.latch).filter(|_| is_counted)?;
        }
        None
    }
}
