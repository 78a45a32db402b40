//! How the addresses of a warp's lanes differ. One analysis gives an access its bounds check, its
//! fast path and its record.

use std::array;

use warploom_isa::{LaneMask, MAX_WARP_SIZE, Width};

use super::frame::{Frame, Lane, Word};
use crate::compile::AccessStep;

const CHUNK: usize = 8;

/// The part of an access's addresses that comes from per-lane registers.
#[derive(Clone)]
pub(super) struct Spread {
    /// The lowest of any active lane.
    pub lowest: u64,
    /// How far above it the highest is; `None` if that is 2 GiB or more.
    pub extent: Option<u32>,
    /// The step from each lane to the next, if there is one.
    pub stride: Option<i32>,
    /// How far above the lowest each lane is. Inactive lanes have zero.
    pub offsets: [u32; MAX_WARP_SIZE],
    /// Where the offsets are in the records, once they have been needed there.
    pub row: Option<u32>,
}

impl Default for Spread {
    fn default() -> Self {
        Self {
            lowest: 0,
            extent: None,
            stride: None,
            offsets: [0; MAX_WARP_SIZE],
            row: None,
        }
    }
}

impl Spread {
    /// Analyses an access by at least one lane.
    #[inline(always)]
    pub fn analyse(&mut self, frame: &Frame, step: &AccessStep, lanes: LaneMask) {
        let (access, srcs) = (&step.access, &step.operands.srcs);
        self.row = None;
        match (frame.uniform(srcs[0]), frame.uniform(srcs[1])) {
            (Ok(_), Ok(_)) => {
                (self.lowest, self.extent, self.stride) = (0, Some(0), Some(0));
                self.offsets = [0; MAX_WARP_SIZE];
            }
            (Ok(_), Err(index)) => {
                self.of_words(frame.words(index), access.scale, access.signed_index, lanes)
            }
            // A 32-bit base can be a little below zero before the offset is added.
            (Err(base), Ok(_)) if base.kind.width == Width::B32 => {
                self.of_words(frame.words(base), 1, true, lanes)
            }
            (Err(base), Ok(_)) => {
                let bases = frame.pairs(base);
                self.of_addresses(bases.len(), lanes, |lane| bases[lane].bits());
            }
            (Err(_), Err(index)) => {
                let indices = frame.words(index);
                self.of_addresses(indices.len(), lanes, |lane| {
                    let base = frame.get(srcs[0], lane);
                    let scaled = match access.signed_index {
                        true => i64::from(indices[lane].get() as i32),
                        false => i64::from(indices[lane].get()),
                    };
                    base.wrapping_add_signed(scaled.wrapping_mul(access.scale.into()))
                });
            }
        }
    }

    /// Reduces 64-bit addresses to their 32-bit distances from the first lane's.
    #[inline(always)]
    fn of_addresses(&mut self, count: usize, lanes: LaneMask, address: impl Fn(usize) -> u64) {
        let reference = address(lanes.first().unwrap_or(0));
        let distances = [const { Word::new(0) }; MAX_WARP_SIZE];
        let mut far = 0;
        for (lane, word) in distances[..count].iter().enumerate() {
            let distance = address(lane).wrapping_sub(reference);
            word.set_bits(distance);
            far |= distance.wrapping_add(1 << 31) >> 32 & (lanes.0 >> lane & 1).wrapping_neg();
        }
        self.of_words(&distances[..count], 1, true, lanes);
        self.lowest = self.lowest.wrapping_add(reference);
        self.extent = self.extent.filter(|_| far == 0);
    }

    #[inline(always)]
    fn of_words(&mut self, words: &[Word], scale: u32, signed: bool, lanes: LaneMask) {
        // With the sign bit flipped, signed numbers are in the order of unsigned ones.
        let flip = u32::from(signed) << 31;
        let chunks = words.as_chunks::<CHUNK>().0;
        let keys =
            |chunk: &[Word; CHUNK]| -> [u32; CHUNK] { array::from_fn(|i| chunk[i].get() ^ flip) };
        let active = |chunk: usize| -> [u32; CHUNK] {
            let bits = (lanes.0 >> (CHUNK * chunk)) as u32;
            array::from_fn(|i| if bits & 1 << i == 0 { 0 } else { u32::MAX })
        };

        let (mut lows, mut highs) = ([u32::MAX; CHUNK], [0; CHUNK]);
        for (number, chunk) in chunks.iter().enumerate() {
            let (keys, active) = (keys(chunk), active(number));
            lows = array::from_fn(|i| lows[i].min(keys[i] | !active[i]));
            highs = array::from_fn(|i| highs[i].max(keys[i] & active[i]));
        }
        let low = lows.into_iter().fold(u32::MAX, u32::min);
        let high = highs.into_iter().fold(0, u32::max);
        self.lowest = ((i64::from(low) - i64::from(flip)) as u64).wrapping_mul(scale.into());
        let extent = u64::from(high - low) * u64::from(scale);
        self.extent = i32::try_from(extent).ok().map(|extent| extent as u32);

        let offset = |key: u32| key.wrapping_sub(low).wrapping_mul(scale);
        let (at_lane_zero, stride) = line_through(lanes, |lane| offset(words[lane].get() ^ flip));
        let mut expected: [u32; CHUNK] =
            array::from_fn(|i| at_lane_zero.wrapping_add(stride.wrapping_mul(i as u32)));
        let mut deviations = [0; CHUNK];
        let rows = self.offsets.as_chunks_mut::<CHUNK>().0;
        for (number, (row, chunk)) in rows.iter_mut().zip(chunks).enumerate() {
            let (keys, active) = (keys(chunk), active(number));
            let offsets: [u32; CHUNK] = array::from_fn(|i| offset(keys[i]) & active[i]);
            deviations = array::from_fn(|i| deviations[i] | (offsets[i] ^ expected[i]) & active[i]);
            expected =
                array::from_fn(|i| expected[i].wrapping_add(stride.wrapping_mul(CHUNK as u32)));
            *row = offsets;
        }
        // A stride so long that the line wraps at 32 bits is not one.
        let straight = deviations.into_iter().fold(0, |all, bits| all | bits) == 0;
        let short = (stride as i32).unsigned_abs() < i32::MAX as u32 / MAX_WARP_SIZE as u32;
        self.stride = (straight && short).then_some(stride as i32);
    }
}

/// The value at lane zero and the slope of the line through the first two active lanes.
#[inline(always)]
fn line_through(lanes: LaneMask, value: impl Fn(usize) -> u32) -> (u32, u32) {
    let mut active = lanes.iter();
    let first = active.next().unwrap_or(0);
    let slope = active.next().map_or(0, |second| {
        let rise = value(second).wrapping_sub(value(first)) as i32;
        match second - first {
            1 => rise as u32,
            run => (rise / run as i32) as u32,
        }
    });
    (
        value(first).wrapping_sub(slope.wrapping_mul(first as u32)),
        slope,
    )
}
