//! Warploom's OpenCL 3.0 driver: an installable client driver (ICD) over [`warploom_runtime`].
//!
//! The crate has no Rust interface. A loader opens its shared library, and `warploom run` arranges
//! that it does. Each entry point is a safe function with the specification's name, in the file of
//! the object that it acts on; the `edge` module makes C functions of them.

// Entry points keep the names and the parameters that the specification gives them.
#![allow(non_snake_case, clippy::too_many_arguments)]

#[macro_use]
mod error;
#[macro_use]
mod handle;

mod context;
mod device;
mod edge;
mod event;
mod info;
mod kernel;
mod memory;
mod misuse;
mod platform;
mod program;
mod queue;
mod request;
mod sampler;
