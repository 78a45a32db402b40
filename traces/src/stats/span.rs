//! The time that launches take together.

use serde::{Deserialize, Serialize};

/// When a launch ran. Each process has a clock of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    /// Which of the run's processes made it.
    pub process: u32,
    /// When it started.
    pub start_ns: u64,
    /// How long it took.
    pub ns: u64,
    /// The same in cycles.
    pub cycles: u64,
}

/// The time in which any of some launches ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BusyTime {
    /// In nanoseconds.
    pub ns: u64,
    /// In cycles.
    pub cycles: u64,
}

impl FromIterator<Span> for BusyTime {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans = Vec::from_iter(spans);
        spans.sort_unstable();
        let mut busy = Self::default();
        for process in spans.chunk_by(|a, b| a.process == b.process) {
            let mut until = 0_u64;
            for span in process {
                let end = span.start_ns.saturating_add(span.ns);
                // Starts and lengths are rounded, so a launch can seem to start 1 ns too early.
                let alone = match until.saturating_sub(span.start_ns) {
                    0 | 1 => span.ns,
                    shared => span.ns.saturating_sub(shared),
                };
                let cycles = (u128::from(span.cycles) * u128::from(alone))
                    .checked_div(span.ns.into())
                    .map_or(span.cycles, |part| part as u64);
                busy.ns = busy.ns.saturating_add(alone);
                busy.cycles = busy.cycles.saturating_add(cycles);
                until = end.max(until);
            }
        }
        busy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_overlap_only_within_a_process() {
        let spans = [
            (0, 50, 100),
            (1, 0, 30),
            (0, 0, 100),
            (0, 60, 10),
            (0, 200, 5),
        ];
        let busy = BusyTime::from_iter(spans.map(|(process, start_ns, ns)| Span {
            process,
            start_ns,
            ns,
            cycles: 2 * ns,
        }));
        assert_eq!((busy.ns, busy.cycles), (150 + 5 + 30, 370));
    }
}
