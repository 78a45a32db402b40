//! Pointers that the program passes in.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use crate::error::Result;
use crate::handle::{Kind, Object, Ref};

/// A `void *`, or a handle that has not been looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pointer(usize);

impl Pointer {
    pub const NULL: Self = Self(0);

    pub fn new(address: usize) -> Self {
        Self(address)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    pub fn offset(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    pub fn raw(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.0)
    }

    pub fn to_in<T>(self) -> In<T> {
        In(self.raw().cast())
    }

    pub fn to_out<T>(self) -> Out<T> {
        Out(self.raw().cast())
    }
}

impl<T> From<*const T> for Pointer {
    fn from(pointer: *const T) -> Self {
        Self(pointer.expose_provenance())
    }
}

impl<T> From<*mut T> for Pointer {
    fn from(pointer: *mut T) -> Self {
        Self(pointer.expose_provenance())
    }
}

/// Values for the driver to read during the call, or NULL.
#[derive(Clone, Copy)]
pub struct In<T>(pub(super) *const T);

/// A C string, or NULL.
pub type Text = In<c_char>;

/// An array of handles or other `void *`, or NULL.
pub type List = In<*mut c_void>;

impl<T: Copy> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn read(self) -> Option<T> {
        // SAFETY: the program vouches for the pointer (see the module above), though not for its
        // alignment.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    pub fn read_many(self, count: usize) -> Option<Vec<T>> {
        let items = (0..count).filter_map(|index| Self(self.0.wrapping_add(index)).read());
        (!self.is_null()).then(|| items.collect())
    }

    /// Reads an argument that may not be NULL.
    pub fn required(self, count: usize, what: &str) -> Result<Vec<T>> {
        let items = self.read_many(count).filter(|items| !items.is_empty());
        items.ok_or_else(|| error!(CL_INVALID_VALUE, "{what} is NULL or empty"))
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// A list of keys and values with the zero that ends it. Empty for NULL.
    pub fn properties(self) -> Vec<T> {
        let mut list = Vec::new();
        while let Some(item) = Self(self.0.wrapping_add(list.len())).read() {
            list.push(item);
            if list.len() % 2 == 1 && item == T::default() {
                break;
            }
        }
        list
    }
}

impl In<usize> {
    /// An origin or a region.
    pub fn triple(self) -> Result<[usize; 3]> {
        let triple = In(self.0.cast()).read();
        triple.ok_or_else(|| error!(CL_INVALID_VALUE, "an origin or a region is NULL"))
    }
}

impl Text {
    /// The bytes of a string of the given length, or up to its NUL where the length is zero.
    pub fn bytes(self, length: usize) -> Option<Vec<u8>> {
        // SAFETY: the program vouches for the length, or for the NUL.
        (!self.is_null()).then(|| unsafe {
            match length {
                0 => CStr::from_ptr(self.0).to_bytes().to_vec(),
                _ => slice::from_raw_parts(self.0.cast(), length).to_vec(),
            }
        })
    }

    pub fn text(self) -> Option<String> {
        self.bytes(0)
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl List {
    /// Looks up an array of handles, which is NULL exactly when it is empty.
    pub fn objects<T: Kind>(self, count: u32) -> Result<Vec<Ref<T>>> {
        ensure!(
            self.is_null() == (count == 0),
            CL_INVALID_VALUE,
            "a list disagrees with its length, {count}"
        );
        let handles = self.read_many(count as usize).unwrap_or_default();
        handles
            .into_iter()
            .map(|handle| Object::find(handle.into()))
            .collect()
    }
}

/// Room for the driver to write to during the call, or NULL where the program wants no answer.
#[derive(Clone, Copy)]
pub struct Out<T>(pub(super) *mut T);

impl<T: Copy> Out<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn write(self, value: T) {
        self.write_many(&[value]);
    }

    pub fn write_many(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: the program vouches for the room, which cannot overlap the driver's values.
            // Copying bytes asks nothing of its alignment.
            unsafe {
                ptr::copy_nonoverlapping::<u8>(
                    values.as_ptr().cast(),
                    self.0.cast(),
                    size_of_val(values),
                )
            }
        }
    }
}
