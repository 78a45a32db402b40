//! The constant cache of a compute unit. It serves one address at a time, and fetches whole lines.

use warploom_isa::AccessRecord;

use super::access::{Access, Traffic};
use super::coalescer::Touch;
use super::miss_queue::MissQueue;
use super::outstanding::Holds;
use crate::address::Geometry;
use crate::cache::{AccessKind, Shape, TagArray};
use crate::description::{Hardware, Unit};
use crate::ids::UnitIndex;
use crate::interconnect::RequestKind;
use crate::policy::{hashing, replacement};
use crate::port::Port;
use crate::time::Ticks;
use crate::{Level, Reason, Resource};

pub(super) struct ConstantCache {
    tags: TagArray,
    port: Port,
    interval: Ticks,
    latency: u32,
    geometry: Geometry,
}

impl ConstantCache {
    pub fn new(unit: UnitIndex, hardware: &Hardware) -> Self {
        let design = &hardware.constant_cache;
        Self {
            tags: TagArray::new(
                Shape::new(hardware, design.size, design.ways),
                &replacement::Choice::new(replacement::Name::Lru),
                &hashing::Choice::new(hashing::Name::Mixed),
            ),
            port: Port::new(Resource::ConstantCache, unit.index()),
            interval: Ticks::nearest(design.interval),
            latency: design.latency,
            geometry: Geometry::new(hardware),
        }
    }

    pub fn clear(&mut self) {
        self.tags.clear();
    }

    pub fn load(
        &mut self,
        access: &mut Access,
        record: &AccessRecord,
        touches: &[Touch],
        queue: &mut MissQueue,
    ) {
        let mut traffic = Traffic {
            words: touches.iter().map(|touch| touch.words.count()).sum(),
            ..Traffic::default()
        };
        let words_each = u32::from(record.bytes).div_ceil(4).max(1);
        let addresses = traffic.words.div_ceil(words_each);
        let mut last_address = access.issued;
        // Each sub-core's uniform unit has a way in of its own.
        if access.warp.op.unit != Unit::Uniform {
            let duration = self.interval * addresses;
            access.started = access.hold(&mut self.port, duration);
            last_address = access.started + (duration - self.interval).whole_cycles();
        }
        access.ready_no_sooner_than(last_address.after(self.latency));
        access.reason = Reason::ConstantMemory;
        access.reach(Level::ConstantCache);

        for &touch in touches {
            let sectors = self.geometry.touched(touch.words).count();
            traffic.sectors += sectors;
            let set = self.tags.set_of(touch.line.0);
            let (way, _) = self
                .tags
                .access(set, &access.of_line(touch.line, AccessKind::Load));
            let line = &mut self.tags[way];
            if line.present.is_empty() {
                let all = self.geometry.all_sectors();
                let request = queue.request(access, touch, all, RequestKind::Read);
                line.expect(all, queue.push(request, Holds::Credit, access.outbox));
            } else {
                traffic.hits += sectors;
            }
            queue.wait_for(access, line.fetch, access.result_slot(), self.latency);
        }
        access.count(record, traffic, self.geometry);
    }
}
