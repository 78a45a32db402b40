//! How the addresses of a warp's lanes differ. One analysis gives an access its bounds check, its
//! fast path and its record.

#[cfg(target_arch = "x86_64")]
mod avx2;

use warploom_isa::{LaneMask, MAX_WARP_SIZE, Width};

use super::frame::{Frame, Lane, Word};
use crate::compile::{AccessStep, CHUNK};

const CHUNKS: usize = MAX_WARP_SIZE / CHUNK;

/// Those of a warp of 32 lanes.
pub(super) const USUAL_CHUNKS: usize = 32 / CHUNK;

/// The part of an access's addresses that comes from per-lane registers.
#[derive(Clone, Debug, Default, PartialEq)]
#[repr(C, align(32))]
pub(super) struct Spread {
    /// How far above the lowest each lane is. Inactive lanes have zero.
    pub offsets: [[u32; CHUNK]; CHUNKS],
    /// The lowest of any active lane.
    pub lowest: u64,
    /// How far above it the highest is; `None` if that is 2 GiB or more.
    pub extent: Option<u32>,
    /// The step from the first active lane to the next.
    pub step: i32,
    /// A bit for each chunk whose lanes are all active and that step apart, as in a row of a tile.
    pub regular_chunks: u8,
    /// Whether all active lanes lie on one line with that step.
    pub is_straight: bool,
    /// Where the offsets are in the records, once they have been needed there.
    pub row: Option<u32>,
}

impl Spread {
    #[inline(always)]
    pub fn offset(&self, lane: usize) -> u32 {
        self.offsets.as_flattened()[lane]
    }

    /// Analyses an access by at least one lane.
    #[inline(always)]
    pub fn analyse(&mut self, frame: &Frame, step: &AccessStep, lanes: LaneMask) {
        let (access, srcs) = (&step.access, &step.operands.srcs);
        self.row = None;
        let distances;
        let (words, scale, signed, reference) =
            match (frame.uniform(srcs[0]), frame.uniform(srcs[1])) {
                (Ok(_), Ok(_)) => return self.of_one_address(lanes),
                (Ok(_), Err(index)) => (frame.words(index), access.scale, access.signed_index, 0),
                // A 32-bit base can be a little below zero before the offset is added.
                (Err(base), Ok(_)) if base.kind.width == Width::B32 => {
                    (frame.words(base), 1, true, 0)
                }
                (Err(base), index) => {
                    distances = [const { Word::new(0) }; MAX_WARP_SIZE];
                    let distances = &distances[..frame.layout.padded_lanes];
                    let indices = index.err().map(|it| frame.words(it).iter().map(Word::get));
                    let address =
                        |(base, index): (u64, u32)| base.wrapping_add_signed(access.scaled(index));
                    let (short, long) = (frame.words(base), frame.pairs(base));
                    let (short, long) = (short.iter().map(Lane::bits), long.iter().map(Lane::bits));
                    let reference = match (indices, base.kind.width) {
                        (None, _) => narrow(distances, lanes, long),
                        (Some(it), Width::B32) => {
                            narrow(distances, lanes, short.zip(it).map(address))
                        }
                        (Some(it), _) => narrow(distances, lanes, long.zip(it).map(address)),
                    };
                    let Some(reference) = reference else {
                        self.extent = None;
                        return;
                    };
                    (distances, 1, true, reference)
                }
            };
        self.of_words(words, scale, signed, lanes);
        self.lowest = self.lowest.wrapping_add(reference);
    }

    #[inline(always)]
    fn of_one_address(&mut self, lanes: LaneMask) {
        let full = lanes
            .0
            .to_le_bytes()
            .into_iter()
            .map(|bits| u8::from(bits == u8::MAX));
        *self = Self {
            extent: Some(0),
            regular_chunks: full.rfold(0, |all, bit| all << 1 | bit),
            is_straight: true,
            ..Self::default()
        };
    }

    #[inline(always)]
    fn of_words(&mut self, words: &[Word], scale: u32, signed: bool, lanes: LaneMask) {
        let keys = Keys {
            words,
            flip: u32::from(signed) << 31,
            scale,
            lanes,
        };
        #[cfg(target_arch = "x86_64")]
        if avx2::analyse(self, keys) {
            return;
        }
        self.of_keys(keys);
    }

