//! A kernel's source and instructions, for the report.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use warploom_isa::{Kernel, Listing, Module};

/// The lines that are shown before and after each one that has instructions.
const CONTEXT: u32 = 3;

const LONGEST_LINE: usize = 400;

pub(super) fn describe(key: &str, module: &Module, kernel: &Kernel) -> Value {
    let mut shown = BTreeMap::<_, BTreeSet<u32>>::new();
    for at in kernel.insts.values().filter_map(|inst| inst.location) {
        shown
            .entry(at.file)
            .or_default()
            .extend(at.line.saturating_sub(CONTEXT)..=at.line.saturating_add(CONTEXT));
    }
    let files = shown.into_iter().map(|(file, numbers)| {
        let file = &module.files[file];
        let lines = (1..)
            .zip(file.text.lines())
            .filter(|(number, _)| numbers.contains(number));
        let lines = lines
            .map(|(number, text)| (number, text.chars().take(LONGEST_LINE).collect::<String>()));
        (&file.name, lines.collect::<Vec<_>>())
    });
    let listing = Listing::new(kernel);
    let instructions = kernel.insts.iter().map(|(id, inst)| {
        let file = inst.location.map(|at| &module.files[at.file].name);
        json!([listing.inst(id), file, inst.location.map(|at| at.line)])
    });
    json!({
        "key": key,
        "files": files.collect::<Vec<_>>(),
        "instructions": instructions.collect::<Vec<_>>(),
    })
}
