//! Changes the code that the timing model sees.

use cranelift_entity::EntitySet;
use warploom_isa::{
    Access, AluOp, AtomicOp, Inst, InstId, Kernel, MemoryOrder, Op, Precision, Space, Type,
};

use super::Flaw;

/// Fails with the reason if the kernel might then compute something else.
pub(super) fn mend(
    kernel: &mut Kernel,
    chosen: &EntitySet<InstId>,
    flaw: Flaw,
) -> Result<(), &'static str> {
    let mut ops = kernel.insts.values().map(|inst| inst.op);
    if flaw == Flaw::Barrier && ops.any(|op| op.is_effect() || matches!(op, Op::Named(_))) {
        return Err("the order of the kernel's atomics or other effects depends on its barriers");
    }
    if flaw == Flaw::Conflicts && chosen.iter().any(|id| needs_order(kernel, id)) {
        return Err("the order of its atomics matters, and they take that from their addresses");
    }
    if flaw == Flaw::Footprint {
        kernel.hardware_registers = 1;
    }
    for id in chosen.iter() {
        let inst = &mut kernel.insts[id];
        inst.op = cheaper(inst.op, flaw);
        if flaw == Flaw::LoadLatency && is_global_load(inst.op) {
            // Nothing reads the new registers, so nothing waits.
            for result in &mut inst.dsts {
                *result = kernel.regs.push(kernel.regs[*result]);
            }
        }
    }
    Ok(())
}

pub(super) fn is_global_load(op: Op) -> bool {
    matches!(op, Op::Load(access) if !access.volatile && may_be_global(&access))
}

fn may_be_global(access: &Access) -> bool {
    matches!(access.space, Space::Global | Space::Generic)
}

fn may_alias(own: &Access, other: &Access) -> bool {
    let origins = own.origin.zip(other.origin);
    may_be_global(other) && origins.is_none_or(|(own, other)| own == other)
}

fn commutes(op: AtomicOp) -> bool {
    !matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange)
}

/// Whether it is a global atomic that does not commute with all that may happen to its words.
fn needs_order(kernel: &Kernel, id: InstId) -> bool {
    let Op::Atomic(op, own) = kernel.insts[id].op else {
        return false;
    };
    let interferes = |inst: &Inst| match inst.op {
        Op::Atomic(its, other) => (its != op || !commutes(op)) && may_alias(&own, &other),
        Op::Load(other) | Op::Store(other) => other.volatile && may_alias(&own, &other),
        _ => false,
    };
    may_be_global(&own) && kernel.insts.values().any(interferes)
}

/// The instructions that another warp could run for a work-item, sooner or later than its own would.
pub(super) fn movable(kernel: &Kernel) -> EntitySet<InstId> {
    let mut movable = EntitySet::new();
    for (id, &Inst { op, .. }) in &kernel.insts {
        let can_move = match op {
            Op::Atomic(op, access) => is_unobserved(kernel, op, &access),
            _ => op.memory_order() != MemoryOrder::Total && !op.is_effect() && !op.crosses_lanes(),
        };
        if can_move {
            movable.insert(id);
        }
    }
    movable
}

/// Whether nothing in the kernel can tell when a global atomic happens.
fn is_unobserved(kernel: &Kernel, op: AtomicOp, own: &Access) -> bool {
    let observes = |inst: &Inst| match inst.op {
        Op::Atomic(its, _) if its == op && inst.dsts.is_empty() => false,
        Op::Fence(_) => true,
        other => other.access().is_some_and(|other| may_alias(own, other)),
    };
    own.space == Space::Global && commutes(op) && !kernel.insts.values().any(observes)
}

fn cheaper(op: Op, flaw: Flaw) -> Op {
    match (flaw, op) {
        (Flaw::Division, Op::Alu(AluOp::Div | AluOp::Rem, ty)) if !ty.is_float() => {
            Op::Alu(AluOp::And, ty)
        }
        (Flaw::PreciseMath, Op::Math(function, Type::F32, Precision::Full)) => {
            Op::Math(function, Type::F32, Precision::Native)
        }
        (Flaw::Doubles, Op::Alu(op, Type::F64)) => Op::Alu(op, Type::F32),
        (Flaw::Doubles, Op::Compare(op, Type::F64)) => Op::Compare(op, Type::F32),
        (Flaw::Doubles, Op::Math(function, Type::F64, it)) => Op::Math(function, Type::F32, it),
        // These would not be there, and `Pack` costs nothing.
        (Flaw::Doubles, Op::Convert(it)) if it.from.is_float() && it.to.is_float() => {
            Op::Alu(AluOp::Pack, Type::U64)
        }
        _ => op,
    }
}
