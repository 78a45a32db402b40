//! Plain loads and stores.
#![allow(unsafe_code)]

use warploom_isa::{Access, AccessRecord, LaneMask, Pattern, Purpose, Space};

use super::frame::computing;
use super::place::Place;
use super::record::{self, Touches};
use super::transfer::Elements;
use super::turn::Turn;
use crate::FaultKind;
use crate::check::Use;
use crate::compile::{AccessStep, Operands};

impl Turn<'_> {
    /// Runs a load or a store.
    #[inline(always)]
    pub fn access(&mut self, step: &AccessStep, lanes: LaneMask, is_store: bool) {
        let frame = self.frame;
        let access = &step.access;
        let operands = &step.operands;
        let lanes = frame.guarded(operands, lanes);
        if is_store && !self.watch.compares_stores {
            self.watch.note_store();
        }
        if lanes.is_empty() && self.records.is_none() {
            return;
        }
        let Some(mut elements) = self.locate_warp(step, lanes) else {
            return self.access_lane_by_lane(step, lanes, is_store);
        };
        for element in 0..usize::from(access.count) {
            // SAFETY: `locate_warp` found all of each lane's elements mapped.
            unsafe {
                match is_store {
                    true => elements.store(&frame, access.element, operands.srcs[2 + element]),
                    false => elements.load(&frame, access.element, operands.dsts[element]),
                }
            }
            elements.start = elements.start.add(access.element.bytes().into());
        }
    }

    /// Checks and records an access at once, if all its lanes are in one object and nothing looks
    /// at single lanes.
    #[inline(always)]
    pub fn locate_warp(&mut self, step: &AccessStep, lanes: LaneMask) -> Option<Elements<'_>> {
        let frame = self.frame;
        let access = &step.access;
        let srcs = &step.operands.srcs;
        if lanes.is_empty() || !self.observers.is_empty() || self.watch.compares_stores {
            return None;
        }
        if step.analyses {
            self.spreads[step.spread].analyse(&frame, step, lanes);
        }
        let spread = &self.spreads[step.spread];
        let base = frame.uniform(srcs[0]).unwrap_or(0);
        let index = frame.uniform(srcs[1]).unwrap_or(0);
        let lowest = access.address(base.wrapping_add(spread.lowest), index as u32);
        let place = self.locate(
            step,
            lowest,
            u64::from(spread.extent?) + u64::from(access.bytes()),
        )?;

        let spread = &mut self.spreads[step.spread];
        if let Some(records) = &mut self.records {
            let lowest = AccessRecord {
                base: place.offset,
                lanes,
                pattern: Pattern::Stride(0),
                space: place.space,
                bytes: access.bytes() as u8,
                continued: false,
            };
            record::spread(records, spread, frame.layout.warp_size, lowest);
        }
        let pitch = if place.space == Space::Private {
            self.storage.private_pitch
        } else {
            0
        };
        Some(Elements {
            start: place.pointer,
            spread,
            pitch,
            lanes,
        })
    }

    /// Checks each element of each lane. A bad load gives zero, and a bad store is dropped.
    #[inline(never)]
    fn access_lane_by_lane(&mut self, step: &AccessStep, lanes: LaneMask, is_store: bool) {
        let frame = self.frame;
        let access = &step.access;
        let operands = &step.operands;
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
            if changed {
                self.watch.note_store();
            }
            if let Some(place) = first {
                touches.push((lane as u8, place.space, place.offset));
                let how = if is_store {
                    Use::Write { changed }
                } else {
                    Use::Read
                };
                if access.purpose != Purpose::Speculation {
                    self.observe_access(lane, place, bytes, how);
                }
            }
        }
        self.record_scattered(access.space, access.bytes(), touches);
    }

    #[inline]
    pub fn address(&self, access: &Access, operands: &Operands, lane: usize) -> u64 {
        let source = |src: usize| self.frame.get(operands.srcs[src], lane);
        access.address(source(0), source(1) as u32)
    }

    pub fn record_scattered(&mut self, space: Space, bytes: u32, touches: Touches) {
        if let Some(records) = &mut self.records {
            record::scattered(records, self.frame.layout.warp_size, space, bytes, touches);
        }
    }
}
