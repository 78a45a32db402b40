//! The coalescer, the caches, the interconnect and DRAM.

use warploom_isa::{NdRange, Space};
use warploom_sim::Reason::GlobalMemory;
use warploom_sim::{Gpu, LaunchResult};

use crate::script::*;

/// Loads, each of which needs the one before.
pub fn chase(space: Space, accesses: &[(u64, i32)]) -> Script {
    let address = if matches!(space, Space::Private) {
        "r0"
    } else {
        "ud0 + r0 * 4"
    };
    let kernel = format!(
        "b0:\n{}r0 = add.u32 r0, 1\nexit",
        format!("r0 = load.{space}.u32 [{address}]\n").repeat(accesses.len())
    );
    let accesses = accesses.to_vec();
    script(&kernel, warps(1), move |warp| {
        warp.block(0);
        accesses
            .iter()
            .for_each(|&(base, stride)| _ = warp.access(space, base, stride, 4));
    })
}

const FREE_ADDRESSES: [&str; 2] = [
    "instructions.global_address=free",
    "instructions.local_address=free",
];

pub fn run(script: Script, overrides: &[&str]) -> LaunchResult {
    script.run(&[&FREE_ADDRESSES, overrides].concat())
}

#[test]
fn each_level_adds_its_latency() {
    let result = run(chase(Space::Global, &[(0, 0), (4, 0), (32, 0)]), &[]);
    // DRAM; the same sector in the L1; the other half of the burst in the L2.
    assert_eq!(result.cycles, START + 330 + 30 + 130 + 2);
    assert_eq!(result.warp_cycles[GlobalMemory], 329 + 29 + 129);
    let counters = result.counters;
    assert_eq!(
        [
            counters.l1_load_hit_sectors,
            counters.l2_read_sectors,
            counters.l2_read_hit_sectors
        ],
        [1, 2, 1]
    );
    assert_eq!(counters.dram_read_bytes, 64);
}

#[test]
fn without_an_l1_every_load_goes_to_the_l2() {
    assert_eq!(
        run(chase(Space::Global, &[(0, 0), (0, 0)]), &["l1.size=0"]).cycles,
        START + 330 + 130 + 2
    );
}

#[test]
fn lanes_coalesce_into_sectors() {
    let sectors = |base, stride| {
        run(chase(Space::Global, &[(base, stride)]), &[])
            .counters
            .global_load_sectors
    };
    assert_eq!(
        [0, 4, 8, 32, 4096].map(|stride| sectors(0, stride)),
        [1, 4, 8, 32, 32]
    );
    assert_eq!([sectors(4, 4), sectors(124, -4), sectors(30, 0)], [5, 4, 2]);
    let worst = run(chase(Space::Global, &[(0, 4), (0, 64), (0, 8)]), &[])
        .worst_global_access
        .unwrap();
    assert_eq!((worst.cost, worst.ideal, worst.addresses[1]), (32, 4, 64));
}

#[test]
fn dram_moves_one_burst_at_a_time() {
    // 32 lines of one burst each, 4 cycles apart; then 31 more passes through the L1.
    assert_eq!(
        run(chase(Space::Global, &[(0, 128)]), &[]).cycles,
        START + 330 + 31 * 4 + 31 + 2
    );
}

#[test]
fn a_refresh_stops_a_channel() {
    let cycles = |interval| {
        run(
            chase(Space::Global, &[(0, 0)]),
            &["dram.refresh_ns=6", interval],
        )
        .cycles
    };
    // The load comes in cycle 10, during a refresh from 8 to 14.
    assert_eq!(
        cycles("dram.refresh_interval_ns=8"),
        cycles("dram.refresh_interval_ns=1000") + 4
    );
}

#[test]
fn loads_that_missed_take_their_passes_after_the_data_has_come() {
    let kernel = "b0:\n r0 = load.global.u32 [d0]\n r1 = load.global.u32 [d0 + 4]\n r0 = add.u32 r0, r1\n exit";
    let cycles = |replays| {
        script(kernel, warps(1), |warp| {
            _ = warp
                .block(0)
                .access(Space::Global, 0, 128, 4)
                .access(Space::Global, 4, 128, 4)
        })
        .run(&[replays])
        .cycles
    };
    assert_eq!(
        cycles("l1.replays_misses=true"),
        cycles("l1.replays_misses=false") + 32
    );
}

#[test]
fn a_closed_row_must_be_opened() {
    let cycles = |second| {
        run(
            chase(Space::Global, &[(0, 0), (second, 0)]),
            &["dram.activate_ns=15"],
        )
        .cycles
    };
    assert_eq!(cycles(128), START + 345 + 330 + 2);
    assert_eq!(cycles(1 << 20), START + 345 + 345 + 2);
}

#[test]
fn a_second_miss_joins_the_first() {
    let kernel = "b0:\n r0 = load.global.u32 [d0]\n r0 = add.u32 r0, 1\n exit";
    let result = script(kernel, warps(2), |warp| {
        _ = warp.block(0).access(Space::Global, 0, 0, 4)
    })
    .run(&[]);
    assert_eq!(
        (result.counters.l2_read_sectors, result.cycles),
        (1, START + 330 + 4)
    );
}

