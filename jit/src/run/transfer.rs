//! Moving a warp's lanes between registers and memory, once their bounds have been checked.
#![allow(unsafe_code)]

use warploom_isa::{LaneMask, Type};

use super::frame::{Frame, Lane, Word};
use super::spread::Spread;
use crate::compile::{CHUNK, Slot, Source};
use crate::memory::Pointer;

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
        // SAFETY: the caller's promise.
        unsafe {
            match (frame.uniform(value), ty.bytes()) {
                (Ok(bits), _) => self
                    .lanes
                    .iter()
                    .for_each(|lane| self.at(lane).store(ty, bits)),
                (Err(slot), 4) => self.scatter::<u32, Word>(frame.words(slot)),
                (Err(slot), 8) => self.scatter::<u64, _>(frame.pairs(slot)),
                (Err(slot), 2) => self.scatter::<u16, _>(frame.words(slot)),
                (Err(slot), _) => self.scatter::<u8, _>(frame.words(slot)),
            }
        }
    }

    /// The chunks whose lanes are all active and `step` bytes apart.
    #[inline(always)]
    fn chunks_with(self, step: usize) -> u8 {
        let applies = self.pitch == 0 && self.spread.step == step as i32;
        if applies {
            self.spread.regular_chunks
        } else {
            0
        }
    }

    #[inline(always)]
    unsafe fn gather<T: Stored, L: Lane>(self, register: &[L]) {
        let same = self.chunks_with(0);
        let adjacent = self.chunks_with(size_of::<T>());
        let chunks = register
            .as_chunks::<CHUNK>()
            .0
            .iter()
            .zip(&self.spread.offsets);
        for (number, (chunk, offsets)) in chunks.enumerate() {
            let first = self.start.add(offsets[0].into());
            let active = self.lanes.0 >> (CHUNK * number) & 0xff;
            let put = |values: [T; CHUNK]| {
                (0..CHUNK).for_each(|lane| chunk[lane].set_bits(values[lane].bits()))
            };
            // SAFETY: the caller's promise, and only active lanes are read.
            unsafe {
                if adjacent >> number & 1 == 1 {
                    put(first.read());
                } else if same >> number & 1 == 1 {
                    put([first.read(); CHUNK]);
                } else if active == 0xff && self.pitch == 0 {
                    for (lane, &offset) in chunk.iter().zip(offsets) {
                        lane.set_bits(self.start.add(offset.into()).read::<T>().bits());
                    }
                } else {
                    for lane in LaneMask(active).iter() {
                        chunk[lane % CHUNK]
                            .set_bits(self.at(CHUNK * number + lane).read::<T>().bits());
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn scatter<T: Stored, L: Lane>(self, register: &[L]) {
        let adjacent = self.chunks_with(size_of::<T>());
        let chunks = register
            .as_chunks::<CHUNK>()
            .0
            .iter()
            .zip(&self.spread.offsets);
        for (number, (chunk, offsets)) in chunks.enumerate() {
            let mut values = [T::default(); CHUNK];
            values
                .iter_mut()
                .zip(chunk)
                .for_each(|(value, lane)| *value = T::from_bits(lane.bits()));
            // SAFETY: the caller's promise, and only active lanes are written.
            unsafe {
                if adjacent >> number & 1 == 1 {
                    self.start.add(offsets[0].into()).write(values);
                } else {
                    for lane in LaneMask(self.lanes.0 >> (CHUNK * number) & 0xff).iter() {
                        self.at(CHUNK * number + lane).write(values[lane % CHUNK]);
                    }
                }
            }
        }
    }
}
