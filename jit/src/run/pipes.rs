//! Serving pipe operations.
#![allow(unsafe_code)]

use warploom_isa::{LaneMask, NO_RESERVATION, PipeOp, Served};

use super::deferred::{Deferred, Request};
use crate::fault::Site;
use crate::pipe::{Queue, Side};
use crate::{Argument, Pipe};

/// The status of a read or a write that moved nothing.
const FAILURE: u64 = u32::MAX as u64;

/// Why a pipe operation did nothing.
enum Refusal {
    /// The pipe was full or empty.
    Busy,
    Misuse(String),
}

impl Deferred {
    pub fn find_pipe(&self, handle: u64) -> Option<&Pipe> {
        match self.launch.arguments.by_handle(handle)? {
            Argument::Pipe(pipe) => Some(pipe),
            _ => None,
        }
    }

    /// Returns the number of the packet that it moved, if any.
    pub fn serve_pipe(
        &self,
        op: PipeOp,
        packet_bytes: u32,
        lane: usize,
        request: &mut Request,
        served: &mut Served,
    ) -> Option<u64> {
        use PipeOp::*;
        let site = Site {
            item: self.first_lane.item + lane as u32,
            ..self.first_lane
        };
        let outcome = match self.find_pipe(request.values[0]) {
            Some(pipe) => {
                let mut queue = pipe.lock();
                let outcome = self.operate(op, packet_bytes, (pipe, &mut queue), request, site);
                served.pipe_fill = queue.fill();
                outcome
            }
            None => Err(Refusal::Misuse("uses a pipe that is no argument".into())),
        };
        let moves = matches!(op, Read | Write | ReadReserved | WriteReserved);
        request.values[0] = match outcome {
            Ok(_) if moves => 0,
            Ok(result) => result,
            Err(_) if moves => FAILURE,
            Err(_) => NO_RESERVATION,
        };
        match outcome {
            Ok(result) => {
                served.changed |= !matches!(op, Count | Capacity);
                return moves.then_some(result);
            }
            Err(Refusal::Busy) => served.refused |= LaneMask::only(lane),
            Err(Refusal::Misuse(what)) => {
                if let Some(checkers) = &self.launch.checkers {
                    checkers.pipes.misused(&self.launch, site, &what);
                }
            }
        }
        None
    }

    /// Gives the operation's result, or the number of the packet that it moved.
    fn operate(
        &self,
        op: PipeOp,
        packet_bytes: u32,
        (pipe, queue): (&Pipe, &mut Queue),
        request: &Request,
        site: Site,
    ) -> Result<u64, Refusal> {
        use PipeOp::*;
        let side = match op {
            Read | ReserveRead | ReadReserved | CommitRead => Side::Read,
            _ => Side::Write,
        };
        let [_, operand, index, _] = request.values;
        let not_open = || Refusal::Misuse("uses a reservation that is not open".into());
        let ledger = self
            .launch
            .checkers
            .as_ref()
            .map(|checkers| &checkers.pipes);
        let packet = match op {
            Count => return Ok(queue.fill().into()),
            Capacity => return Ok(pipe.capacity().into()),
            ReserveRead | ReserveWrite => {
                let first = queue.reserve(side, operand as u32).ok_or(Refusal::Busy)?;
                ledger.inspect(|ledger| ledger.reserved((pipe.id(), side, first), site));
                return Ok(first);
            }
            CommitRead | CommitWrite => {
                ledger.inspect(|ledger| ledger.committed((pipe.id(), side, operand)));
                return queue
                    .commit(side, operand)
                    .then_some(0)
                    .ok_or_else(not_open);
            }
            _ if packet_bytes != pipe.packet_bytes() => {
                let held = pipe.packet_bytes();
                let what =
                    format!("moves a packet of {packet_bytes} bytes, but the pipe's have {held}");
                return Err(Refusal::Misuse(what));
            }
            Read | Write => {
                let packet = queue.reserve(side, 1).ok_or(Refusal::Busy)?;
                queue.commit(side, packet);
                packet
            }
            ReadReserved | WriteReserved => {
                let packets = queue.reserved(side, operand).ok_or_else(not_open)?;
                if index >= packets.into() {
                    return Err(Refusal::Misuse(format!(
                        "uses packet {index} of a reservation of {packets}"
                    )));
                }
                operand + index
            }
        };
        if let Some(own) = request.at {
            let (to, from) = match side {
                Side::Read => (own, pipe.slot(packet)),
                Side::Write => (pipe.slot(packet), own),
            };
            // SAFETY: the lane's packet was found mapped, and a slot has the same size.
            unsafe { to.copy_from(from, packet_bytes as usize) };
        }
        Ok(packet)
    }
}
