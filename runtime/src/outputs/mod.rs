//! What a run leaves for people to read.

use std::io::{self, Write};

use crate::command::Transfer;
use crate::{Description, Error, LaunchReport, Settings, Times};

/// Receives a device's commands on its thread, each before the host can learn that it has finished.
pub struct Outputs;

impl Outputs {
    pub fn open(_settings: &Settings, _description: &Description) -> Result<Self, Error> {
        Ok(Self)
    }

    pub fn launch_finished(&mut self, report: &LaunchReport) {
        let (name, mut stderr) = (&report.kernel.code().name, io::stderr().lock());
        for fault in &report.faults {
            let _ = writeln!(
                stderr,
                "warploom: {name}: {}",
                fault.describe(report.kernel.module())
            );
        }
        if let Some(failure) = &report.failure {
            let _ = writeln!(stderr, "warploom: {name}: {failure}");
        }
    }

    pub fn transfer_finished(&mut self, _transfer: &Transfer, _times: Times) {}
}

/// Runs in the supervising process, after the program has ended.
pub fn conclude(_settings: &Settings) -> Result<(), Error> {
    Ok(())
}
