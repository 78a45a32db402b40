use super::{Candidates, next_after};

#[inline]
pub(super) fn pick(Candidates { ready, last, group_starts, .. }: Candidates) -> u32 {
    let up_to_oldest = ready ^ (ready - 1);
    let later_groups = group_starts & !up_to_oldest;
    next_after(ready & (later_groups.wrapping_sub(1) & !later_groups), last)
}
