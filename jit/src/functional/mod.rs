//! Functional mode: a launch's results without records or a clock.

mod resident;
mod skipping;

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use warploom_isa::{Execution, InstId, Records};

use crate::Launch;
use crate::sync::Mutex;
use resident::{Recorder, Resident};
pub(crate) use skipping::has_independent_groups;

/// A launch has run this long before other threads are worth starting.
const ALONE: Duration = Duration::from_micros(500);

/// How long one call of [`Functional::advance`] runs.
const SLICE: Duration = Duration::from_millis(50);

/// The same with records. What they ask of the L2 is kept until it ends.
const RECORDED_SLICE: Duration = Duration::from_millis(2);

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
    /// Whether it waits at a barrier that does not open.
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
    /// The number of its first work-group.
    first: u64,
    groups: u64,
    max_resident: u64,
    started: u64,
    done: u64,
    instructions: u64,
    /// The resident work-groups that no thread is running.
    waiting: VecDeque<Resident>,
}

impl Functional {
    /// Prepares a launch, of which the GPU can hold `resident_groups` work-groups at once.
    pub fn new(launch: Launch, resident_groups: u64, threads: usize) -> Self {
        let groups = 0..launch.range().groups();
        Self::of_groups(launch, groups, resident_groups, threads)
    }

    fn of_groups(launch: Launch, groups: Range<u64>, resident_groups: u64, threads: usize) -> Self {
        let pool = Pool {
            first: groups.start,
            groups: groups.end - groups.start,
            max_resident: resident_groups.max(launch.cluster_groups().into()),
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
        let stuck = self.work(start + ALONE, None);
        let pool = self.pool.get_mut();
        let left = pool.groups - pool.done;
        if left > 0 && !stuck {
            let helpers = self.threads.min(left as usize).saturating_sub(1);
            let work = || _ = self.work(start + SLICE, None);
            let outcome = crossbeam::scope(|scope| {
                for _ in 0..helpers {
                    // Without another thread, this one does the work.
                    _ = scope.builder().spawn(|_| work());
                }
                work();
            });
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }

        self.progress_since(before)
    }

    fn advance_recorded(&mut self, observe: &mut dyn FnMut(u64, &Records)) -> Progress {
        let (before, records) = (self.launch.0.memory().progress(), Records::default());
        let recorder = Recorder { records, observe };
        self.work(Instant::now() + RECORDED_SLICE, Some(recorder));
        self.progress_since(before)
    }

    /// `before` is the progress that the device's memory had seen.
    fn progress_since(&mut self, before: u64) -> Progress {
        let (pool, now) = (self.pool.get_mut(), self.launch.0.memory().progress());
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
    fn work(&self, deadline: Instant, mut recorder: Option<Recorder>) -> bool {
        let memory = self.launch.0.memory();
        let (mut stuck_turns, mut pool) = (0, self.pool.lock());
        loop {
            let index = pool.first + pool.started;
            let waiting = if pool.can_start() {
                None
            } else {
                pool.waiting.pop_front()
            };
            if waiting.is_none() && !pool.can_start() {
                return false;
            }
            pool.started += u64::from(waiting.is_none());
            drop(pool);

            let mut resident = waiting.unwrap_or_else(|| Resident::new(&self.launch, index));
            let (instructions, progressed) = resident.take_turn(memory.progress(), &mut recorder);
            if progressed {
                memory.note_progress();
            }
            let unfinished = !resident.has_ended();
            let is_stuck = unfinished && resident.is_stuck(memory.progress());
            stuck_turns = if is_stuck { stuck_turns + 1 } else { 0 };
            let resident = unfinished.then_some(resident);
            let late = Instant::now() >= deadline;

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
