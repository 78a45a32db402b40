//! A running work-group.

use std::cell::RefCell;
use std::sync::Arc;

use warploom_isa::{GroupBarriers, InstId, LaneMask, Opening, Readings, Records, Stop, WorkGroup};

use super::barrier::{Arrivals, Votes};
use super::cluster::Member;
use super::effects::Pending;
use super::frame::Frame;
use super::ids::LocalIds;
use super::paths::Paths;
use super::spin::Watch;
use super::spread::Spread;
use super::turn::Turn;
use super::warp::Pause;
use crate::check::{self, Event, Observer};
use crate::compile::Bank;
use crate::fault::Site;
use crate::launch::Shared;
use crate::memory::Storage;
use crate::{FaultKind, Launch, host};

/// Spare words that let a bank start on a host cache line.
const LINE_WORDS: usize = 16;

thread_local! {
    static SCRATCH: RefCell<(Vec<u32>, Vec<Spread>)> = const { RefCell::new((Vec::new(), Vec::new())) };
}

pub(crate) struct Group {
    launch: Arc<Shared>,
    pub index: u64,
    id: [u32; 3],
    items: u32,
    ids: Arc<LocalIds>,
    storage: Arc<Storage>,
    member: Option<Member>,
    inputs: Vec<u32>,
    registers: Vec<u32>,
    warps: Vec<Warp>,
    arrivals: Arrivals,
    votes: Votes,
    barriers: GroupBarriers<usize>,
    observers: Vec<Box<dyn Observer>>,
}

struct Warp {
    paths: Paths,
    pending: Pending,
    watch: Watch,
    readings: Readings,
    /// Whether it stopped in a way that has its effects served before it goes on.
    waited: bool,
}

