//! Expands each block into steps, and times them for a warp that has its sub-core to itself.

use std::collections::HashSet;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;
use strum::EnumCount;
use warploom_isa::{BlockId, Class, Inst, InstId, Kernel, Op, Reg, Scope, Width};

use super::shared::SharedWork;
use super::slots::{Dependences, Slot};
use super::values::{Value, Values};
use super::{Action, Step, costs};
use crate::description::{Cost, Hardware, Unit};

/// A slower result goes through the scoreboard, so that waiting for other warps counts towards it.
const LONGEST_STATIC_LATENCY: u32 = 15;

struct Scheduler<'a> {
    kernel: &'a Kernel,
    hardware: &'a Hardware,
    steps: Vec<Step>,
    dependences: Dependences,
    values: Values,
    /// The result of a serial instruction, if that was the last to issue.
    unfinished: Option<Value>,
    block: BlockId,
    /// When the next step could issue.
    time: u32,
    unit_free_at: [u32; Unit::COUNT],
    /// Integer operations of the block less multiply operations, as far as they are decided.
    integer_surplus: i64,
    /// The per-lane operands of the last two instructions.
    recent_reads: [SmallVec<[Reg; 3]>; 2],
}

/// The steps, the first step of each instruction, and who waits for whom.
pub(super) fn schedule(kernel: &Kernel, hardware: &Hardware) -> (Vec<Step>, Vec<u32>, Dependences) {
    let mut scheduler = Scheduler {
        kernel,
        hardware,
        steps: Vec::new(),
        dependences: Dependences::default(),
        values: Values::default(),
        unfinished: None,
        block: BlockId::new(0),
        time: 0,
        unit_free_at: [0; Unit::COUNT],
        integer_surplus: 0,
        recent_reads: Default::default(),
    };
    let mut shared = SharedWork::new(kernel, hardware);
    let joins = joins(kernel);
    let mut starts = Vec::with_capacity(kernel.insts.len() + 1);
    for block in kernel.blocks.keys() {
        scheduler.start_block(block);
        for (id, inst) in kernel.block_insts(block) {
            starts.push(scheduler.steps.len() as u32);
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
    starts.push(scheduler.steps.len() as u32);
    (scheduler.steps, starts, scheduler.dependences)
}

/// The blocks in which lanes that disagreed meet again.
fn joins(kernel: &Kernel) -> SecondaryMap<BlockId, bool> {
    let only_exits = |block| kernel.insts[kernel.blocks[block]].op == Op::Exit;
    let mut joins = SecondaryMap::new();
    for inst in kernel.insts.values() {
        if let Op::Branch {
            reconverge: Some(block),
            ..
        } = inst.op
            && inst.uses().any(|reg| kernel.regs[reg].class == Class::Lane)
            && !inst
                .op
                .successors()
                .into_iter()
                .chain([block])
                .any(only_exits)
        {
            joins[block] = true;
        }
    }
    joins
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
        (self.block, self.time, self.unit_free_at) = (block, 0, [0; Unit::COUNT]);
        self.unfinished = None;
        let fixed = self
            .kernel
            .block_insts(block)
            .filter(|(_, inst)| !costs::suits_multiplier(inst));
        let costs = fixed.map(|(_, inst)| costs::cost(inst, self.kernel, self.hardware));
        let surplus = |cost: Cost| {
            i64::from(cost.count(Unit::Integer))
                - i64::from(cost.count(Unit::Multiply) + 2 * cost.count(Unit::Wide))
        };
        self.integer_surplus = costs.map(surplus).sum();
    }

    fn add(&mut self, id: InstId, inst: &Inst, shared: &mut SharedWork<'_>) {
        let mut needs = Value::default();
        if let Some(prelude) = shared.prelude(self.block, inst) {
            let sources = self
                .values
                .read(self.block, prelude.sources.iter().copied());
            let is_known_early = sources
                .producers
                .iter()
                .all(|&it| self.dependences.is_awaited(it));
            let sources_ready = sources.ready;
            self.integer_surplus -= 2 * i64::from(prelude.cost.count(Unit::Wide));
            needs = self.issue(id, prelude.cost, true, sources);
            if let Some(writer) = needs
                .writer
                .filter(|_| is_known_early && inst.op.touches_memory())
            {
                // A compiler would have formed the address as soon as its parts were ready.
                needs.ready = needs
                    .ready
                    .min(sources_ready + u32::from(self.steps[writer].latency));
            }
        }
        needs.merge(&self.values.read(self.block, inst.uses()));
        let branches_on = inst.uses().next().filter(|_| inst.op.is_terminator());
        if let Some(predicate) = inst.guard.map(|guard| guard.reg).or(branches_on) {
            needs.ready = needs
                .ready
                .max(self.values.get(self.block, predicate).decides);
        }

        if costs::is_merged_first(inst, self.kernel, self.hardware) {
            needs = self.issue(id, self.hardware.instructions.merge_atomic, false, needs);
        }
        let cost = match inst.op {
            Op::Jump(target) if target.index() == self.block.index() + 1 => Cost::FREE,
            _ => costs::cost(inst, self.kernel, self.hardware),
        };
        let is_from_uniform = needs
            .writer
            .is_some_and(|it| self.steps[it].unit == Unit::Uniform);
        let mut result = self.issue(id, cost, costs::suits_multiplier(inst), needs);
        if cost != Cost::FREE && self.read_operands(inst) > self.hardware.units.register_reads {
            let is_arithmetic = [Unit::Fp32, Unit::Fp64].map(Cost::one).contains(&cost);
            if let Some(step) = self.steps.last_mut().filter(|_| is_arithmetic) {
                step.action = Action::WideCompute;
            }
        }
        if let Some(last) = self
            .steps
            .len()
            .checked_sub(1)
            .filter(|_| cost != Cost::FREE)
        {
            if let Some(action) = costs::action(inst, self.kernel, self.hardware) {
                self.steps[last].action = action;
                result = Value::awaiting(last);
            } else if inst.op == Op::Fence(Scope::Device) {
                self.steps[last].waits |= Slot::EFFECTS.bit() | Slot::STORES.bit();
            } else if inst
                .dsts
                .first()
                .is_some_and(|&reg| self.kernel.regs[reg].width == Width::Pred)
            {
                let unit = &self.hardware.compute_unit;
                let earliest = if is_from_uniform {
                    unit.uniform_branch_latency
                } else {
                    0
                };
                result.decides = earliest.max(self.time - 1 + unit.predicate_latency);
            }
        }
        for &reg in &inst.dsts {
            let mut value = result.clone();
            if inst.guard.is_some() {
                value.merge(self.values.get(self.block, reg));
            }
            self.values.set(self.block, reg, value);
        }
    }

    /// How many of the instruction's operands must come from the register file.
    fn read_operands(&mut self, inst: &Inst) -> u32 {
        let sources = inst.srcs.iter().filter_map(|source| source.reg());
        let mut reads: SmallVec<[Reg; 3]> = sources
            .filter(|&reg| self.kernel.regs[reg].class == Class::Lane)
            .collect();
        reads.dedup();
        let is_new = |reg: &&Reg| !self.recent_reads.iter().any(|it| it.contains(reg));
        let count = reads.iter().filter(is_new).count();
        self.recent_reads.swap(0, 1);
        self.recent_reads[0] = reads;
        count as u32
    }

    /// Appends the steps of `cost`, after what it needs, and returns its result.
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
        let (first, mut first_time) = (self.steps.len(), None);
        let mut result = needs.clone();
        if needs
            .producers
            .iter()
            .any(|&it| !self.dependences.is_awaited(it))
        {
            // After a wait of unknown length, the units can be taken to be free.
            self.unit_free_at = [0; Unit::COUNT];
        }
        for mut unit in cost.sequence() {
            if unit == Unit::Integer && suits_multiplier && self.hardware.units.multiplier_adds {
                unit = if self.integer_surplus > 0 {
                    Unit::Multiply
                } else {
                    Unit::Integer
                };
                self.integer_surplus -= if unit == Unit::Multiply { 1 } else { -1 };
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
            let time = (self.time + stall).max(self.unit_free_at[unit as usize]);
            let whole = *first_time.get_or_insert(time) + cost.latency();
            let latency = self.hardware.latency(unit).max(whole.saturating_sub(time));
            self.time = time + 1;
            self.unit_free_at[unit as usize] = time + turns * self.hardware.interval(unit);

            let writer = self.steps.len();
            result = if latency > LONGEST_STATIC_LATENCY {
                Value::awaiting(writer)
            } else {
                Value {
                    ready: time + latency,
                    writer: Some(writer),
                    ..Value::default()
                }
            };

            let (stall, latency) = (stall as u16, latency.min(u16::MAX.into()) as u16);
            self.steps.push(Step {
                inst,
                waits: 0,
                stall,
                stall_is_fetch: false,
                latency,
                unit,
                action,
                slot: None,
            });
        }
        if first_time.is_some() {
            needs
                .producers
                .iter()
                .for_each(|&producer| self.dependences.wait(first, producer));
            needs
                .inherited
                .iter()
                .for_each(|&reg| self.dependences.inherit(first, self.block, reg));
        }
        if cost.is_serial() {
            self.unfinished = Some(result.clone());
        }
        result
    }

    /// Hands the results that may still be on their way to the blocks that follow.
    fn end_block(&mut self) {
        let unit = &self.hardware.compute_unit;
        let pause = match self.steps.last() {
            Some(step) if self.kernel.insts[step.inst].op.is_terminator() => {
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
                self.dependences.bequeath(
                    reg,
                    value.producers.into_iter().chain(late),
                    &value.inherited,
                );
            }
        }
    }
}
