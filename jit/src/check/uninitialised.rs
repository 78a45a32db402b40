//! Reads of local and private memory that nothing has written.

use warploom_isa::{AtomicOp, Op, Purpose, Space};

use super::{Event, Observer, Use, describe};
use crate::FaultKind;
use crate::launch::Shared;

pub(super) struct Uninitialised {
    local_bytes: usize,
    private_bytes: usize,
    /// For each byte of local memory, then of each work-item's private memory.
    written: Vec<bool>,
}

impl Uninitialised {
    pub fn new(launch: &Shared, items: u32) -> Self {
        let local_bytes = launch.arguments.local_bytes as usize;
        let private_bytes = launch.kernel().private_bytes as usize;
        Self {
            local_bytes,
            private_bytes,
            written: vec![false; local_bytes + private_bytes * items as usize],
        }
    }
}

impl Observer for Uninitialised {
    fn observe(&mut self, launch: &Shared, event: &Event) {
        let &Event::Access {
            site,
            place,
            bytes,
            how,
        } = event
        else {
            return;
        };
        let (local, private) = self.written.split_at_mut(self.local_bytes);
        let own = match place.space {
            Space::Local => local,
            Space::Private => &mut private[self.private_bytes * site.item as usize..],
            _ => return,
        };
        let Some(written) = own.get_mut(place.offset as usize..(place.offset + bytes) as usize)
        else {
            return;
        };
        let inst = &launch.kernel().insts[site.inst];
        let updates = matches!(inst.op, Op::Atomic(op, _) if op != AtomicOp::Exchange);
        let copies = matches!(inst.op, Op::Load(access) if access.purpose == Purpose::Copy);
        // Small structs and three-element vectors are read whole, with their padding.
        if (updates || !how.writes()) && !copies && !written.contains(&true) {
            launch.report(FaultKind::Uninitialised, site, || {
                describe(launch, site, place, bytes, Use::Read)
            });
        }
        if how.writes() {
            written.fill(true);
        }
    }
}
