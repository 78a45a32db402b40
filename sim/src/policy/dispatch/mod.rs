//! Which compute unit gets a work-group.

/// What the dispatcher sees.
pub(crate) struct Vacancies<'a> {
    /// The compute units that have room, in rising order. Never empty.
    pub units: &'a [u32],
    /// The work-groups that each compute unit of the chip holds.
    pub load: &'a [u32],
    /// The compute unit after the one that was chosen last.
    pub next: u32,
}

impl Vacancies<'_> {
    /// The units with room, going round from `next`.
    fn in_turn(&self) -> impl Iterator<Item = u32> {
        let (before, after) = self
            .units
            .split_at(self.units.partition_point(|&u| u < self.next));
        after.iter().chain(before).copied()
    }
}

policies! {
    /// Which compute unit gets the next work-group.
    pub enum DispatchPolicy {
        /// Each compute unit with room, in turn.
        RoundRobin => round_robin,
        /// The one that holds the fewest work-groups.
        LeastLoaded => least_loaded,
        /// The first with room, so that one fills before the next is used.
        Packed => packed,
    }
    /// One of the compute units with room.
    fn place(vacancies: &Vacancies<'_>) -> Option<u32>;
}
