//! Effects that have been issued, and what serving them does.
#![allow(unsafe_code)]

use std::sync::Arc;

use warploom_isa::{
    AluOp, AtomicOp, ClusterOp, Effect, FloatFn, FloatOp, Format, LaneMask, Mbarrier, Op, PipeId,
    Served, Space, Type,
};

use super::cluster::Member;
use crate::fault::Site;
use crate::launch::Shared;
use crate::memory::{Pointer, Storage};
use crate::sync::Mutex;

/// An atomic, a volatile access, a pipe operation or a `printf`, with its operands.
pub(super) struct Deferred {
    pub launch: Arc<Shared>,
    /// Keeps local and private memory mapped after the work-group has gone.
    pub _storage: Arc<Storage>,
    pub member: Option<Member>,
    pub op: Op,
    pub first_lane: Site,
    pub lanes: LaneMask,
    /// One for each lane up to the last.
    pub requests: Mutex<Vec<Request>>,
    /// The pipe of its first lane.
    pub pipe: Option<PipeId>,
    /// What each lane prints.
    pub texts: Vec<Vec<u8>>,
    pub print_key: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    /// The bytes of an access or a packet, which were found mapped.
    pub at: Option<Pointer>,
    /// The sources, until the results replace them.
    pub values: [u64; 4],
}

impl Deferred {
    /// Whether bit 0 of its result says that a barrier has opened.
    pub fn asks_barrier(&self) -> bool {
        self.op.awaits() || matches!(self.op, Op::Atomic(op, _) if op.asks_for_phase())
    }

    /// Answers a lane that asks, and may ask again.
    fn has_opened(&self, lane: usize, Request { at, values }: &Request) -> bool {
        match (at, &self.member) {
            (Some(at), _) => {
                // SAFETY: the mbarrier was found mapped, and the effect keeps its memory so.
                let state = unsafe { at.update(Type::U64, |old| old) };
                Mbarrier(state).has_completed(values[0] >> 32)
            }
            (None, Some(member)) => {
                member.at_barrier(ClusterOp::Wait, self.first_lane.item + lane as u32)
            }
            (None, None) => true,
        }
    }
}

impl Effect for Deferred {
    fn lanes(&self) -> LaneMask {
        self.lanes
    }

    fn pipe(&self) -> Option<PipeId> {
        self.pipe
    }

    fn serve(&self, lanes: LaneMask) -> Served {
        let mut served = Served::default();
        let mut first_packet = None;
        let mut requests = self.requests.lock();
        // The host's atomics would take their cache misses one after another.
        let targets = (lanes & self.lanes).iter().filter_map(|it| requests[it].at);
        targets.for_each(Pointer::preload);
        if let Op::Atomic(AtomicOp::Add, access) = self.op
            && let Type::S32 | Type::U32 = access.element
            && self.member.is_none()
        {
            served.changed = add_words(access.space, &mut requests, lanes & self.lanes);
            return served;
        }
        for lane in (lanes & self.lanes).iter() {
            let request = &mut requests[lane];
            match self.op {
                Op::Pipe(op, packet_bytes) => {
                    let packet = self.serve_pipe(op, packet_bytes, lane, request, &mut served);
                    first_packet = first_packet.or(packet);
                }
                _ if self.asks_barrier() => match self.has_opened(lane, request) {
                    true => request.values[0] |= 1,
                    false => served.refused |= LaneMask::only(lane),
                },
                Op::Cluster(op) => {
                    let item = self.first_lane.item + lane as u32;
                    served.changed |= self
                        .member
                        .as_ref()
                        .is_some_and(|it| it.at_barrier(op, item));
                }
                Op::Printf(_) => {
                    self.launch.print(self.print_key, self.texts[lane].clone());
                    served.changed = true;
                }
                op => served.changed |= serve_access(op, request),
            }
        }
        served.first_packet = first_packet.unwrap_or(0);
        served
    }

