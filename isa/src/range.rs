//! The index space of a launch.

use std::array;

/// The work-items of a launch and their division into work-groups.
///
/// Unused axes have size 1 and offset 0. Work-groups are numbered with x varying fastest. Where a
/// group size does not divide a global size, the last group on that axis is smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NdRange {
    /// How many axes the host gave: 1 to 3.
    pub dimensions: u32,
    /// The global id of the first work-item.
    pub offset: [u32; 3],
    /// The work-items on each axis.
    pub global_size: [u32; 3],
    /// The work-items of a whole work-group on each axis.
    pub group_size: [u32; 3],
}

impl NdRange {
    /// A one-dimensional range that starts at zero.
    pub fn linear(work_items: u32, group_size: u32) -> Self {
        Self {
            dimensions: 1,
            offset: [0; 3],
            global_size: [work_items, 1, 1],
            group_size: [group_size, 1, 1],
        }
    }

    /// The work-groups on each axis.
    #[inline]
    pub fn group_counts(&self) -> [u32; 3] {
        array::from_fn(|axis| self.global_size[axis].div_ceil(self.group_size[axis].max(1)))
    }

    /// The number of work-groups.
    pub fn groups(&self) -> u64 {
        volume(self.group_counts())
    }

    /// The number of work-items.
    pub fn work_items(&self) -> u64 {
        volume(self.global_size)
    }

    /// The work-items of a whole work-group.
    pub fn group_items(&self) -> u64 {
        volume(self.group_size)
    }

    /// The position of a work-group.
    #[inline]
    pub fn group_id(&self, group: u64) -> [u32; 3] {
        position(group, self.group_counts())
    }

    /// The size of the work-group at a position.
    #[inline]
    pub fn local_size(&self, group_id: [u32; 3]) -> [u32; 3] {
        array::from_fn(|axis| {
            let before = group_id[axis].saturating_mul(self.group_size[axis]);
            self.group_size[axis].min(self.global_size[axis].saturating_sub(before))
        })
    }

    /// The work-items of a work-group.
    #[inline]
    pub fn items_in(&self, group: u64) -> u64 {
        volume(self.local_size(self.group_id(group)))
    }

    /// The global id of a work-group's work-item with this linear local id.
    pub fn global_id(&self, group: u64, item: u32) -> [u64; 3] {
        let group_id = self.group_id(group);
        let local_id = position(item.into(), self.local_size(group_id));
        array::from_fn(|axis| {
            let before = u64::from(group_id[axis]) * u64::from(self.group_size[axis]);
            u64::from(self.offset[axis]) + before + u64::from(local_id[axis])
        })
    }
}

#[inline]
fn volume(size: [u32; 3]) -> u64 {
    let [x, y, z] = size.map(u64::from);
    (x * y).saturating_mul(z)
}

#[inline]
fn position(linear: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(|extent| u64::from(extent.max(1)));
    [linear % x, linear / x % y, linear / x / y].map(|coordinate| coordinate as u32)
}
