//! From SSA to a kernel's instructions.

mod budget;
mod coalesce;
mod dependences;
mod emit;
mod funnel;
mod pressure;
mod reconverge;
mod schedule;
mod shape;
mod spill;
mod uniformity;

use cranelift_entity::PrimaryMap;
use warploom_isa::{BlockId, Inst, Kernel, Liveness, Target};

use self::budget::Budget;
pub use self::budget::registers_for;
use self::pressure::Pressure;
use crate::ir::{Dominators, Function};
use crate::passes::Goal;

/// A kernel whose blocks can still change.
struct Code {
    kernel: Kernel,
    blocks: PrimaryMap<BlockId, Vec<Inst>>,
}

impl Code {
    /// Copies the blocks into the kernel, and analyses it.
    fn assemble(&mut self) -> Liveness {
        self.kernel.insts.clear();
        self.kernel.blocks.clear();
        for block in self.blocks.values() {
            self.kernel.push_block(block.iter().cloned());
        }
        Liveness::new(&self.kernel)
    }
}

pub fn generate(mut function: Function, kernel: Kernel, target: &Target, goal: Goal) -> Kernel {
    let cfg = shape::prepare(&mut function);
    let cfg = funnel::add_meetings(&mut function, cfg);
    let dominators = Dominators::new(&cfg);
    let joins = reconverge::find_joins(&function, &cfg, &dominators);
    let uniformity = uniformity::Uniformity::new(&function, &cfg, &dominators, &joins);
    let (mut code, copies) = emit::emit(&function, &cfg, &dominators, &joins, &uniformity, kernel);
    coalesce::coalesce(&mut code, &copies);
    shape::remove_empty_blocks(&mut code);

    let budget = Budget::new(&code.kernel, target);
    let mut pressure = Pressure::new(&mut code);
    if pressure.peak > budget.limit() {
        let latencies = (goal != Goal::Step).then_some(&target.latencies);
        spill::spill(&mut code, pressure, budget.limit(), latencies);
        pressure = Pressure::new(&mut code);
    }
    let allowed = budget.for_scheduling(pressure.peak, pressure.peak_within_sequences);
    if goal != Goal::Step {
        schedule::schedule(&mut code, &pressure, allowed, &target.latencies);
    }
    let scheduled = Pressure::new(&mut code);
    let with_addresses = scheduled.peak + pressure::address_registers(&code);
    let wanted = with_addresses.max(scheduled.peak_within_sequences);
    code.kernel.hardware_registers = budget.total(wanted.min(allowed).max(scheduled.peak));
    code.kernel
}
