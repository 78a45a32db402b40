//! Splits a module into instructions, and an instruction into operands.
//!
//! The operands stay words until something asks for them, so that decorations and debug information
//! from extensions, however new, cost nothing to skip.

use crate::build::Outcome;

const HEADER_WORDS: usize = 5;

pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub opcode: u32,
    /// Those not yet read.
    pub operands: &'a [u32],
}

pub fn malformed<T>(problem: &str) -> Outcome<T> {
    Err(format!("the SPIR-V is malformed: {problem}"))
}

pub fn instructions(words: &[u32]) -> Outcome<Vec<Instruction<'_>>> {
    let Some(mut rest) = words.get(HEADER_WORDS..) else {
        return malformed("it has no header");
    };
    let mut all = Vec::new();
    while let Some(&first) = rest.first() {
        let Some(([_, operands @ ..], after)) = rest.split_at_checked(first as usize >> 16) else {
            return malformed("an instruction has the wrong length");
        };
        let opcode = first & 0xffff;
        all.push(Instruction { opcode, operands });
        rest = after;
    }
    Ok(all)
}

impl<'a> Instruction<'a> {
    pub fn op(&self) -> Option<spirv::Op> {
        spirv::Op::from_u32(self.opcode)
    }

    pub fn optional(&mut self) -> Option<u32> {
        self.operands.split_off_first().copied()
    }

    pub fn word(&mut self) -> Outcome<u32> {
        self.optional()
            .map_or_else(|| malformed("an operand is missing"), Ok)
    }

    pub fn rest(&mut self) -> &'a [u32] {
        std::mem::take(&mut self.operands)
    }

    /// A number of this many bits, which takes one word or two.
    pub fn literal(&mut self, bits: u32) -> Outcome<u64> {
        let low = self.word()?;
        let high = if bits > 32 { self.word()? } else { 0 };
        Ok(u64::from(high) << 32 | u64::from(low))
    }

    pub fn text(&mut self) -> String {
        let bytes = self.operands.iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        self.operands = self.operands.get(bytes.len() / 4 + 1..).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn unsupported<T>(&self) -> Outcome<T> {
        let name = self
            .op()
            .map_or(self.opcode.to_string(), |op| format!("Op{op:?}"));
        Err(format!("the SPIR-V instruction {name} is not supported"))
    }
}
