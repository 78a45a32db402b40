//! Values of the source's types, and the operations that only rearrange them.

use smallvec::{SmallVec, smallvec};
use warploom_isa::{Condition, Space, Width};

use super::{Builder, Outcome, Scalar, Ty, mistyped};
use crate::ir::{Emit, Value, low_mask};

pub type Parts = SmallVec<[Value; 4]>;

/// A value, with as many parts as its type has.
#[derive(Clone, Debug)]
pub struct Typed {
    pub ty: Ty,
    pub parts: Parts,
}

impl Typed {
    pub fn void() -> Self {
        let (ty, parts) = (Ty::Void, Parts::new());
        Self { ty, parts }
    }

    /// A scalar that fits one register.
    pub fn scalar(scalar: Scalar, value: Value) -> Self {
        let (ty, parts) = (scalar.into(), smallvec![value]);
        Self { ty, parts }
    }

    pub fn new(ty: Ty, parts: impl IntoIterator<Item = Value>) -> Outcome<Self> {
        let parts: Parts = parts.into_iter().collect();
        match parts.len() as u64 == ty.parts() {
            true => Ok(Self { ty, parts }),
            false => mistyped(),
        }
    }

    /// The register of a scalar.
    pub fn value(&self) -> Outcome<Value> {
        match self.parts[..] {
            [value] => Ok(value),
            _ => mistyped(),
        }
    }

    pub fn element_type(&self) -> Outcome<Scalar> {
        Ok(self.ty.numbers()?.0)
    }

    pub fn pointer(&self) -> Outcome<(Value, Space)> {
        match self.ty {
            Ty::Numbers(Scalar::Pointer(space), 1) => Ok((self.value()?, space)),
            _ => mistyped(),
        }
    }

    /// The limbs of an element of a vector. A scalar is each of its own elements.
    pub fn limbs(&self, index: u32) -> Outcome<&[Value]> {
        let (scalar, count) = self.ty.numbers()?;
        let index = if count == 1 { 0 } else { index as usize };
        let limbs = self.parts.chunks(scalar.limbs()).nth(index);
        limbs.map_or_else(mistyped, Ok)
    }

    /// An element that fits one register.
    pub fn at(&self, index: u32) -> Outcome<Value> {
        match self.limbs(index)? {
            &[value] => Ok(value),
            _ => Err("this operation on integers beyond 64 bits is not supported".into()),
        }
    }

    fn locate(&self, path: &[u64]) -> Outcome<(Ty, std::ops::Range<usize>)> {
        let (mut ty, mut first) = (self.ty.clone(), 0);
        for &index in path {
            let member = ty.member(index)?;
            (ty, first) = (member.ty, first + member.first_part as usize);
        }
        let range = first..first + ty.parts() as usize;
        Ok((ty, range))
    }

    pub fn extract(&self, path: &[u64]) -> Outcome<Self> {
        let (ty, range) = self.locate(path)?;
        Self::new(ty, self.parts[range].iter().copied())
    }

    pub fn insert(mut self, path: &[u64], member: &Self) -> Outcome<Self> {
        let (_, range) = self.locate(path)?;
        if range.len() != member.parts.len() {
            return mistyped();
        }
        self.parts[range].copy_from_slice(&member.parts);
        Ok(self)
    }
}

impl Builder {
    /// A value with every bit clear. It also stands for undefined values.
    pub fn zero(&mut self, ty: &Ty) -> Outcome<Typed> {
        let widths = ty.widths()?.into_iter();
        Typed::new(ty.clone(), widths.map(|width| self.constant(width, 0)))
    }

    /// A scalar with these bits, which are extended with their sign if there are too few.
    pub fn literal(&mut self, scalar: Scalar, bits: i128) -> Typed {
        let limbs = (0..scalar.bits()).step_by(64).map(|start| {
            let limb = (bits >> start.min(127)) as u64 & low_mask(scalar.bits() - start);
            self.constant(scalar.width(), limb)
        });
        let (ty, parts) = (scalar.into(), limbs.collect());
        Typed { ty, parts }
    }

    /// A scalar or vector, computed element by element.
    pub fn each(
        &mut self,
        ty: &Ty,
        mut element: impl FnMut(&mut Self, u32) -> Outcome<Value>,
    ) -> Outcome<Typed> {
        self.each_wide(ty, |b, index| Ok(smallvec![element(b, index)?]))
    }

    /// The same, for elements of any number of limbs.
    pub fn each_wide(
        &mut self,
        ty: &Ty,
        mut element: impl FnMut(&mut Self, u32) -> Outcome<Parts>,
    ) -> Outcome<Typed> {
        let mut parts = Parts::new();
        for index in 0..ty.numbers()?.1 {
            parts.extend(element(self, index)?);
        }
        Typed::new(ty.clone(), parts)
    }

    /// `a` where the condition holds, else `b`. A vector of conditions chooses each element.
    pub fn choose(&mut self, condition: &Typed, a: &Typed, b: &Typed) -> Outcome<Typed> {
        let limbs = a.element_type().map_or(1, Scalar::limbs);
        let mut parts = Parts::new();
        for (index, (&a, &b)) in a.parts.iter().zip(&b.parts).enumerate() {
            let width = self.width(a);
            parts.push(self.select(width, condition.at((index / limbs) as u32)?, a, b));
        }
        Typed::new(a.ty.clone(), parts)
    }

    /// Picks elements from two vectors laid end to end. Any other index gives an undefined one.
    pub fn shuffle(&mut self, a: &Typed, b: &Typed, indices: &[u64]) -> Outcome<Typed> {
        let scalar = a.element_type()?;
        let all = [&a.parts[..], &b.parts[..]].concat();
        let ty = Ty::vector(&scalar.into(), indices.len() as u64)?;
        self.each_wide(&ty, |builder, at| {
            let limbs = all
                .chunks(scalar.limbs())
                .nth(indices[at as usize] as usize);
            Ok(limbs.map_or_else(|| builder.literal(scalar, 0).parts, Parts::from))
        })
    }

    fn is_index(&mut self, index: Value, wanted: u32) -> Value {
        let index = self.resize(index, Width::B32, false);
        self.test(Condition::Eq, index, u64::from(wanted))
    }

    /// An element of a vector, by an index that need not be constant.
    pub fn element(&mut self, vector: &Typed, index: Value) -> Outcome<Typed> {
        let count = vector.ty.numbers()?.1;
        if let Some(index) = self.function.as_constant(index) {
            return vector.extract(&[index % u64::from(count)]);
        }
        (1..count).try_fold(vector.extract(&[0])?, |found, at| {
            let chosen = Typed::scalar(Scalar::BOOL, self.is_index(index, at));
            self.choose(&chosen, &vector.extract(&[at.into()])?, &found)
        })
    }

    /// The vector with one element replaced.
    pub fn with_element(&mut self, vector: Typed, index: Value, new: &Typed) -> Outcome<Typed> {
        if let Some(index) = self.function.as_constant(index) {
            let count = vector.ty.numbers()?.1;
            return vector.insert(&[index % u64::from(count)], new);
        }
        self.each_wide(&vector.ty, |b, at| {
            let chosen = Typed::scalar(Scalar::BOOL, b.is_index(index, at));
            Ok(b.choose(&chosen, new, &vector.extract(&[at.into()])?)?
                .parts)
        })
    }
}
