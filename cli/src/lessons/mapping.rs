//! A picture of which compute unit held each work-group, and which lane each work-item.

use std::fmt::Write;

use warploom_runtime::sim::EventKind;

use super::WIDTH;
use super::run::Run;

const MOST_GROUPS: usize = 16;

pub fn draw(run: &Run) -> String {
    let (range, warp_size) = (&run.launches[0].range, run.gpu.warp_size);
    let places = run.launches[0]
        .events
        .iter()
        .filter_map(|event| match event.kind {
            EventKind::GroupStarted(place) => Some(place),
            _ => None,
        });
    let places: Vec<_> = places.take(MOST_GROUPS).collect();
    let mut text = String::new();
    for unit in 0..run.gpu.compute_units.min(MOST_GROUPS as u32) {
        let mut label = format!("compute unit {unit}");
        let mut own = places.iter().filter(|place| place.unit == unit).peekable();
        if own.peek().is_none() {
            _ = writeln!(text, "  {label}  idle");
        }
        for place in own {
            let items = range.items_in(place.group) as u32;
            let id = |item: u32| match item < items {
                true => format!("{:\u{a0}>2}", range.global_id(place.group, item)[0]),
                false => "\u{a0}-".into(),
            };
            let warp = |warp: u32| {
                (0..warp_size)
                    .map(|lane| id(warp * warp_size + lane))
                    .collect::<Vec<_>>()
                    .join("\u{a0}")
            };
            let warps: Vec<_> = (0..place.warps)
                .map(|number| format!("[{}]", warp(number)))
                .collect();
            // No-break spaces keep each warp on one line.
            let start = format!(
                "  {:16}work-group {}  ",
                std::mem::take(&mut label),
                place.group
            );
            let indent = " ".repeat(start.len());
            let options = textwrap::Options::new(WIDTH)
                .initial_indent(&start)
                .subsequent_indent(&indent);
            _ = writeln!(
                text,
                "{}",
                textwrap::fill(&warps.join(" "), options).replace('\u{a0}', " ")
            );
        }
    }
    text + "  Each [ ] is a warp, with the global id of the work-item on each of its lanes.\n"
}
