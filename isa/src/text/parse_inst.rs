//! Parses instructions.

use std::collections::HashMap;

use super::REGISTER_PREFIXES;
use super::cursor::{Cursor, Parsed, index};
use super::mnemonic::parse_op;
use crate::{Access, Guard, Inst, Kernel, Location, Op, Operand, Origin, Reg, Width};

/// A kernel that is being read. A register is declared by its first mention.
pub(super) struct KernelParser {
    pub kernel: Kernel,
    regs: HashMap<String, Reg>,
}

impl KernelParser {
    pub fn new(name: String) -> Self {
        Self {
            kernel: Kernel {
                name,
                ..Kernel::default()
            },
            regs: HashMap::new(),
        }
    }

    fn named_reg(&mut self, name: &str) -> Option<Reg> {
        let mut kinds = REGISTER_PREFIXES.iter();
        let &(_, kind) = kinds.find(|(prefix, _)| index::<Reg>(name, prefix).is_some())?;
        let entry = self.regs.entry(name.to_owned());
        Some(*entry.or_insert_with(|| self.kernel.regs.push(kind)))
    }

    pub fn reg(&mut self, cursor: &mut Cursor) -> Parsed<Reg> {
        cursor.take("a register", |name| self.named_reg(name))
    }

    fn operand(&mut self, cursor: &mut Cursor, width: Width) -> Parsed<Operand> {
        cursor.take("a register or a number", |token| {
            let reg = self.named_reg(token).map(Operand::Reg);
            reg.or_else(|| immediate(token, width).map(Operand::Imm))
        })
    }

    pub fn inst(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let mut inst = Inst::new(Op::Exit, &[], &[]);
        if cursor.eat("@") {
            let negated = cursor.eat("!");
            let reg = self.reg(cursor)?;
            inst.guard = Some(Guard { reg, negated });
        }
        if let Some(first) = cursor.try_take(|name| self.named_reg(name)) {
            inst.dsts.push(first);
            while cursor.eat(",") {
                inst.dsts.push(self.reg(cursor)?);
            }
            cursor.expect("=")?;
        }

        if cursor.eat("jump") {
            inst.op = Op::Jump(cursor.index("b")?);
        } else if cursor.eat("branch") {
            inst.srcs.push(self.operand(cursor, Width::Pred)?);
            let mut target = || cursor.expect(",").and_then(|()| cursor.index("b"));
            let (taken, otherwise) = (target()?, target()?);
            let reconverge = cursor.eat("reconverge").then(|| cursor.index("b"));
            inst.op = Op::Branch {
                taken,
                otherwise,
                reconverge: reconverge.transpose()?,
            };
        } else {
            inst.op = cursor.take("an operation", parse_op)?;
            self.sources(cursor, &mut inst)?;
        }

        if cursor.eat(";") {
            let file = cursor.index("f")?;
            let line = cursor.field(":")?;
            inst.location = Some(Location { file, line });
        }
        self.kernel.insts.push(inst);
        Ok(())
    }

    fn sources(&mut self, cursor: &mut Cursor, inst: &mut Inst) -> Parsed<()> {
        let widths = inst.op.signature().srcs;
        let mut access = match &mut inst.op {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => Some(access),
            _ => None,
        };
        let mut more = !matches!(cursor.peek(), "" | ";");
        if let Some(access) = &mut access {
            inst.srcs.extend(self.address(cursor, access)?);
            more = cursor.eat(",");
        }
        while more {
            let width = widths.get(inst.srcs.len()).copied().unwrap_or(Width::B64);
            inst.srcs.push(self.operand(cursor, width)?);
            more = cursor.eat(",");
        }
        if let Some(access) = access
            && cursor.eat("in")
        {
            access.origin = Some(cursor.take("an argument, variable or data", origin)?);
        }
        Ok(())
    }

    /// `[base + signed index * scale + offset]`, with or without index and offset.
    fn address(&mut self, cursor: &mut Cursor, access: &mut Access) -> Parsed<[Operand; 2]> {
        cursor.expect("[")?;
        let base = self.operand(cursor, access.space.address_width())?;
        let mut index = Operand::Imm(0);
        while !cursor.eat("]") {
            if cursor.eat("-") {
                let negated =
                    |token: &str| i32::try_from(token.parse::<i64>().ok()?.checked_neg()?).ok();
                access.offset = cursor.take("an offset", negated)?;
                continue;
            }
            cursor.expect("+")?;
            let signed = cursor.eat("signed");
            match self.operand(cursor, Width::B32)? {
                Operand::Imm(offset) if cursor.peek() != "*" => access.offset = offset as i32,
                scaled => {
                    index = scaled;
                    access.signed_index = signed;
                    access.scale = cursor.field("*")?;
                }
            }
        }
        Ok([base, index])
    }
}

fn origin(name: &str) -> Option<Origin> {
    let argument = index(name, "a").map(Origin::Argument);
    let variable = index(name, "v").map(Origin::Variable);
    argument.or(variable).or(index(name, "g").map(Origin::Data))
}

fn immediate(token: &str, width: Width) -> Option<u64> {
    if let Some(digits) = token.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok();
    }
    match (token.parse::<i128>(), width) {
        (Ok(negative @ ..0), _) => Some(i64::try_from(negative).ok()? as u64 & width.mask()),
        (Ok(value), _) => value.try_into().ok(),
        (Err(_), Width::B64) => token.parse().ok().map(f64::to_bits),
        (Err(_), _) => token.parse().ok().map(|x: f32| x.to_bits().into()),
    }
}
