//! Reads the declarations of types.

use spirv::{Decoration, Dim, Op, StorageClass};
use warploom_isa::{AccessMode, ImageKind, ParamKind, Space};

use super::Unit;
use super::body::Scope;
use super::words::{Id, Instruction, malformed};
use crate::build::{Outcome, Scalar, Ty};
use crate::link::Linker;

#[derive(Clone)]
pub struct Type {
    pub ty: Ty,
    pub pointee: Option<Id>,
    /// What the host passes for an image, a sampler or a pipe.
    pub handle: Option<ParamKind>,
}

pub fn space(class: u32) -> Space {
    match StorageClass::from_u32(class) {
        Some(StorageClass::Function | StorageClass::Input) => Space::Private,
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::Generic) => Space::Generic,
        _ => Space::Global,
    }
}

fn access_mode(qualifier: Option<u32>) -> AccessMode {
    match qualifier {
        Some(1) => AccessMode::WriteOnly,
        Some(2) => AccessMode::ReadWrite,
        _ => AccessMode::ReadOnly,
    }
}

fn image(operands: &[u32]) -> Outcome<ParamKind> {
    let &[_sampled_type, dim, _depth, arrayed, multisampled, ..] = operands else {
        return malformed("an image type is incomplete");
    };
    let kind = match (Dim::from_u32(dim), arrayed) {
        _ if multisampled == 1 => None,
        (Some(Dim::Dim1D), 0) => Some(ImageKind::Image1d),
        (Some(Dim::Dim1D), _) => Some(ImageKind::Image1dArray),
        (Some(Dim::DimBuffer), _) => Some(ImageKind::Image1dBuffer),
        (Some(Dim::Dim2D), 0) => Some(ImageKind::Image2d),
        (Some(Dim::Dim2D), _) => Some(ImageKind::Image2dArray),
        (Some(Dim::Dim3D), _) => Some(ImageKind::Image3d),
        _ => None,
    };
    let kind = kind.ok_or("this kind of image is not supported")?;
    Ok(ParamKind::Image(
        kind,
        access_mode(operands.get(7).copied()),
    ))
}

impl Unit<'_> {
    pub(super) fn declared_type(&self, id: Id) -> Outcome<&Type> {
        let found = self.types.get(&id);
        found.map_or_else(|| malformed("a type is missing or not supported"), Ok)
    }

    pub(super) fn ty(&self, id: Id) -> Outcome<Ty> {
        Ok(self.declared_type(id)?.ty.clone())
    }

    pub(super) fn pointee(&self, pointer_type: Id) -> Outcome<Ty> {
        let pointee = self.declared_type(pointer_type)?.pointee;
        pointee.map_or_else(|| malformed("a pointer is expected"), |id| self.ty(id))
    }

    /// Takes note of an instruction, if it declares a type.
    pub(super) fn declare_type(
        &mut self,
        op: Op,
        mut inst: Instruction,
        linker: &mut Linker,
    ) -> Outcome<()> {
        let Some(id) = inst.optional() else {
            return Ok(());
        };
        let (mut pointee, mut handle) = (None, None);
        let ty = match op {
            Op::TypeVoid | Op::TypeFunction => Ty::Void,
            Op::TypeBool => Scalar::BOOL.into(),
            Op::TypeInt => Scalar::integer(inst.word()?.into())?.into(),
            Op::TypeFloat => Scalar::Float(match inst.operands {
                [16] => warploom_isa::Type::F16,
                [32] => warploom_isa::Type::F32,
                [64] => warploom_isa::Type::F64,
                _ => return Err("this kind of float is not supported".into()),
            })
            .into(),
            Op::TypeVector => Ty::vector(&self.ty(inst.word()?)?, inst.word()?.into())?,
            Op::TypeArray => {
                let element = self.ty(inst.word()?)?;
                let length = Scope::new(self, linker, "").constant(inst.word()?)?;
                Ty::array(element, length.ok_or("an array's length is not constant")?)?
            }
            Op::TypeStruct => {
                let fields = inst.rest().iter().map(|&field| self.ty(field));
                Ty::structure(
                    fields.collect::<Outcome<_>>()?,
                    self.notes.has(id, Decoration::CPacked),
                )?
            }
            Op::TypeOpaque => Ty::structure(Vec::new(), false)?,
            Op::TypePointer | Op::TypeForwardPointer => {
                let space = space(inst.word()?);
                pointee = inst.optional();
                Scalar::Pointer(space).into()
            }
            Op::TypeSampledImage => Ty::Numbers(Scalar::HANDLE, 2),
            Op::TypeImage | Op::TypeSampler | Op::TypePipe | Op::TypeEvent | Op::TypeReserveId => {
                handle = match op {
                    Op::TypeImage => Some(image(inst.operands)?),
                    Op::TypePipe => Some(ParamKind::Pipe(access_mode(inst.optional()))),
                    _ => (op == Op::TypeSampler).then_some(ParamKind::Sampler),
                };
                Scalar::HANDLE.into()
            }
            _ => return Ok(()),
        };
        self.types.insert(
            id,
            Type {
                ty,
                pointee,
                handle,
            },
        );
        Ok(())
    }
}
