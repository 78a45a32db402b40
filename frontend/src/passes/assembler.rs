//! What NVIDIA's assembler does to PTX. Most of it was not seen to happen to OpenCL C.

use warploom_isa::{
    self as isa, AluOp, AsyncOp, ClusterOp, Input, Language, MatrixOp, Space, Width,
};

use super::Context;
use super::known_bits::KnownBits;
use super::merge::is_fixed_local;
use crate::ir::{Cfg, Emit, Function, Op, Value};

/// The bytes that one instruction can load from constant memory.
const WIDEST_CONSTANT: u32 = 8;

/// Makes an operand of each load from a fixed place in constant memory, as an argument is one.
pub fn use_constants_in_place(function: &mut Function, context: &Context) {
    function.edit(&Cfg::new(function), |cursor, value| {
        let function = &mut *cursor.function;
        let node = &function[value];
        let input = match (node.op, node.args.first().map(|&base| function[base].op)) {
            (Op::Isa(isa::Op::Load(access)), Some(Op::Input(Input::Data(data))))
                if access.space == Space::Constant
                    && access.bytes() >= 4
                    && access.count == 1
                    && function.as_constant(node.args[1]) == Some(0) =>
            {
                let room = context.program.module.data[data].bytes;
                let fits = |offset: &u32| u64::from(offset + access.bytes()) <= room;
                u32::try_from(access.offset)
                    .ok()
                    .filter(fits)
                    .map(|offset| Input::Constant(data, offset))
            }
            _ => None,
        };
        let width = node.width;
        input
            .map(|input| function.leaf(Op::Input(input), width))
            .into()
    });
}

/// Works out how accesses to memory that the assembler lays out are aligned, so that they can be
/// merged. In OpenCL C it knows that only of words at a fixed place in local memory.
pub fn infer_alignments(function: &mut Function, language: Language, context: &Context) {
    let cfg = Cfg::new(function);
    let known = match language {
        Language::Cuda => KnownBits::of(function, &cfg, context.target),
        // Constants need no analysis.
        Language::OpenCl => KnownBits::new(context.target),
    };
    for value in function.body(&cfg).collect::<Vec<_>>() {
        let node = &function[value];
        let Some(access) = node.access() else {
            continue;
        };
        let is_fixed_word = is_fixed_local(function, node) && access.bytes() >= 4;
        let widest = match access.space {
            _ if language != Language::Cuda && !is_fixed_word => continue,
            Space::Local | Space::Private => isa::Access::MAX_BYTES,
            Space::Constant => WIDEST_CONSTANT,
            _ => continue,
        };
        let [base, index] = [0, 1].map(|nth| known.ones(function, node.args[nth]));
        let indexed = index << access.scale.trailing_zeros();
        let ones = base | indexed | access.offset as u64 | u64::from(widest);
        function[value].align = node.align.max(1 << ones.trailing_zeros());
    }
}

/// Moves constant terms of addresses into the copies and tile accesses that use them.
pub fn fold_displacements(function: &mut Function) {
    for value in function.body(&Cfg::new(function)).collect::<Vec<_>>() {
        let mut node = function[value].clone();
        let offsets = match &mut node.op {
            Op::Isa(isa::Op::Async(AsyncOp::Copy(copy))) => &mut copy.offsets[..],
            Op::Isa(isa::Op::Matrix(MatrixOp::Load(tiles) | MatrixOp::Store(tiles))) => {
                std::slice::from_mut(&mut tiles.offset)
            }
            _ => continue,
        };
        for (address, offset) in node.args.iter_mut().zip(offsets) {
            while let Some((base, bits)) = function.as_immediate_op(*address, AluOp::Add)
                && (function[base].width == Width::B32 || i32::try_from(bits as i64).is_ok())
                && let Some(sum) = offset.checked_add(bits as i32)
            {
                (*address, *offset) = (base, sum);
            }
        }
        function[value] = node;
    }
}

/// In a kernel that uses the barrier of its cluster, makes each thread leave that as it exits.
pub fn leave_cluster(function: &mut Function) {
    let cfg = Cfg::new(function);
    let is_used = |value: Value| matches!(function[value].op, Op::Isa(isa::Op::Cluster(_)));
    if !function.body(&cfg).any(is_used) {
        return;
    }
    for &block in &cfg.order {
        if function[block].end.edges.is_empty() {
            let stop = function.stops_in(block).then(|| function[block].body.pop());
            function
                .append_to(block)
                .isa(isa::Op::Cluster(ClusterOp::Leave), ());
            function[block].body.extend(stop.flatten());
        }
    }
}
