//! Gathers the lanes of an access into the cache lines that they touch.

use std::ops::Range;

use warploom_isa::{AccessRecord, LaneMask, Pattern, Records, Space};

use crate::address::{Divisor, LineAddress, Words};
use crate::description::Hardware;

/// What an access needs of one line.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub line: LineAddress,
    pub words: Words,
    /// The lanes whose first byte lies here.
    pub lanes: LaneMask,
}

impl Touch {
    /// A line that no lane has asked for.
    pub fn of_nothing(line: LineAddress) -> Self {
        Self {
            line,
            words: Words::NONE,
            lanes: LaneMask::NONE,
        }
    }

    #[inline]
    fn join(&mut self, other: Self) {
        self.words |= other.words;
        self.lanes |= other.lanes;
    }
}

pub(crate) struct Coalescer {
    touches: Vec<Touch>,
    /// A filter that spares most searches of `touches`.
    seen: [u64; 4],
    line_shift: u32,
    warp_size: u64,
    l1_words: Divisor,
    l1_lookups: usize,
    l1_broadcasts: bool,
}

impl Coalescer {
    pub fn new(hardware: &Hardware) -> Self {
        Self {
            touches: Vec::new(),
            seen: [0; 4],
            line_shift: hardware.l2.line.ilog2(),
            warp_size: hardware.warp_size.into(),
            l1_words: Divisor::new(hardware.l1.width as u32 / 4),
            l1_lookups: hardware.l1.lookups as usize,
            l1_broadcasts: hardware.l1.broadcasts,
        }
    }

    /// The lines of the latest access, about in the order of their lanes.
    #[inline]
    pub fn touches(&self) -> &[Touch] {
        &self.touches
    }

    /// The warp's private memory starts `private_region` bytes into that of the chip.
    #[inline]
    pub fn gather(&mut self, records: &Records, record: &AccessRecord, private_region: u64) {
        self.touches.clear();
        self.seen = [0; 4];
        match record.space {
            Space::Private => self.gather_private(records, record, private_region),
            _ => self.gather_global(records, record),
        }
    }

    #[inline]
    fn gather_global(&mut self, records: &Records, record: &AccessRecord) {
        let (bytes, lanes) = (u64::from(record.bytes.max(1)), record.lanes);
        let first = lanes.first().unwrap_or(0);
        let is_unbroken = lanes.count() as usize == lanes.end() - first;
        match record.pattern {
            Pattern::Stride(0) => self.add(record.base, bytes, lanes),
            Pattern::Stride(stride) if i64::from(stride) == bytes as i64 && is_unbroken => {
                self.add_run(records.address(record, first), bytes, first..lanes.end());
            }
            Pattern::Stride(_) => {
                self.add_lanes(lanes, bytes, |lane| records.address(record, lane))
            }
            Pattern::Offsets(row) => {
                let row = &records.offsets[row as usize..];
                self.add_lanes(lanes, bytes, |lane| {
                    record.base.wrapping_add(row[lane].into())
                });
            }
        }
    }

    /// Lanes take turns word by word, so that the same variable of all lanes lies side by side.
    fn gather_private(&mut self, records: &Records, record: &AccessRecord, region: u64) {
        for lane in record.lanes.iter() {
            let first = records.address(record, lane) as u32 as u64;
            for word in first / 4..=(first + u64::from(record.bytes.max(1)) - 1) / 4 {
                self.add(
                    region + (word * self.warp_size + lane as u64) * 4,
                    4,
                    LaneMask::NONE,
                );
            }
        }
        for Touch { line, .. } in &mut self.touches {
            *line = line.in_private_memory();
        }
    }

    /// The passes that the latest access takes through the L1, which looks up a few lines at a
    /// time.
    #[inline]
    pub fn passes(&self, record: &AccessRecord) -> u32 {
        let to_deliver = |words: u32| (words + self.l1_words.get() - 1) / self.l1_words;
        let of_lookup = |touches: &[Touch]| {
            let words = touches.iter().map(|touch| touch.words.count());
            deepest_bank(touches).max(to_deliver(words.sum()))
        };
        let passes = self.touches.chunks(self.l1_lookups).map(of_lookup).sum();
        if self.l1_broadcasts {
            return passes;
        }
        to_deliver(record.lanes.count() * u32::from(record.bytes).div_ceil(4)).max(passes)
    }

