//! The control-flow graph.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Function};

const UNREACHED: u32 = u32::MAX;

/// The blocks that a root reaches, and the edges between them.
pub struct Cfg {
    /// In reverse postorder: only the edges that close cycles lead backwards.
    pub order: Vec<Block>,
    /// One entry for each edge, in that order.
    pub predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    position: SecondaryMap<Block, u32>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        Self::of_graph(function.entry(), |block| {
            function[block].end.successors().collect()
        })
    }

    /// Where there is a choice, a block's first successor comes first in the order.
    pub fn of_graph(root: Block, successors: impl Fn(Block) -> SmallVec<[Block; 4]>) -> Self {
        let mut position = SecondaryMap::with_default(UNREACHED);
        let mut order = Vec::new();
        let mut stack = vec![(root, successors(root))];
        position[root] = 0;
        while let Some((block, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if position[next] == UNREACHED => {
                    position[next] = 0;
                    stack.push((next, successors(next)));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        let mut predecessors = SecondaryMap::<Block, SmallVec<_>>::new();
        for (index, &block) in (0..).zip(&order) {
            position[block] = index;
            for next in successors(block) {
                predecessors[next].push(block);
            }
        }
        Self {
            order,
            predecessors,
            position,
        }
    }

    /// Where a block is in [`Self::order`].
    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    /// Which blocks lie, in the order, within the span of an edge that leads backwards. Every block
    /// on a cycle does, whether or not the cycle has a single entry.
    pub fn may_repeat(&self) -> SecondaryMap<Block, bool> {
        let mut repeats = SecondaryMap::new();
        let mut until = None;
        for &block in &self.order {
            let latest = self.predecessors[block].last();
            until = until.max(latest.map(|&from| self.position(from)));
            repeats[block] = until >= Some(self.position(block));
        }
        repeats
    }
}
