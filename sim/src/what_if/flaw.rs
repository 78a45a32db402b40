//! What an experiment can take away.

use std::fmt;

/// Something that code costs more than it has to. It prints as what the code is like without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Flaw {
    /// Without it, the lanes of a local access use consecutive words. Those of a global atomic have
    /// a word each, and each warp has a copy of the data.
    Conflicts,
    /// Without it, a global access moves its bytes side by side, in one of the lines that it touched.
    Scattering,
    /// Without it, the lanes of a constant load read one address.
    ScatteredConstants,
    /// Without it, private memory is not accessed at all.
    PrivateMemory,
    /// Without it, a global load of what its work-group has loaded before goes to local memory.
    Rereading,
    /// Without it, global loads still move their data, but nothing waits for them.
    LoadLatency,
    /// Without it, no warp waits at the barrier.
    Barrier,
    /// Without it, an integer division is one operation.
    Division,
    /// Without it, math functions are the native ones.
    PreciseMath,
    /// Without it, arithmetic on doubles costs what it does on floats.
    Doubles,
    /// Without it, the work-items of a work-group that take the same path share as few warps as can be.
    IdleLanes,
    /// Without it, neither registers nor local memory keep a work-group off a compute unit.
    Footprint,
}

impl Flaw {
    /// Whether it is a whole kernel's, and not one line's.
    pub fn is_of_kernel(self) -> bool {
        matches!(self, Self::IdleLanes | Self::Footprint)
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Conflicts => "without its conflicts",
            Self::Scattering => "coalesced",
            Self::ScatteredConstants => "with one constant for all lanes",
            Self::PrivateMemory => "without private memory",
            Self::Rereading => "with what it loads again kept in local memory",
            Self::LoadLatency => "with no wait for its loads",
            Self::Barrier => "with its barrier free",
            Self::Division => "with its division free",
            Self::PreciseMath => "with native math",
            Self::Doubles => "in single precision",
            Self::IdleLanes => "with each path's work-items packed into full warps",
            Self::Footprint => "with no limit from its registers or local memory",
        })
    }
}
