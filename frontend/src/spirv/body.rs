//! Reads the body of a function: its blocks, its lines and its control flow.

use rustc_hash::FxHashMap;
use spirv::Op;
use warploom_isa::Location;

use super::Unit;
use super::words::{Id, Instruction, malformed};
use crate::build::{Builder, Outcome, Typed};
use crate::ir::{Block, Slot, Unroll};
use crate::link::Linker;

/// The instructions of `NonSemantic.Shader.DebugInfo` that give lines.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;

/// The state of reading one function or initialiser.
pub struct Scope<'a, 'u> {
    pub unit: &'u Unit<'a>,
    pub linker: &'u mut Linker,
    pub b: Builder,
    /// How deep the constant that is being read nests.
    pub depth: u32,
    /// Each with the id of its type.
    pub values: FxHashMap<Id, (Typed, Id)>,
    labels: FxHashMap<Id, Label>,
    current: Option<Id>,
    /// The slots of each phi, and its pairs of a value and a block.
    phis: Vec<(Vec<Slot>, &'a [Id])>,
}

struct Label {
    first: Block,
    /// Where its terminator starts, since built-ins and switches add blocks.
    last: Option<Block>,
    /// What is asked for the loop that it heads.
    unroll: Unroll,
}

impl<'a, 'u> Scope<'a, 'u> {
    pub fn new(unit: &'u Unit<'a>, linker: &'u mut Linker, name: &str) -> Self {
        Self {
            unit,
            b: Builder::new(name, linker.environment),
            linker,
            depth: 0,
            values: FxHashMap::default(),
            labels: FxHashMap::default(),
            current: None,
            phis: Vec::new(),
        }
    }

