//! Regroups the work-items of warps that have diverged, so that those on one path share a warp.
//!
//! A *region* is what a warp runs from a branch that divides it until it is whole again. The
//! work-items of the warps that have the same region are sorted by their paths, the longest first,
//! and dealt out to those warps again. Each keeps its instructions, in order, and its addresses.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use warploom_isa::{AccessRecord, Effect, InstId, Kernel, LaneMask, Op, Records, Span};

use super::Shared;
use super::moved_atomic::MovedAtomic;
use super::records::{accesses_of, instructions, with_addresses};

/// A span with its accesses and effects.
struct Step {
    span: Span,
    accesses: Vec<AccessRecord>,
    effects: Vec<Arc<dyn Effect>>,
}

struct Region {
    warp: usize,
    /// Positions among the warp's steps.
    steps: Range<usize>,
}

struct WorkItem<'a> {
    warp: usize,
    lane: usize,
    /// What it has yet to run of its region, the next step last.
    path: Vec<&'a Step>,
}

/// `all` has the records of some warps of a work-group, with no barrier between them.
pub(super) fn regroup(all: &mut [Records], shared: &Shared) {
    let (kernel, warp_size) = (&shared.kernel, shared.warp_size as usize);
    let steps: Vec<_> = all.iter().map(|it| steps_of(it, kernel)).collect();
    let mut replacements: Vec<_> = all.iter().map(|_| BTreeMap::new()).collect();
    for regions in regions(&steps, shared).into_values() {
        let dealt = deal_out(&regions, &steps, all, warp_size);
        for (region, new) in regions.iter().zip(dealt.into_iter().flatten()) {
            replacements[region.warp].insert(region.steps.start, (region.steps.end, new));
        }
    }
    for ((records, mut steps), replacements) in all.iter_mut().zip(steps).zip(replacements) {
        for (start, (end, new)) in replacements.into_iter().rev() {
            steps.splice(start..end, new);
        }
        records.spans = steps.iter().map(|it| it.span).collect();
        records.effects = steps.iter().flat_map(|it| it.effects.clone()).collect();
        records.accesses = steps.into_iter().flat_map(|it| it.accesses).collect();
    }
}

/// A block that the warp ran in pieces is one step, as it may be in other warps.
fn steps_of(records: &Records, kernel: &Kernel) -> Vec<Step> {
    let goes_on = |a: &Span, b: &Span| {
        let last = instructions(*a).next_back().map(|id| kernel.insts[id].op);
        (a.end, a.lanes) == (b.start, b.lanes) && last.is_some_and(|op| !op.is_terminator())
    };
    let (mut next, mut effects) = (0, records.effects.iter().cloned());
    let step = |pieces: &[Span]| {
        let span = Span {
            end: pieces[pieces.len() - 1].end,
            ..pieces[0]
        };
        let (first, own) = (next, accesses_of(span, next, kernel, records));
        next = own.last().map_or(first, |(_, positions)| positions.end);
        let count = instructions(span).filter(|&id| kernel.insts[id].op.is_effect());
        Step {
            span,
            accesses: records.accesses[first..next].to_vec(),
            effects: effects.by_ref().take(count.count()).collect(),
        }
    };
    records.spans.chunk_by(goes_on).map(step).collect()
}

/// Regions are the same if they follow the same instruction, for the same time in their warps. One
/// that the records have only part of is left out, or its parts could run in two warps at once.
fn regions(steps: &[Vec<Step>], shared: &Shared) -> BTreeMap<(InstId, usize), Vec<Region>> {
    let (kernel, warp_size) = (&shared.kernel, shared.warp_size as usize);
    let can_move = |step: &Step| {
        step.span.lanes != LaneMask::first_n(warp_size)
            && !step.accesses.iter().any(|it| it.continued)
            && instructions(step.span).all(|id| shared.movable.contains(id))
    };
    let exits = |step: &Step| instructions(step.span).any(|id| kernel.insts[id].op == Op::Exit);
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for (warp, steps) in steps.iter().enumerate() {
        let (mut times, mut start) = (BTreeMap::<_, usize>::new(), 0);
        while start < steps.len() {
            let end = start + steps[start..].iter().take_while(|it| can_move(it)).count();
            if start > 0 && end > start && (end < steps.len() || exits(&steps[end - 1])) {
                let branch = steps[start - 1].span.end;
                let (time, steps) = (times.entry(branch).or_default(), start..end);
                found
                    .entry((branch, *time))
                    .or_default()
                    .push(Region { warp, steps });
                *time += 1;
            }
            start = end + 1;
        }
    }
    found
}

