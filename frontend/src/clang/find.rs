//! Finds the clang to run.

use std::env;
use std::path::{Path, PathBuf};

use crate::Error;

const OLDEST: u32 = 14;
/// Later releases are tried too, since the reader skips what it does not know.
const NEWEST_TRIED: u32 = 30;

/// The clang that builds use: `WARPLOOM_CLANG`, else the newest on `PATH`.
pub fn find_clang() -> Result<PathBuf, Error> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = |name: &Path| {
        let mut candidates = env::split_paths(&path).map(|folder| folder.join(name));
        candidates.find(|file| file.is_file())
    };
    if let Some(chosen) = env::var_os("WARPLOOM_CLANG").filter(|name| !name.is_empty()) {
        let chosen = PathBuf::from(chosen);
        let is_bare = chosen.components().count() == 1;
        return Ok(on_path(&chosen).filter(|_| is_bare).unwrap_or(chosen));
    }
    (OLDEST..=NEWEST_TRIED)
        .rev()
        .map(|version| format!("clang-{version}"))
        .chain(["clang".to_owned()])
        .find_map(|name| on_path(Path::new(&name)))
        .ok_or_else(|| {
            Error::NoCompiler(format!(
                "Warploom compiles OpenCL C with clang {OLDEST} or newer, and found none on PATH."
            ))
        })
}
