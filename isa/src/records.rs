//! What a warp did while it ran ahead, for the timing model to replay.

use std::sync::Arc;

use crate::{Effect, InstId, LaneMask, Space};

/// What one warp did, in program order.
///
/// The lists run side by side. Walking the spans' instructions, each one that
/// [touches memory](crate::Op::touches_memory) owns the next access (and more while they are
/// `continued`), and each one that [is an effect](crate::Op::is_effect) owns the next effect, even
/// if its guard left it no lanes.
#[derive(Default)]
pub struct Records {
    /// The instructions that the warp executed.
    pub spans: Vec<Span>,
    /// Where they went in memory.
    pub accesses: Vec<AccessRecord>,
    /// The rows that [`Pattern::Offsets`] points to.
    pub offsets: Vec<u32>,
    /// What they left for the timing model to make happen.
    pub effects: Vec<Arc<dyn Effect>>,
}

impl Records {
    /// Empties the lists and keeps their storage.
    #[inline]
    pub fn clear(&mut self) {
        self.spans.clear();
        self.accesses.clear();
        self.offsets.clear();
        self.effects.clear();
    }

    /// The address of one of an access's lanes.
    #[inline]
    pub fn address(&self, access: &AccessRecord, lane: usize) -> u64 {
        access.base.wrapping_add(match access.pattern {
            Pattern::Stride(stride) => (i64::from(stride) * lane as i64) as u64,
            Pattern::Offsets(row) => self.offsets[row as usize + lane].into(),
        })
    }
}

/// Consecutive instructions of one block, executed by the same lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first instruction.
    pub start: InstId,
    /// The instruction after the last. A span that ends its block includes the terminator.
    pub end: InstId,
    /// The lanes on this path, before any guard.
    pub lanes: LaneMask,
}

/// The addresses of one instruction's lanes.
///
/// They never depend on the host's layout: a global or constant address is an offset into device
/// memory, a local one into the work-group's memory, a private one into each lane's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessRecord {
    /// What the pattern is added to, with wrapping.
    pub base: u64,
    /// The lanes that accessed memory: not those switched off or out of bounds.
    pub lanes: LaneMask,
    /// How the lanes' addresses differ.
    pub pattern: Pattern,
    /// Never generic.
    pub space: Space,
    /// The bytes that each lane moved.
    pub bytes: u8,
    /// Whether the next record belongs to the same instruction: its lanes went to several address
    /// spaces, lay more than 4 GiB apart, or each filtered several texels.
    pub continued: bool,
}

/// How the addresses of a warp's lanes differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Lane `n` is `n` times this many bytes from the base.
    Stride(i32),
    /// Lane `n` is `offsets[row + n]` bytes from the base. A row has an entry for every lane of the
    /// warp; those of inactive lanes mean nothing, but are repeatable. Accesses that share an index
    /// often share a row.
    Offsets(u32),
}
