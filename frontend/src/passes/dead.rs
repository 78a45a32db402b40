//! Removes the nodes and block parameters that no effect and no branch depends on.

use cranelift_entity::SecondaryMap;

use crate::ir::{Cfg, Function, Value};

pub fn remove_dead(function: &mut Function) {
    let cfg = Cfg::new(function);
    let incoming = function.incoming(&cfg);
    let effects = function
        .body(&cfg)
        .filter(|&value| function[value].has_effect());
    let conditions = cfg
        .order
        .iter()
        .filter_map(|&block| function[block].end.condition);
    let mut pending: Vec<_> = effects.chain(conditions).collect();
    let mut needed = SecondaryMap::<Value, bool>::with_capacity(function.nodes.len());
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut needed[value], true) {
            pending.extend(function[value].uses());
            pending.extend(&incoming[value]);
        }
    }
    for &block in &cfg.order {
        function[block].body.retain(|&value| needed[value]);
    }
    function.retain_params(&cfg, |param| needed[param]);
}
