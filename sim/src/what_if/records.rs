//! Finding and rewriting the accesses in a warp's records.

use std::ops::Range;

use cranelift_entity::EntityRef;
use warploom_isa::{AccessRecord, InstId, Kernel, LaneMask, MAX_WARP_SIZE, Pattern, Records, Span};

pub(super) fn instructions(span: Span) -> impl DoubleEndedIterator<Item = InstId> {
    (span.start.index()..span.end.index()).map(InstId::new)
}

/// The instructions of a span that touch memory, each with the positions of its records. The
/// span's first record is at `next`.
pub(super) fn accesses_of(
    span: Span,
    mut next: usize,
    kernel: &Kernel,
    records: &Records,
) -> Vec<(InstId, Range<usize>)> {
    let accesses = instructions(span).filter(|&id| kernel.insts[id].op.touches_memory());
    let own = |id| {
        let (first, rest) = (next, &records.accesses[next..]);
        let last = rest.iter().position(|it| !it.continued);
        next += last.map_or(rest.len(), |last| last + 1);
        (id, first..next)
    };
    accesses.map(own).collect()
}

/// The address of each lane that takes part.
pub(super) fn addresses(record: &AccessRecord, records: &Records) -> Vec<u64> {
    let lanes = record.lanes.iter();
    lanes.map(|lane| records.address(record, lane)).collect()
}

/// An access like `record` by these lanes, with an address for each. `None` if they lie too far
/// apart for one record.
pub(super) fn with_addresses(
    record: AccessRecord,
    lanes: LaneMask,
    addresses: &[u64],
    records: &mut Records,
) -> Option<AccessRecord> {
    let base = addresses.iter().copied().min().unwrap_or(0);
    let mut row = [0; MAX_WARP_SIZE];
    for (lane, address) in lanes.iter().zip(addresses) {
        row[lane] = u32::try_from(address - base).ok()?;
    }
    let pattern = Pattern::Offsets(records.offsets.len() as u32);
    records.offsets.extend(row);
    Some(AccessRecord {
        base,
        lanes,
        pattern,
        ..record
    })
}
