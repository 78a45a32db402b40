//! Keeps in private memory the values for which a lane has no registers.
//!
//! A value that only passes through a crowded block lives in memory all its life. Others leave
//! their registers for part of a block.

mod eviction;
mod postpone;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use warploom_isa::{
    Access, Class, Inst, Kernel, Latencies, Op, Operand, Origin, Reg, Space, Variable,
};

use super::Code;
use super::pressure::Pressure;
use crate::ir::unsigned;

/// Registers kept free at the ends of a block, for the operands of its own instructions.
const WORKING_REGISTERS: u32 = 8;

/// The places in private memory of the registers that have been spilled.
struct Homes {
    offsets: FxHashMap<Reg, u32>,
    origin: Origin,
    end: u32,
}

impl Homes {
    fn access(&mut self, kernel: &Kernel, reg: Reg) -> Access {
        let element = unsigned(kernel.regs[reg].width);
        let offset = *self.offsets.entry(reg).or_insert_with(|| {
            self.end = self.end.next_multiple_of(element.bytes()) + element.bytes();
            self.end - element.bytes()
        });
        Access {
            offset: offset as i32,
            origin: Some(self.origin),
            ..Access::new(Space::Private, element)
        }
    }

    fn load(&mut self, kernel: &Kernel, reg: Reg, beside: &Inst) -> Inst {
        let load = Op::Load(self.access(kernel, reg));
        Inst {
            location: beside.location,
            ..Inst::new(load, &[reg], &[Operand::Imm(0); 2])
        }
    }

    fn store(&mut self, kernel: &Kernel, reg: Reg, beside: &Inst) -> Inst {
        let store = Op::Store(self.access(kernel, reg));
        Inst {
            location: beside.location,
            ..Inst::new(store, &[], &[Operand::Imm(0), Operand::Imm(0), reg.into()])
        }
    }
}

/// Given `latencies`, it first changes the order of instructions, so that fewer values must go.
pub fn spill(
    code: &mut Code,
    mut pressure: Pressure,
    available: u32,
    latencies: Option<&Latencies>,
) {
    if let Some(latencies) = latencies {
        postpone::postpone(code, &pressure, available, latencies);
        pressure = Pressure::new(code);
    }
    if pressure.peak <= available {
        return;
    }
    let start = code.kernel.private_bytes.next_multiple_of(8);
    let mut homes = Homes {
        offsets: FxHashMap::default(),
        origin: Origin::Variable(code.kernel.variables.next_key()),
        end: start,
    };
    keep_in_memory(
        code,
        &lasting_victims(code, &pressure, available),
        &mut homes,
    );
    let pressure = Pressure::new(code);
    for (block, insts) in &mut code.blocks {
        let profile = pressure.profile(&code.kernel, block, insts);
        if profile.into_iter().any(|needed| needed > available) {
            let block = (block, std::mem::take(insts));
            *insts = eviction::evict(&code.kernel, block, &pressure, available, &mut homes);
        }
    }
    code.kernel.variables.push(Variable {
        name: "spilled registers".into(),
        space: Space::Private,
        offset: start,
        bytes: homes.end - start,
        declarations: Vec::new(),
    });
    code.kernel.private_bytes = homes.end;
}

/// The values that crowded blocks do not use, and enough others that those at each block's start
/// fit. The least used go first.
fn lasting_victims(code: &Code, pressure: &Pressure, available: u32) -> FxHashSet<Reg> {
    let (kernel, weights) = (&code.kernel, &pressure.weights);
    let mentioned = |inst: &Inst| inst.uses().chain(inst.dsts.clone()).collect::<Vec<_>>();
    let mut mentions = SecondaryMap::<Reg, u32>::new();
    (kernel.insts.values().flat_map(mentioned)).for_each(|reg| mentions[reg] += 1);

    let mut victims = FxHashSet::default();
    for (block, insts) in &code.blocks {
        let own: FxHashSet<Reg> = insts.iter().flat_map(mentioned).collect();
        let live = pressure.liveness.live_in(block).iter();
        let (gone, mut kept): (Vec<Reg>, Vec<Reg>) = live.partition(|it| victims.contains(*it));
        let passing = gone.iter().filter(|reg| !own.contains(reg));
        let peak = pressure.profile(kernel, block, insts).into_iter().max();
        let mut peak = (peak.unwrap_or(0)).saturating_sub(passing.map(|&it| weights[it]).sum());
        let mut at_start: u32 = kept.iter().map(|&reg| weights[reg]).sum();

        kept.retain(|&reg| kernel.regs[reg].class == Class::Lane && weights[reg] > 0);
        kept.sort_by_key(|reg| (own.contains(reg), mentions[*reg], *reg));
        for reg in kept {
            let is_crowded = peak > available;
            if is_crowded && (at_start + WORKING_REGISTERS > available || !own.contains(&reg)) {
                victims.insert(reg);
                at_start -= weights[reg];
                peak -= weights[reg] * u32::from(!own.contains(&reg));
            }
        }
    }
    victims
}

/// Loads each of the victims before its first use in a block, and stores it after every definition.
fn keep_in_memory(code: &mut Code, victims: &FxHashSet<Reg>, homes: &mut Homes) {
    for insts in code.blocks.values_mut() {
        let mut at_hand = FxHashSet::default();
        for inst in std::mem::take(insts) {
            let is_victim = |reg: &Reg| victims.contains(reg);
            let wanted = inst.uses().filter(is_victim);
            for reg in wanted.filter(|&reg| at_hand.insert(reg)) {
                insts.push(homes.load(&code.kernel, reg, &inst));
            }
            insts.push(inst.clone());
            for reg in inst.dsts.iter().copied().filter(is_victim) {
                at_hand.insert(reg);
                insts.push(homes.store(&code.kernel, reg, &inst));
            }
        }
    }
}
