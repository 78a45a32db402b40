//! The function for a segment: uniform arithmetic once, a loop over lanes, and the final stores.

use std::array;
use std::collections::BTreeMap;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I32X4, I64, I64X2};
use cranelift_codegen::ir::{
    self, AbiParam, Block, BlockArg, Function, InstBuilder, MemFlagsData, Value,
};
use warploom_isa::{Class, Inst, InstId, Kernel, Operand, Reg, RegSet, Width};

use super::quad::{Quad, Vectors};
use crate::Error;
use crate::compile::{Bank, Slot};

const QUAD_LANES: i64 = 4;

pub(super) fn build(
    function: &mut Function,
    kernel: &Kernel,
    insts: &[InstId],
    outputs: &RegSet,
    slot: &mut dyn FnMut(Reg) -> Slot,
) -> Result<(), Error> {
    function.signature.params = vec![AbiParam::new(I64); 4];
    let [before, body, after] = array::from_fn(|_| {
        let block = function.dfg.make_block();
        function.layout.append_block(block);
        block
    });
    let [warp, scratch, inputs, lanes] =
        array::from_fn(|_| function.dfg.append_block_param(before, I64));
    let lane = function.dfg.append_block_param(body, I64);
    let mut segment = Segment {
        vectors: Vectors {
            at: FuncCursor::new(function),
        },
        kernel,
        slot,
        before,
        body,
        banks: [warp, scratch, inputs],
        lanes,
        lane,
        values: BTreeMap::new(),
    };
    for &id in insts {
        segment.instruction(&kernel.insts[id])?;
    }
    segment.finish(outputs, after);
    Ok(())
}

struct Segment<'a> {
    vectors: Vectors<'a>,
    kernel: &'a Kernel,
    slot: &'a mut dyn FnMut(Reg) -> Slot,
    /// Runs once, and has all that is uniform.
    before: Block,
    /// Runs for each four lanes.
    body: Block,
    banks: [Value; 3],
    /// The mask of the active lanes.
    lanes: Value,
    /// The first of the body's four.
    lane: Value,
    /// The latest value of each register that has been read or written.
    values: BTreeMap<Reg, Quad>,
}

fn flags() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

fn offset(slot: Slot) -> i32 {
    4 * slot.word as i32
}

