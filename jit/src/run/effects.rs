//! Issuing effects, and delivering their results.

use std::sync::Arc;

use smallvec::SmallVec;
use warploom_isa::{AtomicOp, ClusterOp, Effect, FormatId, LaneMask, Op, PipeOp, Purpose, Space};

use super::deferred::{Deferred, Request};
use super::record::Touches;
use super::turn::Turn;
use crate::check::{Event, Use};
use crate::compile::{AccessStep, Objects, Operands, Slot, Stretch};
use crate::memory::Pointer;
use crate::sync::Mutex;
use crate::{FaultKind, host};

/// A warp's effects that may not have been served yet.
///
/// This is cleared only when the warp has waited for them all, so where a warp stops never depends
/// on how far another thread has got.
#[derive(Default)]
pub(super) struct Pending {
    pub any: bool,
    objects: Objects,
    /// The [`Slot::bit`]s of `deliveries`.
    results: u64,
    deliveries: Vec<Delivery>,
}

struct Delivery {
    effect: Arc<Deferred>,
    lanes: LaneMask,
    dsts: SmallVec<[Slot; 4]>,
}

impl Pending {
    #[inline]
    pub fn any(&self) -> bool {
        self.any
    }

    #[inline]
    pub fn blocks(&self, stretch: &Stretch) -> bool {
        self.results & stretch.awaits != 0 || self.objects.overlaps(stretch.touches)
    }
}

