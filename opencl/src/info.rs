//! The answers to `clGet…Info` calls, as the bytes that C expects.

use opencl_sys::CL_NAME_VERSION_MAX_NAME_SIZE;

use crate::edge::{Out, Pointer};
use crate::error::Result;
use crate::handle::{Kind, Ref};

/// A value with a C representation.
pub trait Answer {
    fn append_to(&self, bytes: &mut Vec<u8>);
}

/// What a query returns.
pub enum Info {
    Value(Vec<u8>),
    /// Bytes that go where the one pointer in the program's array points.
    Indirect(Vec<u8>),
}

impl Info {
    /// Gives the program the value, its size or both.
    pub fn reply(self, room: usize, value: Pointer, size: Out<usize>) -> Result {
        let needed = match &self {
            Self::Value(bytes) => bytes.len(),
            Self::Indirect(_) => size_of::<usize>(),
        };
        ensure!(
            value.is_null() || room >= needed,
            CL_INVALID_VALUE,
            "the answer needs {needed} bytes and has room for {room}"
        );
        match self {
            Self::Value(bytes) => value.to_out().write_many(&bytes),
            Self::Indirect(bytes) => {
                let target = Pointer::new(value.to_in().read().unwrap_or(0));
                target.to_out().write_many(&bytes);
            }
        }
        size.write(needed);
        Ok(())
    }
}

pub fn answer(value: impl Answer) -> Result<Info> {
    let mut bytes = Vec::new();
    value.append_to(&mut bytes);
    Ok(Info::Value(bytes))
}

/// A `cl_name_version`.
pub struct Versioned<'a>(pub &'a str, pub u32);

macro_rules! integer_answers {
    ($($type:ty)*) => {$(
        impl Answer for $type {
            fn append_to(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_ne_bytes());
            }
        }
    )*};
}
integer_answers!(u8 i32 u32 u64 isize usize);

impl Answer for bool {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        u32::from(*self).append_to(bytes);
    }
}

impl Answer for str {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.bytes().chain([0]));
    }
}

impl Answer for String {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.as_str().append_to(bytes);
    }
}

impl Answer for Pointer {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.address().append_to(bytes);
    }
}

impl<T: Kind> Answer for Ref<T> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.handle().append_to(bytes);
    }
}

impl<T: Kind> Answer for Option<Ref<T>> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        let handle = self.as_ref().map(|object| object.handle());
        handle.unwrap_or(Pointer::NULL).append_to(bytes);
    }
}

impl Answer for Versioned<'_> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        let Self(name, version) = self;
        version.append_to(bytes);
        let padded = name.bytes().chain(std::iter::repeat(0));
        bytes.extend(padded.take(CL_NAME_VERSION_MAX_NAME_SIZE));
    }
}

impl<T: Answer> Answer for [T] {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|item| item.append_to(bytes));
    }
}

impl<T: Answer, const N: usize> Answer for [T; N] {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.as_slice().append_to(bytes);
    }
}

impl<T: Answer> Answer for Vec<T> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.as_slice().append_to(bytes);
    }
}

impl<T: Answer + ?Sized> Answer for &T {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        (**self).append_to(bytes);
    }
}
