//! Reads types, and the attributes that stand around them.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use warploom_isa::{Space, Type};

use super::tokens::{Kind, Tokens};
use crate::build::{Outcome, Scalar, Ty};
use crate::limits::MAX_NESTING;

/// The named types of a unit, each read when it is first needed.
#[derive(Default)]
pub struct Types<'a> {
    pub definitions: FxHashMap<&'a str, &'a str>,
    known: RefCell<FxHashMap<&'a str, Ty>>,
}

/// The attributes of a parameter or an argument that matter here.
#[derive(Default)]
pub struct Attributes {
    pub by_value: Option<Ty>,
    pub align: Option<u32>,
    pub no_alias: bool,
}

impl<'a> Types<'a> {
    pub fn read(&self, tokens: &mut Tokens<'a>) -> Outcome<Ty> {
        self.nested(tokens, 0)
    }

    fn nested(&self, tokens: &mut Tokens<'a>, depth: u32) -> Outcome<Ty> {
        if depth > 2 * MAX_NESTING {
            return Err(format!("types nest beyond the limit of {MAX_NESTING}"));
        }
        if !starts_type(tokens) {
            return tokens.unexpected("a type");
        }
        // What a typed pointer points to is never read, so types may point to themselves.
        let start = tokens.position;
        let mut space = (tokens.peek() == "ptr").then_some(Space::Private);
        tokens.skip();
        loop {
            if tokens.peek() == "addrspace" {
                space = Some(address_space(tokens)?);
                tokens.eat("*");
            } else if tokens.eat("*") {
                space = Some(Space::Private);
            } else if tokens.peek() == "(" {
                tokens.skip();
            } else {
                break;
            }
        }
        if let Some(space) = space {
            return Ok(Scalar::Pointer(space).into());
        }
        let end = std::mem::replace(&mut tokens.position, start);
        let ty = self.plain(tokens, depth)?;
        tokens.position = end;
        Ok(ty)
    }

    fn plain(&self, tokens: &mut Tokens<'a>, depth: u32) -> Outcome<Ty> {
        if tokens.kind() == Kind::Local {
            return self.named(tokens.name(Kind::Local)?, depth);
        }
        match tokens.next() {
            "void" | "opaque" | "metadata" | "label" | "token" => Ok(Ty::Void),
            "half" => Ok(Scalar::Float(Type::F16).into()),
            "float" => Ok(Scalar::Float(Type::F32).into()),
            "double" => Ok(Scalar::Float(Type::F64).into()),
            "target" => Ok(Scalar::HANDLE.into()),
            "{" => self.fields(tokens, depth, false),
            "<" if tokens.eat("{") => self.fields(tokens, depth, true),
            open @ ("<" | "[") => {
                let count = tokens.number()?;
                tokens.expect("x")?;
                let element = self.nested(tokens, depth + 1)?;
                match open {
                    "<" => Ty::vector(&element, count),
                    _ => Ty::array(element, count),
                }
            }
            word => match word[1..].parse() {
                Ok(bits) => Ok(Scalar::integer(bits)?.into()),
                Err(_) => Err(format!("the type `{word}` is not supported")),
            },
        }
    }

    fn fields(&self, tokens: &mut Tokens<'a>, depth: u32, packed: bool) -> Outcome<Ty> {
        let mut fields = Vec::new();
        while tokens.more("}")? {
            fields.push(self.nested(tokens, depth + 1)?);
        }
        Ty::structure(fields, packed)
    }

    fn named(&self, name: &'a str, depth: u32) -> Outcome<Ty> {
        if let Some(ty) = self.known.borrow().get(name) {
            return Ok(ty.clone());
        }
        let definition = self.definitions.get(name);
        let definition = definition.ok_or_else(|| format!("the type `{name}` is not defined"))?;
        let mut tokens = Tokens::new(definition);
        tokens.find("type");
        let ty = self.nested(&mut tokens, depth + 1)?;
        self.known.borrow_mut().insert(name, ty.clone());
        Ok(ty)
    }

    /// Reads the attributes between a type and its value or name, and skips those not known.
    pub fn attributes(&self, tokens: &mut Tokens<'a>) -> Outcome<Attributes> {
        let mut attributes = Attributes::default();
        while tokens.kind() == Kind::Word && !super::constants::starts_value(tokens) {
            match tokens.next() {
                "align" => attributes.align = Some(tokens.number()?),
                "noalias" => attributes.no_alias = true,
                "byval" => {
                    tokens.expect("(")?;
                    attributes.by_value = Some(self.read(tokens)?);
                    tokens.expect(")")?;
                }
                _ if tokens.peek() == "(" => tokens.skip(),
                _ => {}
            }
        }
        Ok(attributes)
    }
}

pub fn starts_type(tokens: &Tokens) -> bool {
    const WORDS: &[&str] = &[
        "<", "[", "{", "bfloat", "double", "float", "fp128", "half", "label", "metadata", "opaque",
        "ptr", "target", "token", "void", "x86_fp80",
    ];
    let word = tokens.peek();
    let digits = word.strip_prefix('i').filter(|digits| !digits.is_empty());
    digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
        || tokens.kind() == Kind::Local
        || WORDS.contains(&word)
}

/// Reads `addrspace(N)`.
pub fn address_space(tokens: &mut Tokens) -> Outcome<Space> {
    tokens.expect("addrspace")?;
    tokens.expect("(")?;
    let space = match tokens.number::<u32>()? {
        0 => Space::Private,
        2 => Space::Constant,
        3 => Space::Local,
        4 => Space::Generic,
        _ => Space::Global,
    };
    tokens.expect(")")?;
    Ok(space)
}
