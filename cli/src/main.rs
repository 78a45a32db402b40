//! The `warploom` command.

#![allow(clippy::print_stderr, clippy::print_stdout)]

mod commands;
mod driver;

use std::process::ExitCode;

use clap::Parser;

/// The status when `--check` has found a fault.
const FAULTED: u8 = 1;

/// The status for a failure of Warploom's own, which is also clap's for a wrong command line.
const FAILED: u8 = 2;

/// A cycle-level GPU simulator that runs unchanged OpenCL and SYCL programs
#[derive(Parser)]
#[command(name = "warploom", version)]
enum Command {
    Run(commands::run::Run),
    Launch(commands::launch::Launch),
    Disasm(commands::disasm::Disasm),
    Gpus(commands::gpus::Gpus),
    Diff(commands::diff::Diff),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(command) => command.execute(),
        Command::Launch(command) => command.execute(),
        Command::Disasm(command) => command.execute(),
        Command::Gpus(command) => command.execute(),
        Command::Diff(command) => command.execute(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("warploom: {error:#}");
        ExitCode::from(FAILED)
    })
}
