//! Typed indices into a kernel's and a module's tables.

use cranelift_entity::entity_impl;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

indices! {
    /// A virtual register of a kernel.
    Reg "reg";
    /// An instruction. A kernel numbers its instructions in layout order, across blocks.
    InstId "i";
    /// A basic block, in layout order. The first is the entry.
    BlockId "b";
    /// A kernel parameter, by position.
    ParamId "a";
    /// A named part of a kernel's local or private memory.
    VariableId "v";
    /// A `printf` format of a kernel.
    FormatId "s";
    /// A constant or program-scope variable of a module.
    DataId "g";
    /// A source file of a module.
    FileId "f";
}

impl InstId {
    /// The instruction after this one.
    #[inline]
    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
