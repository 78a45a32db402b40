//! What NVIDIA's tools make: fat binaries, cubins, PTX and C++ names.

mod binary;
mod cubin;
mod fat_binary;
mod fields;
mod host_program;
mod names;
mod nvcc;
mod parameters;
#[cfg(test)]
mod tests;

pub use binary::Binary;
pub use fields::Damaged;
pub use host_program::libraries_behind_rpath;
pub use names::demangle;
pub(crate) use names::{short_name, spellings};
pub(crate) use nvcc::compile;
pub use nvcc::{NVCC_FLAGS, find_nvcc};
