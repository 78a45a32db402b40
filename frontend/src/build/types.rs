//! The source's types, and their layout on the `spir64` target.

use std::rc::Rc;

use warploom_isa::{Space, Type, Width};

use super::Outcome;
use crate::limits::{MAX_INTEGER_BITS, MAX_NESTING, MAX_OBJECT_BYTES, MAX_PARTS};

/// Images, samplers, pipes, events and reservations count as pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    /// `F16`, `F32` or `F64`.
    Float(Type),
    Pointer(Space),
}

impl Scalar {
    pub const BOOL: Self = Self::Int(1);
    pub const HANDLE: Self = Self::Pointer(Space::Global);

    pub fn integer(bits: u64) -> Outcome<Self> {
        match u32::try_from(bits) {
            Ok(bits @ 1..=MAX_INTEGER_BITS) => Ok(Self::Int(bits)),
            _ => Err(format!("integers of {bits} bits are not supported")),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float(ty) => ty.bits(),
            Self::Pointer(_) => 64,
        }
    }

    /// The width of each of its registers.
    pub fn width(self) -> Width {
        match self.bits() {
            1 => Width::Pred,
            ..=32 => Width::B32,
            _ => Width::B64,
        }
    }

    /// The number of its registers.
    pub fn limbs(self) -> usize {
        self.bits().div_ceil(64) as usize
    }
}

#[derive(Clone, Debug)]
pub enum Ty {
    Void,
    /// That many of a scalar: one for the scalar itself, more for a vector.
    Numbers(Scalar, u32),
    Aggregate(Rc<Aggregate>),
}

#[derive(Debug)]
pub struct Aggregate {
    members: Members,
    bytes: u64,
    align: u32,
    parts: u64,
    depth: u32,
}

#[derive(Debug)]
enum Members {
    Array(Ty, u64),
    Struct(Vec<Member>),
}

/// An element of a vector or an array, or a field of a struct.
#[derive(Clone, Debug)]
pub struct Member {
    pub ty: Ty,
    pub offset: u64,
    /// The registers before it, when the whole is a value.
    pub first_part: u64,
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Self {
        Self::Numbers(scalar, 1)
    }
}

impl Ty {
    pub fn vector(element: &Self, count: u64) -> Outcome<Self> {
        match (element, count) {
            (&Self::Numbers(scalar, 1), 1..=1024) => Ok(Self::Numbers(scalar, count as u32)),
            _ => Err("a vector has 1 to 1024 scalars".into()),
        }
    }

    pub fn array(element: Self, count: u64) -> Outcome<Self> {
        Self::aggregate(Aggregate {
            bytes: element.bytes().saturating_mul(count),
            align: element.align(),
            parts: element.parts().saturating_mul(count),
            depth: element.depth() + 1,
            members: Members::Array(element, count),
        })
    }

    pub fn structure(fields: Vec<Self>, packed: bool) -> Outcome<Self> {
        let (mut bytes, mut align, mut parts, mut depth) = (0u64, 1, 0u64, 0);
        let members = fields.into_iter().map(|ty| {
            let own_align = if packed { 1 } else { ty.align() };
            let offset = bytes.next_multiple_of(own_align.into());
            let first_part = parts;
            bytes = (offset + ty.bytes()).min(2 * MAX_OBJECT_BYTES);
            parts = parts.saturating_add(ty.parts());
            align = align.max(own_align);
            depth = depth.max(ty.depth());
            Member {
                ty,
                offset,
                first_part,
            }
        });
        Self::aggregate(Aggregate {
            members: Members::Struct(members.collect()),
            bytes: bytes.next_multiple_of(align.into()),
            align,
            parts,
            depth: depth + 1,
        })
    }

    fn aggregate(aggregate: Aggregate) -> Outcome<Self> {
        if aggregate.depth > MAX_NESTING {
            return Err(format!("types nest beyond the limit of {MAX_NESTING}"));
        }
        if aggregate.bytes > MAX_OBJECT_BYTES {
            let limit = MAX_OBJECT_BYTES;
            return Err(format!("a type is larger than the limit of {limit} bytes"));
        }
        Ok(Self::Aggregate(Rc::new(aggregate)))
    }

    fn depth(&self) -> u32 {
        match self {
            Self::Aggregate(aggregate) => aggregate.depth,
            _ => 0,
        }
    }

    /// The size, which is also the distance between the elements of an array.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Numbers(scalar, count) => {
                u64::from((scalar.bits() * count).div_ceil(8).next_power_of_two())
            }
            Self::Aggregate(aggregate) => aggregate.bytes,
        }
    }

    pub fn align(&self) -> u32 {
        match self {
            Self::Void => 1,
            Self::Numbers(_, 1) => self.bytes().min(8) as u32,
            Self::Numbers(..) => self.bytes() as u32,
            Self::Aggregate(aggregate) => aggregate.align,
        }
    }

    /// The number of registers that a value takes.
    pub fn parts(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Numbers(scalar, count) => scalar.limbs() as u64 * u64::from(*count),
            Self::Aggregate(aggregate) => aggregate.parts,
        }
    }

    /// The scalar and the count of a scalar or a vector.
    pub fn numbers(&self) -> Outcome<(Scalar, u32)> {
        match *self {
            Self::Numbers(scalar, count) => Ok((scalar, count)),
            _ => super::mistyped(),
        }
    }

    /// The type of all the elements of a vector or an array.
    pub fn element(&self) -> Option<Self> {
        match self {
            Self::Void => None,
            Self::Numbers(scalar, _) => Some((*scalar).into()),
            Self::Aggregate(aggregate) => match &aggregate.members {
                Members::Array(element, _) => Some(element.clone()),
                Members::Struct(_) => None,
            },
        }
    }

    pub fn member(&self, index: u64) -> Outcome<Member> {
        let nth = |ty: Self| Member {
            offset: ty.bytes() * index,
            first_part: ty.parts().saturating_mul(index),
            ty,
        };
        let found = match self {
            Self::Void => None,
            &Self::Numbers(scalar, count) => (index < count.into()).then(|| nth(scalar.into())),
            Self::Aggregate(aggregate) => match &aggregate.members {
                Members::Array(element, count) => (index < *count).then(|| nth(element.clone())),
                Members::Struct(fields) => fields.get(index as usize).cloned(),
            },
        };
        found.ok_or_else(|| format!("a type has no member {index}"))
    }

    /// The scalars and vectors that make up a value, each with its offset in memory.
    pub fn leaves(&self) -> Outcome<Vec<(Scalar, u32, u64)>> {
        if self.parts() > MAX_PARTS {
            return Err(format!(
                "a value has more than the limit of {MAX_PARTS} members"
            ));
        }
        let mut leaves = Vec::new();
        self.collect_leaves(0, &mut leaves);
        Ok(leaves)
    }

    fn collect_leaves(&self, offset: u64, leaves: &mut Vec<(Scalar, u32, u64)>) {
        match *self {
            Self::Numbers(scalar, count) => leaves.push((scalar, count, offset)),
            _ if self.parts() == 0 => {}
            _ => (0..)
                .map_while(|index| self.member(index).ok())
                .for_each(|member| member.ty.collect_leaves(offset + member.offset, leaves)),
        }
    }

    /// The width of each register of a value.
    pub fn widths(&self) -> Outcome<Vec<Width>> {
        let leaves = self.leaves()?.into_iter();
        let widths = leaves.flat_map(|(scalar, count, _)| {
            std::iter::repeat_n(scalar.width(), scalar.limbs() * count as usize)
        });
        Ok(widths.collect())
    }
}
