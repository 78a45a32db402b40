use super::*;

declare! {
    /// Round robin within the youngest work-group that has a ready warp.
    YoungestGroup;
}

pub struct YoungestGroup;

impl WarpScheduler for YoungestGroup {
    fn new(_: &Keys, _: &Hardware) -> Self {
        Self
    }

    #[inline]
    fn pick(&mut self, candidates: Candidates) -> Option<Rank> {
        let youngest = candidates.ready.youngest()?;
        let up_to_it = WarpSet::older_than(youngest) | WarpSet::only(youngest);
        let start = (candidates.group_starts & up_to_it).youngest();
        let earlier_groups = WarpSet::older_than(start.unwrap_or_default());
        (candidates.ready - earlier_groups).next_after(candidates.last)
    }
}
