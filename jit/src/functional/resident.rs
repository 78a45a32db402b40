//! A work-group's turns in functional mode.

use warploom_isa::{InstId, Records};

use super::Waiter;
use crate::Launch;
use crate::run::{Group, Mode, Pause};

/// The instructions of a warp's turn, and of a work-group's.
const WARP_BUDGET: u32 = 1 << 14;
const GROUP_BUDGET: u64 = 1 << 18;

/// A warp that spins this often, with no progress anywhere, stays so until there is some.
const HOPELESS_SPINS: u8 = 2;

pub(super) struct Resident {
    group: Group,
    warps: Vec<Warp>,
    /// The device's progress when the warps' spins began to be counted.
    quiet_since: u64,
}

/// Is shown the records of each warp's turn, with the number of its work-group.
pub(super) struct Recorder<'a> {
    pub records: Records,
    pub observe: &'a mut dyn FnMut(u64, &Records),
}

#[derive(Clone, Copy, Default)]
struct Warp {
    state: State,
    spins: u8,
    /// Those of them since a barrier last opened.
    spins_alone: u8,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Running,
    AtBarrier,
    Exited,
}

impl Resident {
    pub fn new(launch: &Launch, index: u64) -> Self {
        let group = Group::new(launch.clone(), index);
        Self {
            warps: vec![Warp::default(); group.warps()],
            group,
            quiet_since: 0,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.state == State::Exited)
    }

    /// Returns the instructions run, and whether anything happened that a waiting warp could see.
    pub fn take_turn(
        &mut self,
        device_progress: u64,
        recorder: &mut Option<Recorder>,
    ) -> (u64, bool) {
        if std::mem::replace(&mut self.quiet_since, device_progress) != device_progress {
            for warp in &mut self.warps {
                warp.spins = 0;
                warp.spins_alone = 0;
            }
        }
        let (mut instructions, mut progressed) = (0, false);
        loop {
            let mut busy = false;
            for number in 0..self.warps.len() {
                let warp = &mut self.warps[number];
                if warp.state != State::Running {
                    continue;
                }
                let records = recorder.as_mut().map(|it| &mut it.records);
                let outcome = self.group.run(number, WARP_BUDGET, Mode::Untimed(records));
                if let Some(Recorder { records, observe }) = recorder {
                    observe(self.group.index, records);
                    records.clear();
                }
                match outcome.pause {
                    Pause::Spin => {
                        warp.spins = warp.spins.saturating_add(1);
                        warp.spins_alone = warp.spins_alone.saturating_add(1);
                    }
                    Pause::Barrier(named) if named.is_none_or(|arrival| arrival.waits) => {
                        warp.state = State::AtBarrier
                    }
                    Pause::Exit => warp.state = State::Exited,
                    _ => {}
                }
                instructions += u64::from(outcome.instructions);
                progressed |= outcome.changed || outcome.stored || outcome.pause == Pause::Exit;
                busy |= outcome.changed
                    || !matches!(outcome.pause, Pause::Spin | Pause::Polling | Pause::Exit);
                for released in outcome
                    .opening
                    .into_iter()
                    .flat_map(|opening| opening.warps)
                {
                    let warp = &mut self.warps[released];
                    (warp.state, warp.spins_alone, busy) = (State::Running, 0, true);
                }
            }
            if !busy || instructions >= GROUP_BUDGET {
                return (instructions, progressed);
            }
        }
    }

    pub fn is_stuck(&self, device_progress: u64) -> bool {
        let spins = |warp: &Warp| warp.state == State::Exited || warp.spins >= HOPELESS_SPINS;
        self.quiet_since == device_progress
            && (self.warps.iter().all(spins) || self.never_opens_barrier())
    }

    fn never_opens_barrier(&self) -> bool {
        self.warps_that_are(State::Running)
            .all(|warp| warp.spins_alone >= HOPELESS_SPINS)
    }

    fn warps_that_are(&self, state: State) -> impl Iterator<Item = &Warp> {
        self.warps.iter().filter(move |warp| warp.state == state)
    }

    pub fn waiters(&self) -> impl Iterator<Item = Waiter> {
        let is_held = self.never_opens_barrier();
        (0..self.warps.len()).filter_map(move |warp| {
            let at_barrier = is_held && self.warps[warp].state == State::AtBarrier;
            let next = self.group.position(warp)?;
            Some(Waiter {
                group: self.group.index,
                warp,
                inst: match at_barrier {
                    true => InstId::from_u32(next.as_u32() - 1),
                    false => self.group.poll(warp).unwrap_or(next),
                },
                at_barrier,
            })
        })
    }
}
