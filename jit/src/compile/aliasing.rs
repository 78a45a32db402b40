//! Which accesses might touch the same bytes.

use std::ops::{BitOr, BitOrAssign};

use cranelift_entity::EntityRef;
use warploom_isa::{Access, Origin, ParamId, Space};

/// A set of memory objects. Several can share a bit, which only makes the set look larger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Objects(u64);

impl Objects {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub const DEVICE: Self = Self(0xffff_ffff);
    const DATA: Self = Self(1 << 31);
    const LOCAL: Self = Self(0x7fff_ffff << 32);
    const PRIVATE: Self = Self(1 << 63);

    /// What an access might touch, if no two arguments share an allocation.
    pub fn of(access: &Access) -> Self {
        match (access.space, access.origin) {
            (Space::Private, _) | (_, None) => Self::in_space(access.space),
            (Space::Local, Some(Origin::Argument(param))) => Self(1 << (32 + param.index() % 15)),
            (_, Some(Origin::Variable(variable))) => Self(1 << (47 + variable.index() % 16)),
            (_, Some(Origin::Argument(param))) => Self::argument(param),
            (_, Some(Origin::Data(_))) => Self::DATA,
        }
    }

    pub fn argument(param: ParamId) -> Self {
        Self(1 << (param.index() % 31))
    }

    pub fn in_space(space: Space) -> Self {
        match space {
            Space::Global | Space::Constant => Self::DEVICE,
            Space::Local => Self::LOCAL,
            Space::Private => Self::PRIVATE,
            Space::Generic => Self::ALL,
        }
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Objects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Objects {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
