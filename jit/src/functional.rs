//! Functional mode: a launch's results without records or a clock.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use warploom_isa::{Execution, InstId};

use crate::Launch;
use crate::run::{Group, Pause};

/// A launch has run this long before other threads are worth starting.
const ALONE: Duration = Duration::from_micros(500);

/// How long one call of [`Functional::advance`] runs.
const SLICE: Duration = Duration::from_millis(50);

/// The instructions of a warp's turn, and of a work-group's.
const WARP_BUDGET: u32 = 1 << 14;
const GROUP_BUDGET: u64 = 1 << 18;

/// How far a launch has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Every work-group has finished.
    Done,
    /// There is more to do.
    Working,
    /// Every resident warp waits for something that this launch will never do.
    Spinning,
}

/// A warp that has not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waiter {
    /// Its work-group.
    pub group: u64,
    /// Its position there.
    pub warp: usize,
    /// The barrier that it waits at, what it polls, or else its next instruction.
    pub inst: InstId,
    /// Whether it waits at a barrier.
    pub at_barrier: bool,
}

/// Runs a launch as fast as it can.
///
/// A work-group that does not finish in its turn stays resident and takes turns with others, so
/// work-groups can wait for each other exactly when they could on the modelled GPU.
pub struct Functional {
    launch: Launch,
    threads: usize,
    pool: Mutex<Pool>,
}

struct Pool {
    groups: u64,
    max_resident: u64,
    started: u64,
    done: u64,
    instructions: u64,
    /// The resident work-groups that no thread is running.
    waiting: VecDeque<Resident>,
}

struct Resident {
    group: Group,
    warps: Vec<WarpState>,
    /// The device's progress when the warps' spins began to be counted.
    quiet_since: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WarpState {
    Running { spins: u8 },
    AtBarrier,
    Exited,
}

const FRESH: WarpState = WarpState::Running { spins: 0 };

impl Functional {
    /// Prepares a launch, of which the GPU can hold `resident_groups` work-groups at once.
    pub fn new(launch: Launch, resident_groups: u64, threads: usize) -> Self {
        let pool = Pool {
            groups: launch.range().groups(),
            max_resident: resident_groups.max(1),
            started: 0,
            done: 0,
            instructions: 0,
            waiting: VecDeque::new(),
        };
        Self {
            launch,
            threads,
            pool: Mutex::new(pool),
        }
    }

    /// Runs for some tens of milliseconds at most. Launches that wait for each other are deadlocked
    /// when each says [`Progress::Spinning`] in one round of calls.
    pub fn advance(&mut self) -> Progress {
        let memory = self.launch.0.memory();
        let (start, before) = (Instant::now(), memory.progress());
        let stuck = self.work(start + ALONE);
        let pool = self.pool.get_mut();
        let left = pool.groups - pool.done;
        if left > 0 && !stuck {
            let helpers = self.threads.min(left as usize).saturating_sub(1);
            let work = || _ = self.work(start + SLICE);
            let outcome = crossbeam::scope(|scope| {
                for _ in 0..helpers {
                    // Without another thread, this one does the work.
                    _ = scope.builder().spawn(|_| work());
                }
                work();
            });
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }

        let (pool, now) = (self.pool.get_mut(), memory.progress());
        if pool.done == pool.groups {
            Progress::Done
        } else if now == before
            && !pool.can_start()
            && pool.waiting.iter().all(|group| group.is_stuck(now))
        {
            Progress::Spinning
        } else {
            Progress::Working
        }
    }

    /// The work-groups that have finished.
    pub fn groups_done(&self) -> u64 {
        self.pool.lock().done
    }

    /// The warp instructions so far.
    pub fn warp_instructions(&self) -> u64 {
        self.pool.lock().instructions
    }

    /// The resident warps that have not finished, in order.
    pub fn waiting(&self) -> Vec<Waiter> {
        let mut waiters: Vec<_> = self
            .pool
            .lock()
            .waiting
            .iter()
            .flat_map(Resident::waiters)
            .collect();
        waiters.sort_by_key(|waiter| (waiter.group, waiter.warp));
        waiters
    }

