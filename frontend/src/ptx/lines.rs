//! Which line of the source an instruction belongs to.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use warploom_isa::{FileId, Location, SourceFile};

use super::syntax::Position;
use crate::Source;
use crate::ir::Program;

/// The lines of one unit.
pub struct Lines<'m> {
    paths: &'m BTreeMap<u32, &'m str>,
    sources: &'m [Source],
    /// The PTX itself, if it is the source.
    listing: Option<FileId>,
    files: FxHashMap<u32, FileId>,
    /// For each place in inlined code, the last that led to it from the program's own files.
    callers: FxHashMap<Position, Position>,
}

/// Whether a file is one of the CUDA toolkit's or the system's.
fn is_library(path: &str) -> bool {
    let roots = ["/bin/../", "/targets/", "/nvidia/"];
    path.contains("/include/")
        && (path.starts_with("/usr/") || roots.iter().any(|root| path.contains(root)))
}

impl<'m> Lines<'m> {
    /// PTX from a file of its own, which names no other files, is its own source.
    pub fn new(
        ptx: &Source,
        paths: &'m BTreeMap<u32, &'m str>,
        sources: &'m [Source],
        program: &mut Program,
    ) -> Self {
        let listing = (paths.is_empty() && super::is_own_file(ptx)).then(|| {
            let (name, text) = (ptx.name.clone(), ptx.text.clone());
            program.module.files.push(SourceFile { name, text })
        });
        Self {
            paths,
            sources,
            listing,
            files: FxHashMap::default(),
            callers: FxHashMap::default(),
        }
    }

    /// The place of a line of the PTX, if that is the source.
    pub fn of_ptx(&self, line: u32) -> Option<Location> {
        self.listing.map(|file| Location { file, line })
    }

    /// Code from a library, such as `atomicAdd`, belongs to the program's line that called it.
    pub fn locate(
        &mut self,
        own: Position,
        caller: Option<Position>,
        program: &mut Program,
    ) -> Option<Location> {
        let is_own =
            |[file, ..]: Position| self.paths.get(&file).is_some_and(|path| !is_library(path));
        let caller = caller.and_then(|caller| match is_own(caller) {
            true => Some(caller),
            false => self.callers.get(&caller).copied(),
        });
        let [number, line, _] = match caller.filter(|_| !is_own(own)) {
            Some(caller) => *self.callers.entry(own).insert_entry(caller).get(),
            None => {
                self.callers.remove(&own);
                own
            }
        };
        let path = *self.paths.get(&number).filter(|_| line > 0)?;
        let file = *self.files.entry(number).or_insert_with(|| {
            let source = self.sources.iter().find(|source| source.name == path);
            program.module.files.push(SourceFile {
                name: Path::new(path)
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                text: source.map_or_else(String::new, |source| {
                    crate::bytes::readable(source.text.trim_start_matches('\u{feff}'))
                }),
            })
        });
        Some(Location { file, line })
    }
}
