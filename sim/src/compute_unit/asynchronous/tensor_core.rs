//! The tensor core of a sub-core. It multiplies one product at a time, in order.

use std::ops::Range;

use warploom_isa::{Factor, Product, WARPGROUP_WARPS};

use crate::Resource;
use crate::compute_unit::load_store::{AccessQueue, Pipeline};
use crate::description::{self, Hardware};
use crate::port::Port;
use crate::results::tally::Tally;
use crate::time::{Cycle, Ticks};

/// A product with fewer rows takes as long as one with this many.
const ROWS: u32 = 16;

pub(super) struct TensorCore {
    design: description::TensorCore,
    port: Port,
    queue: AccessQueue,
}

pub(super) struct Multiplied {
    /// Those in which it holds the core.
    pub cycles: Range<Cycle>,
    pub ready_at: Cycle,
    /// When the sub-core can issue another product.
    pub has_room_at: Cycle,
}

impl TensorCore {
    /// `number` counts the sub-cores of the whole chip.
    pub fn new(number: usize, hardware: &Hardware) -> Self {
        Self {
            design: hardware.tensor_core.clone(),
            port: Port::new(Resource::TensorCore, number),
            queue: AccessQueue::new(hardware.tensor_core.queue),
        }
    }

    /// Takes a product that has issued `now`.
    pub fn multiply(
        &mut self,
        product: &Product,
        now: Cycle,
        pipeline: &mut Pipeline,
        tally: &mut Tally,
    ) -> Multiplied {
        let (design, factor) = (&self.design, product.factors[0]);
        let own_cycles = |cycles: u32| Ticks::nearest(f64::from(cycles) / design.clock_share);
        let work = ROWS * u32::from(product.columns) * u32::from(product.depth);
        let at_peak = f64::from(work) / design.peak(factor);
        let (duration, latency) = match product.from_local {
            None if factor == Factor::F64 => (Ticks::nearest(at_peak), design.latency),
            None => (
                Ticks::nearest(at_peak / design.register_share),
                design.latency,
            ),
            Some(local) => {
                // The warps of a warpgroup share one reading of `b`, and each reads its own rows.
                let warps = WARPGROUP_WARPS as u32;
                let lines = u32::from(product.columns) + u32::from(local.has_a) * ROWS * warps;
                let bytes = lines * u32::from(product.depth) * factor.bytes() as u32;
                let reading = pipeline.time_for(bytes);
                let duration = Ticks::nearest(at_peak)
                    .max(own_cycles(design.local_interval))
                    .max(reading);
                // It reads for the products in its queue too, so only a longer backlog stops it.
                let read_at = pipeline.use_spare_time(now, bytes / warps, &mut tally.usage);
                let slack = (duration * design.queue).whole_cycles();
                self.port
                    .stall_until(Cycle(read_at.0.saturating_sub(slack)));
                (duration, design.local_latency)
            }
        };
        let start = self.port.reserve(now, duration, &mut tally.usage);
        let end = self.port.free_at();
        tally.counters.tensor_multiply_adds += u64::from(product.multiply_adds());
        Multiplied {
            cycles: start..end,
            ready_at: end + own_cycles(latency).cycles().round() as u64,
            has_room_at: match product.from_local {
                None => end,
                Some(_) => self.queue.push(start),
            },
        }
    }
}
