//! Plain loads and stores.
#![allow(unsafe_code)]

use warploom_isa::{Access, AccessRecord, LaneMask, Pattern, Space};

use super::frame::computing;
use super::place::Place;
use super::record::{self, Touches};
use super::transfer::Elements;
use super::turn::Turn;
use crate::FaultKind;
use crate::check::Use;
use crate::compile::{AccessStep, Operands};

impl Turn<'_> {
    /// Runs a load or a store. When all its lanes are in one object, that takes one bounds check.
    #[inline(always)]
    pub fn access(&mut self, step: &AccessStep, lanes: LaneMask, is_store: bool) {
        let (frame, access, operands) = (self.frame, &step.access, &step.operands);
        let lanes = frame.guarded(operands, lanes);
        if lanes.is_empty() || !self.observers.is_empty() {
            return self.access_lane_by_lane(step, lanes, is_store);
        }
        if step.analyses {
            self.spreads[step.spread].analyse(&frame, step, lanes);
        }
        let spread = &self.spreads[step.spread];
        let [base, index] = [0, 1].map(|src| frame.uniform(operands.srcs[src]).unwrap_or(0));
        let lowest = access.address(base.wrapping_add(spread.lowest), index as u32);
        let bytes = |extent| u64::from(extent) + u64::from(access.bytes());
        let Some(place) = spread
            .extent
            .and_then(|extent| self.locate(access, lowest, bytes(extent)))
        else {
            return self.access_lane_by_lane(step, lanes, is_store);
        };

        for element in 0..usize::from(access.count) {
            let elements = Elements {
                start: place
                    .pointer
                    .add(element as u64 * u64::from(access.element.bytes())),
                spread,
                pitch: if place.space == Space::Private {
                    self.storage.private_pitch
                } else {
                    0
                },
                lanes,
            };
            // SAFETY: `locate` found all bytes from the lowest lane's to the highest lane's mapped.
            unsafe {
                match is_store {
                    true => elements.store(&frame, access.element, operands.srcs[2 + element]),
                    false => elements.load(&frame, access.element, operands.dsts[element]),
                }
            }
        }
        if let Some(records) = &mut self.records {
            let lowest = AccessRecord {
                base: place.offset,
                lanes,
                pattern: Pattern::Stride(0),
                space: place.space,
                bytes: access.bytes() as u8,
                continued: false,
            };
            record::spread(
                records,
                &mut self.spreads[step.spread],
                frame.layout.warp_size,
                lowest,
            );
        }
    }

    /// Checks each element of each lane. A bad load gives zero, and a bad store is dropped.
    #[inline(never)]
    fn access_lane_by_lane(&mut self, step: &AccessStep, lanes: LaneMask, is_store: bool) {
        let (frame, access, operands) = (self.frame, &step.access, &step.operands);
        let (ty, size) = (access.element, u64::from(access.element.bytes()));
        let fault = if is_store {
            FaultKind::BadStore
        } else {
            FaultKind::BadLoad
        };
        let mut touches = Touches::new();
        self.inst = operands.inst;
        let writers = computing(operands, lanes);
        // A uniform result may overwrite a source, so the lane that writes it goes last.
        for lane in (lanes - writers).iter().chain(writers.iter()) {
            let address = self.address(access, operands, lane);
            let mut first: Option<Place> = None;
            let (mut bytes, mut changed) = (0, false);
            for element in 0..usize::from(access.count) {
                let address = address.wrapping_add(element as u64 * size);
                let place = self.locate_lane(access, address, size, lane, fault);
                // SAFETY: `locate_lane` found the element mapped.
                let old = place.map_or(0, |place| unsafe { place.pointer.load(ty) });
                if is_store && let Some(place) = place {
                    let new = ty.in_register(frame.get(operands.srcs[2 + element], lane));
                    // SAFETY: as above.
                    unsafe { place.pointer.store(ty, new) };
                    changed |= new != old;
                } else if !is_store && writers.contains(lane) {
                    frame.set(operands.dsts[element], lane, old);
                }
                first = first.or(place);
                bytes += place.map_or(0, |_| size);
            }
            if let Some(place) = first {
                touches.push((lane as u8, place.space, place.offset));
                let how = if is_store {
                    Use::Write { changed }
                } else {
                    Use::Read
                };
                self.observe_access(lane, place, bytes, how);
            }
        }
        self.record_scattered(access.space, access.bytes(), touches);
    }

    #[inline]
    pub fn address(&self, access: &Access, operands: &Operands, lane: usize) -> u64 {
        let [base, index] = [0, 1].map(|src| self.frame.get(operands.srcs[src], lane));
        access.address(base, index as u32)
    }

    pub fn record_scattered(&mut self, space: Space, bytes: u32, touches: Touches) {
        if let Some(records) = &mut self.records {
            record::scattered(records, self.frame.layout.warp_size, space, bytes, touches);
        }
    }
}
