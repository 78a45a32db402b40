//! What must hold for every design, on a workload that uses every part.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use warploom_sim::description::Setting;
use warploom_sim::{Description, Detail, EventFilter, EventKind, Gpu, Options, WarpCycles};

use crate::events::watch;
use crate::script::*;
use crate::workload::{MOST_LOCAL_BYTES, Observation, every_instruction, observe};

/// Mostly small values, which are the awkward ones.
fn value(setting: &Setting, choice: u32) -> String {
    if !setting.choices.is_empty() {
        return setting.choices[choice as usize % setting.choices.len()].to_owned();
    }
    let values: &[f64] = match setting.unit {
        "bytes" => &[
            0.0, 4.0, 8.0, 16.0, 32.0, 64.0, 96.0, 128.0, 256.0, 1000.0, 4096.0, 65536.0,
        ],
        "MHz" => &[500.0, 1000.0, 3333.0],
        "" => {
            return ["free", "1 control", "3 memory, 2 special, 70 cycles"][choice as usize % 3]
                .to_owned();
        }
        _ => &[
            0.0, 0.4, 1.0, 1.0, 2.0, 3.0, 5.0, 7.0, 8.0, 16.0, 33.0, 64.0, 100.0,
        ],
    };
    values[choice as usize % values.len()].to_string()
}

/// Applies each random change that leaves the design possible.
fn random_design() -> impl Strategy<Value = Vec<String>> {
    let base = design(&["compute_units=5"]);
    let is_math = |key: &str| key.matches('.').count() == 2 && key.starts_with("instructions");
    let settings: Vec<_> = base
        .settings()
        .into_iter()
        .filter(|it| !is_math(&it.key))
        .collect();
    prop::collection::vec((prop::sample::select(settings), any::<u32>()), 0..150).prop_map(
        move |changes| {
            let (mut design, mut applied) = (base.clone(), vec!["compute_units=5".to_owned()]);
            for change in changes
                .iter()
                .map(|(it, choice)| format!("{}={}", it.key, value(it, *choice)))
            {
                if let Ok(changed) = design.clone().with(std::slice::from_ref(&change))
                    && changed.max_local_bytes() >= MOST_LOCAL_BYTES
                {
                    design = changed;
                    applied.push(change);
                }
            }
            applied
        },
    )
}

fn check(design: &Description) {
    let watched = observe(design, threads(1), &watch(Detail::Instructions));
    let mut slices = vec![WarpCycles::default(); watched.launches.len()];
    let mut ends = std::collections::HashMap::new();
    for event in &watched.events {
        match event.kind {
            EventKind::WarpStarted { warp, .. } => assert!(
                ends.insert((event.launch, warp), event.cycles.start)
                    .is_none()
            ),
            EventKind::Slice { warp, reason, .. } => {
                assert_eq!(
                    ends.insert((event.launch, warp), event.cycles.end),
                    Some(event.cycles.start),
                    "a gap before {event:?}"
                );
                slices[event.launch.0 as usize][reason] += event.cycles.end - event.cycles.start;
            }
            _ => {}
        }
    }
    for (result, slices) in watched.launches.iter().zip(slices) {
        assert_eq!(result.warp_cycles, slices);
        assert_eq!(
            result.warp_cycles[warploom_sim::Reason::Issued],
            result.counters.warp_instructions
        );
    }

    let mut plain = threads(1);
    plain.plain_stepping = true;
    let results = |options: Options| observe(design, options, &EventFilter::default()).launches;
    assert!(
        results(plain) == watched.launches,
        "skipping or watching changed a result"
    );
    assert!(
        observe(design, threads(3), &watch(Detail::Instructions)) == watched,
        "threads changed a result or an event"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 300, ..ProptestConfig::default() })]

    #[test]
    fn any_design_finishes_and_accounts_for_every_cycle(changes in random_design()) {
        check(&design(&[]).with(&changes).unwrap());
    }
}

#[test]
fn so_does_every_shipped_design_and_the_largest() {
    Description::shipped().for_each(|name| check(&Description::load(name, &[]).unwrap()));
    check(&design(&[
        "compute_units=1024",
        "warp_size=1",
        "l2.slices=7",
        "dram.channels=3",
        "l1.size=0",
    ]));
}

/// Caches that the workload overflows, so that every hook is called.
const SMALL_CACHES: [&str; 7] = [
    "compute_units=3",
    "l1.size=4KiB",
    "l1.mshrs=16",
    "l2.size=16KiB",
    "l2.ways=4",
    "l2.slices=2",
    "l2.mshrs=8",
];

