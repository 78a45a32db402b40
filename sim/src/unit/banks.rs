//! How many passes an access takes through the banks of local memory.

use warploom_isa::{AccessRecord, LaneMask, MAX_WARP_SIZE, Records};

use crate::description::{Hardware, LocalMemory};
use crate::divisor::Divisor;
use crate::policy::banks::Word;
use crate::program::Action;

/// What an access takes.
#[derive(Clone, Copy, Default)]
pub(super) struct Passes {
    pub actual: u32,
    /// If its words were spread evenly over the banks.
    pub ideal: u32,
    /// The banks that it uses, modulo 64.
    pub banks: u64,
}

pub(super) struct Banks {
    design: LocalMemory,
    count: Divisor,
    word_shift: u32,
    warp_size: usize,
    /// For each bank, one more than the position in `words` of its latest word, or zero.
    latest: Vec<u16>,
    words: Vec<Entry>,
}

/// A word that the lanes of a pass need.
#[derive(Clone, Copy)]
struct Entry {
    word: u32,
    /// The word before it in its bank, numbered as in `latest`, and how many its bank has by now.
    previous: u16,
    depth: u16,
}

impl Banks {
    pub fn new(hardware: &Hardware) -> Self {
        let design = hardware.local_memory.clone();
        Self {
            count: Divisor::new(design.banks),
            word_shift: design.bank_width.ilog2(),
            warp_size: hardware.warp_size as usize,
            latest: vec![0; design.banks as usize],
            words: Vec::new(),
            design,
        }
    }

    pub fn passes(&mut self, records: &Records, record: &AccessRecord, action: Action) -> Passes {
        let mut addresses = [0; MAX_WARP_SIZE];
        for lane in record.lanes.iter() {
            addresses[lane] = records.address(record, lane) as u32;
        }
        let mut together = match record.bytes {
            ..=4 => self.design.pass_lanes_4,
            5..=8 => self.design.pass_lanes_8,
            _ => self.design.pass_lanes_16,
        } as usize;
        let is_wide_load =
            record.bytes > 4 && matches!(action, Action::Load | Action::VolatileLoad);
        if is_wide_load && self.design.paired_loads && read_in_pairs(&addresses, record.lanes) {
            together *= 2;
        }
        let mut passes = Passes::default();
        for first in (0..self.warp_size).step_by(together) {
            let lanes =
                record.lanes & (LaneMask::first_n(first + together) - LaneMask::first_n(first));
            if !lanes.is_empty() {
                self.add(
                    &mut passes,
                    lanes.iter().map(|lane| addresses[lane]),
                    record.bytes,
                    action != Action::Atomic,
                );
            }
        }
        passes
    }

    /// Adds the passes of lanes that could share one. Those that need the same word do if `merges`.
    fn add(
        &mut self,
        passes: &mut Passes,
        addresses: impl Iterator<Item = u32>,
        bytes: u8,
        merges: bool,
    ) {
        self.latest.fill(0);
        self.words.clear();
        let mut deepest = 0;
        for address in addresses {
            let last_byte = address.saturating_add(u32::from(bytes.max(1)) - 1);
            for word in address >> self.word_shift..(last_byte >> self.word_shift) + 1 {
                let (row, column) = self.count.split(word);
                let bank = self.design.mapping.bank(Word {
                    row,
                    column,
                    banks: self.count,
                });
                let previous = self.latest[bank as usize];
                let entry = |number: u16| self.words.get(usize::from(number).wrapping_sub(1));
                let mut in_bank = std::iter::successors(entry(previous), |it| entry(it.previous));
                if !(merges && in_bank.any(|it| it.word == word)) {
                    let depth = entry(previous).map_or(1, |it| it.depth + 1);
                    deepest = deepest.max(depth);
                    self.words.push(Entry {
                        word,
                        previous,
                        depth,
                    });
                    self.latest[bank as usize] = self.words.len() as u16;
                    passes.banks |= 1 << (bank % 64);
                }
            }
        }
        passes.actual += u32::from(deepest);
        passes.ideal += self
            .count
            .split(self.words.len() as u32 + self.count.get() - 1)
            .0;
    }
}

impl Hardware {
    /// The bank that holds an address of local memory.
    pub fn bank_of(&self, address: u64) -> u32 {
        let LocalMemory {
            banks,
            bank_width,
            mapping,
            ..
        } = self.local_memory;
        let banks = Divisor::new(banks);
        let (row, column) = banks.split((address / bank_width) as u32);
        mapping.bank(Word { row, column, banks })
    }
}

/// Whether every lane has the address of its neighbour, or every lane that of the lane two away.
fn read_in_pairs(addresses: &[u32; MAX_WARP_SIZE], lanes: LaneMask) -> bool {
    [1, 2].into_iter().any(|distance| {
        lanes.iter().all(|lane| {
            !lanes.contains(lane ^ distance) || addresses[lane] == addresses[lane ^ distance]
        })
    })
}
