use super::Stored;

#[inline]
pub(super) fn writes_now(line: Stored) -> bool {
    line.whole_line
}
