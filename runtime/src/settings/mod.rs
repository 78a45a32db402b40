//! What a user chooses: each setting is a field, a command-line option and a variable.

mod code_flaw;
mod numbers;
mod outputs;

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{self, Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::error::ContextKind;
use clap::{Args, FromArgMatches, ValueEnum};

pub use self::code_flaw::CodeFlaw;
pub use self::numbers::Numbers;
pub use self::outputs::{OutputSettings, TraceDetail};
use crate::{Description, Error};

const DEFAULT_GPU: &str = "h100";

/// How a [`Device`](crate::Device) is set up.
#[derive(Clone, Debug, Args)]
#[non_exhaustive]
pub struct Settings {
    /// The GPU to simulate: a shipped name, or a TOML description
    #[arg(long, env = "WARPLOOM_GPU", value_name = "NAME|FILE", default_value = DEFAULT_GPU)]
    pub gpu: String,

    /// Change a key of the description; repeat it, or put commas between several
    #[arg(
        long = "set",
        env = "WARPLOOM_SET",
        value_name = "KEY=VALUE",
        value_delimiter = ','
    )]
    pub overrides: Vec<String>,

    /// What to simulate
    #[arg(long, env = "WARPLOOM_MODE", value_enum, default_value_t)]
    pub mode: Mode,

    /// What the L2 holds when a launch starts
    #[arg(long, env = "WARPLOOM_CACHES", value_enum, default_value_t)]
    pub caches: Caches,

    /// Host threads to simulate with; results do not depend on it [default: all cores]
    #[arg(long, env = "WARPLOOM_THREADS", value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Stop a launch with an error once it has taken this many cycles
    #[arg(long, env = "WARPLOOM_MAX_CYCLES", value_name = "N")]
    pub max_cycles: Option<NonZeroU64>,

    /// Look for races, uninitialised reads and API misuse too, and exit non-zero on any fault
    #[arg(long, env = "WARPLOOM_CHECK", value_parser = BoolishValueParser::new())]
    pub check: bool,

    /// Show faults only: no progress bar and no summary
    #[arg(long, env = "WARPLOOM_QUIET", value_parser = BoolishValueParser::new())]
    pub quiet: bool,

    /// The files to write.
    #[command(flatten)]
    pub outputs: OutputSettings,

    /// Whether programs are built for stepping. Their launches then print nothing.
    #[arg(skip)]
    #[doc(hidden)]
    pub stepping: bool,

    /// A flaw that the timing model is not to see.
    #[arg(skip)]
    #[doc(hidden)]
    pub without: Option<CodeFlaw>,

    /// The folder of the [`Session`](crate::Session) that the device is part of.
    #[arg(long, env = "WARPLOOM_SESSION", hide = true)]
    pub(crate) session: Option<PathBuf>,
}

/// How much of a GPU is simulated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Mode {
    /// Every cycle
    #[default]
    Timing,
    /// Only what kernels compute, which is many times faster
    Functional,
    /// All that kernels compute, and enough cycles to estimate their time
    Sampled,
}

/// What a launch finds in the caches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Caches {
    /// What earlier copies and launches left, as on a GPU
    #[default]
    Warm,
    /// Nothing, unless another launch is running
    Cold,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            gpu: DEFAULT_GPU.into(),
            overrides: Vec::new(),
            mode: Mode::default(),
            caches: Caches::default(),
            threads: None,
            max_cycles: None,
            check: false,
            quiet: false,
            outputs: OutputSettings::default(),
            stepping: false,
            without: None,
            session: None,
        }
    }
}

impl Settings {
    /// The defaults, changed by whichever `WARPLOOM_*` variables are set.
    pub fn from_env() -> Result<Self, Error> {
        let mut parser = Self::augment_args(clap::Command::new("warploom"));
        let matches = parser.try_get_matches_from_mut(["warploom"]);
        let settings = matches.and_then(|matches| Self::from_arg_matches(&matches));
        settings.map_err(|error| {
            // clap names the option, but the user has typed the variable.
            let culprit = error.get(ContextKind::InvalidArg).map(ToString::to_string);
            let option = parser
                .get_arguments()
                .find(|option| Some(option.to_string()) == culprit);
            let variable = option.and_then(clap::Arg::get_env).unwrap_or_default();
            let message = error.to_string();
            let cause = message.split("\n\n").next().unwrap_or_default();
            Error::Variable {
                name: variable.display().to_string(),
                cause: cause.trim_start_matches("error: ").into(),
            }
        })
    }

    /// The variables that give another process these settings, whatever its working directory.
    /// Those without a value must be unset.
    #[doc(hidden)]
    pub fn to_env(&self) -> Vec<(&'static str, Option<OsString>)> {
        let anchored = |file: &Path| {
            path::absolute(file)
                .unwrap_or_else(|_| file.into())
                .into_os_string()
        };
        let file = Path::new(&self.gpu);
        let gpu = if file.is_file() {
            anchored(file)
        } else {
            file.into()
        };
        let overrides = (!self.overrides.is_empty()).then(|| self.overrides.join(",").into());
        let own = [
            ("WARPLOOM_GPU", Some(gpu)),
            ("WARPLOOM_SET", overrides),
            ("WARPLOOM_MODE", name_of(&self.mode)),
            ("WARPLOOM_CACHES", name_of(&self.caches)),
            (
                "WARPLOOM_THREADS",
                self.threads.map(|threads| threads.to_string().into()),
            ),
            (
                "WARPLOOM_MAX_CYCLES",
                self.max_cycles.map(|cycles| cycles.to_string().into()),
            ),
            ("WARPLOOM_CHECK", self.check.then(|| "1".into())),
            ("WARPLOOM_QUIET", self.quiet.then(|| "1".into())),
            ("WARPLOOM_SESSION", self.session.as_deref().map(anchored)),
        ];
        own.into_iter().chain(self.outputs.to_env()).collect()
    }

    /// Loads the hardware description, with the overrides applied.
    pub fn description(&self) -> Result<Description, Error> {
        let mut overrides: Vec<String> = Vec::new();
        for piece in &self.overrides {
            match overrides.last_mut() {
                // The comma was part of a value, such as an instruction's cost.
                Some(last) if !piece.contains('=') => *last = format!("{last},{piece}"),
                _ => overrides.push(piece.clone()),
            }
        }
        Ok(Description::load(&self.gpu, &overrides)?)
    }

    /// The file that `gpu` names, unless it names a shipped description.
    #[doc(hidden)]
    pub fn description_file(&self) -> Option<PathBuf> {
        let is_shipped = Description::shipped().any(|name| name.eq_ignore_ascii_case(&self.gpu));
        (!is_shipped).then(|| self.gpu.clone().into())
    }

    pub(crate) fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().ok();
        self.threads.or_else(cores).map_or(1, NonZeroUsize::get)
    }
}

fn name_of(choice: &impl ValueEnum) -> Option<OsString> {
    Some(choice.to_possible_value()?.get_name().into())
}
