//! Gives ids their values. Constants and global variables get theirs when a function first uses
//! them.

use spirv::{BuiltIn, Decoration, Op};
use warploom_isa::Space;

use super::body::Scope;
use super::words::{Id, Instruction, malformed};
use crate::build::{Initialiser, Outcome, Place, Scalar, Ty, Typed};
use crate::builtins::Call;
use crate::limits::MAX_NESTING;
use crate::link::Symbol;

/// The built-in variables, and the functions that give them.
const BUILT_INS: &[(BuiltIn, &str)] = &[
    (BuiltIn::EnqueuedWorkgroupSize, "get_enqueued_local_size"),
    (BuiltIn::GlobalInvocationId, "get_global_id"),
    (BuiltIn::GlobalLinearId, "get_global_linear_id"),
    (BuiltIn::GlobalOffset, "get_global_offset"),
    (BuiltIn::GlobalSize, "get_global_size"),
    (BuiltIn::LocalInvocationId, "get_local_id"),
    (BuiltIn::LocalInvocationIndex, "get_local_linear_id"),
    (BuiltIn::NumEnqueuedSubgroups, "get_enqueued_num_sub_groups"),
    (BuiltIn::NumSubgroups, "get_num_sub_groups"),
    (BuiltIn::NumWorkgroups, "get_num_groups"),
    (BuiltIn::SubgroupEqMask, "get_sub_group_eq_mask"),
    (BuiltIn::SubgroupGeMask, "get_sub_group_ge_mask"),
    (BuiltIn::SubgroupGtMask, "get_sub_group_gt_mask"),
    (BuiltIn::SubgroupId, "get_sub_group_id"),
    (BuiltIn::SubgroupLeMask, "get_sub_group_le_mask"),
    (BuiltIn::SubgroupLocalInvocationId, "get_sub_group_local_id"),
    (BuiltIn::SubgroupLtMask, "get_sub_group_lt_mask"),
    (BuiltIn::SubgroupMaxSize, "get_max_sub_group_size"),
    (BuiltIn::SubgroupSize, "get_sub_group_size"),
    (BuiltIn::WorkDim, "get_work_dim"),
    (BuiltIn::WorkgroupId, "get_group_id"),
    (BuiltIn::WorkgroupSize, "get_local_size"),
];

pub fn is_constant(op: Op) -> bool {
    op == Op::Undef || (Op::ConstantTrue as u32..=Op::SpecConstantOp as u32).contains(&(op as u32))
}

impl Scope<'_, '_> {
    pub fn operand(&mut self, inst: &mut Instruction) -> Outcome<Typed> {
        self.value(inst.word()?)
    }

    /// All the operands that are left.
    pub fn operands(&mut self, inst: &mut Instruction) -> Outcome<Vec<Typed>> {
        inst.rest().iter().map(|&id| self.value(id)).collect()
    }

    pub fn value(&mut self, id: Id) -> Outcome<Typed> {
        Ok(self.typed_value(id)?.0)
    }

    /// The bits of an id, if it is constant.
    pub fn constant(&mut self, id: Id) -> Outcome<Option<u64>> {
        let value = self.value(id)?.value()?;
        Ok(self.b.function.as_constant(value))
    }

    pub fn word(&mut self, bits: u32) -> Typed {
        self.b.literal(Scalar::Int(32), bits.into())
    }

    /// A value and the id of its type.
    pub fn typed_value(&mut self, id: Id) -> Outcome<(Typed, Id)> {
        if let Some(known) = self.values.get(&id) {
            return Ok(known.clone());
        }
        let Some(mut inst) = self.unit.globals.get(&id).copied() else {
            return malformed(&format!(
                "`{}` is used where it is not defined",
                self.unit.name(id)
            ));
        };
        if self.depth > MAX_NESTING {
            return Err(format!("constants nest beyond the limit of {MAX_NESTING}"));
        }
        let (type_id, _) = (inst.word()?, inst.word()?);
        let ty = self.unit.ty(type_id)?;
        let entry = self.b.function.entry();
        let block = std::mem::replace(&mut self.b.block, entry);
        self.depth += 1;
        let value = match inst.op() {
            Some(Op::Variable) => self.global_variable(id, type_id)?,
            _ => self.global_constant(id, &ty, inst)?,
        };
        self.depth -= 1;
        self.b.block = block;
        self.b.check_size()?;
        let known = (Typed::new(ty, value.parts)?, type_id);
        self.values.insert(id, known.clone());
        Ok(known)
    }

