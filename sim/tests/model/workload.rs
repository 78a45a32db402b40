//! Launches that use every part of the model, on any design.

use std::fmt::Write;
use std::sync::Arc;

use strum::IntoEnumIterator;
use warploom_isa::{MathFn, NdRange, Served, Space, Stop};
use warploom_sim::{Description, Event, EventFilter, Gpu, LaunchResult, Options, Outcome};

use crate::script::*;
use crate::synchronisation::{READER, WRITER, mover};

const BUSY: &str = "local_bytes 64
private_bytes 64
registers 12
b0:
    ur1 = add.u32 ur0, 1
    r1 = mul.u32 r0, ur1
    r1 = add.u32 r1, 1
    d1 = add.f64 d1, d1
    d1 = add.f64 d1, d1
    r2 = exp2.native.f32 r1
    r2 = add.f32 r2, r2
    r2 = shuffle.u32 r2, 1
    p0 = compare.lt.u32 r2, 9
    branch p0, b1, b2 reconverge b2
b1:
    r3 = load.global.u32 [ud0 + r1 * 4]
    r4 = load.global.u32 [ud0 + r3 * 4]
    r5 = load.constant.u32 [ud1 + r4 * 4]
    r6 = load.private.u32 [r5]
    r7, r8, r9, r10 = image.read.u32.s32 ur2, 0, r6, r6, 0
    r1 = load.local.u32 [r7]
    d2 = load.local.u64 [r1]
    r1, r2, r3, r4 = load.local.u32.x4 [r1]
    store.global.u32 [d2], r1
    store.private.u32 [r0], r1
    r1 = load.private.u32 [r0]
    r1 = add.u32 r1, 1
    branch p0, b1, b2
b2:
    atomic.add.local.u32 [r0], 1
    atomic.add.global.u32 [d0], r1
    atomic.add.global.u32 [ud0], r1
    fence.device
    store.local.u32 [r0], r1
    barrier
    branch p0, b2, b3
b3:
    exit";

/// The place in `BUSY` of the branch after the barrier.
const AFTER_BARRIER: usize = 29;

fn hash(seed: u64, lane: u32) -> u32 {
    ((seed * 64 + u64::from(lane) + 1)
        .wrapping_mul(0x9E37_79B9_7F4A_7C15)
        .rotate_left(29)
        .wrapping_mul(0xBF58_476D_1CE4_E5B9)
        >> 32) as u32
}

fn busy_warp(warp: &mut Warp) {
    let (id, all) = (warp.group * 64 + warp.number, warp.lanes.0);
    warp.block(0);
    for trip in 0..1 + hash(id, 0) % 3 {
        let seed = id * 4 + u64::from(trip);
        warp.on(all >> trip.min(all.count_ones() - 1));
        warp.block(1).access(Space::Global, seed * 256, 4, 4);
        warp.scatter(Space::Global, 4, |lane| hash(seed, lane) % 8192 * 4);
        warp.access(
            Space::Constant,
            (1 << 20) + u64::from(hash(seed, 1) % 16) * 64,
            4,
            4,
        );
        warp.access(Space::Private, 0, 0, 4)
            .access(Space::Global, 2 << 20, 16, 16);
        warp.access(Space::Local, 0, 16, 4)
            .access(Space::Local, 0, 0, 8)
            .access(Space::Local, 0, 16, 16);
        warp.access(Space::Global, (3 << 20) + seed * 512, 4 << (trip % 2), 4);
        warp.access(Space::Private, 8, 0, 4)
            .access(Space::Private, 8, 0, 4)
            .stop(Stop::Budget);
    }
    warp.on(all).span(23, AFTER_BARRIER);
    for space in [Space::Local, Space::Global, Space::Global] {
        warp.access(space, 0, 0, 4)
            .effect(None, |_| Served::default());
    }
    warp.access(Space::Local, 0, 4, 4);
    warp.stop(Stop::Barrier)
        .span(AFTER_BARRIER, AFTER_BARRIER + 1)
        .block(3);
}

/// What a design must offer a work-group, for `CROWD` to run.
pub const MOST_LOCAL_BYTES: u32 = 256;

const CROWD: &str = r#"param a0 "table" "ulong*" constant const
local_bytes 256
registers 12
b0:
    d1 = mad_wide.u32 r0, 4, d0
    r4 = add.f32 r0, r0
    r1 = load.constant.u32 [ud1]
    r2 = load.global.u32 [d1]
    r3, r4, r5, r6 = load.global.u32.x4 [ud0]
    r2 = add.u32 r2, r1
    store.global.u32 [d1], r2
    r3 = load.global.u32 [d1]
    r3 = add.u32 r3, r4
    exit"#;

