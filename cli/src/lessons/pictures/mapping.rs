//! A picture of which compute unit held each work-group, and which lane each work-item.

use std::fmt::Write;

use warploom_runtime::sim::{EventKind, GroupPlace};

use super::left_out;
use crate::lessons::WIDTH;
use crate::lessons::run::Run;
use crate::text::coordinates;

const MOST_GROUPS: usize = 16;

pub fn draw(run: &Run) -> String {
    let launch = &run.launches[0];
    let places = launch.events.iter().filter_map(|event| match event.kind {
        EventKind::GroupStarted(place) => Some(place),
        _ => None,
    });
    let places: Vec<_> = places.collect();
    let mut shown = places[..places.len().min(MOST_GROUPS)].to_vec();
    shown.sort_by_key(|place| place.unit);
    let unit_name = |unit| run.reword(&format!("compute unit {unit}"));
    let mut text = String::new();
    for own in shown.chunk_by(|a, b| a.unit == b.unit) {
        let mut label = unit_name(own[0].unit);
        for place in own {
            let group = coordinates(&launch.range, launch.range.group_id(place.group));
            let start = format!("  {:16} work-group {group}  ", std::mem::take(&mut label));
            let start = run.reword(&start);
            let indent = " ".repeat(start.len());
            let options = textwrap::Options::new(WIDTH)
                .initial_indent(&start)
                .subsequent_indent(&indent);
            let rows = textwrap::fill(&warps(run, place), options);
            _ = writeln!(text, "{}", rows.replace('\u{a0}', " "));
        }
    }
    let is_idle = |&unit: &u32| places.iter().all(|place| place.unit != unit);
    let idle: Vec<_> = (0..run.gpu.compute_units).filter(is_idle).collect();
    match idle[..] {
        [] => {}
        [unit] => text += &format!("  {:16} idle\n", unit_name(unit)),
        _ => text += &format!("  {} compute units are idle\n", idle.len()),
    }
    text += &left_out(places.len(), MOST_GROUPS, "work-group");
    text += &left_out(run.launches.len(), 1, "launch");
    let axes = ["", "", " (x,y)", " (x,y,z)"][launch.range.dimensions as usize];
    text += &format!(
        "  Each [ ] is a warp, from warp 0 on, with the global id{axes} of the work-item on each lane.\n"
    );
    run.reword(&text)
}

/// No-break spaces keep each warp on one line, if it fits one.
fn warps(run: &Run, place: &GroupPlace) -> String {
    let space = if run.gpu.warp_size <= 8 {
        "\u{a0}"
    } else {
        " "
    };
    let warp = |warp| {
        let id = |lane| {
            run.item_name(0, place.group, warp, lane)
                .unwrap_or("-".into())
        };
        let ids: Vec<_> = (0..run.gpu.warp_size)
            .map(|lane| format!("{:\u{a0}>2}", id(lane)))
            .collect();
        format!("[{}]", ids.join(space))
    };
    (0..place.warps).map(warp).collect::<Vec<_>>().join(" ")
}
