//! `warploom manual`, for packaging.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

/// Write the man pages and the shell completions to a folder
#[derive(clap::Args)]
pub struct Manual {
    folder: PathBuf,
}

impl Manual {
    pub fn execute(self) -> Result<ExitCode> {
        let write = || {
            fs::create_dir_all(&self.folder)?;
            for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
                clap_complete::generate_to(
                    shell,
                    &mut crate::Command::command(),
                    "warploom",
                    &self.folder,
                )?;
            }
            clap_mangen::generate_to(crate::Command::command(), &self.folder)
        };
        write().with_context(|| format!("cannot write to {}", self.folder.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}
