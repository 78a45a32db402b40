//! What each device notes for the summary, which the supervising process prints at the end.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use warploom_traces::{Counted, LaunchStats, Summary};

/// One line of a journal.
#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    kernel: Cow<'a, str>,
    counted: Counted,
    /// Present if no launch of the kernel has been as long.
    stats: Option<Cow<'a, LaunchStats>>,
}

pub(super) struct Journal {
    file: File,
    longest: HashMap<String, u64>,
}

fn path(session: &Path, process: u32) -> PathBuf {
    session.join(format!("journal-{process}"))
}

impl Journal {
    /// Claims the lowest process number that no other device of the session has.
    pub fn claim(session: &Path) -> io::Result<(u32, Self)> {
        let mut process = 0;
        loop {
            match File::create_new(path(session, process)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => process += 1,
                file => {
                    return Ok((
                        process,
                        Self {
                            file: file?,
                            longest: HashMap::new(),
                        },
                    ));
                }
            }
        }
    }

    /// Whether the summary could show a launch of this length in detail.
    pub fn wants_stats(&self, kernel: &str, ns: u64) -> bool {
        self.longest.get(kernel).is_none_or(|&longest| ns > longest)
    }

    pub fn add(
        &mut self,
        kernel: &str,
        counted: Counted,
        stats: Option<&LaunchStats>,
    ) -> io::Result<()> {
        let ns = counted.span.ns;
        let stats = stats
            .filter(|_| self.wants_stats(kernel, ns))
            .map(Cow::Borrowed);
        if stats.is_some() {
            self.longest.insert(kernel.into(), ns);
        }
        let kernel = kernel.into();
        let mut line = serde_json::to_vec(&Entry {
            kernel,
            counted,
            stats,
        })?;
        line.push(b'\n');
        self.file.write_all(&line)
    }
}

pub(super) fn summarise(session: &Path) -> Summary {
    let mut summary = Summary::default();
    let journals = (0..).map_while(|process| File::open(path(session, process)).ok());
    for line in journals.flat_map(|file| BufReader::new(file).lines().map_while(Result::ok)) {
        // A process that was killed may have left half a line.
        if let Ok(entry) = serde_json::from_str::<Entry>(&line) {
            summary.count(&entry.kernel, entry.counted);
            entry
                .stats
                .into_iter()
                .for_each(|stats| summary.offer(stats.into_owned()));
        }
    }
    summary
}
