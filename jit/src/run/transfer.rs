//! Moving a warp's lanes between registers and memory, once their bounds have been checked.
#![allow(unsafe_code)]

use warploom_isa::{LaneMask, Type};

use super::frame::{Frame, Lane};
use super::spread::Spread;
use crate::compile::{Slot, Source};
use crate::memory::Pointer;

/// Where each active lane's element is: `start + spread.offsets[lane] + pitch * lane`.
///
/// Whoever makes one has checked that all of those are mapped.
#[derive(Clone, Copy)]
pub(super) struct Elements<'a> {
    pub start: Pointer,
    pub spread: &'a Spread,
    /// Not zero in private memory, where each lane has its own.
    pub pitch: u64,
    pub lanes: LaneMask,
}

impl Elements<'_> {
    /// # Safety
    /// Each lane's element must be mapped.
    #[inline(always)]
    pub unsafe fn load(self, frame: &Frame, ty: Type, dst: Slot) {
        macro_rules! gather {
            ($stored:ty, $lanes:expr) => {
                self.each($lanes, size_of::<$stored>(), |lane, at| {
                    // SAFETY: the caller's promise.
                    lane.set_bits(unsafe { at.read::<$stored>() } as u64);
                })
            };
        }
        if dst.is_uniform() {
            // SAFETY: the caller's promise. A uniform load has one address, which is the lowest.
            return frame.set(dst, 0, unsafe { self.start.load(ty) });
        }
        match ty {
            Type::S8 => gather!(i8, frame.words(dst)),
            Type::S16 => gather!(i16, frame.words(dst)),
            _ => match ty.bytes() {
                1 => gather!(u8, frame.words(dst)),
                2 => gather!(u16, frame.words(dst)),
                4 => gather!(u32, frame.words(dst)),
                _ => gather!(u64, frame.pairs(dst)),
            },
        }
    }

    /// Where lanes store to one address, the highest wins.
    ///
    /// # Safety
    /// Each lane's element must be mapped.
    #[inline(always)]
    pub unsafe fn store(self, frame: &Frame, ty: Type, value: Source) {
        macro_rules! scatter {
            ($stored:ty, $lanes:ident) => {
                match frame.uniform(value) {
                    Ok(bits) => self.each(&self.spread.offsets, size_of::<$stored>(), |_, at| {
                        // SAFETY: the caller's promise.
                        unsafe { at.write(bits as $stored) }
                    }),
                    Err(slot) => self.each(frame.$lanes(slot), size_of::<$stored>(), |lane, at| {
                        // SAFETY: the caller's promise.
                        unsafe { at.write(lane.bits() as $stored) }
                    }),
                }
            };
        }
        match ty.bytes() {
            1 => scatter!(u8, words),
            2 => scatter!(u16, words),
            4 => scatter!(u32, words),
            _ => scatter!(u64, pairs),
        }
    }

    /// Visits each active lane with its element. The first two loops become vector code.
    #[inline(always)]
    fn each<L>(self, all: &[L], element_bytes: usize, visit: impl Fn(&L, Pointer)) {
        let offsets = &self.spread.offsets;
        let at =
            |lane: usize, offset: u32| self.start.add(u64::from(offset) + self.pitch * lane as u64);
        if self.lanes.0 & self.lanes.0.wrapping_add(1) != 0 {
            for lane in self.lanes.iter() {
                visit(&all[lane], at(lane, offsets[lane]));
            }
            return;
        }
        let active = &all[..self.lanes.end()];
        match (self.pitch, self.spread.stride) {
            (0, Some(0)) => active.iter().for_each(|lane| visit(lane, self.start)),
            (0, Some(stride)) if stride == element_bytes as i32 => {
                for (number, lane) in active.iter().enumerate() {
                    visit(lane, self.start.add((number * element_bytes) as u64));
                }
            }
            (0, _) => {
                for (lane, &offset) in active.iter().zip(offsets) {
                    visit(lane, self.start.add(offset.into()));
                }
            }
            _ => {
                for (number, (lane, &offset)) in active.iter().zip(offsets).enumerate() {
                    visit(lane, at(number, offset));
                }
            }
        }
    }
}
