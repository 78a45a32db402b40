//! Which channels a pixel has, and in what order.

use warploom_isa::Type;

use super::Texel;
use super::channel::{CHANNEL_TYPES, ChannelType};

/// A channel order and a channel type, with OpenCL's numbers for both.
#[derive(Clone, Copy, Debug)]
pub struct ImageFormat {
    order: &'static Order,
    channel: &'static ChannelType,
}

#[derive(Debug)]
struct Order {
    code: u32,
    /// For each stored channel, the components of a texel that it gives. It stores the first.
    components: &'static [&'static [usize]],
    allows: fn(&ChannelType) -> bool,
}

const R: &[usize] = &[0];
const G: &[usize] = &[1];
const B: &[usize] = &[2];
const A: &[usize] = &[3];

const DEPTH: u32 = 0x10BD;
const SRGBA: u32 = 0x10C1;
const SBGRA: u32 = 0x10C2;

#[rustfmt::skip]
static ORDERS: [Order; 14] = [
    Order { code: 0x10B0, components: &[R], allows: is_plain },
    Order { code: 0x10B1, components: &[A], allows: is_plain },
    Order { code: 0x10B2, components: &[R, G], allows: is_plain },
    Order { code: 0x10B3, components: &[R, A], allows: is_plain },
    Order { code: 0x10B4, components: &[R, G, B], allows: |ty| ty.packing.len() == 3 },
    Order { code: 0x10B5, components: &[R, G, B, A], allows: |ty| ty.packing.len() != 3 },
    Order { code: 0x10B6, components: &[B, G, R, A], allows: is_byte },
    Order { code: 0x10B7, components: &[A, R, G, B], allows: is_byte },
    // Intensity and luminance.
    Order { code: 0x10B8, components: &[&[0, 1, 2, 3]], allows: is_brightness },
    Order { code: 0x10B9, components: &[&[0, 1, 2]], allows: is_brightness },
    Order { code: DEPTH, components: &[R], allows: is_depth },
    Order { code: SRGBA, components: &[R, G, B, A], allows: is_colour_byte },
    Order { code: SBGRA, components: &[B, G, R, A], allows: is_colour_byte },
    Order { code: 0x10C3, components: &[A, B, G, R], allows: is_byte },
];

fn is_plain(ty: &ChannelType) -> bool {
    !ty.is_packed()
}

fn is_byte(ty: &ChannelType) -> bool {
    ty.stored.bytes() == 1
}

fn is_brightness(ty: &ChannelType) -> bool {
    is_plain(ty) && ty.gives_floats()
}

fn is_depth(ty: &ChannelType) -> bool {
    is_brightness(ty) && matches!(ty.stored, Type::U16 | Type::F32)
}

fn is_colour_byte(ty: &ChannelType) -> bool {
    ty.normalized && ty.stored == Type::U8
}

impl ImageFormat {
    /// The format with this `cl_channel_order` and `cl_channel_type`, if it is supported.
    pub fn new(order: u32, channel_type: u32) -> Option<Self> {
        Self::all().find(|format| (format.order(), format.channel_type()) == (order, channel_type))
    }

    /// Every supported format.
    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.iter().flat_map(|order| {
            let allowed = CHANNEL_TYPES.iter().filter(|ty| (order.allows)(ty));
            allowed.map(move |channel| Self { order, channel })
        })
    }

    /// Its `cl_channel_order`.
    pub fn order(self) -> u32 {
        self.order.code
    }

    /// Its `cl_channel_type`.
    pub fn channel_type(self) -> u32 {
        self.channel.code
    }

    /// The size of a pixel.
    pub fn pixel_bytes(self) -> usize {
        let values = match self.channel.is_packed() {
            true => 1,
            false => self.order.components.len(),
        };
        values * self.channel.stored.bytes() as usize
    }

    /// The pixel for a colour, given as the bits of four `f32`, `i32` or `u32` values.
    pub fn encode(self, colour: [u32; 4]) -> Vec<u8> {
        self.pixel(colour).to_le_bytes()[..self.pixel_bytes()].to_vec()
    }

    pub(super) fn pixel(self, texel: Texel) -> u128 {
        let texel = self.with_gamma(texel, to_srgb);
        let channels = self.order.components.iter().enumerate();
        channels.fold(0, |pixel, (index, components)| {
            pixel | self.channel.encode(texel[components[0]], index)
        })
    }

    pub(super) fn decode(self, pixel: u128) -> Texel {
        let opaque = if self.gives_floats() {
            1f32.to_bits()
        } else {
            1
        };
        let mut texel = [0, 0, 0, opaque];
        for (index, &components) in self.order.components.iter().enumerate() {
            for &component in components {
                texel[component] = self.channel.decode(pixel, index);
            }
        }
        self.with_gamma(texel, from_srgb)
    }

    pub(super) fn gives_floats(self) -> bool {
        self.channel.gives_floats()
    }

    /// Puts the colours of an sRGB format through a curve. Alpha is always linear.
    fn with_gamma(self, mut texel: Texel, curve: fn(f64) -> f64) -> Texel {
        if matches!(self.order.code, SRGBA | SBGRA) {
            for bits in &mut texel[..3] {
                *bits = (curve(f32::from_bits(*bits).into()) as f32).to_bits();
            }
        }
        texel
    }
}

impl PartialEq for ImageFormat {
    fn eq(&self, other: &Self) -> bool {
        (self.order(), self.channel_type()) == (other.order(), other.channel_type())
    }
}

impl Eq for ImageFormat {}

fn from_srgb(stored: f64) -> f64 {
    match stored <= 0.04045 {
        true => stored / 12.92,
        false => libm::pow((stored + 0.055) / 1.055, 2.4),
    }
}

fn to_srgb(linear: f64) -> f64 {
    match linear < 0.0031308 {
        true => linear * 12.92,
        false => 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055,
    }
}