#[test]
fn the_least_recently_used_line_makes_room() {
    let hits = |policy| {
        let lines = [0, 128, 0, 256, 0].map(|address| (address, 0));
        run(
            chase(Space::Global, &lines),
            &["l1.size=256", "l1.ways=2", policy],
        )
        .counters
        .l1_load_hit_sectors
    };
    assert_eq!(
        [hits("l1.replacement=lru"), hits("l1.replacement=fifo")],
        [2, 1]
    );
}

#[test]
fn the_l2_stays_warm_until_its_lines_are_invalidated() {
    let mut gpu = Gpu::new(&design(&FREE_ADDRESSES), threads(1));
    let cycles = |gpu: &mut Gpu| {
        chase(Space::Global, &[(4096, 0)]).admit(gpu);
        finish(gpu).launch.unwrap().cycles - START - 2
    };
    assert_eq!([cycles(&mut gpu), cycles(&mut gpu)], [330, 130]);
    for (offsets, expected) in [(0..4096, 130), (4096..4100, 330), (0..1 << 30, 330)] {
        gpu.invalidate(offsets);
        assert_eq!(cycles(&mut gpu), expected);
    }
}

#[test]
fn a_line_from_the_other_side_crosses_once() {
    let two_sides = [
        "l1.size=0",
        "l2.sides=2",
        "l2.slices=2",
        "dram.channels=2",
        "l2.hashing=linear",
    ];
    let result = run(chase(Space::Global, &[(256, 0), (256, 0)]), &two_sides);
    assert_eq!(result.cycles, START + 330 + 200 + 130 + 2);
}

#[test]
fn the_same_private_word_of_all_lanes_is_one_line() {
    let sectors = |stride| {
        run(chase(Space::Private, &[(0, stride)]), &[])
            .counters
            .l2_read_sectors
    };
    assert_eq!([sectors(0), sectors(4)], [4, 32]);
}

#[test]
fn a_private_word_hits_after_its_store_though_its_sector_is_not_full() {
    let kernel = "b0:\n store.private.u32 [r0], r0\n r0 = load.private.u32 [r0]\n exit";
    let sectors = |loaded| {
        let script = script(kernel, warps(1), move |warp| {
            warp.block(0)
                .access(Space::Private, 0, 4, 4)
                .access(Space::Private, loaded, 4, 4);
        });
        run(script, &[]).counters.l2_read_sectors
    };
    assert_eq!([sectors(0), sectors(4)], [0, 32]);
}

#[test]
fn constant_memory_serves_one_address_at_a_time() {
    let cycles = |stride| run(chase(Space::Constant, &[(0, 0), (0, stride)]), &[]).cycles;
    assert_eq!(cycles(4) - cycles(0), 31 * 2);
}

#[test]
fn a_constant_that_all_lanes_share_takes_no_turn_at_the_cache() {
    let waits = |result: &str| {
        let loads = (0..4).map(|nth| format!("{result}{nth} = load.constant.u32 [ud0]\n"));
        let kernel = format!("b0:\n{}exit", loads.collect::<String>());
        let script = script(&kernel, warps(1), |warp| {
            warp.block(0);
            (0..4).for_each(|_| _ = warp.access(Space::Constant, 0, 0, 4));
        });
        let result = run(script, &["constant_cache.interval=10"]);
        let instructions = result.instructions.values();
        instructions
            .map(|it| it.counters.pipeline_cycles)
            .sum::<u64>()
    };
    assert_eq!([waits("r"), waits("ur")], [40, 0]);
}

#[test]
fn reads_of_one_line_merge_within_a_group_of_compute_units() {
    let merged = |groups| {
        let kernel = "b0:\nr0 = load.global.u32 [ud0 + r0 * 4]\nr0 = add.u32 r0, 1\nexit";
        let read = |warp: &mut Warp| _ = warp.block(0).access(Space::Global, 0, 4, 4);
        let readers = script(kernel, NdRange::linear(4 * 32, 32), read);
        let result = run(readers, &["compute_units=4", "l2.merging_window=9", groups]);
        result.counters.l2_merged_sectors
    };
    // The first of each group asks the slice, and each of the others gets four sectors from it.
    let groups = ["1", "2", "4"].map(|count| format!("interconnect.groups={count}"));
    assert_eq!(groups.each_ref().map(|it| merged(it)), [12, 8, 0]);
}

#[test]
fn batches_of_writes_turn_the_bus_round_less_often() {
    let cycles = |batch| {
        let step = "store.global.u32 [d0], r0\nr1 = load.global.u32 [d0]\nr0 = add.u32 r1, 1\n";
        let mixed = |warp: &mut Warp| {
            warp.block(0);
            for line in 0..32 {
                warp.access(Space::Global, line * 128, 4, 4);
                warp.access(Space::Global, (1 << 20) + line * 128, 4, 4);
            }
        };
        let kernel = format!("b0:\n{}exit", step.repeat(32));
        let design = ["l2.size=256", "l2.ways=2", "dram.turnaround_ns=100", batch];
        run(script(&kernel, warps(1), mixed), &design).cycles
    };
    // Without them, nearly every one of the 32 loads waits for the bus to turn.
    assert!(cycles("dram.write_batch=0") > cycles("dram.write_batch=32") + 24 * 100);
}
