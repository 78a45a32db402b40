//! Writing a capture, as the engine starts and ends commands.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use warploom_isa::{Execution, Space};
use warploom_jit::Memory;

use super::format::{Contents, Entry, FORMAT, Hash, Launch, Place};
use super::{CONTENTS, LOG, OTHER_PROCESS, PROGRAMS};
use crate::command::{LaunchWork, Transfer};
use crate::{Buffer, Description, Error, Kernel};

pub struct Recorder {
    folder: PathBuf,
    memory: Memory,
    log: File,
    /// The length and the hash of the log without its last line.
    written: (u64, Hash),
    unwritten: Vec<Entry>,
    commands: u64,
    /// The number of each command that is running, and the allocations that it can reach.
    running: BTreeMap<u64, (u64, Vec<Buffer>)>,
    /// What a replay will have in each allocation at this point, by offset.
    known: BTreeMap<u64, Option<Hash>>,
}

impl Recorder {
    pub fn open(
        folder: &Path,
        process: u32,
        gpu: &Description,
        memory: Memory,
    ) -> Result<Self, Error> {
        let folder = match process {
            0 => folder.into(),
            _ => folder.join(format!("{OTHER_PROCESS}{process}")),
        };
        let make = |name| fs::create_dir_all(folder.join(name));
        let log = make(PROGRAMS)
            .and_then(|()| make(CONTENTS))
            .and_then(|()| File::create(folder.join(LOG)));
        let header = Entry::Capture {
            format: FORMAT,
            gpu: gpu.name().into(),
            base: memory.base_address(),
        };
        Ok(Self {
            log: log.map_err(failure(&folder))?,
            folder,
            memory,
            written: (0, Hash::default()),
            unwritten: vec![header],
            commands: 0,
            running: BTreeMap::new(),
            known: BTreeMap::new(),
        })
    }

    pub fn flushed(&mut self) {
        // With nothing running, what follows waits for all before it anyway.
        if !self.running.is_empty() {
            self.unwritten.push(Entry::Flush);
        }
    }

    pub fn released(&mut self, offsets: &Range<u64>) {
        self.known.remove(&offsets.start);
        self.unwritten.push(Entry::Release(offsets.into()));
    }

    pub fn launch(&mut self, id: u64, work: &LaunchWork) -> Result<(), Error> {
        let reach = self.reach(work);
        for buffer in &reach {
            if let Some((contents, bytes)) = self.changed(buffer) {
                contents
                    .hash
                    .iter()
                    .try_for_each(|hash| self.store(CONTENTS, &hash.to_string(), &bytes))?;
                self.unwritten.push(Entry::Contents(contents));
            }
        }
        let (kernel, range) = (&work.kernel, work.launch.range());
        let axes = |sizes: [u32; 3]| sizes[..range.dimensions.clamp(1, 3) as usize].to_vec();
        let launch = Launch {
            program: self.store_program(kernel)?,
            command: self.start(id, reach),
            kernel: kernel.code().name.clone(),
            data: kernel.data().map(Place::of).collect(),
            global_size: axes(range.global_size),
            group_size: axes(range.group_size),
            offset: axes(range.offset),
            arguments: work.arguments.iter().map(Into::into).collect(),
        };
        self.write(Entry::Launch(launch))
    }

    pub fn copy(&mut self, id: u64, transfer: &Transfer) -> Result<(), Error> {
        let entry = Entry::Copy {
            command: self.start(id, Vec::new()),
            from: transfer.from.offsets().as_ref().map(Place::from),
            to: transfer.to.offsets().as_ref().map(Place::from),
            bytes: transfer.bytes,
        };
        self.write(entry)
    }

    pub fn finished(&mut self, id: u64) -> Result<(), Error> {
        let Some((command, reach)) = self.running.remove(&id) else {
            return Ok(());
        };
        let changed = reach
            .iter()
            .filter_map(|buffer| Some(self.changed(buffer)?.0))
            .collect();
        self.write(Entry::Finished { command, changed })
    }

    fn start(&mut self, id: u64, reach: Vec<Buffer>) -> u64 {
        self.running.insert(id, (self.commands, reach));
        self.commands += 1;
        self.commands - 1
    }

    /// A kernel that follows pointers of unknown origin can reach every allocation.
    fn reach(&self, work: &LaunchWork) -> Vec<Buffer> {
        let mut accesses = work
            .kernel
            .code()
            .insts
            .values()
            .filter_map(|inst| inst.op.access());
        if accesses.any(|access| {
            access.origin.is_none() && !matches!(access.space, Space::Local | Space::Private)
        }) {
            return self.memory.allocations();
        }
        let arguments = work
            .arguments
            .iter()
            .filter_map(|argument| argument.buffer());
        arguments
            .chain(work.kernel.data())
            .map(Buffer::allocation)
            .collect()
    }

    /// An allocation's contents, if they are news and no running launch could be changing them.
    fn changed(&mut self, buffer: &Buffer) -> Option<(Contents, Vec<u8>)> {
        let mut in_use = self.running.values().flat_map(|(_, reach)| reach);
        if in_use.any(|other| other.offset() == buffer.offset()) {
            return None;
        }
        let bytes = buffer.to_vec();
        let (at, hash) = (Place::of(buffer), Hash::unless_zeros(&bytes));
        (self.known.insert(at.offset, hash) != Some(hash)).then_some((Contents { at, hash }, bytes))
    }

    fn store_program(&self, kernel: &Kernel) -> Result<Hash, Error> {
        let binary = kernel.binary();
        let hash = Hash::of(binary);
        self.store(PROGRAMS, &hash.to_string(), binary)?;
        // For people only: the binary has its sources too.
        if let Some(source) = kernel
            .module()
            .files
            .values()
            .find(|file| !file.text.is_empty())
        {
            self.store(PROGRAMS, &format!("{hash}.cl"), source.text.as_bytes())?;
        }
        Ok(hash)
    }

    fn store(&self, folder: &str, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let path = self.folder.join(folder).join(name);
        if path.exists() {
            Ok(())
        } else {
            fs::write(&path, bytes).map_err(failure(&path))
        }
    }

    /// Leaves the log complete, in case the program ends without warning.
    fn write(&mut self, entry: Entry) -> Result<(), Error> {
        let (start, mut hash) = self.written;
        let mut text = Vec::new();
        self.unwritten.push(entry);
        let mut write = || {
            for entry in self.unwritten.drain(..) {
                let line = serde_json::to_vec(&entry)?;
                hash = hash.then(&line);
                text.extend(line.into_iter().chain(*b"\n"));
            }
            self.written = (start + text.len() as u64, hash);
            serde_json::to_writer(&mut text, &Entry::End(hash))?;
            text.push(b'\n');
            self.log.write_all_at(&text, start)
        };
        write().map_err(failure(&self.folder.join(LOG)))
    }
}

fn failure(path: &Path) -> impl FnOnce(io::Error) -> Error + use<> {
    Error::system(format!("write {}", path.display()))
}
