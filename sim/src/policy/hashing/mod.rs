//! How addresses are spread over L2 slices, cache sets and DRAM banks.
//!
//! Memory is dealt out in rounds, one piece to each of N places. A policy says where a round
//! starts.

policies! {
    /// Which slice and DRAM bank hold an address.
    pub enum AddressHashing {
        /// Every round starts at the first place, so a stride of one round always hits the same.
        Linear => linear,
        /// Each round starts at a place that depends on all the upper address bits.
        Mixed => mixed,
    }
    /// How far the round is rotated. Any number below 2^16 will do.
    fn rotation(round: u32) -> u32;
}
