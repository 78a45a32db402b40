//! `warploom doctor`.

use std::env;
use std::process::{self, ExitCode};

use anyhow::{Result, ensure};
use warploom_runtime::{Argument, Command, Device, NdRange, Settings, compiler};

use crate::{FAULTED, driver};

const LOADER: &str = "libOpenCL.so.1";

/// Check what Warploom needs, and say how to mend what is missing
#[derive(clap::Args)]
pub struct Doctor;

impl Doctor {
    pub fn execute(self) -> Result<ExitCode> {
        let mut healthy = true;
        for (name, outcome) in [
            ("clang", clang()),
            ("OpenCL loader", loader()),
            ("driver", driver_folder()),
        ] {
            healthy &= outcome.is_ok();
            let (verdict, state) = match outcome {
                Ok(state) => ("ok", state),
                Err(error) => ("problem", format!("{error:#}").replace('\n', "\n         ")),
            };
            super::show(format_args!("{verdict:8} {name}: {state}\n"))?;
        }
        Ok(ExitCode::from(if healthy { 0 } else { FAULTED }))
    }
}

/// Compiles a kernel and runs it.
fn clang() -> Result<String> {
    let path = compiler::find_clang()?;
    let device = Device::new(&Settings::default())?;
    let source =
        "kernel void count(global uchar *out) { out[get_global_id(0)] = get_global_id(0); }";
    let kernel = device.build("doctor.cl", source, "")?.kernel("count")?;
    let out = device.buffer(4)?;
    let launch = Command::launch(
        &kernel,
        NdRange::linear(4, 4),
        vec![Argument::Buffer(out.clone())],
    )?;
    device.enqueue(launch).wait()?;
    ensure!(
        out.to_vec() == [0, 1, 2, 3],
        "a kernel that {} compiled gives wrong results",
        path.display()
    );
    Ok(format!("{} compiles a kernel that runs", path.display()))
}

/// The dynamic linker looks for a preloaded library as it would for a program's, and complains if
/// there is none.
fn loader() -> Result<String> {
    let probe = process::Command::new(env::current_exe()?)
        .arg("--version")
        .env("LD_PRELOAD", LOADER)
        .output()?;
    ensure!(
        probe.stderr.is_empty(),
        "{LOADER} was not found. Programs under `warploom run` need it; the other commands do not.\n\
         Install it with `sudo apt install ocl-icd-libopencl1`, or your system's ocl-icd package."
    );
    Ok(format!("{LOADER} is installed"))
}

fn driver_folder() -> Result<String> {
    Ok(format!(
        "programs find it with OCL_ICD_VENDORS={}",
        driver::install()?.display()
    ))
}
