//! Draws the constant out of each address and into the access's offset. Neighbouring accesses, such
//! as those of an unrolled loop, then share the rest.

use warploom_isa::{Access, AluOp, Type, Width};

use super::Context;
use super::known_bits::KnownBits;
use crate::ir::{Cfg, Cursor, Edit, Emit, Flags, Function, Value};

/// How many operations deep constants are looked for.
const DEPTH: u32 = 8;

/// The largest constant drawn out of a signed index. What remains could only overflow where the
/// index itself is this close to overflowing.
const LARGEST_STEP: u64 = 1 << 20;

/// How the bits of an expression count towards the address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// Only the low 32 bits of the address matter.
    Low,
    /// It has 64 bits, as the address has.
    Whole,
    /// It is extended to 64 bits, with its sign or without.
    Extended(bool),
}

pub fn fold_offsets(function: &mut Function, context: &Context) {
    let cfg = Cfg::new(function);
    let known = KnownBits::of(function, &cfg, context.target);
    function.edit(&cfg, |cursor, value| {
        if let Some(&access) = cursor.function[value].access() {
            Folder {
                cursor,
                known: &known,
            }
            .fold(value, access);
        }
        Edit::Keep
    });
}

/// A 32-bit expression as the wrapping sum of a rest and a constant.
pub fn without_constant(cursor: &mut Cursor, known: &KnownBits, value: Value) -> (Value, u64) {
    Folder { cursor, known }.separate(value, Reading::Low, DEPTH)
}

struct Folder<'a, 'f> {
    cursor: &'a mut Cursor<'f>,
    known: &'a KnownBits,
}

impl Folder<'_, '_> {
    fn fold(&mut self, value: Value, mut access: Access) {
        let pointer = self.cursor.function[value].args[0];
        let is_narrow = access.space.address_width() == Width::B32;
        let reading = if is_narrow {
            Reading::Low
        } else {
            Reading::Whole
        };
        let (base, constant) = self.separate(pointer, reading, DEPTH);
        let offset = (constant as i64).wrapping_add(access.offset.into());
        if !is_narrow && i32::try_from(offset).is_err() {
            return;
        }
        access.offset = offset as i32;
        let node = &mut self.cursor.function[value];
        node.args[0] = base;
        node.access_mut().into_iter().for_each(|own| *own = access);
    }

    /// An expression without its constant term, and that term.
    fn separate(&mut self, value: Value, reading: Reading, depth: u32) -> (Value, u64) {
        let width = self.cursor.width(value);
        if let Some(bits) = self.cursor.function.as_constant(value) {
            return (self.cursor.constant(width, 0), reading.extend(bits));
        }
        let found = depth
            .checked_sub(1)
            .and_then(|depth| self.separate_operands(value, reading, depth));
        let is_safe = |c: u64| {
            reading != Reading::Extended(true) || (c as i64).unsigned_abs() <= LARGEST_STEP
        };
        found
            .filter(|&(_, constant)| is_safe(constant))
            .unwrap_or((value, 0))
    }

    fn separate_operands(
        &mut self,
        value: Value,
        reading: Reading,
        depth: u32,
    ) -> Option<(Value, u64)> {
        let function = &*self.cursor.function;
        if let Some((narrow, signed)) = function.as_extension(value) {
            let inner = if reading == Reading::Low {
                reading
            } else {
                Reading::Extended(signed)
            };
            let (rest, constant) = self.separate(narrow, inner, depth);
            return (constant != 0)
                .then(|| (self.cursor.resize(rest, Width::B64, signed), constant));
        }
        if let Some(wide) = function
            .as_low_half(value)
            .filter(|_| reading == Reading::Low)
        {
            let (rest, constant) = self.separate(wide, reading, depth);
            return (constant != 0).then(|| (self.cursor.low_half(rest), constant));
        }
        let (mut op, ty, [a, b, _]) = function
            .as_alu(value)
            .filter(|(_, ty, _)| ty.is_integer())?;
        let mut flags = function[value].flags;
        if op == AluOp::Or && self.known.ones(function, a) & self.known.ones(function, b) == 0 {
            (op, flags) = (AluOp::Add, Flags::EXACT);
        }
        if matches!(reading, Reading::Extended(signed) if !flags.never_wraps(signed)) {
            return None;
        }
        let factor = function.as_multiple(value).map(|(_, factor)| factor);
        let (operands, constant) = match (op, factor) {
            (AluOp::Add, _) => {
                let [(a, first), (b, second)] =
                    [a, b].map(|arg| self.separate(arg, reading, depth));
                ((a, b), first.wrapping_add(second))
            }
            (AluOp::Sub, _) if reading != Reading::Extended(false) => {
                let [(a, first), (b, second)] =
                    [a, b].map(|arg| self.separate(arg, reading, depth));
                ((a, b), first.wrapping_sub(second))
            }
            (_, Some(factor)) => {
                let (a, constant) = self.separate(a, reading, depth);
                let factor = if op == AluOp::Mul {
                    reading.extend(factor)
                } else {
                    factor
                };
                ((a, b), constant.wrapping_mul(factor))
            }
            _ => return None,
        };
        if constant == 0 {
            return None;
        }
        let rest = match (op, self.cursor.function.as_constant(operands.1)) {
            (AluOp::Add, Some(0)) => operands.0,
            _ => {
                let flags = Flags {
                    no_signed_wrap: reading == Reading::Extended(true),
                    no_unsigned_wrap: reading == Reading::Extended(false),
                    ..Flags::default()
                };
                self.cursor.flagged(op, ty, operands, flags)
            }
        };
        Some((rest, constant))
    }
}

impl Reading {
    fn extend(self, bits: u64) -> u64 {
        match self {
            Self::Extended(true) => Type::S32.extend(bits),
            _ => bits,
        }
    }
}
