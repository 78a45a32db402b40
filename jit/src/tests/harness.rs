//! Running a kernel in functional mode, and through its records as the timing model would.

use std::collections::BTreeMap;
use std::sync::Arc;

use warploom_isa::{Execution, InstId, Kernel, Module, NdRange, Records, Stop, WorkGroup};

use crate::{
    Argument, Buffer, Checks, CompiledKernel, Functional, Launch, LoadedModule, Memory, Progress,
};

#[derive(Clone, Copy, Debug)]
pub enum Mode {
    Functional,
    Records,
}

pub const MODES: [Mode; 2] = [Mode::Functional, Mode::Records];

/// The instruction and address of each access, by work-group and work-item.
pub type Accesses = BTreeMap<(u64, usize), Vec<(InstId, u64)>>;

pub struct Bench {
    pub memory: Memory,
    pub compiled: CompiledKernel,
    warp_size: usize,
}

impl Bench {
    pub fn new(module: Module, warp_size: u32) -> Self {
        let memory = Memory::reserve(1 << 26).unwrap();
        let loaded = LoadedModule::load(Arc::new(module), &memory).unwrap();
        Self {
            compiled: CompiledKernel::compile(&loaded, 0, warp_size).unwrap(),
            memory,
            warp_size: warp_size as usize,
        }
    }

    pub fn parse(text: &str, warp_size: u32) -> Self {
        Self::new(
            text.parse().unwrap_or_else(|error| panic!("{error}")),
            warp_size,
        )
    }

    pub fn buffer(&self, words: &[u32]) -> Buffer {
        let buffer = self.memory.allocate(4 * words.len()).unwrap();
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        buffer.write(0, &bytes).unwrap();
        buffer
    }

    pub fn launch(&self, range: NdRange, buffers: &[&Buffer], checks: Checks) -> Launch {
        let arguments = buffers
            .iter()
            .map(|&buffer| Argument::Buffer(buffer.clone()));
        Launch::new(&self.compiled, range, arguments.collect(), checks).unwrap()
    }

    /// Runs with all work-groups resident. Gives `None` for a deadlock.
    pub fn run(&self, launch: &Launch, mode: Mode) -> Option<Accesses> {
        if let Mode::Records = mode {
            return self.replay(launch);
        }
        let mut functional = Functional::new(launch.clone(), u64::MAX, 2);
        loop {
            match functional.advance() {
                Progress::Done => return Some(Accesses::new()),
                Progress::Spinning => return None,
                Progress::Working => {}
            }
        }
    }

    /// Serves each effect as late as the contract allows.
    fn replay(&self, launch: &Launch) -> Option<Accesses> {
        let start = |index| {
            let warps = (launch.range().items_in(index) as usize).div_ceil(self.warp_size);
            (
                launch.start(index),
                (0..warps).map(|_| Warp::default()).collect(),
            )
        };
        let mut groups: Vec<(Box<dyn WorkGroup>, Vec<Warp>)> =
            (0..launch.range().groups()).map(start).collect();
        let mut accesses = Accesses::new();
        loop {
            let mut progress = false;
            for (index, (group, warps)) in (0..).zip(&mut groups) {
                for (number, warp) in warps.iter_mut().enumerate().filter(|(_, warp)| warp.runs()) {
                    let stop = group.run_ahead(number, 40, &mut warp.records);
                    warp.stop = Some(stop);
                    warp.spins += u32::from(stop == Stop::Spin);
                    if stop != Stop::Budget {
                        let mut note = |lane, access| {
                            let item = number * self.warp_size + lane;
                            accesses.entry((index, item)).or_default().push(access);
                        };
                        progress |=
                            consume(launch.kernel(), &mut warp.records, &mut note) || !warp.runs();
                    }
                }
                if !warps.iter().any(Warp::runs) {
                    warps
                        .iter_mut()
                        .for_each(|warp| _ = warp.stop.take_if(|stop| *stop == Stop::Barrier));
                }
            }
            let mut running = groups
                .iter_mut()
                .flat_map(|(_, warps)| warps)
                .filter(|warp| warp.runs())
                .peekable();
            if running.peek().is_none() {
                return Some(accesses);
            } else if progress {
                running.for_each(|warp| warp.spins = 0);
            } else if running.all(|warp| warp.spins >= 2) {
                return None;
            }
        }
    }
}

#[derive(Default)]
struct Warp {
    records: Records,
    stop: Option<Stop>,
    spins: u32,
}

impl Warp {
    fn runs(&self) -> bool {
        !matches!(self.stop, Some(Stop::Barrier | Stop::Exit))
    }
}

/// Walks the records side by side, serves their effects, and says whether those changed anything.
fn consume(
    kernel: &Kernel,
    records: &mut Records,
    note: &mut dyn FnMut(usize, (InstId, u64)),
) -> bool {
    let mut accesses = records.accesses.iter();
    let mut effects = records.effects.iter();
    let mut changed = false;
    for span in &records.spans {
        for id in (span.start.as_u32()..span.end.as_u32()).map(InstId::from_u32) {
            let op = kernel.insts[id].op;
            let mut more = op.touches_memory();
            while more {
                let access = accesses.next().expect("an access for each instruction");
                assert!((access.lanes - span.lanes).is_empty());
                access
                    .lanes
                    .iter()
                    .for_each(|lane| note(lane, (id, records.address(access, lane))));
                more = access.continued;
            }
            if op.is_effect() {
                let effect = effects.next().expect("an effect for each instruction");
                changed |= effect.serve(effect.lanes()).changed;
            }
        }
    }
    assert_eq!((accesses.len(), effects.len()), (0, 0));
    records.clear();
    changed
}

pub fn words(buffer: &Buffer) -> Vec<u32> {
    buffer
        .to_vec()
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u32::from_le_bytes(bytes))
        .collect()
}
