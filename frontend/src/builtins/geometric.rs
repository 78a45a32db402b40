//! Products and lengths of vectors.

use warploom_isa::AluOp::{Abs, CopySign, Mad, Mul, Neg, Or, Sub};
use warploom_isa::{Condition, MathFn, Type};

use super::{Call, Expansion};
use crate::build::{Builder, Outcome, Typed, mistyped};
use crate::ir::{Emit, Value};

/// A vector in the machine type that computes with it.
#[derive(Clone)]
struct Vector {
    ty: Type,
    elements: Vec<Value>,
}

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    let name = call.name.strip_prefix("fast_").unwrap_or(call.name);
    if !matches!(name, "cross" | "distance" | "dot" | "length" | "normalize") {
        return Ok(None);
    }
    let fast = name != call.name || call.flags.approximate;
    let x = Vector::of(b, call.arg(0)?)?;
    let y = Vector::of(b, call.args.get(1).unwrap_or(&call.args[0]))?;
    if x.elements.len() != y.elements.len() {
        return mistyped();
    }
    let result = match name {
        "cross" => x.cross(b, &y)?,
        "dot" => vec![x.dot(b, &y)],
        "length" => vec![x.length(b, fast)?],
        "normalize" => x.normalize(b, fast)?,
        _ => {
            let difference = x.map(|at, own| b.alu(Sub, x.ty, (own, y.elements[at])));
            vec![difference.length(b, fast)?]
        }
    };
    let stored = call.args[0].float_types()?.0;
    let parts = result.into_iter().map(|part| b.convert(x.ty, stored, part));
    Typed::new(call.result.clone(), parts).map(Some)
}

impl Vector {
    fn of(b: &mut Builder, floats: &Typed) -> Outcome<Self> {
        let elements = (0..floats.ty.numbers()?.1).map(|at| b.float_at(floats, at));
        Ok(Self {
            elements: elements.collect::<Outcome<_>>()?,
            ty: floats.float_types()?.1,
        })
    }

    fn map(&self, mut change: impl FnMut(usize, Value) -> Value) -> Self {
        let elements = self.elements.iter().enumerate();
        Self {
            ty: self.ty,
            elements: elements.map(|(at, &own)| change(at, own)).collect(),
        }
    }

    fn scaled(&self, b: &mut Builder, factor: Value) -> Self {
        self.map(|_, own| b.alu(Mul, self.ty, (own, factor)))
    }

    fn dot(&self, b: &mut Builder, other: &Self) -> Value {
        let first = b.alu(Mul, self.ty, (self.elements[0], other.elements[0]));
        let rest = self.elements.iter().zip(&other.elements).skip(1);
        rest.fold(first, |sum, (&x, &y)| b.alu(Mad, self.ty, (x, y, sum)))
    }

    fn cross(&self, b: &mut Builder, other: &Self) -> Outcome<Vec<Value>> {
        let (x, y) = (&self.elements, &other.elements);
        if x.len() < 3 {
            return mistyped();
        }
        let product = self.map(|at, _| {
            if at >= 3 {
                return b.float(self.ty, 0.0);
            }
            let (next, last) = ((at + 1) % 3, (at + 2) % 3);
            let behind = b.alu(Mul, self.ty, (x[last], y[next]));
            let behind = b.alu(Neg, self.ty, behind);
            b.alu(Mad, self.ty, (x[next], y[last], behind))
        });
        Ok(product.elements)
    }

    /// Computes `finish(vector, its square, one)`. Where the square is out of range it is instead
    /// `finish` of a scaled vector, and the last argument undoes the scale.
    fn with_square(
        &self,
        b: &mut Builder,
        fast: bool,
        mut finish: impl FnMut(&mut Builder, &Self, Value, Option<Value>) -> Vec<Value>,
    ) -> Outcome<Vec<Value>> {
        let (ty, square) = (self.ty, self.dot(b, self));
        let results = finish(b, self, square, None);
        if fast {
            return Ok(results);
        }
        let slots: Vec<_> = results.iter().map(|&result| b.variable(result)).collect();
        let (least, up, down) = if ty == Type::F32 {
            (-100, 90, -66)
        } else {
            (-960, 600, -514)
        };
        let mut power = |exponent| b.float(ty, 2f64.powi(exponent));
        let [least, infinity] = [least, 2000].map(&mut power);
        let [grow, shrink, ungrow, unshrink] = [up, down, -up, -down].map(power);
        let small = b.compare(Condition::Lt, ty, square, least);
        let large = b.compare(Condition::Eq, ty, square, infinity);
        let out_of_range = b.binary(Or, small, large);
        b.when(out_of_range, |b| {
            let factor = b.select(ty.width(), small, grow, shrink);
            let inverse = b.select(ty.width(), small, ungrow, unshrink);
            let scaled = self.scaled(b, factor);
            let square = scaled.dot(b, &scaled);
            for (&slot, result) in slots.iter().zip(finish(b, &scaled, square, Some(inverse))) {
                b.set(slot, result);
            }
            Ok(())
        })?;
        Ok(slots.iter().map(|&slot| b.get(slot)).collect())
    }

    fn length(&self, b: &mut Builder, fast: bool) -> Outcome<Value> {
        if let [only] = self.elements[..] {
            return Ok(b.alu(Abs, self.ty, only));
        }
        let length = self.with_square(b, fast, |b, vector, square, inverse| {
            let root = b.math(MathFn::Sqrt, vector.ty, &[square], fast);
            vec![inverse.map_or(root, |inverse| b.alu(Mul, vector.ty, (root, inverse)))]
        });
        Ok(length?[0])
    }

    fn normalize(&self, b: &mut Builder, fast: bool) -> Outcome<Vec<Value>> {
        let (ty, width) = (self.ty, self.ty.width());
        self.with_square(b, fast, |b, vector, mut square, rescaled| {
            let mut vector = vector.clone();
            if rescaled.is_some() {
                // Infinite elements count as one, and beside them the others count as zero.
                let [one, infinity] = [1.0, f64::INFINITY].map(|number| b.float(ty, number));
                let any_infinite = b.compare(Condition::Eq, ty, square, infinity);
                vector = vector.map(|_, own| {
                    let size = b.alu(Abs, ty, own);
                    let is_infinite = b.compare(Condition::Eq, ty, size, infinity);
                    let size = b.select(width, is_infinite, one, 0);
                    let limit = b.alu(CopySign, ty, (size, own));
                    b.select(width, any_infinite, limit, own)
                });
                square = vector.dot(b, &vector);
            }
            let mut factor = b.math(MathFn::Rsqrt, ty, &[square], fast);
            if fast || rescaled.is_some() {
                let is_zero = b.compare(Condition::Eq, ty, square, 0);
                factor = b.select(width, is_zero, 0, factor);
            }
            vector.scaled(b, factor).elements
        })
    }
}
