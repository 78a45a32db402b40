//! `warploom diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use warploom_runtime::traces::{self, Statistics};

/// Say what changed between two runs
#[derive(clap::Args)]
pub struct Diff {
    /// The --stats file of the first run
    #[arg(value_name = "A.json")]
    before: PathBuf,

    /// That of the second
    #[arg(value_name = "B.json")]
    after: PathBuf,
}

impl Diff {
    pub fn execute(self) -> Result<ExitCode> {
        super::show(traces::diff(
            &Statistics::read(&self.before)?,
            &Statistics::read(&self.after)?,
        ))
    }
}
