//! How much data work-groups move, whatever time that takes.

use std::ops::{Add, Mul};

use crate::Counters;
use crate::description::Hardware;

/// Amounts that differ by less than this many sectors for each work-group are alike, and so are
/// those that differ by a sector in so many of its instructions.
const FEW: f64 = 2.0;
const RARE: f64 = 256.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Moved {
    /// Sectors to and from the L2.
    pub l2: f64,
    /// Sectors that are read from DRAM.
    pub dram_reads: f64,
}

impl Moved {
    pub fn of(counters: &Counters, hardware: &Hardware) -> Self {
        let plain = counters.l2_read_sectors + counters.l2_write_sectors;
        Self {
            l2: (plain + counters.global_atomic_sectors) as f64,
            dram_reads: counters.dram_read_bytes as f64 / hardware.l2.sector as f64,
        }
    }

    /// What is left of it, if anything.
    pub fn less(self, other: Self) -> Self {
        Self {
            l2: (self.l2 - other.l2).max(0.0),
            dram_reads: (self.dram_reads - other.dram_reads).max(0.0),
        }
    }

    /// Whether neither of two work-groups moves twice what the other does. Even a little data costs
    /// time, as warps wait for it.
    pub fn is_like(self, other: Self, instructions: f64) -> bool {
        let few = FEW.max(instructions / RARE);
        let are_alike = |a: f64, b: f64| a.max(b) <= 2.0 * a.min(b) + few;
        are_alike(self.l2, other.l2) && are_alike(self.dram_reads, other.dram_reads)
    }
}

impl Add for Moved {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            l2: self.l2 + other.l2,
            dram_reads: self.dram_reads + other.dram_reads,
        }
    }
}

impl Mul<f64> for Moved {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            l2: self.l2 * factor,
            dram_reads: self.dram_reads * factor,
        }
    }
}
