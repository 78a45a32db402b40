//! Shares a block's simple integer operations between the integer and the multiply unit.

use warploom_isa::{BlockId, Kernel};

use super::costs::Expansions;
use crate::description::{Cost, Unit};

/// The turns that a block takes at the integer unit, less those at the multiply unit, as far as
/// they are decided.
#[derive(Default)]
pub(super) struct Balance(i64);

impl Balance {
    /// Counts the operations that have no choice.
    pub fn new(block: BlockId, kernel: &Kernel, expansions: &Expansions) -> Self {
        let mut balance = Self::default();
        for (id, _) in kernel.block_insts(block) {
            let expansion = expansions[id];
            if !expansion.suits_multiplier {
                let cost = expansion.cost;
                balance.0 += i64::from(cost.count(Unit::Integer));
                balance.0 -= i64::from(cost.count(Unit::Multiply));
                balance.count_wide(cost);
            }
        }
        balance
    }

    pub fn count_wide(&mut self, cost: Cost) {
        self.0 -= 2 * i64::from(cost.count(Unit::Wide));
    }

    /// Gives an operation to the unit that has less to do.
    pub fn choose(&mut self) -> Unit {
        if self.0 > 0 {
            self.0 -= 1;
            Unit::Multiply
        } else {
            self.0 += 1;
            Unit::Integer
        }
    }
}
