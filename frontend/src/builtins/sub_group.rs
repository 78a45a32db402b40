//! Sub-group functions. A sub-group is a warp.

use warploom_isa::AluOp::{
    Add, And, LeadingZeros, Max, Min, Mul, Or, PopCount, Shl, Shr, Sub, Xor,
};
use warploom_isa::{self as isa, AluOp, Condition, Id, Scan, Scope, Type, Width};

use super::relational::is_true;
use super::work_item::{id, sub_group_size};
use super::{Call, Expansion, atomics, done, look_up};
use crate::build::{Builder, Integer, Outcome, Scalar, Typed};
use crate::ir::{Emit, Piece, Value, gather_bits, low_mask, unsigned};

/// How the lane that a shuffle reads follows from the own lane and the argument.
const SHUFFLES: &[(&str, Option<AluOp>)] = &[
    ("broadcast", None),
    ("shuffle", None),
    ("shuffle_down", Some(Add)),
    ("shuffle_up", Some(Sub)),
    ("shuffle_xor", Some(Xor)),
];

const SCANS: &[(&str, Scan)] = &[
    ("reduce_", Scan::Reduce),
    ("clustered_reduce_", Scan::Reduce),
    ("scan_inclusive_", Scan::Inclusive),
    ("scan_exclusive_", Scan::Exclusive),
];

/// Sets of lanes, by their relation to the own lane.
type Lanes = fn(&mut Builder, Value, Value) -> Value;

/// Each takes the own lane's bit, and the bits of the whole sub-group.
const MASKS: &[(&str, Lanes)] = &[
    ("eq", |_, own, _| own),
    ("lt", |b, own, _| b.binary(Sub, own, 1)),
    ("le", up_to),
    ("ge", |b, own, all| {
        let below = b.binary(Sub, own, 1);
        b.binary(Xor, below, all)
    }),
    ("gt", |b, own, all| {
        let up_to = up_to(b, own, all);
        b.binary(Xor, up_to, all)
    }),
];

/// What combines the values of work-items, and which of them.
#[derive(Clone, Copy)]
pub struct Combination {
    pub scan: Scan,
    pub op: AluOp,
    /// The machine type that computes.
    pub ty: Type,
    scalar: Scalar,
    signed: bool,
    logical: bool,
}

impl Combination {
    /// Reads a name like `scan_inclusive_add`, or `all` or `any`.
    pub fn parse(call: &Call, name: &str) -> Option<Self> {
        let name = look_up(
            &[("all", "reduce_logical_and"), ("any", "reduce_logical_or")],
            name,
        )
        .unwrap_or(name);
        let mut scans = SCANS.iter();
        let (scan, op) =
            scans.find_map(|&(prefix, scan)| Some((scan, name.strip_prefix(prefix)?)))?;
        let scalar = call.operand_type()?;
        let logical = op.starts_with("logical_") || scalar == Scalar::BOOL;
        let op = op.trim_start_matches("logical_").parse().ok()?;
        let ty = match scalar {
            Scalar::Float(ty) => ty.max(Type::F32),
            _ => Integer::new(scalar, call.signed).ty(),
        };
        let is_known = matches!(op, Add | Mul | Min | Max | And | Or | Xor) && op.accepts(ty);
        is_known.then_some(Self {
            scan,
            op,
            ty,
            scalar,
            signed: call.signed,
            logical,
        })
    }

    /// An operand in the machine type.
    pub fn enter(self, b: &mut Builder, value: Value) -> Value {
        match self.scalar {
            Scalar::Float(stored) => b.convert(stored, self.ty, value),
            _ if self.logical => {
                let truth = is_true(b, value);
                b.resize(truth, self.ty.width(), false)
            }
            _ => b.widen(Integer::new(self.scalar, self.signed), value),
        }
    }

    /// A result in the source's type. The identity of the machine type becomes that of this one.
    pub fn leave(self, b: &mut Builder, mut value: Value) -> Value {
        if let Scalar::Float(stored) = self.scalar {
            return b.convert(self.ty, stored, value);
        }
        let integer = Integer::new(self.scalar, self.signed);
        if self.logical {
            value = b.binary(And, value, 1);
        } else if self.scan == Scan::Exclusive && integer.spare_bits() > 0 {
            value = match self.op {
                Min => b.alu(Min, self.ty, (value, integer.max())),
                Max => b.alu(Max, self.ty, (value, integer.min())),
                _ => value,
            };
        }
        b.wrap(integer.bits, value)
    }

    pub fn across_lanes(self, b: &mut Builder, scan: Scan, value: Value) -> Value {
        b.isa(isa::Op::Collective(scan, self.op, self.ty), (value, 0))
    }
}

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    let relation = call.name.strip_prefix("get_sub_group_");
    if let Some(mask) = relation.and_then(|name| lanes(b, name.strip_suffix("_mask")?)) {
        return as_ballot(b, call, mask);
    }
    let Some(name) = call.name.strip_prefix("sub_group_") else {
        return Ok(None);
    };
    let name = name.trim_start_matches("non_uniform_");
    if let Some(relative) = look_up(SHUFFLES, name) {
        let (own, given) = (id(b, Id::Lane), call.word(b, 1)?);
        let lane = relative.map_or(given, |op| b.binary(op, own, given));
        return shuffle(b, call.arg(0)?, lane).map(Some);
    }
    let answer = match name {
        "barrier" => {
            let is_wider = call.args.len() > 1 && !atomics::is_local_only(b, call);
            if is_wider && atomics::scope(b, call, 1) > Scope::Warp {
                b.isa(isa::Op::Fence(atomics::scope(b, call, 1)), ());
            }
            b.isa(isa::Op::Fence(Scope::Warp), ());
            return done();
        }
        "broadcast_first" => {
            let first = first_lane(b);
            return shuffle(b, call.arg(0)?, first).map(Some);
        }
        "ballot" => {
            let truth = is_true(b, call.value(0)?);
            let lanes = b.isa(isa::Op::Ballot, truth);
            return as_ballot(b, call, lanes);
        }
        "elect" => is_first_lane(b),
        "any" | "all" => {
            let truth = is_true(b, call.value(0)?);
            vote(b, truth, name == "all")
        }
        "all_equal" => all_equal(b, call.arg(0)?)?,
        _ if name.contains("ballot") => return read_ballot(b, call, name),
        _ => return combine(b, call, name),
    };
    call.answer(b, answer)
}

