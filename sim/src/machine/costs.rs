//! What each instruction is to one design: its operations, their units, and what they do.

use cranelift_entity::PrimaryMap;
use warploom_isa::{
    Access, AluOp, AsyncOp, AtomicOp, Class, Conversion, FloatFn, FloatOp, Format, ImageOp, Inst,
    InstId, Kernel, MathFn, MatrixOp, Op, Operand, ParamKind, Precision, Scope, Space, Type,
    WarpOp,
};

use super::Action;
use crate::description::{Cost, Hardware, Instructions, Unit};

pub(super) type Expansions = PrimaryMap<InstId, Expansion>;

/// All that the model knows of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Expansion {
    /// Its own operations, without those that it shares with other instructions.
    pub cost: Cost,
    /// What the last of them does, if that is more than to hold its unit.
    pub action: Option<Action>,
    /// Operations that combine the lanes of an atomic first.
    pub merging: Option<Cost>,
    /// Whether a multiply-add could stand in for its integer operations.
    pub suits_multiplier: bool,
    /// Whether it waits until the warp's stores and effects have been acknowledged.
    pub drains_stores: bool,
    /// What each of its floating-point operations counts as in a lane.
    pub flops: u8,
}

impl Expansion {
    pub fn of(inst: &Inst, kernel: &Kernel, hardware: &Hardware) -> Self {
        let costs = &hardware.instructions;
        let is_uniform = |reg: &_| kernel.regs[*reg].class == Class::Uniform;
        let has_uniform_result = inst.dsts.first().is_some_and(is_uniform);
        let arithmetic = |cost: Cost, suits_uniform_unit: bool| {
            Self::plain(match has_uniform_result && suits_uniform_unit {
                true => on_uniform_unit(cost),
                false => cost,
            })
        };
        match inst.op {
            Op::Alu(AluOp::Div, Type::F32)
                if hardware.compiler.inverts_divisors && inst.srcs[1].reg().is_none() =>
            {
                Self {
                    flops: 1,
                    ..Self::plain(Cost::one(Unit::Fp32))
                }
            }
            Op::Alu(op, ty) => Self {
                suits_multiplier: suits_multiplier(op, ty, inst),
                flops: 2 - u8::from(matches!(op, AluOp::Add | AluOp::Sub | AluOp::Mul)),
                ..arithmetic(alu(op, ty, costs), !ty.is_float())
            },
            Op::Logic(_, ty) => arithmetic(bitwise(ty, costs), !ty.is_float()),
            Op::Compare(_, ty) => Self {
                flops: 1,
                ..arithmetic(
                    compare(ty, costs),
                    !ty.is_float() && hardware.units.uniform_compares,
                )
            },
            Op::Convert(conversion) => arithmetic(
                convert(conversion, costs),
                !conversion.from.is_float() && !conversion.to.is_float(),
            ),
            Op::Math(MathFn::Pown, ty, _)
                if hardware.compiler.multiplies_powers
                    && let Operand::Imm(exponent @ 2..=LARGEST_POWER) = inst.srcs[1] =>
            {
                // It squares for each further bit of the exponent, and multiplies for each set one.
                let product = alu(AluOp::Mul, ty, costs);
                let more = 1..exponent.ilog2() + exponent.count_ones() - 1;
                Self {
                    flops: 1,
                    ..Self::plain(more.fold(product, |all, _| all.then(product)))
                }
            }
            Op::Math(function, ty, precision) => Self::plain(math(function, ty, precision, costs)),
            Op::Float(op) => Self {
                flops: (1 + u8::from(op.function == FloatFn::Mad)) << u8::from(op.is_pair),
                ..Self::plain(float(op, costs))
            },
            Op::Id(_) => Self {
                action: (costs.position.count(Unit::Memory) > 0).then_some(Action::Position),
                ..Self::plain(costs.position)
            },
            Op::Load(access) => {
                let action = match uses_constant_cache(&access, kernel, hardware) {
                    _ if access.volatile => Action::VolatileLoad,
                    true => Action::ConstantLoad,
                    false => Action::Load,
                };
                match action == Action::ConstantLoad && has_uniform_result {
                    true => Self::one(Unit::Uniform, action),
                    false => Self::one(queue(&access, kernel, hardware), action),
                }
            }
            Op::Store(access) => {
                let action = match access.volatile {
                    true => Action::VolatileStore,
                    false => Action::Store,
                };
                Self::one(queue(&access, kernel, hardware), action)
            }
            Op::Atomic(op, _) if op.is_on_mbarrier() => Self::one(Unit::Memory, Action::Mbarrier),
            Op::Atomic(op, access) => Self::atomic(op, &access, inst, kernel, hardware),
            Op::Image(ImageOp::Read { .. } | ImageOp::Texture(_)) => {
                Self::one(Unit::Global, Action::ImageRead)
            }
            Op::Image(ImageOp::Write(_)) => Self::one(Unit::Global, Action::Store),
            Op::Image(ImageOp::Query(_)) | Op::Ballot => Self::plain(Cost::one(Unit::Integer)),
            Op::Pipe(..) | Op::Printf(_) => Self::one(Unit::Global, Action::Service),
            Op::Shuffle(ty) => {
                let words = ty.bits().div_ceil(32) as u16;
                Self::plain(Cost::of(&[(words, Unit::Memory)], 0))
            }
            Op::Collective(..) => Self::plain(costs.collective),
            Op::Warp(WarpOp::Shuffle(_)) => Self::plain(Cost::one(Unit::Memory)),
            Op::Warp(WarpOp::Match(_)) => Self {
                cost: match costs.match_lanes {
                    Cost::FREE => Cost::one(Unit::Memory),
                    cost => cost,
                },
                ..Self::one(Unit::Memory, Action::Match)
            },
            Op::Warp(WarpOp::Reduce(..)) => Self::plain(costs.reduce_lanes),
            Op::Barrier(_) | Op::Named(_) | Op::Trap(_) | Op::Sleep | Op::Sense(_) => {
                Self::plain(Cost::one(Unit::Control))
            }
            Op::Matrix(MatrixOp::Product(_)) => Self::one(Unit::Tensor, Action::Asynchronous),
            Op::Matrix(MatrixOp::Load(_)) => Self::one(Unit::Memory, Action::Load),
            Op::Matrix(MatrixOp::Store(_)) => Self::one(Unit::Memory, Action::Store),
            Op::Matrix(MatrixOp::Transpose) => Self::plain(Cost::one(Unit::Memory)),
            Op::Async(AsyncOp::Copy(copy)) => match copy.bypasses_l1 {
                true => Self::one(Unit::Global, Action::CopyPastL1),
                false => Self::one(Unit::Global, Action::Copy),
            },
            Op::Async(AsyncOp::Bulk(_) | AsyncOp::Commit(_)) | Op::Cluster(_) => {
                Self::one(Unit::Control, Action::Asynchronous)
            }
            Op::Async(AsyncOp::Wait(..)) => Self::plain(Cost::one(Unit::Control)),
            Op::Fence(scope) => Self {
                drains_stores: scope == Scope::Device,
                ..Self::plain(Cost::one(Unit::Control))
            },
            Op::Branch { .. } => Self::one(Unit::Control, Action::Branch),
            Op::Jump(_) | Op::Exit => Self::one(Unit::Control, Action::Jump),
        }
    }

