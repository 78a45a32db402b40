//! What the hardware counts during a launch.

use std::ops::AddAssign;

use serde::Serialize;

macro_rules! counters {
    ($(#[$doc:meta])* pub struct $name:ident { $($(#[doc = $help:literal])+ $field:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $help])+ pub $field: u64,)+
        }

        impl $name {
            /// Each counter's name and what it counts.
            pub const MEANINGS: &[(&str, &str)] = &[$((stringify!($field), concat!($($help),+))),+];

            /// Each counter's name and value.
            pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
                [$((stringify!($field), self.$field)),+].into_iter()
            }

            pub(super) fn scale(&mut self, factor_of: impl Fn(&str) -> f64) {
                $(self.$field = super::scaling::scaled(self.$field, factor_of(stringify!($field)));)+
            }
        }

        impl AddAssign<&Self> for $name {
            fn add_assign(&mut self, other: &Self) {
                $(self.$field += other.$field;)+
            }
        }
    };
}

counters! {
    /// Totals for a launch.
    ///
    /// "Instructions" are the operations that sub-cores issue, so a math built-in or a 64-bit
    /// addition counts as several. They include those that a guard switches off in every lane.
    pub struct Counters {
        /// Instructions issued.
        warp_instructions,
        /// The same, times the lanes on their path.
        lane_instructions,
        /// Instructions on the integer unit.
        alu_instructions,
        /// Instructions on the single-precision and multiply units.
        fma_instructions,
        /// Instructions on the double-precision unit.
        fp64_instructions,
        /// Instructions on the special-function unit.
        xu_instructions,
        /// Accesses and shuffles.
        lsu_instructions,
        /// Instructions on the uniform unit.
        uniform_instructions,
        /// Products on the tensor cores, one for each warp.
        tensor_instructions,
        /// Their multiply-adds.
        tensor_multiply_adds,
        /// Single-precision operations of all lanes; a multiply-add is two.
        fp32_operations,
        /// Double-precision operations of all lanes; a multiply-add is two.
        fp64_operations,
        /// Warps' arrivals at barriers.
        barriers,
        /// Loads from local memory.
        local_loads,
        /// Stores to local memory.
        local_stores,
        /// Atomics on local memory.
        local_atomics,
        /// Passes through the banks for loads.
        local_load_passes,
        /// Passes through the banks for stores.
        local_store_passes,
        /// Passes through the banks for atomics.
        local_atomic_passes,
        /// The passes beyond those that conflict-free addresses would need.
        bank_conflicts,
        /// Loads from global memory with an active lane.
        global_loads,
        /// Stores to global memory with an active lane.
        global_stores,
        /// Atomics on global memory with an active lane.
        global_atomics,
        /// Sectors that global loads touched.
        global_load_sectors,
        /// Sectors that global stores touched.
        global_store_sectors,
        /// Sectors that global atomics touched.
        global_atomic_sectors,
        /// Copies by the copy unit.
        bulk_copies,
        /// Their bytes.
        bulk_copy_bytes,
        /// Arrivals at mbarriers, and tests of them.
        mbarrier_operations,
        /// Sectors that accesses touched in the local memory of other work-groups.
        remote_sectors,
        /// Loads and stores of private memory with an active lane.
        private_accesses,
        /// Loads through the constant cache with an active lane.
        constant_loads,
        /// Sectors of global loads that were in the L1 or on their way.
        l1_load_hit_sectors,
        /// Those that were still on their way.
        l1_load_pending_sectors,
        /// Lines that loads brought into the L1.
        l1_fetched_lines,
        /// Those that they had brought before in this launch, estimated from a sample.
        l1_refetched_lines,
        /// Lines of loads that missed, and took no place in the L1.
        l1_bypassed_lines,
        /// Lines that the L1 prefetched.
        l1_prefetches,
        /// Those that had come when a load first wanted them.
        l1_useful_prefetches,
        /// Those that were still on their way.
        l1_late_prefetches,
        /// Those that no load used.
        l1_useless_prefetches,
        /// Cycles that misses waited for an MSHR of the L1, summed over the misses.
        l1_mshr_stall_cycles,
        /// Loads that stopped the L1, since the MSHR of their line could merge no more.
        l1_mshr_overflows,
        /// Lines of stores that joined an earlier store on its way out of the compute unit.
        combined_stores,
        /// Cycles that requests waited for a credit, summed over the requests.
        credit_stall_cycles,
        /// Requests that compute units sent to the L2, one for each line.
        l2_requests,
        /// Cycles from sending them to their responses, summed over the requests.
        l2_request_cycles,
        /// The squares of those cycles, summed.
        l2_request_cycles_squared,
        /// Sectors that compute units asked the L2 for.
        l2_read_sectors,
        /// Those that were in the L2 or on their way.
        l2_read_hit_sectors,
        /// Those that were still on their way.
        l2_read_pending_sectors,
        /// Sectors of reads that were merged with an earlier one, and took no turn at their slice.
        l2_merged_sectors,
        /// Lines that reads and atomics brought into the L2.
        l2_fetched_lines,
        /// Those that they had brought before in this launch, estimated from a sample.
        l2_refetched_lines,
        /// Cycles that misses waited for an MSHR of the L2, summed over the misses.
        l2_mshr_stall_cycles,
        /// Sectors that compute units stored to the L2.
        l2_write_sectors,
        /// Bytes read from DRAM.
        dram_read_bytes,
        /// Bytes written to DRAM. What stays in the L2 when the launch ends is not among them.
        dram_write_bytes,
        /// DRAM transfers that found their row open.
        dram_row_hits,
        /// Those that had to open it.
        dram_row_activations,
        /// Lanes' operations on pipes.
        pipe_operations,
        /// Those that a full or empty pipe refused.
        pipe_refusals,
        /// Those that a full pipe refused.
        pipe_write_refusals,
        /// Those refused while lanes that the other end had refused were about to try again.
        pipe_collisions,
        /// Cycles that lanes waited at an empty blocking pipe, summed over the lanes.
        pipe_empty_cycles,
        /// The same at a full one.
        pipe_full_cycles,
    }
}

counters! {
    /// Totals for one instruction of a kernel.
    pub struct InstructionCounters {
        /// How often a warp executed it.
        executions,
        /// The lanes on its path, summed over those executions.
        active_lanes,
        /// Those that accessed memory, as its guard let them.
        accessing_lanes,
        /// Passes through the banks of local memory.
        passes,
        /// The passes that conflict-free addresses would need.
        ideal_passes,
        /// Sectors of global, private or constant memory.
        sectors,
        /// The sectors that the same bytes would need side by side.
        ideal_sectors,
        /// Sectors that a load found in the compute unit's own cache.
        hit_sectors,
        /// Those that were still on their way.
        pending_sectors,
        /// Cycles for which it held the load-store pipeline or the constant cache.
        pipeline_cycles,
        /// Cycles for which it waited for them.
        queued_cycles,
    }
}
