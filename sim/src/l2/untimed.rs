//! What a request leaves in the tags, without its way through the ports. Sampled mode keeps the L2
//! warm with this.

use super::L2;
use crate::cache::Line;
use crate::interconnect::{Request, RequestKind};
use crate::policy::CounterSink;

const PRELOADED_REQUESTS: usize = 8;

/// What requests would have moved to and from DRAM.
#[derive(Clone, Copy, Default)]
pub(crate) struct DramBytes {
    pub read: u64,
    pub written: u64,
}

impl L2 {
    pub fn warm(&mut self, requests: &[Request]) -> DramBytes {
        // The counters of mechanisms are scaled from what is timed, so these must not count.
        let (mut bytes, mut counted) = (DramBytes::default(), CounterSink::new());
        self.take_counters(&mut counted);
        for (nth, request) in requests.iter().enumerate() {
            if let Some(later) = requests.get(nth + PRELOADED_REQUESTS) {
                self.preload(later);
            }
            self.warm_one(request, &mut bytes);
        }
        self.take_counters(&mut CounterSink::new());
        self.counted = counted;
        bytes
    }

    fn warm_one(&mut self, request: &Request, bytes: &mut DramBytes) {
        let ((near, home), geometry) = (self.slices_of(request), self.geometry);
        let written = |line: Option<Line>| {
            line.map_or(0, |line| {
                u64::from(geometry.bytes(geometry.touched(line.stored)))
            })
        };
        let mut wanted = request.sectors;
        if near != home && !matches!(request.kind, RequestKind::Atomic { .. }) {
            let (way, evicted) = self.slices[near].access(request);
            let copy = &mut self.slices[near].tags[way];
            bytes.written += written(evicted);
            if request.kind == RequestKind::Write {
                copy.present |= geometry.covered(request.words);
            } else {
                wanted -= copy.present;
                copy.present |= wanted;
            }
        }
        if wanted.is_empty() {
            return;
        }
        let (way, evicted) = self.slices[home].access(request);
        bytes.written += written(evicted);
        if request.kind != RequestKind::Write {
            let line = &mut self.slices[home].tags[way];
            let fetched = geometry.whole_bursts(wanted - line.present) - line.present;
            line.present |= fetched;
            bytes.read += u64::from(geometry.bytes(fetched));
        }
        if request.kind != RequestKind::Read {
            bytes.written += written(self.slices[home].store(way, request));
        }
    }
}
