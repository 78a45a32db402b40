//! Running a launch file.

mod arguments;
mod array;
mod budget;
mod buffer;
mod edit;
mod hints;
mod host_memory;
mod npy;
mod setup;
mod spec;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::{Spanned, Value};
use twox_hash::XxHash3_128;
use warploom_frontend::Object;

pub use self::hints::explain_toml;
use self::setup::{Ready, Setup};
use super::Player;
use crate::device::source_file::{SourceFile, SourceKind, read, refuse_utf16};
use crate::{Command, Description, Error, Mode};

/// Launches that overlap are all held at once.
const MOST_LAUNCHES: u64 = 1_000_000;

pub struct LaunchFile {
    path: PathBuf,
    text: String,
    spec: spec::File,
    /// What runs in place of its source.
    replacement: Option<PathBuf>,
}

impl LaunchFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        if SourceKind::of(path).is_some() {
            let problem = "this is a kernel; a launch file is TOML that names it as `source`, with \
                           sizes and arguments";
            return Err(Error::workload(path.display(), problem));
        }
        let bytes = fs::read(path).map_err(Error::system(format!("read {}", path.display())))?;
        refuse_utf16(path, &bytes)?;
        Self::parse(path, &String::from_utf8_lossy(&bytes))
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        // Text that was copied from a web page or a slide has spaces that do not break.
        let text = text.replace('\u{a0}', " ");
        let syntax = |error| explain_toml(path, &text, &error);
        let spec::Version { format } = toml::from_str(&text).map_err(syntax)?;
        if let Some(format) = format.filter(|format| *format.get_ref() != spec::FORMAT) {
            return Err(Error::workload(
                format_args!("{}:{}", path.display(), line_of(&text, &format.span())),
                format_args!("this Warploom reads format {}, not {format}", spec::FORMAT),
            ));
        }
        let mut file = Self {
            path: path.into(),
            spec: toml::from_str(&text).map_err(syntax)?,
            text,
            replacement: None,
        };
        file.adopt_top_launch()?;
        Ok(file)
    }

    fn adopt_top_launch(&mut self) -> Result<(), Error> {
        let spec = &mut self.spec;
        let at_top = spec.kernel.is_some()
            || spec.group_size.is_some()
            || spec.offset.is_some()
            || spec.shared_bytes.is_some()
            || spec.repeat.is_some()
            || spec.budget.is_some()
            || spec.arguments.is_some();
        match (spec.global_size.take(), spec.launch.is_empty()) {
            (None, false) if !at_top => Ok(()),
            (_, false) => Err(self.error(
                &(0..0),
                "with [[launch]] tables, each has its own kernel, sizes, arguments and budget",
            )),
            (None, true) => Err(self.error(&(0..0), "`global_size` is missing")),
            (Some(global_size), true) => {
                let span = global_size.span();
                let launch = spec::Launch {
                    source: None,
                    options: None,
                    kernel: spec.kernel.take(),
                    name: None,
                    global_size,
                    group_size: spec.group_size.take(),
                    offset: spec.offset.take(),
                    shared_bytes: spec.shared_bytes.take(),
                    repeat: spec.repeat,
                    after: None,
                    arguments: spec.arguments.take().unwrap_or_default(),
                    budget: spec.budget.take().unwrap_or_default(),
                };
                spec.launch.push(Spanned::new(span, launch));
                Ok(())
            }
        }
    }

    /// This file with a key changed.
    pub fn edited(&self, change: &str) -> Result<Self, Error> {
        let refuse = |problem| Error::workload(self.path.display(), problem);
        Self::parse(
            &self.path,
            &edit::apply(&self.text, change).map_err(refuse)?,
        )
    }

    pub fn main_source(&self) -> Option<&String> {
        let first = self.spec.launch.first()?.get_ref();
        Some(
            self.spec
                .source
                .as_ref()
                .or(first.source.as_ref())?
                .get_ref(),
        )
    }

    /// The other file may include this one's neighbours, as well as its own.
    pub fn replace_source(&mut self, path: &Path) -> Result<(), Error> {
        let whole = read(path).and_then(|_| std::path::absolute(path));
        let whole = whole.map_err(Error::system(format!("read {}", path.display())))?;
        let takes_options = SourceFile::new(whole.clone()).takes_options();
        let main = self.main_source().cloned();
        for launch in &mut self.spec.launch {
            let (span, launch) = (launch.span(), launch.get_mut());
            let own = launch.source.as_ref().or(self.spec.source.as_ref());
            if own.map(Spanned::get_ref) == main.as_ref() {
                if !takes_options {
                    launch.options = Some(String::new());
                }
                launch.source = Some(Spanned::new(
                    own.map_or(span, Spanned::span),
                    whole.display().to_string(),
                ));
            }
        }
        self.replacement = Some(whole);
        Ok(())
    }

    /// The file itself, and then those that it names.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = vec![self.path.clone()];
        files.extend(self.replacement.clone());
        let mut unseen = Vec::from_iter(toml::from_str(&self.text).ok().map(Value::Table));
        while let Some(value) = unseen.pop() {
            match value {
                Value::Array(values) => unseen.extend(values),
                Value::Table(table) => {
                    for (key, value) in table {
                        match (&*key, value) {
                            ("source" | "file" | "expect", Value::String(name)) => {
                                files.push(self.folder().join(name));
                            }
                            (_, value) => unseen.push(value),
                        }
                    }
                }
                _ => {}
            }
        }
        files
    }

    /// A launch's source and build options.
    fn program_of<'a>(
        &'a self,
        launch: &'a spec::Launch,
        span: &Range<usize>,
    ) -> Result<(&'a Spanned<String>, &'a str), Error> {
        let source = launch.source.as_ref().or(self.spec.source.as_ref());
        let source = source.ok_or_else(|| self.error(span, "`source` is missing"))?;
        let options = launch.options.as_ref().or(self.spec.options.as_ref());
        Ok((source, options.map_or("", String::as_str)))
    }

    fn source_file(&self, name: &str) -> SourceFile {
        let path = self.folder().join(name);
        let is_replacement = self.replacement.as_ref() == Some(&path);
        let mut file = SourceFile::new(path);
        file.other_folder = is_replacement.then(|| self.path.with_file_name("."));
        file
    }

    pub fn programs(&self, gpu: &Description) -> Result<Vec<Object>, Error> {
        let mut seen = BTreeSet::new();
        let mut programs = Vec::new();
        for launch in &self.spec.launch {
            let (source, options) = self.program_of(launch.get_ref(), &launch.span())?;
            if seen.insert((source.get_ref(), options)) {
                let file = self.source_file(source.get_ref());
                programs.push(file.compile(options, gpu)?.object);
            }
        }
        Ok(programs)
    }

    /// Covers the file, and every file that it names.
    pub fn fingerprint(&self) -> String {
        let files = self.files();
        let named = files.iter().skip(1).filter_map(|path| read(path).ok());
        let hashes = named
            .chain([self.text.clone().into_bytes()])
            .map(|bytes| XxHash3_128::oneshot(&bytes));
        format!(
            "{:032x}",
            XxHash3_128::oneshot(&hashes.flat_map(u128::to_le_bytes).collect::<Vec<_>>())
        )
    }

    pub fn play(&self, player: &mut Player) -> Result<(), Error> {
        let mut setup = Setup::new(self, player.device().clone());
        // Every mistake is found before anything runs.
        let mut launches = Vec::<Ready>::new();
        let mut rounds = 0;
        for (number, launch) in self.spec.launch.iter().enumerate() {
            let ready = setup.prepare(number, launch, &launches)?;
            rounds += u64::from(ready.repeat);
            if rounds > MOST_LAUNCHES {
                return Err(self.error(
                    &launch.span(),
                    format_args!("with `repeat`, a file has at most {MOST_LAUNCHES} launches"),
                ));
            }
            launches.push(ready);
        }
        setup.warnings.iter().for_each(|log| player.note(log));
        let unused = self
            .spec
            .buffers
            .iter()
            .find(|(name, _)| !setup.buffers.contains_key(&(None, (*name).clone())));
        if let Some((name, buffer)) = unused {
            return Err(self.error(
                &buffer.span(),
                format_args!("no launch uses the buffer `{name}`"),
            ));
        }

        if player.settings().mode == Mode::Functional
            && launches.iter().any(|it| !it.budget.is_empty())
        {
            player.note("functional mode has no counters, so no budget was checked");
        }
        if !run_all(player, &launches)? {
            player.note("not every launch ran, so no buffer was checked or saved");
            return Ok(());
        }
        for ((launch, name), (made, span)) in &setup.buffers {
            let range = launch.map(|number| &launches[number].range);
            if let Some(problem) = made.mismatch(&self.place(span), name, range) {
                player.reporter()(problem);
            }
            player
                .playback
                .save_to
                .iter()
                .try_for_each(|folder| made.save(folder))
                .map_err(|problem| self.error(span, problem))?;
        }
        Ok(())
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn error(&self, span: &Range<usize>, problem: impl Display) -> Error {
        Error::workload(self.place(span), problem)
    }

    pub fn place(&self, span: &Range<usize>) -> String {
        format!("{}:{}", self.path.display(), line_of(&self.text, span))
    }
}

