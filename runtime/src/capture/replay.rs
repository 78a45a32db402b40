//! Reading a capture, and running it again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use warploom_frontend::Object;

use super::format::{Contents, Entry, FORMAT, Hash, Launch, Place, Stored};
use super::{CONTENTS, LOG, PROGRAMS};
use crate::workload::{Player, range_of};
use crate::{Argument, Buffer, Command, Error, Image, ImageFormat, Pipe, Program, Side};

/// A capture whose files have all been checked.
pub struct Capture {
    folder: PathBuf,
    entries: Vec<Entry>,
    hash: Hash,
}

fn damaged(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::workload(path.display(), format!("the capture is damaged: {problem}"))
}

impl Capture {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(LOG);
        let log = fs::read(&path).map_err(Error::system(format!("read {}", path.display())))?;
        if log.is_empty() {
            return Err(Error::workload(
                path.display(),
                "the capture is empty, or was cut short",
            ));
        }
        let mut entries = Vec::new();
        let mut hash = Hash::default();
        let mut end = None;
        for (number, line) in (1..).zip(log.trim_ascii_end().split(|&byte| byte == b'\n')) {
            let line = line.trim_ascii_end();
            let entry = serde_json::from_slice(line);
            match entry.map_err(|_| damaged(&path, format_args!("line {number} cannot be read")))? {
                Entry::Capture { format, .. } if format > FORMAT => {
                    return Err(Error::workload(
                        path.display(),
                        format!("its format {format} needs a later Warploom"),
                    ));
                }
                Entry::End(expected) => end = Some(expected),
                entry => {
                    entries.push(entry);
                    hash = hash.then(line);
                }
            }
        }
        match end {
            None => return Err(damaged(&path, "it was cut short")),
            Some(expected) if expected != hash => {
                return Err(damaged(&path, "its lines do not match their checksum"));
            }
            Some(_) => {}
        }
        let capture = Self {
            folder: folder.into(),
            entries,
            hash,
        };
        let files = capture.entries.iter().filter_map(|entry| match entry {
            Entry::Contents(contents) | Entry::Written(contents) => {
                Some((CONTENTS, contents.hash?))
            }
            Entry::Launch(launch) => Some((PROGRAMS, launch.program)),
            _ => None,
        });
        for (folder, hash) in files.collect::<BTreeSet<_>>() {
            capture.read(folder, hash)?;
        }
        Ok(capture)
    }

    pub fn fingerprint(&self) -> String {
        self.hash.to_string()
    }

    fn read(&self, folder: &str, hash: Hash) -> Result<Vec<u8>, Error> {
        let path = self.folder.join(folder).join(hash.to_string());
        let bytes = fs::read(&path).map_err(|cause| damaged(&path, cause))?;
        match Hash::of(&bytes) == hash {
            true => Ok(bytes),
            false => Err(damaged(&path, "the file does not match its checksum")),
        }
    }

    pub fn play(&self, player: &mut Player) -> Result<(), Error> {
        // Every buffer is a part of one allocation, so each is where it was and caches treat it
        // alike.
        let end = self
            .entries
            .iter()
            .flat_map(places)
            .map(|place| place.offsets().end)
            .max();
        let arena = player.device().buffer(end.unwrap_or(0) as usize)?;
        arena.set_reachable(false);
        let mut replay = Replay {
            capture: self,
            arena,
            programs: BTreeMap::new(),
            pipes: BTreeMap::new(),
            running: BTreeMap::new(),
            passed: Vec::new(),
        };
        self.entries
            .iter()
            .try_for_each(|entry| match player.is_done() {
                true => Ok(()),
                false => replay.entry(player, entry),
            })
    }
}

fn places(entry: &Entry) -> Vec<Place> {
    match entry {
        Entry::Contents(contents) | Entry::Written(contents) => vec![contents.at],
        Entry::Copy { from, to, .. } => [*from, *to].into_iter().flatten().collect(),
        Entry::Launch(launch) => {
            let arguments = launch
                .arguments
                .iter()
                .filter_map(|argument| match *argument {
                    Stored::Buffer { at, .. }
                    | Stored::Pipe { at, .. }
                    | Stored::Image { at, .. } => Some(at),
                    _ => None,
                });
            arguments.chain(launch.data.iter().copied()).collect()
        }
        _ => Vec::new(),
    }
}

struct Replay<'a> {
    capture: &'a Capture,
    arena: Buffer,
    programs: BTreeMap<(Hash, Vec<Place>), Program>,
    pipes: BTreeMap<u64, Pipe>,
    /// The cue of each command that has not finished.
    running: BTreeMap<u64, usize>,
    /// The cues that all later lines come after.
    passed: Vec<usize>,
}

