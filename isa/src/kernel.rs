//! A kernel: its interface, its memory and its code.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::{
    Axis, BlockId, Class, DataId, Declaration, FormatId, Inst, InstId, Op, Param, ParamId, Reg,
    RegKind, Shape, Space, VariableId, Width,
};

/// A kernel, with every call inlined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    /// Its name in the source.
    pub name: String,
    /// Whose rules it follows.
    pub language: Language,
    /// What the host passes.
    pub params: PrimaryMap<ParamId, Param>,
    /// Where each value starts, if the arguments are laid out like the members of a struct. Only
    /// PTX says, and the text form leaves it out.
    pub packed_offsets: Vec<u32>,
    /// The names and types that the source gives them, in PTX that is built for stepping.
    pub described_params: Vec<(ParamId, String, Shape)>,
    /// The source's attributes, as `CL_KERNEL_ATTRIBUTES` spells them.
    pub attributes: String,
    /// The only work-group size that it may be launched with.
    pub required_group_size: Option<[u32; 3]>,
    /// The most work-items that a work-group of it may have.
    pub max_group_size: Option<u32>,
    /// The work-groups of each cluster, if the source says. The text form leaves it out.
    pub cluster_size: Option<[u32; 3]>,
    /// The registers that some warps take over from others as they run. The text form leaves it out.
    pub raised_registers: Option<u32>,
    /// The most 32-bit registers that the source allows a lane.
    pub max_registers: Option<u32>,
    /// The only warp size that it may run with.
    pub required_warp_size: Option<u32>,
    /// Whether the work-group size need not divide the launch's.
    pub allows_partial_groups: bool,
    /// The bytes of local memory that its variables take in each work-group.
    pub local_bytes: u32,
    /// The bytes of private memory of each work-item, spills included.
    pub private_bytes: u32,
    /// The 32-bit hardware registers that each lane needs.
    pub hardware_registers: u32,
    /// The named parts of local and private memory.
    pub variables: PrimaryMap<VariableId, Variable>,
    /// The formats of its `printf` calls.
    pub formats: PrimaryMap<FormatId, Vec<u8>>,
    /// Its virtual registers. Any of them may be written many times.
    pub regs: PrimaryMap<Reg, RegKind>,
    /// Uniform registers that are set before a warp starts and never written. Like a GPU's constant
    /// bank, they cost neither instructions nor hardware registers.
    pub inputs: Vec<(Reg, Input)>,
    /// The instructions of all blocks, in layout order.
    pub insts: PrimaryMap<InstId, Inst>,
    /// The first instruction of each block. A block's last instruction is its only terminator.
    pub blocks: PrimaryMap<BlockId, InstId>,
}

/// The programming model that a kernel was written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    /// OpenCL C or SPIR-V. Every work-item must reach a barrier, and the same one.
    #[default]
    OpenCl,
    /// PTX. Threads may wait at different barrier instructions, and those that have exited are not
    /// waited for. The last parameter is the dynamic shared memory.
    Cuda,
}

impl Language {
    /// OpenCL's words with this language's, to be replaced in this order.
    pub fn words(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::OpenCl => &[],
            Self::Cuda => &[
                ("work-group", "block"),
                ("Work-group", "Block"),
                ("work-item", "thread"),
                ("Work-item", "Thread"),
                ("NDRange", "grid"),
                ("local memory", "shared memory"),
                ("Local memory", "Shared memory"),
                ("local variable", "shared variable"),
                ("local queue", "shared queue"),
                ("local access", "shared access"),
                ("Local access", "Shared access"),
                ("Local atomic", "Shared atomic"),
                ("private memory", "local memory"),
                ("Private memory", "Local memory"),
                ("private array", "local array"),
                ("sub-group", "warp"),
                (" a compute unit", " an SM"),
                ("A compute unit", "An SM"),
                ("compute unit", "SM"),
            ],
        }
    }

    /// A message that is written in OpenCL's words, in this language's. Names in backquotes stay.
    pub fn reword(self, text: &str) -> String {
        let reword = |(index, part): (usize, &str)| {
            let words = self.words().iter().filter(|_| index % 2 == 0);
            words.fold(part.to_owned(), |part, (old, new)| part.replace(old, new))
        };
        Vec::from_iter(text.split('`').enumerate().map(reword)).join("`")
    }
}

impl Kernel {
    /// Whether it has a `printf`.
    pub fn prints(&self) -> bool {
        let mut insts = self.insts.values();
        insts.any(|inst| matches!(inst.op, Op::Printf(_)))
    }

    /// Adds a register.
    pub fn new_reg(&mut self, class: Class, width: Width) -> Reg {
        self.regs.push(RegKind { class, width })
    }

    /// Adds a block after the others.
    pub fn push_block(&mut self, insts: impl IntoIterator<Item = Inst>) -> BlockId {
        let block = self.blocks.push(self.insts.next_key());
        for inst in insts {
            self.insts.push(inst);
        }
        block
    }

    /// The positions in [`Self::insts`] of a block's instructions.
    pub fn block_range(&self, block: BlockId) -> Range<usize> {
        let next = self.blocks.get(BlockId::new(block.index() + 1));
        self.blocks[block].index()..next.map_or(self.insts.len(), |start| start.index())
    }

    /// A block's instructions, terminator included.
    pub fn block_insts(
        &self,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = (InstId, &Inst)> + Clone {
        let ids = self.block_range(block).map(InstId::new);
        ids.map(|id| (id, &self.insts[id]))
    }

    /// The blocks that can follow `block`.
    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let last = self.block_insts(block).next_back();
        last.into_iter().flat_map(|(_, inst)| inst.op.successors())
    }
}

/// A named part of local or private memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name in the source; empty if the program does not say.
    pub name: String,
    /// Local or private.
    pub space: Space,
    /// Where it starts in that space.
    pub offset: u32,
    /// Its size.
    pub bytes: u32,
    /// The variables of the source that lie in it. The text form leaves them out.
    pub declarations: Vec<Declaration>,
}

impl Variable {
    /// Its bytes in its space.
    #[inline]
    pub fn offsets(&self) -> Range<u64> {
        self.offset.into()..u64::from(self.offset) + u64::from(self.bytes)
    }
}

/// What an input register holds. Sizes and offsets have 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The 4 or 8 bytes at this offset into an argument, with zeros past its end.
    Argument(ParamId, u32),
    /// The 64-bit address of a constant or program-scope variable.
    Data(DataId),
    /// The 4 or 8 bytes at this offset into one, which no kernel writes.
    Constant(DataId, u32),
    /// `get_work_dim`.
    WorkDim,
    /// `get_global_size`.
    GlobalSize(Axis),
    /// `get_global_offset`.
    GlobalOffset(Axis),
    /// `get_num_groups`.
    GroupCount(Axis),
    /// `get_enqueued_local_size`.
    GroupSize(Axis),
    /// `get_local_size`, which is smaller in a partial work-group.
    LocalSize(Axis),
    /// The work-groups of a cluster.
    ClusterSize(Axis),
    /// Where the last argument starts in local memory, if it is a size of that.
    DynamicLocal,
    /// That size.
    DynamicLocalBytes,
}
