//! The OpenCL driver that this executable carries.

use std::env::{self, consts::DLL_SUFFIX};
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

static LIBRARY: &[u8] = warploom_embed::shared_library!(warploom_opencl);

/// Writes the driver to the user's cache, and returns a vendors folder that lists it alone.
///
/// The folder is named by the driver's hash, so that several builds can be in use at once.
pub fn install() -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(LIBRARY);
    let folder = cache_folder()?.join(format!("driver-{:016x}", hasher.finish()));
    let library = folder.join(format!("libwarploom{DLL_SUFFIX}"));
    let listing = [library.as_os_str().as_bytes(), b"\n"].concat();
    fs::create_dir_all(&folder)
        .and_then(|()| ensure_file(&folder, &library, LIBRARY))
        .and_then(|()| ensure_file(&folder, &folder.join("warploom.icd"), &listing))
        .with_context(|| {
            format!(
                "cannot write the driver to {}; XDG_CACHE_HOME chooses the place",
                folder.display()
            )
        })?;
    // Some loaders join a file's name to the folder's with nothing between.
    Ok(folder.join(""))
}

fn cache_folder() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache
        .context("there is no home folder; set XDG_CACHE_HOME")?
        .join("warploom"))
}

/// Replaces a missing or damaged file in one step, since other runs may be reading it.
fn ensure_file(folder: &Path, path: &Path, contents: &[u8]) -> io::Result<()> {
    if !fs::read(path).is_ok_and(|found| found == contents) {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.persist(path)?;
    }
    Ok(())
}
