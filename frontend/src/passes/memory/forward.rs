//! Removes a load whose value every path has already loaded or stored, a store of what is there
//! already, and a store that its block overwrites unread, or makes to private memory and then exits.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warploom_isa::Kernel;

use super::{Cell, Exposed, Writes};
use crate::ir::{Block, Cfg, Dominators, Function, Loops, Node, Replacements, Value};

/// How many cells are remembered at a time.
const REMEMBERED: usize = 64;

#[derive(Clone)]
struct Known {
    cell: Cell,
    /// What a load of it would give.
    value: Option<Value>,
    /// The block's store to it, if nothing can have seen that yet.
    unseen: Option<Value>,
}

struct Forwarder<'a> {
    kernel: &'a Kernel,
    known: Vec<Known>,
    replacements: Replacements,
    is_needless: SecondaryMap<Value, bool>,
}

pub fn forward_loads(function: &mut Function, kernel: &Kernel) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let headers = loops.all.iter().map(|found| found.header);
    let writes: FxHashMap<_, _> = headers.zip(Writes::of_loops(function, &loops)).collect();
    let mut forwarder = Forwarder {
        kernel,
        known: Vec::new(),
        replacements: Replacements::default(),
        is_needless: SecondaryMap::new(),
    };
    // A block that is still to come, on a cycle with several entries, contributes nothing.
    let mut at_end = SecondaryMap::<Block, Vec<Known>>::new();
    for &block in &cfg.order {
        let entries = cfg.predecessors[block].iter();
        let entries = entries.filter(|&&from| !dominators.dominates(block, from));
        forwarder.known = common(entries.map(|&from| &at_end[from][..]));
        if let Some(writes) = writes.get(&block) {
            forwarder
                .known
                .retain(|old| !writes.may_change(kernel, &old.cell));
        }
        let mut body = std::mem::take(&mut function[block].body);
        for &value in &body {
            forwarder.replacements.update(function[value].uses_mut());
            forwarder.visit(value, &function[value]);
        }
        if function[block].end.edges.is_empty() {
            let private = forwarder.known.iter();
            let private = private.filter(|it| it.cell.is_in_private_variable(function, kernel));
            for store in private.filter_map(|it| it.unseen) {
                forwarder.is_needless[store] = true;
            }
        }
        body.retain(|&value| !forwarder.is_needless[value]);
        function[block].body = body;
        forwarder.known.iter_mut().for_each(|old| old.unseen = None);
        at_end[block] = std::mem::take(&mut forwarder.known);
    }
    forwarder.replacements.apply(function, &cfg.order);
}

/// What every one of the ways into a block knows.
fn common<'a>(mut ways: impl Iterator<Item = &'a [Known]>) -> Vec<Known> {
    let mut known = ways.next().unwrap_or_default().to_vec();
    for way in ways {
        known.retain(|own| {
            way.iter()
                .any(|it| it.value == own.value && it.cell.is(&own.cell))
        });
    }
    known
}

impl Forwarder<'_> {
    fn visit(&mut self, value: Value, node: &Node) {
        if let Some(cell) = Cell::loaded_by(node) {
            self.load(value, cell);
        } else if let Some(cell) = Cell::stored_by(node) {
            self.store(value, cell, node.args[2]);
        } else if node.has_effect() {
            let exposed = Exposed::by(node);
            self.known.retain(|old| !exposed.includes(&old.cell));
        }
    }

    fn find(&self, cell: &Cell) -> Option<&Known> {
        self.known.iter().rfind(|old| old.cell.is(cell))
    }

    fn load(&mut self, load: Value, cell: Cell) {
        if let Some(value) = self.find(&cell).and_then(|old| old.value) {
            self.replacements.insert(load, value);
            self.is_needless[load] = true;
            return;
        }
        for old in &mut self.known {
            old.unseen
                .take_if(|_| old.cell.may_overlap(self.kernel, &cell));
        }
        self.remember(cell, Some(load), None);
    }

    fn store(&mut self, store: Value, cell: Cell, stored: Value) {
        if let Some(&Known { value, unseen, .. }) = self.find(&cell) {
            // To set one element of a vector, clang reads and writes them all.
            if value == Some(stored) {
                self.is_needless[store] = true;
                return;
            }
            unseen
                .into_iter()
                .for_each(|old| self.is_needless[old] = true);
        }
        self.known
            .retain(|old| !old.cell.may_overlap(self.kernel, &cell));
        self.remember(cell, cell.fills_register().then_some(stored), Some(store));
    }

    fn remember(&mut self, cell: Cell, value: Option<Value>, unseen: Option<Value>) {
        self.known
            .drain(..self.known.len().saturating_sub(REMEMBERED));
        self.known.push(Known {
            cell,
            value,
            unseen,
        });
    }
}
