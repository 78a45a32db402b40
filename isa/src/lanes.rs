//! Sets of lanes.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

/// The widest warp.
pub const MAX_WARP_SIZE: usize = 64;

/// A set of a warp's lanes: bit `n` stands for lane `n`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct LaneMask(pub u64);

impl LaneMask {
    /// No lane.
    pub const NONE: Self = Self(0);

    /// Lanes `0..count`.
    #[inline]
    pub const fn first_n(count: usize) -> Self {
        if count >= MAX_WARP_SIZE {
            Self(u64::MAX)
        } else {
            Self((1 << count) - 1)
        }
    }

    /// One lane.
    #[inline]
    pub const fn only(lane: usize) -> Self {
        Self(1 << (lane % MAX_WARP_SIZE))
    }

    /// Whether the set has no lane.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `lane` is in the set.
    #[inline]
    pub const fn contains(self, lane: usize) -> bool {
        lane < MAX_WARP_SIZE && self.0 >> lane & 1 == 1
    }

    /// The number of lanes.
    #[inline]
    pub const fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// The lowest lane.
    #[inline]
    pub fn first(self) -> Option<usize> {
        (!self.is_empty()).then(|| self.0.trailing_zeros() as usize)
    }

    /// One more than the highest lane, or zero.
    #[inline]
    pub const fn end(self) -> usize {
        MAX_WARP_SIZE - self.0.leading_zeros() as usize
    }

    /// The lanes in rising order.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = usize> + Clone {
        std::iter::from_fn(move || {
            let lane = self.first()?;
            self.0 &= self.0 - 1;
            Some(lane)
        })
    }
}

macro_rules! set_operator {
    ($op:ident::$method:ident, $assign:ident::$assign_method:ident, |$a:ident, $b:ident| $bits:expr) => {
        impl $op for LaneMask {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($bits)
            }
        }

        impl $assign for LaneMask {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    };
}

set_operator!(BitAnd::bitand, BitAndAssign::bitand_assign, |a, b| a & b);
set_operator!(BitOr::bitor, BitOrAssign::bitor_assign, |a, b| a | b);
set_operator!(Sub::sub, SubAssign::sub_assign, |a, b| a & !b);

impl FromIterator<usize> for LaneMask {
    #[inline]
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        lanes
            .into_iter()
            .fold(Self::NONE, |mask, lane| mask | Self::only(lane))
    }
}

impl fmt::Debug for LaneMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}
