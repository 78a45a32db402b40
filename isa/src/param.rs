//! A kernel's parameters, as the host sees them.

use strum::{Display, EnumString};

/// A kernel parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// Its name in the source; empty if the program does not say.
    pub name: String,
    /// Its type as `CL_KERNEL_ARG_TYPE_NAME` spells it; empty if the program does not say.
    pub type_name: String,
    /// What the host must pass.
    pub kind: ParamKind,
    /// What `CL_KERNEL_ARG_TYPE_QUALIFIER` reports.
    pub qualifiers: Qualifiers,
}

/// What the host passes for a parameter, and so which bytes [`Input::Argument`] reads.
///
/// [`Input::Argument`]: crate::Input::Argument
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A scalar, vector or struct of this many bytes.
    Value(u32),
    /// A pointer to global memory.
    Global,
    /// A pointer to constant memory.
    Constant,
    /// A size. The kernel gets a pointer to that much local memory, after its own variables.
    Local,
    /// A pipe. The kernel gets an 8-byte handle.
    Pipe(AccessMode),
    /// An image. The kernel gets an 8-byte handle.
    Image(ImageKind, AccessMode),
    /// A sampler. The kernel gets its `CLK_*` bits.
    Sampler,
}

/// A parameter's type qualifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

/// What a kernel may do with a pipe or an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum AccessMode {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum ImageKind {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
}
