//! A warp's way through the stretches.

use cranelift_entity::EntityRef;
use warploom_isa::{Arrival, InstId, NAMED_BARRIERS, Span, Waiting};

use super::barrier::Arrivals;
use super::frame::Lane;
use super::paths::{Path, Paths};
use super::turn::Turn;
use crate::check::Event;
use crate::compile::{End, MOST_EFFECTS, Source, Stretch, StretchId};

/// Why a warp's turn ended: as `Stop`, and one more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    Budget,
    Effects,
    Spin,
    /// That of the whole work-group, unless it is named.
    Barrier(Option<Arrival>),
    Sleep(u32),
    Exit,
    /// In functional mode, it seems to wait for another warp.
    Polling,
}

impl Turn<'_> {
    /// Runs until the warp must stop, and adds the instructions that it ran to `spent`.
    #[inline(always)]
    pub fn run(
        &mut self,
        paths: &mut Paths,
        arrivals: &mut Arrivals,
        budget: u32,
        spent: &mut u32,
    ) -> Pause {
        let stretches = &self.launch.plan().stretches;
        while let Some(mut path) = paths.next() {
            let pause = loop {
                if path.join == Some(path.at) {
                    paths.arrive(path);
                    break None;
                }
                let stretch = &stretches[path.at];
                let is_full = self.recorded_effects >= MOST_EFFECTS;
                if is_full || (*spent >= budget.max(1) && stretch.starts_block) {
                    break Some(Pause::Budget);
                }
                if self.pending.blocks(stretch) {
                    break Some(Pause::Effects);
                }
                if stretch.gathers {
                    match stretch.offer {
                        Some(_) if path.gathered => self.lent = paths.meeting.held.clone(),
                        Some(offer) if paths.has_company() => {
                            paths
                                .meeting
                                .attend(path, |lane| self.frame.get(offer, lane));
                            break None;
                        }
                        None if paths.gather(path) => break None,
                        _ => {}
                    }
                }

                self.run_steps(&stretch.steps, path.lanes);
                self.record_span(stretch, &path, *spent > 0);
                if !self.observers.is_empty() {
                    self.observe_stretch(stretch, &path, paths);
                }
                *spent += stretch.len;
                path.gathered = false;

                let from = path.at;
                path.at = StretchId::new(from.index() + 1);
                match stretch.end {
                    End::Settle if self.pending.any() => break Some(Pause::Effects),
                    End::Settle if self.is_refused => break Some(Pause::Polling),
                    End::Next | End::Settle => {}
                    End::Barrier => {
                        let barrier = InstId::new(stretch.insts.end.index() - 1);
                        arrivals.note(self.launch.kernel(), barrier, self.warp, path.lanes);
                        paths.wait_at_barrier(path, None);
                        break None;
                    }
                    End::Named { sources, waits } => {
                        let [barrier, items] = sources.map(|source| self.first_of(source, &path));
                        let warps = items.div_ceil(self.frame.layout.warp_size as u32);
                        let arrival = Arrival {
                            barrier: (barrier as usize % NAMED_BARRIERS) as u8,
                            warps: warps.try_into().unwrap_or(u16::MAX),
                            waits,
                        };
                        paths.wait_at_barrier(path, Some(arrival));
                        break None;
                    }
                    End::Warpgroup => {
                        paths.wait_at_barrier(path, Some(Arrival::in_warpgroup(self.warp)));
                        break None;
                    }
                    End::Sleep(source) => {
                        let nanoseconds = self.first_of(source, &path);
                        if self.is_timed {
                            break Some(Pause::Sleep(nanoseconds));
                        }
                        self.pass_time(nanoseconds);
                    }
                    End::Exit => {
                        paths.exit(path.lanes);
                        break None;
                    }
                    End::Jump(target) => path.at = target,
                    End::Branch {
                        condition,
                        taken,
                        otherwise,
                        reconverge,
                    } => {
                        let others = path.lanes - self.frame.holds(condition);
                        path.at = if others == path.lanes {
                            otherwise
                        } else {
                            taken
                        };
                        if !others.is_empty() && others != path.lanes {
                            paths.diverge(&mut path, others, otherwise, reconverge);
                        }
                    }
                }
                // Every loop has a backward edge.
                if path.at <= from && self.watch.lap() {
                    paths.suspend(path);
                    match self.examine(paths, InstId::new(stretch.insts.end.index() - 1)) {
                        Some(pause) => return pause,
                        None => break None,
                    }
                }
            };
            if let Some(pause) = pause {
                paths.suspend(path);
                return pause;
            }
        }
        paths.leave_barrier().map_or(Pause::Exit, Pause::Barrier)
    }

    /// A word as the path's first lane has it.
    fn first_of(&self, source: Source, path: &Path) -> u32 {
        self.frame.get(source, path.lanes.first().unwrap_or(0)) as u32
    }

    #[inline(always)]
    fn record_span(&mut self, stretch: &Stretch, path: &Path, may_extend: bool) {
        let Some(records) = &mut self.records else {
            return;
        };
        let start = stretch.insts.start;
        let end = stretch.insts.end;
        let lanes = path.lanes;
        match records.spans.last_mut() {
            Some(last)
                if may_extend
                    && !stretch.starts_block
                    && (last.end, last.lanes) == (start, lanes) =>
            {
                last.end = end;
            }
            _ => records.spans.push(Span { start, end, lanes }),
        }
    }

    #[cold]
    fn observe_stretch(&mut self, stretch: &Stretch, path: &Path, others: &Paths) {
        if !self.launch.records(self.group) {
            return;
        }
        let stretches = &self.launch.plan().stretches;
        let waiting = others.waiting().map(|(other, is_at_barrier)| Waiting {
            lanes: other.lanes,
            at: InstId::new(stretches[other.at].insts.start.index() - usize::from(is_at_barrier)),
        });
        self.observe(&Event::Stretch {
            warp: self.warp,
            insts: stretch.insts.clone(),
            lanes: path.lanes,
            waiting: &waiting.collect::<Vec<_>>(),
        });
    }

    /// Gives other paths their turn if the next one is waiting for something.
    #[cold]
    fn examine(&mut self, paths: &mut Paths, branch: InstId) -> Option<Pause> {
        let registers = self.frame.steering_words().as_chunks::<2>().0;
        let verdict = self
            .watch
            .examine(&*paths, registers.iter().map(Lane::bits));
        if self.watch.examinations.is_power_of_two() {
            self.launch.note_loop(branch, self.watch.examinations);
        }
        if verdict.polls {
            paths.rotate();
        }
        if ((verdict.impatient || verdict.cycled) && paths.release_meeting())
            || (verdict.impatient && paths.release_joined())
            || (verdict.exhausted && paths.release_gathered())
        {
            self.watch.restart();
            None
        } else if verdict.cycled && !paths.is_gathering() {
            Some(Pause::Spin)
        } else {
            (verdict.polls && !self.is_timed).then_some(Pause::Polling)
        }
    }
}
