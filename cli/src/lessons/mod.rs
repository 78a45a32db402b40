//! Lessons: a question, a kernel that runs before and after one change, and pictures of both runs.

mod accesses;
mod mapping;
mod pipe;
mod run;
mod timeline;

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use console::style;
use serde::Deserialize;
use tempfile::TempDir;
use warploom_runtime::Settings;

use self::run::Run;

const WIDTH: usize = 100;

/// The files of a lesson.
const FILES: [&str; 3] = ["lesson.toml", "kernel.cl", "launch.toml"];

macro_rules! built_in {
    ($($name:literal),+) => {
        [$(($name, [
            include_str!(concat!("../../lessons/", $name, "/lesson.toml")),
            include_str!(concat!("../../lessons/", $name, "/kernel.cl")),
            include_str!(concat!("../../lessons/", $name, "/launch.toml")),
        ])),+]
    };
}

const LESSONS: [(&str, [&str; 3]); 8] = built_in!(
    "mapping",
    "occupancy",
    "divergence",
    "coalescing",
    "banks",
    "barriers",
    "atomics",
    "pipes"
);

/// The contents of `lesson.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    #[serde(rename = "format")]
    _format: u32,
    title: String,
    question: String,
    /// The change: a text of the kernel or of the launch file, and what replaces it.
    before: String,
    after: String,
    pictures: Vec<Picture>,
    answer: String,
    exercise: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Picture {
    Mapping,
    Warps,
    Lanes,
    Banks,
    Sectors,
    Pipe,
}

pub struct Lesson {
    /// Its name, if it is built in.
    name: Option<&'static str>,
    script: Script,
    texts: [String; 3],
}

impl Lesson {
    pub fn catalogue() -> Result<String> {
        let mut text = String::new();
        for (number, (name, _)) in (1..).zip(LESSONS) {
            writeln!(
                text,
                "{number}  {name:12}{}",
                Self::find(name)?.script.title
            )?;
        }
        Ok(text + "\nStart with: warploom learn mapping\n")
    }

    /// A built-in lesson by name or number, or else the one in a folder.
    pub fn find(wanted: &str) -> Result<Self> {
        let built_in = (1..)
            .zip(LESSONS)
            .find(|(number, (name, _))| wanted == *name || wanted.parse() == Ok(*number));
        let (name, texts) = match built_in {
            Some((_, (name, texts))) => (Some(name), texts.map(String::from)),
            None if Path::new(wanted).is_dir() => {
                let read = |file| {
                    let path = Path::new(wanted).join(file);
                    fs::read(&path)
                        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
                        .with_context(|| format!("cannot read {}", path.display()))
                };
                (None, [read(FILES[0])?, read(FILES[1])?, read(FILES[2])?])
            }
            None => bail!(
                "there is no lesson `{wanted}`; there are: {}",
                LESSONS.map(|(name, _)| name).join(", ")
            ),
        };
        let texts = texts.map(|text| text.replace("\r\n", "\n"));
        let keys: toml::Table = toml::from_str(&texts[0]).context(FILES[0])?;
        if let Some(format) = keys.get("format").and_then(toml::Value::as_integer) {
            ensure!(
                format == 1,
                "{}: this Warploom reads format 1, not {format}",
                FILES[0]
            );
        }
        let script = toml::from_str(&texts[0]).context(FILES[0])?;
        Ok(Self {
            name,
            script,
            texts,
        })
    }

    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        let taken = FILES
            .iter()
            .map(|file| folder.join(file))
            .find(|path| path.exists());
        taken.map_or(Ok(()), |path| {
            bail!("{} exists already; choose another folder", path.display())
        })?;
        write_files(folder, &self.texts)
            .with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// Runs the lesson, and returns what it says.
    pub fn teach(&self, settings: &Settings) -> Result<String> {
        let script = &self.script;
        let changed = self
            .texts
            .each_ref()
            .map(|text| text.replacen(&script.before, &script.after, 1));
        // A student may have made the change already.
        let has_change = changed[1..] != self.texts[1..];
        let mut runs = vec![run_files(&self.texts, settings)?];
        runs.extend(
            has_change
                .then(|| run_files(&changed, settings))
                .transpose()?,
        );

        let heading = |text: &str| format!("\n{}\n", style(text).bold());
        let paragraph = |text: &str| {
            textwrap::fill(
                &text.split_whitespace().collect::<Vec<_>>().join(" "),
                WIDTH,
            ) + "\n"
        };
        let mut text = format!(
            "{}\n\n{}\n",
            style(&script.title).bold(),
            paragraph(&script.question)
        );
        text += &textwrap::indent(self.texts[1].trim(), "    ");
        text += &format!(
            "\n{}",
            heading(&format!(
                "{}: {}",
                if has_change { "Before" } else { "Your run" },
                runs[0].headline()
            ))
        );
        text += &self.draw(&runs[0], &runs);
        if let Some(after) = runs.get(1) {
            text += &heading("The change");
            text += &style(textwrap::indent(
                &textwrap::dedent(&format!("{}\n", script.before)),
                "  - ",
            ))
            .red()
            .to_string();
            text += &style(textwrap::indent(
                &textwrap::dedent(&format!("{}\n", script.after)),
                "  + ",
            ))
            .green()
            .to_string();
            let speed_up = runs[0].cycles() as f64 / after.cycles() as f64;
            text += &heading(&format!(
                "After: {}, {speed_up:.2} times as fast",
                after.headline()
            ));
            text += &self.draw(after, &runs);
        }
        // The answer speaks of the lesson's own kernel and GPU.
        if let Some(name) = self
            .name
            .filter(|_| settings.gpu == "tiny" && settings.overrides.is_empty())
        {
            text += &(heading("Why") + &paragraph(&script.answer));
            text += &(heading("Exercise") + &paragraph(&script.exercise));
            writeln!(
                text,
                "\n  warploom learn {name} --copy my-{name}    then edit, and run    warploom \
                 learn my-{name}"
            )?;
        }
        Ok(text)
    }

    fn draw(&self, run: &Run, all: &[Run]) -> String {
        // Both runs have the same scale, so that they can be compared by eye.
        let scale = timeline::Scale::fitting(all.iter().map(Run::cycles).max().unwrap_or(0));
        let pictures = self.script.pictures.iter().map(|picture| match picture {
            Picture::Mapping => mapping::draw(run),
            Picture::Warps => timeline::warps(run, scale),
            Picture::Lanes => timeline::lanes(run, scale),
            Picture::Banks => accesses::banks(run),
            Picture::Sectors => accesses::sectors(run),
            Picture::Pipe => pipe::draw(run, scale),
        });
        pictures.collect::<Vec<_>>().join("\n")
    }
}

fn write_files(folder: &Path, texts: &[String; 3]) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    FILES
        .iter()
        .zip(texts)
        .try_for_each(|(file, text)| fs::write(folder.join(file), text))
}

fn run_files(texts: &[String; 3], settings: &Settings) -> Result<Run> {
    let folder = TempDir::with_prefix("lesson-")?;
    write_files(folder.path(), texts)?;
    let in_own_terms = |error: anyhow::Error| {
        anyhow!(format!("{error:#}").replace(&folder.path().join("").display().to_string(), ""))
    };
    Run::new(&folder.path().join(FILES[2]), settings).map_err(in_own_terms)
}
