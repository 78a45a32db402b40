use super::Word;

#[inline]
pub(super) fn bank(Word { row, column, banks }: Word) -> u32 {
    // Exclusive or permutes only a power of two of banks; any other number is rotated.
    let moved = if banks.get().is_power_of_two() { column ^ row } else { column + row };
    banks.remainder(moved)
}
