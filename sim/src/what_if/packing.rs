//! Packs the work-items that take the same path into as few warps as hold them.
//!
//! The warps of a work-group run ahead together, at most to the next barrier. The n-th time that each
//! of them runs a span counts as one piece of work. As many warps as that fills keep the span, with
//! the addresses of all, and the others skip it. So no work moves across a barrier, and the rounds of
//! a loop still come one after another.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use warploom_isa::{
    AccessRecord, InstId, LaneMask, MemoryOrder, Readings, Records, Span, Stop, WorkGroup,
};

use super::Shared;
use super::records::{accesses_of, addresses, instructions, with_addresses};

/// A warp runs ahead until its records take this many bytes, which bounds the host's memory.
const ROUND_BYTES: usize = 16 << 10;

/// A warp that the model has not yet asked for so many rounds sits out the next ones.
const MOST_KEPT: usize = 4;

struct Warp {
    kept: VecDeque<(Records, Stop)>,
    /// Why it last stopped.
    stop: Stop,
    barriers: u64,
}

pub(super) struct Packed {
    shared: Arc<Shared>,
    real: Box<dyn WorkGroup>,
    warps: Vec<Warp>,
}

impl Packed {
    pub fn new(shared: Arc<Shared>, real: Box<dyn WorkGroup>, warps: usize) -> Self {
        let warp = || Warp {
            kept: VecDeque::new(),
            stop: Stop::Budget,
            barriers: 0,
        };
        Self {
            shared,
            real,
            warps: std::iter::repeat_with(warp).take(warps).collect(),
        }
    }

    /// Runs a warp that the model lets go on, and all others that may.
    fn run_round(&mut self, asked: usize, budget: u32) {
        let own = &self.warps[asked];
        let opened = (own.stop == Stop::Barrier).then_some(own.barriers);
        let may_run = |&number: &usize| match &self.warps[number] {
            _ if number == asked => true,
            other if other.stop == Stop::Barrier => opened == Some(other.barriers),
            other => other.stop == Stop::Budget && other.kept.len() < MOST_KEPT,
        };
        let running: Vec<_> = (0..self.warps.len()).filter(may_run).collect();
        let all = running.iter().map(|&number| self.run(number, budget));
        let mut all: Vec<_> = all.collect();
        pack(&mut all, &self.shared);
        for (number, records) in running.into_iter().zip(all) {
            let warp = &mut self.warps[number];
            warp.kept.push_back((records, warp.stop));
        }
    }

    fn run(&mut self, number: usize, budget: u32) -> Records {
        let (warp, mut records) = (&mut self.warps[number], Records::default());
        loop {
            warp.stop = self.real.run_ahead(number, budget, &mut records);
            let bytes = size_of_val(&records.spans[..])
                + size_of_val(&records.accesses[..])
                + size_of_val(&records.offsets[..]);
            if warp.stop != Stop::Budget || bytes >= ROUND_BYTES {
                warp.barriers += u64::from(warp.stop == Stop::Barrier);
                return records;
            }
        }
    }
}

impl WorkGroup for Packed {
    fn run_ahead(&mut self, warp: usize, budget: u32, records: &mut Records) -> Stop {
        if self.warps[warp].kept.is_empty() {
            self.run_round(warp, budget);
        }
        let Some((kept, stop)) = self.warps[warp].kept.pop_front() else {
            return Stop::Exit;
        };
        *records = kept;
        stop
    }

    fn wake(&mut self, warp: usize, readings: Readings) {
        self.real.wake(warp, readings);
    }
}

/// One time that a warp ran a span.
struct Visit {
    warp: usize,
    /// The span's position in the warp's records.
    span: usize,
    lanes: LaneMask,
    accesses: Range<usize>,
}

fn pack(all: &mut [Records], shared: &Shared) {
    let mut skipped: Vec<_> = all.iter().map(|it| vec![false; it.spans.len()]).collect();
    for mut warps in visits(all, shared).into_values() {
        warps.sort_by_cached_key(|visits| claim(visits));
        for round in 0..warps.first().map_or(0, Vec::len) {
            let visits: Vec<_> = warps.iter().map_while(|it| it.get(round)).collect();
            let kept = merge(&visits, all, shared.warp_size as usize);
            for visit in &visits[kept..] {
                skipped[visit.warp][visit.span] = true;
            }
        }
    }
    for (records, skipped) in all.iter_mut().zip(skipped) {
        let (mut spans, mut accesses) = (Vec::new(), Vec::new());
        for ((span, own), is_skipped) in spans_of(records, shared).zip(skipped) {
            if !is_skipped {
                spans.push(span);
                accesses.extend_from_slice(&records.accesses[own]);
            }
        }
        (records.spans, records.accesses) = (spans, accesses);
    }
}

