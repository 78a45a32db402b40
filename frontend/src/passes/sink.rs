//! Delays the next value of a loop's variable until the old one has been read for the last time.
//! The two can then share a register, and the trip needs no move.

use rustc_hash::FxHashMap;

use crate::ir::{Cfg, Function, Value};

pub fn sink_updates(function: &mut Function) {
    let cfg = Cfg::new(function);
    for &block in &cfg.order {
        let edges = function[block].end.edges.iter();
        let back_edges = edges.filter(|edge| cfg.position(edge.to) <= cfg.position(block));
        let updates = back_edges.flat_map(|edge| function[edge.to].params.iter().zip(&edge.args));
        let replaces: FxHashMap<Value, Value> = updates.map(|(&old, &new)| (new, old)).collect();
        if replaces.is_empty() {
            continue;
        }
        // The first and last position at which each value is read.
        let mut reads = FxHashMap::<Value, (usize, usize)>::default();
        for (position, &value) in function[block].body.iter().enumerate() {
            for arg in function[value].uses() {
                reads.entry(arg).or_insert((position, position)).1 = position;
            }
        }
        let delayed = |position: usize, value: Value| {
            let last_read = reads.get(replaces.get(&value)?)?.1;
            let is_unread = reads
                .get(&value)
                .is_none_or(|&(first, _)| first > last_read);
            (function[value].is_pure() && last_read > position && is_unread)
                .then_some((last_read, 1))
        };
        let body = function[block].body.iter().enumerate();
        let mut body: Vec<_> = body
            .map(|(at, &value)| (delayed(at, value).unwrap_or((at, 0)), value))
            .collect();
        body.sort_by_key(|&(place, _)| place);
        function[block].body = body.into_iter().map(|(_, value)| value).collect();
    }
}
