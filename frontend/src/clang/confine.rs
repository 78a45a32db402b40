//! Keeps clang from taking the machine: a few lines of macros or calls can expand without end.

use std::process::Child;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

use crate::limits::{MAX_CLANG_BYTES, MAX_CLANG_SECONDS};

pub(super) fn confine(clang: &Child) {
    let limits = [
        (Resource::Cpu, MAX_CLANG_SECONDS),
        (Resource::Data, MAX_CLANG_BYTES),
        (Resource::Core, 0),
    ];
    for (resource, most) in limits {
        let inherited = getrlimit(resource).current.unwrap_or(u64::MAX);
        let most = Some(most.min(inherited));
        let limit = Rlimit {
            current: most,
            maximum: most,
        };
        // This fails if clang has already ended.
        _ = prlimit(Some(Pid::from_child(clang)), resource, limit);
    }
}

/// The log of a failed run. If clang was stopped or crashed, that is empty or a dump of its stack.
pub(super) fn explain(source: &str, log: String) -> String {
    if !log.is_empty() && !log.contains("frontend command failed") {
        return log;
    }
    format!(
        "{source}: error: clang did not finish. It may take {MAX_CLANG_SECONDS} seconds and {} GiB; \
         look for macros, calls or unrolling that multiply, or an expression that nests too deeply",
        MAX_CLANG_BYTES >> 30
    )
}
