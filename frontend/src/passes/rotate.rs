//! Turns a loop that tests at its top into a test and a loop that tests at its bottom, which takes
//! one branch a trip instead of two.

use super::duplicate::{Duplicate, isolate, redirect};
use crate::ir::{Block, Function, Unroll};

/// The most nodes that are copied for one loop.
const LARGEST_HEADER: usize = 24;

/// Whether any loop changed.
pub fn rotate_loops(function: &mut Function) -> bool {
    let (cfg, _, loops) = function.canonical_loops();
    let shapes = loops.all.iter().filter_map(|found| {
        let exits = |block: Block| {
            function[block]
                .end
                .successors()
                .any(|to| !loops.contains(found, to))
        };
        let body = &function[found.header].body;
        let is_cheap =
            body.len() <= LARGEST_HEADER && body.iter().all(|&v| !function[v].is_convergent());
        let is_worthwhile = exits(found.header) && !exits(found.latches[0]) && is_cheap;
        Some((
            [found.header],
            found.preheader(function, &cfg)?,
            found.latches[0],
        ))
        .filter(|_| is_worthwhile)
    });
    let shapes: Vec<_> = shapes.collect();
    let headers: Vec<_> = shapes.iter().map(|(header, ..)| &header[..]).collect();
    isolate(function, &cfg, &headers);
    for &([header], preheader, latch) in &shapes {
        let test = Duplicate::new(function, &[header]).blocks[&header];
        redirect(function, preheader, header, test);
        function[header].end.unroll =
            std::mem::replace(&mut function[latch].end.unroll, Unroll::Automatic);
    }
    !shapes.is_empty()
}
