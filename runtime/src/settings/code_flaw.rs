//! The flaw in a program's code that an experiment takes away.

use std::fmt;
use std::str::FromStr;

use warploom_isa::{Kernel, Location, Module};
use warploom_sim::Flaw;

/// It reads and prints as `FLAW:LINE:FILE`, or as `FLAW` for all of every kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct CodeFlaw {
    pub flaw: Flaw,
    /// The file, and the line there.
    pub line: Option<(String, u32)>,
}

impl CodeFlaw {
    /// `None` if it has no line, or the kernel does not have that.
    pub(crate) fn location_in(&self, module: &Module, kernel: &Kernel) -> Option<Location> {
        let (name, line) = self.line.as_ref()?;
        let mut locations = kernel.insts.values().filter_map(|inst| inst.location);
        locations.find(|at| at.line == *line && module.files[at.file].name == *name)
    }
}

impl FromStr for CodeFlaw {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (flaw, line) = match text.splitn(3, ':').collect::<Vec<_>>()[..] {
                [flaw] => (flaw, None),
                [flaw, line, file] => (flaw, Some((file.into(), line.parse().ok()?))),
                _ => return None,
            };
            let flaw = flaw.parse().ok()?;
            Some(Self { flaw, line })
        };
        read().ok_or("expected FLAW or FLAW:LINE:FILE")
    }
}

impl fmt::Display for CodeFlaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.flaw.into())?;
        match &self.line {
            Some((file, line)) => write!(f, ":{line}:{file}"),
            None => Ok(()),
        }
    }
}
