//! Which line of a cache set makes room.
//!
//! A set is kept in order, and a new line enters at its front.

/// What happened in a set.
#[derive(Clone, Copy)]
pub(crate) enum Lookup {
    /// The line was found at this position.
    Hit(usize),
    /// The line is missing from a full set of `ways`. `noise` varies from miss to miss, repeatably.
    Miss { ways: usize, noise: u32 },
}

policies! {
    /// Which line of a full set makes room.
    pub enum Replacement {
        /// The least recently used.
        Lru => lru,
        /// The one that entered first.
        Fifo => fifo,
        /// Any, with equal chance.
        Random => random,
    }
    /// After a hit, the position that the line moves forward to; after a miss, that of the victim.
    fn position(lookup: Lookup) -> usize;
}
