//! When stored data goes on from the L2 to DRAM.

/// A line of the L2 just after a store.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    /// Whether every word of the line has been written.
    pub whole_line: bool,
}

policies! {
    /// When stored data goes on to DRAM.
    pub enum WritePolicy {
        /// When its line is evicted.
        WriteBack => write_back,
        /// As soon as its whole line has been written, or else when the line is evicted.
        Eager => eager,
        /// At once.
        WriteThrough => write_through,
    }
    /// Whether the line's stored data goes to DRAM now.
    fn writes_now(line: Stored) -> bool;
}
