//! The tags of a sectored, set-associative cache. Data stays in the host's memory.

mod line;
mod refetches;
mod set;

use std::ops::{Index, IndexMut, Range};

pub(crate) use line::{AccessKind, Line, LineAccess, Origin};
pub(crate) use refetches::RefetchMonitor;
pub(crate) use set::{Set, Way};

use crate::address::{Divisor, LineAddress};
use crate::description::Hardware;
use crate::host_cache::preload_all;
use crate::policy::{CounterSink, hashing, replacement};

/// After fewer fills than this, a reset empties only their sets, so a tiny launch stays cheap.
const FEW_FILLS: usize = 32;

/// The size of a cache, for mechanisms that keep state for each set or line.
#[derive(Clone, Copy)]
#[allow(
    dead_code,
    reason = "it is for mechanisms that have yet to be written too"
)]
pub(crate) struct Shape<'a> {
    pub hardware: &'a Hardware,
    pub sets: usize,
    pub ways: usize,
}

impl<'a> Shape<'a> {
    /// As many sets as `bytes` hold, and at least one.
    pub fn new(hardware: &'a Hardware, bytes: u64, ways: u32) -> Self {
        Self {
            hardware,
            sets: (bytes / hardware.l2.line / u64::from(ways)).max(1) as usize,
            ways: ways as usize,
        }
    }

    pub fn lines(self) -> usize {
        self.sets * self.ways
    }
}

/// Names a set of one tag array.
#[derive(Clone, Copy)]
pub(crate) struct SetIndex(usize);

pub(crate) struct TagArray {
    /// Set after set, each with its youngest line first and its free ways last. Empty until used.
    lines: Vec<Line>,
    ways: usize,
    sets: Divisor,
    replacement: replacement::Selected,
    hashing: hashing::Selected,
    fills: u32,
    /// The set of each fill since the last reset, unless those are many.
    filled: Vec<SetIndex>,
}

impl TagArray {
    pub fn new(shape: Shape, replacement: &replacement::Choice, hashing: &hashing::Choice) -> Self {
        Self {
            lines: Vec::new(),
            ways: shape.ways,
            sets: Divisor::new(shape.sets as u32),
            replacement: replacement.build(shape),
            hashing: hashing.build(shape.hardware),
            fills: 0,
            filled: Vec::new(),
        }
    }

    /// Uses only so many of the sets that it was made with, and empties them.
    pub fn resize(&mut self, sets: usize) {
        self.sets = Divisor::new(sets as u32);
        self.clear();
    }

    pub fn clear(&mut self) {
        if self.filled.len() == FEW_FILLS || self.lines.len() != self.capacity() {
            self.lines.clear();
        }
        while let Some(set) = self.filled.pop() {
            for (way, line) in self.lines_mut(set).iter_mut().enumerate() {
                *line = Line::new(LineAddress::NONE, way as u8);
            }
        }
    }

    /// `index` numbers the lines that can be in this cache, without gaps.
    #[inline]
    pub fn set_of(&self, index: u32) -> SetIndex {
        SetIndex(self.hashing.deal(index, self.sets).1 as usize)
    }

    /// Finds a line, and counts that as a use of it.
    #[inline(always)]
    pub fn hit(&mut self, set: SetIndex, access: &LineAccess) -> Option<Way> {
        let renews = self.replacement.hit_renews_age();
        let lines = self.lines_mut(set);
        let mut age = age_of(access.line, lines)?;
        if renews {
            make_youngest(lines, std::mem::take(&mut age));
        }
        let way = self.view(set).way(age);
        self.replacement.hit(way, access);
        Some(way)
    }

    /// Gives a way to a line that is missing. Returns as well the line that had to go.
    #[inline]
    pub fn fill(&mut self, set: SetIndex, access: &LineAccess) -> (Way, Option<Line>) {
        if self.lines.is_empty() {
            self.allocate();
        }
        self.fills = self.fills.wrapping_add(1);
        if self.filled.len() < FEW_FILLS {
            self.filled.push(set);
        }
        let places = self.places(set);
        let view = Set {
            number: set.0,
            lines: &self.lines[places.clone()],
            noise: hashing::mix(self.fills),
        };
        let is_full = self.lines[places.end - 1].address != LineAddress::NONE;
        let victim = match is_full {
            true => self.replacement.victim(view, access),
            false => view.oldest(),
        };
        let evicted = self[victim];
        self[victim] = Line::new(access.line, evicted.way);
        make_youngest(self.lines_mut(set), victim.position - places.start);
        let way = Way {
            position: places.start,
            ..victim
        };
        self.replacement.fill(way, access);
        (way, is_full.then_some(evicted))
    }