/// The new steps for each region, if they have fewer instructions than the old ones.
fn deal_out(
    regions: &[Region],
    steps: &[Vec<Step>],
    all: &mut [Records],
    warp_size: usize,
) -> Option<Vec<Vec<Step>>> {
    let old = |region: &Region| &steps[region.warp][region.steps.clone()];
    let mut items = Vec::new();
    for region in regions {
        for lane in 0..warp_size {
            let path = old(region).iter().filter(|it| it.span.lanes.contains(lane));
            let (warp, path) = (region.warp, path.rev().collect());
            items.push(WorkItem { warp, lane, path });
        }
    }
    items.sort_by_cached_key(|item| {
        let starts: Vec<_> = item.path.iter().rev().map(|it| it.span.start).collect();
        (Reverse(length(item.path.iter().copied())), starts)
    });
    let warps = regions.iter().zip(items.chunks_mut(warp_size));
    let new = warps.map(|(region, items)| run_together(items, region.warp, all));
    let new: Vec<_> = new.collect::<Option<_>>()?;
    (length(new.iter().flatten()) < length(regions.iter().flat_map(old))).then_some(new)
}

fn length<'a>(steps: impl Iterator<Item = &'a Step>) -> usize {
    steps.map(|it| instructions(it.span).count()).sum()
}

/// The steps of a warp that has these work-items. Those that are earliest in the code go first, so
/// that the others wait for them where the paths meet.
fn run_together(items: &mut [WorkItem], warp: usize, all: &mut [Records]) -> Option<Vec<Step>> {
    let next = |item: &WorkItem| item.path.last().map(|it| (it.span.start, it.span.end));
    let mut steps = Vec::new();
    while let Some((start, end)) = items.iter().filter_map(next).min() {
        let is_there = |&lane: &usize| next(&items[lane]) == Some((start, end));
        let lanes: LaneMask = (0..items.len()).filter(is_there).collect();
        let first = *items[lanes.first()?].path.last()?;
        let effects = (0..first.effects.len()).map(|nth| gather_effect(items, lanes, nth));
        let accesses = (0..first.accesses.len()).map(|nth| gather(items, lanes, nth, warp, all));
        steps.push(Step {
            span: Span { start, end, lanes },
            accesses: accesses.collect::<Option<_>>()?,
            effects: effects.collect::<Option<_>>()?,
        });
        lanes.iter().for_each(|lane| _ = items[lane].path.pop());
    }
    Some(steps)
}

/// The `nth` access of the next step of some lanes, unless they cannot share one record.
fn gather(
    items: &[WorkItem],
    lanes: LaneMask,
    nth: usize,
    warp: usize,
    all: &mut [Records],
) -> Option<AccessRecord> {
    let record = |lane: usize| items[lane].path.last()?.accesses.get(nth);
    let first = *record(lanes.first()?)?;
    let (mut accessing, mut addresses) = (LaneMask::NONE, Vec::new());
    for lane in lanes.iter() {
        let (item, own) = (
            &items[lane],
            record(lane).filter(|it| it.space == first.space)?,
        );
        if own.lanes.contains(item.lane) {
            accessing |= LaneMask::only(lane);
            addresses.push(all[item.warp].address(own, item.lane));
        }
    }
    with_addresses(first, accessing, &addresses, &mut all[warp])
}

fn gather_effect(items: &[WorkItem], lanes: LaneMask, nth: usize) -> Option<Arc<dyn Effect>> {
    let mut moved = MovedAtomic::default();
    for lane in lanes.iter() {
        let item = &items[lane];
        moved.take(lane, item.path.last()?.effects.get(nth)?, item.lane);
    }
    Some(Arc::new(moved))
}
