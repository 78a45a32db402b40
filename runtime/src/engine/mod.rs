//! The engine: the thread that takes a device's commands and advances simulated time.

mod functional;
mod graph;
mod hang;
mod launches;
mod model;
mod progress;
mod timing;
mod watch;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{mem, thread};

use smallvec::SmallVec;
use warploom_sim::Cycle;

use crate::command::{Attachments, Transfer, Work};
use crate::mailbox::{Mailbox, Message};
use crate::outputs::Outputs;
use crate::session::Membership;
use crate::{Command, Description, Error, Event, Failure, Mode, Settings, Status, Times};
use functional::FunctionalModel;
use graph::{Edge, Graph};
use launches::Running;
use model::{Ended, Model, Step};
use timing::TimingModel;
use watch::Watch;

/// Starts an engine, which runs until its mailbox is closed.
pub fn spawn(
    settings: &Settings,
    description: &Arc<Description>,
    mailbox: &Arc<Mailbox>,
    outputs: Outputs,
) -> Result<(), Error> {
    let settings = settings.clone();
    let description = description.clone();
    let mailbox = mailbox.clone();
    let run = move || {
        // A host program may flush denormals to zero. The threads that start from here inherit
        // this.
        warploom_jit::reset_float_state();
        mailbox.claim_for_this_thread();
        Engine::new(settings, description, mailbox, outputs).run();
    };
    let thread = thread::Builder::new().name("warploom".into()).spawn(run);
    thread
        .map(drop)
        .map_err(Error::system("start the device's thread"))
}

/// A command on its way through the engine, without its work.
struct Ticket {
    event: Event,
    attachments: Attachments,
    times: Times,
    /// The model's time that `times.start_ns` stands for.
    started: Cycle,
}

impl Drop for Ticket {
    /// Only a panic drops a ticket before its event has finished. Nobody may wait for it for ever.
    fn drop(&mut self) {
        self.event
            .advance(Status::Finished(Err(Failure::Internal)), 0);
    }
}

struct Engine {
    settings: Settings,
    description: Arc<Description>,
    mailbox: Arc<Mailbox>,
    session: Membership,
    outputs: Outputs,
    model: Box<dyn Model>,
    graph: Graph<(Ticket, Work)>,
    launches: BTreeMap<u64, Running>,
    transfers: BTreeMap<u64, (Ticket, Transfer)>,
    drains: Vec<Ticket>,
    watch: Watch,
    /// Kept apart from the model's cycles, so that a duration is rounded the same at any time.
    now_ns: u64,
    finished_commands: u64,
}

fn new_model(settings: &Settings, description: &Arc<Description>) -> Box<dyn Model> {
    match settings.mode {
        Mode::Timing => Box::new(TimingModel::new(description.clone(), settings)),
        Mode::Functional => Box::new(FunctionalModel::new(description.clone(), settings)),
    }
}

impl Engine {
    fn new(
        settings: Settings,
        description: Arc<Description>,
        mailbox: Arc<Mailbox>,
        outputs: Outputs,
    ) -> Self {
        Self {
            session: Membership::new(&settings),
            model: new_model(&settings, &description),
            graph: Graph::new(),
            launches: BTreeMap::new(),
            transfers: BTreeMap::new(),
            drains: Vec::new(),
            watch: Watch::new(&settings),
            now_ns: 0,
            finished_commands: 0,
            settings,
            description,
            mailbox,
            outputs,
        }
    }

    fn run(mut self) {
        while let Some(batch) = self.next_batch() {
            let work = AssertUnwindSafe(|| {
                self.take(batch);
                self.run_until_idle();
            });
            if catch_unwind(work).is_err() {
                self.recover();
            }
        }
    }

    /// Fails every command after a panic, and starts again with a fresh GPU.
    fn recover(&mut self) {
        self.session.note_fault();
        self.model = new_model(&self.settings, &self.description);
        self.graph = Graph::new();
        self.transfers.clear();
        self.launches.clear();
        self.drains.clear();
    }

    fn take(&mut self, batch: Vec<Message>) {
        self.now_ns = self.now_ns.max(self.model.nanoseconds(self.model.now()));
        self.outputs.batch_taken();
        for message in batch {
            match message {
                Message::Command(command, event) => self.submit(command, event),
                Message::GateMade { id } => self.graph.expect(id),
                Message::GateFinished { id, failed } => self.graph.finish(id, failed),
                Message::Released(offsets) => self.forget(offsets),
            }
        }
    }

    fn forget(&mut self, offsets: Range<u64>) {
        self.outputs.released(&offsets);
        self.model.invalidate(offsets);
    }