    fn plain(cost: Cost) -> Self {
        Self {
            cost,
            action: None,
            merging: None,
            suits_multiplier: false,
            drains_stores: false,
            flops: MULTIPLY_ADD_FLOPS,
        }
    }

    fn one(unit: Unit, action: Action) -> Self {
        Self {
            action: Some(action),
            ..Self::plain(Cost::one(unit))
        }
    }

    fn atomic(
        op: AtomicOp,
        access: &Access,
        inst: &Inst,
        kernel: &Kernel,
        hardware: &Hardware,
    ) -> Self {
        let mut address = inst.srcs[..2].iter().filter_map(|source| source.reg());
        let is_merged_first = hardware.compute_unit.merges_atomics
            && !matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange)
            && access.element.is_integer()
            && address.all(|reg| kernel.regs[reg].class == Class::Uniform);
        let is_merged_in_banks = hardware.local_memory.merges_increments
            && (op, access.space) == (AtomicOp::Add, Space::Local)
            && inst.dsts.is_empty()
            && inst.srcs[2] == Operand::Imm(1);
        let action = match is_merged_first || is_merged_in_banks {
            true => Action::MergedAtomic,
            false => Action::Atomic,
        };
        Self {
            merging: is_merged_first.then_some(hardware.instructions.merge_atomic),
            ..Self::one(queue(access, kernel, hardware), action)
        }
    }
}

