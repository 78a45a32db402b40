//! Which bank of local memory holds a word.

use crate::divisor::Divisor;

/// A word of local memory, seen as a table with one column for each bank.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub row: u32,
    pub column: u32,
    pub banks: Divisor,
}

policies! {
    /// Which bank holds a word.
    pub enum BankMapping {
        /// Consecutive words lie in consecutive banks.
        Linear => linear,
        /// Each row is permuted by its number, which spreads a column over the banks.
        Xor => xor,
    }
    /// The word's bank. The words of a row must all get different banks.
    fn bank(word: Word) -> u32;
}
