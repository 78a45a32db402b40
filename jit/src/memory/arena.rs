//! The mapping behind device memory, and the table that says who owns each granule of it.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{io, ptr, slice};

use super::Pointer;

/// Allocations start on a multiple of this, so a granule has one owner at most.
pub(super) const GRANULE: u64 = 4096;

/// The alignment of the base, so that an offset is as aligned as its address. It is a multiple of
/// every host's page size.
const ALIGNMENT: u64 = 2 << 20;

const SMALLEST: u64 = 8 * ALIGNMENT;

/// Where the first arena of a process goes if the host has room there. Pointers are then the same
/// in every run, so those that a capture holds stay valid.
const PREFERRED_BASE: usize = 0x2000_0000_0000;

/// The offsets of the allocation that a granule belongs to; zeros for none.
type Owner = [AtomicU64; 2];

pub(super) struct Arena {
    _mapping: Mapping,
    base: Pointer,
    owners: Mapping,
    len: u64,
}

impl Arena {
    pub fn reserve(capacity: u64) -> io::Result<Self> {
        let mut len = capacity
            .clamp(SMALLEST, 1 << 46)
            .next_multiple_of(ALIGNMENT);
        // Where address space is short, as much again must be left for the host program.
        while len > SMALLEST && Mapping::new(0, 2 * len).is_err() {
            len = (len / 2).next_multiple_of(ALIGNMENT);
        }
        let mapping = Mapping::new(PREFERRED_BASE, len + ALIGNMENT)?;
        let start = mapping.start.address();
        Ok(Self {
            base: mapping.start.add(start.next_multiple_of(ALIGNMENT) - start),
            _mapping: mapping,
            owners: Mapping::new(0, len / GRANULE * size_of::<Owner>() as u64)?,
            len,
        })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    #[inline]
    pub fn base(&self) -> Pointer {
        self.base
    }

    /// The allocation that owns the granule of `offset`; empty if there is none.
    #[inline]
    pub fn owner(&self, offset: u64) -> Range<u64> {
        match self.owners().get((offset / GRANULE) as usize) {
            Some([start, end]) => start.load(Relaxed)..end.load(Relaxed),
            None => 0..0,
        }
    }

    pub fn claim(&self, range: Range<u64>) {
        self.set_owner(&range, &range);
        self.advise(&range, libc::MADV_HUGEPAGE);
    }

    /// Zeroes an allocation, and hands most of a large one's pages back to the host.
    pub fn clear(&self, range: Range<u64>) {
        self.set_owner(&range, &(0..0));
        let dropped = self.advise(&range, libc::MADV_DONTNEED);
        for edge in [range.start..dropped.start, dropped.end..range.end] {
            let start = self.base().add(edge.start).raw();
            // SAFETY: the allocation lies in the mapping, and its last user has released it.
            unsafe { ptr::write_bytes(start, 0, (edge.end - edge.start) as usize) }
        }
    }

    /// Gives advice on the aligned middle of a range, and returns the part that took it.
    fn advise(&self, range: &Range<u64>, advice: libc::c_int) -> Range<u64> {
        let middle = range.start.next_multiple_of(ALIGNMENT)..range.end / ALIGNMENT * ALIGNMENT;
        let start = self.base().add(middle.start).raw().cast();
        let len = middle.end.saturating_sub(middle.start) as usize;
        // SAFETY: these are whole pages of one allocation, which nothing is using.
        if len > 0 && unsafe { libc::madvise(start, len, advice) } == 0 {
            middle
        } else {
            range.end..range.end
        }
    }

    pub fn set_owner(&self, range: &Range<u64>, owner: &Range<u64>) {
        let granules = (range.start / GRANULE) as usize..range.end.div_ceil(GRANULE) as usize;
        for [start, end] in &self.owners()[granules] {
            start.store(owner.start, Relaxed);
            end.store(owner.end, Relaxed);
        }
    }

    #[inline]
    fn owners(&self) -> &[Owner] {
        let granules = (self.len / GRANULE) as usize;
        // SAFETY: the mapping holds this many, starts as zeros, and is only used through atomics.
        unsafe { slice::from_raw_parts(self.owners.start.raw().cast(), granules) }
    }
}

/// Zeroed address space that takes pages as it is touched.
struct Mapping {
    start: Pointer,
    len: usize,
}

impl Mapping {
    fn new(hint: usize, len: u64) -> io::Result<Self> {
        let (len, access) = (len as usize, libc::PROT_READ | libc::PROT_WRITE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping overlaps nothing.
        let start =
            unsafe { libc::mmap(ptr::without_provenance_mut(hint), len, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = Pointer::new(start.cast());
        Ok(Self { start, len })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: every user of the mapping holds its `Memory`, and the last one is gone.
        unsafe { libc::munmap(self.start.raw().cast(), self.len) };
    }
}
