//! Expands each block into operations, and times them for a warp that has its sub-core to itself.

use std::collections::HashSet;

use cranelift_entity::EntityRef;
use enum_map::EnumMap;
use warploom_isa::{AsyncOp, BlockId, Inst, InstId, Kernel, MatrixOp, Op, Operand, Reg, Width};

use super::adders::Balance;
use super::costs::{Expansion, Expansions};
use super::joins::joins;
use super::operands::{RegisterFile, moved_words};
use super::shared::{Prelude, SharedWork};
use super::slots::{AWAITS_BATCHES, Dependences, Slot};
use super::values::{Value, Values};
use super::{Action, MicroOp};
use crate::description::{Cost, Hardware, Unit};

/// A slower result goes through the scoreboard, so that waiting for other warps counts towards it.
const LONGEST_STATIC_LATENCY: u32 = 15;

struct Scheduler<'a> {
    kernel: &'a Kernel,
    expansions: &'a Expansions,
    hardware: &'a Hardware,
    ops: Vec<MicroOp>,
    dependences: Dependences,
    values: Values,
    /// The result of a serial instruction, if that was the last to issue.
    unfinished: Option<Value>,
    block: BlockId,
    /// When the next operation could issue.
    time: u32,
    unit_free_at: EnumMap<Unit, u32>,
    balance: Balance,
    registers: RegisterFile,
    has_copies: bool,
}

/// The operations, the first operation of each instruction, and who waits for whom.
pub(super) fn schedule(
    kernel: &Kernel,
    expansions: &Expansions,
    hardware: &Hardware,
) -> (Vec<MicroOp>, Vec<u32>, Dependences) {
    let mut scheduler = Scheduler {
        kernel,
        expansions,
        hardware,
        ops: Vec::new(),
        dependences: Dependences::default(),
        values: Values::default(),
        unfinished: None,
        block: BlockId::new(0),
        time: 0,
        unit_free_at: EnumMap::default(),
        balance: Balance::default(),
        registers: RegisterFile::new(hardware),
        has_copies: (kernel.insts.values()).any(|it| matches!(it.op, Op::Async(AsyncOp::Copy(_)))),
    };
    let mut shared = SharedWork::new(kernel, hardware);
    let joins = joins(kernel);
    let mut starts = Vec::with_capacity(kernel.insts.len() + 1);
    for block in kernel.blocks.keys() {
        scheduler.start_block(block);
        for (id, inst) in kernel.block_insts(block) {
            starts.push(scheduler.ops.len() as u32);
            if id.index() == 0 {
                scheduler.start_kernel(id);
            }
            if id == kernel.blocks[block] && joins[block] {
                scheduler.issue(
                    id,
                    hardware.instructions.reconverge,
                    false,
                    Value::default(),
                );
            }
            scheduler.add(id, inst, &mut shared);
        }
        scheduler.end_block();
    }
    starts.push(scheduler.ops.len() as u32);
    (scheduler.ops, starts, scheduler.dependences)
}

