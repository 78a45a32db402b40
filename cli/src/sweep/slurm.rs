//! A sweep as a Slurm job array. Each task runs the same command on its share of the points.

use std::num::NonZeroUsize;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::Points;
use super::points::PART;

/// The command comes as arguments, so no shell ever parses it.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";

/// Submits the pending points and waits for them. `SBATCH_*` variables choose a partition or a
/// limit.
pub fn submit(points: &Points, most_tasks: NonZeroUsize) -> Result<()> {
    let tasks = points.pending_count().min(most_tasks.get());
    if tasks == 0 {
        return Ok(());
    }
    let script = points.folder.join(format!("{PART}task.sh"));
    let logs = points.folder.display().to_string();
    fs::write(&script, SCRIPT).with_context(|| format!("cannot write {}", script.display()))?;
    let mut sbatch = Command::new("sbatch");
    sbatch.args([
        "--wait",
        "--job-name=warploom-sweep",
        &format!("--array=0-{}", tasks - 1),
    ]);
    sbatch.arg(format!("--output={}/{PART}%a.log", logs.replace('%', "%%")));
    sbatch
        .arg(std::path::absolute(script)?)
        .arg(env::current_exe()?);
    sbatch
        .args(["sweep", &format!("--slurm-task-of={tasks}")])
        .args(env::args_os().skip(2));
    let status = sbatch
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .status()
        .context("cannot run sbatch")?;
    let left = points.pending_count();
    ensure!(
        left == 0,
        "sbatch ended with {status} and {left} runs left; see the logs in {logs}. The same command \
         resumes"
    );
    Ok(())
}

/// Runs one task's share.
pub fn work(points: &Points, tasks: NonZeroUsize) -> Result<()> {
    let number = |name| env::var(name).ok()?.parse::<usize>().ok();
    let task = number("SLURM_ARRAY_TASK_ID").context("this is not a task of a job array")?;
    points.run(
        |point| point % tasks == task,
        number("SLURM_CPUS_PER_TASK").unwrap_or(1),
        true,
    )
}
