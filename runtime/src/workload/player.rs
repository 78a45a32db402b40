//! Running a workload's commands, a *scene* at a time. Commands of one scene can overlap, and a
//! scene starts when the one before has ended.

use std::sync::{Arc, Mutex};

use super::{Playback, Played};
use crate::sync::lock;
use crate::{Command, Device, Error, Event, Settings};

pub struct Player<'a> {
    pub playback: &'a Playback,
    settings: &'a Settings,
    device: Device,
    /// Runs the launches that were not picked, on the same memory.
    untimed: Option<Device>,
    scene: Vec<Cue>,
    /// Whether the scene has launches, and whether any was picked.
    picked: Option<bool>,
    launches: u64,
    played: Arc<Mutex<Played>>,
}

struct Cue {
    command: Command,
    /// Earlier cues of the scene.
    after: Vec<usize>,
    /// Whether the host flushes after it.
    flush: bool,
}

impl<'a> Player<'a> {
    pub fn new(settings: &'a Settings, playback: &'a Playback) -> Result<Self, Error> {
        let device = Device::new(settings)?;
        Ok(Self {
            playback,
            settings,
            untimed: playback
                .launches
                .as_ref()
                .map(|_| device.untimed_twin(settings))
                .transpose()?,
            device,
            scene: Vec::new(),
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

    /// Ends the scene, and goes on with a new device on the same memory.
    pub fn next_process(&mut self) -> Result<(), Error> {
        self.end_scene();
        self.device = self.device.twin(self.settings)?;
        Ok(())
    }

    /// Adds a command to the scene, and returns its cue.
    pub fn cue(&mut self, command: Command, after: &[usize]) -> usize {
        self.scene.push(Cue {
            command,
            after: after.to_vec(),
            flush: false,
        });
        self.scene.len() - 1
    }

    pub fn cue_launch(&mut self, mut launch: Command, after: &[usize]) -> usize {
        let picked = self
            .playback
            .launches
            .as_ref()
            .is_none_or(|chosen| chosen.contains(self.launches));
        self.picked = self.picked.max(Some(picked));
        self.launches += 1;
        if let Some(watch) = self.playback.watch.clone().filter(|_| picked) {
            let played = self.played.clone();
            launch = launch
                .watching(watch)
                .reporting(move |report| lock(&played).reports.push(report));
        }
        self.cue(launch, after)
    }

    /// Has the later cues join the scene only when the earlier ones wait for them.
    pub fn flush(&mut self) {
        self.scene
            .last_mut()
            .into_iter()
            .for_each(|cue| cue.flush = true);
    }

    /// Runs the scene to its end.
    pub fn end_scene(&mut self) {
        let device = match self.picked.take() {
            Some(false) => self.untimed.as_ref().unwrap_or(&self.device),
            _ => &self.device,
        };
        let mut events = Vec::<Event>::new();
        for Cue {
            command,
            after,
            flush,
        } in self.scene.drain(..)
        {
            events.push(device.enqueue(command.after(after.iter().map(|&cue| &events[cue]))));
            if flush {
                device.flush();
            }
        }
        let failures = events.iter().filter(|event| event.wait().is_err()).count();
        lock(&self.played).stopped |= failures > 0;
    }

    /// Whether the rest of the workload should be skipped.
    pub fn is_done(&self) -> bool {
        let past_last = self
            .playback
            .launches
            .as_ref()
            .is_some_and(|chosen| self.launches >= chosen.hull().end);
        self.scene.is_empty() && (past_last || lock(&self.played).stopped)
    }

    pub fn note(&self, text: &str) {
        self.noter()(text);
    }

    /// Something that notes a text for the user, once, from any thread.
    pub fn noter(&self) -> impl Fn(&str) + Send + use<> {
        let played = self.played.clone();
        move |text| {
            let notes = &mut lock(&played).notes;
            if !notes.iter().any(|note| note == text) {
                notes.push(text.into());
            }
        }
    }

    pub fn mismatch(&self, text: String) {
        lock(&self.played).mismatches.push(text);
    }

    pub fn has_stopped(&self) -> bool {
        lock(&self.played).stopped
    }

    pub fn finish(mut self) -> Result<Played, Error> {
        self.end_scene();
        let played = std::mem::take(&mut *lock(&self.played));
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
