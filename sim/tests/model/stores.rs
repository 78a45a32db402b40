//! Stores and atomics, on their way to the L2 and DRAM.

use warploom_isa::{Served, Space, Stop};
use warploom_sim::Reason::{Atomic, Fence, GlobalQueue};

use crate::memory::run;
use crate::script::*;

fn stores(count: usize, stride: i32, apart: u64, then: &str) -> Script {
    let kernel = format!(
        "b0:\n{}{then}\nexit",
        "store.global.u32 [d0], r0\n".repeat(count)
    );
    script(&kernel, warps(1), move |warp| {
        warp.block(0);
        (0..count as u64).for_each(|nth| _ = warp.access(Space::Global, nth * apart, stride, 4));
    })
}

#[test]
fn a_set_holds_only_so_many_dirty_lines() {
    let written = |stride, limit| {
        stores(5, stride, 128, "")
            .run(&["l2.size=2KiB", limit])
            .counters
            .dram_write_bytes
    };
    assert_eq!(
        [
            written(4, "l2.dirty_ways=3"),
            written(4, "l2.partly_written_ways=1")
        ],
        [2 * 128, 0]
    );
    assert_eq!(written(0, "l2.partly_written_ways=1"), 4 * 32);
}

#[test]
fn a_launch_ends_when_its_stores_are_acknowledged() {
    let result = stores(1, 4, 0, "").run(&[]);
    assert_eq!(
        (result.cycles, result.warp_cycles.total()),
        (START + 100, 2)
    );
    assert_eq!(
        (
            result.counters.l2_write_sectors,
            result.counters.dram_write_bytes
        ),
        (4, 0)
    );
    assert_eq!(
        stores(1, 4, 0, "fence.device").run(&[]).warp_cycles[Fence],
        99
    );
}

#[test]
fn a_partly_written_sector_is_read_when_it_is_written_back() {
    let traffic = |stride| {
        let counters = stores(2, stride, 128, "")
            .run(&[
                "l2.size=256",
                "l2.ways=1",
                "l2.hashing=linear",
                "l2.write_policy=write_through",
            ])
            .counters;
        (counters.dram_read_bytes, counters.dram_write_bytes)
    };
    assert_eq!([traffic(4), traffic(0)], [(0, 256), (64, 64)]);
    let evicted = stores(5, 4, 128, "").run(&["l2.size=256", "l2.ways=2"]);
    assert_eq!(evicted.counters.dram_write_bytes, 3 * 128);
}

#[test]
fn without_credits_accesses_wait() {
    let result = stores(4, 0, 128, "").run(&["interconnect.credits=1"]);
    assert_eq!(result.cycles, START + 4 * 100);
    // The second waits in the pipeline, so the others issue in 100 and 200.
    assert_eq!(result.warp_cycles[GlobalQueue], 98 + 99);
}

#[test]
fn a_store_joins_one_to_the_same_sectors_that_has_yet_to_leave() {
    let sent = |stride, apart, buffer: &str| {
        let slow_port = "interconnect.send_width=4";
        let result = stores(2, stride, apart, "").run(&[slow_port, buffer]);
        let counters = result.counters;
        [counters.l2_write_sectors, counters.combined_stores]
    };
    // Two fields of records of 16 bytes, in four lines. The first line has left by the second field.
    assert_eq!(sent(16, 4, "interconnect.write_buffer=0"), [32, 0]);
    assert_eq!(sent(16, 4, "interconnect.write_buffer=8"), [20, 3]);
    // The second field of the first line takes the place of the second line, and so on.
    assert_eq!(sent(16, 4, "interconnect.write_buffer=3"), [32, 0]);
    // Other sectors of the same lines.
    assert_eq!(sent(64, 32, "interconnect.write_buffer=32"), [64, 0]);
}

#[test]
fn a_load_of_its_line_closes_a_waiting_store() {
    let store = "store.global.u32 [d0], r0";
    let kernel = format!("b0:\n{store}\nr1 = load.global.u32 [d0]\n{store}\nexit");
    let combined = |loaded: u64| {
        let script = script(&kernel, warps(1), move |warp| {
            warp.block(0);
            for (base, stride) in [(0, 16), (loaded, 0), (4, 16)] {
                warp.access(Space::Global, base, stride, 4);
            }
        });
        let design = ["interconnect.send_width=4", "interconnect.write_buffer=8"];
        script.run(&design).counters.combined_stores
    };
    assert_eq!([combined(4096), combined(128)], [3, 2]);
}

/// The cycles that a warp waits for an atomic on words that it has just loaded.
fn atomic_wait(atomic: &str, stride: i32, settings: &[&str]) -> u64 {
    let kernel = format!("b0:\nr0 = load.global.u32 [d0]\n{atomic}\nr0 = add.u32 r0, 1\nexit");
    let script = script(&kernel, warps(1), move |warp| {
        warp.span(0, 2)
            .access(Space::Global, 0, 4, 4)
            .access(Space::Global, 0, stride, 4);
        warp.effect(None, |_| Served::default())
            .stop(Stop::Effects)
            .span(2, 4);
    });
    script.run(settings).warp_cycles[Atomic]
}

#[test]
fn atomics_on_one_address_take_turns_in_the_l2() {
    let wait = |stride| atomic_wait("r0 = atomic.add.global.u32 [d0], r0", stride, &[]);
    // 128 bytes at 16 a cycle, or two cycles for each of 32 lanes, of which the latency includes one.
    assert_eq!([wait(4), wait(0)], [129 + 7, 129 + 63]);
}

#[test]
fn the_lanes_of_a_compare_and_swap_can_take_turns_on_any_addresses() {
    let swap = "r0 = atomic.compare_exchange.global.u32 [d0], r0, r1";
    let wait = |setting| atomic_wait(swap, 4, &[setting]);
    // Two cycles for each lane but the first of each of four sectors.
    assert_eq!(
        wait("l2.compares_by_lane=true"),
        wait("l2.compares_by_lane=false") + 28 * 2
    );
}

#[test]
fn a_store_to_a_line_on_its_way_stops_the_slice() {
    let kernel = "b0:
        r1 = load.global.u32 [d0]
        store.global.u32 [d0], r0
        store.global.u32 [d0], r0
        exit";
    let cycles = |first_store: u64| {
        let warp = script(kernel, warps(1), move |warp| {
            warp.block(0).on(0xff);
            for base in [0, first_store, 4096] {
                warp.access(Space::Global, base, 4, 4);
            }
        });
        run(warp, &["l2.stores_await_fetches=true"]).cycles
    };
    // The load's data arrives in cycle 300. Only then does the slice take the second store.
    assert_eq!(cycles(128), START + 300);
    assert_eq!(cycles(64), START + 300 + 100);
}
