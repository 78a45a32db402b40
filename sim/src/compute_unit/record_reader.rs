//! How far a warp has got through the records that it left when it ran ahead.

use std::sync::Arc;

use warploom_isa::{AccessRecord, Effect, Pattern, Records, Span, Stop};

use crate::host_cache::{preload, preload_all};

const USUAL_LANES: usize = 32;

pub(super) struct RecordReader {
    pub records: Records,
    /// Why the warp stopped running ahead where they end.
    pub stop: Stop,
    spans_done: u32,
    accesses_done: u32,
    effects_done: u32,
}

impl RecordReader {
    /// It is at the end of no records, and will reuse the storage of these.
    pub fn new(mut records: Records) -> Self {
        records.clear();
        Self {
            records,
            stop: Stop::Budget,
            spans_done: 0,
            accesses_done: 0,
            effects_done: 0,
        }
    }

    /// Replaces the records by those that `run_ahead` writes.
    #[inline]
    pub fn refill(&mut self, run_ahead: impl FnOnce(&mut Records) -> Stop) {
        self.records.clear();
        (self.spans_done, self.accesses_done, self.effects_done) = (0, 0, 0);
        self.stop = run_ahead(&mut self.records);
    }

    #[inline]
    pub fn next_span(&mut self) -> Option<Span> {
        next(&self.records.spans, &mut self.spans_done).copied()
    }

    #[inline]
    pub fn next_access(&mut self) -> Option<AccessRecord> {
        next(&self.records.accesses, &mut self.accesses_done).copied()
    }

    #[inline]
    pub fn peek_access(&self) -> Option<&AccessRecord> {
        self.records.accesses.get(self.accesses_done as usize)
    }

    #[inline]
    pub fn next_effect(&mut self) -> Option<Arc<dyn Effect>> {
        next(&self.records.effects, &mut self.effects_done).cloned()
    }

    /// Preloads the records that come next.
    #[inline]
    pub fn preload(&self) {
        let records = &self.records;
        records
            .spans
            .get(self.spans_done as usize)
            .into_iter()
            .for_each(preload);
        self.peek_access().into_iter().for_each(preload);
    }

    /// Preloads the addresses of the next access, and the records after it.
    #[inline]
    pub fn preload_addresses(&self) {
        let (records, next) = (&self.records, self.accesses_done as usize);
        if let Some(Pattern::Offsets(row)) = self.peek_access().map(|it| it.pattern) {
            let row = records.offsets.get(row as usize..).unwrap_or_default();
            preload_all(&row[..row.len().min(USUAL_LANES)]);
        }
        records.accesses.get(next + 2).into_iter().for_each(preload);
    }
}

#[inline]
fn next<'a, T>(items: &'a [T], done: &mut u32) -> Option<&'a T> {
    items.get(*done as usize).inspect(|_| *done += 1)
}