    fn global_constant(&mut self, id: Id, ty: &Ty, mut inst: Instruction) -> Outcome<Typed> {
        let number = self.unit.notes.number(id, Decoration::SpecId);
        let chosen = number.and_then(|number| self.unit.specialisations.get(&number).copied());
        let Some(op) = inst.op() else {
            return inst.unsupported();
        };
        let bits = match op {
            Op::ConstantTrue | Op::SpecConstantTrue => chosen.is_none_or(|bits| bits != 0).into(),
            Op::ConstantFalse | Op::SpecConstantFalse => {
                chosen.is_some_and(|bits| bits != 0).into()
            }
            Op::Constant | Op::SpecConstant => {
                chosen.unwrap_or(inst.literal(ty.numbers()?.0.bits())?)
            }
            Op::ConstantSampler => {
                let addressing = inst.word()?;
                let normalised = inst.word()?;
                let linear = inst.word()?;
                (addressing << 1 | normalised | 0x10 << (linear & 1)).into()
            }
            Op::ConstantNull => return self.b.zero(ty),
            Op::ConstantComposite | Op::SpecConstantComposite => return self.construct(ty, inst),
            Op::SpecConstantOp => {
                inst.opcode = inst.word()?;
                return inst
                    .op()
                    .map_or_else(|| inst.unsupported(), |op| self.operation(op, ty, id, inst));
            }
            _ => return self.operation(op, ty, id, inst),
        };
        Ok(self.b.literal(ty.numbers()?.0, bits.into()))
    }

    pub fn construct(&mut self, ty: &Ty, inst: Instruction) -> Outcome<Typed> {
        let (count, mut parts) = (ty.widths()?.len(), Vec::new());
        for &member in inst.operands {
            if parts.len() <= count {
                parts.extend(self.value(member)?.parts);
            }
        }
        Typed::new(ty.clone(), parts)
    }

    /// A built-in is a private variable, since programs read it through casts of its address.
    fn global_variable(&mut self, id: Id, pointer_type: Id) -> Outcome<Typed> {
        let Some(number) = self.unit.notes.number(id, Decoration::BuiltIn) else {
            return match self.unit.symbol(id, self.linker) {
                Some(Symbol::Object(object)) => {
                    Ok(Typed::scalar(Scalar::HANDLE, self.b.address(object)))
                }
                _ => Err(format!(
                    "`{}` is declared but not defined",
                    self.unit.name(id)
                )),
            };
        };
        let row = BUILT_INS
            .iter()
            .find(|(built_in, _)| *built_in as u32 == number);
        let (_, name) =
            row.ok_or_else(|| format!("the built-in `{}` is not supported", self.unit.name(id)))?;
        let ty = self.unit.pointee(pointer_type)?;
        let value = match ty.numbers()? {
            (scalar, 3) => self.b.each(&ty, |b, axis| {
                let axis = [b.literal(Scalar::Int(32), axis.into())];
                Call::new(name, &axis, &scalar.into()).expand(b)?.value()
            }),
            _ => Call::new(name, &[], &ty).expand(&mut self.b),
        };
        let address = self.b.private(name, ty.bytes(), ty.align());
        self.b.store(
            &value?,
            Place::at(address, Space::Private, ty.align().into()),
        )?;
        Ok(Typed::scalar(Scalar::HANDLE, address))
    }

    /// Writes a constant of any size into the bytes from `offset` on.
    pub fn initialiser(
        &mut self,
        id: Id,
        ty: &Ty,
        offset: u64,
        contents: &mut Initialiser,
    ) -> Outcome<()> {
        let inst = self.unit.globals.get(&id);
        match (inst.and_then(Instruction::op), inst, ty) {
            (Some(Op::ConstantNull | Op::Undef), ..) => Ok(()),
            (
                Some(Op::ConstantComposite | Op::SpecConstantComposite),
                Some(inst),
                Ty::Aggregate(_),
            ) => (0..).zip(&inst.operands[2..]).try_for_each(|(index, &id)| {
                let member = ty.member(index)?;
                contents.count_member()?;
                self.initialiser(id, &member.ty, offset + member.offset, contents)
            }),
            _ => {
                let value = Typed::new(ty.clone(), self.value(id)?.parts)?;
                contents.write(&self.b, offset, &value)
            }
        }
    }
}
