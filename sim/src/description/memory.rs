//! The keys of the memory system. See [`super::chip`] before changing a default.

use super::chip::{GIB, KIB, MIB};
use super::value::{Bytes, tables};
use crate::policy::{bypass, dram, hashing, prefetcher, replacement, write};

tables! {
    /// The data cache of each compute unit. It writes through.
    pub struct L1 {
        /// Capacity, or 0 for no L1.
        size: Bytes = 64 * KIB, "bytes", 0..=64 * MIB;
        /// Whether the local memory in use is taken out of the capacity.
        holds_local_memory: bool = false;
        /// What it takes is a multiple of this, and at least this.
        local_step: Bytes = 0, "bytes", 0..=16 * MIB;
        /// It takes this many times what a full compute unit needs, as far as half the capacity
        /// allows.
        local_margin: f64 = 1.0, "times", 1..=16;
        /// Lines in a set.
        ways: u32 = 4, "lines", 1..=256;
        /// Which line of a full set makes room.
        replacement: replacement::Choice = replacement::Choice::new(replacement::Name::Lru);
        /// Which set holds an address.
        hashing: hashing::Choice = hashing::Choice::new(hashing::Name::Mixed);
        /// Which loads that miss take no line.
        bypass: bypass::Choice = bypass::Choice::new(bypass::Name::None);
        /// What it fetches ahead of the loads.
        prefetcher: prefetcher::Choice = prefetcher::Choice::new(prefetcher::Name::None);
        /// Misses, one line each, that can be under way at once, or 0 for no limit.
        mshrs: u32 = 0, "MSHRs", 0..=16_384;
        /// Loads that one MSHR can serve, or 0 for no limit. A further one stops global accesses
        /// until the data has come.
        mshr_merges: u32 = 0, "loads", 0..=16_384;
        /// Whether a store leaves its sectors in the cache, instead of removing them.
        keeps_stores: bool = true;
        /// From issue to the use of a load that hits one line.
        latency: u32 = 32, "cycles", 1..=10_000;
        /// What an image read takes longer than a load.
        image_latency: u32 = 60, "cycles", 0..=10_000;
        /// Whether a load that missed takes its passes after its data has come, behind those of
        /// other such loads.
        replays_misses: bool = false;
        /// What a store or a load that misses holds the pipeline longer, while local memory uses it
        /// too.
        sharing_interval: f64 = 0.0, "cycles", 0..=1000;
        /// Lines that can share a pass.
        lookups: u32 = 1, "lines", 1..=16;
        /// Data delivered in a pass. Words at the same place in different lines need a pass each.
        width: Bytes = 128, "bytes", 4..=128;
        /// Whether lanes that access the same bytes share their delivery.
        broadcasts: bool = true;
        /// The shortest time that a global access holds the load-store pipeline.
        interval: f64 = 1.0, "cycles", 0..=1000;
    }

    /// The constant cache of each compute unit.
    pub struct ConstantCache {
        /// Capacity.
        size: Bytes = 32 * KIB, "bytes", 256..=16 * MIB;
        /// Lines in a set.
        ways: u32 = 2, "lines", 1..=256;
        /// Whether `constant` arguments go through it, as program-scope constants do. If not, a
        /// kernel that has one reads all its constants like global memory.
        holds_arguments: bool = true;
        /// From issue to the use of a load that hits one word.
        latency: u32 = 24, "cycles", 1..=10_000;
        /// Time for each distinct word that a warp reads.
        interval: f64 = 2.0, "cycles", 0..=1000;
    }

    /// How compute units get their code. Each launch starts with none of it at hand.
    pub struct InstructionFetch {
        /// The length of an instruction.
        instruction_size: Bytes = 16, "bytes", 1..=64;
        /// The start of a kernel, which comes with the launch.
        preloaded: Bytes = 256, "bytes", 0..=16 * MIB;
        /// The wait when a compute unit first goes beyond that.
        latency: u32 = 0, "cycles", 0..=100_000;
        /// Code that this first miss brings.
        prefetched: Bytes = 32 * KIB, "bytes", 0..=16 * MIB;
        /// The wait for each further instruction, when a compute unit first runs it.
        interval: f64 = 0.0, "cycles", 0..=1000;
        /// The longest loop that runs at full speed.
        near_size: Bytes = 32 * KIB, "bytes", 0..=16 * MIB;
        /// The least time between a warp's instructions in a longer loop.
        near_miss_interval: u32 = 1, "cycles", 1..=1000;
        /// The longest loop that a compute unit holds at all.
        far_size: Bytes = 128 * KIB, "bytes", 0..=16 * MIB;
        /// The least time between a warp's instructions in a loop longer than that.
        far_miss_interval: u32 = 1, "cycles", 1..=1000;
    }

    /// Joins the compute units to the L2.
    pub struct Interconnect {
        /// To the L2 and back, with the lookup there: what an L2 hit takes longer than an L1 hit.
        latency: u32 = 200, "cycles", 1..=100_000;
        /// Groups of neighbouring compute units, as NVIDIA's GPCs are, or 0 for none. A group lies on
        /// one side of the L2, and a cluster of work-groups within one group.
        groups: u32 = 0, "groups", 0..=1024;
        /// Time between two requests of a compute unit.
        request_interval: f64 = 1.0, "cycles", 0..=1000;
        /// Data that a compute unit sends in a cycle.
        send_width: f64 = 32.0, "bytes a cycle", 1..=4096;
        /// What a store or atomic sends besides its sectors, if it fills one only in part.
        byte_mask: Bytes = 0, "bytes", 0..=KIB;
        /// How many of the latest stores that wait for a compute unit's port take in later stores to
        /// their sectors.
        write_buffer: u32 = 0, "lines", 0..=1024;
        /// Data that a compute unit receives in a cycle.
        receive_width: f64 = 64.0, "bytes a cycle", 1..=4096;
        /// Requests of a compute unit, one line each, that can be unanswered.
        credits: u32 = 256, "requests", 1..=16_384;
        /// The wait of a compute unit's first request in a launch, for its address translation.
        translation_latency: u32 = 0, "cycles", 0..=100_000;
    }

    /// The cache that all compute units share.
    pub struct L2 {
        /// Capacity.
        size: Bytes = 4 * MIB, "bytes", 256..=4 * GIB;
        /// The line of every data cache.
        line: Bytes = 128, "bytes", 16..=128;
        /// The part of a line that is fetched and sent on its own.
        sector: Bytes = 32, "bytes", 4..=128;
        /// Lines in a set.
        ways: u32 = 16, "lines", 1..=256;
        /// Slices, which work independently.
        slices: u32 = 16, "slices", 1..=1024;
        /// Parts of the chip. A compute unit reaches only the slices of its own side, which keep
        /// copies of what it reads from the others.
        sides: u32 = 1, "sides", 1..=16;
        /// To another side and back.
        crossing_latency: u32 = 200, "cycles", 0..=100_000;
        /// Data that a slice exchanges with the other sides in a cycle, both ways together.
        crossing_width: f64 = 32.0, "bytes a cycle", 0.1..=4096.0;
        /// Consecutive memory that stays in one slice.
        interleave: Bytes = 256, "bytes", 16..=MIB;
        /// Which slice, set and DRAM bank hold an address.
        hashing: hashing::Choice = hashing::Choice::new(hashing::Name::Mixed);
        /// Which line of a full set makes room.
        replacement: replacement::Choice = replacement::Choice::new(replacement::Name::Lru);
        /// Misses of a slice that can be under way at once, or 0 for no limit. Hits go past those
        /// that wait.
        mshrs: u32 = 0, "MSHRs", 0..=16_384;
        /// Requests that one MSHR can serve, or 0 for no limit. A further one stops the slice until
        /// the data has come.
        mshr_merges: u32 = 0, "requests", 0..=16_384;
        /// When stored data goes on to DRAM.
        write_policy: write::Choice = write::Choice::new(write::Name::WriteBack);
        /// The most lines of a set that hold stored data. Beyond them the oldest is written to
        /// DRAM.
        dirty_ways: u32 = 256, "lines", 1..=256;
        /// The same, for lines with a sector that is written in part and otherwise absent.
        partly_written_ways: u32 = 256, "lines", 1..=256;
        /// The shortest time that a read holds a slice.
        interval: f64 = 1.0, "cycles", 0..=1000;
        /// The shortest time that a store or atomic does.
        write_interval: f64 = 1.0, "cycles", 0..=1000;
        /// Data that a slice reads in a cycle.
        read_width: f64 = 64.0, "bytes a cycle", 0.1..=4096.0;
        /// For how long after its turn at a slice a read serves later ones of its line from the same
        /// group of compute units, or 0 if reads are not merged.
        merging_window: u32 = 0, "cycles", 0..=100_000;
        /// Where they are, the data that a slice sends in a cycle, with that of merged reads.
        reply_width: f64 = 128.0, "bytes a cycle", 0.1..=4096.0;
        /// Data that a slice writes in a cycle.
        write_width: f64 = 32.0, "bytes a cycle", 0.1..=4096.0;
        /// What a store holds a slice longer, if it fills a sector only in part.
        partial_write_interval: f64 = 1.0, "cycles", 0..=1000;
        /// Whether a store stops its slice until a read of its line from DRAM has been answered.
        stores_await_fetches: bool = false;
        /// Data that a slice's atomic unit changes in a cycle.
        atomic_width: f64 = 16.0, "bytes a cycle", 0.1..=4096.0;
        /// Whether each lane of a compare-and-swap takes a turn, even on an address of its own.
        compares_by_lane: bool = false;
        /// The least time that it takes for a request, and what each further lane on a sector's
        /// busiest address adds.
        atomic_interval: f64 = 2.0, "cycles", 0..=1000;
        /// What an atomic takes longer than a load.
        atomic_latency: u32 = 20, "cycles", 0..=100_000;
    }

    /// Global memory.
    pub struct Dram {
        /// Capacity.
        size: Bytes = 8 * GIB, "bytes", MIB..=1024 * GIB;
        /// Channels, which work independently.
        channels: u32 = 16, "channels", 1..=1024;
        /// The data bus of a channel.
        channel_bits: u32 = 64, "bits", 1..=4096;
        /// The clock of the data bus, which moves data on both edges.
        clock_mhz: f64 = 2000.0, "MHz", 1..=100_000;
        /// Time between two refreshes of a channel. The channels take turns.
        refresh_interval_ns: f64 = 3900.0, "ns", 1..=1_000_000;
        /// Time for which a refresh stops a channel.
        refresh_ns: f64 = 200.0, "ns", 0..=100_000;
        /// The least that a read fetches, and the least that any transfer holds the bus for.
        burst: Bytes = 64, "bytes", 4..=128;
        /// What a miss to an open row of an idle channel takes longer than an L2 hit.
        latency_ns: f64 = 120.0, "ns", 0..=100_000;
        /// Banks of a channel. Each has one open row.
        banks: u32 = 16, "banks", 1..=1024;
        /// The row of a bank.
        row: Bytes = KIB, "bytes", 16..=MIB;
        /// From opening a row to using it.
        activate_ns: f64 = 14.0, "ns", 0..=10_000;
        /// The shortest time between opening two rows of one bank.
        row_cycle_ns: f64 = 45.0, "ns", 0..=10_000;
        /// The shortest time between opening two rows of one channel.
        activate_interval_ns: f64 = 2.0, "ns", 0..=10_000;
        /// Idle time on the bus between a read and a write, either way.
        turnaround_ns: f64 = 4.0, "ns", 0..=10_000;
        /// Requests that a channel chooses among. Later ones wait, and hold up their senders.
        queue: u32 = 64, "requests", 1..=1024;
        /// Writes wait apart until there are so many, and then all go before any read. At 0 they
        /// queue with the reads.
        write_batch: u32 = 0, "requests", 0..=1024;
        /// Which waiting request goes next.
        scheduler: dram::Choice = dram::Choice::new(dram::Name::FirstReady);
    }
}

impl Dram {
    /// The bandwidth of all the data buses, as a data sheet gives it.
    pub fn peak_gb_per_s(&self) -> f64 {
        f64::from(self.channels) * f64::from(self.channel_bits) / 8.0 * 2.0 * self.clock_mhz
            / 1000.0
    }
}
