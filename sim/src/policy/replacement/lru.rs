use super::Lookup;

#[inline]
pub(super) fn position(lookup: Lookup) -> usize {
    match lookup {
        Lookup::Hit(_) => 0,
        Lookup::Miss { ways, .. } => ways - 1,
    }
}
