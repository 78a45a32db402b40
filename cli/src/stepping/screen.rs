//! Draws one step for a terminal.

use std::collections::BTreeSet;

use console::{StyledObject, measure_text_width, style};
use warploom_runtime::traces::text::count;

use super::recording::Line;
use super::state::{State, UNSET};
use crate::text::printable;

/// The lines of source above and below the current one.
const CONTEXT: u32 = 3;

/// The width of a word of local memory.
const WORD_WIDTH: usize = 9;

/// The rows of the screen, which may be more than fit.
pub fn draw(state: &State, width: usize) -> Vec<String> {
    let (recording, step) = (state.recording, state.step());
    let (line, split) = (recording.line(step), &recording.splits[step.split]);
    let [position, steps] =
        [state.position() + 1, recording.steps.len()].map(|it| count(it as u64));
    let heading = format!(
        "Warp {}, {}, {} {}",
        step.warp,
        split.title,
        if step.ends_line { "after" } else { "within" },
        recording.name(line, recording.line(&recording.steps[0])),
    );
    let mut rows = vec![
        style(&recording.title).dim().to_string(),
        format!(
            "{}   instruction {position} of {steps}",
            style(heading).bold()
        ),
    ];
    rows.extend(split.others.iter().map(|it| style(it).yellow().to_string()));
    for fault in state.line_steps().iter().flat_map(|it| &it.faults) {
        rows.extend(
            textwrap::wrap(fault, width)
                .iter()
                .map(|it| style(it).red().to_string()),
        );
    }
    let is_last = state.position() + 1 == recording.steps.len();
    for note in recording
        .notes
        .iter()
        .filter(|_| is_last || state.position() == state.line_steps().len() - 1)
    {
        rows.extend(
            textwrap::wrap(note, width)
                .into_iter()
                .map(|it| printable(&it)),
        );
    }
    rows.push(String::new());
    rows.extend(source(state));
    rows.push(format!(
        "{:8}{}",
        "",
        style(&recording.instructions[step.instruction].text).dim()
    ));
    rows.extend(lanes(state, width));
    rows.push(String::new());
    rows.extend(
        textwrap::wrap(&state.warps().join("; "), width)
            .into_iter()
            .map(String::from),
    );
    rows.extend(local_memory(state, width));
    rows
}

fn source(state: &State) -> Vec<String> {
    let (recording, step) = (state.recording, state.step());
    let current = recording.line(step);
    let last = recording
        .files
        .get(current.file)
        .map_or(0, |it| it.lines.len() as u32);
    let numbers =
        current.number.saturating_sub(CONTEXT).max(1)..=last.min(current.number + CONTEXT);
    let row = |number| {
        let line = Line { number, ..current };
        let text = format!("{number:>4}  {}", printable(recording.text(line)));
        if line == current {
            style(format!("> {text}")).bold().green().to_string()
        } else if recording.splits[step.split].lines.contains(&line) {
            style(format!("… {text}")).yellow().to_string()
        } else {
            format!("  {text}")
        }
    };
    numbers.map(row).collect()
}

/// A column for each lane, in as many tables as the width takes.
fn lanes(state: &State, width: usize) -> Vec<String> {
    let (recording, step) = (state.recording, state.step());
    let (ids, active) = (
        &recording.warps[step.warp],
        &recording.splits[step.split].active,
    );
    let numbers = (0..ids.len()).map(|lane| match active.contains(&lane) {
        true => lane.to_string(),
        false => format!("{lane} off"),
    });
    let item = recording.language.reword("work-item");
    let mut table = vec![
        (style("lane"), numbers.collect()),
        (style(item.as_str()), ids.clone()),
    ];
    let (mut common, assigned) = (Vec::new(), state.assigned());
    for (index, variable) in recording.variables.iter().enumerate() {
        let (values, name) = (state.values(index), style(variable.name.as_str()));
        let is_assigned = assigned.contains(&index);
        if !is_assigned && !variable.is_visible_at(recording.line(step)) {
            continue;
        }
        if is_assigned || values.iter().any(|&value| value != values[0]) {
            let name = if is_assigned {
                name.bold().green()
            } else {
                name
            };
            table.push((name, values.iter().map(|&it| it.to_owned()).collect()));
        } else if values[0] != UNSET {
            common.push(format!("{name}={}", values[0]));
        }
    }
    table.extend(
        state
            .access_rows()
            .into_iter()
            .map(|(label, cells)| (style(label).cyan(), cells)),
    );

    let mut rows = columns(&table, active, width);
    if !common.is_empty() {
        let text = format!("In every lane: {}", common.join("  "));
        rows.extend(textwrap::wrap(&text, width).into_iter().map(String::from));
    }
    rows
}

fn columns(
    table: &[(StyledObject<&str>, Vec<String>)],
    active: &[usize],
    width: usize,
) -> Vec<String> {
    let labels = table
        .iter()
        .map(|(label, _)| measure_text_width(&label.to_string()));
    let label_width = labels.max().unwrap_or(0);
    let cells = table.iter().flat_map(|(_, cells)| cells);
    let cell_width = 2 + cells.map(|cell| cell.chars().count()).max().unwrap_or(0);
    let across = 1
        << (width.saturating_sub(label_width) / cell_width)
            .max(1)
            .ilog2();
    let mut rows = Vec::new();
    for first in (0..table[0].1.len()).step_by(across) {
        rows.push(String::new());
        for (label, cells) in table {
            let cells = cells
                .iter()
                .enumerate()
                .skip(first)
                .take(across)
                .map(|(lane, cell)| {
                    let cell = style(format!("{cell:>cell_width$}"));
                    if active.contains(&lane) {
                        cell
                    } else {
                        cell.dim()
                    }
                    .to_string()
                });
            rows.push(format!("{label:label_width$}{}", cells.collect::<String>()));
        }
    }
    rows
}

/// A row for each bank, with its words from the first that the line touched.
fn local_memory(state: &State, width: usize) -> Vec<String> {
    let recording = state.recording;
    let uses = state.line_steps().iter().flat_map(|it| &it.uses);
    let touched: BTreeSet<_> = uses.flat_map(|it| &it.words).map(|it| it.0).collect();
    let (banks, across) = (
        recording.banks as usize,
        width.saturating_sub(9) / (WORD_WIDTH + 2),
    );
    let last_start = recording.words.len().div_ceil(banks).saturating_sub(across);
    let first = banks
        * touched
            .first()
            .map_or(0, |word| word / banks)
            .min(last_start);
    let Some(first_word) = recording.words.get(first) else {
        return Vec::new();
    };
    let mut rows: Vec<_> = (0..banks).map(|bank| format!("bank {bank:<3} ")).collect();
    for (index, word) in recording
        .words
        .iter()
        .enumerate()
        .skip(first)
        .take(across * banks)
    {
        let value = console::truncate_str(state.words[index], WORD_WIDTH, "…");
        rows[word.bank as usize] += &match touched.contains(&index) {
            true => style(format!("[{value:>WORD_WIDTH$}]"))
                .bold()
                .cyan()
                .to_string(),
            false => format!(" {value:>WORD_WIDTH$} "),
        };
    }
    let heading = format!(
        "{} from {}; [ ] marks what this line touched",
        recording.language.reword("Local memory"),
        first_word.name
    );
    [String::new(), heading].into_iter().chain(rows).collect()
}
