//! Changing a function in one sweep, without lists of uses to keep up to date.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use warploom_isa::Location;

use super::{Block, Cfg, Emit, Function, Node, Value};

/// Values that stand for others.
#[derive(Default)]
pub struct Replacements {
    by: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.by[old] = new.into();
            self.any = true;
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.by[value].expand() {
            value = next;
        }
        value
    }

    pub fn update<'a>(&self, uses: impl Iterator<Item = &'a mut Value>) {
        uses.for_each(|value| *value = self.resolve(*value));
    }

    /// Replaces every use in these blocks.
    pub fn apply(&self, function: &mut Function, blocks: &[Block]) {
        if !self.any {
            return;
        }
        for &block in blocks {
            let block = &mut function.blocks[block];
            for &value in &block.body {
                self.update(function.nodes[value].uses_mut());
            }
            self.update(block.end.uses_mut());
        }
    }
}

/// Appends nodes to a block.
pub struct Cursor<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub location: Option<Location>,
}

impl Emit for Cursor<'_> {
    fn function(&mut self) -> &mut Function {
        self.function
    }

    fn emit(&mut self, mut node: Node) -> Value {
        self.function.fold(&node).unwrap_or_else(|| {
            node.location = node.location.or(self.location);
            let value = self.function.nodes.push(node);
            self.function[self.block].body.push(value);
            value
        })
    }
}

/// What becomes of a node.
pub enum Edit {
    Keep,
    Remove,
    Replace(Value),
}

impl From<Option<Value>> for Edit {
    fn from(replacement: Option<Value>) -> Self {
        replacement.map_or(Self::Keep, Self::Replace)
    }
}

impl Function {
    /// A cursor at the end of a block.
    pub fn append_to(&mut self, block: Block) -> Cursor<'_> {
        Cursor {
            location: self[block].end.location,
            function: self,
            block,
        }
    }

    /// Emits nodes at the very start of the function.
    pub fn prepend(&mut self, emit: impl FnOnce(&mut Cursor)) {
        let entry = self.entry();
        let rest = std::mem::take(&mut self[entry].body);
        emit(&mut self.append_to(entry));
        self[entry].body.extend(rest);
    }

    /// Visits each node after those that it uses. What `visit` emits goes before the node.
    pub fn edit(&mut self, cfg: &Cfg, visit: impl FnMut(&mut Cursor, Value) -> Edit) {
        self.edit_blocks(&cfg.order, visit);
    }

    /// The same for some blocks, which must hold every use of the nodes that are replaced.
    pub fn edit_blocks(
        &mut self,
        blocks: &[Block],
        mut visit: impl FnMut(&mut Cursor, Value) -> Edit,
    ) {
        let mut replacements = Replacements::default();
        for &block in blocks {
            for value in std::mem::take(&mut self[block].body) {
                replacements.update(self[value].uses_mut());
                let location = self[value].location;
                let function = &mut *self;
                let mut cursor = Cursor {
                    function,
                    block,
                    location,
                };
                match visit(&mut cursor, value) {
                    Edit::Keep => self[block].body.push(value),
                    Edit::Remove => {}
                    Edit::Replace(new) => replacements.insert(value, new),
                }
            }
        }
        replacements.apply(self, blocks);
    }

    /// Drops the block parameters that `keep` refuses, and their arguments.
    pub fn retain_params(&mut self, cfg: &Cfg, keep: impl Fn(Value) -> bool) {
        for &block in &cfg.order {
            let mut end = std::mem::take(&mut self[block].end);
            for edge in &mut end.edges {
                let mut params = self[edge.to].params.iter();
                edge.args
                    .retain(|_| params.next().is_some_and(|&p| keep(p)));
            }
            self[block].end = end;
        }
        for &block in &cfg.order {
            self[block].params.retain(|&param| keep(param));
        }
    }
}
