//! What the engine does while launches go on: it shows progress, and notices hangs and interrupts.

use std::collections::BTreeSet;
use std::time::{Duration, Instant, SystemTime};

use warploom_isa::{Execution, Inst};

use super::Engine;
use super::hang::describe_shut_out;
use super::launches::{Running, print_output};
use super::progress::Progress;
use crate::mailbox::{Message, POLL_INTERVAL};
use crate::outputs::tell;
use crate::{Failure, Settings};

/// While every kernel spins, another thread of the host may be about to enqueue what they wait for.
/// They have hung once the host has waited this long; a program that has hung before gets less.
const PATIENCE: Duration = Duration::from_secs(2);
const LATER_PATIENCE: Duration = Duration::from_millis(250);

/// Another thread may yet set a user event, so a host that waits this long for one is only told.
const PATIENCE_WITH_GATES: Duration = Duration::from_secs(5);

/// A kernel without an exit may be meant to serve others for ever. It has hung once nothing else
/// runs and the host has waited for this many glances.
const GLANCES_AT_ENDLESS: u32 = 100;

/// How often a long launch shows its progress and its output, and looks for an interrupt.
const GLANCE: Duration = Duration::from_millis(100);

pub struct Watch {
    progress: Progress,
    next_glance: Instant,
    busy_since: SystemTime,
    patience: Duration,
    /// How long the host has waited for launches that are stuck.
    waited: Duration,
    last_try: Instant,
    groups_done: u64,
    /// Steps since `groups_done` last changed.
    barren_steps: u32,
    glances_at_endless: u32,
    has_named_gate: bool,
    interrupted: bool,
}

impl Watch {
    pub fn new(settings: &Settings) -> Self {
        Self {
            progress: Progress::new(settings.quiet),
            next_glance: Instant::now(),
            busy_since: SystemTime::now(),
            patience: PATIENCE,
            waited: Duration::ZERO,
            last_try: Instant::now(),
            groups_done: 0,
            barren_steps: 0,
            glances_at_endless: 0,
            has_named_gate: false,
            interrupted: false,
        }
    }

    /// Called when an idle engine gets work.
    pub fn wake(&mut self) {
        self.next_glance = Instant::now() + GLANCE;
        self.busy_since = SystemTime::now();
        self.interrupted = false;
    }

    pub fn launch_ended(&mut self) {
        self.progress.clear();
        self.barren_steps = 0;
        self.waited = Duration::ZERO;
        self.glances_at_endless = 0;
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted
    }
}

impl Engine {
    /// Waits for commands that could help the launches. While the host waits for those, they get
    /// another try now and then, since it may have written to memory that it shares with them.
    pub(super) fn when_stuck(&mut self) {
        if self.watch.waited >= self.watch.patience {
            self.cancel_hung_launches();
        } else if let Some(batch) = self.mailbox.next_batch_unless_awaited() {
            self.watch.waited = Duration::ZERO;
            self.take(batch);
        } else {
            // With many warps, finding them stuck again takes a while. That counts as waiting too.
            let lasted = self.watch.last_try.elapsed();
            self.watch.waited += lasted.clamp(POLL_INTERVAL, PATIENCE / 2);
        }
        self.watch.last_try = Instant::now();
    }

    /// A launch that has no warp on the GPU may yet run, once those that have are gone.
    fn cancel_hung_launches(&mut self) {
        self.watch.patience = LATER_PATIENCE;
        let (mut hung, mut shut_out) = (Vec::new(), BTreeSet::new());
        for (age, (id, standstill)) in self.model.standstills().into_iter().enumerate() {
            let Some(Running { work, .. }) = self.launches.get(&id) else {
                continue;
            };
            if age == 0 || !standstill.waits.is_empty() {
                hung.push((id, standstill.describe(&work.kernel, work.launch.range())));
            } else {
                shut_out.insert(describe_shut_out(&work.kernel));
            }
        }
        let shut_out = String::from_iter(shut_out);
        for (id, text) in hung {
            self.cancel(id, Failure::Hung(text + &shut_out));
        }
    }

    /// Blocks an idle engine until there are commands, or none can come.
    pub(super) fn next_batch(&mut self) -> Option<Vec<Message>> {
        let mut waited = Duration::ZERO;
        while self.graph.is_holding() && !self.watch.has_named_gate && !self.mailbox.is_closed() {
            if let Some(batch) = self.mailbox.next_batch_unless_awaited() {
                return Some(batch);
            }
            waited += POLL_INTERVAL;
            if waited >= PATIENCE_WITH_GATES {
                self.watch.has_named_gate = true;
                tell("the host waits for commands that wait for a user event, which is not set");
            }
        }
        self.mailbox.next_batch()
    }

    /// A warp that acts on a count of its tries never looks stuck. So once such a kernel has run
    /// for a while and no work-group has ended, later commands join it.
    pub(super) fn when_working(&mut self) {
        let concurrent = self.description.dispatch.concurrent_launches as usize;
        let groups_done = self
            .launches
            .keys()
            .take(concurrent)
            .map(|&id| self.model.groups_done(id))
            .sum();
        self.watch.barren_steps = match groups_done == self.watch.groups_done {
            true => self.watch.barren_steps.saturating_add(1),
            false => 0,
        };
        self.watch.groups_done = groups_done;
        let polls = |running: &Running| running.work.kernel.code().insts.values().any(Inst::polls);
        if self.watch.barren_steps >= self.model.steps_in_a_while()
            && self.launches.values().take(concurrent).any(polls)
            && let Some(batch) = self.mailbox.next_batch_if_any()
        {
            self.take(batch);
        }
    }

    fn cancel_endless_launches(&mut self) {
        if self.launches.is_empty() {
            return;
        }
        let is_endless = |running: &Running| {
            let longest = running.work.launch.longest_loop();
            longest.is_some_and(|found| found.is_endless)
        };
        if self.settings.max_cycles.is_some() || !self.launches.values().all(is_endless) {
            self.watch.glances_at_endless = 0;
        } else if let Some(batch) = self.mailbox.next_batch_if_any() {
            self.take(batch);
        } else if self.watch.glances_at_endless == GLANCES_AT_ENDLESS {
            self.cancel_all(&Failure::Endless);
        } else if self.mailbox.is_awaited() {
            self.watch.glances_at_endless += 1;
        }
    }

    fn cancel_all(&mut self, failure: &Failure) {
        for id in self.launches.keys().copied().collect::<Vec<_>>() {
            self.cancel(id, failure.clone());
        }
    }

    pub(super) fn glance(&mut self) {
        if Instant::now() < self.watch.next_glance {
            return;
        }
        self.watch.next_glance = Instant::now() + GLANCE;
        if !self.watch.interrupted && self.session.is_interrupted(self.watch.busy_since) {
            self.watch.interrupted = true;
            self.cancel_all(&Failure::Interrupted);
        }
        self.cancel_endless_launches();
        if let Some((&id, Running { work, .. })) = self.launches.first_key_value() {
            if !work.kernel.code().formats.is_empty() {
                self.watch.progress.suspend(|| print_output(work));
            }
            let name = &work.kernel.code().name;
            let groups = work.launch.range().groups();
            self.watch
                .progress
                .show(id, name, self.model.groups_done(id), groups);
        }
    }
}
