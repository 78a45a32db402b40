//! How launches start and end.

use std::io::{self, Write};

use warploom_isa::Execution;

use super::model::Ended;
use super::{Engine, Ticket};
use crate::command::LaunchWork;
use crate::{Failure, LaunchReport};

pub struct Running {
    pub ticket: Ticket,
    pub work: LaunchWork,
    /// Why it has been cancelled, if it has.
    pub failure: Option<Failure>,
}

impl Engine {
    pub(super) fn start_launch(&mut self, ticket: Ticket, work: LaunchWork) {
        let id = ticket.event.id();
        if self.watch.is_interrupted() {
            self.finish(ticket, Some(Failure::Interrupted), None);
        } else if self.model.launch(id, &work.launch).is_err() {
            // It fitted when its command was made, so that was for another GPU.
            self.finish(ticket, Some(Failure::OtherDevice), None);
        } else {
            self.launches.insert(
                id,
                Running {
                    ticket,
                    work,
                    failure: None,
                },
            );
        }
    }

    pub(super) fn cancel(&mut self, id: u64, failure: Failure) {
        if let Some(running) = self.launches.get_mut(&id) {
            running.failure.get_or_insert(failure);
            self.model.cancel(id);
        }
    }

    pub(super) fn finish_launch(
        &mut self,
        Running {
            mut ticket,
            work,
            failure,
        }: Running,
        ended: Ended,
    ) {
        let limit = self
            .settings
            .max_cycles
            .filter(|_| ended.reached_cycle_limit);
        let failure = failure.or(limit.map(|limit| Failure::CycleLimit(limit.get())));
        ticket.set_times(&ended.cycles, &*self.model);
        let report = LaunchReport {
            kernel: work.kernel.clone(),
            range: *work.launch.range(),
            times: ticket.times,
            failure: failure.clone(),
            faults: work.launch.take_faults(),
            warp_instructions: ended.warp_instructions,
            timing: ended.timing.map(|timing| *timing),
        };
        if failure.is_some() || !report.faults.is_empty() {
            self.session.note_fault();
        }
        self.watch.launch_ended();
        print_output(&work);
        self.outputs.launch_finished(&report);
        if let Some(receiver) = ticket.attachments.on_report.take() {
            receiver(report);
        }
        let LaunchWork {
            kernel,
            arguments,
            launch,
        } = work;
        drop(launch);
        self.finish(ticket, failure, Some(Box::new((kernel, arguments))));
    }
}

/// Writes what a launch's `printf` calls have produced so far.
pub fn print_output(work: &LaunchWork) {
    let output = work.launch.take_output();
    if !output.is_empty() {
        let mut stdout = io::stdout().lock();
        let _ = stdout.write_all(&output).and_then(|()| stdout.flush());
    }
}
