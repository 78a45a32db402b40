//! The JIT against an interpreter, and on small kernels written in the instruction set's text form.

mod faults;
mod generate;
mod harness;
mod interpreter;
mod operations;
mod random_kernels;
mod waiting;
