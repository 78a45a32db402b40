//! The keys of the chip and its compute units.
//!
//! A default is what a file gets for a key that it leaves out, so stored descriptions depend on it:
//! never change one, and give a new key the default that keeps the old behaviour.

use super::value::{Bytes, tables};
use super::*;
use crate::policy::{banks, dispatch, scheduler};

pub(crate) const KIB: Bytes = 1 << 10;
pub(crate) const MIB: Bytes = 1 << 20;
pub(crate) const GIB: Bytes = 1 << 30;

tables! {
    /// The values of a description.
    pub struct Hardware {
        /// Compute units on the chip.
        compute_units: u32 = 16, "units", 1..=1024;
        /// Lanes in a warp, which is also the size of a sub-group.
        warp_size: u32 = 32, "lanes", 1..=64;
        /// The clock of the compute units. Every cycle in a description is one of its cycles.
        clock_mhz: f64 = 1000.0, "MHz", 1..=100_000;
        /// What CUDA programs are told, and which of their code they take: 90 for `sm_90`.
        compute_capability: u32 = 90, "", 50..=999;
        /// Starts launches and places work-groups.
        dispatch: Dispatch = Dispatch::default();
        /// What each compute unit holds, and how it issues.
        compute_unit: ComputeUnit = ComputeUnit::default();
        /// The execution units of each sub-core.
        units: Units = Units::default();
        /// The tensor core of each sub-core.
        tensor_core: TensorCore = TensorCore::default();
        /// Copies that go on while their warp does.
        copies: Copies = Copies::default();
        /// Work-groups that reach each other's local memory.
        cluster: Cluster = Cluster::default();
        /// The local memory of each compute unit.
        local_memory: LocalMemory = LocalMemory::default();
        /// The data cache of each compute unit.
        l1: L1 = L1::default();
        /// The constant cache of each compute unit.
        constant_cache: ConstantCache = ConstantCache::default();
        /// How compute units get their code.
        instruction_fetch: InstructionFetch = InstructionFetch::default();
        /// Joins the compute units to the L2.
        interconnect: Interconnect = Interconnect::default();
        /// The cache that all compute units share.
        l2: L2 = L2::default();
        /// Global memory.
        dram: Dram = Dram::default();
        /// The queues behind OpenCL pipes.
        pipes: Pipes = Pipes::default();
        /// The link to the host.
        host: HostLink = HostLink::default();
        /// What each activity costs at the reference clock's voltage.
        energy: EnergyCosts = EnergyCosts::default();
        /// What the board draws without work.
        resting: Resting = Resting::default();
        /// The area of one of each thing.
        area: AreaCosts = AreaCosts::default();
        /// What the compiler expects results to take.
        compiler: Compiler = Compiler::default();
        /// What the instructions that take several operations cost.
        instructions: Instructions = Instructions::default();
    }

    /// Starts launches and places work-groups.
    pub struct Dispatch {
        /// The time that a launch takes before its first work-group is placed, by the clock of
        /// OpenCL's profiling events.
        launch_ns: f64 = 2000.0, "ns", 0..=1_000_000;
        /// The same for a CUDA kernel, by the clock of CUDA's profiler.
        cuda_launch_ns: f64 = 800.0, "ns", 0..=1_000_000;
        /// What recording a CUDA event adds to the time between two of them.
        event_ns: f64 = 2000.0, "ns", 0..=1_000_000;
        /// Time between two work-groups, for the whole chip.
        interval: f64 = 2.0, "cycles", 0..=10_000;
        /// From a work-group's end to the start of the one that takes its place.
        latency: u32 = 200, "cycles", 1..=100_000;
        /// Time that a compute unit takes to start each warp.
        warp_interval: f64 = 1.0, "cycles", 0..=10_000;
        /// Launches that can hold compute units at once.
        concurrent_launches: u32 = 32, "launches", 1..=1024;
        /// Which compute unit gets the next work-group.
        policy: dispatch::Choice = dispatch::Choice::new(dispatch::Name::RoundRobin);
    }

    /// What each compute unit holds, and how it issues.
    pub struct ComputeUnit {
        /// Sub-cores, each with its own warp scheduler and execution units. Each issues one
        /// instruction a cycle.
        sub_cores: u32 = 4, "sub-cores", 1..=64;
        /// Most resident warps.
        warps: u32 = 64, "warps", 1..=1024;
        /// Most resident work-groups.
        work_groups: u32 = 32, "work-groups", 1..=1024;
        /// The largest work-group.
        work_group_size: u32 = 1024, "work-items", 1..=4096;
        /// 32-bit registers, shared evenly by the sub-cores.
        registers: u32 = 65536, "registers", 16..=16_777_216;
        /// Most registers for one lane. The compiler spills beyond it.
        registers_per_lane: u32 = 255, "registers", 16..=4096;
        /// A lane's registers are allotted in multiples of this.
        register_step: u32 = 8, "registers", 1..=256;
        /// The most private memory for one work-item.
        private_memory: Bytes = 512 * KIB, "bytes", 256..=16 * MIB;
        /// Which ready warp issues.
        scheduler: scheduler::Choice = scheduler::Choice::new(scheduler::Name::GreedyThenOldest);
        /// The size of a fetch group under the `two_level` scheduler.
        fetch_group: u32 = 4, "warps", 1..=64;
        /// From a comparison to a branch or guard that uses it.
        predicate_latency: u32 = 8, "cycles", 1..=1000;
        /// The least time from the start of a block to a branch on a value that the block computes
        /// on the uniform unit, such as a loop counter.
        uniform_branch_latency: u32 = 0, "cycles", 0..=1000;
        /// From a branch to the warp's next instruction, if that is the one that follows it.
        branch_latency: u32 = 4, "cycles", 1..=1000;
        /// From a branch to the warp's next instruction, if that is anywhere else.
        jump_latency: u32 = 8, "cycles", 1..=1000;
        /// What it takes longer when the next instruction has other lanes: paths split or join.
        divergence_latency: u32 = 0, "cycles", 0..=1000;
        /// From a warp's last access entering the pipeline until a barrier can count the warp.
        drain_latency: u32 = 0, "cycles", 0..=1000;
        /// From the last warp's arrival at a barrier to the first warp's next instruction.
        barrier_latency: u32 = 16, "cycles", 1..=10_000;
        /// Time that the barrier unit takes to count each arriving warp.
        barrier_interval: f64 = 1.0, "cycles", 0..=1000;
        /// What a `printf` takes longer than an operation on a pipe.
        printf_latency: u32 = 0, "cycles", 0..=1_000_000;
        /// The least time that a fence for the whole chip takes.
        fence_latency: u32 = 0, "cycles", 0..=10_000;
        /// Instructions of a sub-core that can wait for the load-store pipeline: this many local
        /// and this many global ones.
        memory_queue: u32 = 8, "instructions", 1..=1024;
        /// Sets of global loads that a warp can wait for apart. Further loads join a set, and
        /// whatever needs one of its loads waits for them all.
        scoreboards: u32 = 16, "sets", 1..=16;
        /// From a warp's last access entering the pipeline until its place is free.
        exit_latency: u32 = 0, "cycles", 0..=1000;
        /// Whether the lanes of an atomic are combined first where their address is known to be
        /// the same, at the cost of `instructions.merge_atomic`. Exchanges never are.
        merges_atomics: bool = false;
        /// When lanes look for others with their value, what each value after the first holds the
        /// load-store pipeline for.
        match_interval: u32 = 0, "cycles", 0..=1000;
        /// What each adds to the latency.
        match_latency: u32 = 0, "cycles", 0..=1000;
        /// Time for which each pass through local memory or the L1 holds the load-store pipeline.
        pass_interval: f64 = 1.0, "cycles", 0..=100;
        /// What each further pass through local memory or the L1 adds to a load's latency.
        pass_latency: u32 = 1, "cycles", 1..=100;
    }

    /// The execution units of each sub-core.
    pub struct Units {
        /// Single-precision add, multiply and multiply-add.
        fp32: ExecutionUnit = ExecutionUnit { lanes: 32, latency: 4 };
        /// Integer add, logic and shifts; comparisons and selections of any type.
        integer: ExecutionUnit = ExecutionUnit { lanes: 16, latency: 4 };
        /// Integer multiply and multiply-add.
        multiply: ExecutionUnit = ExecutionUnit { lanes: 16, latency: 4 };
        /// Double precision.
        fp64: ExecutionUnit = ExecutionUnit { lanes: 16, latency: 8 };
        /// Reciprocals, roots, exponentials, bit counts and conversions.
        special: ExecutionUnit = ExecutionUnit { lanes: 4, latency: 18 };
        /// Integer work on values that a whole warp shares.
        uniform: ExecutionUnit = ExecutionUnit { lanes: 32, latency: 4 };
        /// Hands addresses to the load-store pipeline. Its latency is that of a shuffle.
        memory: ExecutionUnit = ExecutionUnit { lanes: 16, latency: 24 };
        /// Whether moves, integer adds and left shifts go to the multiply unit where the integer
        /// unit has more to do.
        multiplier_adds: bool = false;
        /// Whether a widening multiplication, such as forms an address, or any other operation that
        /// takes two turns, holds the single-precision unit too.
        wide_holds_fp32: bool = false;
        /// Per-lane operands that the register file delivers in a cycle. Those that one of the two
        /// operations before has read are at hand.
        register_reads: u32 = 3, "operands", 1..=8;
        /// What arithmetic loses for each word that an access or a special function moves to or from
        /// the register file.
        transfer_cycles: f64 = 0.0, "cycles", 0..=8;
        /// Whether a sum of three integers, of which any can be negated, is one operation.
        subtracts_in_sums: bool = false;
        /// Whether picking a byte or a half of a word and extending its sign is one operation.
        extracts_bytes: bool = false;
        /// Whether the smaller or larger of a sum and another integer is one operation.
        adds_before_min_max: bool = false;
        /// Whether the uniform unit also compares.
        uniform_compares: bool = true;
    }

    /// One kind of execution unit.
    pub struct ExecutionUnit {
        /// Lanes served in a cycle. A wider warp holds the unit for several cycles.
        lanes: u32 = 32, "lanes", 1..=64;
        /// From issue to the first instruction that can use the result.
        latency: u32 = 4, "cycles", 1..=1000;
    }

    /// The local memory of each compute unit.
    pub struct LocalMemory {
        /// Capacity.
        size: Bytes = 64 * KIB, "bytes", 256..=16 * MIB;
        /// The most that one work-group can have.
        per_work_group: Bytes = 48 * KIB, "bytes", 256..=16 * MIB;
        /// Taken from the capacity for each work-group, besides what it asks for.
        reserved: Bytes = 0, "bytes", 0..=MIB;
        /// A work-group's share is allotted in multiples of this.
        step: Bytes = 128, "bytes", 1..=MIB;
        /// Banks. Each serves one word in a pass.
        banks: u32 = 32, "banks", 1..=256;
        /// The word of a bank.
        bank_width: Bytes = 4, "bytes", 4..=16;
        /// Which bank holds a word.
        mapping: banks::Choice = banks::Choice::new(banks::Name::Linear);
        /// From issue to the use of a load that takes one pass.
        latency: u32 = 24, "cycles", 1..=10_000;
        /// Neighbouring lanes that can share a pass when each moves up to 4 bytes.
        pass_lanes_4: u32 = 32, "lanes", 1..=64;
        /// Neighbouring lanes that can share a pass when each moves 8 bytes.
        pass_lanes_8: u32 = 16, "lanes", 1..=64;
        /// Neighbouring lanes that can share a pass when each moves 16 bytes.
        pass_lanes_16: u32 = 8, "lanes", 1..=64;
        /// Whether twice as many lanes share a pass of a wide load if they read in pairs.
        paired_loads: bool = false;
        /// Time for each lane of an atomic on its busiest bank.
        atomic_interval: u32 = 2, "cycles", 1..=1000;
        /// Whether lanes that add one to the same word, and need no result, count as one.
        merges_increments: bool = false;
    }

    /// The queues behind OpenCL pipes.
    pub struct Pipes {
        /// From issue to the result of an operation that finds its pipe idle.
        latency: u32 = 300, "cycles", 1..=100_000;
        /// Lanes that each end of a pipe serves at once.
        ports: u32 = 8, "ports", 1..=64;
        /// What a port moves in a cycle.
        port_width: Bytes = 4, "bytes", 1..=4 * KIB;
        /// Whether a lane that finds its pipe full or empty waits there, as at an FPGA's channel,
        /// instead of being refused.
        blocking: bool = false;
        /// How long it waits at most. It is refused after that, so that a kernel can still find out
        /// that no more packets will come.
        timeout: u32 = 100_000, "cycles", 1..=100_000_000;
    }

    /// The link to the host.
    pub struct HostLink {
        /// Bandwidth of copies between host and device.
        gb_per_s: f64 = 25.0, "GB/s", 0.001..=100_000.0;
        /// The time of the smallest copy.
        latency_ns: f64 = 2000.0, "ns", 0..=1_000_000;
    }
}

