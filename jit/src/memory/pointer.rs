//! Raw access to memory that kernels write. Rust never holds a reference into it.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use warploom_isa::Type;

/// An address in device, local or private memory.
///
/// Each unsafe method needs the bytes that it touches to be mapped. A kernel with a data race, or a
/// C program that uses shared memory meanwhile, lets two threads touch the same bytes at once. Rust
/// promises nothing then, so what is read here is only ever data: every address that a kernel makes
/// of it is checked afterwards.
#[derive(Clone, Copy)]
pub(crate) struct Pointer(*mut u8);

// SAFETY: it is only an address; using it is unsafe.
unsafe impl Send for Pointer {}
// SAFETY: as above.
unsafe impl Sync for Pointer {}

impl Pointer {
    #[inline]
    pub fn new(raw: *mut u8) -> Self {
        Self(raw)
    }

    #[inline]
    pub fn raw(self) -> *mut u8 {
        self.0
    }

    #[inline]
    pub fn address(self) -> u64 {
        self.0 as u64
    }

    #[inline]
    #[must_use]
    pub fn add(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes as usize))
    }

    /// Asks the host for its cache line, where that takes one instruction.
    #[inline]
    pub fn preload(self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch cannot fault, and every x86-64 has it.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(self.0.cast());
        }
    }

    #[inline(always)]
    pub unsafe fn read<T: Copy>(self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub unsafe fn write<T: Copy>(self, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<T>().write_unaligned(value) }
    }

    /// Reads a number as a register holds it.
    #[inline]
    pub unsafe fn load(self, ty: Type) -> u64 {
        // SAFETY: the caller's promise.
        ty.in_register(unsafe {
            match ty.bytes() {
                1 => self.read::<u8>().into(),
                2 => self.read::<u16>().into(),
                4 => self.read::<u32>().into(),
                _ => self.read::<u64>(),
            }
        })
    }

    #[inline]
    pub unsafe fn store(self, ty: Type, bits: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            match ty.bytes() {
                1 => self.write(bits as u8),
                2 => self.write(bits as u16),
                4 => self.write(bits as u32),
                _ => self.write(bits),
            }
        }
    }

    /// Replaces a number by `change` of it, and returns the old one. This is atomic for aligned
    /// numbers of 16 bits and more, and writes nothing if nothing changes.
    #[inline]
    pub unsafe fn update(self, ty: Type, change: impl Fn(u64) -> u64) -> u64 {
        let changed = |old: u64| Some(change(old)).filter(|&new| new != old);
        // SAFETY: the caller's promise, and atomics are used only where they are aligned.
        unsafe {
            match ty.bytes() {
                2 if self.address().is_multiple_of(2) => AtomicU16::from_ptr(self.0.cast())
                    .fetch_update(SeqCst, SeqCst, |old| Some(changed(old.into())? as u16))
                    .unwrap_or_else(|old| old)
                    .into(),
                4 if self.address().is_multiple_of(4) => AtomicU32::from_ptr(self.0.cast())
                    .fetch_update(SeqCst, SeqCst, |old| Some(changed(old.into())? as u32))
                    .unwrap_or_else(|old| old)
                    .into(),
                8 if self.address().is_multiple_of(8) => AtomicU64::from_ptr(self.0.cast())
                    .fetch_update(SeqCst, SeqCst, changed)
                    .unwrap_or_else(|old| old),
                _ => {
                    let old = self.load(ty);
                    changed(old).inspect(|&new| self.store(ty, new));
                    old
                }
            }
        }
    }

    #[inline]
    pub unsafe fn copy_from(self, source: Pointer, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { ptr::copy(source.0, self.0, len) }
    }
}
