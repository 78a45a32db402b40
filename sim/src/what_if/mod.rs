//! What a launch would take if its code did not have one of its flaws.
//!
//! The kernel still computes what it always did. Only the code and the records that the timing
//! model sees are changed, so the model itself needs to know nothing of this.

mod accesses;
mod barriers;
mod code;
mod flaw;
mod moved_atomic;
mod packing;
mod records;
mod regrouping;

use std::sync::Arc;

use cranelift_entity::EntitySet;
use warploom_isa::{Execution, InstId, Kernel, Location, NdRange, Skippable, WorkGroup};

use self::accesses::{Layout, Readdressed};
use self::barriers::FreeBarriers;
pub use self::flaw::Flaw;
use self::packing::Packed;
use crate::description::Hardware;

/// A launch without a flaw.
///
/// Simulate it on one thread: atomics on one word may now be served in different parts of the L2.
pub struct WhatIf(Arc<Shared>);

struct Shared {
    real: Arc<dyn Execution>,
    kernel: Kernel,
    flaw: Flaw,
    /// The instructions of the line.
    chosen: EntitySet<InstId>,
    /// The instructions that any warp could run for a work-item.
    movable: EntitySet<InstId>,
    layout: Layout,
    warp_size: u64,
}

impl WhatIf {
    /// Takes a flaw out of a line, or with none out of all lines. Fails with the reason if that
    /// cannot be done in this kernel.
    pub fn new(
        real: Arc<dyn Execution>,
        flaw: Flaw,
        line: Option<Location>,
        hardware: &Hardware,
    ) -> Result<Self, &'static str> {
        let mut kernel = real.kernel().clone();
        let mut chosen = EntitySet::new();
        for (id, inst) in &kernel.insts {
            if line.is_none() || inst.location == line {
                chosen.insert(id);
            }
        }
        code::mend(&mut kernel, &chosen, flaw)?;
        Ok(Self(Arc::new(Shared {
            real,
            movable: code::movable(&kernel),
            kernel,
            flaw,
            chosen,
            layout: Layout::new(hardware),
            warp_size: hardware.warp_size.into(),
        })))
    }
}

impl Execution for WhatIf {
    fn kernel(&self) -> &Kernel {
        &self.0.kernel
    }

    fn range(&self) -> &NdRange {
        self.0.real.range()
    }

    fn local_bytes(&self) -> u32 {
        match self.0.flaw {
            Flaw::Footprint => 0,
            _ => self.0.real.local_bytes(),
        }
    }

    fn cluster_groups(&self) -> u32 {
        self.0.real.cluster_groups()
    }

    fn skippable(&self) -> Option<&dyn Skippable> {
        self.0.real.skippable()
    }

    fn start(&self, group: u64) -> Box<dyn WorkGroup> {
        let (shared, real) = (Arc::clone(&self.0), self.0.real.start(group));
        let warps = self.range().items_in(group).div_ceil(shared.warp_size);
        match shared.flaw {
            Flaw::Barrier => Box::new(FreeBarriers::new(shared, real, warps as usize)),
            Flaw::IdleLanes => Box::new(Packed::new(shared, real, warps as usize)),
            _ => Box::new(Readdressed::new(shared, real, group * warps)),
        }
    }
}