    /// A hit, or else a fill.
    #[inline]
    pub fn access(&mut self, set: SetIndex, access: &LineAccess) -> (Way, Option<Line>) {
        match self.hit(set, access) {
            Some(way) => (way, None),
            None => self.fill(set, access),
        }
    }

    /// Finds a line without counting that as a use.
    #[inline]
    pub fn find(&mut self, set: SetIndex, address: LineAddress) -> Option<&mut Line> {
        let lines = self.lines_mut(set);
        lines.get_mut(age_of(address, lines)?)
    }

    /// The line that has `younger` others before it in the set of `way`, among those that `count`.
    #[inline]
    pub fn nth_beside(
        &self,
        way: Way,
        younger: usize,
        counts: impl Fn(&Line) -> bool,
    ) -> Option<Way> {
        let set = Some(self.view(SetIndex(way.set))).filter(|_| younger < self.ways)?;
        let counted = set.lines.iter().enumerate().filter(|(_, it)| counts(it));
        counted
            .map(|(age, _)| age)
            .nth(younger)
            .map(|age| set.way(age))
    }

    /// Forgets a line, dirty or not.
    pub fn remove(&mut self, set: SetIndex, address: LineAddress) {
        remove_from(self.lines_mut(set), |it| it == address);
    }

    /// Forgets every line of a range, by looking at the whole cache.
    pub fn remove_all(&mut self, addresses: &Range<LineAddress>) {
        for set in self.lines.chunks_exact_mut(self.ways) {
            remove_from(set, |it| addresses.contains(&it));
        }
    }

    pub fn take_counters(&mut self, table: &str, sink: &mut CounterSink) {
        self.replacement.take_counters(table, sink);
    }

    #[inline]
    pub fn preload(&self, set: SetIndex) {
        preload_all(self.lines.get(self.places(set)).unwrap_or_default());
    }

    fn capacity(&self) -> usize {
        self.sets.get() as usize * self.ways
    }

    #[inline]
    fn places(&self, SetIndex(set): SetIndex) -> Range<usize> {
        set * self.ways..(set + 1) * self.ways
    }

    /// None before the first fill.
    #[inline]
    fn lines_mut(&mut self, set: SetIndex) -> &mut [Line] {
        let places = self.places(set);
        self.lines.get_mut(places).unwrap_or_default()
    }

    #[inline]
    fn view(&self, set: SetIndex) -> Set<'_> {
        Set {
            number: set.0,
            lines: &self.lines[self.places(set)],
            noise: 0,
        }
    }

    #[cold]
    fn allocate(&mut self) {
        self.lines.reserve_exact(self.capacity());
        for _ in 0..self.sets.get() {
            let set = (0..self.ways).map(|way| Line::new(LineAddress::NONE, way as u8));
            self.lines.extend(set);
        }
    }
}

impl Index<Way> for TagArray {
    type Output = Line;

    #[inline]
    fn index(&self, way: Way) -> &Line {
        &self.lines[way.position]
    }
}

impl IndexMut<Way> for TagArray {
    #[inline]
    fn index_mut(&mut self, way: Way) -> &mut Line {
        &mut self.lines[way.position]
    }
}

/// It looks at every line, since the host cannot guess where a search would end.
#[inline]
fn age_of(address: LineAddress, set: &[Line]) -> Option<usize> {
    let ages = set.iter().enumerate();
    let age = ages.fold(usize::MAX, |found, (age, line)| {
        std::hint::select_unpredictable(line.address == address, age, found)
    });
    (age < set.len()).then_some(age)
}

#[inline]
fn make_youngest(set: &mut [Line], age: usize) {
    if age != 0 {
        let line = set[age];
        set.copy_within(..age, 1);
        set[0] = line;
    }
}

fn remove_from(set: &mut [Line], goes: impl Fn(LineAddress) -> bool) {
    for age in (0..set.len()).rev() {
        if goes(set[age].address) {
            set[age] = Line::new(LineAddress::NONE, set[age].way);
            set[age..].rotate_left(1);
        }
    }
}
