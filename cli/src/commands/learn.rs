//! `warploom learn`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use warploom_runtime::{Session, Settings};

use super::show;
use crate::lessons::Lesson;

/// Learn how a GPU works, from kernels that run on a tiny one
#[derive(clap::Args)]
pub struct Learn {
    /// A lesson's name or number, or a folder that --copy made; without one, list the lessons
    lesson: Option<String>,

    /// Copy the lesson's files to a new folder, for editing
    #[arg(long, value_name = "DIR", requires = "lesson")]
    copy: Option<PathBuf>,

    /// The GPU to run it on
    #[arg(long, value_name = "NAME|FILE", default_value = "tiny")]
    gpu: String,

    /// Change a key of the description
    #[arg(long = "set", value_name = "KEY=VALUE", value_delimiter = ',')]
    overrides: Vec<String>,

    /// Write both runs' counters as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,

    /// Write both runs as a trace for Perfetto
    #[arg(long, value_name = "FILE.pftrace")]
    trace: Option<PathBuf>,

    /// Write both runs as a report
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl Learn {
    pub fn execute(self) -> Result<ExitCode> {
        let Some(name) = self.lesson else {
            return show(Lesson::catalogue()?);
        };
        let lesson = Lesson::find(&name)?;
        if let Some(folder) = self.copy {
            lesson.copy_to(&folder)?;
            return show(format_args!(
                "Edit kernel.cl and launch.toml in {0}, then run: warploom learn {0}\n",
                folder.join("").display()
            ));
        }
        let mut settings = Settings::default();
        settings.gpu = self.gpu;
        settings.overrides = self.overrides;
        settings.quiet = true;
        let outputs = &mut settings.outputs;
        outputs.stats = self.stats;
        outputs.trace = self.trace;
        outputs.report = self.report;
        let session = Session::begin(&settings)?;
        let text = lesson.teach(session.settings())?;
        session.conclude()?;
        show(text)
    }
}
