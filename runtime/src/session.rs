//! A folder through which a supervising process and the devices in its children talk.
//!
//! Files outlast a child that crashes or leaves through `_exit`, and need no signal handler in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use crate::{Description, Error, Settings, outputs};

const FAULTED: &str = "faulted";
const LOST_OUTPUT: &str = "lost-output";
const INTERRUPTED: &str = "interrupted";

/// One run of a program, with every device in every process that it starts.
pub struct Session {
    folder: TempDir,
    settings: Settings,
    description: Description,
}

impl Session {
    /// Begins a run. Its devices must be made with [`Self::settings`].
    pub fn begin(settings: &Settings) -> Result<Self, Error> {
        let folder = TempDir::with_prefix("warploom-run-")
            .map_err(Error::system("make a temporary folder"))?;
        let (mut settings, description) = (settings.clone(), settings.description()?);
        outputs::create(&mut settings, &description)?;
        settings.session = Some(folder.path().into());
        Ok(Self {
            folder,
            settings,
            description,
        })
    }

    /// The settings that make a device part of this run.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Ends the launches that are running or have been enqueued, with [`Failure::Interrupted`].
    ///
    /// [`Failure::Interrupted`]: crate::Failure::Interrupted
    pub fn interrupt(&self) {
        let _ = fs::write(self.folder.path().join(INTERRUPTED), "\n");
    }

    /// Whether a kernel or an API call has gone wrong so far.
    pub fn has_faults(&self) -> bool {
        self.folder.path().join(FAULTED).exists()
    }

    /// Prints the summary. Fails if an output could not be written in full.
    pub fn conclude(self) -> Result<(), Error> {
        outputs::conclude(&self.settings, &self.description);
        match self.folder.path().join(LOST_OUTPUT).exists() {
            true => Err(Error::LostOutput),
            false => Ok(()),
        }
    }
}

/// A device's side of a [`Session`], if it has one.
#[derive(Clone)]
pub(crate) struct Membership(Option<PathBuf>);

impl Membership {
    pub fn new(settings: &Settings) -> Self {
        Self(settings.session.clone())
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        self.0.as_deref().map(|folder: &Path| folder.join(name))
    }

    pub fn note_fault(&self) {
        self.note(FAULTED);
    }

    pub fn note_lost_output(&self) {
        self.note(LOST_OUTPUT);
    }

    fn note(&self, name: &str) {
        if let Some(file) = self.file(name) {
            // The folder is gone only if the supervisor is, and then nobody asks.
            let _ = fs::write(file, "");
        }
    }

    pub fn last_interrupt(&self) -> Option<SystemTime> {
        fs::metadata(self.file(INTERRUPTED)?).ok()?.modified().ok()
    }
}
