#[inline]
pub(super) fn rotation(round: u32) -> u32 {
    let mixed = round.wrapping_mul(0x9E37_79B1);
    (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B) >> 16
}
