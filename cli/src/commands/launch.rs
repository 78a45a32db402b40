//! `warploom launch`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use warploom_runtime::{
    CodeFlaw, Numbers, Playback, Session, Settings, Workload, check_overwrites,
};

use super::warn;
use crate::FAULTED;

/// Run a launch file or a capture, with no host program
#[derive(clap::Args)]
pub struct Launch {
    /// A launch file, or the folder of a capture
    #[arg(value_name = "FILE|DIR")]
    workload: PathBuf,

    /// Run this program in place of the launch file's `source`
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,

    /// Change a key of the launch file, such as arguments.n=512 or group_size=16x16
    #[arg(long, value_name = "KEY=VALUE")]
    edit: Vec<String>,

    /// Time the launches as if their code did not have a flaw.
    #[arg(long, hide = true)]
    without: Option<CodeFlaw>,

    /// Leave a broken budget to the statistics and the report, and do not fail for it.
    #[arg(long, hide = true)]
    excuse_budgets: bool,

    /// Simulate only these launches, such as 3 or 0,4-7; earlier ones run in functional mode
    #[arg(long, value_name = "LIST")]
    launches: Option<Numbers>,

    /// Where a launch file's `save` writes
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,

    /// Ignore a launch file's `save`
    #[arg(long)]
    no_save: bool,

    #[command(flatten)]
    settings: Settings,
}

impl Launch {
    pub fn execute(mut self) -> Result<ExitCode> {
        let mut workload = Workload::open(&self.workload)?.edited(&self.edit)?;
        self.settings.without = self.without;
        if let Some(source) = &self.source {
            workload.replace_source(source)?;
        }
        check_overwrites(self.settings.outputs.files(), &workload.files())?;
        let mut playback = Playback::default();
        playback.launches = self.launches;
        playback.excuses_budgets = self.excuse_budgets;
        playback.save_to = Some(self.out).filter(|_| !self.no_save);
        let session = Session::begin(&self.settings)?;
        let played = workload.play(session.settings(), &playback)?;
        let fails_check = self.settings.check && session.has_faults();
        session.conclude()?;
        played.mismatches.iter().chain(&played.notes).for_each(warn);
        let has_failed = played.stopped || fails_check || !played.mismatches.is_empty();
        Ok(ExitCode::from(if has_failed { FAULTED } else { 0 }))
    }
}