/// Who a warp's turn is for.
pub(crate) enum Mode<'a> {
    /// The timing model, which makes its effects happen.
    Timed(&'a mut Records),
    /// They happen at once.
    Untimed(Option<&'a mut Records>),
}

/// What a warp's turn did.
pub(crate) struct Outcome {
    pub pause: Pause,
    pub instructions: u32,
    /// Whether an effect changed something; known in functional mode only.
    pub changed: bool,
    /// Whether a plain store may have.
    pub stored: bool,
    /// The barrier that it opened.
    pub opening: Option<Opening<usize>>,
}

impl Group {
    /// The work-group that starts as this number.
    pub fn new(Launch(launch): Launch, number: u64) -> Self {
        let (plan, range) = (launch.plan(), &launch.range);
        let index = launch.clusters.group_of(number, range);
        let id = range.group_id(index);
        let size = range.local_size(id);
        let items: u32 = size.iter().product();
        let warp_size = plan.layout.warp_size;
        let firsts = (0..items as usize).step_by(warp_size);
        let warps: Vec<_> = firsts
            .map(|first| Warp {
                paths: Paths::new(LaneMask::first_n(warp_size.min(items as usize - first))),
                pending: Pending::default(),
                watch: Watch::default(),
                readings: Readings {
                    units: 1,
                    ..Readings::default()
                },
                waited: false,
            })
            .collect();

        let mut inputs = vec![0; plan.layout.words[Bank::Inputs as usize]];
        for &(slot, input) in &plan.inputs {
            let bits = launch.input(input, size) & slot.kind.width.mask();
            inputs[slot.word as usize..][..2].copy_from_slice(&[bits as u32, (bits >> 32) as u32]);
        }
        let mut barriers = GroupBarriers::default();
        barriers.start(warps.len());
        let local_bytes = launch.arguments.local_bytes;
        let private_bytes = launch.kernel().private_bytes;
        let new_storage = || Arc::new(Storage::new(local_bytes, private_bytes, items.into()));
        let member = launch.clusters.join(number, items, new_storage);
        let storage = member
            .as_ref()
            .and_then(|it| it.storage_of(it.rank).cloned());
        Self {
            index,
            id,
            items,
            ids: match size == range.group_size {
                true => launch.ids.clone(),
                false => Arc::new(LocalIds::new(size)),
            },
            storage: storage.unwrap_or_else(new_storage),
            member,
            inputs,
            registers: vec![0; warps.len() * plan.layout.words[Bank::Warp as usize] + LINE_WORDS],
            arrivals: Arrivals::new(warps.len()),
            votes: Votes::default(),
            warps,
            barriers,
            observers: check::observers(&launch, index, items),
            launch,
        }
    }

    pub fn warps(&self) -> usize {
        self.warps.len()
    }

    /// The instruction that a warp will run next.
    pub fn position(&self, warp: usize) -> Option<InstId> {
        let stretch = self.warps[warp].paths.position()?;
        Some(self.launch.plan().stretches[stretch].insts.start)
    }

    /// What a warp's loop polls, if it does.
    pub fn poll(&self, warp: usize) -> Option<InstId> {
        self.warps[warp].watch.poll
    }

    /// Gives a warp a turn.
    pub fn run(&mut self, warp: usize, budget: u32, mode: Mode) -> Outcome {
        let outcome = SCRATCH.with_borrow_mut(|(words, spreads)| {
            let plan = self.launch.plan();
            words.resize(
                words
                    .len()
                    .max(plan.layout.words[Bank::Scratch as usize] + LINE_WORDS),
                0,
            );
            spreads.resize_with(spreads.len().max(plan.spreads), Spread::default);
            self.take_turn(warp, budget, mode, (words, spreads))
        });
        self.warps[warp].waited = outcome.pause != Pause::Budget;
        let opening = match outcome.pause {
            Pause::Barrier(named) => self.barriers.arrive(warp, named),
            Pause::Exit => self.barriers.leave(),
            _ => None,
        };
        if let Some(opening) = &opening {
            self.open(opening);
        }
        Outcome { opening, ..outcome }
    }

    /// The checks take a named barrier to order the whole work-group, and so err towards silence.
    fn open(&mut self, opening: &Opening<usize>) {
        self.votes.open(opening.barrier);
        let inst = self.arrivals.open(&self.launch, self.index, self.items);
        for observer in &mut self.observers {
            observer.observe(&self.launch, &Event::Barrier { inst });
        }
        if opening.is_forced
            && let Some(next) = self.position(opening.warps[0])
        {
            let site = Site {
                group: self.index,
                item: (opening.warps[0] * self.launch.plan().layout.warp_size) as u32,
                inst: InstId::from_u32(next.as_u32() - 1),
            };
            let detail = || "waits at a barrier that too few others can reach".to_owned();
            self.launch.report(FaultKind::MissedBarrier, site, detail);
        }
    }

    #[inline(always)]
    fn take_turn(
        &mut self,
        warp: usize,
        budget: u32,
        mode: Mode,
        (scratch, spreads): (&mut [u32], &mut [Spread]),
    ) -> Outcome {
        let plan = self.launch.plan();
        let own =
            &mut aligned(&mut self.registers)[warp * plan.layout.words[Bank::Warp as usize]..];
        let Warp {
            paths,
            pending,
            watch,
            readings,
            waited,
        } = &mut self.warps[warp];
        let stores = watch.stores;
        let (is_timed, records) = match mode {
            Mode::Timed(records) => (true, Some(records)),
            Mode::Untimed(records) => (false, records),
        };
        let mut turn = Turn {
            launch: &self.launch,
            group: self.index,
            group_id: self.id,
            ids: &self.ids,
            storage: &self.storage,
            member: self.member.as_ref(),
            observers: &mut self.observers,
            warp,
            first_item: (warp * plan.layout.warp_size) as u32,
            frame: Frame::new(
                &plan.layout,
                &plan.code,
                [own, aligned(scratch), &mut self.inputs],
            ),
            spreads,
            pending,
            watch,
            votes: &mut self.votes,
            lent: None,
            readings,
            records,
            is_timed,
            inst: InstId::from_u32(0),
            recorded_effects: 0,
            changed: false,
            is_refused: false,
        };
        if *waited && turn.pending.any() {
            turn.settle();
        }
        let mut instructions = 0;
        let pause = host::widest(
            #[inline(always)]
            || turn.run(paths, &mut self.arrivals, budget, &mut instructions),
        );
        Outcome {
            pause,
            instructions,
            changed: turn.changed,
            stored: turn.watch.stores != stores,
            opening: None,
        }
    }
}

fn aligned(words: &mut [u32]) -> &mut [u32] {
    let skipped = words.as_ptr().align_offset(4 * LINE_WORDS).min(LINE_WORDS);
    &mut words[skipped..]
}

impl WorkGroup for Group {
    fn run_ahead(&mut self, warp: usize, budget: u32, records: &mut Records) -> Stop {
        match self.run(warp, budget, Mode::Timed(records)).pause {
            Pause::Budget | Pause::Polling => Stop::Budget,
            Pause::Effects => Stop::Effects,
            Pause::Spin => Stop::Spin,
            Pause::Barrier(named) => named.map_or(Stop::Barrier, Stop::Named),
            Pause::Sleep(nanoseconds) => Stop::Sleep(nanoseconds),
            Pause::Exit => Stop::Exit,
        }
    }

    fn wake(&mut self, warp: usize, readings: Readings) {
        self.warps[warp].readings = readings;
    }
}
