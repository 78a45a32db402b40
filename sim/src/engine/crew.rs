//! The threads that share the jobs of a phase.
//!
//! Each thread has a queue of its own parts, which so stay in its core's cache, and takes from the
//! others when that is empty. The caller's thread is one of them, and never waits for a job that
//! nobody has begun: too few cores, or a fork that left the others behind, only cost speed.

use std::any::Any;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use crossbeam::queue::ArrayQueue;
use crossbeam::sync::{Parker, Unparker};
use crossbeam::utils::{Backoff, CachePadded};

use super::Desk;
use super::chip::{Chip, Job, Phase};
use super::parts::lock;
use crate::{Cycle, Options};

/// Fewer jobs than this are done before another thread could have been told of them.
const FEWEST_SHARED_JOBS: usize = 4;
/// How often an idle thread yields its core before it sleeps. It spans the serial part of a window.
const YIELDS_BEFORE_SLEEP: u32 = 200;

struct Shared {
    chip: Chip,
    places: Vec<CachePadded<Place>>,
    unfinished: CachePadded<AtomicUsize>,
    dismissed: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// What belongs to one thread.
struct Place {
    jobs: ArrayQueue<Job>,
    desk: Mutex<Desk>,
}

pub(super) struct Crew {
    shared: Arc<Shared>,
    /// Empty until there is work to share.
    helpers: Option<Vec<Unparker>>,
    thread_start: Option<fn()>,
    due: Vec<usize>,
}

impl Crew {
    /// `parts` is the most jobs that a phase can have.
    pub fn new(chip: Chip, parts: usize, options: &Options) -> Self {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let threads = if options.threads == 0 {
            cores()
        } else {
            options.threads
        }
        .min(parts);
        let place = |_| {
            CachePadded::new(Place {
                jobs: ArrayQueue::new(parts.div_ceil(threads)),
                desk: Mutex::default(),
            })
        };
        let places = (0..threads).map(place).collect();
        let shared = Shared {
            chip,
            places,
            unfinished: CachePadded::default(),
            dismissed: false.into(),
            panic: Mutex::default(),
        };
        Self {
            shared: Arc::new(shared),
            helpers: None,
            thread_start: options.thread_start,
            due: Vec::new(),
        }
    }

    pub fn chip(&self) -> &Chip {
        &self.shared.chip
    }

    /// Every thread's desk, the caller's first.
    pub fn desks(&self) -> impl Iterator<Item = MutexGuard<'_, Desk>> {
        self.shared.places.iter().map(|place| lock(&place.desk))
    }

    pub fn own_desk(&self) -> MutexGuard<'_, Desk> {
        lock(&self.shared.places[0].desk)
    }

    /// Advances the parts that have work in this window, and returns their number.
    pub fn run(&mut self, phase: Phase, window: &Range<Cycle>) -> usize {
        let Shared {
            chip,
            places,
            unfinished,
            panic,
            ..
        } = &*self.shared;
        chip.find_due(phase, window.end, &mut self.due);
        if self.due.is_empty() {
            return 0;
        }
        let jobs = self.due.iter().map(|&part| Job {
            phase,
            part,
            window: window.clone(),
        });
        if places.len() == 1 || self.due.len() < FEWEST_SHARED_JOBS {
            let mut desk = self.own_desk();
            jobs.for_each(|job| chip.run(&job, &mut desk));
            chip.deliver(&mut desk);
            return self.due.len();
        }

        unfinished.store(self.due.len(), Relaxed);
        for job in jobs {
            let pushed = places[job.part % places.len()].jobs.push(job);
            debug_assert!(
                pushed.is_ok(),
                "a queue has room for all of its thread's parts"
            );
        }
        let helpers = self
            .helpers
            .get_or_insert_with(|| hire(&self.shared, self.thread_start));
        helpers
            .iter()
            .take(self.due.len() - 1)
            .for_each(Unparker::unpark);
        self.shared.work(0);
        let backoff = Backoff::new();
        while unfinished.load(Acquire) > 0 {
            backoff.snooze();
        }
        if let Some(cause) = lock(panic).take() {
            panic::resume_unwind(cause);
        }
        self.due.len()
    }
}

impl Drop for Crew {
    /// Joins nothing, since this may be a fork's child or a process that is exiting.
    fn drop(&mut self) {
        self.shared.dismissed.store(true, Release);
        self.helpers.iter().flatten().for_each(Unparker::unpark);
    }
}

/// Starts the other threads. One that cannot be started leaves its jobs to the rest.
fn hire(shared: &Arc<Shared>, thread_start: Option<fn()>) -> Vec<Unparker> {
    let start = |index| {
        let (shared, parker) = (Arc::clone(shared), Parker::new());
        let unparker = parker.unparker().clone();
        let serve = move || {
            thread_start.inspect(|start| start());
            shared.serve(index, &parker);
        };
        thread::Builder::new()
            .name(format!("warploom-{index}"))
            .spawn(serve)
            .ok()
            .map(|_| unparker)
    };
    (1..shared.places.len()).map_while(start).collect()
}

impl Shared {
    fn serve(&self, index: usize, parker: &Parker) {
        let mut yields = 0;
        while !self.dismissed.load(Acquire) {
            if self.work(index) {
                yields = 0;
            } else if yields < YIELDS_BEFORE_SLEEP {
                yields += 1;
                thread::yield_now();
            } else {
                parker.park();
            }
        }
    }

    /// Does jobs until none is left, and returns whether there were any.
    fn work(&self, index: usize) -> bool {
        let (before, after) = self.places.split_at(index);
        let mut jobs = after
            .iter()
            .chain(before)
            .flat_map(|place| std::iter::from_fn(|| place.jobs.pop()));
        let Some(first) = jobs.next() else {
            return false;
        };
        let mut taken = 0;
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let mut desk = lock(&self.places[index].desk);
            for job in std::iter::once(first).chain(&mut jobs) {
                taken += 1;
                self.chip.run(&job, &mut desk);
            }
            self.chip.deliver(&mut desk);
        }));
        if let Err(cause) = outcome {
            *lock(&self.panic) = Some(cause);
            taken += jobs.count();
        }
        self.unfinished.fetch_sub(taken, AcqRel);
        true
    }
}