/// A large work-group whose warps read and write each other's lines, more than a small L1 holds.
fn crowd(design: &Description) -> Script {
    let items = design.max_group_size(12).min(32 * design.warp_size);
    script(CROWD, NdRange::linear(items, items), |warp| {
        let id = warp.number;
        let anywhere = |seed| move |lane| hash(seed, lane / 8) % 1024 * 4;
        warp.block(0).access(Space::Constant, 1 << 20, 0, 4);
        warp.scatter(Space::Global, 4, anywhere(id))
            .access(Space::Global, (2 << 20) + id * 64, 0, 16)
            .access(Space::Global, (2 << 20) + (id + 8) * 64, 4, 4)
            .scatter(Space::Global, 4, anywhere(id + 64));
    })
}

/// The results of the launches in order, and their events.
#[derive(PartialEq)]
pub struct Observation {
    pub launches: Vec<LaunchResult>,
    pub events: Vec<Event>,
}

/// Runs a busy kernel beside a producer and a consumer, then again, and then a crowd.
pub fn observe(design: &Description, options: Options, watch: &EventFilter) -> Observation {
    let mut gpu = Gpu::new(design, options);
    let group_size = design.max_group_size(12).min(3 * design.warp_size);
    let busy = |groups: u32| {
        script(
            BUSY,
            NdRange::linear(groups * group_size - 1, group_size),
            busy_warp,
        )
    };
    let wide = script(WRITER, NdRange::linear(1, 1), |warp| {
        let fifo = Fifo::new(20);
        warp.span(0, 1)
            .effect(Fifo::ID, move |lanes| fifo.serve(true, lanes))
            .stop(Stop::Effects)
            .span(1, 2)
            .block(1);
    });
    let fifo = Fifo::new(8);
    let mut finished = Vec::new();
    for together in [
        vec![mover(WRITER, &fifo, 5), busy(24), mover(READER, &fifo, 5)],
        vec![wide, busy(6)],
        vec![crowd(design)],
    ] {
        let count = together.len();
        for script in together {
            gpu.launch(
                Arc::new(script.with_warp_size(design.warp_size)),
                watch.clone(),
            )
            .unwrap();
        }
        finished.extend((0..count).map(|_| finish(&mut gpu)));
    }
    finished.sort_by_key(|it| it.id);
    let launches: Vec<_> = finished.into_iter().map(|it| *it.launch.unwrap()).collect();
    assert!(launches.iter().all(|it| it.outcome == Outcome::Completed));
    Observation {
        launches,
        events: gpu.take_events(),
    }
}

/// One warp runs every instruction that has a cost of its own.
pub fn every_instruction(design: &Description) -> Script {
    let mut kernel = "input ur9 = work_dim
    b0:
        ur0 = mov.u32 ur9
        ur0 = add.u32 ur0, 1
        up0 = compare.lt.u32 ur0, 9
        @up0 r0 = id.local.x
        r0 = load.global.u32 [ud0 + r0 * 4]
        r0 = load.local.u32 [0 + r0 * 4]
        atomic.add.global.u32 [ud0], r0
        r0 = neg.f32 r0
        p0 = and.pred p0, p1
        d0 = xor.u64 d0, 1
        d0 = add.u64 d0, 1
        d0 = mul.u64 d0, 3
        d0 = mul_high.u64 d0, 3
        r0 = mul_high.u32 r0, 3
        r0 = div.f32 r0, r1
        r0 = div.s32 r0, r1
        d0 = div.u64 d0, d1
        r0 = pop_count.u32 r0
        r0 = convert.f32.u32 r0
        r0 = floor.f32 r0
        d0 = min.f64 d0, d1
        r0 = reduce.add.u32 r0, 0
        r0 = float.add.f16.x2 r0, r0
        r0 = float.div.f32 r0, r1
        r0 = float.recip.f32 r0
        r0 = float.sqrt.f32 r0
        r0 = warp.match.u32 r0
        r0 = warp.reduce.add.u32 r0, r1
        branch p0, b1, b1 reconverge b1
    b1:\n"
        .to_owned();
    for function in MathFn::iter() {
        for (form, own) in [("f32", "r0"), ("native.f32", "r0"), ("f64", "d0")] {
            let result = if function.gives_integer() { "r0" } else { own };
            let sources = [own, if function.takes_integer() { "r0" } else { own }];
            writeln!(
                kernel,
                "{result} = {function}.{form} {}",
                sources[..function.arity()].join(", ")
            )
            .unwrap();
        }
    }
    let write = |warp: &mut Warp| {
        warp.block(0)
            .block(1)
            .access(Space::Global, 0, 4, 4)
            .access(Space::Local, 0, 4, 4);
        warp.access(Space::Global, 0, 0, 4)
            .effect(None, |_| Served::default());
    };
    script(&(kernel + "exit"), NdRange::linear(1, 1), write).with_warp_size(design.warp_size)
}
