//! The passes over SSA, one to a file, and their order.

mod assembler;
mod bypass;
mod conditions;
mod cost;
mod dead;
mod defer;
mod duplicate;
mod flow;
mod formats;
mod fuse;
mod hidden;
mod hoist;
mod indices;
mod induction;
mod inline;
mod known_bits;
mod layout;
mod masks;
mod memory;
mod merge;
mod narrow;
mod offsets;
mod pairs;
mod peel;
mod predicate;
mod promote;
mod read_only;
mod remainders;
mod rotate;
mod rows;
mod simplify;
mod sink;
mod spaces;
mod split;
mod tables;
mod unroll;
mod unswitch;

use warploom_isa::{Kernel, Language, Target};

pub use inline::inlined_size;

use self::simplify::Effort::{self, Early, Thorough, Usual};
use crate::Error;
use crate::ir::{Cfg, Edit, Function, KernelEntry, Op, Program};

/// Passes that make work for each other run at most this often, which keeps the time linear.
const MAX_ROUNDS: usize = 16;

/// A loop is copied for at most this many of its branches.
const MAX_UNSWITCHES: usize = 2;

pub struct Context<'a> {
    pub program: &'a Program,
    pub target: Target,
    pub goal: Goal,
}

/// What the code is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Run,
    /// It has [`hidden`] probes.
    Check,
    /// It has them too, and no operation leaves its line.
    Step,
}

/// Whether the kernel may have a mistake that optimisation would hide.
pub fn may_hide_mistakes(entry: &KernelEntry, context: &Context) -> Result<bool, Error> {
    let function = flatten(entry, context)?;
    Ok(hidden::has_suspects(&function, context.program))
}

/// Takes a function's own variables out of memory, once, before it is copied into its callers.
pub fn prepare(function: &mut Function, context: &Context) {
    promote::promote(function);
    split::split_variables(function, false);
    tidy(function, context, Early);
}

/// Brings a kernel to machine operations, and completes what `kernel` says of its memory.
pub fn optimise(
    entry: &KernelEntry,
    kernel: &mut Kernel,
    context: &Context,
) -> Result<Function, Error> {
    let mut function = flatten(entry, context)?;
    let f = &mut function;
    let may_move = context.goal != Goal::Step;
    if context.goal != Goal::Run {
        hidden::probe_uses(f);
    } else if !entry.plain {
        tables::share_tables(f, context.program);
    }
    if pairs::carry_pairs(f) {
        tidy(f, context, Early);
    }
    if !entry.plain {
        shape_branches(f, context);
    }
    tidy(f, context, Thorough);
    formats::resolve_formats(f, kernel, context)?;
    let origins = layout::lay_out(f, kernel, context)?;
    spaces::infer_spaces(f, kernel, &origins);
    offsets::fold_offsets(f, context);
    if !entry.plain {
        improve_loops(f, kernel, context);
        unroll_partly(f, context);
    }
    indices::fold_indices(f);
    rows::share_rows(f, context);
    tidy(f, context, Usual);
    if kernel.language == Language::Cuda {
        assembler::use_constants_in_place(f, context);
        assembler::fold_displacements(f);
    }
    narrow::narrow(f);
    masks::remove_masks(f);
    if may_move {
        hoist::hoist_invariants(f, kernel);
        tidy(f, context, Usual);
        memory::forward_loads(f, kernel);
    }
    if !entry.plain {
        predicate::predicate(f);
        bypass::bypass_wide_divisions(f);
    }
    tidy(f, context, Usual);
    assembler::infer_alignments(f, kernel.language, context);
    if kernel.language == Language::Cuda {
        assembler::leave_cluster(f);
    }
    if may_move {
        merge::merge_accesses(f, kernel);
    }
    read_only::mark_read_only(f, kernel);
    remove_clobbers(f);
    fuse::fuse(f);
    dead::remove_dead(f);
    if may_move {
        sink::sink_updates(f);
    }
    Ok(function)
}

/// Inlines the calls, unrolls short loops, and takes what variables it can out of memory.
fn flatten(entry: &KernelEntry, context: &Context) -> Result<Function, Error> {
    let mut function = inline::inline(context.program, entry)?;
    let f = &mut function;
    into_registers(f, context);
    if !entry.plain {
        conditions::thread_branches(f);
        tidy(f, context, Early);
        // An outer loop may follow its inner one, and a constant index frees an array.
        for _ in 0..MAX_ROUNDS {
            if !peel::peel_loops(f) {
                break;
            }
            into_registers(f, context);
        }
    }
    Ok(function)
}

/// Leaves as few branches as the source allows, and each loop's at its bottom.
fn shape_branches(function: &mut Function, context: &Context) {
    conditions::join_branches(function);
    predicate::form_selections(function);
    tidy(function, context, Early);
    if rotate::rotate_loops(function) {
        tidy(function, context, Early);
        conditions::join_branches(function);
    }
}

/// Takes out of loops what need not be repeated, and leaves each operation where it is needed.
fn improve_loops(function: &mut Function, kernel: &Kernel, context: &Context) {
    tidy(function, context, Thorough);
    memory::forward_loads(function, kernel);
    memory::join_loads(function);
    remainders::share_divisions(function);
    tidy(function, context, Usual);
    defer::defer(function);
    hoist::hoist_invariants(function, kernel);
    for _ in 0..MAX_UNSWITCHES {
        if !unswitch::unswitch_loops(function) {
            break;
        }
        tidy(function, context, Usual);
        hoist::hoist_invariants(function, kernel);
    }
    memory::carry_in_registers(function, kernel);
    promote::promote(function);
    for _ in 0..MAX_ROUNDS {
        if !unroll::remove_idle_loops(function) {
            break;
        }
        tidy(function, context, Usual);
    }
}

/// Adds block parameters for the values that new edges have let control pass by.
pub fn restore_dominance(function: &mut Function) {
    let cfg = Cfg::new(function);
    let blocks: Vec<_> = cfg.order.chunks(1).collect();
    duplicate::isolate(function, &cfg, &blocks);
    promote::promote(function);
    dead::remove_dead(function);
    debug_assert_eq!(function.verify(), Ok(()));
}

/// Promotes slots and private variables. One variable may hold the address of another.
fn into_registers(function: &mut Function, context: &Context) {
    for _ in 0..MAX_ROUNDS {
        tidy(function, context, Early);
        if !split::split_variables(function, context.goal != Goal::Run) {
            return;
        }
    }
    tidy(function, context, Early);
}

fn unroll_partly(function: &mut Function, context: &Context) {
    induction::walk_with_pointers(function);
    dead::remove_dead(function);
    // What one round leaves of a loop, the second may unroll by a smaller factor.
    for _ in 0..2 {
        if unroll::unroll_loops(function) {
            tidy(function, context, Usual);
            offsets::fold_offsets(function, context);
            tidy(function, context, Thorough);
        }
    }
}

fn remove_clobbers(function: &mut Function) {
    function.edit(&Cfg::new(function), |cursor, value| {
        match cursor.function[value].op {
            Op::Clobber => Edit::Remove,
            _ => Edit::Keep,
        }
    });
}

/// Cleans up after another pass.
fn tidy(function: &mut Function, context: &Context, mut effort: Effort) {
    promote::promote(function);
    debug_assert_eq!(function.verify(), Ok(()));
    for _ in 0..MAX_ROUNDS {
        let simplified = simplify::simplify(function, context, effort);
        dead::remove_dead(function);
        flow::straighten(function);
        if !simplified {
            break;
        }
        if effort == Thorough {
            effort = Usual;
        }
    }
    debug_assert_eq!(function.verify(), Ok(()));
}
