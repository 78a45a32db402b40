//! Events: the host's view of a command.

use std::mem;
use std::sync::{Arc, Condvar, Mutex};

use crate::mailbox::{Mailbox, Message};
use crate::sync::{lock, unpoisoned};

/// A command that has been enqueued, or a [`Gate`].
#[derive(Clone)]
pub struct Event(Arc<Shared>);

/// How far a command has come.
#[derive(Clone, Debug)]
pub enum Status {
    /// The device has not seen it yet.
    Queued,
    /// It waits for other commands.
    Submitted,
    /// It has started.
    Running,
    /// It has completed or failed.
    Finished(Result<Times, Failure>),
}

/// A [`Status`] that can be awaited with [`Event::on`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Stage {
    Submitted,
    Running,
    Finished,
}

/// When a command ran, in simulated nanoseconds since its device was made.
///
/// In functional mode, where nothing takes time, each command counts as one nanosecond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Times {
    /// When the device took it in.
    pub submitted_ns: u64,
    /// When it started.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
}

/// Why a command did not complete. A bad access is not a failure: it is reported, and the kernel
/// goes on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The launch could never have ended. The text says who waits for what.
    #[error("{0}")]
    Hung(String),
    /// The launch ran for longer than [`Settings::max_cycles`](crate::Settings::max_cycles).
    #[error("the launch was stopped at the limit of {0} cycles (--max-cycles)")]
    CycleLimit(u64),
    /// The user stopped the launch.
    #[error("the launch was interrupted")]
    Interrupted,
    /// The gate was cancelled with this code.
    #[error("the event was cancelled with code {0}")]
    Cancelled(i32),
    /// A command that it needed failed.
    #[error("an event that the command waits for has failed")]
    Dependence,
    /// The device was made by the parent of this process.
    #[error("the device was in use before a fork")]
    Forked,
    /// The command's kernel was made for a device that it fits, and enqueued on one that it does not.
    #[error("the kernel belongs to another device")]
    OtherDevice,
    /// The simulator broke down.
    #[error("the simulator has failed; this is a bug in Warploom")]
    Internal,
}

impl Failure {
    /// Whether the command went wrong on the device, as opposed to never starting.
    pub fn is_fault(&self) -> bool {
        matches!(
            self,
            Self::Hung(_) | Self::CycleLimit(_) | Self::Interrupted | Self::Internal
        )
    }
}

type Callback = Box<dyn FnOnce(Option<Failure>) + Send>;

struct Shared {
    id: u64,
    mailbox: Arc<Mailbox>,
    state: Mutex<State>,
    finished: Condvar,
}

struct State {
    status: Status,
    /// How many commands the engine had finished once it had finished this one.
    rank: u64,
    /// Waking is a system call, which most events can do without.
    is_awaited: bool,
    callbacks: Vec<(Stage, Callback)>,
}

impl Status {
    fn stage(&self) -> Option<Stage> {
        match self {
            Self::Queued => None,
            Self::Submitted => Some(Stage::Submitted),
            Self::Running => Some(Stage::Running),
            Self::Finished(_) => Some(Stage::Finished),
        }
    }

    fn failure(&self) -> Option<Failure> {
        match self {
            Self::Finished(Err(failure)) => Some(failure.clone()),
            _ => None,
        }
    }
}

impl Event {
    pub(crate) fn new(mailbox: &Arc<Mailbox>, id: u64, status: Status) -> Self {
        Self(Arc::new(Shared {
            id,
            mailbox: mailbox.clone(),
            state: Mutex::new(State {
                status,
                rank: 0,
                is_awaited: false,
                callbacks: Vec::new(),
            }),
            finished: Condvar::new(),
        }))
    }

