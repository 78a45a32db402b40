//! Reads the instructions that only compute. A constant expression is one with parentheses.

use warploom_isa::{AluOp, Condition};

use super::body::Scope;
use crate::build::{Cast, IntegerOp, Outcome, Scalar, Ty, Typed};

#[derive(Clone, Copy)]
enum Form {
    Integer(AluOp, bool),
    Float(AluOp),
    Convert { signed: bool },
    Bitcast,
    Compare,
    Negate,
    Select,
    Address,
    ExtractElement,
    InsertElement,
    Shuffle,
}

fn form(opcode: &str) -> Option<Form> {
    use Form::{Convert, Float, Integer};
    Some(match opcode {
        "add" | "sub" | "mul" | "and" | "or" | "xor" | "shl" => {
            Integer(opcode.parse().ok()?, false)
        }
        "udiv" | "sdiv" | "urem" | "srem" => {
            Integer(opcode[1..].parse().ok()?, opcode.starts_with('s'))
        }
        "lshr" | "ashr" => Integer(AluOp::Shr, opcode == "ashr"),
        "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => Float(opcode[1..].parse().ok()?),
        "sext" | "sitofp" | "fptosi" => Convert { signed: true },
        "zext" | "trunc" | "uitofp" | "fptoui" | "fpext" | "fptrunc" | "ptrtoint" | "ptrtoaddr"
        | "inttoptr" | "addrspacecast" => Convert { signed: false },
        "bitcast" => Form::Bitcast,
        "icmp" | "fcmp" => Form::Compare,
        "fneg" => Form::Negate,
        "select" => Form::Select,
        "getelementptr" => Form::Address,
        "extractelement" => Form::ExtractElement,
        "insertelement" => Form::InsertElement,
        "shufflevector" => Form::Shuffle,
        _ => return None,
    })
}

pub fn is_expression(opcode: &str) -> bool {
    form(opcode).is_some()
}

/// The condition of a predicate like `slt` or `une`.
fn condition(predicate: &str, on_floats: bool) -> Option<Condition> {
    match (predicate, on_floats) {
        ("ord", true) => Some(Condition::Ordered),
        ("uno", true) => Some(Condition::Unordered),
        (_, true) if predicate.starts_with('u') => {
            format!("{}_or_nan", &predicate[1..]).parse().ok()
        }
        _ => predicate.trim_start_matches(['s', 'u', 'o']).parse().ok(),
    }
}

impl<'a> Scope<'a, '_> {
    pub fn expression(&mut self, opcode: &'a str) -> Outcome<Typed> {
        let form = form(opcode)
            .ok_or_else(|| format!("the LLVM instruction `{opcode}` is not supported"))?;
        let (flags, last_word) = self.flags();
        let is_constant = self.tokens.eat("(");
        if let Form::Address = form {
            return self.address();
        }
        let a = self.operand()?;
        let mut second = || match is_constant {
            true => self.operand(),
            false => self.tokens.expect(",").and_then(|()| self.value(&a.ty)),
        };
        match form {
            Form::Integer(op, signed) => {
                let op = if last_word == "disjoint" {
                    AluOp::Add
                } else {
                    op
                };
                second().and_then(|b| self.b.integer_op(IntegerOp(op, signed), &a, &b, flags))
            }
            Form::Float(op) => second().and_then(|b| self.b.float_op(op, &a, &b, flags)),
            Form::Compare => {
                second().and_then(|b| self.compare(opcode == "fcmp", last_word, &a, &b))
            }
            Form::Negate => self.b.float_negate(&a),
            Form::Convert { signed } => self.destination().and_then(|to| {
                self.b
                    .cast(&a, &to, Cast::plain(signed || last_word == "nneg"))
            }),
            Form::Bitcast => self.destination().and_then(|to| self.b.bitcast(&a, &to)),
            _ => self.rearrange(form, a),
        }
    }

    fn destination(&mut self) -> Outcome<Ty> {
        self.tokens.expect("to")?;
        self.ty()
    }

    fn compare(
        &mut self,
        on_floats: bool,
        predicate: &str,
        a: &Typed,
        b: &Typed,
    ) -> Outcome<Typed> {
        match condition(predicate, on_floats) {
            Some(condition) if on_floats => self.b.float_test(condition, a, b),
            Some(condition) => self
                .b
                .integer_test((condition, predicate.starts_with('s')), a, b),
            None => {
                let truth = self.b.literal(Scalar::BOOL, (predicate == "true").into());
                self.b
                    .each(&Ty::Numbers(Scalar::BOOL, a.ty.numbers()?.1), |_, _| {
                        truth.value()
                    })
            }
        }
    }

    fn rearrange(&mut self, form: Form, a: Typed) -> Outcome<Typed> {
        let b = self.operand()?;
        if let Form::ExtractElement = form {
            return self.b.element(&a, b.value()?);
        }
        let c = self.operand()?;
        match form {
            Form::Select => self.b.choose(&a, &b, &c),
            Form::InsertElement => self.b.with_element(a, c.value()?, &b),
            _ => {
                let indices = c
                    .parts
                    .iter()
                    .map(|&part| self.b.function.as_constant(part));
                let indices: Vec<_> = indices.map(Option::unwrap_or_default).collect();
                self.b.shuffle(&a, &b, &indices)
            }
        }
    }

    fn address(&mut self) -> Outcome<Typed> {
        let (ty, base) = (self.ty()?, self.operand()?);
        let mut indices = Vec::new();
        while self.tokens.eat_operand_comma() {
            indices.push(self.operand()?);
        }
        let address = self.b.member_address(base.pointer()?.0, &ty, &indices)?;
        Typed::new(base.ty, [address])
    }
}
