//! The queues behind OpenCL pipes, which also serve `printf`. There is one for the whole chip.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use warploom_isa::{Effect, InstId, Op, PipeId, PipeOp, Served};

use crate::description::{Hardware, Pipes};
use crate::engine::Desk;
use crate::launch::Launch;
use crate::memory::{Response, Sender};
use crate::time::{NEVER, Port, ticks};
use crate::{CommandId, Cycle, Detail, Event, EventKind, Level, PipeEvent, WarpId};

/// Bounds the memory that watching takes when a pipe is written and never read.
const WRITES_REMEMBERED: usize = 1 << 20;

/// A warp's pipe operation or `printf`.
pub(crate) struct Call {
    pub cycle: Cycle,
    pub sender: Sender,
    pub launch: Arc<Launch>,
    pub warp: WarpId,
    pub inst: InstId,
    pub effect: Arc<dyn Effect>,
}

#[derive(Default)]
struct Ends {
    read: Port,
    write: Port,
}

pub(crate) struct PipeUnit {
    design: Pipes,
    ends: BTreeMap<PipeId, Ends>,
    /// By the cycle in which they are served, and then in order of arrival.
    scheduled: BTreeMap<(Cycle, u64), Call>,
    arrivals: u64,
    /// Watched writes, by their first packet.
    writes: BTreeMap<(PipeId, u64), (CommandId, WarpId, Cycle)>,
}

impl PipeUnit {
    pub fn new(hardware: &Hardware) -> Self {
        let design = hardware.pipes.clone();
        Self {
            design,
            ends: BTreeMap::new(),
            scheduled: BTreeMap::new(),
            arrivals: 0,
            writes: BTreeMap::new(),
        }
    }

    pub fn next_event(&self) -> Cycle {
        self.scheduled
            .first_key_value()
            .map_or(NEVER, |(&(cycle, _), _)| cycle)
    }

    /// Queues this window's calls, and serves those whose turn comes before `until`.
    pub fn advance(
        &mut self,
        calls: &mut Vec<Call>,
        until: Cycle,
        desk: &mut Desk,
        events: &mut Vec<Event>,
    ) {
        calls.sort_unstable_by_key(|call| (call.cycle, call.sender));
        for call in calls.drain(..) {
            let served_at = self.reserve(&call);
            self.arrivals += 1;
            self.scheduled.insert((served_at, self.arrivals), call);
        }
        while let Some(entry) = self
            .scheduled
            .first_entry()
            .filter(|entry| entry.key().0 < until)
        {
            let ((cycle, _), call) = entry.remove_entry();
            let served = call.effect.serve(call.effect.lanes());
            desk.progress |= served.changed;
            let ticket = call.sender.ticket;
            let answered = cycle + Cycle::from(self.design.latency);
            desk.responses.post(
                call.sender.unit.into(),
                Response {
                    cycle: answered,
                    ticket,
                    sectors: 0,
                    level: Level::L2,
                },
            );
            if let Some((pipe, op, _)) = call.operation() {
                let counters = &mut desk.tallies[usize::from(call.launch.slot)].counters;
                counters.pipe_operations += u64::from(call.effect.lanes().count());
                let refused = u64::from(served.refused.count());
                counters.pipe_refusals += refused;
                if matches!(op, PipeOp::Write | PipeOp::ReserveWrite) {
                    counters.pipe_write_refusals += refused;
                }
                if call.launch.detail.load() >= Detail::Groups {
                    let event = Box::new(self.describe(&call, pipe, op, served, cycle));
                    call.launch
                        .tell(events, Detail::Groups, cycle..cycle, EventKind::Pipe(event));
                }
            }
        }
    }

    /// Forgets the pipes in memory that has been freed.
    pub fn forget(&mut self, offsets: &Range<u64>) {
        let pipes = PipeId(offsets.start)..PipeId(offsets.end);
        self.writes
            .extract_if((pipes.start, 0)..(pipes.end, 0), |_, _| true)
            .for_each(drop);
        self.ends.extract_if(pipes, |_, _| true).for_each(drop);
    }

    /// The cycle in which the call's last lane gets through its end of the pipe.
    fn reserve(&mut self, call: &Call) -> Cycle {
        use PipeOp::*;
        let Some((pipe, op, packet_bytes)) = call.operation() else {
            return call.cycle;
        };
        let Ends { read, write } = self.ends.entry(pipe).or_default();
        let rounds = u64::from(call.effect.lanes().count().div_ceil(self.design.ports));
        let beats = u64::from(packet_bytes).div_ceil(self.design.port_width);
        let (port, cycles) = match op {
            Read | ReadReserved => (read, rounds * beats),
            Write | WriteReserved => (write, rounds * beats),
            ReserveRead | CommitRead => (read, rounds),
            ReserveWrite | CommitWrite => (write, rounds),
            Count | Capacity => return call.cycle.max(read.last_busy()).max(write.last_busy()),
        };
        port.reserve(call.cycle, ticks(cycles.max(1)));
        port.last_busy()
    }

    fn describe(
        &mut self,
        call: &Call,
        pipe: PipeId,
        op: PipeOp,
        served: Served,
        cycle: Cycle,
    ) -> PipeEvent {
        let lanes = call.effect.lanes();
        let packet = (pipe, served.first_packet);
        let mut written_by = None;
        match op {
            _ if lanes == served.refused => {}
            PipeOp::Write | PipeOp::WriteReserved => {
                self.writes
                    .insert(packet, (call.launch.id, call.warp, cycle));
                if self.writes.len() > WRITES_REMEMBERED {
                    self.writes.pop_first();
                }
            }
            PipeOp::Read | PipeOp::ReadReserved => {
                written_by = self
                    .writes
                    .range((pipe, 0)..=packet)
                    .next_back()
                    .map(|(_, &write)| write);
            }
            _ => {}
        }
        let Served {
            refused,
            pipe_fill: fill,
            first_packet,
            ..
        } = served;
        PipeEvent {
            pipe,
            op,
            warp: call.warp,
            inst: call.inst,
            lanes,
            refused,
            fill,
            first_packet,
            written_by,
        }
    }
}

impl Call {
    /// The pipe, what is asked of it, and the bytes of a packet; nothing for `printf`.
    fn operation(&self) -> Option<(PipeId, PipeOp, u32)> {
        match self.launch.execution.kernel().insts[self.inst].op {
            Op::Pipe(op, packet_bytes) => Some((self.effect.pipe()?, op, packet_bytes)),
            _ => None,
        }
    }
}