    /// Gives work-groups turns until the deadline, and says whether it left because all were stuck.
    fn work(&self, deadline: Instant) -> bool {
        let memory = self.launch.0.memory();
        let (mut stuck_turns, mut pool) = (0, self.pool.lock());
        loop {
            let (index, waiting) = (
                pool.started,
                if pool.can_start() {
                    None
                } else {
                    pool.waiting.pop_front()
                },
            );
            if waiting.is_none() && !pool.can_start() {
                return false;
            }
            pool.started += u64::from(waiting.is_none());
            drop(pool);

            let mut resident = waiting.unwrap_or_else(|| Resident::new(&self.launch, index));
            let (instructions, progressed) = resident.take_turn(memory.progress());
            if progressed {
                memory.note_progress();
            }
            let unfinished = resident
                .warps
                .iter()
                .any(|&state| state != WarpState::Exited);
            let is_stuck = unfinished && resident.is_stuck(memory.progress());
            stuck_turns = if is_stuck { stuck_turns + 1 } else { 0 };
            let (resident, late) = (unfinished.then_some(resident), Instant::now() >= deadline);

            pool = self.pool.lock();
            pool.instructions += instructions;
            pool.done += u64::from(!unfinished);
            pool.waiting.extend(resident);
            if late || stuck_turns > pool.started - pool.done {
                return !late;
            }
        }
    }
}

impl Pool {
    fn can_start(&self) -> bool {
        self.started < self.groups && self.started - self.done < self.max_resident
    }
}

impl Resident {
    fn new(launch: &Launch, index: u64) -> Self {
        let group = Group::new(launch.clone(), index);
        Self {
            warps: vec![FRESH; group.warps()],
            group,
            quiet_since: 0,
        }
    }

    /// Returns the instructions run, and whether anything happened that a waiting warp could see.
    fn take_turn(&mut self, device_progress: u64) -> (u64, bool) {
        if std::mem::replace(&mut self.quiet_since, device_progress) != device_progress {
            self.reset(|state| matches!(state, WarpState::Running { .. }));
        }
        let (mut instructions, mut progressed) = (0, false);
        loop {
            let mut busy = false;
            for (warp, state) in self.warps.iter_mut().enumerate() {
                let WarpState::Running { spins } = state else {
                    continue;
                };
                let outcome = self.group.run(warp, WARP_BUDGET, None);
                match outcome.pause {
                    Pause::Spin => *spins = spins.saturating_add(1),
                    Pause::Barrier => *state = WarpState::AtBarrier,
                    Pause::Exit => *state = WarpState::Exited,
                    _ => {}
                }
                instructions += u64::from(outcome.instructions);
                progressed |=
                    outcome.changed || matches!(outcome.pause, Pause::Barrier | Pause::Exit);
                busy |= outcome.changed
                    || !matches!(outcome.pause, Pause::Spin | Pause::Polling | Pause::Exit);
            }
            if !self
                .warps
                .iter()
                .any(|state| matches!(state, WarpState::Running { .. }))
            {
                busy = self.warps.contains(&WarpState::AtBarrier);
                self.reset(|state| state == WarpState::AtBarrier);
            }
            if !busy || instructions >= GROUP_BUDGET {
                return (instructions, progressed);
            }
        }
    }

    fn reset(&mut self, chosen: impl Fn(WarpState) -> bool) {
        let states = self.warps.iter_mut();
        states
            .filter(|state| chosen(**state))
            .for_each(|state| *state = FRESH);
    }

    /// A warp that spins twice, with no progress anywhere, stays so until there is some.
    fn is_stuck(&self, device_progress: u64) -> bool {
        let stuck = |state: &WarpState| !matches!(state, WarpState::Running { spins: 0 | 1 });
        self.quiet_since == device_progress && self.warps.iter().all(stuck)
    }

    fn waiters(&self) -> impl Iterator<Item = Waiter> {
        self.warps.iter().enumerate().filter_map(|(warp, &state)| {
            let at_barrier = state == WarpState::AtBarrier;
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
