//! A simulated GPU as a Rust library.
