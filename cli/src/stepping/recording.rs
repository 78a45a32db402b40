//! A work-group's history in the source's terms. The terminal and the page both show this.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use warploom_runtime::isa::{
    AluOp, Executed, History, InstId, Kernel, LaneMask, Language, Listing, Location, Op, Waiting,
};
use warploom_runtime::traces::text::{count, counted};
use warploom_runtime::{Description, LaunchReport};

use super::local_memory::{LocalMemory, Use, Word};
use super::values::Printer;
use super::variables::{Assignment, Variable, Variables};
use crate::text::{coordinates, numbered};

#[derive(Serialize)]
pub struct Recording {
    pub title: String,
    #[serde(serialize_with = "labels")]
    pub language: Language,
    /// Say that the work-group went on beyond the last step, or why the launch stopped.
    pub notes: Vec<String>,
    /// For each warp, the global id of the work-item on each of its lanes.
    pub warps: Vec<Vec<String>>,
    pub files: Vec<File>,
    pub instructions: Vec<Instruction>,
    pub variables: Vec<Variable>,
    pub banks: u32,
    pub words: Vec<Word>,
    pub splits: Vec<Split>,
    /// One for each instruction that a warp ran. There is at least one.
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct File {
    pub name: String,
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Line {
    pub file: usize,
    pub number: u32,
}

impl From<Location> for Line {
    fn from(Location { file, line }: Location) -> Self {
        Self {
            file: file.as_u32() as usize,
            number: line,
        }
    }
}

#[derive(Serialize)]
pub struct Instruction {
    pub text: String,
    pub line: Line,
    pub is_barrier: bool,
    pub is_exit: bool,
}

/// How a warp's lanes are divided.
#[derive(Serialize)]
pub struct Split {
    pub active: Vec<usize>,
    /// Such as "lanes 0, 2".
    pub title: String,
    /// A sentence for each set of the other lanes, such as "lanes 1, 3 wait at line 6".
    pub others: Vec<String>,
    /// The lines at which they wait.
    pub lines: Vec<Line>,
}

#[derive(Serialize)]
pub struct Step {
    pub warp: usize,
    pub instruction: usize,
    pub split: usize,
    /// Whether stepping by line stops after it.
    #[serde(skip_serializing_if = "is_false")]
    pub ends_line: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub opens_barrier: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assignments: Vec<Assignment>,
    /// Its access to local memory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<Use>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<String>,
}

/// The page's names for a work-item and for local memory.
fn labels<S: Serializer>(language: &Language, to: S) -> Result<S::Ok, S::Error> {
    ["work-item", "Local memory"]
        .map(|it| language.reword(it))
        .serialize(to)
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl Recording {
    pub fn new(report: &LaunchReport, history: &History, gpu: &Description) -> Self {
        let (kernel, range) = (report.kernel.code(), &report.range);
        let items = 0..range.items_in(history.group) as u32;
        let ids = items.map(|item| coordinates(range, range.global_id(history.group, item)));
        let ids: Vec<_> = ids.collect();
        let warps: Vec<_> = ids
            .chunks(gpu.warp_size as usize)
            .map(<[_]>::to_vec)
            .collect();
        let files = report.kernel.module().files.values().map(|file| File {
            name: file.name.clone(),
            lines: file.text.lines().map(String::from).collect(),
        });
        let group = format!(
            "work-group {}: {}",
            coordinates(range, range.group_id(history.group)),
            counted(ids.len() as u64, "work-item"),
        );
        let mut recording = Self {
            title: format!(
                "{}, {} in {} on {}",
                kernel.name,
                kernel.language.reword(&group),
                counted(warps.len() as u64, "warp"),
                gpu.name(),
            ),
            language: kernel.language,
            notes: notes(report, history),
            warps,
            files: files.collect(),
            instructions: instructions(kernel),
            variables: Vec::new(),
            banks: gpu.local_memory.banks,
            words: Vec::new(),
            splits: Vec::new(),
            steps: Vec::new(),
        };
        recording.add_steps(kernel, history, gpu);
        recording
    }

    fn add_steps(&mut self, kernel: &Kernel, history: &History, gpu: &Description) {
        let printer = Printer::new(kernel, history);
        let mut variables = Variables::new(kernel);
        let mut local = LocalMemory::new(kernel, history, gpu);
        let mut splits = HashMap::new();
        let mut has_worked = false;
        for (position, own) in history.executions.iter().enumerate() {
            let present = LaneMask::first_n(self.warps[own.warp].len());
            let split = *splits
                .entry((present, own.lanes, &own.waiting))
                .or_insert_with(|| {
                    self.splits.push(self.split(kernel, present, own));
                    self.splits.len() - 1
                });
            // The moves and jumps between two blocks belong to no statement.
            has_worked |= !matches!(
                kernel.insts[own.inst].op,
                Op::Jump(_) | Op::Alu(AluOp::Mov, _)
            );
            let next = history.executions.get(position + 1);
            let ends_line = next.is_none_or(|next| has_worked && !self.continues(own, next));
            has_worked &= !ends_line;
            let first_item = own.warp * gpu.warp_size as usize;
            self.steps.push(Step {
                warp: own.warp,
                instruction: own.inst.as_u32() as usize,
                split,
                ends_line,
                opens_barrier: own.opens_barrier,
                assignments: variables.store(first_item, &own.touches, &printer),
                uses: local.access(&own.touches, &printer),
                faults: own.faults.clone(),
            });
        }
        (self.variables, self.words) = (variables.all, local.words);
    }

    fn instruction(&self, inst: InstId) -> &Instruction {
        &self.instructions[inst.as_u32() as usize]
    }

    /// Whether the same lanes go on in the same line, without starting a loop's next trip.
    fn continues(&self, own: &Executed, next: &Executed) -> bool {
        let place = |it: &Executed| (it.warp, it.lanes, self.instruction(it.inst).line);
        place(own) == place(next) && own.inst < next.inst && !self.instruction(own.inst).is_barrier
    }

    fn split(&self, kernel: &Kernel, present: LaneMask, own: &Executed) -> Split {
        let mut places = Vec::<((Line, bool), LaneMask)>::new();
        for &Waiting { lanes, at } in &own.waiting {
            let at = self.instruction(next_work(kernel, at));
            let place = (at.line, at.is_barrier);
            match places.iter_mut().find(|it| it.0 == place) {
                Some(same) => same.1 |= lanes,
                None => places.push((place, lanes)),
            }
        }
        let sentence = |lanes: LaneMask, verbs: [&str; 2], rest: String| {
            format!(
                "{} {} {rest}",
                numbered("lane", lanes.iter()),
                verbs[usize::from(lanes.count() > 1)]
            )
        };
        let here = self.instruction(own.inst).line;
        let waits = places.iter().map(|&((line, is_barrier), lanes)| {
            let at = if is_barrier {
                "at the barrier on"
            } else {
                "at"
            };
            sentence(
                lanes,
                ["waits", "wait"],
                format!("{at} {}", self.name(line, here)),
            )
        });
        let finished = places
            .iter()
            .fold(present - own.lanes, |rest, it| rest - it.1);
        let ended =
            (!finished.is_empty()).then(|| sentence(finished, ["has", "have"], "finished".into()));
        Split {
            active: own.lanes.iter().collect(),
            title: numbered("lane", own.lanes.iter()),
            others: waits.chain(ended).collect(),
            lines: places.iter().map(|it| it.0.0).collect(),
        }
    }

    /// Such as "line 6", or "line 6 of a.h" for a reader who is in another file.
    pub fn name(&self, line: Line, from: Line) -> String {
        match self.files.get(line.file).filter(|_| line.file != from.file) {
            Some(file) => format!("line {} of {}", line.number, file.name),
            None => format!("line {}", line.number),
        }
    }

    pub fn line(&self, step: &Step) -> Line {
        self.instructions[step.instruction].line
    }

    pub fn text(&self, line: Line) -> &str {
        let lines = self
            .files
            .get(line.file)
            .map_or(&[][..], |file| &file.lines);
        lines
            .get((line.number as usize).wrapping_sub(1))
            .map_or("", String::as_str)
    }
}

/// The first instruction from `at` on that belongs to a statement, and not to the way between two.
fn next_work(kernel: &Kernel, at: InstId) -> InstId {
    let way = std::iter::successors(Some(at), |&at| match kernel.insts[at].op {
        Op::Jump(block) => Some(kernel.blocks[block]),
        Op::Alu(AluOp::Mov, _) => Some(InstId::from_u32(at.as_u32() + 1)),
        _ => None,
    });
    way.take(kernel.insts.len()).last().unwrap_or(at)
}

/// An instruction without a line has that of the one before, or else the kernel's first.
fn instructions(kernel: &Kernel) -> Vec<Instruction> {
    let listing = Listing::new(kernel);
    let mut location = kernel.insts.values().find_map(|inst| inst.location);
    let instructions = kernel.insts.iter().map(|(id, inst)| {
        location = inst.location.or(location);
        Instruction {
            text: listing.inst(id),
            line: location.map(Line::from).unwrap_or_default(),
            is_barrier: matches!(inst.op, Op::Barrier(_)),
            is_exit: inst.op == Op::Exit,
        }
    });
    instructions.collect()
}

fn notes(report: &LaunchReport, history: &History) -> Vec<String> {
    let cut = history.is_cut.then(|| {
        let limit = count(History::LONGEST as u64);
        let group = report.kernel.code().language.reword("work-group");
        format!("The {group} goes on: only its first {limit} warp instructions are recorded.")
    });
    let mut variables = report.kernel.code().variables.values();
    let unnamed = variables.all(|it| it.declarations.is_empty()).then(|| {
        "No variable is named. That takes OpenCL C source, or CUDA that nvcc built with -G.".into()
    });
    let failure = report
        .failure
        .iter()
        .map(|it| format!("The launch did not end: {it}"));
    let unseen = report
        .faults
        .iter()
        .filter(|_| history.executions.iter().all(|it| it.faults.is_empty()));
    let unseen = unseen.map(|it| {
        format!(
            "A fault outside these steps: {}",
            it.describe(report.kernel.module())
        )
    });
    cut.into_iter()
        .chain(unnamed)
        .chain(failure)
        .chain(unseen)
        .collect()
}
