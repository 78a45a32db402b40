//! Moving a warp's lanes between registers and memory, once their bounds have been checked.
#![allow(unsafe_code)]

use std::array;
use std::hint::select_unpredictable;

use warploom_isa::{LaneMask, MAX_WARP_SIZE, Type};

use super::frame::{Frame, Lane, Word};
use super::spread::{Spread, USUAL_CHUNKS};
use crate::compile::{CHUNK, Slot, Source};
use crate::memory::Pointer;

/// So many lanes are loaded sooner one by one than by loading all and keeping theirs.
const FEW_LANES: u32 = 4;

/// A number as memory holds it.
trait Stored: Copy + Default {
    fn from_bits(bits: u64) -> Self;
    /// Extended by its sign.
    fn bits(self) -> u64;
}

macro_rules! stored {
    ($($number:ty),+) => {$(
        impl Stored for $number {
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self as u64
            }
        }
    )+};
}

stored!(i8, u8, i16, u16, u32, u64);

/// Where each active lane's element is: `start + spread.offset(lane) + pitch * lane`.
///
/// Each unsafe method needs all of those to be mapped.
#[derive(Clone, Copy)]
pub(super) struct Elements<'a> {
    pub start: Pointer,
    pub spread: &'a Spread,
    /// Not zero in private memory, where each lane has its own.
    pub pitch: u64,
    pub lanes: LaneMask,
}

impl Elements<'_> {
    #[inline(always)]
    pub fn at(self, lane: usize) -> Pointer {
        self.start
            .add(u64::from(self.spread.offset(lane)) + self.pitch * lane as u64)
    }

    #[inline(always)]
    pub unsafe fn load(self, frame: &Frame, ty: Type, dst: Slot) {
        // SAFETY: the caller's promise. A uniform load has one address, which is the lowest.
        unsafe {
            match ty {
                _ if dst.is_uniform() => frame.set(dst, 0, self.start.load(ty)),
                Type::S32 | Type::U32 | Type::F32 => self.gather::<u32, _>(frame.words(dst)),
                Type::S64 | Type::U64 | Type::F64 => self.gather::<u64, _>(frame.pairs(dst)),
                Type::S16 => self.gather::<i16, _>(frame.words(dst)),
                Type::U16 | Type::F16 => self.gather::<u16, _>(frame.words(dst)),
                Type::S8 => self.gather::<i8, _>(frame.words(dst)),
                Type::U8 | Type::Pred => self.gather::<u8, _>(frame.words(dst)),
            }
        }
    }

    /// Where lanes store to one address, the highest wins.
    #[inline(always)]
    pub unsafe fn store(self, frame: &Frame, ty: Type, value: Source) {
        let copies;
        // SAFETY: the caller's promise.
        unsafe {
            let words = match (frame.uniform(value), ty.bytes()) {
                (Err(slot), 8) => return self.scatter::<u64, _>(frame.pairs(slot)),
                (Ok(bits), 8) => {
                    return (self.lanes.iter()).for_each(|lane| self.at(lane).write(bits));
                }
                (Err(slot), _) => frame.words(slot),
                (Ok(bits), _) => {
                    copies = [bits as u32; MAX_WARP_SIZE].map(Word::new);
                    &copies[..frame.layout.padded_lanes]
                }
            };
            match ty.bytes() {
                4 => self.scatter::<u32, _>(words),
                2 => self.scatter::<u16, _>(words),
                _ => self.scatter::<u8, _>(words),
            }
        }
    }

    /// Whether so many chunks have all their lanes active and `step` bytes apart.
    #[inline(always)]
    fn has_rows(self, chunks: usize, step: usize) -> bool {
        let all = LaneMask::first_n(chunks).0 as u8;
        (self.pitch == 0) & (self.spread.step == step as i32) & (self.spread.regular_chunks == all)
    }

    /// The usual warp size gets code of its own, without loops.
    #[inline(always)]
    unsafe fn gather<T: Stored, L: Lane>(self, register: &[L]) {
        // SAFETY: the caller's promise.
        unsafe {
            match register.as_chunks::<CHUNK>().0 {
                usual if usual.len() == USUAL_CHUNKS => self.gather_chunks::<T, L>(usual),
                chunks => self.gather_chunks::<T, L>(chunks),
            }
        }
    }

    #[inline(always)]
    unsafe fn gather_chunks<T: Stored, L: Lane>(self, chunks: &[[L; CHUNK]]) {
        let rows = chunks.iter().zip(&self.spread.offsets);
        let put = |chunk: &[L; CHUNK], values: [T; CHUNK]| {
            (0..CHUNK).for_each(|lane| chunk[lane].set_bits(values[lane].bits()))
        };
        let at = |offset: u32| self.start.add(offset.into());
        // SAFETY: the caller's promise. Without a pitch, an inactive lane has the lowest address of
        // any active one.
        unsafe {
            if self.has_rows(chunks.len(), size_of::<T>()) {
                rows.for_each(|(chunk, offsets)| put(chunk, at(offsets[0]).read()));
            } else if self.has_rows(chunks.len(), 0) {
                rows.for_each(|(chunk, offsets)| put(chunk, [at(offsets[0]).read(); CHUNK]));
            } else if self.pitch == 0 && self.lanes.count() > FEW_LANES {
                for (number, (chunk, offsets)) in rows.enumerate() {
                    let active = (self.lanes.0 >> (CHUNK * number)) as u32;
                    let mut values = [T::default(); CHUNK];
                    for (value, &offset) in values.iter_mut().zip(offsets) {
                        *value = at(offset).read();
                    }
                    for (lane, (own, value)) in chunk.iter().zip(values).enumerate() {
                        let is_active = active & 1 << lane != 0;
                        own.set_bits(select_unpredictable(is_active, value.bits(), own.bits()));
                    }
                }
            } else {
                for lane in self.lanes.iter() {
                    chunks.as_flattened()[lane].set_bits(self.at(lane).read::<T>().bits());
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn scatter<T: Stored, L: Lane>(self, register: &[L]) {
        let is_adjacent = self.pitch == 0 && self.spread.step == size_of::<T>() as i32;
        let rows = LaneMask(u64::from(self.spread.regular_chunks) * u64::from(is_adjacent));
        let mut others = self.lanes;
        // Lanes that overlap a row must keep their order.
        if self.spread.is_straight || self.has_rows(register.len() / CHUNK, size_of::<T>()) {
            for number in rows.iter() {
                let chunk = &register.as_chunks::<CHUNK>().0[number];
                let values: [T; CHUNK] = array::from_fn(|lane| T::from_bits(chunk[lane].bits()));
                // SAFETY: the caller's promise, and all of the chunk's lanes are active.
                unsafe { self.at(CHUNK * number).write(values) };
                others -= LaneMask(LaneMask::first_n(CHUNK).0 << (CHUNK * number));
            }
        }
        for lane in others.iter() {
            // SAFETY: the caller's promise.
            unsafe { self.at(lane).write(T::from_bits(register[lane].bits())) };
        }
    }
}
