//! Refuses designs whose keys, each fine alone, contradict one another.

use super::Hardware;

pub(super) struct Conflict {
    pub problem: &'static str,
    pub keys: &'static [&'static str],
}

/// Sector masks are one byte, and a sub-core's warp masks one word.
const MOST_SECTORS: u64 = 8;
const MOST_WARPS_OF_A_SUB_CORE: u32 = 64;
/// Keeps the tags of the largest design within a few GiB of the host's memory.
const MOST_CACHE_LINES: u64 = 1 << 26;

pub(super) fn first_conflict(hardware: &Hardware) -> Option<Conflict> {
    compute_unit(hardware)
        .and_then(|()| caches(hardware))
        .and_then(|()| dram(hardware))
        .err()
}

fn require(
    holds: bool,
    problem: &'static str,
    keys: &'static [&'static str],
) -> Result<(), Conflict> {
    if holds {
        Ok(())
    } else {
        Err(Conflict { problem, keys })
    }
}

fn compute_unit(hardware: &Hardware) -> Result<(), Conflict> {
    let Hardware {
        compute_unit: unit,
        local_memory: local,
        ..
    } = hardware;
    require(
        unit.warps >= unit.sub_cores && unit.warps <= unit.sub_cores * MOST_WARPS_OF_A_SUB_CORE,
        "each sub-core must hold 1 to 64 warps",
        &["compute_unit.warps", "compute_unit.sub_cores"],
    )?;
    require(
        hardware.warps_with_registers(unit.registers_per_lane) > 0,
        "a sub-core must have the registers for one warp",
        &[
            "warp_size",
            "compute_unit.registers",
            "compute_unit.registers_per_lane",
            "compute_unit.register_step",
            "compute_unit.sub_cores",
        ],
    )?;
    require(
        local.reserved.next_multiple_of(local.step) + local.step <= local.size,
        "no local memory is left for a work-group",
        &[
            "local_memory.size",
            "local_memory.reserved",
            "local_memory.step",
        ],
    )?;
    require(
        local.bank_width.is_power_of_two(),
        "a bank's word must be 4, 8 or 16 bytes",
        &["local_memory.bank_width"],
    )
}

fn caches(hardware: &Hardware) -> Result<(), Conflict> {
    let Hardware { l1, l2, .. } = hardware;
    require(
        l2.line.is_power_of_two()
            && l2.sector.is_power_of_two()
            && (1..=MOST_SECTORS).contains(&(l2.line / l2.sector)),
        "lines and sectors must be powers of two, with 1 to 8 sectors in a line",
        &["l2.line", "l2.sector"],
    )?;
    require(
        l1.size == 0 || l1.size >= l2.line * u64::from(l1.ways),
        "the L1 must hold one set, or have size 0",
        &["l1.size", "l1.ways", "l2.line"],
    )?;
    require(
        l2.size >= l2.line * u64::from(l2.ways) * u64::from(l2.slices),
        "each L2 slice must hold one set",
        &["l2.size", "l2.line", "l2.ways", "l2.slices"],
    )?;
    let each_unit = l1.size + hardware.constant_cache.size;
    require(
        (l2.size + each_unit * u64::from(hardware.compute_units)) / l2.line <= MOST_CACHE_LINES,
        "the caches have more than 2^26 lines in all",
        &[
            "compute_units",
            "l1.size",
            "constant_cache.size",
            "l2.size",
            "l2.line",
        ],
    )?;
    require(
        l2.interleave.is_power_of_two() && l2.interleave >= l2.line,
        "the interleave must be a power of two, and at least a line",
        &["l2.interleave", "l2.line"],
    )?;
    require(
        l2.slices.is_multiple_of(l2.sides) && hardware.dram.channels.is_multiple_of(l2.sides),
        "every side must have as many slices and channels as the others",
        &["l2.sides", "l2.slices", "dram.channels"],
    )
}

fn dram(Hardware { l2, dram, .. }: &Hardware) -> Result<(), Conflict> {
    require(
        dram.burst.is_power_of_two() && dram.burst <= l2.line,
        "a DRAM burst must be a power of two, and at most a line",
        &["dram.burst", "l2.line"],
    )?;
    require(
        dram.refresh_ns < dram.refresh_interval_ns,
        "refresh must leave time for transfers",
        &["dram.refresh_ns", "dram.refresh_interval_ns"],
    )?;
    require(
        dram.row.is_power_of_two() && dram.row >= l2.line,
        "a DRAM row must be a power of two, and at least a line",
        &["dram.row", "l2.line"],
    )
}
