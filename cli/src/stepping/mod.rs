//! Stepping through one work-group: it is recorded once, and then shown at any step.

mod listing;
mod local_memory;
mod recording;
mod screen;
mod state;
mod terminal;
mod values;
mod variables;

use anyhow::{Context, Result, ensure};
use warploom_runtime::isa::Language;
use warploom_runtime::traces::text::counted;
use warploom_runtime::{LaunchReport, Mode, NdRange, Playback, Settings, Workload, traces};

pub use self::listing::list;
pub use self::recording::Recording;
pub use self::terminal::interact;

/// Which work-group to record. What is left open is that of the first fault, or else the first.
pub struct Choice {
    pub launch: Option<u64>,
    /// Its number, or its position on each axis.
    pub group: Option<Vec<u64>>,
}

pub fn record(workload: &Workload, settings: &Settings, choice: &Choice) -> Result<Recording> {
    let mut settings = settings.clone();
    (settings.mode, settings.threads) = (Mode::Functional, 1.try_into().ok());
    (settings.check, settings.quiet, settings.stepping) = (true, true, true);
    let play = |launch, group| -> Result<Vec<LaunchReport>> {
        let mut playback = Playback::default();
        playback.events = Some(Default::default());
        (playback.recorded_launch, playback.recorded_group) = (Some(launch), Some(group));
        Ok(workload.play(&settings, &playback)?.reports)
    };

    // Only a run shows where the fault is, and how many work-groups each axis has.
    let guess = match choice.group.as_deref() {
        Some(&[number]) => number,
        _ => 0,
    };
    let mut reports = play(choice.launch.unwrap_or(0), guess)?;
    let launches = counted(reports.len() as u64, "launch");
    let candidates = reports
        .iter()
        .filter(|it| choice.launch.is_none_or(|chosen| it.number == chosen));
    let report = candidates
        .min_by_key(|it| (it.faults.is_empty() && it.failure.is_none(), it.number))
        .with_context(|| {
            format!("--launch picks none of the {launches} that ran, which are counted from 0")
        })?;
    let (launch, range) = (report.number, &report.range);
    let language = report.kernel.code().language;
    let group = match (&choice.group, report.faults.first()) {
        (Some(position), _) => group_at(range, position, language)?,
        (None, Some(fault)) => {
            let axis = |n: usize| {
                (fault.work_item[n] - u64::from(range.offset[n])) / u64::from(range.group_size[n])
            };
            group_at(range, &[0, 1, 2].map(axis), language)?
        }
        (None, None) => 0,
    };
    if report.history.as_ref().is_none_or(|it| it.group != group) {
        reports = play(launch, group)?;
    }
    let recorded = reports
        .iter()
        .find_map(|it| Some((it, it.history.as_ref()?)));
    let (report, history) = recorded
        .filter(|(_, history)| !history.executions.is_empty())
        .context(language.reword("the launch stopped before that work-group could start"))?;
    Ok(Recording::new(report, history, &settings.description()?))
}

fn group_at(range: &NdRange, position: &[u64], language: Language) -> Result<u64> {
    let counts = match position {
        [_] => vec![range.groups()],
        _ => range.group_counts().map(u64::from).to_vec(),
    };
    ensure!(
        position.len() <= counts.len()
            && position.iter().zip(&counts).all(|(at, count)| at < count),
        "--group picks none of the launch's {} {}, which are counted from 0",
        traces::text::sizes(&range.group_counts()[..range.dimensions as usize]),
        language.reword("work-groups"),
    );
    Ok(position
        .iter()
        .zip(counts)
        .rfold(0, |number, (at, count)| number * count + at))
}

/// The recording as one page, which needs no network.
pub fn page(recording: &Recording) -> Result<String> {
    let (script, style) = (include_str!("page.js"), include_str!("page.css"));
    Ok(traces::other_page(
        "Warploom steps",
        script,
        style,
        &serde_json::to_value(recording)?,
    ))
}
