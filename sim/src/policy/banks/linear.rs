use super::Word;

#[inline]
pub(super) fn bank(word: Word) -> u32 {
    word.column
}
