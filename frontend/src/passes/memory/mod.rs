//! The passes that spare loads and stores, and what they know of memory.
//!
//! They run once accesses have their spaces and origins, and before any has a guard. Like a GPU's
//! compiler, they do not tell objects apart by their types.

mod carry;
mod forward;
mod join;

use warploom_isa::{self as isa, Access, Kernel, Origin, Space};

pub use self::carry::carry_in_registers;
pub use self::forward::forward_loads;
pub use self::join::join_loads;
use crate::alias::may_overlap;
use crate::ir::{Function, Loops, Node, Op, Value};

/// A loop that stores to more cells than this is taken to change anything.
const MOST_CELLS: usize = 256;

/// The bytes that a plain load or store touches.
#[derive(Clone, Copy)]
pub struct Cell {
    access: Access,
    /// The base and the index.
    operands: [Value; 2],
}

impl Cell {
    pub fn loaded_by(node: &Node) -> Option<Self> {
        Self::of(node).filter(|_| matches!(node.op, Op::Isa(isa::Op::Load(_))))
    }

    fn stored_by(node: &Node) -> Option<Self> {
        Self::of(node).filter(|_| matches!(node.op, Op::Isa(isa::Op::Store(_))))
    }

    fn of(node: &Node) -> Option<Self> {
        let access = *node.access().filter(|access| !access.volatile)?;
        let operands = [node.args[0], node.args[1]];
        Some(Self { access, operands })
    }

    fn is(&self, other: &Self) -> bool {
        let place = |a: &Access| (a.space, a.offset, a.scale, a.signed_index, a.bytes());
        let has_same_parts = self.access.count == other.access.count;
        has_same_parts
            && self.operands == other.operands
            && place(&self.access) == place(&other.access)
    }

    fn may_overlap(&self, kernel: &Kernel, other: &Self) -> bool {
        let same_operands = self.operands == other.operands;
        may_overlap(kernel, &self.access, &other.access, same_operands)
    }

    /// Whether it surely lies within one, so that an access to it cannot fault.
    fn is_in_private_variable(&self, function: &Function, kernel: &Kernel) -> bool {
        let (access, operands) = (
            self.access,
            self.operands.map(|it| function.as_constant(it)),
        );
        let (Space::Private, Some(Origin::Variable(id)), [Some(base), Some(index)]) =
            (access.space, access.origin, operands)
        else {
            return false;
        };
        let (start, offsets) = (
            access.address(base, index as u32),
            kernel.variables[id].offsets(),
        );
        offsets.start <= start && start + u64::from(access.bytes()) <= offsets.end
    }

    /// Whether a load would give just what a store was given. A narrow store ignores bits of its
    /// register, and a vector has several registers.
    fn fills_register(&self) -> bool {
        self.access.bytes() >= 4 && self.access.count == 1
    }
}

/// What may change without a plain store of the work-item's own. Each includes the one before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Exposed {
    #[default]
    Nothing,
    Local,
    /// What other work-items can reach.
    Shared,
    AllButConstants,
}

impl Exposed {
    /// For a node that is no plain store.
    fn by(node: &Node) -> Self {
        match node.op {
            Op::Isa(isa::Op::Barrier(_) | isa::Op::Fence(_)) => Self::Shared,
            Op::Isa(isa::Op::Atomic(op, _)) if op.is_on_mbarrier() => Self::Shared,
            _ if node.has_effect() && node.access().is_some_and(|it| it.space == Space::Local) => {
                Self::Local
            }
            _ if node.has_effect() => Self::AllButConstants,
            _ => Self::Nothing,
        }
    }

    fn includes(self, cell: &Cell) -> bool {
        match cell.access.space {
            Space::Constant => false,
            Space::Private => self == Self::AllButConstants,
            Space::Global => self >= Self::Shared,
            Space::Local | Space::Generic => self != Self::Nothing,
        }
    }
}

/// What a loop can change.
#[derive(Clone, Default)]
pub struct Writes {
    stored: Vec<Cell>,
    exposed: Exposed,
}

impl Writes {
    /// One for each loop, with its inner loops.
    pub fn of_loops(function: &Function, loops: &Loops) -> Vec<Self> {
        let mut all = vec![Self::default(); loops.all.len()];
        for (index, found) in loops.all.iter().enumerate() {
            let (inner, outer) = all.split_at_mut(index + 1);
            let own = &mut inner[index];
            for &value in found.own_blocks.iter().flat_map(|&it| &function[it].body) {
                match Cell::stored_by(&function[value]) {
                    Some(cell) => own.stored.push(cell),
                    None => own.exposed = own.exposed.max(Exposed::by(&function[value])),
                }
            }
            if own.stored.len() > MOST_CELLS {
                (own.stored, own.exposed) = (Vec::new(), Exposed::AllButConstants);
            }
            if let Some(parent) = found.parent {
                let parent = &mut outer[parent - index - 1];
                parent.stored.extend(&own.stored);
                parent.exposed = parent.exposed.max(own.exposed);
            }
        }
        all
    }

    /// For a cell whose address the loop does not change.
    pub fn may_change(&self, kernel: &Kernel, cell: &Cell) -> bool {
        self.exposed.includes(cell) || self.stored.iter().any(|it| it.may_overlap(kernel, cell))
    }
}
