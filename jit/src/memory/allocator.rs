//! Best-fit allocation of offsets.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

/// Released ranges rest this long before reuse, so that a stale pointer is caught.
const QUARANTINE: usize = 16;

#[derive(Default)]
pub(super) struct Allocator {
    /// The end of each free range, by its start.
    free: BTreeMap<u64, u64>,
    /// The same ranges as length and start.
    by_size: BTreeSet<(u64, u64)>,
    resting: VecDeque<Range<u64>>,
}

impl Allocator {
    pub fn new(all: Range<u64>) -> Self {
        let mut allocator = Self::default();
        allocator.insert(all);
        allocator
    }

    pub fn take(&mut self, len: u64) -> Option<u64> {
        loop {
            if let Some(&(size, start)) = self.by_size.range((len, 0)..).next() {
                self.remove(start..start + size);
                self.insert(start + len..start + size);
                return Some(start);
            }
            let oldest = self.resting.pop_front()?;
            self.merge(oldest);
        }
    }

    pub fn give_back(&mut self, range: Range<u64>) {
        self.resting.push_back(range);
        if self.resting.len() > QUARANTINE
            && let Some(oldest) = self.resting.pop_front()
        {
            self.merge(oldest);
        }
    }

    fn merge(&mut self, mut range: Range<u64>) {
        if let Some((&start, &end)) = self.free.range(..range.start).next_back()
            && end == range.start
        {
            self.remove(start..end);
            range.start = start;
        }
        if let Some(&end) = self.free.get(&range.end) {
            self.remove(range.end..end);
            range.end = end;
        }
        self.insert(range);
    }

    fn insert(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.free.insert(range.start, range.end);
            self.by_size.insert((range.end - range.start, range.start));
        }
    }

    fn remove(&mut self, range: Range<u64>) {
        self.free.remove(&range.start);
        self.by_size.remove(&(range.end - range.start, range.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_ranges_merge_and_are_reused_only_when_needed() {
        let mut allocator = Allocator::new(0..40);
        let taken = [10, 10, 10].map(|len| allocator.take(len));
        assert_eq!(taken, [Some(0), Some(10), Some(20)]);
        allocator.give_back(10..20);
        allocator.give_back(0..10);
        assert_eq!(allocator.take(10), Some(30));
        assert_eq!(allocator.take(21), None);
        assert_eq!(allocator.take(20), Some(0));
    }
}
