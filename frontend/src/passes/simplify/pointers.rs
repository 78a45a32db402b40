//! Pointers and accesses.

use warploom_isa::{self as isa, Access, AluOp, Space};

use super::Simplifier;
use crate::ir::{Emit, Node, Object, Op, Value, low_mask};

impl Simplifier<'_> {
    pub(super) fn pointer_rules(&mut self, node: &mut Node) -> Option<Value> {
        match (node.op, &mut node.args[..]) {
            (Op::Offset, &mut [pointer, bytes]) => self.moved(pointer, self.f.as_constant(bytes)?),
            (Op::InSpace(_), &mut [pointer]) => {
                let is_known = self.f.as_place(pointer).is_some() || self.f[pointer].op == node.op;
                is_known.then_some(pointer)
            }
            (Op::Isa(isa::Op::Load(access)), &mut [pointer, index]) if self.ones(index) == 0 => {
                let bits = self.constant_contents(pointer, access)?;
                Some(self.constant(node.width, bits))
            }
            (Op::Isa(isa::Op::Store(access)), [_, _, stored]) => {
                let (whole, mask) = self.f.as_immediate_op(*stored, AluOp::And)?;
                if !mask & low_mask(access.element.bits()) == 0 {
                    *stored = whole;
                }
                None
            }
            _ => None,
        }
    }

    fn moved(&mut self, pointer: Value, bytes: u64) -> Option<Value> {
        match (self.f[pointer].op, &self.f[pointer].args[..]) {
            _ if bytes == 0 => Some(pointer),
            (Op::Const(address), _) => {
                Some(self.constant(isa::Width::B64, address.wrapping_add(bytes)))
            }
            (Op::Offset, &[base, first]) => {
                Some(self.offset(base, self.f.as_constant(first)?.wrapping_add(bytes)))
            }
            _ => None,
        }
    }

    fn constant_contents(&self, pointer: Value, access: Access) -> Option<u64> {
        let (Object::Data(data), offset) = self.f.as_place(pointer)? else {
            return None;
        };
        let data = &self.context.program.module.data[data];
        let start = offset.checked_add_signed(access.offset.into())?;
        let end = start.checked_add(access.bytes().into())?;
        let is_plain = data.space == Space::Constant && data.relocations.is_empty();
        let byte = |at: u64| u64::from(*data.initial.get(at as usize).unwrap_or(&0));
        (is_plain && !access.volatile && end <= data.bytes)
            .then(|| (start..end).rev().fold(0, |bits, at| bits << 8 | byte(at)))
    }
}