    /// Flushes the device, and blocks until the command has finished.
    pub fn wait(&self) -> Result<Times, Failure> {
        let Shared {
            mailbox,
            state,
            finished,
            ..
        } = &*self.0;
        if mailbox.is_inherited() {
            return Err(Failure::Forked);
        }
        let _waiting = mailbox.begin_wait();
        let mut state = lock(state);
        loop {
            if let Status::Finished(result) = &state.status {
                let (result, rank) = (result.clone(), state.rank);
                drop(state);
                mailbox.free_retired(rank);
                return result;
            }
            state.is_awaited = true;
            state = unpoisoned(finished.wait(state));
        }
    }

    /// Flushes the device, and says how far the command has come.
    pub fn poll(&self) -> Status {
        if self.0.mailbox.is_inherited() {
            return Status::Finished(Err(Failure::Forked));
        }
        self.0.mailbox.note_poll();
        let (status, rank) = {
            let state = lock(&self.0.state);
            (state.status.clone(), state.rank)
        };
        self.0.mailbox.free_retired(rank);
        status
    }

    /// Says how far the command has come, and has no effect on the device.
    pub fn status(&self) -> Status {
        lock(&self.0.state).status.clone()
    }

    /// Calls `callback` once the command has reached or passed a stage, with its failure if it has
    /// failed. That is usually on the device's thread, so the callback must not wait for a command.
    pub fn on(&self, stage: Stage, callback: impl FnOnce(Option<Failure>) + Send + 'static) {
        let mut state = lock(&self.0.state);
        if state.status.stage() < Some(stage) {
            return state.callbacks.push((stage, Box::new(callback)));
        }
        let failure = state.status.failure();
        drop(state);
        callback(failure);
    }

    /// Events of a device are numbered in the order of their making.
    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    pub(crate) fn is_of(&self, mailbox: &Arc<Mailbox>) -> bool {
        Arc::ptr_eq(&self.0.mailbox, mailbox)
    }

    pub(crate) fn has_completed(&self) -> bool {
        matches!(lock(&self.0.state).status, Status::Finished(Ok(_)))
    }

    /// Changes the status, unless it is final, and returns what must then be called.
    fn change(&self, status: Status, rank: u64) -> Option<impl FnOnce()> {
        let mut state = lock(&self.0.state);
        if state.status.stage() == Some(Stage::Finished) {
            return None;
        }
        let (reached, failure) = (status.stage(), status.failure());
        (state.status, state.rank) = (status, rank);
        let is_due = |(stage, _): &(Stage, Callback)| Some(*stage) <= reached;
        let mut due: Vec<_>;
        (due, state.callbacks) = mem::take(&mut state.callbacks)
            .into_iter()
            .partition(is_due);
        let is_awaited = state.is_awaited;
        drop(state);
        if is_awaited && reached == Some(Stage::Finished) {
            self.0.finished.notify_all();
        }
        due.sort_by_key(|(stage, _)| *stage);
        Some(move || {
            due.into_iter()
                .for_each(|(_, callback)| callback(failure.clone()))
        })
    }

    pub(crate) fn advance(&self, status: Status, rank: u64) {
        if let Some(call_back) = self.change(status, rank) {
            call_back();
        }
    }
}

/// An event that the host finishes, to hold commands back until it does.
pub struct Gate(pub(crate) Event);

impl Gate {
    /// The event for commands to wait for.
    pub fn event(&self) -> &Event {
        &self.0
    }

    /// Lets the commands behind it run. Returns false if it was already opened or cancelled.
    pub fn open(&self) -> bool {
        self.finish(Ok(Times::default()))
    }

    /// Fails the commands that need it. Returns false if it was already opened or cancelled.
    pub fn cancel(&self, code: i32) -> bool {
        self.finish(Err(Failure::Cancelled(code)))
    }

    fn finish(&self, result: Result<Times, Failure>) -> bool {
        let failed = result.is_err();
        let Some(call_back) = self.0.change(Status::Finished(result), 0) else {
            return false;
        };
        let mailbox = &self.0.0.mailbox;
        mailbox.post(Message::GateFinished {
            id: self.0.id(),
            failed,
        });
        mailbox.flush();
        call_back();
        true
    }
}
