//! Reads variables, accesses, pointer arithmetic and images.

use spirv::Op;
use warploom_isa::{AluOp, ImageKind, ParamKind, Space, Type, Width};

use super::body::Scope;
use super::types::space;
use super::words::{Id, Instruction};
use crate::build::{IntegerOp, Outcome, Place, Scalar, Ty, Typed, mistyped};
use crate::ir::{Emit, Flags};

/// The first `CLK_*` values of channel orders and channel types, which SPIR-V counts from zero.
const FIRST_ORDER: u64 = 0x10b0;
const FIRST_FORMAT: u64 = 0x10d0;

const ZERO_EXTEND: u32 = spirv::ImageOperands::ZERO_EXTEND.bits();

/// The memory operands of an access.
#[derive(Clone, Copy, Default)]
struct Options {
    volatile: bool,
    align: Option<u32>,
}

impl Options {
    fn read(inst: &mut Instruction) -> Option<Self> {
        let mask = spirv::MemoryAccess::from_bits_retain(inst.optional()?);
        let align = mask
            .contains(spirv::MemoryAccess::ALIGNED)
            .then(|| inst.optional())
            .flatten();
        // Each bit from the fourth on, such as Intel's aliasing hints, has an operand to skip.
        for _ in 0..(mask.bits() & !0x27).count_ones() {
            inst.optional();
        }
        Some(Self {
            volatile: mask.contains(spirv::MemoryAccess::VOLATILE),
            align,
        })
    }

    fn place(self, pointer: &Typed, natural_align: u32) -> Outcome<Place> {
        Ok(
            Place::new(pointer, self.align.unwrap_or(natural_align).into())?
                .volatile(self.volatile),
        )
    }
}

impl Scope<'_, '_> {
    /// The next operand, and the type that it points to.
    pub fn pointer(&mut self, inst: &mut Instruction) -> Outcome<(Typed, Ty)> {
        let (pointer, ty) = self.typed_value(inst.word()?)?;
        Ok((pointer, self.unit.pointee(ty)?))
    }

    pub fn variable(&mut self, pointer_type: Id, id: Id, inst: Instruction) -> Outcome<Typed> {
        let storage = self.unit.storage(id, pointer_type)?;
        let address = self.b.private(&storage.name, storage.bytes, storage.align);
        if let Some(&initialiser) = inst.operands.get(1) {
            let value = self.value(initialiser)?;
            self.b.store(
                &value,
                Place::at(address, Space::Private, storage.align.into()),
            )?;
        }
        Ok(Typed::scalar(Scalar::HANDLE, address))
    }

    /// Reads an instruction that has no result, and says whether it was one.
    pub fn command(&mut self, op: Op, mut inst: Instruction) -> Outcome<bool> {
        match op {
            Op::Store => {
                let pointer = self.operand(&mut inst)?;
                let value = self.operand(&mut inst)?;
                let options = Options::read(&mut inst).unwrap_or_default();
                self.b
                    .store(&value, options.place(&pointer, value.ty.align())?)?;
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let (to, ty) = self.pointer(&mut inst)?;
                let from = self.operand(&mut inst)?;
                let (length, align) = match op {
                    Op::CopyMemory => (self.b.constant(Width::B64, ty.bytes()), ty.align()),
                    _ => self
                        .operand(&mut inst)
                        .and_then(|size| Ok((self.b.index(&size, false)?, 1)))?,
                };
                let first = Options::read(&mut inst).unwrap_or_default();
                let second = Options::read(&mut inst).unwrap_or(first);
                self.b.copy(
                    first.place(&to, align)?,
                    second.place(&from, align)?,
                    length,
                )?;
            }
            Op::ImageWrite => {
                let args = [
                    self.operand(&mut inst)?,
                    self.operand(&mut inst)?,
                    self.operand(&mut inst)?,
                ];
                let name = format!("write_image{}", texel_suffix(&args[2].ty, inst)?);
                self.built_in(&name, &args, &Ty::Void)?;
            }
            _ => return self.library_command(op, inst),
        }
        Ok(true)
    }