const LARGEST_POWER: u64 = 16;

/// What the operations inside a built-in count as: most of them are multiply-adds.
const MULTIPLY_ADD_FLOPS: u8 = 2;

pub(super) fn uses_constant_cache(access: &Access, kernel: &Kernel, hardware: &Hardware) -> bool {
    let mut params = kernel.params.values();
    access.space == Space::Constant
        && (hardware.constant_cache.holds_arguments
            || params.all(|param| param.kind != ParamKind::Constant))
}

/// The queue in which an access waits for the load-store pipeline.
fn queue(access: &Access, kernel: &Kernel, hardware: &Hardware) -> Unit {
    match access.space == Space::Local || uses_constant_cache(access, kernel, hardware) {
        true => Unit::Memory,
        false => Unit::Global,
    }
}

fn on_uniform_unit(cost: Cost) -> Cost {
    cost.moved(Unit::Integer, Unit::Uniform)
        .moved(Unit::Multiply, Unit::Uniform)
        .moved(Unit::Wide, Unit::Uniform)
}

fn suits_multiplier(op: AluOp, ty: Type, inst: &Inst) -> bool {
    let shifts_by_constant = || ty.bits() == 32 && inst.srcs[1].reg().is_none();
    op == AluOp::Mov && ty != Type::Pred
        || matches!(op, AluOp::Add | AluOp::Sub | AluOp::Neg) && ty.is_integer()
        || matches!(op, AluOp::Shl | AluOp::ShlAdd) && shifts_by_constant()
}

fn compare(ty: Type, costs: &Instructions) -> Cost {
    match (ty.bits(), ty.is_float()) {
        (64, true) => Cost::one(Unit::Fp64),
        (64, false) => costs.add64,
        _ => Cost::one(Unit::Integer),
    }
}

fn alu(op: AluOp, ty: Type, costs: &Instructions) -> Cost {
    use AluOp::*;
    let wide = ty.bits() == 64;
    let choose = |narrow, broad| if wide { broad } else { narrow };
    let integer = Cost::one(Unit::Integer);
    match op {
        Pack | High | Carry => Cost::FREE,
        Mov | Select | And | Or | Xor | Not | Shl | Shr | Funnel => bitwise(ty, costs),
        ShlClamp | ShrClamp => bitwise(ty, costs),
        CopySign | Permute => integer,
        Dot4 | Dot4Mixed | Dot2 | Dot2Mixed => Cost::one(Unit::Multiply),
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

/// A pair costs what one number does, and flushing and clamping cost nothing.
fn float(op: FloatOp, costs: &Instructions) -> Cost {
    use FloatFn::*;
    let double = |function| math(function, Type::F64, Precision::Full, costs);
    match (op.function, op.format) {
        (Flush, _) => Cost::FREE,
        (Neg | Abs, _) => costs.float_sign,
        (Div, Format::F64) => double(MathFn::Divide),
        (Recip, Format::F64) => double(MathFn::Recip),
        (Sqrt, Format::F64) => double(MathFn::Sqrt),
        (Div, _) => costs.rounded_divide,
        (Recip, _) => costs.rounded_recip,
        (Sqrt, _) => costs.rounded_sqrt,
        (Min | Max | MinOrNan | MaxOrNan, Format::F64) => costs.min_max_f64,
        (Add | Sub | Mul | Mad | Mask(_) | Flag(_), Format::F64) => Cost::one(Unit::Fp64),
        (Min | Max | MinOrNan | MaxOrNan | Mask(_) | Flag(_), _) => Cost::one(Unit::Integer),
        (Add | Sub | Mul | Mad | From(Format::F32), Format::F32) => Cost::one(Unit::Fp32),
        (Add | Sub | Mul | Mad, _) => costs.half,
        (From(Format::F64), _) | (From(_), Format::F64) => costs.convert,
        (From(_), Format::Bf16) if !op.is_pair => costs.convert,
        (From(_), _) => costs.to_float,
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
    if precision == Precision::Raw {
        return Cost::one(Unit::Special);
    }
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
