//! Divergence: the paths that a warp's lanes are on, and where they meet again.
//!
//! Paths run depth first and wait for each other where their branch reconverges. Lanes stop waiting
//! only when the others cannot come: those are at a barrier, or spin until these have gone on.

use smallvec::SmallVec;
use warploom_isa::{Arrival, LaneMask};

use super::meeting::Meeting;
use crate::compile::StretchId;

/// Lanes that run together.
#[derive(Clone, Copy, Hash)]
pub(super) struct Path {
    pub at: StretchId,
    pub lanes: LaneMask,
    /// Where they wait for the other lanes of their innermost branch.
    pub join: Option<StretchId>,
    /// Whether they have already waited at this stretch for lanes that left early.
    pub gathered: bool,
}

#[derive(Hash)]
struct Join {
    /// The lanes that have arrived, as the path that they will go on as.
    arrived: Path,
    members: LaneMask,
}

/// All of a warp's paths but the one that is running.
#[derive(Hash)]
pub(super) struct Paths {
    /// The next to run is the last.
    ready: SmallVec<[Path; 2]>,
    /// The innermost is the last.
    joins: Vec<Join>,
    at_barrier: SmallVec<[Path; 1]>,
    /// The barrier that those are at, if it is named.
    named: Option<Arrival>,
    /// At a sub-group operation, waiting for lanes that they left behind.
    gathering: Vec<Path>,
    pub meeting: Meeting,
    live: LaneMask,
    /// Whether lanes have left a join early, so that equal paths may be apart.
    loose: bool,
}

impl Paths {
    pub fn new(lanes: LaneMask) -> Self {
        let start = Path {
            at: StretchId::default(),
            lanes,
            join: None,
            gathered: false,
        };
        Self {
            ready: SmallVec::from_elem(start, 1),
            joins: Vec::new(),
            at_barrier: SmallVec::new(),
            named: None,
            gathering: Vec::new(),
            meeting: Meeting::default(),
            live: lanes,
            loose: false,
        }
    }

    /// The path to run; `None` once every lane is at a barrier or has exited.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Path> {
        if self.ready.is_empty() && !self.release_meeting() && !self.release_gathered() {
            self.release_joined();
        }
        self.ready.pop()
    }

    /// Where the warp will go on.
    pub fn position(&self) -> Option<StretchId> {
        self.ready.last().map(|path| path.at)
    }

    /// Every path, and whether it has stopped at a barrier.
    pub fn waiting(&self) -> impl Iterator<Item = (&Path, bool)> {
        let joined = self.joins.iter().map(|join| &join.arrived);
        let others = self.ready.iter().chain(joined).chain(&self.gathering);
        let all = others.map(|path| (path, false));
        all.chain(self.at_barrier.iter().map(|path| (path, true)))
            .filter(|(path, _)| !path.lanes.is_empty())
    }

    /// Keeps a path as the next to run.
    #[inline]
    pub fn suspend(&mut self, path: Path) {
        self.ready.push(path);
    }

    /// Makes the next path the last.
    pub fn rotate(&mut self) {
        if !self.ready.is_empty() {
            self.ready.rotate_right(1);
        }
    }

    /// Takes some of a path's lanes to a path of their own, which runs later.
    pub fn diverge(
        &mut self,
        path: &mut Path,
        lanes: LaneMask,
        to: StretchId,
        reconverge: Option<StretchId>,
    ) {
        if let Some(at) = reconverge.filter(|_| reconverge != path.join) {
            self.joins.push(Join {
                arrived: Path {
                    at,
                    lanes: LaneMask::NONE,
                    ..*path
                },
                members: path.lanes,
            });
            path.join = reconverge;
        }
        path.lanes -= lanes;
        let other = Path {
            at: to,
            lanes,
            ..*path
        };
        match other.join == Some(to) {
            true => self.arrive(other),
            false => self.ready.push(other),
        }
    }

    /// Takes a path that has reached its join.
    pub fn arrive(&mut self, path: Path) {
        let mut lanes = path.lanes;
        for join in self
            .joins
            .iter_mut()
            .rev()
            .filter(|join| join.arrived.at == path.at)
        {
            join.arrived.lanes |= lanes & join.members;
            lanes -= join.members;
        }
        if !lanes.is_empty() {
            self.ready.push(Path {
                lanes,
                join: None,
                ..path
            });
        }
        self.complete_joins();
    }

    pub fn exit(&mut self, lanes: LaneMask) {
        self.live -= lanes;
        self.joins.iter_mut().for_each(|join| join.members -= lanes);
        self.complete_joins();
    }

    fn complete_joins(&mut self) {
        self.joins.retain(|join| {
            let complete = join.arrived.lanes == join.members;
            if complete && !join.members.is_empty() {
                self.ready.push(join.arrived);
            }
            !complete
        });
    }

    #[inline]
    pub fn wait_at_barrier(&mut self, path: Path, named: Option<Arrival>) {
        self.named = named;
        if let Some(unmerged) = merge(&mut self.at_barrier, path) {
            self.at_barrier.push(unmerged);
        }
    }

    /// Makes the paths at a barrier ready for when it opens. If there were any, says which it is.
    #[inline]
    pub fn leave_barrier(&mut self) -> Option<Option<Arrival>> {
        while let Some(path) = self.at_barrier.pop() {
            self.ready.push(path);
        }
        (!self.ready.is_empty()).then_some(self.named)
    }

    /// Holds a path at a sub-group operation if lanes that belong with it may still come.
    #[inline]
    pub fn gather(&mut self, path: Path) -> bool {
        self.loose &= path.lanes != self.live;
        let waits = self.loose && !path.gathered;
        if waits && let Some(unmerged) = merge(&mut self.gathering, path) {
            self.gathering.push(unmerged);
        }
        waits
    }

    /// Whether any path but the one that is running could come to a meeting.
    pub fn has_company(&self) -> bool {
        !self.ready.is_empty() || self.meeting.is_pending()
    }

    /// Lets the paths that have come to a meeting go on, and says whether there were any.
    #[inline]
    pub fn release_meeting(&mut self) -> bool {
        let is_pending = self.meeting.is_pending();
        if is_pending {
            self.ready.extend(self.meeting.hold());
        }
        is_pending
    }

    pub fn is_gathering(&self) -> bool {
        !self.gathering.is_empty()
    }

    /// Lets a path that waits at a sub-group operation go on, and says whether there was one.
    pub fn release_gathered(&mut self) -> bool {
        let Some(path) = self.gathering.pop() else {
            return false;
        };
        self.ready.push(Path {
            gathered: true,
            ..path
        });
        true
    }

    /// Lets the lanes at the innermost join go on without the others, and says whether there were
    /// any.
    pub fn release_joined(&mut self) -> bool {
        let Some(join) = self
            .joins
            .iter_mut()
            .rfind(|join| !join.arrived.lanes.is_empty())
        else {
            return false;
        };
        self.ready.push(join.arrived);
        join.members -= std::mem::take(&mut join.arrived.lanes);
        self.loose = true;
        true
    }
}

/// Adds a path's lanes to an equal path, or gives it back.
fn merge(paths: &mut [Path], path: Path) -> Option<Path> {
    match paths
        .iter_mut()
        .find(|other| (other.at, other.join) == (path.at, path.join))
    {
        Some(equal) => equal.lanes |= path.lanes,
        None => return Some(path),
    }
    None
}
