//! Which waiting request a DRAM channel serves next.

use crate::memory::dram::Channel;

policies! {
    /// Which waiting request goes next.
    pub enum DramScheduler {
        /// The oldest that can use the bus without a pause, or else the one with the shortest
        /// pause.
        FirstReady => first_ready,
        /// The oldest.
        InOrder => in_order,
    }
    /// A position in the channel's queue, which is never empty. The oldest request is at 0.
    fn pick(channel: &Channel) -> usize;
}
