//! Turns functions that call each other round a cycle into one function with a stack.
//!
//! Its body is a loop. In each turn the threads that are deepest in their calls run up to their next
//! call or return, and the others wait, as they would on a GPU. Other calls are inlined as usual.
//!
//! A frame starts with the number of the place to return to. Then come the function's variables,
//! and the registers that it keeps across a call.

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use warploom_isa::{self as isa, Access, AluOp, Condition, Space, Trap, Type, WarpOp, Width};

use super::liveness::kept_across_calls;
use crate::build::{Builder, Environment};
use crate::ir::{
    Block, Cfg, Emit, FuncId, Function, Node, Object, Op, PrivateId, Program, Slot, Value,
};

/// The state of a thread whose outermost call has returned. The others are places to go on at.
const FINISHED: u64 = 0;
const RETURN_ADDRESS: Type = Type::U64;
const FRAME_ALIGNMENT: u64 = 16;

pub fn remove(program: &mut Program, environment: Environment, stack_bytes: u32) {
    let reached: FxHashMap<_, _> = program
        .functions
        .keys()
        .map(|id| (id, reached_from(program, id)))
        .collect();
    let is_recursive = |id: &FuncId| reached[id].contains(id);
    let merged = program.functions.keys().filter(is_recursive).map(|id| {
        let others = reached[&id]
            .iter()
            .filter(|&other| *other != id && reached[other].contains(&id));
        let members = std::iter::once(&id).chain(others);
        let members = members.filter_map(|&id| Some((id, program.functions[id].as_ref()?)));
        (
            id,
            Merger::merge(members.collect(), environment, stack_bytes),
        )
    });
    for (id, function) in merged.collect::<Vec<_>>() {
        program.functions[id] = Some(function);
    }
}

/// The functions that one calls, directly or not.
fn reached_from(program: &Program, root: FuncId) -> BTreeSet<FuncId> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![root]);
    while let Some(id) = pending.pop() {
        let calls = program.functions[id].iter().flat_map(Function::calls);
        pending.extend(
            calls
                .map(|(callee, _)| callee)
                .filter(|&callee| reached.insert(callee)),
        );
    }
    reached
}

/// A function of the cycle.
struct Member<'a> {
    function: &'a Function,
    first_slot: usize,
    /// The state in which it starts.
    state: u64,
    blocks: SecondaryMap<Block, Block>,
    /// Where each variable is in the frame.
    variables: SecondaryMap<PrivateId, u64>,
    /// For each call within the cycle, the slots to keep and where.
    kept: FxHashMap<Value, Vec<(Slot, u64)>>,
    frame_bytes: u64,
}

impl<'a> Member<'a> {
    fn new(
        function: &'a Function,
        is_member: impl Fn(FuncId) -> bool,
        state: u64,
        into: &mut Function,
    ) -> Self {
        let mut end = RETURN_ADDRESS.bytes().into();
        let place = |end: &mut u64, bytes: u64, align: u64| {
            let start = end.next_multiple_of(align.min(FRAME_ALIGNMENT));
            *end = (start + bytes).min(u32::MAX.into());
            start
        };
        let mut variables = SecondaryMap::new();
        for (id, storage) in &function.privates {
            variables[id] = place(&mut end, storage.bytes, storage.align.into());
        }
        let mut frame_bytes = end;
        let kept = kept_across_calls(function, is_member)
            .into_iter()
            .map(|(call, slots)| {
                let mut end = end;
                let places = slots.into_iter().map(|slot| {
                    let bytes = stored_type(function.slots[slot]).bytes().into();
                    (slot, place(&mut end, bytes, bytes))
                });
                let places = places.collect();
                frame_bytes = frame_bytes.max(end);
                (call, places)
            });
        let kept = kept.collect();
        let first_slot = into.slots.len();
        into.slots.extend(function.slots.values().copied());
        let mut blocks = SecondaryMap::new();
        function
            .blocks
            .keys()
            .for_each(|block| blocks[block] = into.new_block());
        let frame_bytes = frame_bytes.next_multiple_of(FRAME_ALIGNMENT);
        Self {
            function,
            first_slot,
            state,
            blocks,
            variables,
            kept,
            frame_bytes,
        }
    }

