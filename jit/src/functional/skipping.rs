//! Functional mode for part of a launch, which sampled mode times the rest of.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use warploom_isa::{
    Execution, Inst, Kernel, Op, Records, Scope, Skippable, Space, Untimed, UntimedState,
};

use super::{Functional, Progress};
use crate::{Argument, Launch};

/// Whether no work-group could wait for another or for the host, or tell that it is not timed.
pub(crate) fn has_independent_groups(kernel: &Kernel) -> bool {
    let loops = kernel.insts.iter().flat_map(|(end, inst)| {
        let targets = inst.op.successors().into_iter();
        targets.map(move |block| kernel.blocks[block]..=end)
    });
    let loops: Vec<_> = loops.filter(|it| !it.is_empty()).collect();
    kernel.insts.iter().all(|(id, inst)| {
        let may_wait = inst.polls() && is_shared(inst) || inst.op == Op::Fence(Scope::Device);
        let waits = may_wait && loops.iter().any(|it| it.contains(&id));
        !waits && !matches!(inst.op, Op::Pipe(..) | Op::Sleep | Op::Sense(_))
    })
}

/// Whether it is an effect whose order against other work-groups can show.
fn is_shared(inst: &Inst) -> bool {
    let is_local = inst.op.access().is_some_and(|it| it.space == Space::Local);
    inst.op.is_effect() && !is_local && !matches!(inst.op, Op::Cluster(_))
}

impl Skippable for Launch {
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for bound in self.0.arguments.bound.values() {
            match &bound.argument {
                Argument::Value(bytes) => bytes.hash(&mut hasher),
                _ => bound.bits.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    fn buffers(&self) -> Vec<Range<u64>> {
        let base = self.0.memory().base_address();
        let mut buffers = Vec::new();
        for bound in self.0.arguments.bound.values() {
            let addresses = match bound.argument.buffer() {
                Some(buffer) => buffer.addresses(),
                None if matches!(bound.argument, Argument::Local(_)) => continue,
                None if bound.bounds.contains(&bound.bits) => bound.bounds.clone(),
                None => continue,
            };
            let offsets = addresses.start - base..addresses.end - base;
            if !buffers.contains(&offsets) {
                buffers.push(offsets);
            }
        }
        buffers
    }

    fn untimed(&self, groups: Range<u64>, resident: u64, threads: usize) -> Box<dyn Untimed> {
        let is_ordered = self.kernel().insts.values().any(is_shared);
        let threads = if is_ordered { 1 } else { threads };
        Box::new(Functional::of_groups(
            self.clone(),
            groups,
            resident,
            threads,
        ))
    }
}

impl Untimed for Functional {
    fn run(&mut self) -> UntimedState {
        let progress = self.advance();
        self.state_after(progress)
    }

    fn run_recorded(&mut self, observe: &mut dyn FnMut(u64, &Records)) -> UntimedState {
        let progress = self.advance_recorded(observe);
        self.state_after(progress)
    }

    fn instructions(&self) -> u64 {
        self.warp_instructions()
    }
}

impl Functional {
    fn state_after(&self, progress: Progress) -> UntimedState {
        match progress {
            Progress::Done => UntimedState::Done,
            Progress::Working => UntimedState::Working,
            Progress::Spinning => {
                let first = self.waiting().first().map(|waiter| waiter.group);
                first.map_or(UntimedState::Working, UntimedState::Stuck)
            }
        }
    }
}
