//! Pairs of instructions that a design issues as one operation, or on another unit than either alone.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;
use warploom_isa::{AluOp, Class, Inst, InstId, Kernel, Language, MathFn, Op, Operand, Reg, Type};

use super::costs::{Expansion, Expansions};
use crate::description::{Cost, Hardware};

/// What becomes of an instruction whose result has one use.
enum Pairing {
    /// The user does its work too.
    Absorbed,
    /// It does the user's work too.
    Absorbing,
    /// It and the user become an addition and a guarded move.
    Counting,
}

/// The expansion of every instruction, in the light of its neighbours.
pub(super) fn expand(kernel: &Kernel, hardware: &Hardware) -> Expansions {
    let alone = |inst| Expansion::of(inst, kernel, hardware);
    let mut expansions: Expansions = kernel.insts.values().map(alone).collect();
    let mut mentions = SecondaryMap::<Reg, u32>::new();
    for inst in kernel.insts.values() {
        let regs = inst.uses().chain(inst.dsts.iter().copied());
        regs.for_each(|reg| mentions[reg] += 1);
    }
    for block in kernel.blocks.keys() {
        // The block's instructions that are one of a register's two mentions, and in no pair yet.
        let mut unpaired = HashMap::<Reg, InstId>::new();
        for (id, inst) in kernel.block_insts(block) {
            let mut has_absorbed = false;
            for first in inst.uses().filter_map(|reg| unpaired.remove(&reg)) {
                match pairing(&kernel.insts[first], inst, kernel, hardware) {
                    Some(Pairing::Absorbed) if !has_absorbed => {
                        expansions[first].cost = Cost::FREE;
                        expansions[first].suits_multiplier = false;
                        expansions[id].suits_multiplier = false;
                        expansions[id].flops += expansions[first].flops;
                        has_absorbed = true;
                    }
                    Some(Pairing::Absorbing) => expansions[id].cost = Cost::FREE,
                    Some(Pairing::Counting) => expansions[first].suits_multiplier = true,
                    _ => {}
                }
            }
            if let [reg] = inst.dsts[..]
                && mentions[reg] == 2
                && kernel.regs[reg].class == Class::Lane
                && inst.guard.is_none()
                && !has_absorbed
            {
                unpaired.insert(reg, id);
            }
        }
    }
    expansions
}

fn pairing(first: &Inst, second: &Inst, kernel: &Kernel, hardware: &Hardware) -> Option<Pairing> {
    use AluOp::{Add, Add3, Max, Min, Mul, Select, ShlAdd, Shr, Sub};
    use MathFn::{Recip, Sqrt};
    if let (Op::Alu(Mul, ty), Op::Alu(Add | Sub, sum)) = (first.op, second.op)
        && ty.is_float()
    {
        // PTX says for itself what may be fused, and the compiler has done that.
        let fuses = hardware.compiler.fuses_statements && kernel.language == Language::OpenCl;
        return (fuses && ty == sum).then_some(Pairing::Absorbed);
    }
    if let (Op::Math(Sqrt, Type::F32, _), Op::Math(Recip, ..)) = (first.op, second.op) {
        // An inverse root costs what a root does.
        let inverts = hardware.compiler.inverts_divisors && kernel.language == Language::OpenCl;
        return inverts.then_some(Pairing::Absorbing);
    }
    let on_words = |inst: &Inst| match inst.op {
        Op::Alu(op, ty) if ty.is_integer() && ty.bits() == 32 => Some(op),
        _ => None,
    };
    let units = &hardware.units;
    match (on_words(first)?, on_words(second), second.op) {
        (Add | Sub, Some(Min | Max), _) if units.adds_before_min_max => Some(Pairing::Absorbed),
        (Add | Sub, Some(Add | Sub), _) if units.subtracts_in_sums => Some(Pairing::Absorbed),
        (Shr, _, Op::Convert(it))
            if units.extracts_bytes && !it.from.is_float() && it.from.bits() < 32 =>
        {
            let is_whole = matches!(first.srcs[1], Operand::Imm(by) if by % 8 == 0);
            is_whole.then_some(Pairing::Absorbed)
        }
        (Select, Some(Add | Add3 | Sub | ShlAdd), _) => {
            (first.srcs[1..] == [Operand::Imm(1), Operand::Imm(0)]).then_some(Pairing::Counting)
        }
        _ => None,
    }
}
