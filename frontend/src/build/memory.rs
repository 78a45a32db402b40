//! Loads, stores and copies. Each becomes aligned accesses of one register, which a pass merges
//! again.

use warploom_isa::{self as isa, Access, AluOp, Purpose, Space, Type, Width};

use super::casts::pieces;
use super::typed::Parts;
use super::{Builder, Outcome, Scalar, Ty, Typed};
use crate::ir::{Emit, Flags, Node, Piece, Value, gather_bits};

/// Longer copies are loops.
const STRAIGHT_COPY_ACCESSES: u64 = 128;

/// Somewhere in memory.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub space: Space,
    /// A power of two that the address is a multiple of.
    pub align: u32,
    pub volatile: bool,
    pub purpose: Purpose,
}

impl Place {
    pub fn new(pointer: &Typed, align: u64) -> Outcome<Self> {
        let (pointer, space) = pointer.pointer()?;
        Ok(Self::at(pointer, space, align))
    }

    pub fn at(pointer: Value, space: Space, align: u64) -> Self {
        Self {
            pointer,
            space,
            align: 1 << (align.max(1) | 16).trailing_zeros(),
            volatile: false,
            purpose: Purpose::Use,
        }
    }

    pub fn volatile(self, volatile: bool) -> Self {
        Self { volatile, ..self }
    }

    pub fn atomic(self) -> Self {
        self.volatile(true).purpose(Purpose::Atomic)
    }

    pub fn purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    fn align_at(self, offset: u64) -> u32 {
        1 << (u64::from(self.align) | offset).trailing_zeros()
    }

    pub fn access(self, element: Type) -> Access {
        Access {
            volatile: self.volatile,
            purpose: self.purpose,
            ..Access::new(self.space, element)
        }
    }

    /// The offset and type of each access that moves `count` scalars from `offset` on.
    fn split(self, scalar: Scalar, count: u32, offset: u64) -> Vec<(u64, Type)> {
        let end = offset + u64::from((scalar.bits() * count).div_ceil(8));
        let widest = if scalar.bits() >= 64 { 8 } else { 4 };
        let mut accesses = Vec::new();
        let mut at = offset;
        while at < end {
            let fits = 1 << (end - at).ilog2();
            let ty = match (self.align_at(at).min(widest).min(fits), scalar) {
                (bytes, Scalar::Float(ty)) if bytes == ty.bytes() => ty,
                (1, _) => Type::U8,
                (2, _) => Type::U16,
                (4, _) => Type::U32,
                _ => Type::U64,
            };
            accesses.push((at, ty));
            at += u64::from(ty.bytes());
        }
        accesses
    }
}

impl Builder {
    fn access(&mut self, op: isa::Op, place: Place, offset: u64, data: Option<Value>) -> Value {
        let pointer = self.offset(place.pointer, offset);
        let mut node = self.node(op, (pointer, 0));
        node.args.extend(data);
        let align = place.align_at(offset) as u8;
        self.emit(Node { align, ..node })
    }

    pub fn load(&mut self, ty: &Ty, place: Place) -> Outcome<Typed> {
        let mut parts = Parts::new();
        for (scalar, count, offset) in ty.leaves()? {
            let accesses = place.split(scalar, count, offset).into_iter();
            let loaded = accesses.map(|(at, ty)| Piece {
                value: self.access(isa::Op::Load(place.access(ty)), place, at, None),
                bits: ty.bits(),
            });
            let loaded: Vec<_> = loaded.collect();
            parts.extend(self.assemble(&loaded, scalar, count));
        }
        Typed::new(ty.clone(), parts)
    }

    pub fn store(&mut self, value: &Typed, place: Place) -> Outcome<()> {
        let mut rest = &value.parts[..];
        for (scalar, count, offset) in value.ty.leaves()? {
            let own;
            (own, rest) = rest.split_at(scalar.limbs() * count as usize);
            let pieces = pieces(scalar, own);
            for (at, ty) in place.split(scalar, count, offset) {
                let data = gather_bits(self, &pieces, 8 * (at - offset) as u32, ty.bits());
                self.access(isa::Op::Store(place.access(ty)), place, at, Some(data));
            }
        }
        Ok(())
    }

    /// The address of element `index` of an array whose elements take `bytes`.
    pub fn element_address(&mut self, pointer: Value, index: Value, bytes: u64) -> Value {
        let flags = Flags {
            no_signed_wrap: true,
            ..Flags::default()
        };
        let distance = self.flagged(AluOp::Mul, Type::U64, (index, bytes), flags);
        self.offset(pointer, distance)
    }

