//! Keeping a trace within its size. Each kind of event has a share, so none crowds out another.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Commands,
    Counters,
    Pipes,
    Groups,
    Warps,
}

impl Kind {
    fn percent(self) -> u64 {
        match self {
            Self::Commands => 10,
            Self::Counters | Self::Pipes => 7,
            Self::Groups => 30,
            Self::Warps => 44,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Commands => "launches and copies",
            Self::Counters => "counters",
            Self::Pipes => "pipe operations",
            Self::Groups => "work-groups",
            Self::Warps => "warps",
        }
    }
}

pub(super) struct Budget {
    total: u64,
    spent: [u64; 5],
}

impl Budget {
    pub fn new(total: u64) -> Self {
        Self {
            total,
            spent: [0; 5],
        }
    }

    pub fn allows(&self, kind: Kind) -> bool {
        self.spent[kind as usize] < self.total / 100 * kind.percent()
    }

    pub fn spend(&mut self, kind: Kind, bytes: usize) {
        self.spent[kind as usize] += bytes as u64;
    }
}