    fn slot(&self, slot: Slot) -> Slot {
        Slot::new(self.first_slot + slot.index())
    }
}

fn stored_type(width: Width) -> Type {
    if width == Width::B64 {
        Type::U64
    } else {
        Type::U32
    }
}

struct Merger<'m, 'a> {
    b: Builder,
    members: &'m FxHashMap<FuncId, Member<'a>>,
    stack: Value,
    stack_bytes: u64,
    /// Where the thread's frame starts in the stack.
    top: Slot,
    state: Slot,
    /// Each state, with the block where it goes on.
    places: Vec<(u64, Block)>,
    /// Where a turn ends.
    latch: Block,
}

impl<'a> Merger<'_, 'a> {
    /// A function that does what the first of these does.
    fn merge(
        functions: Vec<(FuncId, &'a Function)>,
        environment: Environment,
        stack_bytes: u32,
    ) -> Function {
        let (first, outermost) = functions[0];
        let mut b = Builder::new(&outermost.name, environment);
        let is_member = |id| functions.iter().any(|&(own, _)| own == id);
        let members = (1..).zip(&functions);
        let members = members.map(|(state, &(id, function))| {
            (id, Member::new(function, is_member, state, &mut b.function))
        });
        let members: FxHashMap<_, _> = members.collect();
        // The first member's slots have kept their numbers.
        (b.function.parameters, b.function.results) =
            (outermost.parameters.clone(), outermost.results.clone());

        // A GPU's driver, too, adds what the compiler knows to be needed.
        let largest = members.values().map(|member| member.frame_bytes).max();
        let stack_bytes = u64::from(stack_bytes) + largest.unwrap_or(0);
        let [zero, start] = [0, members[&first].state].map(|bits| b.constant(Width::B32, bits));
        let starts = functions
            .iter()
            .map(|(id, function)| (members[id].state, members[id].blocks[function.entry()]));
        let mut merger = Merger {
            stack: b.private("the stack", stack_bytes, FRAME_ALIGNMENT as u32),
            stack_bytes,
            top: b.variable(zero),
            state: b.variable(start),
            places: starts.collect(),
            latch: b.function.new_block(),
            members: &members,
            b,
        };
        let finished = merger.b.constant(RETURN_ADDRESS.width(), FINISHED);
        merger.store(0, finished);
        let header = merger.b.function.new_block();
        merger.b.jump(header);
        functions
            .iter()
            .for_each(|(id, _)| merger.copy(&members[id]));
        merger.dispatch(header)
    }

    fn dispatch(mut self, header: Block) -> Function {
        let b = &mut self.b;
        let [chosen, exit] = [(); 2].map(|()| b.function.new_block());
        (b.block, b.location) = (header, None);
        let top = b.get(self.top);
        let deepest = b.isa(
            isa::Op::Warp(WarpOp::Reduce(AluOp::Max, Type::U32)),
            (top, u64::MAX),
        );
        let has_turn = b.test(Condition::Ge, top, deepest);
        b.branch(has_turn, chosen, self.latch);

        b.block = chosen;
        let state = b.get(self.state);
        let (_, last) = self.places.pop().unwrap_or((FINISHED, self.latch));
        b.switch(state, self.places, last);

        b.block = self.latch;
        let state = b.get(self.state);
        let goes_on = b.test(Condition::Ne, state, FINISHED);
        b.branch(goes_on, header, exit);
        self.b.function
    }

    /// The address of some bytes of the frame.
    fn in_frame(&mut self, offset: u64) -> Value {
        let top = self.b.get(self.top);
        let top = self.b.resize(top, Width::B64, false);
        let frame = self.b.offset(self.stack, top);
        self.b.offset(frame, offset)
    }

    fn store(&mut self, offset: u64, value: Value) {
        let ty = stored_type(self.b.width(value));
        let (address, value) = (
            self.in_frame(offset),
            self.b.resize(value, ty.width(), false),
        );
        self.b.isa(
            isa::Op::Store(Access::new(Space::Private, ty)),
            (address, 0, value),
        );
    }

    fn load(&mut self, offset: u64, width: Width) -> Value {
        // A register that is kept need not have been set.
        let access = Access {
            purpose: isa::Purpose::Copy,
            ..Access::new(Space::Private, stored_type(width))
        };
        let address = self.in_frame(offset);
        let value = self.b.isa(isa::Op::Load(access), (address, 0));
        self.b.resize(value, width, false)
    }

    fn move_top(&mut self, op: AluOp, bytes: u64) -> Value {
        let top = self.b.get(self.top);
        let moved = self.b.binary(op, top, bytes);
        self.b.set(self.top, moved);
        moved
    }

    fn end_turn(&mut self, state: Value) {
        self.b.set(self.state, state);
        self.b.jump(self.latch);
    }

    /// It relies on the reader to leave no value but slots alive across a call.
    fn copy(&mut self, member: &Member) {
        let function = member.function;
        let mut values = SecondaryMap::<Value, Value>::new();
        for source in Cfg::new(function).order {
            self.b.block = member.blocks[source];
            for &value in &function[source].body {
                let mut node = function[value].clone();
                self.b.location = node.location;
                node.uses_mut()
                    .for_each(|arg| *arg = self.value(member, &values, *arg));
                if let Op::Get(slot) | Op::Set(slot) | Op::Call { results: slot, .. } = &mut node.op
                {
                    *slot = member.slot(*slot);
                }
                match member.kept.get(&value) {
                    Some(kept) => self.call(member, kept, &node),
                    None => values[value] = self.b.emit(node),
                }
            }
            let mut end = function[source].end.clone();
            if end.edges.is_empty() && !function.stops_in(source) {
                let back = self.load(0, RETURN_ADDRESS.width());
                let state = self.b.resize(back, Width::B32, false);
                self.end_turn(state);
                continue;
            }
            end.uses_mut()
                .for_each(|arg| *arg = self.value(member, &values, *arg));
            end.edges
                .iter_mut()
                .for_each(|edge| edge.to = member.blocks[edge.to]);
            self.b.function[self.b.block].end = end;
        }
    }

    fn value(
        &mut self,
        member: &Member,
        values: &SecondaryMap<Value, Value>,
        value: Value,
    ) -> Value {
        let node = &member.function[value];
        match node.op {
            Op::Address(Object::Private(id)) => self.in_frame(member.variables[id]),
            op if node.is_leaf() => self.b.function.leaf(op, node.width),
            _ => values[value],
        }
    }

    fn call(&mut self, caller: &Member, kept: &[(Slot, u64)], call: &Node) {
        let Op::Call {
            callee, results, ..
        } = call.op
        else {
            return;
        };
        let callee = &self.members[&callee];
        for &(slot, offset) in kept {
            let value = self.b.get(caller.slot(slot));
            self.store(offset, value);
        }
        let top = self.move_top(AluOp::Add, caller.frame_bytes);
        let overflows = self
            .b
            .test(Condition::Gt, top, self.stack_bytes - callee.frame_bytes);
        self.b.trap_if(overflows, Trap::StackOverflow);

        let (state, after) = (self.places.len() as u64 + 1, self.b.function.new_block());
        self.places.push((state, after));
        let back = self.b.constant(RETURN_ADDRESS.width(), state);
        let start = self.b.constant(Width::B32, callee.state);
        self.store(0, back);
        for (&slot, &arg) in callee.function.parameters.iter().zip(&call.args) {
            self.b.set(callee.slot(slot), arg);
        }
        self.end_turn(start);

        self.b.block = after;
        self.move_top(AluOp::Sub, caller.frame_bytes);
        for (index, &slot) in (results.index()..).zip(&callee.function.results) {
            let result = self.b.get(callee.slot(slot));
            self.b.set(Slot::new(index), result);
        }
        for &(slot, offset) in kept {
            let value = self.load(offset, caller.function.slots[slot]);
            self.b.set(caller.slot(slot), value);
        }
    }
}