    fn offer(&self, lanes: LaneMask) -> Served {
        let before = self.requests.lock().clone();
        let served = self.serve(lanes);
        let mut requests = self.requests.lock();
        for lane in served.refused.iter() {
            requests[lane] = before[lane];
        }
        served
    }
}

/// The commonest effect, without a choice for each lane. Says whether memory changed.
fn add_words(space: Space, requests: &mut [Request], lanes: LaneMask) -> bool {
    let mut changed = false;
    for lane in lanes.iter() {
        let Request {
            at: Some(at),
            values,
        } = &mut requests[lane]
        else {
            continue;
        };
        let added = |old: u64| (old as u32).wrapping_add(values[0] as u32).into();
        changed |= values[0] != 0;
        // SAFETY: the access was found mapped, and the effect keeps its memory so.
        values[0] = unsafe {
            match space {
                // One thread at a time runs a work-group.
                Space::Local => {
                    let old = at.load(Type::U32);
                    at.store(Type::U32, added(old));
                    old
                }
                _ => at.update(Type::U32, added),
            }
        };
    }
    changed
}

/// Says whether memory changed.
fn serve_access(op: Op, Request { at, values }: &mut Request) -> bool {
    let (Some(at), Some(access)) = (*at, op.access()) else {
        return false;
    };
    let ty = access.element;
    let mut changed = false;
    for element in 0..usize::from(access.count) {
        let (given, also) = (values[element], values[1]);
        let updated = |old: u64| match op {
            Op::Store(_) => ty.in_register(given),
            Op::Atomic(op, _) => atomic(op, ty, old, given, also),
            _ => old,
        };
        let at = at.add(element as u64 * u64::from(ty.bytes()));
        // SAFETY: the access was found mapped, and the effect keeps its memory so.
        let old = unsafe { at.update(ty, updated) };
        changed |= updated(old) != old;
        values[element] = old;
    }
    changed
}

pub(super) fn atomic(op: AtomicOp, ty: Type, old: u64, given: u64, replacement: u64) -> u64 {
    let halves = |function, format| FloatOp::new(function, format).apply([old, given, 0]);
    let op = match op {
        AtomicOp::Increment => return if old >= given { 0 } else { old + 1 },
        AtomicOp::Decrement => {
            return if old == 0 || old > given {
                given
            } else {
                old - 1
            };
        }
        AtomicOp::AddFtz => {
            let flush = |bits| Format::F32.flush(bits);
            return flush(atomic(AtomicOp::Add, ty, flush(old), flush(given), 0));
        }
        AtomicOp::AddBf16 => return halves(FloatFn::Add, Format::Bf16),
        AtomicOp::MinBf16 => return halves(FloatFn::Min, Format::Bf16),
        AtomicOp::MaxBf16 => return halves(FloatFn::Max, Format::Bf16),
        AtomicOp::Add if ty == Type::F16 => return halves(FloatFn::Add, Format::F16),
        AtomicOp::Min if ty == Type::F16 => return halves(FloatFn::Min, Format::F16),
        AtomicOp::Max if ty == Type::F16 => return halves(FloatFn::Max, Format::F16),
        AtomicOp::Arrive | AtomicOp::ArriveAfterCopies => return Mbarrier(old).updated(given).0,
        AtomicOp::TestPhase | AtomicOp::AwaitPhase => return old,
        AtomicOp::Exchange => return given,
        AtomicOp::CompareExchange => return if old == given { replacement } else { old },
        AtomicOp::Add => AluOp::Add,
        AtomicOp::Sub => AluOp::Sub,
        AtomicOp::Min => AluOp::Min,
        AtomicOp::Max => AluOp::Max,
        AtomicOp::And => AluOp::And,
        AtomicOp::Or => AluOp::Or,
        AtomicOp::Xor => AluOp::Xor,
    };
    Op::Alu(op, ty).evaluate([old, given, 0]).unwrap_or(old)
}
