//! The analysis of addresses in AVX2. It runs for nearly every access, and the compiler does not
//! vectorise its reductions.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use warploom_isa::LaneMask;

use super::{Keys, Spread, USUAL_CHUNKS};
use crate::compile::CHUNK;
use crate::host;

const USUAL_LANES: usize = USUAL_CHUNKS * CHUNK;

/// Does what [`Spread::of_keys`] does and says so, if the host has AVX2.
#[inline(always)]
pub(super) fn analyse(spread: &mut Spread, keys: Keys) -> bool {
    let can = host::has_modern_vectors();
    if can {
        // SAFETY: the host has AVX2.
        unsafe {
            match keys.words.len() == USUAL_LANES && keys.lanes == LaneMask::first_n(USUAL_LANES) {
                true => with_avx2::<true>(spread, keys),
                false => with_avx2::<false>(spread, keys),
            }
        }
    }
    can
}

/// A full warp of the usual size gets code of its own, without loops or masks.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn with_avx2<const IS_FULL: bool>(spread: &mut Spread, mut keys: Keys) {
    if IS_FULL {
        (keys.words, keys.lanes) = (&keys.words[..USUAL_LANES], LaneMask::first_n(USUAL_LANES));
    }
    let splat = |word: u32| _mm256_set1_epi32(word as i32);
    let ones = splat(u32::MAX);
    let lane_bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    let chunks = keys.words.as_chunks::<CHUNK>().0;
    // A chunk's keys, and a mask of its active lanes.
    let read = |number: usize| {
        // SAFETY: a chunk has the size of a vector.
        let words = unsafe { _mm256_loadu_si256(chunks[number].as_ptr().cast()) };
        let bits = _mm256_and_si256(splat((keys.lanes.0 >> (CHUNK * number)) as u32), lane_bits);
        (
            _mm256_xor_si256(words, splat(keys.flip)),
            _mm256_cmpeq_epi32(bits, lane_bits),
        )
    };

    // The highest key is found as the lowest complement.
    let (mut lows, mut complements) = (ones, ones);
    for number in 0..chunks.len() {
        let (own, active) = read(number);
        lows = _mm256_min_epu32(lows, _mm256_or_si256(own, _mm256_xor_si256(active, ones)));
        complements = _mm256_min_epu32(
            complements,
            _mm256_xor_si256(_mm256_and_si256(own, active), ones),
        );
    }
    let (low, high) = (least(lows), !least(complements));
    let (at_lane_zero, step) = spread.set_outline(keys, low, high);

    let ramp = _mm256_mullo_epi32(splat(step), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    let mut line = splat(at_lane_zero);
    let mut off_line = splat(0);
    let mut regular_chunks = 0;
    for (number, row) in spread.offsets.iter_mut().enumerate().take(chunks.len()) {
        let (own, active) = read(number);
        let offsets = _mm256_mullo_epi32(_mm256_sub_epi32(own, splat(low)), splat(keys.scale));
        // SAFETY: a row has the size of a vector.
        unsafe { _mm256_storeu_si256(row.as_mut_ptr().cast(), _mm256_and_si256(offsets, active)) };

        let starts = _mm256_sub_epi32(offsets, ramp);
        let agree = _mm256_cmpeq_epi32(
            starts,
            _mm256_broadcastd_epi32(_mm256_castsi256_si128(starts)),
        );
        regular_chunks |=
            u8::from(_mm256_movemask_epi8(_mm256_and_si256(agree, active)) == -1) << number;
        off_line = _mm256_or_si256(
            off_line,
            _mm256_and_si256(_mm256_xor_si256(starts, line), active),
        );
        line = _mm256_add_epi32(line, splat(step.wrapping_mul(CHUNK as u32)));
    }
    spread.regular_chunks = regular_chunks;
    spread.is_straight &= _mm256_testz_si256(off_line, off_line) == 1;
}

#[inline]
#[target_feature(enable = "avx2")]
fn least(eight: __m256i) -> u32 {
    let four = _mm_min_epu32(
        _mm256_castsi256_si128(eight),
        _mm256_extracti128_si256::<1>(eight),
    );
    let two = _mm_min_epu32(four, _mm_shuffle_epi32::<0b1110>(four));
    _mm_cvtsi128_si32(_mm_min_epu32(two, _mm_shuffle_epi32::<0b01>(two))) as u32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::run::frame::Word;

    proptest! {
        #![proptest_config(crate::tests::seeded())]

        #[test]
        fn it_agrees_with_the_definition(
            (start, step, jump) in (any::<u32>(), -3..4i32, prop_oneof![Just(0), any::<u32>()]),
            (row, chunks, scale, signed) in (1..20u32, 1..=8usize, 0..9u32, any::<bool>()),
            lanes in prop_oneof![Just(u64::MAX), any::<u64>()],
        ) {
            let word = |lane: u32| start.wrapping_add_signed(step * lane as i32).wrapping_add(jump.wrapping_mul(lane / row));
            let words: Vec<_> = (0..(CHUNK * chunks) as u32).map(word).map(Word::new).collect();
            let lanes = LaneMask(lanes | 4) & LaneMask::first_n(words.len());
            let keys = Keys { words: &words, flip: u32::from(signed) << 31, scale, lanes };
            let mut expected = Spread::default();
            let mut found = Spread::default();
            expected.of_keys(keys);
            prop_assert!(!analyse(&mut found, keys) || found == expected, "{found:?}\n{expected:?}");
        }
    }
}
