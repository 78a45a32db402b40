//! A folder through which a supervising process and the devices in its children talk.
//!
//! Files outlast a child that crashes or leaves through `_exit`, and need no signal handler in it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use crate::{Description, Error, Settings, outputs};

const FAULTED: &str = "faulted";
const LOST_OUTPUT: &str = "lost-output";
const SUPERVISOR: &str = "supervisor";
const INTERRUPTED: &str = "interrupted";

/// One run of a program, with every device in every process that it starts.
pub struct Session {
    folder: TempDir,
    /// Locked for as long as this process lives, and dropped after the folder is gone.
    _sign_of_life: File,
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
        let sign_of_life = File::create(folder.path().join(SUPERVISOR))
            .and_then(|file| file.lock().map(|()| file));
        Ok(Self {
            _sign_of_life: sign_of_life.map_err(Error::system("lock a temporary file"))?,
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

    /// Whether the supervisor has asked to stop since a given time, or has been killed.
    pub fn is_interrupted(&self, since: SystemTime) -> bool {
        let open = |name| File::open(self.file(name)?).ok();
        let asked = open(INTERRUPTED).and_then(|file| file.metadata().ok()?.modified().ok());
        asked >= Some(since) || open(SUPERVISOR).is_some_and(|file| file.try_lock_shared().is_ok())
    }
}
