//! What the report shows of a launch over time, in bounded memory.

use std::collections::BTreeMap;

use serde::Serialize;
use warploom_sim::{Cycle, Description, Event, EventKind};

use crate::perfetto::counters::Rates;

/// The mapping shows the work-groups below this number.
const MOST_GROUPS: u64 = 1 << 17;

const MOST_POINTS: usize = 512;

/// Cycles are counted from the launch's start.
#[derive(Serialize)]
pub(super) struct Timeline {
    #[serde(skip)]
    start: Cycle,
    #[serde(skip)]
    rates: Rates,
    /// The number, compute unit, slot, first cycle and cycles of each work-group.
    groups: Vec<[u64; 5]>,
    counters: Series<[f32; 6]>,
    pipes: BTreeMap<u64, Series<u32>>,
}

impl Timeline {
    pub fn new(start: Cycle) -> Self {
        Self {
            start,
            rates: Rates::new(start),
            groups: Vec::new(),
            counters: Series::default(),
            pipes: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, gpu: &Description, event: &Event) {
        let [start, end] =
            [event.cycles.start, event.cycles.end].map(|cycle| cycle.saturating_sub(self.start));
        match &event.kind {
            EventKind::GroupEnded(place) if place.group < MOST_GROUPS => {
                self.groups.push([
                    place.group,
                    place.unit.into(),
                    place.slot.into(),
                    start,
                    end - start,
                ]);
            }
            EventKind::Sample {
                resident_warps,
                counters,
            } if self.counters.is_due(end) => {
                if let Some((from, values)) =
                    self.rates
                        .sample(gpu, event.cycles.end, *resident_warps, counters)
                {
                    self.counters
                        .push(from - self.start, end, values.map(|value| value as f32));
                }
            }
            EventKind::Pipe(operation) => {
                let fills = self.pipes.entry(operation.pipe.0).or_default();
                if fills.is_due(end) {
                    fills.push(end, end, operation.fill);
                }
            }
            _ => {}
        }
    }
}

/// Points in time that are thinned out as they grow many.
#[derive(Default, Serialize)]
struct Series<T> {
    points: Vec<(Cycle, T)>,
    #[serde(skip)]
    due: Cycle,
    #[serde(skip)]
    spacing: Cycle,
}

impl<T> Series<T> {
    fn is_due(&self, now: Cycle) -> bool {
        now >= self.due
    }

    fn push(&mut self, at: Cycle, now: Cycle, value: T) {
        self.points.push((at, value));
        if self.points.len() == MOST_POINTS {
            self.spacing = 2 * now / MOST_POINTS as u64;
            self.points = std::mem::take(&mut self.points)
                .into_iter()
                .step_by(2)
                .collect();
        }
        self.due = now + self.spacing;
    }
}