    fn submit(&mut self, command: Command, event: Event) {
        let (mut edges, mut doomed) = (SmallVec::<[_; 2]>::new(), false);
        for (earlier, needs_success) in command.waits {
            let on = earlier.id();
            if earlier.is_of(&self.mailbox) && self.graph.is_unfinished(on) {
                edges.push(Edge { on, needs_success });
            } else {
                doomed |= needs_success && !earlier.has_completed();
            }
        }
        let times = Times {
            submitted_ns: self.now_ns,
            ..Times::default()
        };
        event.advance(Status::Submitted, 0);
        let id = event.id();
        let ticket = Ticket {
            event,
            attachments: command.attachments,
            times,
            started: 0,
        };
        self.graph.insert(id, (ticket, command.work), edges, doomed);
    }

    fn run_until_idle(&mut self) {
        self.watch.wake();
        self.start_ready();
        while !self.launches.is_empty() || !self.transfers.is_empty() {
            let step = self.model.advance();
            self.pass_on_events();
            match step {
                Step::Ended(ended) => self.end(ended),
                Step::Working => self.when_working(),
                Step::Stuck => self.when_stuck(),
            }
            self.glance();
            self.start_ready();
        }
        for mut ticket in mem::take(&mut self.drains) {
            ticket.start(self.now_ns, self.model.now());
            self.finish(ticket, None, None);
        }
    }

    fn start_ready(&mut self) {
        while let Some(((mut ticket, work), doomed)) = self.graph.pop_ready() {
            if doomed {
                self.finish(ticket, Some(Failure::Dependence), None);
                continue;
            }
            ticket.start(self.now_ns, self.model.now());
            match work {
                Work::Marker => self.finish(ticket, None, None),
                Work::Forget(offsets) => {
                    self.forget(offsets);
                    self.finish(ticket, None, None);
                }
                Work::Drain => self.drains.push(ticket),
                Work::Launch(work) => self.start_launch(ticket, *work),
                Work::Transfer(transfer) => self.start_transfer(ticket, transfer),
            }
        }
    }

    fn start_transfer(&mut self, ticket: Ticket, transfer: Transfer) {
        let Some((direction, traffic)) = transfer.traffic() else {
            (transfer.perform)();
            return self.finish(ticket, None, None);
        };
        self.outputs.transfer_started(ticket.event.id(), &transfer);
        self.model.copy(ticket.event.id(), direction, traffic);
        self.transfers.insert(ticket.event.id(), (ticket, transfer));
    }

    fn end(&mut self, ended: Ended) {
        if let Some(running) = self.launches.remove(&ended.id) {
            self.finish_launch(running, ended);
        } else if let Some((mut ticket, mut transfer)) = self.transfers.remove(&ended.id) {
            ticket.set_times(&ended.cycles, &*self.model);
            std::mem::replace(&mut transfer.perform, Box::new(|| {}))();
            self.outputs
                .transfer_finished(ended.id, &ended.cycles, &transfer);
            if let Some(written) = transfer.to.offsets() {
                self.model.invalidate(written);
            }
            self.finish(ticket, None, Some(Box::new([transfer.from, transfer.to])));
        }
    }

    /// Tells the host, and the commands that wait. `memory` is what the command kept allocated.
    fn finish(
        &mut self,
        mut ticket: Ticket,
        failure: Option<Failure>,
        memory: Option<Box<dyn Send>>,
    ) {
        self.finished_commands += 1;
        self.now_ns = self.now_ns.max(ticket.times.end_ns);
        self.mailbox.set_now_ns(self.now_ns);
        ticket.attachments = Attachments::default();
        if let Some(memory) = memory {
            self.mailbox.retire(self.finished_commands, memory);
        }
        self.graph.finish(ticket.event.id(), failure.is_some());
        let result = failure.map_or(Ok(ticket.times), Err);
        ticket
            .event
            .advance(Status::Finished(result), self.finished_commands);
    }
}

impl Ticket {
    fn start(&mut self, now_ns: u64, now: Cycle) {
        self.times.start_ns = now_ns;
        self.times.end_ns = now_ns;
        self.started = now;
        self.event.advance(Status::Running, 0);
    }

    /// A copy begins later than it was started if its engine was busy.
    fn set_times(&mut self, cycles: &Range<Cycle>, model: &dyn Model) {
        self.times.start_ns += model.nanoseconds(cycles.start.saturating_sub(self.started));
        self.times.end_ns = self.times.start_ns + model.nanoseconds(cycles.end - cycles.start);
    }
}
