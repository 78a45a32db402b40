//! How many registers a kernel may have, and how many it can have for nothing.

use warploom_isa::{Kernel, Target};

/// Registers that hold no value of the program: the stack pointer, and addresses in the making.
const RESERVED: u32 = 4;

/// The fewest registers that a lane is given.
const FEWEST: u32 = 16;

/// Registers for starting loads early that are worth a warp or two.
const LEAST_ROOM: u32 = 4;

/// Its methods count the registers that hold values.
pub struct Budget {
    target: Target,
    most: u32,
    /// The same, once warps have taken over the registers of others.
    raised: u32,
    /// What the GPU's own compiler gave the kernel, where that is known.
    stated: Option<u32>,
    /// The most warps of the kernel that a sub-core would hold if registers were no limit.
    most_warps: u32,
}

impl Budget {
    /// A kernel that requires a size of work-group must leave room for all of its warps.
    pub fn new(kernel: &Kernel, target: &Target) -> Self {
        let product = |sizes: [u32; 3]| sizes.into_iter().fold(1, u32::saturating_mul);
        let items = kernel.required_group_size.map(product);
        let stated = Some(kernel.hardware_registers).filter(|&count| count > 0);
        let warps = |items: u32| items.min(target.max_group_size).div_ceil(target.warp_size);
        let groups = (target.unit_local_bytes / kernel.local_bytes.max(1)).min(target.unit_groups);
        let in_all = items.map_or(u32::MAX, |items| warps(items) * groups);
        Self {
            target: *target,
            stated,
            raised: kernel
                .raised_registers
                .unwrap_or(0)
                .min(target.max_registers),
            most: registers_for(target, items.unwrap_or(1), 1)
                .min(kernel.max_registers.unwrap_or(u32::MAX))
                .max(FEWEST)
                .min(target.max_registers),
            most_warps: in_all.div_ceil(target.sub_cores).min(target.sub_core_warps),
        }
    }

    /// Beyond this many, values are spilled.
    pub fn limit(&self) -> u32 {
        self.most.max(self.raised).saturating_sub(RESERVED)
    }

    /// The most with which a sub-core holds as many warps as with `needed` and a little room, or
    /// with what is needed `within_sequences`.
    pub fn for_scheduling(&self, needed: u32, within_sequences: u32) -> u32 {
        let target = &self.target;
        if self.raised > 0 {
            return self.limit();
        }
        if let Some(stated) = self.stated {
            return stated
                .next_multiple_of(target.register_step)
                .saturating_sub(RESERVED)
                .max(needed);
        }
        let wanted = within_sequences.max(needed + LEAST_ROOM);
        let allotted = (wanted + RESERVED).next_multiple_of(target.register_step);
        let warps = (target.sub_core_registers / allotted).min(self.most_warps);
        share(target, warps).min(self.most).saturating_sub(RESERVED)
    }

    /// All the registers of a lane that holds `values`.
    pub fn total(&self, values: u32) -> u32 {
        self.stated
            .unwrap_or((values + RESERVED).min(self.most))
            .max(FEWEST.min(self.most))
    }
}

/// The most registers for each lane with which a compute unit holds this many work-groups.
pub fn registers_for(target: &Target, items: u32, groups: u32) -> u32 {
    let warps = items
        .min(target.max_group_size)
        .div_ceil(target.warp_size)
        .saturating_mul(groups);
    share(
        target,
        warps.div_ceil(target.sub_cores).min(target.sub_core_warps),
    )
}

/// The registers for each lane if a sub-core holds this many warps.
fn share(target: &Target, warps: u32) -> u32 {
    target.sub_core_registers / warps.max(1) / target.register_step * target.register_step
}