    pub fn function(&mut self, body: &[Instruction<'a>]) -> Outcome<()> {
        self.b.function.results = self.b.slots(&self.unit.ty(body[0].operands[0])?)?;
        // The entry is kept for constants, so that they dominate every use.
        let start = self.b.function.new_block();
        self.b.jump(start);
        self.b.block = start;
        for &inst in &body[1..] {
            match inst.op() {
                Some(op) => self.statement(op, inst)?,
                None => self.unknown(inst)?,
            }
            self.b.check_size()?;
        }
        for (slots, inputs) in std::mem::take(&mut self.phis) {
            for &[value, label] in inputs.as_chunks().0 {
                let last = self.labels.get(&label).and_then(|label| label.last);
                self.b.block = last.map_or_else(|| malformed("a phi names no block"), Ok)?;
                self.b.location = self.b.function[self.b.block].end.location;
                let value = self.value(value)?;
                self.b.write(&slots, &value)?;
                self.b.check_size()?;
            }
        }
        match self.labels.values().all(|label| label.last.is_some()) {
            true => Ok(()),
            false => malformed("a block is missing or has no end"),
        }
    }

    /// `OpArithmeticFenceEXT` is newer than the `spirv` crate.
    fn unknown(&mut self, inst: Instruction<'a>) -> Outcome<()> {
        const ARITHMETIC_FENCE: u32 = 6145;
        match inst.opcode {
            ARITHMETIC_FENCE => self.statement(Op::CopyObject, inst),
            _ => inst.unsupported(),
        }
    }

    fn label(&mut self, id: Id) -> &mut Label {
        self.labels.entry(id).or_insert_with(|| Label {
            first: self.b.function.new_block(),
            last: None,
            unroll: Unroll::Automatic,
        })
    }

    fn statement(&mut self, op: Op, mut inst: Instruction<'a>) -> Outcome<()> {
        match op {
            Op::Nop | Op::NoLine | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop => {}
            Op::AssumeTrueKHR => {}
            Op::Line => self.locate(inst.word()?, inst.word()?),
            Op::Label => {
                let id = inst.word()?;
                let block = self.label(id).first;
                if self.current.replace(id).is_none() {
                    self.b.jump(block);
                }
                self.b.block = block;
            }
            Op::LoopMerge => {
                let (_merge, _continue) = (inst.word()?, inst.word()?);
                self.label(self.current.unwrap_or_default()).unroll = unroll(inst)?;
            }
            Op::LoopControlINTEL => self.b.function[self.b.block].end.unroll = unroll(inst)?,
            Op::Branch
            | Op::BranchConditional
            | Op::Switch
            | Op::Return
            | Op::ReturnValue
            | Op::Unreachable => {
                self.terminator(op, inst)?;
            }
            Op::ExtInst
                if self.unit.notes.text(*inst.operands.get(2).unwrap_or(&0)) != "OpenCL.std" =>
            {
                self.debug_information(inst.operands)?;
            }
            _ if self.command(op, inst)? => {}
            _ => {
                let (ty, id) = inst
                    .optional()
                    .zip(inst.optional())
                    .map_or_else(|| inst.unsupported(), Ok)?;
                let value = self.definition(op, ty, id, inst)?;
                self.values
                    .insert(id, (Typed::new(self.unit.ty(ty)?, value.parts)?, ty));
            }
        }
        Ok(())
    }

    fn definition(&mut self, op: Op, ty: Id, id: Id, mut inst: Instruction<'a>) -> Outcome<Typed> {
        match op {
            Op::FunctionParameter => {
                let formal = self.unit.formal(ty, id)?;
                self.b.parameter(
                    self.unit.notes.text(id),
                    &formal.ty,
                    formal.by_value.as_ref(),
                )
            }
            Op::Phi => {
                let ty = self.unit.ty(ty)?;
                let slots = self.b.slots(&ty)?;
                let value = self.b.read(&ty, &slots)?;
                self.phis.push((slots, inst.rest()));
                Ok(value)
            }
            Op::Variable => self.variable(ty, id, inst),
            _ => self.operation(
                op,
                &self.unit.ty(ty).or_else(|_| inst.unsupported())?,
                id,
                inst,
            ),
        }
    }

    fn locate(&mut self, file: Id, line: u32) {
        if line > 0 {
            let file = self
                .linker
                .file(self.unit.notes.text(file), &self.unit.notes.sources);
            self.b.location = Some(Location { file, line });
        }
    }

    fn debug_information(&mut self, operands: &[u32]) -> Outcome<()> {
        if let &[_, _, set, DEBUG_LINE, source, line, ..] = operands
            && self
                .unit
                .notes
                .text(set)
                .starts_with("NonSemantic.Shader.DebugInfo")
            && let Some(&[_, _, _, DEBUG_SOURCE, file, ..]) =
                self.unit.globals.get(&source).map(|inst| inst.operands)
            && let Some(line) = self.constant(line)?
        {
            self.locate(file, line as u32);
        }
        Ok(())
    }

    fn target(&mut self, inst: &mut Instruction) -> Outcome<Block> {
        let (id, from) = (inst.word()?, self.b.block);
        let &mut Label { first, unroll, .. } = self.label(id);
        if unroll != Unroll::Automatic {
            self.b.function[from].end.unroll = unroll;
        }
        Ok(first)
    }

    fn terminator(&mut self, op: Op, mut inst: Instruction) -> Outcome<()> {
        self.label(self.current.unwrap_or_default()).last = Some(self.b.block);
        match op {
            Op::Branch => {
                let target = self.target(&mut inst)?;
                self.b.jump(target);
            }
            Op::BranchConditional => {
                let condition = self.operand(&mut inst)?.value()?;
                let taken = self.target(&mut inst)?;
                let otherwise = self.target(&mut inst)?;
                self.b.branch(condition, taken, otherwise);
            }
            Op::Switch => {
                let value = self.operand(&mut inst)?;
                let default = self.target(&mut inst)?;
                let bits = value.element_type()?.bits();
                let mut cases = Vec::new();
                while !inst.operands.is_empty() {
                    cases.push((
                        inst.literal(bits)? & crate::ir::low_mask(bits),
                        self.target(&mut inst)?,
                    ));
                }
                self.b.switch(value.value()?, cases, default);
            }
            Op::ReturnValue => {
                let result = self.operand(&mut inst)?;
                self.b.finish(&result)?;
            }
            _ => self.b.function[self.b.block].end.location = self.b.location,
        }
        Ok(())
    }
}

/// Reads a loop control, whose parameters follow in the order of their bits.
fn unroll(mut inst: Instruction) -> Outcome<Unroll> {
    use spirv::LoopControl as Control;
    let control = Control::from_bits_truncate(inst.word()?);
    let earlier_parameters = (control.bits() & 0xf8).count_ones() as usize;
    Ok(match inst.operands.get(earlier_parameters) {
        _ if control.contains(Control::DONT_UNROLL) => Unroll::Never,
        Some(&count) if control.contains(Control::PARTIAL_COUNT) => Unroll::By(count),
        _ if control.contains(Control::UNROLL) => Unroll::Fully,
        _ => Unroll::Automatic,
    })
}
