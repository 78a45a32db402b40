//! Output files that grow as launches finish.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// A file could not be written or read.
#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {}: {cause}", path.display())]
pub struct Error {
    verb: &'static str,
    path: PathBuf,
    cause: io::Error,
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        Self::new("write", path)
    }

    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        Self::new("read", path)
    }

    fn new(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self {
            verb,
            path: path.into(),
            cause,
        }
    }
}

/// A file that is whole after each addition, even when several processes add or the disk fills.
pub(crate) struct SharedFile {
    file: File,
    path: PathBuf,
    /// What stays at the end, after every addition.
    trailer: &'static [u8],
}

impl SharedFile {
    /// Replaces any file at `path`.
    pub fn create(path: &Path, contents: &[u8]) -> Result<(), Error> {
        let file = File::create(path);
        let written = file.and_then(|file| file.write_all_at(contents, 0));
        let explain = |cause: io::Error| match cause.kind() {
            io::ErrorKind::NotSeekable => {
                io::Error::other("it must be a file, not a pipe or a terminal")
            }
            _ => cause,
        };
        written.map_err(explain).map_err(Error::writing(path))
    }

    pub fn open(path: &Path, trailer: &'static [u8]) -> Result<Self, Error> {
        let file = File::options().read(true).write(true).open(path);
        Ok(Self {
            file: file.map_err(Error::writing(path))?,
            path: path.into(),
            trailer,
        })
    }

    pub fn append(&self, bytes: &[u8]) -> Result<(), Error> {
        self.append_with(|_, _| Ok(bytes))
    }

    /// Adds bytes that depend on the file so far, which ends at the given length.
    pub fn append_with<'a>(
        &self,
        bytes: impl FnOnce(&File, u64) -> io::Result<&'a [u8]>,
    ) -> Result<(), Error> {
        let file = &self.file;
        let append = || {
            let end = file
                .metadata()?
                .len()
                .saturating_sub(self.trailer.len() as u64);
            let addition = [bytes(file, end)?, self.trailer].concat();
            file.write_all_at(&addition, end).inspect_err(|_| {
                // This needs no new room, and leaves the file as it was.
                _ = file.write_all_at(self.trailer, end);
                _ = file.set_len(end + self.trailer.len() as u64);
            })
        };
        // Some network file systems have no locks; one process alone needs none.
        _ = file.lock();
        let outcome = append();
        _ = file.unlock();
        outcome.map_err(Error::writing(&self.path))
    }
}