fn combine(b: &mut Builder, call: &Call, name: &str) -> Expansion {
    let Some(how) = Combination::parse(call, name) else {
        return Ok(None);
    };
    let cluster = match call.args.len() {
        1 => b.constant(Width::B32, 0),
        _ => call.word(b, 1)?,
    };
    let result = b.each(call.result, |b, at| {
        let value = how.enter(b, call.args[0].at(at)?);
        let combined = b.isa(
            isa::Op::Collective(how.scan, how.op, how.ty),
            (value, cluster),
        );
        Ok(how.leave(b, combined))
    });
    result.map(Some)
}

fn vote(b: &mut Builder, truth: Value, all: bool) -> Value {
    let counted = if all { b.not(truth) } else { truth };
    let lanes = b.isa(isa::Op::Ballot, counted);
    b.test(if all { Condition::Eq } else { Condition::Ne }, lanes, 0)
}

fn all_equal(b: &mut Builder, value: &Typed) -> Outcome<Value> {
    let lane = first_lane(b);
    let first = shuffle(b, value, lane)?;
    let same = match value.element_type()? {
        Scalar::Float(_) => b.float_test(Condition::Eq, value, &first)?,
        _ => b.integer_test((Condition::Eq, false), value, &first)?,
    };
    let same = same.parts[1..]
        .iter()
        .fold(same.parts[0], |all, &one| b.binary(And, all, one));
    Ok(vote(b, same, true))
}

pub fn first_lane(b: &mut Builder) -> Value {
    let always = b.constant(Width::Pred, 1);
    let active = b.isa(isa::Op::Ballot, always);
    let first = b.alu(AluOp::TrailingZeros, Type::U64, active);
    b.low_half(first)
}

pub fn is_first_lane(b: &mut Builder) -> Value {
    let (own, first) = (id(b, Id::Lane), first_lane(b));
    b.test(Condition::Eq, own, first)
}

pub fn shuffle(b: &mut Builder, value: &Typed, lane: Value) -> Outcome<Typed> {
    let parts = value.parts.iter().map(|&part| {
        let width = b.width(part);
        let word = b.resize(part, width.max(Width::B32), false);
        let moved = b.isa(
            isa::Op::Shuffle(unsigned(width.max(Width::B32))),
            (word, lane),
        );
        b.resize(moved, width, false)
    });
    Typed::new(value.ty.clone(), parts)
}

fn up_to(b: &mut Builder, own: Value, _: Value) -> Value {
    b.alu(AluOp::ShlAdd, Type::U64, (own, 1, u64::MAX))
}

fn lanes(b: &mut Builder, relation: &str) -> Option<Value> {
    let lanes = look_up(MASKS, relation)?;
    let (lane, size) = (id(b, Id::Lane), sub_group_size(b));
    let absent = b.alu(Sub, Type::U32, (64, size));
    let own = b.alu(Shl, Type::U64, (1, lane));
    let all = b.alu(Shr, Type::U64, (u64::MAX, absent));
    Some(lanes(b, own, all))
}

/// A set of lanes as the `uint4` that OpenCL uses.
fn as_ballot(b: &mut Builder, call: &Call, value: Value) -> Expansion {
    let pieces = [Piece { value, bits: 64 }];
    b.each(call.result, |b, at| {
        Ok(gather_bits(b, &pieces, 32 * at, 32))
    })
    .map(Some)
}

fn read_ballot(b: &mut Builder, call: &Call, name: &str) -> Expansion {
    let ballot = call.arg(0)?;
    let ballot = b.alu(AluOp::Pack, Type::U64, (ballot.at(0)?, ballot.at(1)?));
    let ballot = b.binary(And, ballot, low_mask(b.environment.target.warp_size));
    let among = |b: &mut Builder, relation| {
        lanes(b, relation).map_or(ballot, |lanes| b.binary(And, ballot, lanes))
    };
    let (op, set) = match name {
        "ballot_bit_count" => (PopCount, ballot),
        "ballot_inclusive_scan" => (PopCount, among(b, "le")),
        "ballot_exclusive_scan" => (PopCount, among(b, "lt")),
        "inverse_ballot" => (PopCount, among(b, "eq")),
        "ballot_find_lsb" => (AluOp::TrailingZeros, ballot),
        "ballot_find_msb" => (LeadingZeros, ballot),
        "ballot_bit_extract" => {
            let lane = call.word(b, 1)?;
            let bit = b.alu(Shl, Type::U64, (1, lane));
            (PopCount, b.binary(And, ballot, bit))
        }
        _ => return Ok(None),
    };
    let mut answer = b.alu(op, Type::U64, set);
    if op == LeadingZeros {
        answer = b.alu(Sub, Type::U64, (63, answer));
    }
    call.answer(b, answer)
}
