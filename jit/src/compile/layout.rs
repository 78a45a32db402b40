//! Where registers are kept between steps.
//!
//! Thousands of warps are resident, so only values that outlive a stretch belong to a warp. The
//! rest share one scratch area for each host thread, which stays in its cache.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use cranelift_entity::{EntityRef, SecondaryMap};
use warploom_isa::{Class, Kernel, Liveness, Reg, RegKind, RegSet, Width};

use super::bystanders::bystanders;

/// Lanes are padded to a multiple of this, so that vector loops need no remainder.
pub(crate) const CHUNK: usize = 8;

/// An array of 32-bit words that holds registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    /// A warp's own. Its paths share it, so a write must leave inactive lanes alone.
    Warp,
    /// A host thread's, for the length of a stretch.
    Scratch,
    /// A work-group's, for the kernel's inputs.
    Inputs,
}

/// The home of a register.
///
/// Per-lane numbers are adjacent. A per-lane predicate is a 64-bit mask, a uniform one is such a
/// mask with all bits alike, and a uniform number is extended to 64 bits with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub bank: Bank,
    pub word: u32,
    pub kind: RegKind,
}

impl Slot {
    #[inline]
    pub fn is_uniform(self) -> bool {
        self.kind.class == Class::Uniform
    }

    /// Stands for the slot in a small set, where others may look the same.
    #[inline]
    pub fn bit(self) -> u64 {
        1 << (self.word % 61)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Imm(u64),
    Slot(Slot),
}

/// The sizes of the banks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub warp_size: usize,
    pub padded_lanes: usize,
    /// The words in each [`Bank`].
    pub words: [usize; 3],
    /// The first words of [`Bank::Warp`], which decide what loops do. The rest hold [`bystanders`].
    pub steering_words: usize,
}

impl Layout {
    #[inline]
    pub fn words_of(&self, kind: RegKind) -> usize {
        match (kind.class, kind.width) {
            (Class::Uniform, _) | (_, Width::Pred) => 2,
            (Class::Lane, Width::B32) => self.padded_lanes,
            (Class::Lane, Width::B64) => 2 * self.padded_lanes,
        }
    }
}

/// Gives registers their slots.
pub(super) struct Homes<'a> {
    kernel: &'a Kernel,
    pub layout: Layout,
    lasting: SecondaryMap<Reg, Option<Slot>>,
    scratch: BTreeMap<Reg, Slot>,
    scratch_words: usize,
}

impl<'a> Homes<'a> {
    /// Places the inputs and all that outlives a stretch. `cut` has a block for each stretch.
    pub fn new(
        kernel: &'a Kernel,
        cut: &Kernel,
        live: &Liveness,
        results: &RegSet,
        warp_size: usize,
    ) -> Self {
        let mut homes = Self {
            kernel,
            layout: Layout {
                warp_size,
                padded_lanes: warp_size.next_multiple_of(CHUNK),
                words: [0; 3],
                steering_words: 0,
            },
            lasting: SecondaryMap::new(),
            scratch: BTreeMap::new(),
            scratch_words: 0,
        };
        for &(reg, _) in &kernel.inputs {
            homes.lasting[reg] = Some(homes.add(Bank::Inputs, reg));
        }
        // A result can arrive after its last use on some path, so it shares with nothing.
        for &reg in results {
            homes.lasting[reg] = Some(homes.add(Bank::Warp, reg));
        }

        let bystanders = bystanders(kernel);
        let lifetimes = lifetimes(cut, live).into_iter();
        let (last, first) = lifetimes.partition(|(reg, _)| bystanders.contains(reg));
        homes.share(first);
        homes.layout.steering_words = homes.layout.words[Bank::Warp as usize];
        homes.share(last);
        let words = &mut homes.layout.words[Bank::Warp as usize];
        *words = words.next_multiple_of(CHUNK);
        homes
    }

    /// A linear scan. Liveness is one lane's view, so uniform registers cannot share.
    fn share(&mut self, mut lifetimes: Vec<(Reg, RangeInclusive<usize>)>) {
        lifetimes.retain(|&(reg, _)| self.lasting[reg].is_none());
        lifetimes.sort_by_key(|(_, lifetime)| *lifetime.start());
        let mut in_use = BTreeMap::<(RegKind, usize, Reg), Slot>::new();
        for (reg, lifetime) in lifetimes {
            let kind = self.kernel.regs[reg];
            let ended = (kind, 0, Reg::new(0))..(kind, *lifetime.start(), Reg::new(0));
            let ended = in_use.range(ended).next().map(|(&key, _)| key);
            let reused = ended.and_then(|key| in_use.remove(&key));
            let slot = reused.unwrap_or_else(|| self.add(Bank::Warp, reg));
            self.lasting[reg] = Some(slot);
            if kind.class == Class::Lane {
                in_use.insert((kind, *lifetime.end(), reg), slot);
            }
        }
    }

    /// Forgets the last stretch's scratch registers.
    pub fn start_stretch(&mut self) {
        self.scratch.clear();
        self.scratch_words = 0;
    }

    pub fn outlives_stretch(&self, reg: Reg) -> bool {
        self.lasting[reg].is_some()
    }

    pub fn slot(&mut self, reg: Reg) -> Slot {
        if let Some(slot) = self.lasting[reg].or_else(|| self.scratch.get(&reg).copied()) {
            return slot;
        }
        let slot = self.add(Bank::Scratch, reg);
        self.scratch.insert(reg, slot);
        slot
    }

    fn add(&mut self, bank: Bank, reg: Reg) -> Slot {
        let kind = self.kernel.regs[reg];
        let size = self.layout.words_of(kind);
        let bank_words = &mut self.layout.words[bank as usize];
        let used = match bank {
            Bank::Scratch => self.scratch_words,
            _ => *bank_words,
        };
        let word = used.next_multiple_of(size.min(CHUNK));
        *bank_words = (word + size).max(*bank_words);
        if bank == Bank::Scratch {
            self.scratch_words = word + size;
        }
        Slot {
            bank,
            word: word as u32,
            kind,
        }
    }
}

/// The first and last stretch of each register that is live at the start of any.
fn lifetimes(cut: &Kernel, live: &Liveness) -> Vec<(Reg, RangeInclusive<usize>)> {
    let mut spans = SecondaryMap::<Reg, Option<RangeInclusive<usize>>>::new();
    let mut crosses = SecondaryMap::<Reg, bool>::new();
    for block in cut.blocks.keys() {
        let live_in = live
            .live_in(block)
            .iter()
            .inspect(|&&reg| crosses[reg] = true);
        let written = cut.block_insts(block).flat_map(|(_, inst)| &inst.dsts);
        for &reg in live_in.chain(written) {
            let first = spans[reg]
                .as_ref()
                .map_or(block.index(), |span| *span.start());
            spans[reg] = Some(first..=block.index());
        }
    }
    let crossing = spans.iter().filter(|&(reg, _)| crosses[reg]);
    crossing
        .filter_map(|(reg, span)| Some((reg, span.clone()?)))
        .collect()
}
