//! Comparisons and selections.

use warploom_isa::AluOp::{And, Max, Min, Not, Or};
use warploom_isa::Condition::{self, *};
use warploom_isa::{self as isa, Type, Width};

use super::Simplifier;
use crate::ir::{Emit, Node, Op, Value, unsigned};

/// The condition with its operands exchanged.
pub fn mirror(condition: Condition) -> Condition {
    partner(
        &[(Lt, Gt), (Le, Ge), (LtOrNan, GtOrNan), (LeOrNan, GeOrNan)],
        condition,
    )
}

/// The condition that holds where this one does not.
pub fn inverse(condition: Condition, ty: Type) -> Condition {
    const ON_FLOATS: &[(Condition, Condition)] = &[
        (Eq, NeOrNan),
        (Ne, EqOrNan),
        (Lt, GeOrNan),
        (Le, GtOrNan),
        (Gt, LeOrNan),
        (Ge, LtOrNan),
        (Ordered, Unordered),
    ];
    partner(
        if ty.is_float() {
            ON_FLOATS
        } else {
            &[(Eq, Ne), (Lt, Ge), (Le, Gt)]
        },
        condition,
    )
}

fn partner(pairs: &[(Condition, Condition)], condition: Condition) -> Condition {
    let mut both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    both_ways
        .find(|pair| pair.0 == condition)
        .map_or(condition, |pair| pair.1)
}

impl Simplifier<'_> {
    pub(super) fn choice(&mut self, node: &Node) -> Option<Value> {
        let [condition, yes, no] = node.args[..] else {
            return None;
        };
        if let Some(holds) = self.f.as_constant(condition).or((yes == no).then_some(1)) {
            return Some(if holds == 1 { yes } else { no });
        }
        if let Some((inverse, _)) = self.f.as_integer_op(condition, Not) {
            return Some(self.select(node.width, inverse, no, yes));
        }
        if node.width == Width::Pred {
            let (op, inverted, other) = match (self.f.as_constant(yes), self.f.as_constant(no)) {
                (Some(1), _) => (Or, false, no),
                (_, Some(0)) => (And, false, yes),
                (Some(_), _) => (And, true, no),
                (_, Some(_)) => (Or, true, yes),
                _ => return None,
            };
            let condition = if inverted {
                self.not(condition)
            } else {
                condition
            };
            return Some(self.binary(op, condition, other));
        }
        let Op::Isa(isa::Op::Compare(order @ (Lt | Le | Gt | Ge), ty)) = self.f[condition].op
        else {
            return None;
        };
        let compared = &self.f[condition].args[..];
        let picks_first = compared == [yes, no];
        let op = if matches!(order, Lt | Le) == picks_first {
            Min
        } else {
            Max
        };
        (ty.is_integer() && (picks_first || compared == [no, yes]))
            .then(|| self.alu(op, ty, (yes, no)))
    }

    pub(super) fn comparison(
        &mut self,
        condition: Condition,
        ty: Type,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let ignores_sign = matches!(condition, Eq | Ne) || self.is_natural(a) && self.is_natural(b);
        if ty.is_signed() && ignores_sign {
            return Some(self.compare(condition, unsigned(ty.width()), a, b));
        }
        let verdict = |order| condition.holds(Some(order));
        let decided = match self.f.as_constant(b) {
            _ if a == b => Some(verdict(std::cmp::Ordering::Equal)),
            Some(0) if self.f.as_place(a).is_some() => Some(verdict(std::cmp::Ordering::Greater)),
            Some(c) if !ty.is_signed() => {
                let [least, most] = [0, self.ones(a)].map(|bound| verdict(bound.cmp(&c)));
                let is_monotonic = !matches!(condition, Eq | Ne) || c > self.ones(a);
                (least == most && is_monotonic).then_some(least)
            }
            _ => None,
        };
        if let Some(holds) = decided {
            return Some(self.constant(Width::Pred, holds.into()));
        }
        let narrow = self.common_narrow_type(ty, a, b)?;
        let (a, b) = (self.low_half(a), self.low_half(b));
        Some(self.compare(condition, narrow, a, b))
    }
}
