//! Stores that fill a sector only in part. They wait a little, so that later ones can join them.

use std::collections::VecDeque;

use super::Request;
use crate::description::Hardware;
use crate::outbox::Outbox;
use crate::time::Cycle;

/// Each request has its time at the port already, and they are in that order.
pub(super) struct WriteBuffer {
    requests: VecDeque<Request>,
    capacity: usize,
    delay: u32,
}

impl WriteBuffer {
    pub fn new(hardware: &Hardware) -> Self {
        Self {
            requests: VecDeque::new(),
            capacity: hardware.interconnect.write_buffer as usize,
            delay: hardware.interconnect.write_delay,
        }
    }

    /// Returns when the store leaves. If the buffer is full, the oldest keeps its time but takes in
    /// no more.
    #[inline]
    pub fn add(&mut self, mut store: Request, outbox: &mut Outbox) -> Cycle {
        let leaves_at = store.cycle.after(self.delay);
        store.cycle = leaves_at;
        self.requests.push_back(store);
        if self.requests.len() > self.capacity {
            self.post_oldest(outbox);
        }
        leaves_at
    }

    /// The request for one of the same sectors that will not have left when `store` is ready to.
    #[inline]
    pub fn find(&mut self, store: &Request) -> Option<&mut Request> {
        let newest_first = self.requests.iter_mut().rev();
        newest_first
            .take_while(|it| it.cycle > store.cycle)
            .filter(|it| (it.line, it.launch) == (store.line, store.launch))
            .find(|it| !(it.sectors & store.sectors).is_empty())
    }

    /// Posts those that leave before `end`, and returns when the next one does.
    #[inline]
    pub fn drain(&mut self, end: Cycle, outbox: &mut Outbox) -> Cycle {
        while self.requests.front().is_some_and(|it| it.cycle < end) {
            self.post_oldest(outbox);
        }
        self.requests.front().map_or(Cycle::NEVER, |it| it.cycle)
    }

    #[inline]
    fn post_oldest(&mut self, outbox: &mut Outbox) {
        if let Some(request) = self.requests.pop_front() {
            outbox.requests.send(request.home.partition, request);
        }
    }
}
