//! The whole of a recording as text, for when there is no terminal.

use std::fmt::{self, Write};

use super::recording::Recording;
use super::state::State;
use crate::text::printable;

/// One entry for each line that a warp ran, with the variables that the line set.
pub fn list(recording: &Recording) -> Result<String, fmt::Error> {
    let mut text = format!("{}\n", recording.title);
    let mut state = State::new(recording);
    let mut warp = None;
    for (position, step) in recording
        .steps
        .iter()
        .enumerate()
        .filter(|(_, it)| it.ends_line)
    {
        state.seek(position);
        if warp.replace(step.warp) != Some(step.warp) {
            writeln!(
                text,
                "\nwarp {}: {} {}",
                step.warp,
                recording.language.reword("work-items"),
                recording.warps[step.warp].join(" ")
            )?;
        }
        let (line, split) = (recording.line(step), &recording.splits[step.split]);
        let name = recording.name(line, recording.line(&recording.steps[0]));
        writeln!(
            text,
            "  {name}, {}: {}",
            split.title,
            printable(recording.text(line).trim())
        )?;
        for sentence in &split.others {
            writeln!(text, "      {sentence}")?;
        }
        for (label, cells) in state.access_rows() {
            writeln!(text, "      {label} {}", cells.join(" "))?;
        }
        for variable in state.assigned() {
            let name = &recording.variables[variable].name;
            writeln!(text, "      {name} = {}", state.values(variable).join(" "))?;
        }
        for fault in state.line_steps().iter().flat_map(|it| &it.faults) {
            writeln!(text, "      fault: {fault}")?;
        }
        if recording.instructions[step.instruction].is_barrier {
            writeln!(text, "      {}", state.warps().join("; "))?;
        }
    }
    for note in &recording.notes {
        writeln!(text, "\n{note}")?;
    }
    Ok(text)
}
