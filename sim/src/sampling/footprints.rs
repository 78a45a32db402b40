//! Turns the records of untimed work-groups into what they would have asked of the L2.

use cranelift_entity::EntityRef;
use warploom_isa::{AsyncOp, InstId, Op, Records, Route, Space};

use crate::AccessRole;
use crate::address::{AddressMap, Geometry, LineAddress, Sectors};
use crate::cache::Origin;
use crate::compute_unit::{Coalescer, Touch};
use crate::description::Hardware;
use crate::ids::{PartitionIndex, UnitIndex};
use crate::in_flight::Ticket;
use crate::interconnect::{Request, RequestKind};
use crate::launch::Launch;
use crate::outbox::Messages;
use crate::policy::hashing::mix;
use crate::time::Cycle;

/// The lines that stand in for the L1 of the one work-group that runs at a time.
const RECENT_LINES: usize = 1024;

pub(super) struct Footprints {
    pub requests: Messages<PartitionIndex, Request>,
    /// The sectors of all requests so far.
    pub sectors: u64,
    /// Each with the work-group that read it.
    recent: Vec<(u64, LineAddress, Sectors)>,
    coalescer: Coalescer,
    map: AddressMap,
    geometry: Geometry,
    compute_units: u64,
}

/// Who made an access, and when.
#[derive(Clone, Copy)]
pub(super) struct Sender<'a> {
    pub launch: &'a Launch,
    pub group: u64,
    pub cycle: Cycle,
}

impl Footprints {
    pub fn new(hardware: &Hardware) -> Self {
        Self {
            requests: Messages::default(),
            sectors: 0,
            recent: vec![(0, LineAddress::NONE, Sectors::NONE); RECENT_LINES],
            coalescer: Coalescer::new(hardware),
            map: AddressMap::new(hardware),
            geometry: Geometry::new(hardware),
            compute_units: hardware.compute_units.into(),
        }
    }

    pub fn add(&mut self, sender: Sender, records: &Records) {
        let program = &sender.launch.program;
        let (mut accesses, mut bulk_copies) = (records.accesses.iter(), records.effects.iter());
        let spans = records.spans.iter();
        let insts = spans.flat_map(|span| span.start.index()..span.end.index());
        for inst in insts.map(InstId::new) {
            let op = program.op(inst);
            if let Op::Async(AsyncOp::Bulk(copy)) = op {
                let role = match copy.route {
                    Route::Store => AccessRole::Store,
                    Route::Load | Route::Share => AccessRole::Load,
                };
                let transfers = bulk_copies.next().map_or(&[][..], |it| it.transfers());
                for mut run in transfers.iter().flat_map(|it| &it.runs).cloned() {
                    while !run.is_empty() {
                        self.request(sender, inst, role, self.coalescer.take_line(&mut run));
                    }
                }
            }
            while let Some(record) = op.touches_memory().then(|| accesses.next()).flatten() {
                if record.space == Space::Global && !record.lanes.is_empty() {
                    self.coalescer.gather(records, record, 0);
                    for nth in 0..self.coalescer.touches().len() {
                        let touch = self.coalescer.touches()[nth];
                        self.request(sender, inst, program.role(inst), touch);
                    }
                }
                if !record.continued {
                    break;
                }
            }
        }
    }

    fn request(&mut self, sender: Sender, inst: InstId, role: AccessRole, touch: Touch) {
        let mut sectors = self.geometry.touched(touch.words);
        let kind = match role {
            AccessRole::Load => {
                let recent = &mut self.recent[mix(touch.line.0) as usize % RECENT_LINES];
                if (recent.0, recent.1) != (sender.group, touch.line) {
                    *recent = (sender.group, touch.line, Sectors::NONE);
                }
                sectors -= recent.2;
                recent.2 |= sectors;
                RequestKind::Read
            }
            AccessRole::Store => RequestKind::Write,
            AccessRole::Atomic => RequestKind::Atomic {
                repeats: 0,
                returns_data: false,
            },
        };
        if sectors.is_empty() {
            return;
        }
        self.sectors += u64::from(sectors.count());
        let request = Request {
            cycle: sender.cycle,
            origin: Origin {
                pc: inst.index() as u32,
                unit: UnitIndex::new((sender.group % self.compute_units) as usize),
                ..Origin::default()
            },
            ticket: Ticket::OVER,
            launch: sender.launch.slot,
            line: touch.line,
            home: self.map.home(touch.line),
            words: touch.words,
            sectors,
            kind,
            is_partial: false,
            effect: None,
        };
        self.requests.send(request.home.partition, request);
    }
}
