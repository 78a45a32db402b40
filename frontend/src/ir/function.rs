//! Functions, their blocks and the edges between them.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use warploom_isa::{self as isa, AluOp, Location, Type, Width};

use super::{Cfg, Node, Object, Op, PrivateId, Storage, Value};

super::indices! {
    /// A basic block.
    Block "b";
    /// A variable that can be assigned many times. Readers, and passes that copy code, use slots
    /// and leave it to `passes::promote` to work out the block parameters.
    Slot "s";
}

/// A way out of a block, with a value for each parameter of its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: Block,
    pub args: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(to: Block) -> Self {
        let args = Vec::new();
        Self { to, args }
    }
}

/// How a block ends: with no edge it returns, with one it jumps, and with two it takes the first
/// where the condition holds.
#[derive(Clone, Debug, Default)]
pub struct End {
    pub condition: Option<Value>,
    pub edges: SmallVec<[Edge; 2]>,
    pub location: Option<Location>,
    /// For a back edge, what the source asks for its loop.
    pub unroll: Unroll,
}

impl End {
    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.condition = None;
        self.edges = smallvec![edge.into()];
    }

    pub fn branch(&mut self, condition: Value, taken: impl Into<Edge>, other: impl Into<Edge>) {
        self.condition = Some(condition);
        self.edges = smallvec![taken.into(), other.into()];
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.edges.iter().map(|edge| edge.to)
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        let args = self.edges.iter().flat_map(|edge| &edge.args);
        args.copied().chain(self.condition)
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let args = self.edges.iter_mut().flat_map(|edge| &mut edge.args);
        args.chain(&mut self.condition)
    }
}

/// How far to unroll a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Automatic,
    Never,
    Fully,
    By(u32),
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub body: Vec<Value>,
    pub end: End,
}

impl BlockData {
    /// The values that the block defines.
    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        self.params.iter().chain(&self.body).copied()
    }
}

/// Blocks that the entry does not reach, and nodes in no block, are garbage.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub nodes: PrimaryMap<Value, Node>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, Width>,
    /// The slots that a call fills.
    pub parameters: Vec<Slot>,
    /// The slots that hold the result when it returns.
    pub results: Vec<Slot>,
    pub privates: PrimaryMap<PrivateId, Storage>,
    leaves: FxHashMap<(Op, Width), Value>,
}

