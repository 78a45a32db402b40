//! Addressing and filtering, as the OpenCL specification defines them.

use std::array;

use smallvec::SmallVec;
use warploom_isa::ImageKind;

use super::{Image, Texel};

/// The offsets in device memory of the pixels that a read used.
pub(crate) type Footprint = SmallVec<[u64; 8]>;

#[derive(Clone, Copy)]
pub(crate) enum Coordinates {
    Whole([i32; 3]),
    Real([f32; 3]),
}

/// The `CLK_*` bits of a sampler.
#[derive(Clone, Copy)]
struct Sampler(u32);

const NORMALIZED: u32 = 1;
const ADDRESSING: u32 = 0xE;
const CLAMP_TO_BORDER: u32 = 4;
const REPEAT: u32 = 6;
const MIRRORED_REPEAT: u32 = 8;
const LINEAR: u32 = 0x20;

/// The two neighbouring pixels on one axis, and the weight of the second.
#[derive(Clone, Copy, Default)]
struct Taps {
    pixels: [i32; 2],
    weight: f32,
}

impl Taps {
    fn only(pixel: i32) -> Self {
        Self {
            pixels: [pixel; 2],
            weight: 0.0,
        }
    }
}

impl Sampler {
    fn address(self, pixel: i32, side: i32) -> i32 {
        match self.0 & ADDRESSING {
            CLAMP_TO_BORDER => pixel,
            REPEAT => pixel.rem_euclid(side),
            _ => pixel.clamp(0, side - 1),
        }
    }

    fn taps(self, coordinate: f32, side: i32, linear: bool) -> Taps {
        let wrapped = match self.0 & ADDRESSING {
            REPEAT => coordinate - coordinate.floor(),
            MIRRORED_REPEAT => (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs(),
            _ => coordinate,
        };
        let scale = if self.0 & NORMALIZED == 0 { 1 } else { side };
        let position = wrapped * scale as f32;
        if !linear {
            return Taps::only(self.address(position.floor() as i32, side));
        }
        let before = (position - 0.5).floor();
        let first = before as i32;
        Taps {
            pixels: [first, first.saturating_add(1)].map(|pixel| self.address(pixel, side)),
            weight: position - 0.5 - before,
        }
    }
}

impl Image {
    /// Whether a read is outside the image, with a sampler that promises it will not be.
    pub(crate) fn is_overrun_by(&self, sampler: u32, at: Coordinates) -> bool {
        let Coordinates::Whole(at) = at else {
            return false;
        };
        let mut sides = self.size.iter().zip(at).take(self.axes().0);
        sampler & ADDRESSING == 0 && sides.any(|(&side, at)| at as u32 as usize >= side)
    }

    /// Its dimensions, and whether a further coordinate picks a layer.
    fn axes(&self) -> (usize, bool) {
        match self.kind {
            ImageKind::Image1d | ImageKind::Image1dBuffer => (1, false),
            ImageKind::Image1dArray => (1, true),
            ImageKind::Image2d => (2, false),
            ImageKind::Image2dArray => (2, true),
            ImageKind::Image3d => (3, false),
        }
    }

    /// Reads through a sampler; zero stands for none.
    pub(crate) fn sample(&self, sampler: u32, at: Coordinates, footprint: &mut Footprint) -> Texel {
        let sampler = Sampler(sampler);
        let (axes, is_array) = self.axes();
        let linear = sampler.0 & LINEAR != 0
            && self.format.gives_floats()
            && matches!(at, Coordinates::Real(_));

        let mut taps = [Taps::default(); 3];
        for (axis, taps) in taps.iter_mut().enumerate().take(axes) {
            let side = self.size[axis] as i32;
            *taps = match at {
                Coordinates::Whole(at) => Taps::only(sampler.address(at[axis], side)),
                Coordinates::Real(at) => sampler.taps(at[axis], side, linear),
            };
        }
        if is_array {
            let layer = match at {
                Coordinates::Whole(at) => at[axes],
                Coordinates::Real(at) => at[axes].round_ties_even() as i32,
            };
            taps[2] = Taps::only(layer.clamp(0, self.size[2] as i32 - 1));
        }
        if !linear {
            return self.fetch(taps.map(|taps| taps.pixels[0]), footprint);
        }

        let mut sum = [0f64; 4];
        for corner in 0..1usize << axes {
            let far = |axis: usize| corner >> axis & 1;
            let share = |axis: usize| [1.0 - taps[axis].weight, taps[axis].weight][far(axis)];
            let weight: f64 = (0..axes).map(|axis| f64::from(share(axis))).product();
            let pixel = array::from_fn(|axis| taps[axis].pixels[far(axis)]);
            for (sum, bits) in sum.iter_mut().zip(self.fetch(pixel, footprint)) {
                *sum += weight * f64::from(f32::from_bits(bits));
            }
        }
        sum.map(|value| (value as f32).to_bits())
    }
}
