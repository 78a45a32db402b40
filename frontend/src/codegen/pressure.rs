//! How many hardware registers each lane needs.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use warploom_isa::{AluOp, BlockId, Class, Inst, Kernel, Liveness, Op, Reg, Space, Width};

use super::Code;

pub struct Pressure {
    pub liveness: Liveness,
    /// The 32-bit hardware registers of each lane that a register takes.
    pub weights: SecondaryMap<Reg, u32>,
    /// The most that are needed at once.
    pub peak: u32,
}

impl Pressure {
    pub fn new(code: &mut Code) -> Self {
        let liveness = code.assemble();
        let mut pressure = Self {
            liveness,
            weights: weights(&code.kernel),
            peak: 0,
        };
        let profiles = code
            .blocks
            .iter()
            .flat_map(|(block, insts)| pressure.profile(&code.kernel, block, insts));
        pressure.peak = profiles.max().unwrap_or(0);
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
