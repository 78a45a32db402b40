use super::{Candidates, next_after};

#[inline]
pub(super) fn pick(candidates: Candidates) -> u32 {
    let Candidates { ready, last, fetch_group, .. } = candidates;
    let group = (u64::MAX >> (u64::BITS - fetch_group)) << (last - last % fetch_group);
    let within = ready & group;
    next_after(if within != 0 { within } else { ready }, last)
}