    /// Steps over whole objects of type `ty` by the first index, and into members by the others.
    pub fn member_address(
        &mut self,
        mut pointer: Value,
        ty: &Ty,
        indices: &[Typed],
    ) -> Outcome<Value> {
        let mut ty = ty.clone();
        for (depth, index) in indices.iter().enumerate() {
            let index = self.index(index, true)?;
            let element = if depth == 0 {
                Some(ty.clone())
            } else {
                ty.element()
            };
            if let Some(element) = element {
                pointer = self.element_address(pointer, index, element.bytes());
                ty = element;
            } else {
                let index = self.function.as_constant(index);
                let field = ty.member(index.ok_or("a field's index is not constant")?)?;
                pointer = self.offset(pointer, field.offset);
                ty = field.ty;
            }
        }
        Ok(pointer)
    }

    /// Calls `each` with the offset, the alignment and the type of units that cover `length` bytes.
    fn cover(
        &mut self,
        length: Value,
        align: u32,
        mut each: impl FnMut(&mut Self, Value, u32, &Ty) -> Outcome<()>,
    ) -> Outcome<()> {
        let zero = self.constant(Width::B64, 0);
        let unit = |bytes: u64| Ty::from(Scalar::Int(8 * bytes as u32));
        let Some(length) = self.function.as_constant(length) else {
            let one = self.constant(Width::B64, 1);
            return self.count(zero, length, one, |b, at| each(b, at, 1, &unit(1)));
        };
        let step = u64::from(align.min(8));
        let mut done = 0;
        if length / step > STRAIGHT_COPY_ACCESSES {
            done = length - length % step;
            let [end, stride] = [done, step].map(|bits| self.constant(Width::B64, bits));
            self.count(zero, end, stride, |b, at| {
                each(b, at, step as u32, &unit(step))
            })?;
        }
        while done < length {
            let bytes = step.min(1 << (length - done).ilog2());
            let at = self.constant(Width::B64, done);
            each(self, at, 1 << (done | 16).trailing_zeros(), &unit(bytes))?;
            done += bytes;
        }
        Ok(())
    }

    fn moved(&mut self, place: Place, by: Value, align: u32) -> Place {
        Place {
            pointer: self.offset(place.pointer, by),
            align: place.align.min(align),
            ..place
        }
    }

    /// Copies between places that do not overlap.
    pub fn copy(&mut self, to: Place, from: Place, length: Value) -> Outcome<()> {
        // A short copy loads everything first, so that no store stands between its loads.
        let short = self.function.as_constant(length).is_some_and(|n| n <= 64);
        let mut stores = Vec::new();
        self.cover(length, to.align.min(from.align), |b, at, align, unit| {
            let from = b.moved(from, at, align);
            let to = b.moved(to, at, align);
            let value = b.load(unit, from.purpose(Purpose::Copy))?;
            if short {
                stores.push((value, to));
                return Ok(());
            }
            b.store(&value, to)
        })?;
        stores
            .iter()
            .try_for_each(|(value, to)| self.store(value, *to))
    }

    /// Copies between places that may overlap.
    pub fn copy_overlapping(&mut self, to: Place, from: Place, length: Value) -> Outcome<()> {
        if self.function.as_constant(length).is_some_and(|n| n <= 64) {
            return self.copy(to, from, length);
        }
        let backwards = self.test(isa::Condition::Gt, to.pointer, from.pointer);
        self.cover(length, to.align.min(from.align), |b, at, _, unit| {
            let left = b.binary(AluOp::Sub, length, at);
            let mirrored = b.binary(AluOp::Sub, left, unit.bytes());
            let at = b.select(Width::B64, backwards, mirrored, at);
            let length = b.function.as_constant(length).unwrap_or(1);
            let align = 1 << (length | unit.bytes()).trailing_zeros();
            let from = b.moved(from, at, align);
            let to = b.moved(to, at, align);
            let value = b.load(unit, from.purpose(Purpose::Copy))?;
            b.store(&value, to)
        })
    }

    /// Sets `length` bytes to `byte`.
    pub fn fill(&mut self, to: Place, byte: Value, length: Value) -> Outcome<()> {
        let word = self.alu(AluOp::Mul, Type::U32, (byte, 0x0101_0101));
        let pattern = self.alu(AluOp::Pack, Type::U64, (word, word));
        self.cover(length, to.align, |b, at, align, unit| {
            let scalar = unit.numbers()?.0;
            let value = b.wrap(scalar.bits(), pattern);
            let to = b.moved(to, at, align);
            b.store(&Typed::scalar(scalar, value), to)
        })
    }
}
