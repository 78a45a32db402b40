//! Which slots a function still needs after a call.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Block, Cfg, FuncId, Function, Op, Slot, Value};

/// For each call of a `chosen` function, the slots to keep in memory meanwhile.
///
/// On a GPU it is the callee that saves registers, as many as it needs across any call of its own.
/// So every call keeps those of the function's most demanding one too.
pub fn kept_across_calls(
    function: &Function,
    chosen: impl Fn(FuncId) -> bool,
) -> FxHashMap<Value, BTreeSet<Slot>> {
    let live = live_after_calls(function);
    let most = live
        .iter()
        .max_by_key(|&(&call, slots)| (slots.len(), call));
    let most = most.map(|(_, slots)| slots.clone()).unwrap_or_default();
    let kept = live.into_iter().filter_map(|(call, mut slots)| {
        let Op::Call {
            callee,
            results,
            count,
        } = function[call].op
        else {
            return None;
        };
        slots.extend(most.iter().filter(|&&it| !is_among(it, results, count)));
        chosen(callee).then_some((call, slots))
    });
    kept.collect()
}

fn is_among(slot: Slot, first: Slot, count: u32) -> bool {
    slot.as_u32().wrapping_sub(first.as_u32()) < count
}

/// For each call, the slots that are read later and that it does not set.
fn live_after_calls(function: &Function) -> FxHashMap<Value, BTreeSet<Slot>> {
    let order = Cfg::new(function).order;
    let mut at_start = SecondaryMap::<Block, BTreeSet<Slot>>::new();
    let mut after_calls = FxHashMap::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in order.iter().rev() {
            let successors = function[block].end.successors();
            let mut live: BTreeSet<_> = successors
                .flat_map(|next| &at_start[next])
                .copied()
                .collect();
            for &value in function[block].body.iter().rev() {
                match function[value].op {
                    Op::Get(slot) => drop(live.insert(slot)),
                    Op::Set(slot) => drop(live.remove(&slot)),
                    Op::Call { results, count, .. } => {
                        live.retain(|&slot| !is_among(slot, results, count));
                        after_calls.insert(value, live.clone());
                    }
                    _ => {}
                }
            }
            changed |= live != at_start[block];
            at_start[block] = live;
        }
    }
    after_calls
}
