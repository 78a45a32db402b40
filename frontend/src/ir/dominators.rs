//! The dominator tree, by the algorithm of Cooper, Harvey and Kennedy.

use cranelift_entity::SecondaryMap;

use super::{Block, Cfg};

pub struct Dominators {
    /// Each block before those that it dominates, and siblings in reverse postorder.
    pub preorder: Vec<Block>,
    parent: SecondaryMap<Block, Option<Block>>,
    /// The start and length of each block's subtree in `preorder`.
    subtree: SecondaryMap<Block, (usize, usize)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let parent = immediate_dominators(cfg);
        let mut subtree = SecondaryMap::with_default((0, 0));
        for &block in cfg.order.iter().rev() {
            subtree[block].1 += 1;
            if let Some(parent) = parent[block] {
                subtree[parent].1 += subtree[block].1;
            }
        }
        let mut preorder = cfg.order.clone();
        let mut next_child = SecondaryMap::<Block, usize>::new();
        for &block in &cfg.order {
            if let Some(parent) = parent[block] {
                subtree[block].0 = next_child[parent];
                next_child[parent] += subtree[block].1;
            }
            next_child[block] = subtree[block].0 + 1;
            preorder[subtree[block].0] = block;
        }
        Self {
            preorder,
            parent,
            subtree,
        }
    }

    /// The nearest other block that dominates `block`.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// Whether every path to `block` passes `by`. A block dominates itself.
    pub fn dominates(&self, by: Block, block: Block) -> bool {
        let (start, length) = self.subtree[by];
        (start..start + length).contains(&self.subtree[block].0)
    }

    /// For each block, the joins where its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<Block, Vec<Block>> {
        let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
        for &join in &cfg.order {
            for &from in &cfg.predecessors[join] {
                let mut next = Some(from);
                while let Some(block) = next
                    && next != self.parent[join]
                    && frontiers[block].last() != Some(&join)
                {
                    frontiers[block].push(join);
                    next = self.parent[block];
                }
            }
        }
        frontiers
    }
}

fn immediate_dominators(cfg: &Cfg) -> SecondaryMap<Block, Option<Block>> {
    let mut parent = SecondaryMap::<Block, Option<Block>>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order[1..] {
            let meet = |mut a: Block, mut b: Block| {
                while a != b {
                    let a_is_later = cfg.position(a) > cfg.position(b);
                    let later = if a_is_later { &mut a } else { &mut b };
                    *later = parent[*later].unwrap_or(cfg.order[0]);
                }
                a
            };
            // Latest first, so that a ladder of early exits is climbed once.
            let sources = cfg.predecessors[block].iter().rev().copied();
            let known = sources.filter(|&from| from == cfg.order[0] || parent[from].is_some());
            let found = known.reduce(meet);
            changed |= std::mem::replace(&mut parent[block], found) != found;
        }
    }
    parent
}
