//! The keys that tell the compiler about a design. See [`super::chip`] before changing a default.

use warploom_isa::{Latencies, Target};

use super::Hardware;
use super::value::tables;

const TYPICAL: Latencies = Latencies::TYPICAL;

tables! {
    /// What the design's compiler does, and what it expects results to take. Those latencies order
    /// instructions and time nothing, so a sweep over the real ones runs the same code at every point.
    pub struct Compiler {
        /// Whether a product and its only sum in OpenCL C cost one operation even if they are not fused.
        fuses_statements: bool = false;
        /// Whether dividing a `float` by a constant costs one multiplication, and OpenCL's `1 / sqrt(x)` one root.
        inverts_divisors: bool = false;
        /// Whether `pown` with a small constant exponent costs only its multiplications.
        multiplies_powers: bool = false;
        /// Whether a private array of a few words stays in registers although its index varies.
        selects_elements: bool = false;
        /// Whether it adds the two offsets of `(p + i)[j]` in OpenCL C first, in 64 bits.
        adds_offsets_first: bool = false;
        /// What it expects 32-bit arithmetic to take.
        arithmetic_latency: u32 = TYPICAL.arithmetic, "cycles", 1..=10_000;
        /// What it expects 64-bit arithmetic to take.
        wide_latency: u32 = TYPICAL.wide, "cycles", 1..=10_000;
        /// What it expects a comparison to take.
        compare_latency: u32 = TYPICAL.compare, "cycles", 1..=10_000;
        /// What it expects a conversion of a float to take.
        convert_latency: u32 = TYPICAL.convert, "cycles", 1..=10_000;
        /// What it expects a division or a math built-in to take.
        math_latency: u32 = TYPICAL.math, "cycles", 1..=10_000;
        /// What it expects a local or constant load, a shuffle or a work-item's position to take.
        local_latency: u32 = TYPICAL.local, "cycles", 1..=10_000;
        /// What it expects any other load, an atomic, an image or a pipe to take.
        global_latency: u32 = TYPICAL.global, "cycles", 1..=10_000;
    }
}

impl Hardware {
    /// What the compiler must know of the design.
    pub fn target(&self) -> Target {
        let (unit, compiler) = (&self.compute_unit, &self.compiler);
        Target {
            warp_size: self.warp_size,
            max_registers: unit.registers_per_lane,
            max_local_bytes: self.max_local_bytes(),
            max_private_bytes: unit.private_memory as u32,
            max_group_size: self.max_group_size(1),
            unit_groups: unit.work_groups,
            unit_local_bytes: self.local_memory.size as u32,
            sub_cores: unit.sub_cores,
            sub_core_warps: unit.warps.div_ceil(unit.sub_cores),
            sub_core_registers: unit.registers / unit.sub_cores / self.warp_size,
            register_step: unit.register_step,
            latencies: Latencies {
                arithmetic: compiler.arithmetic_latency,
                wide: compiler.wide_latency,
                compare: compiler.compare_latency,
                convert: compiler.convert_latency,
                math: compiler.math_latency,
                local: compiler.local_latency,
                global: compiler.global_latency,
            },
        }
    }
}
