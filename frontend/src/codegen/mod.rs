//! From SSA to a kernel's instructions.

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

use self::pressure::Pressure;
use crate::ir::{Dominators, Function};

/// Registers that hold no value of the program: the stack pointer, and addresses in the making.
const RESERVED_REGISTERS: u32 = 4;

/// The fewest registers that a lane is given.
const FEWEST_REGISTERS: u32 = 16;

/// With this many registers a GPU still runs all the warps that it can hold, so the scheduler may
/// always use them. Beyond that it may fill the step in which registers are granted.
const FREE_REGISTERS: u32 = 32;
const REGISTER_STEP: u32 = 8;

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

pub fn generate(mut function: Function, kernel: Kernel, target: &Target) -> Kernel {
    let cfg = shape::prepare(&mut function);
    let cfg = funnel::add_meetings(&mut function, cfg);
    let dominators = Dominators::new(&cfg);
    let joins = reconverge::find_joins(&function, &cfg, &dominators);
    let uniformity = uniformity::Uniformity::new(&function, &cfg, &dominators, &joins);
    let (mut code, copies) = emit::emit(&function, &cfg, &dominators, &joins, &uniformity, kernel);
    coalesce::coalesce(&mut code, &copies);
    shape::remove_empty_blocks(&mut code);

    let available = target.max_registers.saturating_sub(RESERVED_REGISTERS);
    let mut pressure = Pressure::new(&mut code);
    if pressure.peak > available {
        spill::spill(&mut code, &pressure, available);
        pressure = Pressure::new(&mut code);
    }
    let granted = (pressure.peak + RESERVED_REGISTERS).next_multiple_of(REGISTER_STEP);
    let budget = (granted.max(FREE_REGISTERS) - RESERVED_REGISTERS).min(available);
    schedule::schedule(&mut code, &pressure, budget);

    let needed = Pressure::new(&mut code).peak + RESERVED_REGISTERS;
    code.kernel.hardware_registers = needed.max(FEWEST_REGISTERS).min(target.max_registers);
    code.kernel
}