fn line_of(text: &str, span: &Range<usize>) -> usize {
    1 + text
        .bytes()
        .take(span.start)
        .filter(|&byte| byte == b'\n')
        .count()
}

/// Runs the launches, and says whether all of them ended.
fn run_all(player: &mut Player, launches: &[Ready]) -> Result<bool, Error> {
    // The position of the last round of each launch in the phase.
    let mut positions = BTreeMap::<usize, usize>::new();
    for (number, launch) in launches.iter().enumerate() {
        let overlaps = launch.after.is_some()
            || launches
                .get(number + 1)
                .is_some_and(|next| next.after.is_some());
        for round in 0..launch.repeat {
            if launch.after.is_none() && (round == 0 || !overlaps) {
                player.end_phase();
                positions.clear();
            }
            if player.is_done() {
                return Ok(false);
            }
            let earlier = launch.after.iter().flatten().chain([&number]);
            let after: Vec<usize> = earlier
                .filter_map(|launch| positions.get(launch).copied())
                .collect();
            let mut command =
                Command::launch(&launch.kernel, launch.range, launch.arguments.clone())?;
            if !launch.budget.is_empty() {
                let (budget, device, tell) = (
                    launch.budget.clone(),
                    player.device().clone(),
                    player.reporter(),
                );
                command = command.reporting(move |report| {
                    budget
                        .breaches(&report, device.description())
                        .into_iter()
                        .for_each(tell);
                });
            }
            positions.insert(number, player.add_launch(command, &after));
        }
    }
    player.end_phase();
    Ok(!player.has_stopped())
}
