//! Runs the warps of a work-group ahead together, so that their work-items can be regrouped.
//!
//! A round ends at the next barrier at the latest, so no work moves across one.

use std::collections::VecDeque;
use std::sync::Arc;

use warploom_isa::{LaneMask, Readings, Records, Stop, WorkGroup};

use super::Shared;
use super::regrouping::regroup;

/// A warp runs ahead until its records take this many bytes, and it is whole.
const ROUND_BYTES: usize = 16 << 10;

/// Here it stops even if it is divided, which bounds the host's memory.
const MOST_BYTES: usize = 128 << 10;

/// A warp that the model has not yet asked for so many rounds sits out the next ones.
const MOST_KEPT: usize = 2;

struct Warp {
    kept: VecDeque<(Records, Stop)>,
    /// Why it last stopped.
    stop: Stop,
    barriers: u64,
}

pub(super) struct Packed {
    shared: Arc<Shared>,
    real: Box<dyn WorkGroup>,
    warps: Vec<Warp>,
}

impl Packed {
    pub fn new(shared: Arc<Shared>, real: Box<dyn WorkGroup>, warps: usize) -> Self {
        let warp = || Warp {
            kept: VecDeque::new(),
            stop: Stop::Budget,
            barriers: 0,
        };
        Self {
            shared,
            real,
            warps: std::iter::repeat_with(warp).take(warps).collect(),
        }
    }

    /// Runs a warp that the model lets go on, and all others that may.
    fn run_round(&mut self, asked: usize, budget: u32) {
        let own = &self.warps[asked];
        let opened = (own.stop == Stop::Barrier).then_some(own.barriers);
        let may_run = |&number: &usize| match &self.warps[number] {
            _ if number == asked => true,
            other if other.stop == Stop::Barrier => opened == Some(other.barriers),
            other => other.stop == Stop::Budget && other.kept.len() < MOST_KEPT,
        };
        let running: Vec<_> = (0..self.warps.len()).filter(may_run).collect();
        let all = running.iter().map(|&number| self.run(number, budget));
        let mut all: Vec<_> = all.collect();
        regroup(&mut all, &self.shared);
        for (number, records) in running.into_iter().zip(all) {
            let warp = &mut self.warps[number];
            warp.kept.push_back((records, warp.stop));
        }
    }

    fn run(&mut self, number: usize, budget: u32) -> Records {
        let (warp, mut records) = (&mut self.warps[number], Records::default());
        let all_lanes = LaneMask::first_n(self.shared.warp_size as usize);
        loop {
            warp.stop = self.real.run_ahead(number, budget, &mut records);
            let bytes = size_of_val(&records.spans[..])
                + size_of_val(&records.accesses[..])
                + size_of_val(&records.offsets[..]);
            let is_whole = records.spans.last().is_some_and(|it| it.lanes == all_lanes);
            let enough = if is_whole { ROUND_BYTES } else { MOST_BYTES };
            if warp.stop != Stop::Budget || bytes >= enough {
                warp.barriers += u64::from(warp.stop == Stop::Barrier);
                return records;
            }
        }
    }
}

impl WorkGroup for Packed {
    fn run_ahead(&mut self, warp: usize, budget: u32, records: &mut Records) -> Stop {
        if self.warps[warp].kept.is_empty() {
            self.run_round(warp, budget);
        }
        let Some((kept, stop)) = self.warps[warp].kept.pop_front() else {
            return Stop::Exit;
        };
        *records = kept;
        stop
    }

    fn wake(&mut self, warp: usize, readings: Readings) {
        self.real.wake(warp, readings);
    }
}
