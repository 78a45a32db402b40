//! Marks the loads that no store of the kernel can affect. Only those are scheduled past stores.

use rustc_hash::FxHashSet;
use warploom_isa::{self as isa, Kernel, Origin, Space};

use crate::ir::{Cfg, Function, Op};

/// A buffer that is passed as `restrict` cannot change unless the kernel writes through it.
pub fn mark_read_only(function: &mut Function, kernel: &Kernel) {
    let body: Vec<_> = function.body(&Cfg::new(function)).collect();
    let effects = body.iter().filter(|&&value| function[value].has_effect());
    let writes = effects.filter_map(|&value| function[value].access());
    let written: FxHashSet<_> = writes
        .filter(|access| matches!(access.space, Space::Global | Space::Generic))
        .map(|access| access.origin)
        .collect();
    if written.contains(&None) {
        return;
    }
    for value in body {
        if let Op::Isa(isa::Op::Load(access)) = &mut function[value].op
            && let (Space::Global, Some(Origin::Argument(param))) = (access.space, access.origin)
        {
            access.read_only |=
                kernel.params[param].qualifiers.is_restrict && !written.contains(&access.origin);
        }
    }
}
