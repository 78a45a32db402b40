//! Running a workload's commands, a *phase* at a time. Commands of one phase can overlap, and a
//! phase starts when the one before has ended.

use std::sync::Arc;

use warploom_traces::{Problem, ProblemKind};

use super::{Playback, Played};
use crate::sync::Mutex;
use crate::{Command, Device, Error, Event, LaunchReport, Mode, OutputSettings, Settings};

pub struct Player<'a> {
    pub playback: &'a Playback,
    settings: &'a Settings,
    device: Device,
    /// Runs the launches that were not picked, on the same memory.
    untimed: Option<Device>,
    phase: Vec<Pending>,
    /// Whether the phase has launches, and whether any was picked.
    picked: Option<bool>,
    launches: u64,
    played: Arc<Mutex<Played>>,
}

struct Pending {
    command: Command,
    /// The positions of earlier commands of the phase.
    after: Vec<usize>,
    /// Whether the host flushes after it.
    flush: bool,
}

impl<'a> Player<'a> {
    pub fn new(settings: &'a Settings, playback: &'a Playback) -> Result<Self, Error> {
        let device = Device::new(settings)?;
        let untimed = playback.launches.as_ref().map(|_| {
            device.sharing_memory(&Settings {
                mode: Mode::Functional,
                quiet: true,
                outputs: OutputSettings::default(),
                ..settings.clone()
            })
        });
        Ok(Self {
            playback,
            settings,
            untimed: untimed.transpose()?,
            device,
            phase: Vec::new(),
            picked: None,
            launches: 0,
            played: Arc::default(),
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn settings(&self) -> &Settings {
        self.settings
    }

    /// Ends the phase, and goes on with a new device on the same memory.
    pub fn next_process(&mut self) -> Result<(), Error> {
        self.end_phase();
        self.device = self.device.sharing_memory(self.settings)?;
        Ok(())
    }

    /// Adds a command to the phase, and returns its position there.
    pub fn add(&mut self, command: Command, after: &[usize]) -> usize {
        self.phase.push(Pending {
            command,
            after: after.to_vec(),
            flush: false,
        });
        self.phase.len() - 1
    }

    pub fn add_launch(&mut self, mut launch: Command, after: &[usize]) -> usize {
        let picked = self
            .playback
            .launches
            .as_ref()
            .is_none_or(|chosen| chosen.contains(self.launches));
        self.picked = self.picked.max(Some(picked));
        let number = self.launches;
        self.launches += 1;
        if let Some(group) = self.playback.recorded_group
            && self.playback.recorded_launch.is_none_or(|it| it == number)
        {
            launch = launch.recording(group);
        }
        if let Some(wanted) = self.playback.events.clone().filter(|_| picked) {
            let (played, judge) = (self.played.clone(), launch.attachments.on_report.take());
            launch = launch.keeping_events(wanted).reporting(move |report| {
                judge.into_iter().for_each(|judge| judge(report.clone()));
                played
                    .lock()
                    .reports
                    .push(LaunchReport { number, ..report });
            });
        }
        self.add(launch, after)
    }

    /// Has the later commands join the phase only when the earlier ones wait for them.
    pub fn flush(&mut self) {
        self.phase
            .last_mut()
            .into_iter()
            .for_each(|last| last.flush = true);
    }

    /// Runs the phase to its end.
    pub fn end_phase(&mut self) {
        let is_left_out = self.picked.take() == Some(false);
        let untimed = self.untimed.as_ref().filter(|_| is_left_out);
        if untimed.is_some() {
            let notes = self.phase.iter().filter_map(|it| it.command.as_untimed());
            notes.for_each(|note| _ = self.device.enqueue(note).wait());
        }
        let device = untimed.unwrap_or(&self.device);
        let mut events = Vec::<Event>::new();
        for Pending {
            command,
            after,
            flush,
        } in self.phase.drain(..)
        {
            events.push(
                device.enqueue(command.after(after.iter().map(|&position| &events[position]))),
            );
            if flush {
                device.flush();
            }
        }
        let failures = events.iter().filter(|event| event.wait().is_err()).count();
        self.played.lock().stopped |= failures > 0;
    }

    /// Whether the rest of the workload should be skipped.
    pub fn is_done(&self) -> bool {
        let past_last = self
            .playback
            .launches
            .as_ref()
            .is_some_and(|chosen| self.launches >= chosen.hull().end);
        self.played.lock().stopped |= crate::is_interrupted();
        self.phase.is_empty() && (past_last || self.played.lock().stopped)
    }

    /// Notes a text for the user, once.
    pub fn note(&self, text: &str) {
        add_new(&mut self.played.lock().notes, text);
    }

    /// Something that tells the user and the outputs of a problem, once, from any thread.
    pub fn reporter(&self) -> impl Fn(Problem) + Send + use<> {
        let (played, device) = (self.played.clone(), self.device.clone());
        let excuses_budgets = self.playback.excuses_budgets;
        move |problem| {
            let mut played = played.lock();
            let told = match problem.kind {
                ProblemKind::Budget if excuses_budgets => &mut played.excused,
                ProblemKind::Expect | ProblemKind::Budget => &mut played.mismatches,
                _ => &mut played.notes,
            };
            if add_new(told, &problem.message) {
                device.note_problem(&problem);
            }
        }
    }

    pub fn has_stopped(&self) -> bool {
        self.played.lock().stopped
    }

    pub fn finish(mut self) -> Result<Played, Error> {
        self.end_phase();
        let played = std::mem::take(&mut *self.played.lock());
        match &self.playback.launches {
            Some(chosen) if !played.stopped && chosen.hull().start >= self.launches => {
                let count = self.launches;
                Err(Error::Options(format!(
                    "--launches picks none of the workload's {count} launches, which are counted \
                     from 0"
                )))
            }
            _ => Ok(played),
        }
    }
}

fn add_new(texts: &mut Vec<String>, text: &str) -> bool {
    let is_new = !texts.iter().any(|other| other == text);
    texts.extend(is_new.then(|| text.into()));
    is_new
}
