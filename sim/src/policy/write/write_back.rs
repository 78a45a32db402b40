use super::Stored;

#[inline]
pub(super) fn writes_now(_line: Stored) -> bool {
    false
}
