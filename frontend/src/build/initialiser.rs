//! The initial contents of constants and program-scope variables.

use warploom_isa::Relocation;

use super::{Builder, Outcome, Typed};
use crate::ir::{Object, Op};
use crate::limits::{MAX_INITIAL_BYTES, MAX_INITIAL_MEMBERS};

#[derive(Default)]
pub struct Initialiser {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    members: u64,
}

impl Initialiser {
    pub fn write_bytes(&mut self, offset: u64, bytes: &[u8]) -> Outcome<()> {
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        let end = offset + bytes.len() as u64;
        if end > MAX_INITIAL_BYTES {
            return Err(Self::too_large());
        }
        self.bytes.resize(self.bytes.len().max(end as usize), 0);
        self.bytes[offset as usize..end as usize].copy_from_slice(bytes);
        Ok(())
    }

    /// Bounds the work for constants that share their members, and so are far larger than their
    /// text.
    pub fn count_member(&mut self) -> Outcome<()> {
        self.members += 1;
        match self.members > MAX_INITIAL_MEMBERS {
            true => Err(format!(
                "an initialiser has more than the limit of {MAX_INITIAL_MEMBERS} members"
            )),
            false => Ok(()),
        }
    }

    pub fn too_large() -> String {
        format!("initialisers exceed the limit of {MAX_INITIAL_BYTES} bytes")
    }

    /// Writes a scalar or vector that `builder` made from constants and addresses.
    pub fn write(&mut self, builder: &Builder, mut offset: u64, value: &Typed) -> Outcome<()> {
        const NOT_CONSTANT: &str = "an initialiser is not constant";
        let function = &builder.function;
        let size = value.element_type()?.bits().div_ceil(8).min(8) as usize;
        for &part in &value.parts {
            let (mut node, mut addend) = (&function[part], 0i64);
            while let Op::Offset | Op::InSpace(_) = node.op {
                if let Some(&bytes) = node.args.get(1) {
                    addend = addend.wrapping_add(function.as_signed(bytes).ok_or(NOT_CONSTANT)?);
                }
                node = &function[node.args[0]];
            }
            match node.op {
                Op::Const(bits) => {
                    let bytes = bits.wrapping_add_signed(addend).to_le_bytes();
                    self.write_bytes(offset, &bytes[..size])?;
                }
                Op::Address(Object::Data(target)) => self.relocations.push(Relocation {
                    offset,
                    target,
                    addend,
                }),
                _ => return Err(NOT_CONSTANT.into()),
            }
            offset += size as u64;
        }
        Ok(())
    }
}
