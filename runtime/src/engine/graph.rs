//! Which commands wait for which.

use std::collections::{BTreeMap, HashMap};

/// One command's wait for another, by their event ids.
#[derive(Clone, Copy)]
pub struct Edge {
    pub on: u64,
    /// Whether a failure passes along the edge.
    pub needs_success: bool,
}

struct Blocked<T> {
    item: T,
    unmet: usize,
    doomed: bool,
}

/// Holds items until the events that they wait for have finished.
pub struct Graph<T> {
    /// For each unfinished event, the items that wait for it, and whether they need its success.
    dependants: HashMap<u64, Vec<(u64, bool)>>,
    blocked: HashMap<u64, Blocked<T>>,
    ready: BTreeMap<u64, Blocked<T>>,
}

impl<T> Graph<T> {
    pub fn new() -> Self {
        Self {
            dependants: HashMap::new(),
            blocked: HashMap::new(),
            ready: BTreeMap::new(),
        }
    }

    /// Adds an event that others can wait for.
    pub fn expect(&mut self, id: u64) {
        self.dependants.insert(id, Vec::new());
    }

    pub fn is_unfinished(&self, id: u64) -> bool {
        self.dependants.contains_key(&id)
    }

    /// Adds an item. Edges to events that have finished are ignored; `doomed` says that one failed.
    pub fn insert(
        &mut self,
        id: u64,
        item: T,
        edges: impl IntoIterator<Item = Edge>,
        doomed: bool,
    ) {
        let mut unmet = 0;
        for edge in edges {
            if let Some(dependants) = self.dependants.get_mut(&edge.on) {
                dependants.push((id, edge.needs_success));
                unmet += 1;
            }
        }
        self.expect(id);
        let blocked = Blocked {
            item,
            unmet,
            doomed,
        };
        if unmet == 0 {
            self.ready.insert(id, blocked);
        } else {
            self.blocked.insert(id, blocked);
        }
    }

    pub fn finish(&mut self, id: u64, failed: bool) {
        for (dependant, needs_success) in self.dependants.remove(&id).unwrap_or_default() {
            let Some(blocked) = self.blocked.get_mut(&dependant) else {
                continue;
            };
            blocked.doomed |= failed && needs_success;
            blocked.unmet -= 1;
            if blocked.unmet == 0 {
                self.ready.extend(self.blocked.remove_entry(&dependant));
            }
        }
    }

    /// The oldest item that waits no more, and whether something that it needed has failed.
    pub fn pop_ready(&mut self) -> Option<(T, bool)> {
        let (_, Blocked { item, doomed, .. }) = self.ready.pop_first()?;
        Some((item, doomed))
    }
}
