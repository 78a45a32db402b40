//! Copies regions of a function, for the passes that reshape loops.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Block, Cfg, Emit, Function, Slot, Value};

/// Routes through a slot each value that is defined in one of `regions` and used outside it. Each
/// copy of a region then sets the slot, and promotion joins them.
pub fn isolate(function: &mut Function, cfg: &Cfg, regions: &[&[Block]]) {
    let mut region_of = SecondaryMap::<Block, Option<usize>>::new();
    for (index, region) in regions.iter().enumerate() {
        region
            .iter()
            .for_each(|&block| region_of[block] = Some(index));
    }
    let homes = function.homes(cfg);
    let mut slots = FxHashMap::<Value, Slot>::default();
    let mut order = Vec::new();
    for &block in &cfg.order {
        let mut reads = FxHashMap::default();
        for value in function.uses_in(block).collect::<Vec<_>>() {
            let home = region_of[homes[value]];
            if home.is_some() && home != region_of[block] && !reads.contains_key(&value) {
                let slot = *slots.entry(value).or_insert_with(|| {
                    order.push(value);
                    function.slots.push(function[value].width)
                });
                reads.insert(value, function.append_to(block).get(slot));
            }
        }
        let data = &mut function.blocks[block];
        data.body.rotate_right(reads.len());
        let reroute = |value: &mut Value| *value = *reads.get(value).unwrap_or(value);
        data.body
            .iter()
            .for_each(|&user| function.nodes[user].uses_mut().for_each(reroute));
        data.end.uses_mut().for_each(reroute);
    }
    for value in order {
        function.append_to(homes[value]).set(slots[&value], value);
    }
}

/// A copy of a region. Edges to the region's first block still lead to the original.
#[derive(Default)]
pub struct Duplicate {
    pub blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl Duplicate {
    /// `region` is in reverse postorder.
    pub fn new(function: &mut Function, region: &[Block]) -> Self {
        let mut copy = Self::default();
        copy.blocks
            .extend(region.iter().map(|&block| (block, function.new_block())));
        for &block in region {
            let mut data = function[block].clone();
            for value in data.params.iter_mut().chain(&mut data.body) {
                let mut node = function[*value].clone();
                node.uses_mut().for_each(|arg| *arg = copy.value(*arg));
                let new = function.nodes.push(node);
                copy.values.insert(std::mem::replace(value, new), new);
            }
            data.end.uses_mut().for_each(|arg| *arg = copy.value(*arg));
            for edge in data
                .end
                .edges
                .iter_mut()
                .filter(|edge| edge.to != region[0])
            {
                edge.to = *copy.blocks.get(&edge.to).unwrap_or(&edge.to);
            }
            function[copy.blocks[&block]] = data;
        }
        copy
    }

    /// The copy of a value, or the value if it is from outside.
    pub fn value(&self, value: Value) -> Value {
        *self.values.get(&value).unwrap_or(&value)
    }
}

/// Leads the edges from `block` to `old` to `new` instead.
pub fn redirect(function: &mut Function, block: Block, old: Block, new: Block) {
    let edges = function[block].end.edges.iter_mut();
    edges
        .filter(|edge| edge.to == old)
        .for_each(|edge| edge.to = new);
}
