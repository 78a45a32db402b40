//! Which bits of an integer can be set. That bounds its size and gives its alignment.

use cranelift_entity::{EntityRef, SecondaryMap};
use warploom_isa::{self as isa, AluOp, Id, Input, Target, Type};

use crate::ir::{Cfg, Function, Node, Op, Value, low_mask};

pub struct KnownBits {
    ones: SecondaryMap<Value, u64>,
    /// Nothing is known of the values from this index on.
    limit: usize,
    target: Target,
}

impl KnownBits {
    /// Knows nothing yet.
    pub fn new(target: Target) -> Self {
        let ones = SecondaryMap::with_default(u64::MAX);
        Self {
            ones,
            limit: usize::MAX,
            target,
        }
    }

    /// Analyses a whole function, and finds the alignment of loop counters too.
    pub fn of(function: &Function, cfg: &Cfg, target: Target) -> Self {
        let mut known = Self::new(target);
        known.ones = SecondaryMap::new();
        function.propagate(cfg, |value, incoming| {
            let (node, old) = (&function[value], known.ones[value]);
            let mut new = match node.op {
                Op::Param => incoming
                    .iter()
                    .fold(old, |all, &arg| all | known.ones(function, arg)),
                _ => old | known.compute(function, node),
            };
            // What grows around a loop is taken to fill a type, so that the analysis ends soon.
            if node.op == Op::Param && old != 0 && new != old {
                let types = [0xff, 0xffff, node.width.mask() >> 1];
                let bound = types.into_iter().find(|&bound| new <= bound);
                new = (new | new.wrapping_neg()) & bound.unwrap_or(node.width.mask());
            }
            known.ones[value] = new;
            new != old
        });
        known.limit = function.nodes.len();
        known
    }

    pub fn set(&mut self, value: Value, ones: u64) {
        self.ones[value] = ones;
    }

    /// The bits that can be set, which is also an upper bound.
    pub fn ones(&self, function: &Function, value: Value) -> u64 {
        let node = &function[value];
        let ones = match node.op {
            Op::Const(bits) => bits,
            Op::Input(Input::GroupSize(_) | Input::LocalSize(_)) => {
                up_to(self.target.max_group_size.into())
            }
            // Each datum is a buffer of its own.
            Op::Input(Input::DynamicLocal | Input::Data(_)) => !15,
            _ if node.is_leaf() || value.index() >= self.limit => u64::MAX,
            _ => self.ones[value],
        };
        ones & node.width.mask()
    }

    /// The same for a node's result, from its operands.
    pub fn compute(&self, function: &Function, node: &Node) -> u64 {
        let arg = |n: usize| node.args.get(n).map_or(0, |&arg| self.ones(function, arg));
        let below = |limit: u32| up_to(limit.saturating_sub(1).into());
        let ones = match node.op {
            Op::Isa(isa::Op::Alu(op, ty)) if !ty.is_float() => {
                let constant = node.args.get(1).and_then(|&arg| function.as_constant(arg));
                let ones = arithmetic(op, ty, [arg(0), arg(1), arg(2)], constant);
                if op == AluOp::Sub && is_distance(function, node) {
                    return ones & up_to(arg(0));
                }
                let natural = node.width.mask() >> 1;
                let keeps_sign = node.flags.no_signed_wrap
                    && matches!(op, AluOp::Add | AluOp::Mul | AluOp::Shl)
                    && (arg(0) | arg(1)) <= natural;
                if keeps_sign { ones & natural } else { ones }
            }
            Op::Isa(isa::Op::Convert(isa::Conversion { from, to, .. })) => {
                let source = if from.is_float() || to.is_float() {
                    u64::MAX
                } else {
                    arg(0)
                };
                to.in_register(if from.is_float() {
                    source
                } else {
                    from.extend(source)
                }) | if to.is_float() {
                    low_mask(to.bits())
                } else {
                    0
                }
            }
            Op::Isa(isa::Op::Float(op)) => low_mask(op.format.bits() << u32::from(op.is_pair)),
            Op::Isa(isa::Op::Load(access)) => access.element.in_register(u64::MAX),
            Op::Isa(isa::Op::Id(Id::Local(_) | Id::Warp)) => below(self.target.max_group_size),
            Op::Isa(isa::Op::Id(Id::Lane)) => below(self.target.warp_size),
            Op::Isa(isa::Op::Ballot) => low_mask(self.target.warp_size),
            _ => u64::MAX,
        };
        ones & node.width.mask()
    }
}

/// Whether a difference is that of the larger and the smaller of two numbers.
fn is_distance(function: &Function, node: &Node) -> bool {
    match [0, 1].map(|n| function.as_alu(node.args[n])) {
        [
            Some((AluOp::Max, ty, [a, b, _])),
            Some((AluOp::Min, same, [c, d, _])),
        ] => (ty, a, b) == (same, c, d) && !ty.is_signed(),
        _ => false,
    }
}

/// The bits of the numbers up to `largest`.
fn up_to(largest: u64) -> u64 {
    low_mask(64 - largest.leading_zeros())
}

/// `constant` is the second operand, if that is constant.
fn arithmetic(op: AluOp, ty: Type, [a, b, c]: [u64; 3], constant: Option<u64>) -> u64 {
    let is_natural = |x: u64| !ty.is_signed() || x >> (ty.bits() - 1) == 0;
    let multiples = |zeros: u32| !low_mask(zeros);
    let shift = constant.map(|count| count as u32 % ty.bits());
    match (op, shift) {
        (AluOp::And, _) => a & b,
        (AluOp::Or | AluOp::Xor, _) => a | b,
        (AluOp::Add, _) if a & b == 0 => a | b,
        (AluOp::Add, _) => up_to(a.saturating_add(b)) & multiples((a | b).trailing_zeros()),
        (AluOp::Sub, _) => multiples((a | b).trailing_zeros()),
        (AluOp::Mul, _) => {
            up_to(a.saturating_mul(b)) & multiples(a.trailing_zeros() + b.trailing_zeros())
        }
        (AluOp::Shl, Some(count)) => a << count,
        (AluOp::Shl, None) => multiples(a.trailing_zeros()),
        (AluOp::Shr, Some(count)) if is_natural(a) => a >> count,
        (AluOp::Shr, None) if is_natural(a) => up_to(a),
        (AluOp::MulHigh, _) if is_natural(a | b) => {
            up_to(((u128::from(a) * u128::from(b)) >> ty.bits()) as u64)
        }
        (AluOp::Min, _) if is_natural(a | b) => (a | b) & up_to(a.min(b)),
        (AluOp::Min | AluOp::Max, _) => a | b,
        (AluOp::Div | AluOp::Rem, _) if is_natural(a | b) && b != 0 && constant.is_some() => {
            up_to(if op == AluOp::Div {
                a / b
            } else {
                a.min(b - 1)
            })
        }
        (AluOp::Rem, _) if is_natural(a) => up_to(a),
        (AluOp::Select, _) => b | c,
        (AluOp::PopCount | AluOp::LeadingZeros | AluOp::TrailingZeros, _) => 127,
        (AluOp::Pack, _) => a | b << 32,
        (AluOp::High, _) => a >> 32,
        _ => u64::MAX,
    }
}
