use super::{Candidates, next_after};

#[inline]
pub(super) fn pick(Candidates { ready, last, .. }: Candidates) -> u32 {
    next_after(ready, last)
}
