//! How many hardware registers each lane needs.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use warploom_isa::{
    AluOp, BlockId, Class, Inst, Kernel, Liveness, MathFn, Op, Precision, Reg, Space, Type, Width,
};

use super::Code;

/// A compiler forms the addresses of so many accesses ahead of them.
const ADDRESSES_AT_ONCE: usize = 5;

pub struct Pressure {
    pub liveness: Liveness,
    /// The 32-bit hardware registers of each lane that a register takes.
    pub weights: SecondaryMap<Reg, u32>,
    /// The most that are needed at once.
    pub peak: u32,
    /// The same with those that long sequences need for themselves.
    pub peak_within_sequences: u32,
}

impl Pressure {
    pub fn new(code: &mut Code) -> Self {
        let liveness = code.assemble();
        let mut pressure = Self {
            liveness,
            weights: weights(&code.kernel),
            peak: 0,
            peak_within_sequences: 0,
        };
        for (block, insts) in &code.blocks {
            for (inst, live) in insts
                .iter()
                .zip(pressure.profile(&code.kernel, block, insts))
            {
                pressure.peak = pressure.peak.max(live);
                let within = live + temporaries(inst);
                pressure.peak_within_sequences = pressure.peak_within_sequences.max(within);
            }
        }
        pressure
    }

    /// The registers in use just after each instruction of a block.
    pub fn profile(&self, kernel: &Kernel, block: BlockId, insts: &[Inst]) -> Vec<u32> {
        let mut live: FxHashSet<_> = self.liveness.live_out(kernel, block).into_iter().collect();
        let mut total: u32 = live.iter().map(|&reg| self.weights[reg]).sum();
        let mut profile = vec![0; insts.len()];
        for (inst, after) in insts.iter().zip(&mut profile).rev() {
            *after = total;
            for reg in &inst.dsts {
                match live.remove(reg) {
                    true => total -= self.weights[*reg],
                    false => *after += self.weights[*reg],
                }
            }
            total += inst
                .uses()
                .filter(|&reg| live.insert(reg))
                .map(|reg| self.weights[reg])
                .sum::<u32>();
        }
        profile
    }
}

/// The registers that hold the 64-bit addresses of global accesses, where a kernel has room for them.
pub fn address_registers(code: &Code) -> u32 {
    let is_global = |inst: &&Inst| inst.op.access().is_some_and(|it| it.space == Space::Global);
    let addresses = code.blocks.values().map(|insts| {
        let global = insts.iter().filter(is_global);
        global
            .map(|it| &it.srcs[..2])
            .collect::<FxHashSet<_>>()
            .len()
    });
    2 * addresses.max().unwrap_or(0).min(ADDRESSES_AT_ONCE) as u32
}

/// The registers that an instruction needs for itself, if the GPU makes a long sequence of it.
fn temporaries(inst: &Inst) -> u32 {
    use MathFn::{Cos, Erf, Pow, Pown, Rootn, Sin, Tan};
    let divides_by_variable = || inst.srcs[1].reg().is_some();
    match inst.op {
        Op::Math(_, Type::F64, _) | Op::Alu(AluOp::Div, Type::F64) => 16,
        Op::Math(Cos | Erf | Pow | Pown | Rootn | Sin | Tan, _, Precision::Full) => 12,
        Op::Math(_, _, Precision::Full) => 4,
        Op::Alu(AluOp::Div | AluOp::Rem, ty) if divides_by_variable() => match ty.bits() {
            64 => 12,
            _ => 4,
        },
        _ => 0,
    }
}

/// A GPU's scalar unit has registers of its own, but does only simple integer arithmetic. Other
/// uniform values, and those made from them, take room in every lane.
fn weights(kernel: &Kernel) -> SecondaryMap<Reg, u32> {
    let mut weights = SecondaryMap::new();
    // The second round sees what loops carry.
    for inst in kernel.insts.values().chain(kernel.insts.values()) {
        let is_scalar = match inst.op {
            Op::Alu(op, ty) => !ty.is_float() && !matches!(op, AluOp::Div | AluOp::Rem),
            Op::Convert(conversion) => !conversion.from.is_float() && !conversion.to.is_float(),
            Op::Load(access) => access.space == Space::Constant,
            Op::Logic(..) | Op::Id(_) => true,
            _ => false,
        } && inst.uses().all(|reg| weights[reg] == 0);
        for &reg in &inst.dsts {
            let kind = kernel.regs[reg];
            if kind.class == Class::Lane || !is_scalar {
                weights[reg] = match kind.width {
                    Width::Pred => 0,
                    Width::B32 => 1,
                    Width::B64 => 2,
                };
            }
        }
    }
    weights
}
