#[inline]
pub(super) fn rotation(_round: u32) -> u32 {
    0
}
