//! `warploom gpus`.

use std::process::ExitCode;

use anyhow::Result;
use warploom_runtime::Description;

use super::{Design, show};

/// List the shipped GPUs, or print every key of one with the source of its value
#[derive(clap::Args)]
pub struct Gpus {
    /// A shipped name, or a TOML description
    #[arg(value_name = "NAME|FILE")]
    gpu: Option<String>,

    /// Change a key of the description
    #[arg(
        long = "set",
        value_name = "KEY=VALUE",
        value_delimiter = ',',
        requires = "gpu"
    )]
    overrides: Vec<String>,
}

impl Gpus {
    pub fn execute(self) -> Result<ExitCode> {
        if let Some(gpu) = self.gpu {
            let overrides = self.overrides;
            return show(
                Design { gpu, overrides }
                    .settings()
                    .description()?
                    .to_toml(),
            );
        }
        let width = Description::shipped().map(str::len).max().unwrap_or(0);
        let line = |name| {
            Ok(format!(
                "{name:width$}  {}\n",
                Description::load(name, &[])?.summary()
            ))
        };
        show(
            Description::shipped()
                .map(line)
                .collect::<Result<String>>()?,
        )
    }
}
