//! The memory system behind the interconnect, and the messages that cross it.
//!
//! A request reaches its L2 slice in the cycle in which it is sent, and the answer bears the whole
//! round trip. The times are the same, and a window can be twice as long.

pub(crate) mod address_map;
pub(crate) mod cache;
pub(crate) mod dram;
pub(crate) mod in_flight;
pub(crate) mod partition;

use std::sync::Arc;

use warploom_isa::{Effect, LaneMask};

use crate::launch::LaunchSlot;
use crate::{Cycle, Level};
use address_map::Home;
use in_flight::Ticket;

/// An offset into device memory, divided by the line size.
pub(crate) type LineNumber = u32;

/// A bit for each sector of a line.
pub(crate) type Sectors = u8;

/// A bit for each four bytes of a line.
pub(crate) type Words = u32;

/// Who waits for an answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sender {
    pub unit: u16,
    pub ticket: Ticket,
}

/// What a compute unit asks of one line.
pub(crate) struct Request {
    pub cycle: Cycle,
    pub sender: Sender,
    pub launch: LaunchSlot,
    pub line: LineNumber,
    pub home: Home,
    pub words: Words,
    pub sectors: Sectors,
    pub kind: RequestKind,
    /// Whether a store or atomic fills one of its sectors only in part.
    pub is_partial: bool,
    /// What happens to memory when the slice serves it.
    pub effect: Option<Box<(Arc<dyn Effect>, LaneMask)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RequestKind {
    Read,
    Write,
    Atomic {
        /// Summed over its sectors, the lanes beyond the first on the sector's busiest address.
        repeats: u8,
        returns_data: bool,
    },
}

/// The answer to a request or to a pipe operation.
#[derive(Clone, Copy)]
pub(crate) struct Response {
    pub cycle: Cycle,
    pub ticket: Ticket,
    /// How many sectors it carries.
    pub sectors: u8,
    pub level: Level,
}
