use super::Candidates;

#[inline]
pub(super) fn pick(candidates: Candidates) -> u32 {
    candidates.ready.ilog2()
}
