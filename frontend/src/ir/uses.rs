//! Where values are defined and used, and analyses that follow the uses.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Cfg, Function, Value};

impl Function {
    /// The nodes in the bodies of all reachable blocks, each after those that it uses.
    pub fn body<'a>(&'a self, cfg: &'a Cfg) -> impl Iterator<Item = Value> + 'a {
        let blocks = cfg.order.iter();
        blocks.flat_map(|&block| self[block].body.iter().copied())
    }

    /// Every value that a block reads, once for each use.
    pub fn uses_in(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        let body = self[block].body.iter();
        let uses = body.flat_map(|&value| self[value].uses());
        uses.chain(self[block].end.uses())
    }

    pub fn use_counts(&self, cfg: &Cfg) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.nodes.len());
        for value in cfg.order.iter().flat_map(|&block| self.uses_in(block)) {
            counts[value] += 1;
        }
        counts
    }

    /// The block that defines each value. Leaves count as the entry's.
    pub fn homes(&self, cfg: &Cfg) -> SecondaryMap<Value, Block> {
        let mut homes = SecondaryMap::with_capacity(self.nodes.len());
        for &block in &cfg.order {
            self[block].values().for_each(|value| homes[value] = block);
        }
        homes
    }

    /// For each block parameter, the values that the edges give it.
    pub fn incoming(&self, cfg: &Cfg) -> SecondaryMap<Value, Vec<Value>> {
        let mut incoming = SecondaryMap::<Value, Vec<Value>>::new();
        for edge in cfg.order.iter().flat_map(|&block| &self[block].end.edges) {
            for (&param, &arg) in self[edge.to].params.iter().zip(&edge.args) {
                incoming[param].push(arg);
            }
        }
        incoming
    }

    /// For each value, the nodes and block parameters that it feeds.
    pub fn users(&self, cfg: &Cfg) -> SecondaryMap<Value, SmallVec<[Value; 4]>> {
        let mut users = SecondaryMap::<Value, SmallVec<_>>::with_capacity(self.nodes.len());
        for value in self.body(cfg) {
            self[value].uses().for_each(|arg| users[arg].push(value));
        }
        for edge in cfg.order.iter().flat_map(|&block| &self[block].end.edges) {
            for (&param, &arg) in self[edge.to].params.iter().zip(&edge.args) {
                users[arg].push(param);
            }
        }
        users
    }

    /// Visits every value, and again whenever `update` says that one of its inputs has changed.
    /// `update` also gets what the edges give to a block parameter.
    pub fn propagate(&self, cfg: &Cfg, mut update: impl FnMut(Value, &[Value]) -> bool) {
        let (incoming, users) = (self.incoming(cfg), self.users(cfg));
        let values: Vec<_> = cfg
            .order
            .iter()
            .flat_map(|&block| self[block].values())
            .collect();
        let mut positions = SecondaryMap::with_capacity(self.nodes.len());
        values
            .iter()
            .enumerate()
            .for_each(|(position, &value)| positions[value] = position);
        // Earliest first, so that a parameter with many inputs waits for all of them.
        let mut again = BTreeSet::new();
        for reached in 0..values.len() {
            again.insert(reached);
            while let Some(value) = again.pop_first().map(|position| values[position]) {
                if update(value, &incoming[value]) {
                    let users = users[value].iter().map(|&user| positions[user]);
                    again.extend(users.filter(|&position| position <= reached));
                }
            }
        }
    }
}
