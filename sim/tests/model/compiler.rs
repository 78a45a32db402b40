//! Work that a GPU's compiler would share, or do with fewer operations.

use warploom_isa::Space;

use crate::script::*;

fn operations(body: &str, settings: &[&str]) -> u64 {
    let result = script(&format!("b0:\n{body}\nexit"), warps(1), straight).run(settings);
    result.counters.warp_instructions - 1
}

#[test]
fn a_sum_joins_the_only_operation_that_uses_it() {
    let least = "r1 = add.s32 r0, 1\nr2 = min.s32 r1, r3";
    let fusing = ["units.adds_before_min_max=true"];
    assert_eq!(operations(least, &[]), 2);
    assert_eq!(operations(least, &fusing), 1);
    assert_eq!(
        operations(&format!("{least}\nr4 = xor.u32 r1, 1"), &fusing),
        3
    );
    let chain = "r1 = sub.u32 r0, r5\nr2 = add.u32 r1, r6\nr3 = sub.u32 r2, r7";
    assert_eq!(operations(chain, &[]), 3);
    assert_eq!(operations(chain, &["units.subtracts_in_sums=true"]), 2);
}

#[test]
fn only_a_whole_byte_is_extracted_at_once() {
    let count = |by: u32, setting| {
        let body = format!("r1 = shr.u32 r0, {by}\nr2 = convert.s32.s8 r1");
        operations(&body, &[setting])
    };
    let (with, without) = ("units.extracts_bytes=true", "units.extracts_bytes=false");
    assert_eq!(
        [count(8, with), count(4, with), count(8, without)],
        [1, 2, 2]
    );
}

#[test]
fn two_offsets_can_cost_two_wide_additions() {
    let kernel = "b0:\nd1 = mad_wide.s32 r1, 4, ud0\nr2 = load.global.u32 [d1 + r0 * 4]\nexit";
    let count = |setting| {
        let script = script(kernel, warps(1), |warp| {
            warp.block(0).access(Space::Global, 0, 4, 4);
        });
        script.run(&[setting]).counters.warp_instructions
    };
    // Two operations for each, in place of one that scales and adds.
    assert_eq!(
        count("compiler.adds_offsets_first=true"),
        count("compiler.adds_offsets_first=false") + 3
    );
}

#[test]
fn only_a_double_with_a_lower_half_is_loaded_first() {
    let settings = ["instructions.wide_constant=2 control"];
    assert_eq!(operations("d1 = mul.f64 d0, 0.5", &settings), 1);
    assert_eq!(operations("d1 = mul.f64 d0, 0.1", &settings), 3);
}

#[test]
fn a_product_joins_its_sum_unless_it_has_another_use() {
    let both = "r1 = mul.f32 r0, r2\nr3 = add.f32 r1, r4";
    let fusing = ["compiler.fuses_statements=true"];
    assert_eq!([operations(both, &[]), operations(both, &fusing)], [2, 1]);
    let shared = format!("{both}\nr5 = add.f32 r1, r1");
    assert_eq!(operations(&shared, &fusing), 3);
}

#[test]
fn a_float_is_divided_by_a_constant_with_a_multiplication() {
    let settings = [
        "instructions.f32.divide=7 fp32",
        "compiler.inverts_divisors=true",
    ];
    assert_eq!(operations("r1 = div.f32 r0, 6.0", &settings[..1]), 7);
    assert_eq!(operations("r1 = div.f32 r0, 6.0", &settings), 1);
    assert_eq!(operations("r1 = div.f32 r0, r2", &settings), 7);
}

#[test]
fn accesses_share_an_address_and_a_loop_hoists_one() {
    let kernel = "b0:
        r1 = load.global.u32 [ud0 + r0 * 4]
        r2 = load.global.u32 [ud0 + r0 * 4 + 4]
        jump b1
    b1:
        r3 = load.global.u32 [ud1 + r0 * 4]
        branch p0, b1, b2
    b2:
        exit";
    let result = script(kernel, warps(1), |warp| {
        warp.block(0).block(1).block(1).block(2);
        (0..4).for_each(|_| _ = warp.access(Space::Global, 0, 4, 4));
    })
    .run(&[]);
    assert_eq!(result.counters.fma_instructions, 1);
}

#[test]
fn an_inverse_root_costs_one_root() {
    let body = "r1 = sqrt.f32 r0\nr2 = recip.f32 r1";
    let settings = [
        "instructions.f32.sqrt=3 fp32",
        "instructions.f32.recip=5 fp32",
        "compiler.inverts_divisors=true",
    ];
    assert_eq!(operations(body, &settings[..2]), 8);
    assert_eq!(operations(body, &settings), 3);
}

#[test]
fn quotients_of_floats_share_their_divisor() {
    let settings = [
        "instructions.f32.divide=2 fp32",
        "instructions.float_divisor=5 fp32",
    ];
    let with = |second| operations(&format!("r1 = div.f32 r0, r2\n{second}"), &settings);
    assert_eq!(with("r3 = div.f32 r4, r2"), 5 + 2 + 2);
    assert_eq!(with("r3 = div.f32 r2, r4"), 2 * (5 + 2));
}

#[test]
fn a_reciprocal_serves_only_the_paths_that_go_through_it() {
    // Two trips of a loop, and then a last division. `skip` can jump over the one in the loop.
    let reciprocals = |skip: &str| {
        let kernel = format!(
            "b0:\n{skip}
            b1:\nr1 = div.u32 r0, r2\njump b2
            b2:\nbranch p1, b0, b3
            b3:\nr3 = div.u32 r4, r2\nexit"
        );
        let script = script(&kernel, warps(1), |warp| {
            for block in [0, 1, 2, 0, 1, 2, 3] {
                warp.block(block);
            }
        });
        let result = script.run(&["instructions.divisor=1 special"]);
        result.counters.xu_instructions
    };
    assert_eq!(reciprocals("jump b1"), 1);
    assert_eq!(reciprocals("branch p0, b1, b2"), 3);
}

#[test]
fn a_small_power_costs_its_multiplications() {
    let settings = [
        "instructions.f32.pown=50 fp32",
        "compiler.multiplies_powers=true",
    ];
    let power = |exponent| operations(&format!("r1 = pown.f32 r0, {exponent}"), &settings);
    assert_eq!(["2", "3", "8", "17", "r2"].map(power), [1, 2, 3, 50, 50]);
}

#[test]
fn an_array_of_a_few_words_is_read_with_selections() {
    let run = |words: u32, setting| {
        let bytes = 4 * words;
        let kernel = format!(
            "private_bytes {bytes}
            variable v0 \"a\" private at 0 bytes {bytes}
            b0:\nr1 = load.private.u32 [r0] in v0\nexit"
        );
        let script = script(&kernel, warps(1), |warp| {
            warp.block(0).access(Space::Private, 0, 0, 4);
        });
        let counters = script.run(&[setting]).counters;
        (counters.warp_instructions - 1, counters.private_accesses)
    };
    // A comparison and a move for each word.
    assert_eq!(run(12, "compiler.selects_elements=true"), (24, 0));
    assert_eq!(run(13, "compiler.selects_elements=true"), (1, 1));
    assert_eq!(run(12, "compiler.selects_elements=false"), (1, 1));
}
