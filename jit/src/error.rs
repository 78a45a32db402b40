//! What can be refused.

/// Why memory, a kernel or a launch was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The host would not give address space for device memory.
    #[error("cannot reserve address space for device memory: {0}")]
    Reserve(std::io::Error),
    /// Device memory has no room.
    #[error("device memory has no room for {0} more bytes")]
    OutOfMemory(u64),
    /// A transfer or an image reaches beyond its buffer.
    #[error("bytes {start} to {end} are outside a buffer of {len}")]
    OutsideBuffer {
        /// The first byte asked for.
        start: usize,
        /// The byte after the last.
        end: usize,
        /// The buffer's size.
        len: usize,
    },
    /// The module breaks a rule of the instruction set.
    #[error("the program is malformed: {0}")]
    Malformed(#[from] warploom_isa::VerifyError),
    /// Native code could not be made.
    #[error("cannot compile for this host: {0}")]
    Compile(String),
    /// A size or an argument does not fit the kernel.
    #[error("{0}")]
    Invalid(String),
}
