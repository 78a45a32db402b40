//! The registers that a running warp sees.
#![allow(unsafe_code)]

use std::cell::Cell;

use warploom_isa::{LaneMask, Width};

use crate::compile::{Bank, Layout, Operands, Slot, Source};
use crate::native::{Code, SegmentId};

pub(super) type Word = Cell<u32>;

/// One lane of a register: one word, or two.
pub(super) trait Lane {
    fn bits(&self) -> u64;
    fn set_bits(&self, bits: u64);
}

impl Lane for Word {
    #[inline(always)]
    fn bits(&self) -> u64 {
        self.get().into()
    }

    #[inline(always)]
    fn set_bits(&self, bits: u64) {
        self.set(bits as u32);
    }
}

impl Lane for [Word; 2] {
    #[inline(always)]
    fn bits(&self) -> u64 {
        self[0].bits() | self[1].bits() << 32
    }

    #[inline(always)]
    fn set_bits(&self, bits: u64) {
        self[0].set_bits(bits);
        self[1].set_bits(bits >> 32);
    }
}

/// A kernel's three banks. They are cells because an instruction's result can be one of its
/// sources.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    banks: [&'a [Word]; 3],
    pub layout: &'a Layout,
    code: &'a Code,
}

impl<'a> Frame<'a> {
    #[inline(always)]
    pub fn new(
        layout: &'a Layout,
        code: &'a Code,
        [warp, scratch, inputs]: [&'a mut [u32]; 3],
    ) -> Self {
        let cells = |words: &'a mut [u32], bank: Bank| {
            Cell::from_mut(&mut words[..layout.words[bank as usize]]).as_slice_of_cells()
        };
        let banks = [
            cells(warp, Bank::Warp),
            cells(scratch, Bank::Scratch),
            cells(inputs, Bank::Inputs),
        ];
        Self {
            banks,
            layout,
            code,
        }
    }

    #[inline(always)]
    pub fn run_native(&self, segment: SegmentId, lanes: LaneMask) {
        debug_assert!(!lanes.is_empty() && lanes.end() <= self.layout.warp_size);
        let start = |bank: usize| self.banks[bank].as_ptr().cast_mut().cast();
        let banks = [start(0), start(1), start(2)];
        // SAFETY: `new` checked the banks' sizes, and a path always has some of a warp's lanes.
        unsafe { self.code.run(segment, banks, lanes) }
    }

    /// What the warp keeps from one stretch to the next, and can decide what a loop does.
    pub fn steering_words(&self) -> &'a [Word] {
        &self.banks[Bank::Warp as usize][..self.layout.steering_words]
    }

    #[inline(always)]
    pub fn words(&self, slot: Slot) -> &'a [Word] {
        let start = slot.word as usize;
        &self.banks[slot.bank as usize][start..start + self.layout.words_of(slot.kind)]
    }

    #[inline(always)]
    pub fn pairs(&self, slot: Slot) -> &'a [[Word; 2]] {
        self.words(slot).as_chunks().0
    }

    /// A uniform number, or the mask of a predicate.
    #[inline(always)]
    pub fn scalar(&self, slot: Slot) -> u64 {
        let start = slot.word as usize;
        let words = &self.banks[slot.bank as usize][start..start + 2];
        words[0].bits() | words[1].bits() << 32
    }

    /// A number's value if all lanes share it, or else where the lanes' values are.
    #[inline(always)]
    pub fn uniform(&self, source: Source) -> Result<u64, Slot> {
        match source {
            Source::Imm(bits) => Ok(bits),
            Source::Slot(slot) if slot.is_uniform() => Ok(self.scalar(slot)),
            Source::Slot(slot) => Err(slot),
        }
    }

    /// The lanes where a predicate holds, inactive ones included.
    #[inline(always)]
    pub fn holds(&self, predicate: Source) -> LaneMask {
        LaneMask(match predicate {
            Source::Imm(bit) => bit.wrapping_neg(),
            Source::Slot(slot) => self.scalar(slot),
        })
    }

    /// Those of a path's lanes that an instruction's guard leaves on.
    #[inline(always)]
    pub fn guarded(&self, operands: &Operands, lanes: LaneMask) -> LaneMask {
        match operands.guard {
            Some((slot, flip)) => lanes & LaneMask(self.scalar(slot) ^ flip),
            None => lanes,
        }
    }

    #[inline(always)]
    pub fn get(&self, source: Source, lane: usize) -> u64 {
        match source {
            Source::Imm(bits) => bits,
            Source::Slot(slot) => match slot.kind.width {
                Width::Pred => self.scalar(slot) >> lane & 1,
                _ if slot.is_uniform() => self.scalar(slot),
                Width::B32 => self.words(slot)[lane].bits(),
                Width::B64 => self.pairs(slot)[lane].bits(),
            },
        }
    }

    #[inline(always)]
    pub fn set(&self, slot: Slot, lane: usize, bits: u64) {
        let scalar = match (slot.is_uniform(), slot.kind.width) {
            (false, Width::B32) => return self.words(slot)[lane].set_bits(bits),
            (false, Width::B64) => return self.pairs(slot)[lane].set_bits(bits),
            (false, Width::Pred) => self.scalar(slot) & !(1 << lane) | bits << lane,
            (true, Width::Pred) => bits.wrapping_neg(),
            (true, width) => bits & width.mask(),
        };
        self.pairs(slot)[0].set_bits(scalar);
    }
}

/// The lanes that an instruction must compute: only the first, if its result is uniform.
#[inline]
pub(super) fn computing(operands: &Operands, lanes: LaneMask) -> LaneMask {
    match operands.dsts.first() {
        Some(dst) if dst.is_uniform() => LaneMask(lanes.0 & lanes.0.wrapping_neg()),
        _ => lanes,
    }
}