    /// The definition, lane by lane.
    fn of_keys(&mut self, keys: Keys) {
        let active = keys.lanes.iter().map(|lane| keys.get(lane));
        let low = active.clone().min().unwrap_or(0);
        let high = active.max().unwrap_or(0);
        let (at_lane_zero, step) = self.set_outline(keys, low, high);
        for number in 0..keys.words.len() / CHUNK {
            let (first, mut regular) = (CHUNK * number, true);
            for lane in first..first + CHUNK {
                let is_active = keys.lanes.contains(lane);
                let offset = if is_active { keys.offset(lane, low) } else { 0 };
                self.offsets[number][lane - first] = offset;
                let from =
                    |start: u32, lanes: usize| start.wrapping_add(step.wrapping_mul(lanes as u32));
                self.is_straight &= !is_active || offset == from(at_lane_zero, lane);
                regular &= is_active && offset == from(self.offset(first), lane - first);
            }
            self.regular_chunks |= u8::from(regular) << number;
        }
    }

    /// Sets all that follows from the lowest key, the highest, and the first two active lanes.
    /// Returns the line through those two, as its offset at lane zero and its step.
    #[inline(always)]
    fn set_outline(&mut self, keys: Keys, low: u32, high: u32) -> (u32, u32) {
        self.lowest =
            ((i64::from(low) - i64::from(keys.flip)) as u64).wrapping_mul(keys.scale.into());
        let extent = u64::from(high - low) * u64::from(keys.scale);
        self.extent = i32::try_from(extent).ok().map(|extent| extent as u32);

        let mut active = keys.lanes.iter();
        let first = active.next().unwrap_or(0);
        self.step = active.next().map_or(0, |second| {
            let rise = keys
                .offset(second, low)
                .wrapping_sub(keys.offset(first, low)) as i32;
            if second == first + 1 {
                rise
            } else {
                rise / (second - first) as i32
            }
        });
        // A step so long that the line wraps at 32 bits is not one.
        self.is_straight = self.step.unsigned_abs() < i32::MAX as u32 / MAX_WARP_SIZE as u32;
        self.regular_chunks = 0;
        let step = self.step as u32;
        (
            keys.offset(first, low)
                .wrapping_sub(step.wrapping_mul(first as u32)),
            step,
        )
    }
}

/// The 32-bit numbers that lanes' addresses differ by.
#[derive(Clone, Copy)]
struct Keys<'a> {
    words: &'a [Word],
    /// With the sign bit flipped, signed numbers are in the order of unsigned ones.
    flip: u32,
    scale: u32,
    lanes: LaneMask,
}

impl Keys<'_> {
    #[inline(always)]
    fn get(self, lane: usize) -> u32 {
        self.words[lane].get() ^ self.flip
    }

    #[inline(always)]
    fn offset(self, lane: usize, lowest_key: u32) -> u32 {
        self.get(lane)
            .wrapping_sub(lowest_key)
            .wrapping_mul(self.scale)
    }
}

/// Writes each lane's distance from the first active lane's address, and returns that address
/// unless an active lane is too far from it.
#[inline(always)]
fn narrow(
    distances: &[Word],
    lanes: LaneMask,
    addresses: impl Iterator<Item = u64> + Clone,
) -> Option<u64> {
    let reference = addresses.clone().nth(lanes.first()?)?;
    let is_far = |distance: u64| distance.wrapping_add(1 << 31) >> 32;
    let mut far = 0;
    for (word, address) in distances.iter().zip(addresses.clone()) {
        word.set_bits(address.wrapping_sub(reference));
        far |= is_far(address.wrapping_sub(reference));
    }
    // What inactive lanes hold does not matter.
    let mut active = addresses
        .enumerate()
        .filter(|&(lane, _)| lanes.contains(lane));
    (far == 0 || active.all(|(_, it)| is_far(it.wrapping_sub(reference)) == 0)).then_some(reference)
}
