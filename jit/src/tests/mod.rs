//! The JIT against an interpreter, and on small kernels written in the instruction set's text form.

mod faults;
mod generate;
mod harness;
mod interpreter;
mod operations;
mod random_kernels;
mod waiting;

use proptest::test_runner::{Config, RngSeed};

/// Property tests draw the same cases in every run.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
