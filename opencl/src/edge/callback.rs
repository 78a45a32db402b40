//! Functions that the program passes in.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use super::Pointer;
use crate::error::Result;

type Void = *mut c_void;
pub type NotifyFn = unsafe extern "C" fn(Void, Void);
pub type EventFn = unsafe extern "C" fn(Void, i32, Void);
pub type ErrorFn = unsafe extern "C" fn(*const c_char, *const c_void, usize, Void);
pub type FreeFn = unsafe extern "C" fn(Void, u32, *mut Void, Void);

/// A function of the program's, or NULL.
#[derive(Clone, Copy)]
pub struct Function<F>(pub(super) Option<F>);

impl<F> Function<F> {
    /// Pairs the function with the `user_data` that it wants back.
    pub fn with(self, data: Pointer) -> Result<Option<Notify<F>>> {
        ensure!(
            self.0.is_some() || data.is_null(),
            CL_INVALID_VALUE,
            "there is user data but no callback"
        );
        Ok(self.ignoring_lone(data))
    }

    /// The same, for calls that do not mind `user_data` without a function.
    pub fn ignoring_lone(self, data: Pointer) -> Option<Notify<F>> {
        self.0.map(|function| Notify { function, data })
    }
}

/// A callback. It may call the driver, so no lock is held around it.
#[derive(Clone, Copy)]
pub struct Notify<F = NotifyFn> {
    function: F,
    data: Pointer,
}

impl Notify {
    pub fn call(self, object: Pointer) {
        // SAFETY: the program registered this function to be called with these arguments.
        unsafe { (self.function)(object.raw(), self.data.raw()) }
    }
}

impl Notify<EventFn> {
    pub fn call_with_status(self, event: Pointer, status: i32) {
        // SAFETY: the program registered this function to be called with these arguments.
        unsafe { (self.function)(event.raw(), status, self.data.raw()) }
    }
}

impl Notify<ErrorFn> {
    pub fn call_with_message(self, message: &str) {
        let message = CString::new(message).unwrap_or_default();
        // SAFETY: the program registered this function, and the message outlives the call.
        unsafe { (self.function)(message.as_ptr(), ptr::null(), 0, self.data.raw()) }
    }
}

impl Notify<FreeFn> {
    pub fn call_with_pointers(self, queue: Pointer, pointers: &[Pointer]) {
        let mut list: Vec<Void> = pointers.iter().map(|pointer| pointer.raw()).collect();
        // SAFETY: the program registered this function, and the list outlives the call.
        unsafe {
            (self.function)(
                queue.raw(),
                list.len() as u32,
                list.as_mut_ptr(),
                self.data.raw(),
            )
        }
    }
}