    pub fn memory_operation(
        &mut self,
        op: Op,
        ty: &Ty,
        id: Id,
        mut inst: Instruction,
    ) -> Outcome<Typed> {
        match op {
            Op::Load => {
                let pointer = self.operand(&mut inst)?;
                let options = Options::read(&mut inst).unwrap_or_default();
                self.b.load(ty, options.place(&pointer, ty.align())?)
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => {
                let (base, object) = self.pointer(&mut inst)?;
                let mut indices = self.operands(&mut inst)?;
                if matches!(op, Op::AccessChain | Op::InBoundsAccessChain) {
                    indices.insert(0, self.word(0));
                }
                Typed::new(
                    ty.clone(),
                    [self.b.member_address(base.value()?, &object, &indices)?],
                )
            }
            Op::PtrDiff => {
                let (a, object) = self.pointer(&mut inst)?;
                let b = self.operand(&mut inst)?;
                let size = self.b.literal(Scalar::Int(64), object.bytes().into());
                let bytes =
                    self.b
                        .integer_op(IntegerOp(AluOp::Sub, true), &a, &b, Flags::default())?;
                let count = self.b.integer_op(
                    IntegerOp(AluOp::Div, true),
                    &bytes,
                    &size,
                    Flags::default(),
                )?;
                self.b.cast(&count, ty, crate::build::Cast::plain(true))
            }
            Op::SizeOf => {
                let bytes = self.pointer(&mut inst)?.1.bytes();
                Ok(self.b.literal(ty.numbers()?.0, bytes.into()))
            }
            Op::GenericCastToPtrExplicit => {
                let pointer = self.operand(&mut inst)?;
                self.built_in(&format!("__to_{}", space(inst.word()?)), &[pointer], ty)
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.operand(&mut inst)?;
                let flags = self.built_in("get_fence", &[pointer], ty)?.value()?;
                Typed::new(ty.clone(), [self.b.binary(AluOp::Shl, flags, 8)])
            }
            _ => self.image_operation(op, ty, id, inst),
        }
    }

    fn image_operation(
        &mut self,
        op: Op,
        ty: &Ty,
        id: Id,
        mut inst: Instruction,
    ) -> Outcome<Typed> {
        match op {
            Op::ImageRead | Op::ImageSampleExplicitLod => {
                let handles = self.operand(&mut inst)?.parts.into_iter();
                let mut args: Vec<_> = handles
                    .map(|handle| Typed::scalar(Scalar::HANDLE, handle))
                    .collect();
                args.push(self.operand(&mut inst)?);
                self.built_in(&format!("read_image{}", texel_suffix(ty, inst)?), &args, ty)
            }
            Op::ImageQueryOrder | Op::ImageQueryFormat => {
                let (name, first) = match op {
                    Op::ImageQueryOrder => ("get_image_channel_order", FIRST_ORDER),
                    _ => ("get_image_channel_data_type", FIRST_FORMAT),
                };
                let image = self.operand(&mut inst)?;
                let value = self.built_in(name, &[image], ty)?.value()?;
                Typed::new(ty.clone(), [self.b.binary(AluOp::Sub, value, first)])
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let (image, image_type) = self.typed_value(inst.word()?)?;
                let mut sizes = self.built_in("get_image_dim", std::slice::from_ref(&image), ty)?;
                let kind = self.unit.declared_type(image_type)?.handle;
                if let Some(ParamKind::Image(
                    ImageKind::Image1dArray | ImageKind::Image2dArray,
                    _,
                )) = kind
                {
                    let (scalar, count) = ty.numbers()?;
                    let layers = self.built_in("get_image_array_size", &[image], &scalar.into())?;
                    sizes = sizes.insert(&[u64::from(count) - 1], &layers)?;
                }
                Ok(sizes)
            }
            _ => self.library_operation(op, ty, id, inst),
        }
    }
}

/// How the name of the function that reads or writes such a texel ends. `inst` has the image
/// operands.
fn texel_suffix(texel: &Ty, mut inst: Instruction) -> Outcome<&'static str> {
    Ok(match texel.numbers()?.0 {
        Scalar::Float(Type::F16) => "h",
        Scalar::Float(Type::F32) => "f",
        Scalar::Int(32) if inst.optional().unwrap_or(0) & ZERO_EXTEND != 0 => "ui",
        Scalar::Int(32) => "i",
        _ => return mistyped(),
    })
}
