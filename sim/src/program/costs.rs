//! Which operations each instruction takes.

use warploom_isa::{
    Access, AluOp, AtomicOp, Class, Conversion, Id, ImageOp, Inst, Kernel, MathFn, Op, Operand,
    ParamKind, Precision, Space, Type,
};

use super::Action;
use crate::description::{Cost, Hardware, Instructions, Unit};

/// An instruction's own operations, without what it shares with others.
pub(super) fn cost(inst: &Inst, kernel: &Kernel, hardware: &Hardware) -> Cost {
    let costs = &hardware.instructions;
    let cost = match inst.op {
        Op::Alu(op, ty) => alu(op, ty, costs),
        Op::Logic(_, ty) => bitwise(ty, costs),
        Op::Compare(_, Type::F64) => Cost::one(Unit::Fp64),
        Op::Compare(_, Type::S64 | Type::U64) => costs.add64,
        Op::Compare(..) | Op::Ballot | Op::Image(ImageOp::Query(_)) => Cost::one(Unit::Integer),
        Op::Convert(conversion) => convert(conversion, costs),
        Op::Math(function, ty, precision) => math(function, ty, precision, costs),
        Op::Id(Id::Local(_) | Id::Group(_) | Id::Lane | Id::Warp) => return costs.position,
        Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => match access.space {
            Space::Local => Cost::one(Unit::Memory),
            _ if uses_constant_cache(&access, kernel, hardware) => Cost::one(Unit::Memory),
            _ => Cost::one(Unit::Global),
        },
        Op::Image(_) | Op::Pipe(..) | Op::Printf(_) => Cost::one(Unit::Global),
        Op::Shuffle(ty) => Cost::of(&[(ty.bits().div_ceil(32) as u16, Unit::Memory)], 0),
        Op::Collective(..) => costs.collective,
        Op::Barrier | Op::Fence(_) | Op::Jump(_) | Op::Branch { .. } | Op::Exit => {
            Cost::one(Unit::Control)
        }
    };
    let is_uniform = inst
        .dsts
        .first()
        .is_some_and(|&reg| kernel.regs[reg].class == Class::Uniform);
    let on_integers = match inst.op {
        Op::Alu(_, ty) | Op::Logic(_, ty) => !ty.is_float(),
        Op::Compare(_, ty) => !ty.is_float() && hardware.units.uniform_compares,
        Op::Convert(conversion) => !conversion.from.is_float() && !conversion.to.is_float(),
        _ => false,
    };
    if is_uniform && on_integers {
        cost.moved(Unit::Integer, Unit::Uniform)
            .moved(Unit::Multiply, Unit::Uniform)
            .moved(Unit::Wide, Unit::Uniform)
    } else {
        cost
    }
}

/// What the instruction's last step does.
pub(super) fn action(inst: &Inst, kernel: &Kernel, hardware: &Hardware) -> Option<Action> {
    Some(match inst.op {
        Op::Atomic(..) if is_merged_first(inst, kernel, hardware) => Action::MergedAtomic,
        Op::Atomic(
            AtomicOp::Add,
            Access {
                space: Space::Local,
                ..
            },
        ) if hardware.local_memory.merges_increments
            && inst.dsts.is_empty()
            && inst.srcs[2] == Operand::Imm(1) =>
        {
            Action::MergedAtomic
        }
        Op::Load(access) if access.volatile => Action::VolatileLoad,
        Op::Store(access) if access.volatile => Action::VolatileStore,
        Op::Load(access) if uses_constant_cache(&access, kernel, hardware) => Action::ConstantLoad,
        Op::Load(_) => Action::Load,
        Op::Store(_) | Op::Image(ImageOp::Write(_)) => Action::Store,
        Op::Atomic(..) => Action::Atomic,
        Op::Image(ImageOp::Read { .. }) => Action::ImageRead,
        Op::Pipe(..) | Op::Printf(_) => Action::Service,
        Op::Id(_) if cost(inst, kernel, hardware).count(Unit::Memory) > 0 => Action::Position,
        Op::Branch { .. } => Action::Branch,
        Op::Jump(_) | Op::Exit => Action::Jump,
        _ => return None,
    })
}

pub(super) fn uses_constant_cache(access: &Access, kernel: &Kernel, hardware: &Hardware) -> bool {
    let mut params = kernel.params.values();
    access.space == Space::Constant
        && (hardware.constant_cache.holds_arguments
            || params.all(|param| param.kind != ParamKind::Constant))
}

/// Whether the instruction is an atomic whose lanes are combined before it issues.
pub(super) fn is_merged_first(inst: &Inst, kernel: &Kernel, hardware: &Hardware) -> bool {
    let Op::Atomic(op, access) = inst.op else {
        return false;
    };
    let mut address = inst.srcs[..2].iter().filter_map(|source| source.reg());
    hardware.compute_unit.merges_atomics
        && !matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange)
        && access.element.is_integer()
        && address.all(|reg| kernel.regs[reg].class == Class::Uniform)
}

fn alu(op: AluOp, ty: Type, costs: &Instructions) -> Cost {
    use AluOp::*;
    let wide = ty.bits() == 64;
    let choose = |narrow, broad| if wide { broad } else { narrow };
    let integer = Cost::one(Unit::Integer);
    match op {
        Pack | High => Cost::FREE,
        Mov | Select | And | Or | Xor | Not | Shl | Shr | Funnel => bitwise(ty, costs),
        CopySign => integer,
        Floor | Ceil | Trunc | Rint => costs.convert,
        Neg | Abs if ty.is_float() => costs.float_sign,
        Div if ty.is_float() => math(MathFn::Divide, ty, Precision::Full, costs),
        Min | Max if ty.is_float() => choose(integer, costs.min_max_f64),
        _ if ty.is_float() => Cost::one(if wide { Unit::Fp64 } else { Unit::Fp32 }),
        Add | Add3 | Sub | Neg | ShlAdd => choose(integer, costs.add64),
        Min | Max | Abs => choose(integer, costs.add64.then(costs.logic64)),
        Mul | Mad => choose(Cost::one(Unit::Multiply), costs.multiply64),
        MadWide => costs.multiply_wide,
        MulHigh => choose(costs.multiply_wide, costs.multiply_high64),
        Div | Rem if ty.is_signed() => choose(costs.divide, costs.divide64).then(costs.divide_sign),
        Div | Rem => choose(costs.divide, costs.divide64),
        PopCount | LeadingZeros | TrailingZeros | BitReverse => choose(
            costs.bit_count,
            costs.bit_count.then(costs.bit_count).then(integer),
        ),
    }
}

fn bitwise(ty: Type, costs: &Instructions) -> Cost {
    match ty.bits() {
        1 => costs.predicate_logic,
        64 => costs.logic64,
        _ => Cost::one(Unit::Integer),
    }
}

fn convert(Conversion { from, to, .. }: Conversion, costs: &Instructions) -> Cost {
    match (from, to) {
        (Type::F16 | Type::S32 | Type::U32, Type::F32) | (Type::F32, Type::F16) => costs.to_float,
        _ if from.is_float() || to.is_float() => costs.convert,
        _ if to.bits() >= 32 && from.bits() >= to.bits() => Cost::FREE,
        _ => Cost::one(Unit::Integer),
    }
}

fn math(function: MathFn, ty: Type, precision: Precision, costs: &Instructions) -> Cost {
    let full = if ty == Type::F64 {
        &costs.f64
    } else {
        &costs.f32
    };
    let native = costs
        .native
        .get(function)
        .filter(|_| precision == Precision::Native && ty != Type::F64);
    native.or(full.get(function)).unwrap_or_default()
}
