//! Loads through the constant cache.

use warploom_isa::AccessRecord;

use super::ComputeUnit;
use super::load_store::Access;
use crate::engine::Desk;
use crate::memory::RequestKind;
use crate::time::{Tick, cycle_of};
use crate::{Cycle, Level, Reason};

impl ComputeUnit {
    pub(super) fn access_constant(
        &mut self,
        access: &mut Access,
        record: &AccessRecord,
        desk: &mut Desk,
    ) {
        let pipeline = &mut self.load_store;
        pipeline
            .coalescer
            .gather(&self.warps[usize::from(access.warp)].records, record);
        let words: u32 = pipeline
            .coalescer
            .touches
            .iter()
            .map(|touch| touch.words.count_ones())
            .sum();
        let addresses = words.div_ceil(u32::from(record.bytes).div_ceil(4).max(1));
        let duration = Tick::from(addresses) * pipeline.constant_interval;
        access.started = pipeline.constant_port.reserve(access.issued, duration);
        let launch = self.warps[usize::from(access.warp)].launch;
        desk.tallies[usize::from(launch)].busy.constant_cache += duration;
        let latency = self.hardware.constant_cache.latency;
        let more = cycle_of(Tick::from(addresses - 1) * pipeline.constant_interval);
        access.ready_at = access
            .ready_at
            .max(access.started + more + Cycle::from(latency));
        access.reason = Reason::ConstantMemory;
        access.detail.level = access.detail.level.max(Level::ConstantCache);

        let whole_line = pipeline.geometry.touched(pipeline.geometry.all_words());
        let (mut sectors, mut hits) = (0, 0);
        for position in 0..self.load_store.coalescer.touches.len() {
            let touch = self.load_store.coalescer.touches[position];
            let touched = self.load_store.geometry.touched(touch.words).count_ones();
            let (way, _) = self
                .load_store
                .constant_cache
                .find_or_insert(touch.line, touch.line);
            sectors += touched;
            if self.load_store.constant_cache.line(way).present == 0 {
                let fetch = self.request(access, touch, whole_line, RequestKind::Read, desk);
                self.load_store
                    .constant_cache
                    .line(way)
                    .expect(whole_line, fetch);
            } else {
                hits += touched;
            }
            let fetch = self.load_store.constant_cache.line(way).fetch;
            self.await_answer(access, fetch, self.result_slot(access), latency);
        }
        self.count(access, record, [sectors, hits, words], desk);
    }
}
