//! Reads what the host sees of an entry point: its parameters and attributes.

use spirv::FunctionParameterAttribute::{ByVal, NoAlias, NoWrite};
use spirv::{Decoration, ExecutionMode, Op};
use warploom_isa::{Kernel, Param, ParamKind, Qualifiers};

use super::Unit;
use super::words::{Id, Instruction, malformed};
use crate::build::Outcome;
use crate::link::{Formal, Linker, Symbol};

/// The scalar types of `vec_type_hint`, by their number.
const HINTED_TYPES: [&str; 7] = ["char", "short", "int", "long", "half", "float", "double"];

impl Unit<'_> {
    pub(super) fn formal(&self, ty: Id, parameter: Id) -> Outcome<Formal> {
        let by_value = self
            .notes
            .has_attribute(parameter, ByVal)
            .then(|| self.pointee(ty));
        Ok(Formal {
            ty: self.ty(ty)?,
            by_value: by_value.transpose()?,
        })
    }

    pub(super) fn add_kernel(&self, id: Id, name: &str, linker: &mut Linker) -> Outcome<()> {
        let (Some(&Symbol::Function(function)), Some(&index)) =
            (self.symbols.get(&id), self.function_indices.get(&id))
        else {
            return malformed("an entry point is not a function");
        };
        let mut kernel = Kernel {
            name: name.into(),
            allows_partial_groups: true,
            ..Kernel::default()
        };
        let listed = self.notes.parameter_types.get(name);
        let mut type_names = listed.into_iter().flat_map(|list| list.split(','));
        let mut formals = Vec::new();
        let body = self.functions[index].iter().copied();
        for mut inst in body.filter(|inst| inst.op() == Some(Op::FunctionParameter)) {
            let (ty, parameter) = (inst.word()?, inst.word()?);
            let formal = self.formal(ty, parameter)?;
            let kind = self.declared_type(ty)?.handle.unwrap_or(formal.kind());
            let is_pointer = matches!(
                kind,
                ParamKind::Global | ParamKind::Constant | ParamKind::Local
            );
            kernel.params.push(Param {
                name: self.notes.text(parameter).into(),
                type_name: type_names.next().unwrap_or_default().into(),
                kind,
                qualifiers: Qualifiers {
                    is_const: is_pointer && self.notes.has_attribute(parameter, NoWrite),
                    is_restrict: is_pointer && self.notes.has_attribute(parameter, NoAlias),
                    is_volatile: self.notes.has(parameter, Decoration::Volatile),
                },
            });
            formals.push(formal);
        }
        let modes = self.notes.modes.get(&id).into_iter().flatten();
        let attributes: Vec<_> = modes
            .filter_map(|mode| apply_mode(&mut kernel, mode))
            .collect();
        kernel.attributes = attributes.join(" ");
        linker.add_kernel(kernel, function, &formals, false)
    }
}

/// Applies an execution mode, and returns the attribute that it stands for.
fn apply_mode(kernel: &mut Kernel, mode: &Instruction) -> Option<String> {
    Some(
        match (ExecutionMode::from_u32(mode.opcode)?, mode.operands) {
            (ExecutionMode::LocalSize, &[x, y, z]) => {
                kernel.required_group_size = Some([x, y, z]);
                format!("reqd_work_group_size({x},{y},{z})")
            }
            (ExecutionMode::LocalSizeHint, &[x, y, z]) => {
                format!("work_group_size_hint({x},{y},{z})")
            }
            (ExecutionMode::SubgroupSize, &[size]) => {
                kernel.required_warp_size = Some(size);
                format!("intel_reqd_sub_group_size({size})")
            }
            (ExecutionMode::VecTypeHint, &[hint]) => {
                let count = Some(hint >> 16)
                    .filter(|&count| count > 1)
                    .map(|count| count.to_string());
                format!(
                    "vec_type_hint({}{})",
                    HINTED_TYPES.get(hint as usize & 0xffff)?,
                    count.unwrap_or_default()
                )
            }
            _ => return None,
        },
    )
}