impl Scheduler<'_> {
    fn start_kernel(&mut self, first: InstId) {
        let costs = &self.hardware.instructions;
        self.issue(first, costs.start, false, Value::default());
        let used: HashSet<Reg> = self.kernel.insts.values().flat_map(Inst::uses).collect();
        for &(reg, _) in self
            .kernel
            .inputs
            .iter()
            .filter(|(reg, _)| used.contains(reg))
        {
            let loaded = self.issue(first, costs.input, false, Value::default());
            self.values.set(self.block, reg, loaded);
        }
    }

    fn start_block(&mut self, block: BlockId) {
        self.block = block;
        self.time = 0;
        self.unit_free_at = EnumMap::default();
        self.unfinished = None;
        self.balance = Balance::new(block, self.kernel, self.expansions);
    }

    fn add(&mut self, id: InstId, inst: &Inst, shared: &mut SharedWork<'_>) {
        self.load_wide_constants(id, inst);
        let mut needs = match shared.prelude(self.block, inst) {
            Some(prelude) => self.issue_prelude(id, inst, &prelude),
            None => Value::default(),
        };
        needs.merge(&self.values.read(self.block, inst.uses()));
        let branches_on = inst.uses().next().filter(|_| inst.op.is_terminator());
        if let Some(predicate) = inst.guard.map(|guard| guard.reg).or(branches_on) {
            let decides = self.values.get(self.block, predicate).decides;
            needs.ready = needs.ready.max(decides);
        }
        let expansion = self.expansions[id];
        if let Some(merging) = expansion.merging {
            needs = self.issue(id, merging, false, needs);
        }

        if expansion.drains_stores {
            self.start_fence(id);
        }

        let falls_through = inst.op == Op::Jump(BlockId::new(self.block.index() + 1));
        let result = match falls_through || expansion.cost == Cost::FREE {
            true => needs,
            false => self.issue_own(id, inst, expansion, needs),
        };
        for &reg in &inst.dsts {
            let mut value = result.clone();
            if inst.guard.is_some() {
                value.merge(self.values.get(self.block, reg));
            }
            self.values.set(self.block, reg, value);
        }
    }

    /// An instruction has room for the upper half of a double.
    fn load_wide_constants(&mut self, id: InstId, inst: &Inst) {
        if self.expansions[id].cost == Cost::one(Unit::Fp64) {
            let is_wide = |it: &&Operand| matches!(it, Operand::Imm(bits) if *bits as u32 != 0);
            for _ in inst.srcs.iter().filter(is_wide) {
                let cost = self.hardware.instructions.wide_constant;
                self.issue(id, cost, false, Value::default());
            }
        }
    }

    /// A fence makes a trip of its own, beside those of the stores that it waits for.
    fn start_fence(&mut self, id: InstId) {
        let latency = self.hardware.compute_unit.fence_latency;
        if latency > 0 {
            self.issue(id, Cost::one(Unit::Control), false, Value::default());
            let last = self.ops.len() - 1;
            (self.ops[last].slot, self.ops[last].latency) = (Some(Slot::STORES), latency as u16);
        }
    }

    fn issue_prelude(&mut self, id: InstId, inst: &Inst, prelude: &Prelude) -> Value {
        let regs = prelude.sources.iter().copied();
        let sources = self.values.read(self.block, regs);
        let is_early_address = inst.op.touches_memory() && !self.must_wait_for(&sources);
        let sources_ready = sources.ready;
        self.balance.count_wide(prelude.cost);
        let mut result = self.issue(
            id,
            prelude.cost,
            prelude.cost.count(Unit::Integer) == 1,
            sources,
        );
        if let Some(writer) = result.writer.filter(|_| is_early_address) {
            // A compiler would have formed the address as soon as its parts were ready.
            let latency = u32::from(self.ops[writer].latency);
            result.ready = result.ready.min(sources_ready + latency);
        }
        result
    }

    /// Issues an instruction's own operations, and gives the last what is special to the instruction.
    fn issue_own(&mut self, id: InstId, inst: &Inst, expansion: Expansion, needs: Value) -> Value {
        let cost = expansion.cost;
        let is_uniform = |writer: usize| self.ops[writer].unit == Unit::Uniform;
        let is_from_uniform = needs.writer.is_some_and(is_uniform);
        let mut result = self.issue(id, cost, expansion.suits_multiplier, needs);
        let last = self.ops.len() - 1;
        let op = &mut self.ops[last];

        if self.registers.read(inst, self.kernel) && cost == Cost::one(op.unit) {
            if matches!(op.unit, Unit::Fp32 | Unit::Fp64) {
                op.action = Action::WideCompute;
            }
            if matches!(op.unit, Unit::Fp32 | Unit::Integer | Unit::Multiply) {
                op.register_cycles = 1;
            }
        }
        if matches!(op.unit, Unit::Memory | Unit::Global) {
            op.register_cycles = self.registers.transfer(moved_words(inst));
        }
        let is_predicate = |&reg: &Reg| self.kernel.regs[reg].width == Width::Pred;
        // A warp that exits leaves no copy behind.
        let is_last = inst.op == Op::Exit && self.has_copies;
        if is_last || matches!(inst.op, Op::Async(AsyncOp::Wait(..))) {
            op.waits |= AWAITS_BATCHES;
        }
        if let Some(action) = expansion.action {
            op.action = action;
            result = match inst.op {
                // The kernel waits for the sums itself.
                Op::Matrix(MatrixOp::Product(it)) if it.from_local.is_some() => Value::default(),
                _ => Value::awaiting(last),
            };
        } else if expansion.drains_stores {
            op.waits |= Slot::EFFECTS.bit() | Slot::STORES.bit();
        } else if inst.dsts.first().is_some_and(is_predicate) {
            let unit = &self.hardware.compute_unit;
            result.decides = self.time - 1 + unit.predicate_latency;
            if is_from_uniform {
                result.decides = result.decides.max(unit.uniform_branch_latency);
            }
        }
        result
    }

    /// Whether the value awaits a result on the scoreboard that no operation has waited for yet.
    fn must_wait_for(&self, value: &Value) -> bool {
        let is_awaited = |&producer: &usize| self.dependences.is_awaited(producer);
        !value.producers.iter().all(is_awaited)
    }

    /// Appends the operations of `cost`, after what it needs, and returns its result.
    fn issue(
        &mut self,
        inst: InstId,
        cost: Cost,
        suits_multiplier: bool,
        mut needs: Value,
    ) -> Value {
        if let Some(unfinished) = self.unfinished.take_if(|_| cost != Cost::FREE) {
            needs.merge(&unfinished);
        }
        let (first, mut first_time) = (self.ops.len(), None);
        let mut result = needs.clone();
        if self.must_wait_for(&needs) {
            // After a wait of unknown length, the units can be taken to be free.
            self.unit_free_at = EnumMap::default();
        }
        for mut unit in cost.sequence() {
            if unit == Unit::Integer && suits_multiplier && self.hardware.units.multiplier_adds {
                unit = self.balance.choose();
            }
            let action = match unit {
                Unit::Memory => Action::Shuffle,
                Unit::Wide => Action::WideCompute,
                _ => Action::Compute,
            };
            let (unit, turns) = if unit == Unit::Wide {
                (Unit::Multiply, 2)
            } else {
                (unit, 1)
            };
            let stall = needs.ready.saturating_sub(self.time);
            let time = (self.time + stall).max(self.unit_free_at[unit]);
            let whole = *first_time.get_or_insert(time) + cost.latency();
            let latency = self.hardware.latency(unit).max(whole.saturating_sub(time));
            self.time = time + 1;
            self.unit_free_at[unit] = time + turns * self.hardware.interval(unit);

            let writer = self.ops.len();
            result = if latency > LONGEST_STATIC_LATENCY {
                Value::awaiting(writer)
            } else {
                Value {
                    ready: time + latency,
                    writer: Some(writer),
                    ..Value::default()
                }
            };

            let stall = stall as u16;
            let latency = latency.min(u16::MAX.into()) as u16;
            self.ops.push(MicroOp {
                inst,
                waits: 0,
                stall,
                stall_is_fetch: false,
                register_cycles: self
                    .registers
                    .transfer(2 * u32::from(unit == Unit::Special)),
                latency,
                unit,
                action,
                slot: None,
            });
        }
        if first_time.is_some() {
            for &producer in &needs.producers {
                self.dependences.wait(first, producer);
            }
            for &reg in &needs.live_in {
                self.dependences.read_live_in(first, self.block, reg);
            }
        }
        if cost.is_serial() {
            self.unfinished = Some(result.clone());
        }
        result
    }

    /// Hands the results that may still be on their way to the blocks that follow.
    fn end_block(&mut self) {
        let unit = &self.hardware.compute_unit;
        let pause = match self.ops.last() {
            Some(op) if self.kernel.insts[op.inst].op.is_terminator() => {
                unit.branch_latency.min(unit.jump_latency)
            }
            _ => 1,
        };
        let next_block = (self.time + pause).saturating_sub(1);
        for &reg in self
            .kernel
            .block_insts(self.block)
            .flat_map(|(_, inst)| &inst.dsts)
        {
            if let Some(value) = self.values.take(reg) {
                let late = value.writer.filter(|_| value.ready > next_block);
                self.dependences.leave_block(
                    reg,
                    value.producers.into_iter().chain(late),
                    &value.live_in,
                );
            }
        }
    }
}