impl Segment<'_> {
    fn instruction(&mut self, inst: &Inst) -> Result<(), Error> {
        let dst = inst.dsts[0];
        let overwritten = inst.guard.map(|_| dst);
        inst.uses()
            .chain(overwritten)
            .for_each(|reg| self.fetch(reg));
        self.go_to(match self.kernel.regs[dst].class {
            Class::Uniform => self.before,
            Class::Lane => self.body,
        });

        let widths = inst.op.signature().srcs;
        let mut srcs = inst.srcs.iter().zip(widths).map(|(src, width)| match *src {
            Operand::Reg(reg) => self.values[&reg],
            Operand::Imm(bits) => self.vectors.constant(width, bits),
        });
        let unsupported = || Error::Compile(format!("`{}` has no vector code", inst.op));
        let first = srcs.next().ok_or_else(unsupported)?;
        let srcs = [
            first,
            srcs.next().unwrap_or(first),
            srcs.next().unwrap_or(first),
        ];
        let mut result = self
            .vectors
            .operation(inst.op, srcs)
            .ok_or_else(unsupported)?;
        if let Some(guard) = inst.guard {
            let (holds, old) = (self.values[&guard.reg].low(), self.values[&dst]);
            result = match guard.negated {
                false => self.vectors.select(holds, result, old),
                true => self.vectors.select(holds, old, result),
            };
        }
        self.values.insert(dst, result);
        Ok(())
    }

    /// Loads a register, unless it has a value already.
    fn fetch(&mut self, reg: Reg) {
        if self.values.contains_key(&reg) {
            return;
        }
        let slot = (self.slot)(reg);
        self.go_to(self.before);
        let quad = match (slot.kind.class, slot.kind.width) {
            (Class::Uniform, Width::B64) => {
                let scalar = self.load_scalar(I64, slot);
                let both = self.vectors.at.ins().splat(I64X2, scalar);
                Quad::Wide(both, both)
            }
            (Class::Uniform, _) => {
                let scalar = self.load_scalar(I32, slot);
                Quad::Narrow(self.vectors.at.ins().splat(I32X4, scalar))
            }
            (Class::Lane, Width::Pred) => {
                let mask = self.load_scalar(I64, slot);
                self.go_to(self.body);
                Quad::Narrow(self.expand(mask))
            }
            (Class::Lane, _) => {
                self.go_to(self.body);
                self.load_lanes(slot)
            }
        };
        self.values.insert(reg, quad);
    }

    fn finish(mut self, outputs: &RegSet, after: Block) {
        let outputs: Vec<_> = outputs
            .iter()
            .map(|&reg| ((self.slot)(reg), self.values[&reg]))
            .collect();
        let (uniform, per_lane): (Vec<_>, Vec<_>) =
            outputs.into_iter().partition(|(slot, _)| slot.is_uniform());

        self.go_to(self.body);
        let mut active = None;
        let mut masks = Vec::new();
        for &(slot, quad) in &per_lane {
            match slot.kind.width {
                Width::Pred => masks.push((slot, self.collect(quad))),
                _ => self.store_lanes(slot, quad, &mut active),
            }
        }
        self.close_loop(&masks, after, per_lane.is_empty());

        self.go_to(after);
        for (slot, mask) in masks {
            let mask = match slot.bank {
                Bank::Warp => {
                    let old = self.load_scalar(I64, slot);
                    self.vectors.at.ins().bitselect(self.lanes, mask, old)
                }
                _ => mask,
            };
            self.store_scalar(slot, mask);
        }
        for (slot, quad) in uniform {
            let at = &mut self.vectors.at;
            let scalar = at.ins().extractlane(quad.low(), 0);
            let scalar = match slot.kind.width {
                Width::Pred => at.ins().sextend(I64, scalar),
                Width::B32 => at.ins().uextend(I64, scalar),
                Width::B64 => scalar,
            };
            self.store_scalar(slot, scalar);
        }
        self.vectors.at.ins().return_(&[]);
    }

    /// Makes the body run from the first active lane to the last, or only once.
    fn close_loop(&mut self, masks: &[(Slot, Value)], after: Block, once: bool) {
        let at = &mut self.vectors.at;
        at.goto_bottom(self.before);
        let first = at.ins().ctz(self.lanes);
        let first = at.ins().band_imm_s(first, -QUAD_LANES);
        let zero = at.ins().iconst(I64, 0);
        let unused = at.ins().clz(self.lanes);
        let all = at.ins().iconst(I64, 64);
        let end = at.ins().isub(all, unused);
        let initial = [first].into_iter().chain(masks.iter().map(|_| zero));
        at.ins()
            .jump(self.body, &initial.map(BlockArg::from).collect::<Vec<_>>());

        at.goto_bottom(self.body);
        if once {
            at.ins().jump(after, &[]);
            return;
        }
        let next = at.ins().iadd_imm_s(self.lane, QUAD_LANES);
        let more = at.ins().icmp(IntCC::UnsignedLessThan, next, end);
        let carried = [next]
            .into_iter()
            .chain(masks.iter().map(|&(_, mask)| mask));
        let carried: Vec<_> = carried.map(BlockArg::from).collect();
        at.ins().brif(more, self.body, &carried, after, &[]);
    }

    /// The body's four bits of a mask, as a predicate.
    fn expand(&mut self, mask: Value) -> Value {
        let bits = self.vectors.words(I32X4, [1, 2, 4, 8]);
        let at = &mut self.vectors.at;
        let shifted = at.ins().ushr(mask, self.lane);
        let word = at.ins().ireduce(I32, shifted);
        let spread = at.ins().splat(I32X4, word);
        let own = at.ins().band(spread, bits);
        at.ins().icmp(IntCC::Equal, own, bits)
    }

    /// Adds a predicate's four bits to a mask that the loop carries, and returns that.
    fn collect(&mut self, predicate: Quad) -> Value {
        let at = &mut self.vectors.at;
        let so_far = at.func.dfg.append_block_param(self.body, I64);
        let bits = at.ins().vhigh_bits(I32, predicate.low());
        let bits = at.ins().uextend(I64, bits);
        let placed = at.ins().ishl(bits, self.lane);
        at.ins().bor(so_far, placed)
    }

    fn load_lanes(&mut self, slot: Slot) -> Quad {
        let address = self.lanes_address(slot);
        let mut load = |ty, after| {
            self.vectors
                .at
                .ins()
                .load(ty, flags(), address, offset(slot) + after)
        };
        match slot.kind.width {
            Width::B64 => Quad::Wide(load(I64X2, 0), load(I64X2, 16)),
            _ => Quad::Narrow(load(I32X4, 0)),
        }
    }

    fn store_lanes(&mut self, slot: Slot, mut quad: Quad, active: &mut Option<Value>) {
        if slot.bank == Bank::Warp {
            let active = *active.get_or_insert_with(|| self.expand(self.lanes));
            let old = self.load_lanes(slot);
            quad = self.vectors.select(active, quad, old);
        }
        let address = self.lanes_address(slot);
        let at = &mut self.vectors.at;
        at.ins().store(flags(), quad.low(), address, offset(slot));
        if let Quad::Wide(_, high) = quad {
            at.ins().store(flags(), high, address, offset(slot) + 16);
        }
    }

    fn lanes_address(&mut self, slot: Slot) -> Value {
        let shift = if slot.kind.width == Width::B64 { 3 } else { 2 };
        let bytes = self.vectors.at.ins().ishl_imm_u(self.lane, shift);
        self.vectors
            .at
            .ins()
            .iadd(self.banks[slot.bank as usize], bytes)
    }

    fn load_scalar(&mut self, ty: ir::Type, slot: Slot) -> Value {
        let bank = self.banks[slot.bank as usize];
        self.vectors.at.ins().load(ty, flags(), bank, offset(slot))
    }

    fn store_scalar(&mut self, slot: Slot, value: Value) {
        let bank = self.banks[slot.bank as usize];
        self.vectors
            .at
            .ins()
            .store(flags(), value, bank, offset(slot));
    }

    fn go_to(&mut self, block: Block) {
        self.vectors.at.goto_bottom(block);
    }
}
