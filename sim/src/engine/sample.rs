//! The state of a launch while it runs.

use super::worker_pool::WorkerPool;
use crate::description::Hardware;
use crate::dispatcher::Dispatch;
use crate::energy::{Activities, Costs};
use crate::launch::Launch;
use crate::sampling::{Moved, Reading};
use crate::time::Cycle;
use crate::{Counters, EventKind};

/// The counters have work from when it is queued, and a sample only what has been done.
pub(super) fn sample(launch: &Launch, pool: &WorkerPool, now: Cycle) -> EventKind {
    let (mut counters, mut issued) = (Box::new(Counters::default()), 0);
    for outbox in pool.outboxes() {
        *counters += &outbox.tallies[launch.slot].counters;
        issued += outbox.tallies[launch.slot].issued();
    }
    counters.warp_instructions = issued;
    for partition in pool.chip().partitions.all_existing() {
        for [reads, writes] in partition.dram.queued_bytes() {
            counters.dram_read_bytes = counters.dram_read_bytes.saturating_sub(reads);
            counters.dram_write_bytes = counters.dram_write_bytes.saturating_sub(writes);
        }
    }
    let mut resident_warps = 0;
    for unit in pool.chip().units.all_existing() {
        resident_warps += unit.residents().warps_of(launch.id);
        counters.bank_conflicts = counters.bank_conflicts.saturating_sub(unit.backlog(now));
    }
    EventKind::Sample {
        resident_warps,
        counters,
    }
}

/// The energy of the work that has been queued so far.
pub(super) fn energy(
    dispatch: &Dispatch,
    pool: &WorkerPool,
    hardware: &Hardware,
    now: Cycle,
) -> EventKind {
    let (launch, mut activities) = (&dispatch.launch, Activities::default());
    for outbox in pool.outboxes() {
        activities.add_running(&outbox.tallies[launch.slot], launch, hardware);
    }
    activities.add_residence(
        dispatch.first_start.map_or(0, |start| now.since(start)),
        dispatch.unit_cycles_until(now),
        dispatch.placed * u64::from(launch.occupancy.warps_per_group),
    );
    let nanojoules = Costs::new(hardware).picojoules(&activities) / 1000.0;
    EventKind::Energy { nanojoules }
}

/// What sampled mode measures rates from.
pub(super) fn reading(
    dispatch: &Dispatch,
    pool: &WorkerPool,
    hardware: &Hardware,
    now: Cycle,
) -> Reading {
    let (mut instructions, mut dram_bytes, mut new_bytes) = (0, 0, 0);
    let (mut answered, mut unanswered) = (0, 0_u64);
    let mut moved = Moved::default();
    for outbox in pool.outboxes() {
        let tally = &outbox.tallies[dispatch.launch.slot];
        instructions += tally
            .running_counters()
            .map(|it| it.executions)
            .sum::<u64>();
        let counters = &tally.counters;
        moved = moved + Moved::of(counters, hardware);
        answered += counters.l2_requests;
        unanswered = unanswered.wrapping_add(tally.unanswered);
        dram_bytes += counters.dram_read_bytes + counters.dram_write_bytes;
        new_bytes += counters.dram_read_bytes + counters.l2_write_sectors * hardware.l2.sector;
    }
    Reading {
        now,
        placed: dispatch.placed,
        instructions,
        moved,
        dram_cycles: hardware.dram_cycles(dram_bytes),
        answered,
        unanswered,
        turnover: new_bytes as f64 / hardware.l2.size as f64,
    }
}
