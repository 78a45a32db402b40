//! What a kernel tells the host in words: `printf`, assertions and traps.
#![allow(unsafe_code)]

use warploom_isa::{FormatId, LaneMask, Trap};

use super::place::Place;
use super::turn::Turn;
use crate::FaultKind;
use crate::builtins::printf::{self, LONGEST_FIELD, Misprint};
use crate::compile::Operands;

impl Turn<'_> {
    /// Fills `bytes` from a generic pointer, or reports that they are in no object.
    #[inline]
    pub fn read_bytes(&self, address: u64, bytes: &mut [u8], lane: usize) -> Option<Place> {
        let place = self.locate_generic(address, bytes.len() as u64, lane, FaultKind::BadLoad)?;
        for (at, byte) in (0..).zip(bytes) {
            // SAFETY: `locate_generic` found these bytes mapped.
            *byte = unsafe { place.pointer.add(at).read() };
        }
        Some(place)
    }

    fn string_at(&self, start: u64, lane: usize) -> Vec<u8> {
        let read = |address| {
            let mut byte = [0];
            self.read_bytes(address, &mut byte, lane)?;
            (byte[0] != 0).then_some(byte[0])
        };
        (start..=u64::MAX).map_while(read).collect()
    }

    /// What a lane's `printf` prints, and what it returns.
    pub fn format(
        &self,
        format: Option<FormatId>,
        operands: &Operands,
        lane: usize,
    ) -> (Vec<u8>, u32) {
        let mut sources = operands.srcs.iter().map(|&src| self.frame.get(src, lane));
        let string_at = |start| self.string_at(start, lane);
        let mut text = Vec::new();
        let stored;
        let (format, status) = match format {
            Some(id) => {
                let format = &self.launch.kernel().formats[id];
                let printed = printf::print(&mut text, format, &mut |_| sources.next(), &string_at);
                (format, printed.map(|()| 0))
            }
            None => {
                stored = string_at(sources.next().unwrap_or(0));
                let (mut address, mut count) = (sources.next().unwrap_or(0), 0);
                let mut next = |size: usize| {
                    let mut bytes = [0; 8];
                    address = address.checked_next_multiple_of(size as u64)?;
                    self.read_bytes(address, &mut bytes[..size], lane)?;
                    (address, count) = (address + size as u64, count + 1);
                    Some(u64::from_le_bytes(bytes))
                };
                // CUDA's returns the number of its arguments.
                let printed = printf::print(&mut text, &stored, &mut next, &string_at);
                (&stored, printed.map(|()| count))
            }
        };
        if let Err(misprint) = status
            && (misprint == Misprint::TooLong || self.launch.checkers.is_some())
        {
            self.launch
                .report(FaultKind::BadFormat, self.site(lane), || {
                    let format = String::from_utf8_lossy(format);
                    let reason = match misprint {
                        Misprint::Unsuited => "does not suit its arguments".into(),
                        Misprint::TooLong => {
                            format!("exceeds the limit of {LONGEST_FIELD} bytes for a conversion")
                        }
                    };
                    format!("prints with {format:?}, which {reason}")
                });
        }
        text.shrink_to_fit();
        (text, status.unwrap_or(u32::MAX))
    }

    pub fn trap(&self, trap: Trap, operands: &Operands, lanes: LaneMask) {
        for lane in lanes.iter() {
            let (kind, detail) = match trap {
                Trap::Explicit => (FaultKind::Trap, "stops at a trap".into()),
                Trap::StackOverflow => (FaultKind::Trap, "overflows its stack".into()),
                Trap::BadCall => (
                    FaultKind::Trap,
                    "calls through a pointer to no such function".into(),
                ),
                Trap::OutsideSurface => {
                    (FaultKind::Trap, "accesses a surface out of bounds".into())
                }
                Trap::Assertion => {
                    let source = |index: usize| self.frame.get(operands.srcs[index], lane);
                    let [condition, file, function] = [0, 1, 3].map(|index| {
                        String::from_utf8_lossy(&self.string_at(source(index), lane)).into_owned()
                    });
                    let line = source(2);
                    (
                        FaultKind::Assertion,
                        format!("finds `{condition}` false in `{function}`, at {file}:{line}"),
                    )
                }
            };
            self.launch.report(kind, self.site(lane), || detail.clone());
        }
    }
}
