//! Cuts values apart and joins them, for casts and for memory that is read as another type.

use warploom_isa::{AluOp, Type, Width};

use super::{Emit, Value};

/// The low bits of a value. The others are zero.
#[derive(Clone, Copy)]
pub struct Piece {
    pub value: Value,
    pub bits: u32,
}

/// A number whose low `bits` are set.
pub fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0)
}

/// Up to 64 bits from `start` on, of pieces laid end to end with the least significant first.
pub fn gather_bits(e: &mut impl Emit, pieces: &[Piece], start: u32, bits: u32) -> Value {
    let mut word = None;
    let mut end = 0;
    for piece in pieces {
        let at = end;
        end += piece.bits;
        if at == start && piece.bits == bits {
            let width = if bits > 32 { Width::B64 } else { Width::B32 };
            return e.resize(piece.value, width, false);
        }
        if bits > 32 {
            continue;
        }
        for half in 0..piece.bits.div_ceil(32) {
            let (half_start, half_end) = (at + 32 * half, end.min(at + 32 * half + 32));
            let (from, to) = (start.max(half_start), half_end.min(start + bits));
            if from >= to {
                continue;
            }
            let mut field = match half {
                0 => e.low_half(piece.value),
                _ => e.alu(AluOp::High, Type::U64, piece.value),
            };
            if from > half_start {
                field = e.binary(AluOp::Shr, field, u64::from(from - half_start));
            }
            if to < half_end {
                field = e.binary(AluOp::And, field, low_mask(to - from));
            }
            if from > start {
                field = e.binary(AluOp::Shl, field, u64::from(from - start));
            }
            word = Some(word.map_or(field, |word| e.binary(AluOp::Or, word, field)));
        }
    }
    if bits > 32 {
        let low = gather_bits(e, pieces, start, 32);
        let high = gather_bits(e, pieces, start + 32, bits - 32);
        return e.alu(AluOp::Pack, Type::U64, (low, high));
    }
    word.unwrap_or_else(|| e.constant(Width::B32, 0))
}
