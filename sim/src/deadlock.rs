//! Who waits for what, when nothing can go on.

use std::fmt;

use warploom_isa::{InstId, Location};

use crate::{CommandId, WarpId};

/// The launches of a GPU on which no warp can make progress. It prints as a message for users.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deadlock {
    /// Each unfinished launch, oldest first.
    pub launches: Vec<StuckLaunch>,
}

/// A launch that cannot finish.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StuckLaunch {
    /// The launch.
    pub id: CommandId,
    /// Its kernel's name.
    pub kernel: String,
    /// Its resident warps, by the instruction at which they wait.
    pub waits: Vec<Wait>,
    /// Its work-groups that no compute unit has room for.
    pub groups_not_started: u64,
}

/// The warps that wait at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wait {
    /// The instruction.
    pub inst: InstId,
    /// Its source line.
    pub location: Option<Location>,
    /// What they wait for.
    pub cause: WaitCause,
    /// How many they are.
    pub warps: u32,
    /// The first of them.
    pub first: WarpId,
}

/// What a warp waits for. It prints as the rest of a sentence about warps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each prints as its meaning")]
pub enum WaitCause {
    #[strum(serialize = "polling memory that nothing will change")]
    Memory,
    #[strum(serialize = "waiting to read a pipe that nothing fills")]
    EmptyPipe,
    #[strum(serialize = "waiting to write a pipe that nothing drains")]
    FullPipe,
    #[strum(serialize = "waiting at a barrier for the rest of the work-group")]
    Barrier,
    #[strum(serialize = "in a loop that never ends")]
    Loop,
}

impl fmt::Display for Deadlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "deadlock: no warp can make progress")?;
        for StuckLaunch {
            kernel,
            waits,
            groups_not_started,
            ..
        } in &self.launches
        {
            for Wait {
                location,
                cause,
                warps,
                first,
                ..
            } in waits
            {
                write!(f, "\n  kernel `{kernel}`")?;
                if let Some(Location { line, .. }) = location {
                    write!(f, ", line {line}")?;
                }
                let (warps, first) = match (
                    warps,
                    format!("warp {} of work-group {}", first.warp, first.group),
                ) {
                    (1, only) => (format!("{only} is"), String::new()),
                    (_, first) => (
                        format!("{warps} warps are"),
                        format!(" (the first is {first})"),
                    ),
                };
                write!(f, ": {warps} {cause}{first}")?;
            }
            if *groups_not_started > 0 {
                write!(
                    f,
                    "\n  kernel `{kernel}`: {groups_not_started} of its work-groups cannot start \
                     until resident ones end"
                )?;
            }
        }
        Ok(())
    }
}
