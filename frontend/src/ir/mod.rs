//! The SSA form that both readers produce and every pass works on.
//!
//! Its operations are the machine's own, on scalars that fit a register, and a few that passes
//! remove. A value is the node that computes it. Blocks take parameters in place of phi nodes.

mod bits;
mod cfg;
mod dominators;
mod edit;
mod emit;
mod function;
mod loops;
mod node;
mod patterns;
mod program;
mod uses;
mod verify;

pub use bits::{Piece, gather_bits, low_mask};
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use edit::{Cursor, Edit, Replacements};
pub use emit::{Emit, unsigned};
pub use function::{Block, Edge, End, Function, Slot, Unroll};
pub use loops::{Loop, Loops};
pub use node::{Flags, Node, Object, Op, Value};
pub use patterns::Scaled;
pub use program::{FuncId, KernelEntry, LocalId, PrivateId, Program, Storage};

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}
use indices;
