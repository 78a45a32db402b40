//! Divides in 32 bits where the operands of a 64-bit division turn out to fit, as they nearly
//! always do when they are sizes and indices. The full division takes five times as long.

use warploom_isa::{AluOp, Condition, Type, Width};

use crate::ir::{Block, Cfg, Cursor, Edge, Emit, Function, Node, Op, Value};

pub fn bypass_wide_divisions(function: &mut Function) {
    for mut block in Cfg::new(function).order {
        for value in std::mem::take(&mut function[block].body) {
            match function[value].divides() && function[value].width == Width::B64 {
                true => block = bypass(function, block, value),
                false => function[block].body.push(value),
            }
        }
    }
}

/// Ends `block` with a choice of divisions, and returns the block whose parameter `value` now is.
fn bypass(function: &mut Function, block: Block, value: Value) -> Block {
    let [short, long, join] = [(); 3].map(|()| function.new_block());
    let division = std::mem::replace(&mut function[value], Node::new(Op::Param, Width::B64, &[]));
    let a = division.args[0];
    let b = division.args[1];
    let location = division.location;
    function[join].params.push(value);
    function[join].end = function[block].end.clone();

    let mut c = Cursor {
        function,
        block,
        location,
    };
    let [high_a, high_b] = [a, b].map(|operand| c.alu(AluOp::High, Type::U64, operand));
    let high = c.binary(AluOp::Or, high_a, high_b);
    let fits = c.test(Condition::Eq, high, 0);
    c.block = long;
    let whole = c.emit(division);
    c.block = short;
    let op = c.function.as_alu(whole).map_or(AluOp::Div, |(op, ..)| op);
    let halves = (c.low_half(a), c.low_half(b));
    let narrow = c.alu(op, Type::U32, halves);
    let narrow = c.resize(narrow, Width::B64, false);

    function[block].end = Default::default();
    function[block].end.branch(fits, short, long);
    for (arm, result) in [(short, narrow), (long, whole)] {
        function[arm].end.jump(Edge {
            to: join,
            args: vec![result],
        });
    }
    for own in [block, short, long] {
        function[own].end.location = location;
    }
    join
}
