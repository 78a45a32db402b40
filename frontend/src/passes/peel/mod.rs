//! Unrolls completely the loops whose trips are known and few.
//!
//! The trips are copied in front of the loop, each with its exits. Constant folding then removes
//! the tests and the loop, so a wrong count could cost time but not correctness.

mod trips;

use rustc_hash::FxHashMap;

use super::duplicate::{Duplicate, isolate, redirect};
use crate::ir::{Block, Dominators, Function, Object, Op, Unroll, Value};
use crate::limits::MAX_OPERATIONS;

/// The most instructions that an unrolled loop may have: by itself, if unrolling can take an array
/// out of private memory, and if the source asks for it. The first two are those of NVIDIA's
/// OpenCL compiler, from its PTX for loops of many sizes.
const LARGEST: u64 = 450;
const LARGEST_WITH_ARRAY: u64 = 2_250;
const LARGEST_ON_REQUEST: u64 = 200_000;

/// An inner loop whose trips are not known counts as if it had been unrolled so many times. That
/// is why nvcc keeps the matrix of a triangular nest in memory from about eight rows on.
const INNER_COPIES: u64 = 4;

/// How many offsets and casts are followed from an element to its array.
const DEEPEST_ELEMENT: usize = 8;

struct Candidate {
    /// In reverse postorder, those of inner loops included.
    blocks: Vec<Block>,
    /// Each block, with how many inner loops it is in.
    depths: FxHashMap<Block, u32>,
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
            blocks.extend(found.own_blocks.iter().map(|&block| (block, 0)));
            blocks.sort_by_key(|&(block, _)| cfg.position(block));
            let size: usize = blocks
                .iter()
                .map(|&(block, _)| function[block].body.len() + 1)
                .sum();
            let candidate = Candidate {
                depths: blocks.iter().copied().collect(),
                blocks: blocks.iter().map(|it| it.0).collect(),
                preheader,
                latch: found.latches[0],
            };
            let trips = candidate.trips_to_unroll(function, &dominators);
            match trips.filter(|trips| trips * size <= room) {
                Some(trips) => {
                    room -= trips * size;
                    chosen.push((candidate, trips));
                }
                None => {
                    let deeper = blocks.iter().map(|&(block, depth)| (block, depth + 1));
                    kept = Some(deeper.collect()).filter(|_| size < LARGEST_ON_REQUEST as usize)
                }
            }
        }
        if let Some(parent) = found.parent {
            inner[parent] = inner[parent]
                .take()
                .zip(kept)
                .map(|(all, own)| [all, own].concat());
        }
    }

    if chosen.is_empty() {
        return false;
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
            ..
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
    true
}

impl Candidate {
    fn contains(&self, block: Block) -> bool {
        self.depths.contains_key(&block)
    }

    fn trips_to_unroll(&self, function: &Function, dominators: &Dominators) -> Option<usize> {
        let within = |limit| self.trips(function, dominators, limit, 1);
        let mut values = self.blocks.iter().flat_map(|&block| &function[block].body);
        match function[self.latch].end.unroll {
            Unroll::Never => None,
            // The header runs once more than the body.
            Unroll::By(factor) => {
                within(LARGEST_ON_REQUEST).filter(|&it| it <= factor as usize + 1)
            }
            Unroll::Fully => within(LARGEST_ON_REQUEST),
            _ if values.any(|&value| indexes_array(function, value)) => {
                self.trips(function, dominators, LARGEST_WITH_ARRAY, INNER_COPIES)
            }
            Unroll::Automatic => within(LARGEST),
        }
    }
}

/// Whether a value is the address of an element of a private array, at an index that is not constant.
fn indexes_array(function: &Function, value: Value) -> bool {
    let outer = |&pointer: &Value| {
        let is_step = matches!(function[pointer].op, Op::Offset | Op::InSpace(_));
        is_step.then(|| function[pointer].args[0])
    };
    let mut pointers = std::iter::successors(Some(value), outer).take(DEEPEST_ELEMENT);
    function[value].op == Op::Offset
        && function.as_constant(function[value].args[1]).is_none()
        && pointers.any(|it| matches!(function[it].op, Op::Address(Object::Private(_))))
}
