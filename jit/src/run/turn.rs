//! What a warp can reach while it runs, and the steps of one stretch.

use std::sync::Arc;

use warploom_isa::{InstId, LaneMask, Op, Readings, Records, Scope};

use super::barrier::Votes;
use super::cluster::Member;
use super::effects::Pending;
use super::frame::Frame;
use super::ids::LocalIds;
use super::meeting::Offers;
use super::place::Place;
use super::spin::Watch;
use super::spread::Spread;
use crate::check::{Event, Observer, Use};
use crate::compile::{Operands, Step};
use crate::fault::Site;
use crate::launch::Shared;
use crate::memory::Storage;

/// One warp's turn on a host thread.
pub(super) struct Turn<'a> {
    pub launch: &'a Arc<Shared>,
    pub group: u64,
    pub group_id: [u32; 3],
    pub ids: &'a LocalIds,
    pub storage: &'a Arc<Storage>,
    pub member: Option<&'a Member>,
    pub observers: &'a mut [Box<dyn Observer>],
    pub warp: usize,
    /// The linear local id of the warp's first lane.
    pub first_item: u32,
    pub frame: Frame<'a>,
    pub spreads: &'a mut [Spread],
    pub pending: &'a mut Pending,
    pub watch: &'a mut Watch,
    pub votes: &'a mut Votes,
    pub readings: &'a mut Readings,
    /// What other paths lend to the next operation across lanes.
    pub lent: Option<Arc<Offers>>,
    pub records: Option<&'a mut Records>,
    /// If not, effects happen at once.
    pub is_timed: bool,
    /// The instruction that a fault would be reported at. Steps that cannot fault leave it behind.
    pub inst: InstId,
    /// The effects that it has left in the records.
    pub recorded_effects: u32,
    /// Whether an effect that happened at once changed anything.
    pub changed: bool,
    /// Whether one found that what it awaits has not happened yet.
    pub is_refused: bool,
}

impl Turn<'_> {
    #[inline(always)]
    pub fn run_steps(&mut self, steps: &[Step], lanes: LaneMask) {
        for step in steps {
            match step {
                Step::Native(segment) => self.frame.run_native(*segment, lanes),
                Step::Clear(slot) => self.frame.words(*slot).iter().for_each(|word| word.set(0)),
                Step::Load(step) => self.access(step, lanes, false),
                Step::Store(step) => self.access(step, lanes, true),
                Step::Ordered(op, step) => self.ordered_access(*op, step, lanes),
                Step::Wide(function, op, operands) => self.wide(*function, op, operands, lanes),
                Step::Other(op, operands) => self.other(*op, operands, lanes),
            }
        }
    }

    #[inline(never)]
    fn other(&mut self, op: Op, operands: &Operands, path: LaneMask) {
        self.inst = operands.inst;
        let lanes = self.frame.guarded(operands, path);
        match op {
            Op::Id(id) => self.id(id, operands, lanes),
            Op::Shuffle(_) => self.shuffle(operands, path, lanes),
            Op::Ballot => self.ballot(operands, lanes),
            Op::Collective(scan, op, ty) => self.collective(scan, op, ty, operands, lanes),
            Op::Warp(op) => self.exchange(op, operands, path, lanes),
            Op::Named(op) => self.vote(op, operands, lanes),
            Op::Matrix(op) => self.matrix(op, operands, lanes),
            Op::Async(op) => self.asynchronous(op, operands, lanes),
            Op::Cluster(op) => self.at_cluster_barrier(op, operands, lanes),
            Op::Sense(sensor) => self.sense(sensor, operands, lanes),
            Op::Trap(trap) => self.trap(trap, operands, lanes),
            Op::Image(op) => self.image(op, operands, lanes),
            Op::Pipe(op, packet_bytes) => self.pipe(op, packet_bytes, operands, lanes),
            Op::Printf(format) => self.printf(format, operands, lanes),
            Op::Fence(Scope::Warp) => {
                self.lent = None;
                self.observe(&Event::WarpBarrier { warp: self.warp });
            }
            Op::Fence(_) => {}
            _ => self.lanewise(op, operands, lanes),
        }
    }

    #[inline]
    pub fn site(&self, lane: usize) -> Site {
        Site {
            group: self.group,
            item: self.first_item + lane as u32,
            inst: self.inst,
        }
    }

    #[inline]
    pub fn observe(&mut self, event: &Event) {
        for observer in self.observers.iter_mut() {
            observer.observe(self.launch, event);
        }
    }

    #[inline]
    pub fn observe_access(&mut self, lane: usize, place: Place, bytes: u64, how: Use) {
        let site = self.site(lane);
        self.observe(&Event::Access {
            site,
            place,
            bytes,
            how,
        });
    }
}
