//! The C edge: all of the driver's unsafe code.
//!
//! The entry points elsewhere in this crate are ordinary Rust functions. [`entry`] turns each into
//! an `extern "C"` function that converts its arguments, catches its panics and reports its result,
//! and [`dispatch`] has the compiler check each against the signature in the Khronos headers.
//!
//! One thing cannot be checked, here as in any driver: that a pointer which the program passes
//! refers to as much memory as the specification says it must. The types that wrap such pointers
//! rely on it, and so must be given the length that the specification ties to them.

#![allow(unsafe_code)]

mod callback;
mod dispatch;
mod entry;
mod pointer;
mod span;

pub use callback::{ErrorFn, EventFn, FreeFn, Function, Notify, NotifyFn};
pub use dispatch::{dispatch_table, extension_function};
pub use pointer::{In, List, Out, Pointer, Text};
pub use span::Span;

/// Writes out what the program's own `printf` calls have buffered, so that a kernel's come after.
pub fn flush_host_output() {
    unsafe extern "C" {
        #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the C library keeps `stdout` valid, and locks it.
    unsafe { libc::fflush(stdout) };
}
