//! Random kernels give the interpreter's results and addresses, at any warp size.

use proptest::prelude::*;
use warploom_isa::NdRange;

use super::generate::{self, GROUP_ITEMS, INPUT_WORDS, OWN_WORDS, SUM_WORDS};
use super::harness::{Bench, Mode};
use super::interpreter::interpret;
use crate::Checks;

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn the_jit_agrees_with_the_interpreter(
        text in Just(()).prop_perturb(|(), rng| generate::kernel(rng)),
        warp_size in prop::sample::select(vec![1, 3, 4, 8, 13, 32, 33, 64]),
    ) {
        let bench = Bench::parse(&text, warp_size);
        let items = 2 * GROUP_ITEMS + 9;
        let range = NdRange::linear(items, GROUP_ITEMS);
        let input: Vec<u32> = (0..INPUT_WORDS).map(|word| word.wrapping_mul(0x9e37_79b9)).collect();
        let runs = [
            (Mode::Functional, Checks::Basic),
            (Mode::Records, Checks::Basic),
            (Mode::Records, Checks::All),
        ];
        for (mode, checks) in runs {
            let zeros = |words: u32| bench.buffer(&vec![0; words as usize]);
            let buffers = [&bench.buffer(&input), &zeros(items * OWN_WORDS), &zeros(SUM_WORDS)];
            let (expected, expected_accesses) = interpret(bench.compiled.kernel(), &range, &buffers);

            let accesses = bench.run(&bench.launch(range, &buffers, checks), mode);
            prop_assert!(buffers.map(|buffer| buffer.to_vec()) == *expected, "{mode:?}:\n{text}");
            if let Mode::Records = mode {
                prop_assert!(accesses == Some(expected_accesses), "addresses:\n{text}");
            }
        }
    }
}
