//! The types of channels, and how a value becomes their bits.

use warploom_isa::{Conversion, Rounding, Type};

#[derive(Debug)]
pub(super) struct ChannelType {
    /// Its `cl_channel_type`.
    pub code: u32,
    pub stored: Type,
    pub normalized: bool,
    /// Where all channels share one stored value, the bits of each, the last in the lowest.
    pub packing: &'static [u32],
}

#[rustfmt::skip]
pub(super) static CHANNEL_TYPES: [ChannelType; 16] = [
    ChannelType { code: 0x10D0, stored: Type::S8, normalized: true, packing: &[] },
    ChannelType { code: 0x10D1, stored: Type::S16, normalized: true, packing: &[] },
    ChannelType { code: 0x10D2, stored: Type::U8, normalized: true, packing: &[] },
    ChannelType { code: 0x10D3, stored: Type::U16, normalized: true, packing: &[] },
    ChannelType { code: 0x10D4, stored: Type::U16, normalized: true, packing: &[5, 6, 5] },
    ChannelType { code: 0x10D5, stored: Type::U16, normalized: true, packing: &[5, 5, 5] },
    ChannelType { code: 0x10D6, stored: Type::U32, normalized: true, packing: &[10, 10, 10] },
    ChannelType { code: 0x10D7, stored: Type::S8, normalized: false, packing: &[] },
    ChannelType { code: 0x10D8, stored: Type::S16, normalized: false, packing: &[] },
    ChannelType { code: 0x10D9, stored: Type::S32, normalized: false, packing: &[] },
    ChannelType { code: 0x10DA, stored: Type::U8, normalized: false, packing: &[] },
    ChannelType { code: 0x10DB, stored: Type::U16, normalized: false, packing: &[] },
    ChannelType { code: 0x10DC, stored: Type::U32, normalized: false, packing: &[] },
    ChannelType { code: 0x10DD, stored: Type::F16, normalized: false, packing: &[] },
    ChannelType { code: 0x10DE, stored: Type::F32, normalized: false, packing: &[] },
    ChannelType { code: 0x10E0, stored: Type::U32, normalized: true, packing: &[10, 10, 10, 2] },
];

impl ChannelType {
    pub fn is_packed(&self) -> bool {
        !self.packing.is_empty()
    }

    pub fn gives_floats(&self) -> bool {
        self.normalized || self.stored.is_float()
    }

    /// The value of a pixel's channel with this index.
    pub fn decode(&self, pixel: u128, index: usize) -> u32 {
        let (shift, width) = self.field(index);
        let bits = (pixel >> shift) as u64 & ((1 << width) - 1);
        if self.normalized {
            let fraction = self.stored.extend(bits) as i64 as f32 / self.largest(width) as f32;
            fraction.max(-1.0).to_bits()
        } else if self.stored == Type::F16 {
            convert(Type::F16, Type::F32, bits)
        } else {
            self.stored.extend(bits) as u32
        }
    }

    /// A pixel that holds the value in the channel with this index, and zero in the others.
    pub fn encode(&self, value: u32, index: usize) -> u128 {
        let (shift, width) = self.field(index);
        let largest = self.largest(width);
        let bits = if self.normalized {
            let scaled = f32::from_bits(value).clamp(f32::MIN, 1.0) * largest as f32;
            convert(Type::F32, self.stored, scaled.to_bits().into())
        } else if self.stored == Type::F16 {
            convert(Type::F32, Type::F16, value.into())
        } else if self.stored.is_signed() {
            i64::from(value as i32).clamp(-largest - 1, largest) as u32
        } else {
            i64::from(value).min(largest) as u32
        };
        (u128::from(bits) & ((1 << width) - 1)) << shift
    }

    /// The lowest bit of a channel, and how many it has.
    fn field(&self, index: usize) -> (u32, u32) {
        match self.packing.get(index..) {
            Some([width, lower @ ..]) => (lower.iter().sum(), *width),
            _ => (index as u32 * self.stored.bits(), self.stored.bits()),
        }
    }

    fn largest(&self, width: u32) -> i64 {
        (1 << (width - u32::from(self.stored.is_signed()))) - 1
    }
}

fn convert(from: Type, to: Type, bits: u64) -> u32 {
    let rounding = Rounding::Nearest;
    Conversion { from, to, rounding }.apply(bits) as u32
}