#[test]
fn so_does_every_mechanism() {
    let base = design(&SMALL_CACHES);
    let choosers = base.settings().into_iter();
    for setting in choosers.filter(|it| !it.meanings.is_empty()) {
        for mechanism in setting.choices {
            let choice = format!("{}={mechanism}", setting.key);
            eprintln!("{choice}");
            check(&base.clone().with(&[choice]).unwrap());
        }
    }
}

#[test]
fn no_two_keys_have_one_name() {
    let mut names = std::collections::HashSet::new();
    for Setting { key, .. } in design(&[]).settings() {
        assert!(names.insert(key.clone()), "two mechanisms declare {key}");
    }
}

/// Everything that a design decides, or only what the cost of an instruction can change.
fn behaviour(
    design: &Description,
    is_a_cost: bool,
) -> (Option<Observation>, impl PartialEq + use<>) {
    let mut gpu = Gpu::new(design, threads(1));
    gpu.launch(Arc::new(every_instruction(design)), EventFilter::default())
        .unwrap();
    let costs = finish(&mut gpu);
    let limits = (
        design.target(),
        design.host_copy_cycles(1000),
        design.footprint(),
    );
    (
        (!is_a_cost).then(|| observe(design, threads(1), &EventFilter::default())),
        (costs, limits),
    )
}

/// Keys for what the workload lacks. Each has a test beside its feature, those of CUDA's
/// instructions in `tests/cuda/test_keys.py`.
const BEYOND_THE_WORKLOAD: [&str; 22] = [
    "l2.compares_by_lane",
    "compiler.fuses_statements",
    "compiler.inverts_divisors",
    "compiler.multiplies_powers",
    "compiler.selects_elements",
    "compiler.adds_offsets_first",
    "units.subtracts_in_sums",
    "units.extracts_bytes",
    "interconnect.write_buffer",
    "units.adds_before_min_max",
    "instructions.wide_constant",
    "compute_capability",
    "dispatch.cuda_launch_ns",
    "dispatch.event_ns",
    "compute_unit.match_",
    "compute_unit.printf_latency",
    "tensor_core.",
    "copies.",
    "cluster.",
    "energy.product_byte",
    "l2.merging_window",
    "pipes.timeout",
];

#[test]
fn every_key_has_an_effect() {
    // A design that is tight everywhere, and on which every choice is in use.
    let base = design(&[
        "compute_units=3",
        "compute_unit.scheduler=two_level",
        "compute_unit.merges_atomics=true",
        "l1.size=4KiB",
        "l1.holds_local_memory=true",
        "l1.local_step=512",
        "l1.mshrs=24",
        "instructions.multiply_wide=1 wide",
        "constant_cache.size=512",
        "l2.size=16KiB",
        "l2.ways=4",
        "l2.slices=4",
        "l2.sides=2",
        "l2.merging_window=30",
        "dram.write_batch=4",
        "tensor_core.multiply_adds=256",
        "dram.channels=2",
        "dram.banks=4",
        "l1.replays_misses=true",
        "dram.refresh_ns=50",
        "dram.refresh_interval_ns=500",
        "dram.activate_ns=10",
        "dram.row_cycle_ns=30",
        "interconnect.credits=64",
        "instruction_fetch.latency=50",
        "instruction_fetch.interval=1",
        "instruction_fetch.preloaded=64",
        "instruction_fetch.prefetched=128",
        "instruction_fetch.near_size=64",
        "instruction_fetch.far_size=240",
        "instruction_fetch.near_miss_interval=2",
        "instruction_fetch.far_miss_interval=3",
    ]);
    let unchanged = [false, true].map(|is_a_cost| behaviour(&base, is_a_cost));
    let mut without_effect = Vec::new();
    let is_reached = |key: &str| !BEYOND_THE_WORKLOAD.iter().any(|it| key.starts_with(it));
    let settings = base.settings().into_iter();
    for setting in settings.filter(|it| it.chosen_by.is_none() && is_reached(&it.key)) {
        let is_a_cost = setting.key.starts_with("instructions");
        let candidates = match setting.number {
            Some(number) => [
                number * 2.0,
                number / 2.0,
                number + 64.0,
                number / 16.0,
                1.0,
            ]
            .map(|it| it.to_string())
            .into(),
            None if setting.choices.is_empty() => vec!["9 control, 999 cycles".to_owned()],
            None => setting
                .choices
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>(),
        };
        let before = &unchanged[usize::from(is_a_cost)];
        let mut changed = candidates
            .iter()
            .filter_map(|it| base.clone().with(&[format!("{}={it}", setting.key)]).ok());
        if changed.all(|design| behaviour(&design, is_a_cost) == *before) {
            without_effect.push(setting.key);
        }
    }
    // Capacity is not timing: the runtime makes that much memory.
    assert_eq!(without_effect, ["dram.size"]);
}
