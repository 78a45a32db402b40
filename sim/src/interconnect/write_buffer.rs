//! Stores that wait for a compute unit's port, and that later ones can still join.

use std::collections::VecDeque;

use super::Request;
use crate::address::LineAddress;
use crate::outbox::Outbox;
use crate::time::Cycle;

/// Each request has its time at the port already, and they are in that order.
pub(crate) struct WriteBuffer {
    requests: VecDeque<Request>,
    capacity: usize,
}

impl WriteBuffer {
    pub fn new(capacity: u32) -> Self {
        Self {
            requests: VecDeque::new(),
            capacity: capacity as usize,
        }
    }

    /// If it is full, the oldest keeps its time but takes in no more.
    #[inline]
    pub(super) fn add(&mut self, store: Request, outbox: &mut Outbox) {
        self.requests.push_back(store);
        if self.requests.len() > self.capacity {
            self.post(0, outbox);
        }
    }

    /// The request for one of the same sectors that will not have left when `store` is ready to.
    #[inline]
    pub(super) fn find(&mut self, store: &Request) -> Option<&mut Request> {
        let newest_first = self.requests.iter_mut().rev();
        newest_first
            .take_while(|it| it.cycle > store.cycle)
            .filter(|it| (it.line, it.launch) == (store.line, store.launch))
            .find(|it| !(it.sectors & store.sectors).is_empty())
    }

    /// A load has to see the stores to its line, so those take in no more.
    #[inline]
    pub fn close(&mut self, line: LineAddress, outbox: &mut Outbox) {
        while let Some(at) = self.requests.iter().position(|it| it.line == line) {
            self.post(at, outbox);
        }
    }

    /// Posts those that leave before `end`, and returns when the next one does.
    #[inline]
    pub fn drain(&mut self, end: Cycle, outbox: &mut Outbox) -> Cycle {
        while self.requests.front().is_some_and(|it| it.cycle < end) {
            self.post(0, outbox);
        }
        self.requests.front().map_or(Cycle::NEVER, |it| it.cycle)
    }

    #[inline]
    fn post(&mut self, at: usize, outbox: &mut Outbox) {
        if let Some(request) = self.requests.remove(at) {
            outbox.requests.send(request.home.partition, request);
        }
    }
}
