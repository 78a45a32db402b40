//! OpenCL C's built-in functions and LLVM's intrinsics, expanded where they are called.
//!
//! A family looks a name up in its table and handles every overload from the types of the call.
//! The SPIR-V reader calls the same names.

mod atomics;
mod geometric;
mod images;
mod integer;
mod intrinsics;
mod mangling;
mod math;
mod pipes;
mod relational;
mod sub_group;
mod transfer;
mod work_group;
mod work_item;

use warploom_isa::Width;

use crate::build::{Builder, Outcome, Scalar, Ty, Typed, mistyped};
use crate::ir::{Emit, Flags, Value};

/// A call of a built-in.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: &'a str,
    pub args: &'a [Typed],
    pub result: &'a Ty,
    /// Whether the first argument is, or points to, signed integers.
    pub signed: bool,
    /// The size of what the first argument points to.
    pub pointee_bytes: u64,
    pub flags: Flags,
}

/// The result of a call, unless the name is another family's.
type Expansion = Outcome<Option<Typed>>;

const FAMILIES: &[fn(&mut Builder, &Call) -> Expansion] = &[
    work_item::expand,
    math::expand,
    integer::expand,
    relational::expand,
    geometric::expand,
    transfer::expand,
    atomics::expand,
    sub_group::expand,
    work_group::expand,
    pipes::expand,
    images::expand,
    intrinsics::expand,
];

impl<'a> Call<'a> {
    pub fn new(name: &'a str, args: &'a [Typed], result: &'a Ty) -> Self {
        Self {
            name,
            args,
            result,
            signed: false,
            pointee_bytes: 0,
            flags: Flags::default(),
        }
    }

    /// A call of a symbol that the program does not define, whose name may be mangled.
    pub fn of_symbol(symbol: &'a str, args: &'a [Typed], result: &'a Ty) -> Self {
        let demangled = mangling::demangle(symbol);
        Self {
            signed: demangled.signed,
            pointee_bytes: demangled.bytes,
            ..Self::new(demangled.name, args, result)
        }
    }

    pub fn signed(self, signed: bool) -> Self {
        Self { signed, ..self }
    }

    pub fn expand(&self, b: &mut Builder) -> Outcome<Typed> {
        for family in FAMILIES {
            if let Some(result) = family(b, self)? {
                return Typed::new(self.result.clone(), result.parts);
            }
        }
        Err(format!(
            "the function `{}` is neither defined by the program nor a supported built-in",
            self.name
        ))
    }

    fn arg(&self, position: usize) -> Outcome<&'a Typed> {
        self.args.get(position).map_or_else(mistyped, Ok)
    }

    fn value(&self, position: usize) -> Outcome<Value> {
        self.arg(position)?.value()
    }

    /// An integer argument, or the low half of a handle.
    fn word(&self, b: &mut Builder, position: usize) -> Outcome<Value> {
        Ok(b.resize(self.value(position)?, Width::B32, false))
    }

    /// The scalar of the first argument.
    fn operand_type(&self) -> Option<Scalar> {
        self.args.first()?.element_type().ok()
    }

    /// An unsigned integer or a predicate as the call's result.
    fn answer(&self, b: &mut Builder, value: Value) -> Expansion {
        let scalar = self.result.numbers()?.0;
        Ok(Some(Typed::scalar(scalar, b.wrap(scalar.bits(), value))))
    }
}

fn done() -> Expansion {
    Ok(Some(Typed::void()))
}

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let row = table.iter().find(|(own, _)| *own == name);
    row.map(|&(_, entry)| entry)
}
