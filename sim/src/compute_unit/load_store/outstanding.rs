//! A compute unit's requests that await a response, and the scoreboard slots that wait for each.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, entity_impl};
use slab::Slab;
use warploom_isa::InstId;

use crate::ids::{LaunchSlot, WarpIndex};
use crate::in_flight::{InFlight, Ticket};
use crate::machine::Slot;
use crate::time::Cycle;
use crate::{Level, Reason};

/// A scoreboard slot that waits for a response.
#[derive(Clone, Copy)]
pub(crate) struct Waiter {
    pub inst: InstId,
    pub warp: WarpIndex,
    pub generation: u16,
    /// From the response's arrival to its use.
    pub latency: u16,
    pub slot: Slot,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Link(u32);
entity_impl!(Link);

/// The waiters of one request, in order of arrival.
#[derive(Clone, Copy)]
pub(crate) struct Waiters {
    /// Mostly the only one. It lies here, since lists are scattered over the host's memory.
    first: Waiter,
    /// The last of a ring of the others.
    last: PackedOption<Link>,
    /// An `Option` would be copied in odd pieces, on which the host stalls.
    has_first: bool,
}

impl Default for Waiters {
    #[inline]
    fn default() -> Self {
        let first = Waiter {
            inst: InstId::new(0),
            warp: WarpIndex::default(),
            generation: 0,
            latency: 0,
            slot: Slot::EFFECTS,
            reason: Reason::Issued,
        };
        Self {
            first,
            last: None.into(),
            has_first: false,
        }
    }
}

impl Waiters {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_first && self.last.is_none()
    }
}

/// What a request holds until its response arrives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    /// It goes to a pipe.
    Nothing,
    Credit,
    CreditAndMshr,
}

pub(super) struct Entry {
    /// When it was sent, and once `level` is known, when its response arrives.
    pub cycle: Cycle,
    pub level: Option<Level>,
    pub launch: LaunchSlot,
    pub holds: Holds,
    /// Later loads that have found their data on its way with it.
    pub merges: u16,
    pub waiters: Waiters,
}

pub(super) struct Outstanding {
    entries: InFlight<Entry>,
    rings: Slab<(Waiter, Link)>,
}

impl Outstanding {
    pub fn new() -> Self {
        Self {
            entries: InFlight::new(),
            rings: Slab::new(),
        }
    }

    #[inline]
    pub fn start(&mut self, launch: LaunchSlot, holds: Holds) -> Ticket {
        self.entries.start(Entry {
            cycle: Cycle::NEVER,
            level: None,
            launch,
            holds,
            merges: 0,
            waiters: Waiters::default(),
        })
    }

    /// The entry, unless its response came in an earlier window.
    #[inline]
    pub fn get(&mut self, ticket: Ticket) -> Option<&mut Entry> {
        self.entries.get(ticket)
    }

    #[inline]
    pub fn preload(&self, ticket: Ticket) {
        self.entries.preload(ticket);
    }

    #[inline]
    pub fn add_waiter(&mut self, ticket: Ticket, waiter: Waiter) {
        let Some(Entry { waiters, .. }) = self.entries.get(ticket) else {
            return;
        };
        if !std::mem::replace(&mut waiters.has_first, true) {
            waiters.first = waiter;
            return;
        }
        let new = Link::new(self.rings.vacant_key());
        let head = match waiters.last.expand() {
            Some(last) => std::mem::replace(&mut self.rings[last.index()].1, new),
            None => new,
        };
        self.rings.insert((waiter, head));
        waiters.last = new.into();
    }

    /// Takes the first waiter off a list that is not empty.
    #[inline]
    pub fn take_waiter(&mut self, waiters: &mut Waiters) -> Waiter {
        let had_first = std::mem::take(&mut waiters.has_first);
        let Some(last) = waiters.last.expand().filter(|_| !had_first) else {
            return waiters.first;
        };
        let head = self.rings[last.index()].1;
        let (waiter, next) = self.rings.remove(head.index());
        match head == last {
            true => waiters.last = None.into(),
            false => self.rings[last.index()].1 = next,
        }
        waiter
    }

    /// Forgets the oldest requests for as long as their responses arrived before `now`.
    pub fn retire(&mut self, now: Cycle) {
        self.entries
            .retire(|it| it.level.is_some() && it.cycle < now);
    }
}
