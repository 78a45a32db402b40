//! Reads instructions other than control flow. A constant expression is one with parentheses.

use warploom_isa::{self as isa, AluOp, Condition, Purpose, Space};

use super::body::Scope;
use super::tokens::{Kind, unescape_text};
use super::types::starts_type;
use crate::build::{Cast, IntegerOp, Outcome, Place, Scalar, Ty, Typed};
use crate::builtins::Call;
use crate::ir::{Emit, Flags};
use crate::link::Symbol;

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
    /// Reads the words before a type, and returns the flags among them and the last of them.
    pub fn flags(&mut self) -> (Flags, &'a str) {
        let (mut flags, mut last) = (Flags::default(), "");
        while self.tokens.kind() == Kind::Word && !starts_type(&self.tokens) {
            last = self.tokens.next();
            flags.no_signed_wrap |= matches!(last, "nsw" | "disjoint");
            flags.no_unsigned_wrap |= matches!(last, "nuw" | "disjoint");
            flags.contract |= matches!(last, "contract" | "fast");
            flags.approximate |= matches!(last, "afn" | "fast");
            // These attributes of a result take an argument.
            if matches!(last, "align" | "cc" | "range" | "nofpclass") || last.starts_with("deref") {
                self.tokens.skip();
            }
        }
        (flags, last)
    }

    pub fn instruction(&mut self, opcode: &'a str) -> Outcome<Typed> {
        match opcode {
            "call" | "tail" | "notail" | "musttail" => self.call(),
            "load" | "store" => self.access(opcode),
            "atomicrmw" | "cmpxchg" => self.atomic(opcode),
            "fence" => {
                self.b.isa(isa::Op::Fence(isa::Scope::Device), ());
                Ok(Typed::void())
            }
            "freeze" => self.operand(),
            "extractvalue" => self.operand()?.extract(&self.path()?),
            "insertvalue" => {
                let (aggregate, member) = (self.operand()?, self.operand()?);
                aggregate.insert(&self.path()?, &member)
            }
            _ => self.expression(opcode),
        }
    }

    fn path(&mut self) -> Outcome<Vec<u64>> {
        let mut path = Vec::new();
        while self.tokens.eat_operand_comma() {
            path.push(self.tokens.number()?);
        }
        Ok(path)
    }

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

    pub fn alloca(&mut self, name: &str) -> Outcome<Typed> {
        let mut ty = self.ty()?;
        if self.tokens.eat_operand_comma() {
            let count = self
                .integer()
                .map_err(|_| "an array's length is not constant")?;
            ty = Ty::array(ty, count)?;
        }
        let align = self.tokens.alignment()?.unwrap_or(ty.align());
        // clang adds `.i` for each inlining and `.addr` for a parameter.
        let name = unescape_text(name.split('.').next().unwrap_or(name));
        let address = self.b.private(&name, ty.bytes(), align);
        Ok(Typed::scalar(Scalar::Pointer(Space::Private), address))
    }

    fn access(&mut self, opcode: &str) -> Outcome<Typed> {
        let volatile = self.tokens.eat("atomic") | self.tokens.eat("volatile");
        let ty = self.ty()?;
        let stored = (opcode == "store").then(|| self.value(&ty)).transpose()?;
        let pointer = self.operand()?;
        let align = self.tokens.alignment()?.unwrap_or(ty.align());
        let place = Place::new(&pointer, align.into())?.volatile(volatile);
        match stored {
            Some(value) => self.b.store(&value, place).map(|()| Typed::void()),
            // clang reads ahead of a condition only where it can see that the address is valid.
            None if self.lost_its_tag && self.b.function.as_place(place.pointer).is_some() => {
                self.b.load(&ty, place.purpose(Purpose::Speculation))
            }
            None => self.b.load(&ty, place),
        }
    }

    /// clang makes these for its own `__opencl_atomic_*` and `__sync_*` built-ins.
    fn atomic(&mut self, opcode: &str) -> Outcome<Typed> {
        let (_, op) = self.flags();
        let mut args = vec![self.operand()?, self.operand()?];
        let ty = args[1].ty.clone();
        if opcode == "atomicrmw" {
            let name = format!("atomic_fetch_{}", op.trim_start_matches(['u', 'f']));
            return Call::new(&name, &args, &ty)
                .signed(!op.starts_with('u'))
                .expand(&mut self.b);
        }
        args.push(self.operand()?);
        let old = Call::new("atomic_fetch_cmpxchg", &args, &ty).expand(&mut self.b)?;
        let stored = self.b.test(Condition::Eq, old.value()?, args[1].value()?);
        Typed::new(
            Ty::structure(vec![ty, Scalar::BOOL.into()], false)?,
            [old.value()?, stored],
        )
    }

    fn call(&mut self) -> Outcome<Typed> {
        let (flags, _) = self.flags();
        let result = self.ty()?;
        let name = self.callee()?;
        if name.starts_with("llvm.dbg.") || name.starts_with("llvm.experimental.noalias") {
            return Ok(Typed::void());
        }
        let (mut args, mut least_align) = (Vec::new(), 16);
        self.tokens.expect("(")?;
        while self.tokens.more(")")? {
            let ty = self.ty()?;
            let attributes = self.unit.types.attributes(&mut self.tokens)?;
            if let Ty::Numbers(Scalar::Pointer(_), _) = ty {
                least_align = least_align.min(attributes.align.unwrap_or(1));
            }
            args.push(self.value(&ty)?);
        }
        if let Some(Symbol::Function(callee)) = self.unit.symbol(name, self.linker) {
            return self.b.call(callee, &args, &result);
        }
        let mut call = Call::of_symbol(name, &args, &result);
        call.flags = flags;
        if name.starts_with("llvm.mem") {
            call.pointee_bytes = least_align.into();
        }
        call.expand(&mut self.b)
    }

    /// With typed pointers, a call that disagrees with the definition goes through a cast.
    fn callee(&mut self) -> Outcome<&'a str> {
        match (self.tokens.kind(), self.tokens.peek()) {
            (Kind::Global, _) => self.tokens.name(Kind::Global),
            (_, "bitcast") => {
                self.tokens.position += 2;
                self.ty()?;
                let name = self.tokens.name(Kind::Global)?;
                self.tokens.find(")");
                Ok(name)
            }
            (_, "asm") => Err("inline assembly is not supported".into()),
            _ => Err("a call through a pointer is not supported".into()),
        }
    }
}
