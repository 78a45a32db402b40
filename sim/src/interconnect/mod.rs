//! The crossbar between the compute units and the L2, and the messages that cross it.
//!
//! A request reaches its L2 slice in the cycle in which it is sent, and the response bears the whole
//! round trip. The times are the same, and a window can be twice as long.

mod credits;
mod unit_port;
mod write_buffer;

use std::sync::Arc;

pub(crate) use credits::Credits;
pub(crate) use unit_port::UnitPort;
use warploom_isa::{Effect, LaneMask};
pub(crate) use write_buffer::WriteBuffer;

use crate::Level;
use crate::address::{Home, LineAddress, Sectors, Words};
use crate::cache::{AccessKind, LineAccess, Origin};
use crate::ids::LaunchSlot;
use crate::in_flight::Ticket;
use crate::time::Cycle;

/// What a compute unit asks of one line.
pub(crate) struct Request {
    pub cycle: Cycle,
    pub origin: Origin,
    /// Names it in its compute unit.
    pub ticket: Ticket,
    pub launch: LaunchSlot,
    pub line: LineAddress,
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

impl Request {
    /// How many sectors its response carries.
    #[inline]
    pub fn returned_sectors(&self) -> u32 {
        let returns_data = match self.kind {
            RequestKind::Read => true,
            RequestKind::Write => false,
            RequestKind::Atomic { returns_data, .. } => returns_data,
        };
        self.sectors.count() * u32::from(returns_data)
    }

    #[inline]
    pub fn access(&self) -> LineAccess {
        LineAccess {
            line: self.line,
            kind: match self.kind {
                RequestKind::Read => AccessKind::Load,
                RequestKind::Write => AccessKind::Store,
                RequestKind::Atomic { .. } => AccessKind::Atomic,
            },
            cycle: self.cycle,
            origin: self.origin,
        }
    }
}

/// The response to a request or to a pipe operation.
#[derive(Clone, Copy)]
pub(crate) struct Response {
    pub cycle: Cycle,
    pub ticket: Ticket,
    /// How many sectors it carries.
    pub sectors: u8,
    pub level: Level,
}
