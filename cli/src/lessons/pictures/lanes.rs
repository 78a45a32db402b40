//! A picture of which lanes took part in each instruction.

use std::collections::BTreeMap;
use std::fmt::Write;

use console::style;
use warploom_runtime::isa::LaneMask;
use warploom_runtime::sim::{EventKind, WarpId};
use warploom_runtime::traces::text::ratio;

use super::left_out;
use super::scale::{Scale, labelled, line_row};
use crate::lessons::run::Run;

const MOST_LANES: u32 = 32;

/// The lanes that ran anything in each column, and the line.
#[derive(Default)]
struct Warp {
    lanes: BTreeMap<usize, LaneMask>,
    lines: BTreeMap<usize, u32>,
}

pub fn draw(run: &Run, scale: Scale) -> String {
    let mut warps = BTreeMap::<(usize, WarpId), Warp>::new();
    let (mut active, mut issued) = (0, 0);
    for (launch, event) in run.events() {
        if let EventKind::Instruction {
            warp, lanes, inst, ..
        } = event.kind
        {
            active += u64::from(lanes.count());
            issued += 1;
            let (own, column) = (
                warps.entry((launch, warp)).or_default(),
                scale.column(event.cycles.start),
            );
            *own.lanes.entry(column).or_insert(lanes) |= lanes;
            own.lines
                .extend(run.line(launch, inst).map(|line| (column, line)));
        }
    }
    let (on, off) = (style('█').green().to_string(), style('×').red().to_string());
    let shown = (MOST_LANES / run.gpu.warp_size).max(1) as usize;
    let mut text = scale.ruler(run.cycles());
    for (&(launch, warp), own) in warps.iter().take(shown) {
        _ = writeln!(text, "  {}", run.warp_name(launch, warp));
        for lane in 0..run.gpu.warp_size {
            let item = run.item_name(launch, warp.group, warp.warp, lane);
            let item = item.map_or("empty".into(), |id| run.reword(&format!("work-item {id}")));
            let cell = |column| match own.lanes.get(&column) {
                Some(lanes) if lanes.contains(lane as usize) => &on,
                Some(_) => &off,
                None => " ",
            };
            let cells: String = (0..=own.lanes.keys().last().copied().unwrap_or(0))
                .map(cell)
                .collect();
            _ = writeln!(
                text,
                "{}{cells}",
                labelled(&format!("  lane {lane}, {item}"))
            );
        }
        text += &line_row(&own.lines);
    }
    text += &left_out(warps.len(), shown, "warp");
    text + &format!(
        "  {on} runs the instruction   {off} is switched off   {:.1} lanes active on average\n",
        ratio(active, issued)
    )
}