impl Replay<'_> {
    fn entry(&mut self, player: &mut Player, entry: &Entry) -> Result<(), Error> {
        match entry {
            Entry::Capture { base, .. } if *base != self.arena.address() - self.arena.offset() => {
                player.note(
                    "device memory is at another address than when it was captured, so \
                     pointers in buffers are not valid",
                );
            }
            Entry::Flush => player.flush(),
            Entry::Release(place) => {
                self.pipes.remove(&place.offset);
                self.in_turn(player, Command::forget(place.offsets()));
                if let Ok(buffer) = self.buffer(*place) {
                    self.in_turn(player, Command::action(move || buffer.set_reachable(false)));
                }
            }
            Entry::Contents(Contents { at, hash }) | Entry::Written(Contents { at, hash }) => {
                let is_allocation = matches!(entry, Entry::Contents(_));
                let buffer = self.buffer(*at)?;
                let bytes = hash.map_or(Ok(vec![0; buffer.len()]), |hash| {
                    self.capture.read(CONTENTS, hash)
                })?;
                self.in_turn(
                    player,
                    Command::action(move || {
                        if is_allocation {
                            buffer.set_reachable(true);
                        }
                        _ = buffer.write(0, &bytes);
                    }),
                );
            }
            Entry::Copy {
                command,
                from,
                to,
                bytes,
            } => {
                let [from, to] = [from, to].map(|place| {
                    place.map_or(Ok(Side::Host), |place| self.buffer(place).map(Side::Device))
                });
                let cue = player.cue(Command::transfer(from?, to?, *bytes, || {}), &self.passed);
                self.running.insert(*command, cue);
            }
            Entry::Launch(launch) => {
                let command = self.launch(player, launch)?;
                self.running
                    .insert(launch.command, player.cue_launch(command, &self.passed));
            }
            Entry::Finished { command, changed } => {
                self.passed.extend(self.running.remove(command));
                let buffers: Result<Vec<_>, Error> = changed
                    .iter()
                    .map(|contents| Ok((self.buffer(contents.at)?, contents.hash)))
                    .collect();
                let (buffers, note) = (buffers?, player.noter());
                let compare = move || {
                    if buffers
                        .iter()
                        .any(|(buffer, hash)| Hash::of_contents(buffer) != *hash)
                    {
                        note(
                            "some outputs differ from the captured run's, as they can when they \
                             depend on the order of atomics or on the warp size",
                        );
                    }
                };
                self.in_turn(player, Command::action(compare));
                if self.running.is_empty() {
                    self.passed.clear();
                    player.end_scene();
                }
            }
            Entry::Capture { .. } | Entry::End(_) => {}
        }
        Ok(())
    }

    /// Cues a command that takes no time, and has all later lines come after it.
    fn in_turn(&mut self, player: &mut Player, command: Command) {
        self.passed = vec![player.cue(command, &self.passed)];
    }

    fn launch(&mut self, player: &mut Player, launch: &Launch) -> Result<Command, Error> {
        let key = (launch.program, launch.data.clone());
        if !self.programs.contains_key(&key) {
            let object = Object::from_bytes(&self.capture.read(PROGRAMS, launch.program)?)?;
            let data = launch
                .data
                .iter()
                .map(|&place| self.buffer(place))
                .collect::<Result<_, _>>()?;
            self.programs
                .insert(key.clone(), player.device().load_into(&object, Some(data))?);
        }
        let kernel = self.programs[&key].kernel(&launch.kernel)?;
        let range = range_of(&launch.global_size, &launch.group_size, &launch.offset)
            .map_err(|problem| self.damaged(problem))?;
        let arguments = launch.arguments.iter().map(|stored| self.argument(stored));
        Command::launch(&kernel, range, arguments.collect::<Result<_, _>>()?)
    }

    fn argument(&mut self, stored: &Stored) -> Result<Argument, Error> {
        Ok(match *stored {
            Stored::Value(ref bytes) => Argument::Value(bytes.clone()),
            Stored::Buffer {
                at,
                pointer,
                read_only: true,
            } => Argument::Pointer(self.buffer(at)?.read_only(), pointer),
            Stored::Buffer { at, pointer, .. } => Argument::Pointer(self.buffer(at)?, pointer),
            Stored::Address(address) => Argument::Address(address),
            Stored::Local(bytes) => Argument::Local(bytes),
            Stored::Sampler(bits) => Argument::Sampler(bits),
            Stored::Pipe { at, packet_bytes } => {
                let fresh = Pipe::in_buffer(self.buffer(at)?, packet_bytes)?;
                Argument::Pipe(self.pipes.entry(at.offset).or_insert(fresh).clone())
            }
            Stored::Image {
                at,
                ref kind,
                order,
                channel_type,
                size,
                pitches,
            } => {
                let known = kind.parse().ok().zip(ImageFormat::new(order, channel_type));
                let (kind, format) =
                    known.ok_or_else(|| self.damaged("an image has no known format"))?;
                Argument::Image(Image::new(self.buffer(at)?, kind, format, size, pitches)?)
            }
        })
    }

    fn buffer(&self, place: Place) -> Result<Buffer, Error> {
        let [start, end] = [place.offset, place.offsets().end]
            .map(|offset| offset.wrapping_sub(self.arena.offset()) as usize);
        self.arena
            .slice(start..end)
            .ok_or_else(|| self.damaged("a buffer is outside device memory"))
    }

    fn damaged(&self, problem: &str) -> Error {
        damaged(&self.capture.folder.join(LOG), problem)
    }
}
