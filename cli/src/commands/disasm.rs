//! `warploom disasm`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use warploom_runtime::{compile_file, compiler};

use super::{Design, show};

/// Print the instructions that a kernel is lowered to
#[derive(clap::Args)]
pub struct Disasm {
    /// OpenCL C, or SPIR-V in a file that ends in .spv
    file: PathBuf,

    /// Print only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Build options, such as "-DTILE=16 -cl-std=CL3.0"
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    options: String,

    #[command(flatten)]
    design: Design,
}

impl Disasm {
    pub fn execute(self) -> Result<ExitCode> {
        let target = self.design.settings().description()?.target();
        let mut module = compiler::lower(&compile_file(&self.file, &self.options)?, &target)?;
        if let Some(name) = &self.kernel {
            let known: Vec<_> = module
                .kernels
                .iter()
                .map(|kernel| kernel.name.as_str())
                .collect();
            ensure!(
                known.contains(&name.as_str()),
                "there is no kernel `{name}`; the program has: {}",
                known.join(", ")
            );
            module.kernels.retain(|kernel| kernel.name == *name);
        }
        show(module)
    }
}
