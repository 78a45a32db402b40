//! Pictures of each line's dearest access in the first work-group: lanes against banks, and lanes
//! against sectors.

use std::collections::BTreeMap;
use std::fmt::Write;

use console::style;
use warploom_runtime::isa::{Executed, InstId, Op, Space, Touch};
use warploom_runtime::sim::{AccessDetail, EventKind, WarpId};
use warploom_runtime::traces::text::{counted, one_line};

use super::left_out;
use crate::lessons::WIDTH;
use crate::lessons::run::Run;
use crate::text::numbered;

const MOST_ACCESSES: usize = 4;
const MOST_SECTORS: usize = 8;

/// One warp's run of a load, a store or an atomic.
struct Access<'r> {
    /// Says which it is, and whose.
    heading: String,
    touches: Vec<&'r Touch>,
    /// Its passes through the banks, or its sectors.
    cost: u32,
}

pub fn banks(run: &Run) -> String {
    draw_each(run, Space::Local, |access| {
        let width = run.gpu.local_memory.bank_width;
        // The lanes that want each word of each bank.
        let mut banks =
            vec![BTreeMap::<u64, Vec<usize>>::new(); run.gpu.local_memory.banks as usize];
        for touch in &access.touches {
            for word in
                touch.offset / width..(touch.offset + touch.bytes.len() as u64).div_ceil(width)
            {
                banks[run.gpu.bank_of(word * width) as usize]
                    .entry(word)
                    .or_default()
                    .push(touch.lane);
            }
        }
        let fewest = banks
            .iter()
            .map(BTreeMap::len)
            .sum::<usize>()
            .div_ceil(banks.len());
        let mut text = String::new();
        for (bank, words) in banks.into_iter().enumerate() {
            let has_conflict = words.len() > fewest;
            let turns = words
                .into_iter()
                .map(|(word, lanes)| format!("[word {word:<2} for {}]", numbered("lane", lanes)));
            let turns = style(one_line_of(turns, " "));
            _ = writeln!(
                text,
                "    bank {bank:<2} {}",
                if has_conflict {
                    turns.red()
                } else {
                    turns.green()
                }
            );
        }
        text + &format!(
            "    A bank gives one word in each pass, so this access takes {}.\n",
            counted(access.cost.into(), "pass")
        )
    })
}

pub fn sectors(run: &Run) -> String {
    draw_each(run, Space::Global, |access| {
        let (sector, size) = (run.gpu.l2.sector, access.touches[0].bytes.len() as u64);
        // The lanes that want each element of each sector.
        let mut sectors = BTreeMap::<u64, BTreeMap<u64, Vec<usize>>>::new();
        for touch in &access.touches {
            let elements = sectors.entry(touch.offset / sector).or_default();
            elements
                .entry(touch.offset % sector / size)
                .or_default()
                .push(touch.lane);
        }
        let first = sectors.keys().next().copied().unwrap_or(0);
        let mut text = String::new();
        for (number, elements) in sectors.iter().take(MOST_SECTORS) {
            let cells = (0..sector.div_ceil(size)).map(|element| match elements.get(&element) {
                Some(lanes) => style(numbered("lane", lanes.iter().copied()))
                    .green()
                    .to_string(),
                None => style("unused").red().to_string(),
            });
            _ = writeln!(
                text,
                "    sector {:<3}[ {} ]",
                number - first,
                one_line_of(cells, " | ")
            );
        }
        text += &left_out(sectors.len(), MOST_SECTORS, "sector");
        text + &format!(
            "    This access moves {}: {} bytes, of which it uses {}.\n",
            counted(access.cost.into(), "sector"),
            u64::from(access.cost) * sector,
            sectors.values().map(BTreeMap::len).sum::<usize>() as u64 * size,
        )
    })
}

fn one_line_of(cells: impl Iterator<Item = String>, between: &str) -> String {
    console::truncate_str(&cells.collect::<Vec<_>>().join(between), WIDTH - 17, "…").into()
}

fn draw_each(run: &Run, space: Space, draw: impl Fn(&Access) -> String) -> String {
    let all: Vec<_> = (0..run.launches.len())
        .flat_map(|launch| dearest(run, launch, space))
        .collect();
    if all.is_empty() {
        return run.reword(&format!(
            "  The first work-group does not use {space} memory.\n"
        ));
    }
    let mut shown: Vec<_> = all.iter().enumerate().collect();
    shown.sort_by_key(|(_, access)| std::cmp::Reverse(access.cost));
    shown.truncate(MOST_ACCESSES);
    shown.sort_by_key(|&(position, _)| position);
    let pictures = shown
        .iter()
        .map(|(_, access)| access.heading.clone() + &draw(access));
    pictures.collect::<String>() + &left_out(all.len(), MOST_ACCESSES, "access")
}

/// The first of the dearest loads of each line, and the same of stores and of atomics.
fn dearest(run: &Run, launch: usize, space: Space) -> Vec<Access<'_>> {
    let report = &run.launches[launch];
    let mut timed = timed_accesses(run, launch);
    let mut found = BTreeMap::new();
    for Executed {
        warp,
        inst,
        touches,
        ..
    } in report.history.iter().flat_map(|it| &it.executions)
    {
        let Some((warp, Some(detail))) = timed.get_mut(&(*warp, *inst)).and_then(Vec::pop) else {
            continue;
        };
        let touches: Vec<_> = touches
            .iter()
            .filter(|touch| touch.space == space)
            .collect();
        let inst = &report.kernel.code().insts[*inst];
        let kind = match inst.op {
            Op::Load(_) => "a load",
            Op::Store(_) => "a store",
            _ => "an atomic",
        };
        let cost = if space == Space::Local {
            detail.passes
        } else {
            detail.sectors
        };
        let is_dearer = found
            .get(&(inst.location, kind))
            .is_none_or(|it: &Access| cost > it.cost);
        if is_dearer && !touches.is_empty() {
            let line = inst.location.map_or(0, |at| at.line);
            let text = inst
                .location
                .and_then(|at| report.kernel.module().source_line(at));
            let heading = format!(
                "  Line {line}, {kind} by {}:\n    {}\n",
                run.warp_name(launch, warp),
                style(one_line(text.unwrap_or_default(), WIDTH - 4)).dim()
            );
            found.insert(
                (inst.location, kind),
                Access {
                    heading,
                    touches,
                    cost,
                },
            );
        }
    }
    found.into_values().collect()
}

type Timed = BTreeMap<(usize, InstId), Vec<(WarpId, Option<AccessDetail>)>>;

/// What the timing model says of each run of an instruction in the first work-group, the last first.
fn timed_accesses(run: &Run, launch: usize) -> Timed {
    let mut events: Vec<_> = run.launches[launch].events.iter().collect();
    events.sort_by_key(|event| std::cmp::Reverse(event.cycles.start));
    let mut timed = Timed::new();
    for event in events {
        if let EventKind::Instruction {
            warp, inst, access, ..
        } = event.kind
            && warp.group == 0
        {
            timed
                .entry((warp.warp as usize, inst))
                .or_default()
                .push((warp, access));
        }
    }
    timed
}