impl Turn<'_> {
    /// An atomic or a volatile access.
    #[inline(never)]
    pub fn ordered_access(&mut self, op: Op, step: &AccessStep, lanes: LaneMask) {
        let (frame, operands) = (self.frame, &step.operands);
        self.inst = operands.inst;
        let lanes = frame.guarded(operands, lanes);
        let mut requests = vec![Request::default(); lanes.end()];
        let located = host::widest(
            #[inline(always)]
            || {
                let elements = self.locate_warp(step, lanes)?;
                lanes
                    .iter()
                    .for_each(|lane| requests[lane].at = Some(elements.at(lane)));
                Some(lanes)
            },
        );
        let located =
            located.unwrap_or_else(|| self.locate_requests(op, step, lanes, &mut requests));
        for (position, &source) in operands.srcs[2..].iter().enumerate() {
            match frame.uniform(source) {
                Ok(bits) => located
                    .iter()
                    .for_each(|lane| requests[lane].values[position] = bits),
                Err(_) => located
                    .iter()
                    .for_each(|lane| requests[lane].values[position] = frame.get(source, lane)),
            }
        }
        self.pending.objects |= self.launch.arguments.objects(&step.access);
        self.issue(self.deferred(op, located, requests), operands, lanes);
    }

    /// Checks and records each lane on its own, and returns those that are in bounds.
    fn locate_requests(
        &mut self,
        op: Op,
        step: &AccessStep,
        lanes: LaneMask,
        requests: &mut [Request],
    ) -> LaneMask {
        let (access, operands) = (&step.access, &step.operands);
        let reads = !operands.dsts.is_empty();
        let writes = !matches!(op, Op::Load(_));
        let fault = if writes {
            FaultKind::BadStore
        } else {
            FaultKind::BadLoad
        };
        let bytes = access.bytes().into();
        let (mut touches, mut located) = (Touches::new(), LaneMask::NONE);
        for lane in lanes.iter() {
            let address = self.address(access, operands, lane);
            if access.purpose == Purpose::Shadow {
                requests[lane].at = self.locate_shadow(access, address);
                if requests[lane].at.is_some() {
                    touches.push((lane as u8, Space::Local, 0));
                    located |= LaneMask::only(lane);
                }
            } else if let Some(place) = self.locate_lane(access, address, bytes, lane, fault) {
                requests[lane].at = Some(place.pointer);
                touches.push((lane as u8, place.space, place.offset));
                located |= LaneMask::only(lane);
                self.observe_access(lane, place, bytes, Use::Ordered { reads, writes });
                if let Op::Atomic(AtomicOp::ArriveAfterCopies, _) = op {
                    let (warp, barrier) = (self.warp, place.offset as u32);
                    self.observe(&Event::CopiesReported { warp, barrier });
                }
            }
        }
        self.record_scattered(access.space, access.bytes(), touches);
        located
    }

    pub fn pipe(&mut self, op: PipeOp, packet_bytes: u32, operands: &Operands, lanes: LaneMask) {
        let (fault, how) = match op {
            PipeOp::Read | PipeOp::ReadReserved => {
                (Some(FaultKind::BadStore), Use::Write { changed: true })
            }
            PipeOp::Write | PipeOp::WriteReserved => (Some(FaultKind::BadLoad), Use::Read),
            _ => (None, Use::Read),
        };
        let mut requests = vec![Request::default(); lanes.end()];
        for lane in lanes.iter() {
            let request = &mut requests[lane];
            for (value, &source) in request.values.iter_mut().zip(&operands.srcs) {
                *value = self.frame.get(source, lane);
            }
            let packet = request.values[operands.srcs.len() - 1];
            let bytes = packet_bytes.into();
            if let Some(place) =
                fault.and_then(|fault| self.locate_generic(packet, bytes, lane, fault))
            {
                request.at = Some(place.pointer);
                self.observe_access(lane, place, bytes, how);
            }
            self.observe(&Event::PipeUse {
                site: self.site(lane),
            });
        }
        let handle = lanes.first().map(|lane| requests[lane].values[0]);
        let mut effect = self.deferred(Op::Pipe(op, packet_bytes), lanes, requests);
        effect.pipe = handle.and_then(|handle| Some(effect.find_pipe(handle)?.id()));
        self.issue(effect, operands, lanes);
    }

    pub fn at_cluster_barrier(&mut self, op: ClusterOp, operands: &Operands, lanes: LaneMask) {
        let requests = vec![Request::default(); lanes.end()];
        self.issue(
            self.deferred(Op::Cluster(op), lanes, requests),
            operands,
            lanes,
        );
    }

    pub fn printf(&mut self, format: Option<FormatId>, operands: &Operands, lanes: LaneMask) {
        let mut requests = vec![Request::default(); lanes.end()];
        let mut texts = vec![Vec::new(); lanes.end()];
        for lane in lanes.iter() {
            let (text, status) = self.format(format, operands, lane);
            (texts[lane], requests[lane].values[0]) = (text, status.into());
        }
        let effect = Deferred {
            texts,
            ..self.deferred(Op::Printf(format), lanes, requests)
        };
        self.issue(effect, operands, lanes);
    }

    fn deferred(&self, op: Op, lanes: LaneMask, requests: Vec<Request>) -> Deferred {
        Deferred {
            launch: self.launch.clone(),
            _storage: self.storage.clone(),
            member: self.member.cloned(),
            op,
            first_lane: self.site(0),
            lanes,
            requests: Mutex::new(requests),
            pipe: None,
            texts: Vec::new(),
            // Threads finish work-groups in any order, but the timing model serves in a fixed one.
            print_key: if self.is_timed { 0 } else { self.group },
        }
    }

    fn issue(&mut self, effect: Deferred, operands: &Operands, lanes: LaneMask) {
        let Some(records) = self.records.as_mut().filter(|_| self.is_timed) else {
            let served = effect.serve(effect.lanes);
            self.changed |= served.changed;
            self.is_refused = effect.op.awaits() && !served.refused.is_empty();
            self.pending.objects = Objects::NONE;
            return self.deliver(&effect, lanes, &operands.dsts);
        };
        let effect = Arc::new(effect);
        self.pending.any = true;
        if !operands.dsts.is_empty() {
            self.pending.results |= operands.dsts.iter().fold(0, |bits, dst| bits | dst.bit());
            self.pending.deliveries.push(Delivery {
                effect: effect.clone(),
                lanes,
                dsts: operands.dsts.clone(),
            });
        }
        records.effects.push(effect);
        self.recorded_effects += 1;
    }

    /// Takes the results of the warp's effects, which have all been served.
    pub fn settle(&mut self) {
        let mut deliveries = std::mem::take(self.pending).deliveries;
        for delivery in deliveries.drain(..) {
            self.deliver(&delivery.effect, delivery.lanes, &delivery.dsts);
        }
        self.pending.deliveries = deliveries;
    }

    /// A lane has got past an mbarrier, or else the barrier of its cluster.
    #[inline]
    fn observe_opening(&mut self, mbarrier: Option<Pointer>) {
        let start = self.storage.local().address();
        self.observe(
            &mbarrier.map_or(Event::Barrier { inst: None }, |at| Event::PhaseSeen {
                barrier: at.address().wrapping_sub(start) as u32,
            }),
        );
    }

    fn deliver(&mut self, effect: &Deferred, lanes: LaneMask, dsts: &[Slot]) {
        if dsts.is_empty() {
            return;
        }
        let requests = effect.requests.lock();
        for lane in lanes.iter() {
            let Request { at, values } = requests[lane];
            for (&dst, bits) in dsts.iter().zip(values) {
                self.frame.set(dst, lane, bits);
                if effect.asks_barrier() && bits & 1 == 1 {
                    self.observe_opening(at);
                } else if !matches!(effect.op, Op::Printf(_)) {
                    self.watch.note_poll(
                        effect.first_lane.inst,
                        matches!(effect.op, Op::Atomic(..)),
                        [lane as u64, at.map_or(0, |at| at.address()), bits],
                    );
                }
            }
        }
    }
}
