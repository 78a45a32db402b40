//! What the compiler must know about a GPU.

/// The limits of the GPU that a module is lowered for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The lanes of a warp, which is also the sub-group size: 1 to 64.
    pub warp_size: u32,
    /// The most 32-bit registers that a lane can have. Values beyond them are spilled.
    pub max_registers: u32,
    /// The most bytes of local memory that a work-group can have.
    pub max_local_bytes: u32,
    /// The most bytes of private memory that a work-item can have.
    pub max_private_bytes: u32,
    /// The most work-items in a work-group.
    pub max_group_size: u32,
}

impl Default for Target {
    /// The limits common to recent discrete GPUs.
    fn default() -> Self {
        Self {
            warp_size: 32,
            max_registers: 255,
            max_local_bytes: 48 << 10,
            max_private_bytes: 512 << 10,
            max_group_size: 1024,
        }
    }
}
