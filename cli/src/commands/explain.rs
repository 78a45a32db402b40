//! `warploom explain`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use warploom_runtime::traces::{self, ProblemKind, Report};
use warploom_runtime::{Workload, check_overwrites};

use super::{Batch, Design, show, warn};
use crate::explain::{Change, Experiment, Explanation, plan};
use crate::{FAULTED, batch};

/// Find out by experiment what holds each kernel back
#[derive(clap::Args)]
pub struct Explain {
    /// A launch file, or the folder of a capture
    #[arg(value_name = "FILE|DIR")]
    workload: PathBuf,

    /// Run this program in place of the launch file's `source`
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,

    /// Write a report with the gains drawn in it
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    /// Write every experiment's result for each kernel
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,

    #[command(flatten)]
    design: Design,

    #[command(flatten)]
    batch: Batch,
}

impl Explain {
    pub fn execute(self) -> Result<ExitCode> {
        let settings = self.batch.settings(&self.design);
        let gpu = settings.description()?;
        let mut workload = Workload::open(&self.workload)?;
        let (mut options, threads) = (self.batch.options(), self.batch.threads());
        options.push("--excuse-budgets".into());
        if let Some(source) = &self.source {
            workload.replace_source(source)?;
            options.push(OsString::from_iter([
                "--source=".as_ref(),
                source.as_os_str(),
            ]));
        }
        let mut inputs = workload.files();
        inputs.extend(settings.description_file());
        let mut outputs = self.csv.iter().chain(&self.report).map(PathBuf::as_path);
        check_overwrites(outputs.clone(), &inputs)?;
        outputs.try_for_each(traces::check_writable)?;

        let mut with_report = settings.clone();
        with_report.outputs.report.clone_from(&self.report);
        let base = match batch::launch(&self.workload, &options, with_report, threads)? {
            Ok(base) => base,
            Err(reason) => {
                warn(format_args!(
                    "there is nothing to explain, since the run fails: {reason}"
                ));
                return Ok(ExitCode::from(FAULTED));
            }
        };
        let problems = base.statistics.problems.iter();
        for broken in problems.filter(|it| it.kind == ProblemKind::Budget) {
            warn(&broken.message);
        }
        if !base.warning.is_empty() {
            warn(&base.warning);
        }

        let experiments = plan(&base.statistics, &gpu);
        let try_out = |experiment: &Experiment, threads| {
            let (mut settings, mut options) = (settings.clone(), options.clone());
            match &experiment.change {
                Change::Design(changes) => settings.overrides.extend_from_slice(changes),
                Change::Code(flaw) => options.push(OsString::from(format!("--without={flaw}"))),
            }
            let outcome = batch::launch(&self.workload, &options, settings, threads)?;
            Ok(Explanation::times(&base, &experiment.change, outcome))
        };
        let label = (!self.batch.quiet).then_some("explain");
        let times = batch::in_parallel(&experiments, threads, label, try_out)?;

        let explanation = Explanation::new(&base.statistics, &gpu, &experiments, &times);
        if let Some(path) = &self.csv {
            traces::write_output(path, &explanation.to_csv()?)?;
        }
        if let Some(path) = &self.report {
            Report::add_data(path, "experiments", &serde_json::to_value(&explanation)?)?;
        }
        match self.batch.quiet {
            true => Ok(ExitCode::SUCCESS),
            false => show(explanation),
        }
    }
}
