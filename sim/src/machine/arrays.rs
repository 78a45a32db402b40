//! Small private arrays that a compiler keeps in registers although their indices vary.
//!
//! It compares the index with each place, and moves a word under that guard. The kernel still has
//! its accesses, so that a wrong index is a fault on every design.

use std::collections::HashMap;

use warploom_isa::{Access, Inst, Kernel, Op, Origin, Space};

use super::Action;
use super::costs::Expansions;
use crate::description::{Cost, Hardware, Unit};

const WORD: u32 = 4;

/// An access to memory is worth so many selections, and a whole array so many more.
const SELECTIONS_OF_ACCESS: u32 = 3;
const SELECTIONS_OF_ARRAY: u32 = 9;

/// How many words an access chooses from: none at a fixed place. Absent if it needs memory.
fn choices(inst: &Inst, access: &Access, kernel: &Kernel) -> Option<u32> {
    let Some(Origin::Variable(variable)) = access.origin else {
        return None;
    };
    let is_plain = matches!(inst.op, Op::Load(_) | Op::Store(_)) && !access.volatile;
    let is_indexed = inst.srcs.iter().take(2).any(|it| it.reg().is_some());
    match is_indexed {
        _ if !is_plain || access.element.bytes() != WORD => None,
        true => (access.count == 1).then(|| kernel.variables[variable].bytes / WORD),
        false => Some(0),
    }
}

pub(super) fn keep_in_registers(expansions: &mut Expansions, kernel: &Kernel, hardware: &Hardware) {
    let mut arrays = HashMap::<_, Option<Vec<_>>>::new();
    for (id, inst) in &kernel.insts {
        let Some(access) = inst.op.access().filter(|it| it.space == Space::Private) else {
            continue;
        };
        let accesses = arrays.entry(access.origin).or_insert(Some(Vec::new()));
        match (accesses.as_mut(), choices(inst, access, kernel)) {
            (Some(accesses), Some(choices)) => accesses.push((id, choices)),
            _ => *accesses = None,
        }
    }
    // A pointer that could be to any array keeps them all in memory.
    let is_generic = |inst: &Inst| {
        inst.op
            .access()
            .is_some_and(|it| it.space == Space::Generic)
    };
    if arrays.contains_key(&None) || kernel.insts.values().any(is_generic) {
        return;
    }
    let latency = hardware.compute_unit.predicate_latency + hardware.latency(Unit::Multiply);
    for accesses in arrays.into_values().flatten() {
        let choices = accesses.iter().map(|it| it.1);
        let beyond = choices
            .clone()
            .map(|it| it.saturating_sub(SELECTIONS_OF_ACCESS));
        // An array with no varying index is one of spills.
        if choices.max() == Some(0) || beyond.fold(0, u32::saturating_add) > SELECTIONS_OF_ARRAY {
            continue;
        }
        for (id, choices) in accesses {
            let each = choices as u16;
            expansions[id].action = Some(Action::Element);
            expansions[id].cost = match choices {
                0 => Cost::one(Unit::Multiply),
                _ => Cost::of(
                    &[(each, Unit::Integer), (each, Unit::Multiply)],
                    latency as u16,
                ),
            };
        }
    }
}
