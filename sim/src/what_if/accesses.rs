//! Gives an access the addresses that it would have without a flaw.

use std::collections::HashSet;
use std::sync::Arc;

use warploom_isa::{
    AccessRecord, LaneMask, Op, Pattern, Readings, Records, Space, Stop, WorkGroup,
};

use super::code::is_global_load;
use super::records::{accesses_of, addresses, with_addresses};
use super::{Flaw, Shared};
use crate::description::Hardware;

/// A work-group whose chosen accesses go elsewhere.
pub(super) struct Readdressed {
    shared: Arc<Shared>,
    real: Box<dyn WorkGroup>,
    /// The number of its first warp in the launch.
    first_warp: u64,
    /// The sectors that it would have in local memory.
    loaded: HashSet<u64>,
}

impl Readdressed {
    pub fn new(shared: Arc<Shared>, real: Box<dyn WorkGroup>, first_warp: u64) -> Self {
        Self {
            shared,
            real,
            first_warp,
            loaded: HashSet::new(),
        }
    }

    /// `None` if the access does not have the flaw.
    fn mend(
        &mut self,
        record: AccessRecord,
        op: Op,
        warp: usize,
        records: &mut Records,
    ) -> Option<AccessRecord> {
        let (first, layout) = (record.lanes.first()?, &self.shared.layout);
        let from = |base, stride| AccessRecord {
            base,
            pattern: Pattern::Stride(stride),
            ..record
        };
        let without_conflicts = AccessRecord {
            space: Space::Local,
            ..from(0, record.bytes.max(4).into())
        };
        match (self.shared.flaw, record.space) {
            (Flaw::Conflicts, Space::Local) => Some(without_conflicts),
            (Flaw::Conflicts, Space::Global) if matches!(op, Op::Atomic(..)) => {
                layout.apart(record, self.first_warp + warp as u64, records)
            }
            (Flaw::ScatteredConstants, Space::Constant) => {
                Some(from(records.address(&record, first), 0))
            }
            (Flaw::PrivateMemory, Space::Private) => Some(AccessRecord {
                lanes: LaneMask::NONE,
                ..record
            }),
            (Flaw::Scattering, Space::Global | Space::Constant) => Some(from(
                layout.block_for(&record, records)?,
                record.bytes.into(),
            )),
            (Flaw::Rereading, Space::Global) if is_global_load(op) => {
                (!self.loads_anything_new(&record, records)).then_some(without_conflicts)
            }
            _ => None,
        }
    }

    /// Once local memory would be full, the work-group starts on a new tile.
    fn loads_anything_new(&mut self, record: &AccessRecord, records: &Records) -> bool {
        let layout = &self.shared.layout;
        if self.loaded.len() as u64 * layout.sector >= layout.local_bytes {
            self.loaded.clear();
        }
        let known = self.loaded.len();
        let sectors = addresses(record, records).into_iter();
        self.loaded.extend(sectors.map(|it| it / layout.sector));
        self.loaded.len() > known
    }
}

impl WorkGroup for Readdressed {
    fn run_ahead(&mut self, warp: usize, budget: u32, records: &mut Records) -> Stop {
        let (spans, mut next) = (records.spans.len(), records.accesses.len());
        let stop = self.real.run_ahead(warp, budget, records);
        for span in spans..records.spans.len() {
            for (id, own) in accesses_of(records.spans[span], next, &self.shared.kernel, records) {
                let (op, is_chosen) = (
                    self.shared.kernel.insts[id].op,
                    self.shared.chosen.contains(id),
                );
                next = own.end;
                for position in own.filter(|_| is_chosen) {
                    let record = records.accesses[position];
                    records.accesses[position] =
                        self.mend(record, op, warp, records).unwrap_or(record);
                }
            }
        }
        stop
    }

    fn wake(&mut self, warp: usize, readings: Readings) {
        self.real.wake(warp, readings);
    }
}

/// So many copies of some data for each slice of the L2 load all slices about evenly.
const COPIES_IN_A_SLICE: u64 = 4;

pub(super) struct Layout {
    warp_size: u64,
    sector: u64,
    interleave: u64,
    slices: u64,
    local_bytes: u64,
}

impl Layout {
    pub fn new(hardware: &Hardware) -> Self {
        Self {
            warp_size: hardware.warp_size.into(),
            sector: hardware.l2.sector,
            interleave: hardware.l2.interleave,
            slices: hardware.l2.slices.into(),
            local_bytes: hardware.max_local_bytes().into(),
        }
    }

    /// An atomic on a warp's own copy of its data, where a lane whose word is taken has the next
    /// free one.
    fn apart(
        &self,
        record: AccessRecord,
        warp: u64,
        records: &mut Records,
    ) -> Option<AccessRecord> {
        let bytes = u64::from(record.bytes.max(1));
        let copy = warp % (COPIES_IN_A_SLICE * self.slices);
        let shift = copy * self.interleave.max(bytes * self.warp_size);
        let mut taken = Vec::new();
        for mut address in addresses(&record, records).into_iter().map(|it| it + shift) {
            while taken.contains(&address) {
                address += bytes;
            }
            taken.push(address);
        }
        with_addresses(record, record.lanes, &taken, records)
    }

    /// Where a scattered access would lie if its lanes were side by side.
    ///
    /// Accesses that share their blocks, as the columns of a tile or the members of a structure do,
    /// differ in where in a block they start. That chooses one of the blocks, so together they still
    /// cover all the data, and DRAM is spared only what was never used.
    fn block_for(&self, record: &AccessRecord, records: &Records) -> Option<u64> {
        let bytes = u64::from(record.bytes.max(1));
        let size = bytes * self.warp_size;
        let distinct = |size: u64| {
            let lanes = record.lanes.iter();
            let mut all: Vec<_> = lanes.map(|it| records.address(record, it) / size).collect();
            all.sort_unstable();
            all.dedup();
            all
        };
        let needed = (distinct(bytes).len() as u64 * bytes).div_ceil(self.sector);
        if distinct(self.sector.max(bytes)).len() as u64 <= needed {
            return None;
        }
        let blocks = distinct(size);
        let start = records.address(record, record.lanes.first()?) % size / bytes;
        Some(blocks[start as usize % blocks.len()] * size)
    }
}
