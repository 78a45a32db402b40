//! A picture of what each warp did in each cycle.

use std::collections::BTreeMap;
use std::fmt::Write;

use console::{Color, style};
use warploom_runtime::sim::{EventKind, Reason, WarpId};

use super::left_out;
use super::scale::{Scale, labelled, line_row};
use crate::lessons::run::Run;

const MOST_WARPS: usize = 16;

/// The cycles that a warp spent for each reason in each column, and the line that it was at.
#[derive(Default)]
struct Row {
    reasons: BTreeMap<usize, BTreeMap<Reason, u64>>,
    lines: BTreeMap<usize, u32>,
}

/// How a reason is drawn, and what the legend calls it.
fn look(reason: Reason) -> (char, Color, &'static str) {
    match reason {
        Reason::Issued => ('█', Color::Green, "issues"),
        Reason::NotSelected | Reason::Throttled => ('·', Color::Green, "waits its turn"),
        Reason::Barrier => ('b', Color::Magenta, "at a barrier"),
        Reason::LocalQueue | Reason::LocalMemory => ('l', Color::Yellow, "waits for local memory"),
        Reason::GlobalQueue
        | Reason::GlobalMemory
        | Reason::PrivateMemory
        | Reason::ConstantMemory => ('m', Color::Blue, "waits for memory"),
        Reason::Atomic | Reason::Fence => ('a', Color::Red, "waits for an atomic"),
        Reason::Pipe => ('p', Color::Cyan, "waits for the pipe"),
        _ => ('-', Color::White, "waits for a result"),
    }
}

pub fn draw(run: &Run, scale: Scale) -> String {
    let mut rows = BTreeMap::<(usize, WarpId), Row>::new();
    for (launch, event) in run.events() {
        if let EventKind::Slice { warp, reason, inst } = event.kind {
            let row = rows.entry((launch, warp)).or_default();
            for (column, cycles) in scale.split(&event.cycles) {
                *row.reasons
                    .entry(column)
                    .or_default()
                    .entry(reason)
                    .or_default() += cycles;
                row.lines
                    .extend(run.line(launch, inst).map(|line| (column, line)));
            }
        }
    }
    let mut text = scale.ruler(run.cycles());
    let (mut legend, mut last_launch) = (BTreeMap::new(), None);
    for (&(launch, warp), row) in rows.iter().take(MOST_WARPS) {
        let first = row.reasons.keys().next().copied().unwrap_or(0);
        text += &(labelled(&run.warp_name(launch, warp)) + &" ".repeat(first));
        for reasons in row.reasons.values() {
            // An issue is shown even if it is the smaller part of its column.
            let weight = |&(&reason, &cycles): &(&Reason, &u64)| {
                cycles * if reason == Reason::Issued { 3 } else { 1 }
            };
            let main = reasons.iter().max_by_key(weight);
            let (glyph, colour, meaning) = look(main.map_or(Reason::Issued, |(&reason, _)| reason));
            legend.insert((glyph != '█', meaning), style(glyph).fg(colour));
            _ = write!(text, "{}", style(glyph).fg(colour));
        }
        text.push('\n');
        if last_launch.replace(launch) != Some(launch) {
            text += &line_row(&row.lines);
        }
    }
    text += &left_out(rows.len(), MOST_WARPS, "warp");
    let last_warp = rows
        .values()
        .filter_map(|row| row.reasons.keys().last())
        .max()
        .map_or(0, |last| last + 1);
    let draining = scale.column(run.cycles()).saturating_sub(last_warp);
    if draining > 0 {
        _ = writeln!(
            text,
            "{}{:last_warp$}{}",
            labelled("memory"),
            "",
            style("~".repeat(draining)).blue()
        );
        legend.insert((true, "finishes writes"), style('~').blue());
    }
    let legend: Vec<_> = legend
        .into_iter()
        .map(|((_, meaning), glyph)| format!("{glyph} {}", run.reword(meaning)))
        .collect();
    legend.chunks(3).fold(text, |text, entries| {
        text + &labelled("") + &entries.join("   ") + "\n"
    })
}
