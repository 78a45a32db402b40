//! Work that one of our instructions implies and a GPU compiler would do once for several: adding
//! an index to a pointer, and finding a divisor's reciprocal.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warploom_isa::{AluOp, BlockId, Class, Inst, Kernel, Language, Op, Reg, Space, Type};

use super::{costs, loops};
use crate::description::{Cost, Hardware};

/// Operations to issue before an instruction.
pub(super) struct Prelude {
    pub cost: Cost,
    pub sources: SmallVec<[Reg; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Work {
    Address { scale: u32 },
    Reciprocal(Type),
}

/// Identifies a value that has been computed.
#[derive(PartialEq, Eq, Hash)]
struct Value {
    /// Each register, with the number of writes to it so far.
    sources: SmallVec<[(Reg, u32); 2]>,
    work: Work,
    /// Absent if each source has one definition, so that the value holds in later blocks too.
    block: Option<BlockId>,
}

pub(super) struct SharedWork<'a> {
    kernel: &'a Kernel,
    hardware: &'a Hardware,
    /// The block of each write, in rising order.
    written_in: SecondaryMap<Reg, Vec<BlockId>>,
    reads: SecondaryMap<Reg, u32>,
    innermost_loop: SecondaryMap<BlockId, Option<RangeInclusive<BlockId>>>,
    bypasses: SecondaryMap<BlockId, Option<BlockId>>,
    writes_so_far: SecondaryMap<Reg, u32>,
    /// Each with the first block that can be reached without it.
    computed: HashMap<Value, Option<BlockId>>,
}

impl<'a> SharedWork<'a> {
    pub fn new(kernel: &'a Kernel, hardware: &'a Hardware) -> Self {
        let mut written_in = SecondaryMap::<Reg, Vec<BlockId>>::new();
        for block in kernel.blocks.keys() {
            for &reg in kernel.block_insts(block).flat_map(|(_, inst)| &inst.dsts) {
                written_in[reg].push(block);
            }
        }
        let mut reads = SecondaryMap::<Reg, u32>::new();
        (kernel.insts.values().flat_map(Inst::uses)).for_each(|reg| reads[reg] += 1);
        Self {
            reads,
            kernel,
            hardware,
            written_in,
            innermost_loop: loops::innermost(kernel),
            bypasses: loops::bypasses(kernel),
            writes_so_far: SecondaryMap::new(),
            computed: HashMap::new(),
        }
    }

    /// What must be issued before `inst`. Call it for every instruction, in layout order.
    pub fn prelude(&mut self, block: BlockId, inst: &Inst) -> Option<Prelude> {
        let prelude = self
            .implied(inst)
            .filter(|(it, work)| self.is_new(block, &it.sources, *work));
        inst.dsts
            .iter()
            .for_each(|&reg| self.writes_so_far[reg] += 1);
        prelude.map(|(prelude, _)| prelude)
    }

    fn implied(&self, inst: &Inst) -> Option<(Prelude, Work)> {
        let second = inst.srcs.get(1)?.reg()?;
        let costs = &self.hardware.instructions;
        if let Op::Alu(AluOp::Div | AluOp::Rem, ty) = inst.op {
            let cost = match ty {
                Type::U32 | Type::S32 => costs.divisor,
                Type::F32 if costs.float_divisor != Cost::FREE => costs.float_divisor,
                _ => return None,
            };
            let sources = [second][..].into();
            return Some((Prelude { cost, sources }, Work::Reciprocal(ty)));
        }
        let access = inst.op.access()?;
        let sources: SmallVec<_> = inst.srcs[0].reg().into_iter().chain([second]).collect();
        let is_per_lane = |reg: &&Reg| self.kernel.regs[**reg].class == Class::Lane;
        let per_lane_sources = sources.iter().filter(is_per_lane).count();
        let is_short = matches!(access.space, Space::Local | Space::Private)
            || costs::uses_constant_cache(access, self.kernel, self.hardware);
        // The access itself adds a per-lane and a uniform register to a short address.
        if is_short && access.scale == 1 && per_lane_sources < 2 {
            return None;
        }
        // The `p + i` of `(p + i)[j]` is formed all the same if it has another use.
        let has_two_offsets = self.hardware.compiler.adds_offsets_first
            && self.kernel.language == Language::OpenCl
            && per_lane_sources == 2
            && (self.written_in[sources[0]].len(), self.reads[sources[0]]) == (1, 1);
        let cost = match (is_short, has_two_offsets, access.scale) {
            (true, ..) => costs.local_address,
            (_, true, _) => costs.add64.then(costs.add64),
            (_, _, 1) => costs.add64,
            _ => costs.global_address,
        };
        let scale = access.scale;
        Some((Prelude { cost, sources }, Work::Address { scale }))
    }

    fn is_new(&mut self, block: BlockId, sources: &[Reg], work: Work) -> bool {
        if self.is_hoisted(block, sources, work) {
            return false;
        }
        let varies = sources.iter().any(|&reg| self.written_in[reg].len() > 1);
        let versions = sources.iter().map(|&reg| (reg, self.writes_so_far[reg]));
        let value = Value {
            sources: versions.collect(),
            work,
            block: varies.then_some(block),
        };
        let is_at_hand = |bypass: &Option<BlockId>| bypass.is_none_or(|it| block < it);
        let is_new = !self.computed.get(&value).is_some_and(is_at_hand);
        if is_new {
            self.computed.insert(value, self.bypasses[block]);
        }
        is_new
    }

    /// Whether the work is done before the loop. A reciprocal is too dear for that unless every trip
    /// needs it.
    fn is_hoisted(&self, block: BlockId, sources: &[Reg], work: Work) -> bool {
        let Some(blocks) = &self.innermost_loop[block] else {
            return false;
        };
        let is_invariant = |&reg: &Reg| {
            let writes = &self.written_in[reg];
            let first_from_start = writes.partition_point(|it| it < blocks.start());
            (writes.get(first_from_start)).is_none_or(|it| it > blocks.end())
        };
        let is_in_every_trip = self.bypasses[block].is_none_or(|it| it > *blocks.end());
        sources.iter().all(is_invariant)
            && (is_in_every_trip || matches!(work, Work::Address { .. }))
    }
}