    /// Takes the bytes of one line off the start of a run.
    pub fn take_line(&self, run: &mut Range<u64>) -> Touch {
        let end = run.end.min(self.next_line(run.start));
        self.touch(std::mem::replace(&mut run.start, end), end, LaneMask::NONE)
    }

    /// Adds consecutive lanes that move consecutive bytes.
    #[inline]
    fn add_run(&mut self, start: u64, bytes: u64, lanes: Range<usize>) {
        let mut address = start;
        let mut lane = lanes.start;
        let end = start + bytes * lanes.len() as u64;
        while address < end {
            let next = end.min(self.next_line(address));
            let next_lane = lanes.start + ((next - start) as u32).div_ceil(bytes as u32) as usize;
            let lanes = LaneMask::first_n(next_lane) - LaneMask::first_n(lane);
            self.touches.push(self.touch(address, next, lanes));
            (address, lane) = (next, next_lane);
        }
    }

    /// Adds any lanes. Neighbours mostly share a line, and are joined before they are looked up.
    #[inline]
    fn add_lanes(&mut self, lanes: LaneMask, bytes: u64, address: impl Fn(usize) -> u64) {
        let Some(first) = lanes.first() else { return };
        let start = address(first);
        let mut run = self.touch(start, start + 1, LaneMask::NONE);
        for lane in lanes.iter() {
            let (start, lane) = (address(lane), LaneMask::only(lane));
            if start + bytes > self.next_line(start) {
                self.add(start, bytes, lane);
                continue;
            }
            let touch = self.touch(start, start + bytes, lane);
            if touch.line == run.line {
                run.join(touch);
            } else {
                self.insert(std::mem::replace(&mut run, touch));
            }
        }
        self.insert(run);
    }

    fn add(&mut self, mut address: u64, bytes: u64, mut lanes: LaneMask) {
        let end = address + bytes;
        while address < end {
            let next = end.min(self.next_line(address));
            self.insert(self.touch(address, next, std::mem::take(&mut lanes)));
            address = next;
        }
    }

    #[inline]
    fn insert(&mut self, touch: Touch) {
        let hash = touch.line.0.wrapping_mul(0x9E37_79B1) >> 24;
        let seen = &mut self.seen[hash as usize / 64];
        let bit = 1 << (hash % 64);
        let candidates = if *seen & bit == 0 {
            &mut []
        } else {
            &mut self.touches[..]
        };
        *seen |= bit;
        match candidates
            .iter_mut()
            .rfind(|known| known.line == touch.line)
        {
            Some(known) => known.join(touch),
            None => self.touches.push(touch),
        }
    }

    #[inline]
    pub fn line_of(&self, address: u64) -> LineAddress {
        LineAddress((address >> self.line_shift) as u32)
    }

    #[inline]
    fn next_line(&self, address: u64) -> u64 {
        ((address >> self.line_shift) + 1) << self.line_shift
    }

    /// The bytes from `start` to `end`, which lie in one line.
    #[inline]
    fn touch(&self, start: u64, end: u64, lanes: LaneMask) -> Touch {
        let word = |address: u64| (address & ((1 << self.line_shift) - 1)) / 4;
        let words = Words(((2_u64 << word(end - 1)) - (1 << word(start))) as u32);
        Touch {
            line: self.line_of(start),
            words,
            lanes,
        }
    }
}

/// The most lines that need the same word of theirs.
#[inline]
fn deepest_bank(touches: &[Touch]) -> u32 {
    if touches.len() == 1 {
        return 1;
    }
    // Counts in binary for all banks at once: each plane holds one digit of every count.
    let mut planes = [0; 5];
    for touch in touches {
        let mut carry = touch.words.0;
        for plane in &mut planes {
            (*plane, carry) = (*plane ^ carry, *plane & carry);
        }
    }
    let (mut busiest, mut deepest) = (u32::MAX, 0);
    for plane in planes.into_iter().rev() {
        let any = busiest & plane != 0;
        deepest = deepest * 2 + u32::from(any);
        busiest &= if any { plane } else { u32::MAX };
    }
    deepest
}
