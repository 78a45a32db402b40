//! Register widths and the types that operations give to their bits.

use strum::{Display, EnumIter, EnumString};

/// How many bits a register holds for each lane. Registers have no type: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Width {
    /// One bit.
    Pred,
    /// 32 bits.
    B32,
    /// 64 bits.
    B64,
}

impl Width {
    /// The bits that a value of this width may have set.
    #[inline]
    pub const fn mask(self) -> u64 {
        match self {
            Self::Pred => 1,
            Self::B32 => u32::MAX as u64,
            Self::B64 => u64::MAX,
        }
    }
}

/// How an operation reads bits.
///
/// The 8- and 16-bit types exist only in accesses and conversions. In a register they are extended
/// to 32 bits: with their sign if they are signed integers, otherwise with zeros.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString,
)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum Type {
    Pred,
    S8,
    U8,
    S16,
    U16,
    S32,
    U32,
    S64,
    U64,
    F16,
    F32,
    F64,
}

impl Type {
    /// The number of significant bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Pred => 1,
            Self::S8 | Self::U8 => 8,
            Self::S16 | Self::U16 | Self::F16 => 16,
            Self::S32 | Self::U32 | Self::F32 => 32,
            Self::S64 | Self::U64 | Self::F64 => 64,
        }
    }

    /// The size in memory.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The width of the register that holds a value of this type.
    #[inline]
    pub const fn width(self) -> Width {
        match self.bits() {
            1 => Width::Pred,
            64 => Width::B64,
            _ => Width::B32,
        }
    }

    /// Whether this is a floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is a signed or unsigned integer type.
    #[inline]
    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Pred)
    }

    /// Whether this is a signed integer type.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    /// Extends the low bits of `bits` that belong to this type to 64, by the type's sign.
    #[inline]
    pub const fn extend(self, bits: u64) -> u64 {
        let unused = 64 - self.bits();
        if self.is_signed() {
            ((bits << unused) as i64 >> unused) as u64
        } else {
            bits << unused >> unused
        }
    }

    /// The low bits of `bits` as a register holds them.
    #[inline]
    pub const fn in_register(self, bits: u64) -> u64 {
        self.extend(bits) & self.width().mask()
    }
}

/// A dimension of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// The axes, indexed by OpenCL's dimension number.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}
