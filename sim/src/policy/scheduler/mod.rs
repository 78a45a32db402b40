//! Which warp a sub-core issues from.

/// What a scheduler sees. Warps are numbered within their sub-core, older ones lower, with gaps.
#[derive(Clone, Copy)]
pub(crate) struct Candidates {
    /// A bit for each warp that can issue in this cycle. Never empty.
    pub ready: u64,
    /// The warp that issued last.
    pub last: u32,
    /// A bit where each work-group's warps start, whether or not that warp is still there.
    pub group_starts: u64,
    /// `compute_unit.fetch_group`.
    pub fetch_group: u32,
}

/// The first of `warps` after `last`, going round.
fn next_after(warps: u64, last: u32) -> u32 {
    (warps.rotate_right(last + 1).trailing_zeros() + last + 1) % u64::BITS
}

policies! {
    /// Which ready warp issues.
    pub enum WarpScheduler {
        /// The same warp until it stalls, then the oldest.
        GreedyThenOldest => greedy_then_oldest,
        /// The same warp until it stalls, then the youngest.
        GreedyThenYoungest => greedy_then_youngest,
        /// Each warp in turn.
        RoundRobin => round_robin,
        /// Round robin within the oldest work-group that has a ready warp.
        OldestGroup => oldest_group,
        /// Round robin within a fetch group until all of it stalls, then the next group.
        TwoLevel => two_level,
        /// The warp that started last.
        YoungestFirst => youngest_first,
    }
    /// One of the ready warps.
    fn pick(candidates: Candidates) -> u32;
}
