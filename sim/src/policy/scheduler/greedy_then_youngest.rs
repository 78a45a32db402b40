use super::Candidates;

#[inline]
pub(super) fn pick(Candidates { ready, last, .. }: Candidates) -> u32 {
    let same = ready & (1 << last);
    std::hint::select_unpredictable(same != 0, same, ready).ilog2()
}
