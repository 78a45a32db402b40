//! The tags of a sectored, set-associative cache. Data stays in the host's memory.

use std::ops::Range;

use super::in_flight::Ticket;
use super::{LineNumber, Sectors, Words};
use crate::divisor::Divisor;
use crate::policy::replacement::Lookup;
use crate::policy::{AddressHashing, Replacement};

/// What a cache knows of a line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Line {
    /// Sectors that are here or on their way.
    pub present: Sectors,
    /// Those that `fetch`, or an earlier one, was bringing.
    pub arriving: Sectors,
    /// The latest fetch for this line. It may be long over.
    pub fetch: Ticket,
    /// Words that were stored here. The L2 forgets them when it writes them back.
    pub stored: Words,
}

impl Line {
    /// Notes that a fetch is bringing these sectors.
    #[inline]
    pub fn expect(&mut self, sectors: Sectors, fetch: Ticket) {
        self.present |= sectors;
        self.arriving |= sectors;
        self.fetch = fetch;
    }

    /// The fetch that a reader of these sectors must wait for, unless it is over.
    #[inline]
    pub fn awaited_by(&self, sectors: Sectors) -> Ticket {
        if self.arriving & sectors == 0 {
            Ticket::default()
        } else {
            self.fetch
        }
    }
}

#[derive(Clone, Copy)]
struct Way {
    number: LineNumber,
    line: Line,
}

const NO_LINE: LineNumber = LineNumber::MAX;

/// After fewer misses than this, a reset empties only their sets, so a tiny launch stays cheap.
const FEW_MISSES: usize = 32;

pub(crate) struct Cache {
    /// Set after set, each in the order that the replacement policy keeps. Empty until first used.
    ways: Vec<Way>,
    ways_in_a_set: usize,
    sets: Divisor,
    replacement: Replacement,
    hashing: AddressHashing,
    misses: u32,
    /// The first way of each set that has missed since the last reset, unless those are many.
    filled: Vec<usize>,
}

impl Cache {
    pub fn new(lines: u64, ways: u32, replacement: Replacement, hashing: AddressHashing) -> Self {
        let ways_in_a_set = ways as usize;
        let sets = Divisor::new(1);
        let mut cache = Self {
            ways: Vec::new(),
            ways_in_a_set,
            sets,
            replacement,
            hashing,
            misses: 0,
            filled: Vec::new(),
        };
        cache.reset(lines);
        cache
    }

    /// Empties the cache and gives it room for `lines`, or for one set if that is more.
    pub fn reset(&mut self, lines: u64) {
        self.sets = Divisor::new((lines / self.ways_in_a_set as u64) as u32);
        if self.filled.len() == FEW_MISSES || self.ways.len() != self.capacity() {
            self.ways.clear();
        }
        for first in self.filled.drain(..) {
            if let Some(set) = self.ways.get_mut(first..first + self.ways_in_a_set) {
                set.fill(Way {
                    number: NO_LINE,
                    line: Line::default(),
                });
            }
        }
    }

    fn capacity(&self) -> usize {
        self.sets.get() as usize * self.ways_in_a_set
    }

    /// Finds a line, or makes room for it and returns as well the dirty line that had to go.
    ///
    /// `index` chooses the set. It numbers the lines that can be in this cache, without gaps.
    #[inline]
    pub fn access(
        &mut self,
        number: LineNumber,
        index: u32,
    ) -> (&mut Line, Option<(LineNumber, Line)>) {
        let (way, evicted) = self.find_or_insert(number, index);
        (self.line(way), evicted)
    }

    #[inline]
    pub fn line(&mut self, way: usize) -> &mut Line {
        &mut self.ways[way].line
    }

