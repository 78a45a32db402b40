use super::Lookup;

#[inline]
pub(super) fn position(lookup: Lookup) -> usize {
    match lookup {
        Lookup::Hit(position) => position,
        Lookup::Miss { ways, noise } => noise as usize % ways,
    }
}