impl Units {
    fn get(&self, unit: Unit) -> Option<&ExecutionUnit> {
        Some(match unit {
            Unit::Fp32 => &self.fp32,
            Unit::Integer => &self.integer,
            Unit::Multiply | Unit::Wide => &self.multiply,
            Unit::Fp64 => &self.fp64,
            Unit::Special => &self.special,
            Unit::Uniform => &self.uniform,
            Unit::Memory | Unit::Global => &self.memory,
            Unit::Tensor | Unit::Control => return None,
        })
    }
}

impl Hardware {
    /// The cycles for which a warp's operation holds a unit.
    pub(crate) fn interval(&self, unit: Unit) -> u32 {
        self.units
            .get(unit)
            .map_or(1, |unit| self.warp_size.div_ceil(unit.lanes))
    }

    /// From the issue of an operation to its result.
    pub(crate) fn latency(&self, unit: Unit) -> u32 {
        self.units.get(unit).map_or(1, |unit| unit.latency)
    }

    /// The compute units of each group but the last. A chip without groups is one.
    pub(crate) fn units_in_a_group(&self) -> u32 {
        self.compute_units.div_ceil(self.interconnect.groups.max(1))
    }

    /// The simulated time of `cycles`.
    pub fn nanoseconds(&self, cycles: u64) -> f64 {
        cycles as f64 * 1000.0 / self.clock_mhz
    }

    /// The cycles that so many bytes take of DRAM at its peak.
    pub(crate) fn dram_cycles(&self, bytes: u64) -> f64 {
        bytes as f64 / self.dram.peak_gb_per_s() * self.clock_mhz / 1000.0
    }

    /// The whole cycles nearest to `nanoseconds`.
    pub fn cycles(&self, nanoseconds: f64) -> u64 {
        (nanoseconds * self.clock_mhz / 1000.0).round() as u64
    }

    /// The cycles that a copy between host and device takes.
    pub fn host_copy_cycles(&self, bytes: u64) -> u64 {
        self.cycles(self.host.latency_ns + bytes as f64 / self.host.gb_per_s)
            .max(1)
    }

    /// The cycles that a copy or fill within the device takes, if it reads and writes `bytes` in
    /// all.
    pub fn device_copy_cycles(&self, bytes: u64) -> u64 {
        self.cycles(self.dispatch.launch_ns + bytes as f64 / self.dram.peak_gb_per_s())
            .max(1)
    }
}
