//! Launches that run without a host program: launch files and captures.

mod capture;
mod launch_file;
mod player;

use std::path::{Path, PathBuf};

use warploom_frontend::Object;
use warploom_sim::EventFilter;

use self::capture::Capture;
use self::launch_file::LaunchFile;
pub use self::launch_file::explain_toml;
use self::player::Player;
use crate::{Description, Error, LaunchReport, NdRange, Numbers, Session, Settings};

/// A launch file or a capture.
pub struct Workload(Kind);

enum Kind {
    LaunchFile(Box<LaunchFile>),
    Capture(Capture),
}

/// How to run a [`Workload`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Playback {
    /// The launches to simulate, counted from zero; all if absent. Earlier ones run in functional
    /// mode and leave no output.
    pub launches: Option<Numbers>,
    /// Where a launch file's `save` writes. If absent, nothing is saved.
    pub save_to: Option<PathBuf>,
    /// Whether a broken budget is only in the outputs, and no mismatch.
    #[doc(hidden)]
    pub excuses_budgets: bool,
    /// If present, each launch's report is kept, with these events.
    #[doc(hidden)]
    pub events: Option<EventFilter>,
    /// The work-group whose history those reports have.
    #[doc(hidden)]
    pub recorded_group: Option<u64>,
    /// The only launch to record; all if absent.
    #[doc(hidden)]
    pub recorded_launch: Option<u64>,
}

/// What running a [`Workload`] gave.
#[derive(Default)]
#[non_exhaustive]
pub struct Played {
    /// The reports of the launches, if `Playback::events` asked for them.
    pub reports: Vec<LaunchReport>,
    /// Whether a launch hung or was stopped.
    pub stopped: bool,
    /// Each buffer that does not hold what the launch file expects, and each budget that is broken.
    pub mismatches: Vec<String>,
    /// Anything else that the user should know.
    pub notes: Vec<String>,
    /// The broken budgets that are no mismatches.
    excused: Vec<String>,
}

impl Workload {
    /// Reads a launch file, or the capture in a folder.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self(match path.is_dir() {
            true => Kind::Capture(Capture::open(path)?),
            false => Kind::LaunchFile(Box::new(LaunchFile::open(path)?)),
        }))
    }

    /// A launch file at `path`, as if it had this text.
    #[doc(hidden)]
    pub fn from_text(path: &Path, text: &str) -> Result<Self, Error> {
        Ok(Self(Kind::LaunchFile(Box::new(LaunchFile::parse(
            path, text,
        )?))))
    }

    /// The file of a launch file's `source`: the one at its top, or else its first launch's.
    #[doc(hidden)]
    pub fn source(&self) -> Option<PathBuf> {
        match &self.0 {
            Kind::LaunchFile(file) => Some(file.folder().join(file.main_source()?)),
            Kind::Capture(_) => None,
        }
    }

    /// Runs the program in another file, in place of a launch file's `source`.
    pub fn replace_source(&mut self, source: &Path) -> Result<(), Error> {
        match &mut self.0 {
            Kind::LaunchFile(file) => file.replace_source(source),
            Kind::Capture(_) => Err(Error::Options(
                "--source needs a launch file, not a capture".into(),
            )),
        }
    }

    /// A launch file with some keys changed, each as `KEY=VALUE`.
    #[doc(hidden)]
    pub fn edited(self, changes: &[String]) -> Result<Self, Error> {
        changes
            .iter()
            .try_fold(self, |workload, change| match workload.0 {
                Kind::LaunchFile(file) => {
                    Ok(Self(Kind::LaunchFile(Box::new(file.edited(change)?))))
                }
                Kind::Capture(_) => Err(Error::Options(format!(
                    "`{change}` needs a launch file, not a capture"
                ))),
            })
    }

    /// A text that changes when the workload's files do.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> String {
        match &self.0 {
            Kind::LaunchFile(file) => file.fingerprint(),
            Kind::Capture(capture) => capture.fingerprint(),
        }
    }

    /// The files that it reads.
    #[doc(hidden)]
    pub fn files(&self) -> Vec<PathBuf> {
        match &self.0 {
            Kind::LaunchFile(file) => file.files(),
            Kind::Capture(capture) => capture.files(),
        }
    }

    /// Its programs, each once.
    #[doc(hidden)]
    pub fn programs(&self, gpu: &Description) -> Result<Vec<Object>, Error> {
        match &self.0 {
            Kind::LaunchFile(file) => file.programs(gpu),
            Kind::Capture(capture) => capture.programs(),
        }
    }

    /// Runs it on a new device; a capture of several processes, on one for each.
    pub fn play(&self, settings: &Settings, playback: &Playback) -> Result<Played, Error> {
        // Without a session, each device would replace the outputs of the one before.
        let needs_session = settings.session.is_none()
            && matches!(&self.0, Kind::Capture(capture) if capture.has_several_processes());
        let session = needs_session
            .then(|| Session::begin(settings))
            .transpose()?;
        let settings = session.as_ref().map_or(settings, Session::settings);
        let mut player = Player::new(settings, playback)?;
        match &self.0 {
            Kind::LaunchFile(file) => file.play(&mut player)?,
            Kind::Capture(capture) => capture.play(&mut player)?,
        }
        let played = player.finish()?;
        if let Some(session) = &session {
            session.create_outputs()?;
        }
        Ok(played)
    }
}

/// A range from sizes that have one entry for each axis. The offset may be left empty.
fn range_of(
    global_size: &[u32],
    group_size: &[u32],
    offset: &[u32],
) -> Result<NdRange, &'static str> {
    let axes = global_size.len();
    if !(1..=3).contains(&axes) {
        return Err("`global_size` has one to three axes");
    } else if group_size.len() != axes || !(offset.is_empty() || offset.len() == axes) {
        return Err("`group_size` and `offset` need as many axes as `global_size`");
    }
    let padded = |sizes: &[u32], unused| {
        std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(unused))
    };
    Ok(NdRange {
        dimensions: axes as u32,
        offset: padded(offset, 0),
        global_size: padded(global_size, 1),
        group_size: padded(group_size, 1),
    })
}
