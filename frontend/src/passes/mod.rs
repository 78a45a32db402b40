//! The passes over SSA, one to a file, and their order.

mod addresses;
mod dead;
mod flow;
mod formats;
mod fuse;
mod hoist;
mod inline;
mod known_bits;
mod layout;
mod merge;
mod narrow;
mod predicate;
mod promote;
mod simplify;
mod spaces;
mod split;

use warploom_isa::{Kernel, Target};

pub use inline::inlined_size;

use crate::Error;
use crate::ir::{Function, KernelEntry, Program};

/// Passes that make work for each other run at most this often, which keeps the time linear.
const MAX_ROUNDS: usize = 16;

pub struct Context<'a> {
    pub program: &'a Program,
    pub target: Target,
}

/// Brings a kernel to machine operations, and completes what `kernel` says of its memory.
pub fn optimise(
    entry: &KernelEntry,
    kernel: &mut Kernel,
    context: &Context,
) -> Result<Function, Error> {
    let mut function = inline::inline(context.program, entry)?;
    let f = &mut function;
    into_registers(f, context);

    formats::resolve_formats(f, kernel, context)?;
    let origins = layout::lay_out(f, kernel, context)?;
    spaces::infer_spaces(f, kernel, &origins);
    addresses::fold_addresses(f, context);
    tidy(f, context);
    narrow::narrow(f);
    hoist::hoist_invariants(f);
    tidy(f, context);
    predicate::predicate(f);
    tidy(f, context);
    merge::merge_accesses(f, kernel, context);
    fuse::fuse(f);
    dead::remove_dead(f);
    Ok(function)
}

/// Promotes slots and private variables. One variable may hold the address of another.
fn into_registers(function: &mut Function, context: &Context) {
    for _ in 0..MAX_ROUNDS {
        tidy(function, context);
        if !split::split_variables(function) {
            return;
        }
    }
    tidy(function, context);
}

/// Cleans up after another pass.
fn tidy(function: &mut Function, context: &Context) {
    promote::promote(function);
    debug_assert_eq!(function.verify(), Ok(()));
    for _ in 0..MAX_ROUNDS {
        let simplified = simplify::simplify(function, context);
        dead::remove_dead(function);
        flow::straighten(function);
        if !simplified {
            break;
        }
    }
    debug_assert_eq!(function.verify(), Ok(()));
}
