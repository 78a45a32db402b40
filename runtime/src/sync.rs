//! Locks.
//!
//! These are the standard library's, which keep no table of waiting threads that a fork could
//! leave damaged. What they guard is valid between any two statements, so poison means nothing.

use std::sync::{LockResult, Mutex, MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    unpoisoned(mutex.lock())
}

pub fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
