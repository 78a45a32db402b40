//! Four lanes of a register in Cranelift's 128-bit vectors.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I32X4, I64X2};
use cranelift_codegen::ir::{
    self, ConstantData, Endianness, InstBuilder, InstructionData, MemFlagsData, Value,
};
use warploom_isa::{Type, Width};

/// Four lanes. A predicate is a narrow value whose lanes have all bits set or none.
#[derive(Clone, Copy)]
pub(super) enum Quad {
    /// An `i32x4`.
    Narrow(Value),
    /// Two `i64x2`.
    Wide(Value, Value),
}

impl Quad {
    /// The only vector of a narrow value, or the first of a wide one.
    pub fn low(self) -> Value {
        self.halves()[0]
    }

    pub fn halves(self) -> [Value; 2] {
        match self {
            Self::Narrow(value) => [value; 2],
            Self::Wide(low, high) => [low, high],
        }
    }
}

/// Emits vector instructions at a position in a function.
pub(super) struct Vectors<'f> {
    pub at: FuncCursor<'f>,
}

pub(super) fn integers(width: Width) -> ir::Type {
    if width == Width::B64 { I64X2 } else { I32X4 }
}

pub(super) fn floats(ty: Type) -> ir::Type {
    if ty == Type::F64 { F64X2 } else { F32X4 }
}

impl Vectors<'_> {
    /// Applies `op` to each vector of values of one width. A uniform value's halves are the same.
    pub fn map<const N: usize>(
        &mut self,
        quads: [Quad; N],
        mut op: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Quad {
        let [lows, highs] = [0, 1].map(|half| quads.map(|quad| quad.halves()[half]));
        let low = op(self, lows);
        match quads[0] {
            Quad::Narrow(_) => Quad::Narrow(low),
            Quad::Wide(..) if lows == highs => Quad::Wide(low, low),
            Quad::Wide(..) => Quad::Wide(low, op(self, highs)),
        }
    }

    /// As `map`, with the bits read as floats.
    pub fn map_floats<const N: usize>(
        &mut self,
        ty: Type,
        quads: [Quad; N],
        mut op: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Quad {
        self.map(quads, |this, values| {
            let values = values.map(|value| this.cast(floats(ty), value));
            let result = op(this, values);
            this.cast(integers(ty.width()), result)
        })
    }

    pub fn cast(&mut self, to: ir::Type, value: Value) -> Value {
        if self.at.func.dfg.value_type(value) == to {
            return value;
        }
        let flags = MemFlagsData::new().with_endianness(Endianness::Little);
        self.at.ins().bitcast(to, flags, value)
    }

    pub fn words(&mut self, ty: ir::Type, words: [u32; 4]) -> Value {
        let bytes: ConstantData = words.into_iter().flat_map(u32::to_le_bytes).collect();
        let constant = self.at.func.dfg.constants.insert(bytes);
        self.at.ins().vconst(ty, constant)
    }

    /// The same bits in every lane.
    pub fn constant(&mut self, width: Width, bits: u64) -> Quad {
        let (low, high) = (bits as u32, (bits >> 32) as u32);
        match width {
            Width::Pred => Quad::Narrow(self.words(I32X4, [low.wrapping_neg(); 4])),
            Width::B32 => Quad::Narrow(self.words(I32X4, [low; 4])),
            Width::B64 => {
                let both = self.words(I64X2, [low, high, low, high]);
                Quad::Wide(both, both)
            }
        }
    }

    /// The first word of a vector, if it is a constant.
    pub fn constant_word(&self, value: Value) -> Option<u32> {
        let dfg = &self.at.func.dfg;
        let InstructionData::UnaryConst {
            constant_handle, ..
        } = dfg.insts[dfg.value_def(value).inst()?]
        else {
            return None;
        };
        let bytes = dfg.constants.get(constant_handle).as_slice();
        Some(u32::from_le_bytes(*bytes.first_chunk()?))
    }

    /// Picks four of the eight words of two vectors.
    pub fn pick(&mut self, to: ir::Type, from: [Value; 2], words: [u8; 4]) -> Value {
        let bytes: ConstantData = words
            .into_iter()
            .flat_map(|word| 4 * word..4 * word + 4)
            .collect();
        let mask = self.at.func.dfg.immediates.push(bytes);
        let [a, b] = from.map(|value| self.cast(I8X16, value));
        let picked = self.at.ins().shuffle(a, b, mask);
        self.cast(to, picked)
    }

    /// The low 32 bits of each lane.
    pub fn narrow(&mut self, quad: Quad) -> Value {
        match quad {
            Quad::Narrow(value) => value,
            Quad::Wide(low, high) => self.pick(I32X4, [low, high], [0, 2, 4, 6]),
        }
    }

    pub fn widen(&mut self, value: Value, signed: bool) -> Quad {
        if signed {
            Quad::Wide(
                self.at.ins().swiden_low(value),
                self.at.ins().swiden_high(value),
            )
        } else {
            Quad::Wide(
                self.at.ins().uwiden_low(value),
                self.at.ins().uwiden_high(value),
            )
        }
    }

    /// `yes` where the predicate holds, else `no`.
    pub fn select(&mut self, predicate: Value, yes: Quad, no: Quad) -> Quad {
        let mask = match yes {
            Quad::Narrow(_) => Quad::Narrow(predicate),
            Quad::Wide(..) => self.widen(predicate, true),
        };
        self.map([mask, yes, no], |this, [mask, yes, no]| {
            this.at.ins().bitselect(mask, yes, no)
        })
    }
}