impl Function {
    /// A function that returns at once.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            nodes: PrimaryMap::new(),
            blocks: [BlockData::default()].into_iter().collect(),
            slots: PrimaryMap::new(),
            parameters: Vec::new(),
            results: Vec::new(),
            privates: PrimaryMap::new(),
            leaves: FxHashMap::default(),
        }
    }

    /// The first block, which no edge leads to.
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn new_param(&mut self, block: Block, width: Width) -> Value {
        let param = self.nodes.push(Node::new(Op::Param, width, &[]));
        self[block].params.push(param);
        param
    }

    /// The one node for this leaf.
    pub fn leaf(&mut self, op: Op, width: Width) -> Value {
        let entry = self.leaves.entry((op, width));
        *entry.or_insert_with(|| self.nodes.push(Node::new(op, width, &[])))
    }

    pub fn constant(&mut self, width: Width, bits: u64) -> Value {
        self.leaf(Op::Const(bits & width.mask()), width)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// A constant, extended with its sign.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_constant(value).map(|bits| match self[value].width {
            Width::B32 => i64::from(bits as i32),
            _ => bits as i64,
        })
    }

    /// The operation and operands of arithmetic. The last operand fills the unused places.
    pub fn as_alu(&self, value: Value) -> Option<(AluOp, Type, [Value; 3])> {
        let Op::Isa(isa::Op::Alu(op, ty)) = self[value].op else {
            return None;
        };
        let args = &self[value].args;
        let last = args.last()?;
        Some((op, ty, [0, 1, 2].map(|n| *args.get(n).unwrap_or(last))))
    }

    /// The first two operands, if `value` is this operation on integers or predicates.
    pub fn as_integer_op(&self, value: Value, wanted: AluOp) -> Option<(Value, Value)> {
        let (op, ty, [a, b, _]) = self.as_alu(value)?;
        (op == wanted && !ty.is_float()).then_some((a, b))
    }

    /// The same, where the second operand is a constant.
    pub fn as_immediate_op(&self, value: Value, wanted: AluOp) -> Option<(Value, u64)> {
        let (a, b) = self.as_integer_op(value, wanted)?;
        Some((a, self.as_constant(b)?))
    }

    /// The 32-bit value that `value` extends to 64 bits, and whether with its sign.
    pub fn as_extension(&self, value: Value) -> Option<(Value, bool)> {
        let Op::Isa(isa::Op::Convert(isa::Conversion { from, to, .. })) = self[value].op else {
            return None;
        };
        let extends = matches!(from, Type::S32 | Type::U32) && matches!(to, Type::S64 | Type::U64);
        extends.then(|| (self[value].args[0], from.is_signed()))
    }

    /// The 64-bit value whose low half `value` is.
    pub fn as_low_half(&self, value: Value) -> Option<Value> {
        let Op::Isa(isa::Op::Convert(isa::Conversion { from, to, .. })) = self[value].op else {
            return None;
        };
        (from == Type::U64 && to == Type::U32).then(|| self[value].args[0])
    }

    /// The object and the offset into it of a pointer that is constant.
    pub fn as_place(&self, pointer: Value) -> Option<(Object, u64)> {
        let (base, offset) = match (self[pointer].op, &self[pointer].args[..]) {
            (Op::Offset, &[base, bytes]) => (base, self.as_constant(bytes)?),
            _ => (pointer, 0),
        };
        match self[base].op {
            Op::Address(object) => Some((object, offset)),
            _ => None,
        }
    }

    /// The nodes in the bodies of all reachable blocks, each after those that it uses.
    pub fn body<'a>(&'a self, cfg: &'a Cfg) -> impl Iterator<Item = Value> + 'a {
        let blocks = cfg.order.iter();
        blocks.flat_map(|&block| self[block].body.iter().copied())
    }

    /// Every value that a block reads, once for each use.
    pub fn uses_in(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        let body = self[block].body.iter();
        let uses = body.flat_map(|&value| self[value].uses());
        uses.chain(self[block].end.uses())
    }

    pub fn use_counts(&self, cfg: &Cfg) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.nodes.len());
        for value in cfg.order.iter().flat_map(|&block| self.uses_in(block)) {
            counts[value] += 1;
        }
        counts
    }

    /// The block that defines each value. Leaves count as the entry's.
    pub fn homes(&self, cfg: &Cfg) -> SecondaryMap<Value, Block> {
        let mut homes = SecondaryMap::with_capacity(self.nodes.len());
        for &block in &cfg.order {
            self[block].values().for_each(|value| homes[value] = block);
        }
        homes
    }

    /// For each block parameter, the values that the edges give it.
    pub fn incoming(&self, cfg: &Cfg) -> SecondaryMap<Value, Vec<Value>> {
        let mut incoming = SecondaryMap::<Value, Vec<Value>>::new();
        for edge in cfg.order.iter().flat_map(|&block| &self[block].end.edges) {
            for (&param, &arg) in self[edge.to].params.iter().zip(&edge.args) {
                incoming[param].push(arg);
            }
        }
        incoming
    }

    /// For each value, the nodes and block parameters that it feeds.
    pub fn users(&self, cfg: &Cfg) -> SecondaryMap<Value, SmallVec<[Value; 4]>> {
        let mut users = SecondaryMap::<Value, SmallVec<_>>::with_capacity(self.nodes.len());
        for value in self.body(cfg) {
            self[value].uses().for_each(|arg| users[arg].push(value));
        }
        for edge in cfg.order.iter().flat_map(|&block| &self[block].end.edges) {
            for (&param, &arg) in self[edge.to].params.iter().zip(&edge.args) {
                users[arg].push(param);
            }
        }
        users
    }
}

macro_rules! index_table {
    ($key:ty => $table:ident: $item:ty) => {
        impl Index<$key> for Function {
            type Output = $item;

            fn index(&self, key: $key) -> &$item {
                &self.$table[key]
            }
        }

        impl IndexMut<$key> for Function {
            fn index_mut(&mut self, key: $key) -> &mut $item {
                &mut self.$table[key]
            }
        }
    };
}

index_table!(Value => nodes: Node);
index_table!(Block => blocks: BlockData);
