//! A kernel: its interface, its memory and its code.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::{
    Axis, BlockId, Class, DataId, FormatId, Inst, InstId, Param, ParamId, Reg, RegKind, Space,
    VariableId, Width,
};

/// A kernel, with every call inlined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    /// Its name in the source.
    pub name: String,
    /// What the host passes.
    pub params: PrimaryMap<ParamId, Param>,
    /// The source's attributes, as `CL_KERNEL_ATTRIBUTES` spells them.
    pub attributes: String,
    /// The only work-group size that it may be launched with.
    pub required_group_size: Option<[u32; 3]>,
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
    pub formats: PrimaryMap<FormatId, String>,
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

impl Kernel {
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
}