/// Each span with the positions of its accesses.
fn spans_of(records: &Records, shared: &Shared) -> impl Iterator<Item = (Span, Range<usize>)> {
    records.spans.iter().scan(0, |next, &span| {
        let (first, own) = (*next, accesses_of(span, *next, &shared.kernel, records));
        *next = own.last().map_or(first, |(_, positions)| positions.end);
        Some((span, first..*next))
    })
}

/// For each span that another warp could run as well, the visits of each warp that has any.
fn visits(all: &[Records], shared: &Shared) -> BTreeMap<(InstId, InstId), Vec<Vec<Visit>>> {
    let can_move = |id| {
        let op = shared.kernel.insts[id].op;
        let is_ordered = op.memory_order() == MemoryOrder::Total;
        !(is_ordered || op.is_effect() || op.crosses_lanes())
    };
    let mut found = BTreeMap::<_, Vec<Vec<Visit>>>::new();
    for (warp, records) in all.iter().enumerate() {
        for (position, (span, accesses)) in spans_of(records, shared).enumerate() {
            let is_split = records.accesses[accesses.clone()]
                .iter()
                .any(|it| it.continued);
            if is_split || !instructions(span).all(can_move) {
                continue;
            }
            let visit = Visit {
                warp,
                span: position,
                lanes: span.lanes,
                accesses,
            };
            let warps = found.entry((span.start, span.end)).or_default();
            match warps.last_mut().filter(|own| own[0].warp == warp) {
                Some(own) => own.push(visit),
                None => warps.push(vec![visit]),
            }
        }
    }
    found
}

/// The order in which warps keep a span. The one that stays longest in a loop does all of that, and
/// then come those with most of the work. Among equals, the two sides of a branch start from opposite
/// ends of the work-group.
fn claim(visits: &[Visit]) -> impl Ord + use<> {
    let lanes: u32 = visits.iter().map(|it| it.lanes.count()).sum();
    let place = match &visits[0] {
        first if first.lanes.contains(0) => first.warp,
        first => usize::MAX - first.warp,
    };
    (Reverse(visits.len()), Reverse(lanes), place)
}

/// Gives the lanes of all the visits to the first few, and returns how many those are.
fn merge(visits: &[&Visit], all: &mut [Records], warp_size: usize) -> usize {
    let lanes: usize = visits.iter().map(|it| it.lanes.count() as usize).sum();
    let kept = lanes.div_ceil(warp_size).max(1);
    if kept == visits.len() {
        return kept;
    }
    let mut in_order = visits.to_vec();
    in_order.sort_by_key(|it| it.warp);
    let mut merged = Vec::new();
    for nth in 0..visits[0].accesses.len() {
        let Some(own) = merge_access(nth, &in_order, &visits[..kept], all, warp_size) else {
            return visits.len();
        };
        merged.push(own);
    }
    for (rank, visit) in visits[..kept].iter().enumerate() {
        let (records, left) = (&mut all[visit.warp], lanes - rank * warp_size);
        records.spans[visit.span].lanes = LaneMask::first_n(left.min(warp_size));
        for (position, own) in visit.accesses.clone().zip(&merged) {
            records.accesses[position] = own[rank];
        }
    }
    kept
}

/// The records of the `keepers` for a span's `nth` access, unless its lanes cannot share records.
fn merge_access(
    nth: usize,
    visits: &[&Visit],
    keepers: &[&Visit],
    all: &mut [Records],
    warp_size: usize,
) -> Option<Vec<AccessRecord>> {
    let record = |visit: &Visit| all[visit.warp].accesses[visit.accesses.start + nth];
    let first = record(visits[0]);
    let mut wanted = Vec::new();
    for visit in visits {
        let own = Some(record(visit)).filter(|it| it.space == first.space)?;
        wanted.extend(addresses(&own, &all[visit.warp]));
    }
    let mut parts = wanted.chunks(warp_size);
    let take = |keeper: &&Visit| {
        let part = parts.next().unwrap_or_default();
        with_addresses(
            first,
            LaneMask::first_n(part.len()),
            part,
            &mut all[keeper.warp],
        )
    };
    keepers.iter().map(take).collect()
}
