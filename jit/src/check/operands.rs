//! Faults that one instruction's operands show: misalignment, read-only buffers, zero divisors.

use warploom_isa::Origin;

use super::{Event, Observer, describe};
use crate::FaultKind;
use crate::launch::Shared;

pub(super) struct Operands;

impl Observer for Operands {
    fn observe(&mut self, launch: &Shared, event: &Event) {
        match *event {
            Event::Division { site, divisor: 0 } => {
                launch.report(FaultKind::DivisionByZero, site, || {
                    "divides an integer by zero".to_owned()
                });
            }
            Event::Access {
                site,
                place,
                bytes,
                how,
            } => {
                let access = launch.kernel().insts[site.inst].op.access();
                let detail = || describe(launch, site, place, bytes, how);
                // Like a GPU's, an access of several elements needs the alignment of them all.
                let alignment = access.map_or(1, |access| 1 << access.bytes().trailing_zeros());
                if !place.offset.is_multiple_of(alignment) {
                    launch.report(FaultKind::Misaligned, site, detail);
                }
                let origin = access.and_then(|access| access.origin);
                if how.writes() && is_read_only(launch, origin, place.pointer.address()) {
                    launch.report(FaultKind::ReadOnly, site, detail);
                }
            }
            _ => {}
        }
    }
}

fn is_read_only(launch: &Shared, origin: Option<Origin>, address: u64) -> bool {
    let reaches = |id| origin.is_none_or(|origin| origin == Origin::Argument(id));
    let arguments = launch.arguments.bound.iter().filter(|&(id, _)| reaches(id));
    let buffers = arguments.filter_map(|(_, bound)| bound.argument.buffer());
    let mut owners = buffers
        .filter(|buffer| buffer.addresses().contains(&address))
        .peekable();
    owners.peek().is_some() && owners.all(|buffer| buffer.is_read_only())
}
