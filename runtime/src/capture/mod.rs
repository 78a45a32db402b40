//! Captures: a program's launches, stored so that they can run again without it.
//!
//! A capture is a folder. Its log has a line of JSON for each thing that the device did, in order.
//! Programs and buffers' contents are files named by their hashes, so each is stored once.

mod format;
mod recorder;
mod replay;

use std::fs;
use std::path::Path;

pub(crate) use self::recorder::Recorder;
pub(crate) use self::replay::Capture;
use crate::Error;

const LOG: &str = "capture.jsonl";
const PROGRAMS: &str = "programs";
const CONTENTS: &str = "contents";

/// The start of the name of the folder of each process after the first.
const OTHER_PROCESS: &str = "process-";

/// Makes a folder ready for a capture. It replaces an earlier capture, and nothing else.
pub(crate) fn create(folder: &Path) -> Result<(), Error> {
    let create = || {
        fs::create_dir_all(folder)?;
        let is_capture = folder.join(LOG).exists();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !is_capture {
                return Err(std::io::Error::other("the folder has other files in it"));
            } else if name == PROGRAMS || name == CONTENTS || name.starts_with(OTHER_PROCESS) {
                fs::remove_dir_all(entry.path())?;
            } else if name == LOG {
                fs::write(entry.path(), "")?;
            }
        }
        fs::write(folder.join(LOG), "")
    };
    create().map_err(Error::system(format!("capture to {}", folder.display())))
}
