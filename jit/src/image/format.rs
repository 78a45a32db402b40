//! How a pixel's channels are stored.

use smallvec::SmallVec;
use warploom_isa::{Conversion, Rounding, Type};

use super::Texel;

/// A channel order and a channel type, with OpenCL's numbers for both.
#[derive(Clone, Copy, Debug)]
pub struct ImageFormat {
    order: &'static Order,
    channel: &'static Channel,
}

#[derive(Debug)]
struct Order {
    code: u32,
    /// For each stored channel, the components of a texel that it gives. It stores the first.
    components: &'static [&'static [usize]],
    allows: fn(&Channel) -> bool,
}

#[derive(Debug)]
struct Channel {
    code: u32,
    stored: Type,
    normalized: bool,
}

const R: &[usize] = &[0];
const G: &[usize] = &[1];
const B: &[usize] = &[2];
const A: &[usize] = &[3];

#[rustfmt::skip]
static ORDERS: [Order; 9] = [
    Order { code: 0x10B0, components: &[R], allows: |_| true },
    Order { code: 0x10B1, components: &[A], allows: |_| true },
    Order { code: 0x10B2, components: &[R, G], allows: |_| true },
    Order { code: 0x10B3, components: &[R, A], allows: |_| true },
    Order { code: 0x10B5, components: &[R, G, B, A], allows: |_| true },
    Order { code: 0x10B6, components: &[B, G, R, A], allows: Channel::is_byte },
    Order { code: 0x10B7, components: &[A, R, G, B], allows: Channel::is_byte },
    // Intensity and luminance.
    Order { code: 0x10B8, components: &[&[0, 1, 2, 3]], allows: Channel::gives_floats },
    Order { code: 0x10B9, components: &[&[0, 1, 2]], allows: Channel::gives_floats },
];

#[rustfmt::skip]
static CHANNELS: [Channel; 12] = [
    Channel { code: 0x10D0, stored: Type::S8, normalized: true },
    Channel { code: 0x10D1, stored: Type::S16, normalized: true },
    Channel { code: 0x10D2, stored: Type::U8, normalized: true },
    Channel { code: 0x10D3, stored: Type::U16, normalized: true },
    Channel { code: 0x10D7, stored: Type::S8, normalized: false },
    Channel { code: 0x10D8, stored: Type::S16, normalized: false },
    Channel { code: 0x10D9, stored: Type::S32, normalized: false },
    Channel { code: 0x10DA, stored: Type::U8, normalized: false },
    Channel { code: 0x10DB, stored: Type::U16, normalized: false },
    Channel { code: 0x10DC, stored: Type::U32, normalized: false },
    Channel { code: 0x10DD, stored: Type::F16, normalized: false },
    Channel { code: 0x10DE, stored: Type::F32, normalized: false },
];

impl ImageFormat {
    /// The format with this `cl_channel_order` and `cl_channel_type`, if it is supported.
    pub fn new(order: u32, channel_type: u32) -> Option<Self> {
        Self::all().find(|format| (format.order(), format.channel_type()) == (order, channel_type))
    }

    /// Every supported format.
    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.iter().flat_map(|order| {
            let allowed = CHANNELS.iter().filter(|channel| (order.allows)(channel));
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
        self.order.components.len() * self.channel.bytes()
    }

    /// The pixel for a colour, given as the bits of four `f32`, `i32` or `u32` values.
    pub fn encode(self, colour: [u32; 4]) -> Vec<u8> {
        self.pixel(colour).into_vec()
    }

    pub(super) fn pixel(self, texel: Texel) -> SmallVec<[u8; 16]> {
        let channels = self.order.components.iter();
        let stored = channels.map(|components| self.channel.encode(texel[components[0]]));
        let bytes = |bits: u32| bits.to_le_bytes().into_iter().take(self.channel.bytes());
        stored.flat_map(bytes).collect()
    }

    pub(super) fn decode(self, pixel: &[u8]) -> Texel {
        let opaque = if self.gives_floats() {
            1f32.to_bits()
        } else {
            1
        };
        let mut texel = [0, 0, 0, opaque];
        let channels = pixel.chunks(self.channel.bytes());
        for (bytes, components) in channels.zip(self.order.components) {
            let bits = bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            for &component in *components {
                texel[component] = self.channel.decode(bits);
            }
        }
        texel
    }

    pub(super) fn gives_floats(self) -> bool {
        self.channel.gives_floats()
    }
}

impl PartialEq for ImageFormat {
    fn eq(&self, other: &Self) -> bool {
        (self.order(), self.channel_type()) == (other.order(), other.channel_type())
    }
}

impl Eq for ImageFormat {}

impl Channel {
    fn bytes(&self) -> usize {
        self.stored.bytes() as usize
    }

    fn is_byte(&self) -> bool {
        self.bytes() == 1
    }

    fn gives_floats(&self) -> bool {
        self.normalized || self.stored.is_float()
    }

    fn largest(&self) -> i64 {
        (1 << (self.stored.bits() - u32::from(self.stored.is_signed()))) - 1
    }

    fn decode(&self, bits: u64) -> u32 {
        if self.normalized {
            let fraction = self.stored.extend(bits) as i64 as f32 / self.largest() as f32;
            fraction.max(-1.0).to_bits()
        } else if self.stored == Type::F16 {
            convert(Type::F16, Type::F32, bits)
        } else {
            self.stored.extend(bits) as u32
        }
    }

    fn encode(&self, bits: u32) -> u32 {
        let largest = self.largest();
        if self.normalized {
            let scaled = f32::from_bits(bits) * largest as f32;
            convert(Type::F32, self.stored, scaled.to_bits().into())
        } else if self.stored == Type::F16 {
            convert(Type::F32, Type::F16, bits.into())
        } else if self.stored.is_signed() {
            i64::from(bits as i32).clamp(-largest - 1, largest) as u32
        } else {
            i64::from(bits).min(largest) as u32
        }
    }
}

fn convert(from: Type, to: Type, bits: u64) -> u32 {
    let rounding = Rounding::Nearest;
    Conversion { from, to, rounding }.apply(bits) as u32
}