    /// As `access`, but gives the line's place, which holds until the next access.
    #[inline]
    pub fn find_or_insert(
        &mut self,
        number: LineNumber,
        index: u32,
    ) -> (usize, Option<(LineNumber, Line)>) {
        if self.ways.is_empty() {
            self.allocate();
        }
        let range = self.set_of(index);
        let (first, set) = (range.start, &mut self.ways[range]);
        if let Some(found) = set.iter().position(|way| way.number == number) {
            let to = self.replacement.position(Lookup::Hit(found));
            move_forward(set, found, to);
            return (first + to, None);
        }
        self.misses = self.misses.wrapping_add(1);
        if self.filled.len() < FEW_MISSES {
            self.filled.push(first);
        }
        let ways = set.len();
        let noise = AddressHashing::Mixed.rotation(self.misses);
        let victim = match set[ways - 1].number {
            NO_LINE => ways - 1,
            _ => self.replacement.position(Lookup::Miss { ways, noise }),
        };
        let old = set[victim];
        move_forward(set, victim, 0);
        set[0] = Way {
            number,
            line: Line::default(),
        };
        (
            first,
            (old.line.stored != 0).then_some((old.number, old.line)),
        )
    }

    /// Finds a line without counting that as a use.
    #[inline]
    pub fn find(&mut self, number: LineNumber, index: u32) -> Option<&mut Line> {
        let set = self.set_of(index);
        let way = self
            .ways
            .get_mut(set)?
            .iter_mut()
            .find(|way| way.number == number)?;
        Some(&mut way.line)
    }

    /// The place and number of the `nth` line of a set that `counts`, from the front.
    #[inline]
    pub fn nth_of_set(
        &self,
        index: u32,
        nth: usize,
        counts: impl Fn(LineNumber, &Line) -> bool,
    ) -> Option<(usize, LineNumber)> {
        let ways = self.set_of(index);
        let set = self.ways.get(ways.clone()).filter(|set| nth < set.len())?;
        ways.zip(set)
            .filter(|(_, way)| counts(way.number, &way.line))
            .nth(nth)
            .map(|(place, way)| (place, way.number))
    }

    /// Reads the set that `index` chooses.
    #[inline]
    pub fn prefetch(&self, index: u32) -> u64 {
        let set = self.ways.get(self.set_of(index)).unwrap_or_default();
        set.chunks(4)
            .fold(set.last().map_or(0, |way| way.number), |all, ways| {
                all ^ ways[0].number
            })
            .into()
    }

    /// Forgets a line, dirty or not.
    pub fn remove(&mut self, number: LineNumber, index: u32) {
        let range = self.set_of(index);
        if let Some(set) = self.ways.get_mut(range) {
            remove_from(set, &(number..number.saturating_add(1)));
        }
    }

    /// Forgets every line of a range, by looking at the whole cache.
    pub fn remove_all(&mut self, numbers: &Range<LineNumber>) {
        self.ways
            .chunks_exact_mut(self.ways_in_a_set)
            .for_each(|set| remove_from(set, numbers));
    }

    #[inline]
    fn set_of(&self, index: u32) -> Range<usize> {
        let (round, place) = self.sets.split(index);
        let first =
            self.sets.remainder(place + self.hashing.rotation(round)) as usize * self.ways_in_a_set;
        first..first + self.ways_in_a_set
    }

    #[cold]
    fn allocate(&mut self) {
        self.ways.resize(
            self.capacity(),
            Way {
                number: NO_LINE,
                line: Line::default(),
            },
        );
    }
}

#[inline]
fn move_forward(set: &mut [Way], from: usize, to: usize) {
    if from != to {
        let way = set[from];
        set.copy_within(to..from, to + 1);
        set[to] = way;
    }
}

/// Keeps the free ways at the back, where a miss looks for one.
fn remove_from(set: &mut [Way], numbers: &Range<LineNumber>) {
    let mut kept = 0;
    for position in 0..set.len() {
        if !numbers.contains(&set[position].number) {
            set[kept] = set[position];
            kept += 1;
        }
    }
    set[kept..].fill(Way {
        number: NO_LINE,
        line: Line::default(),
    });
}
