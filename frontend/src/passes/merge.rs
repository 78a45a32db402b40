//! Merges adjacent loads, and adjacent stores, into aligned accesses of up to 128 bits.
//!
//! The alignment is what the source's types promise, or what [`super::assembler`] has inferred.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_isa::{self as isa, Access, Kernel, Language, Origin, Space};

use crate::alias::may_overlap;
use crate::ir::{Block, Cfg, Function, Node, Op, Value};

/// How many different addresses are followed at a time.
const OPEN_GROUPS: usize = 64;

/// Accesses that differ only in their offset, with nothing between them that they may not pass.
struct Group {
    first: Value,
    /// Each by its offset, with its position in the block.
    members: BTreeMap<i32, (usize, Value)>,
}

/// What becomes of a block's accesses.
#[derive(Default)]
struct Plan {
    /// The nodes that go before a node.
    inserted: FxHashMap<Value, Vec<Value>>,
    removed: FxHashSet<Value>,
}

pub fn merge_accesses(function: &mut Function, kernel: &Kernel) {
    let cfg = Cfg::new(function);

    for &block in &cfg.order {
        let mut plan = Plan::default();
        for group in groups(function, kernel, block) {
            for run in runs(function, &group) {
                merge(function, &run, &mut plan);
            }
        }
        for value in std::mem::take(&mut function[block].body) {
            function[block]
                .body
                .extend(plan.inserted.remove(&value).unwrap_or_default());
            if !plan.removed.contains(&value) {
                function[block].body.push(value);
            }
        }
    }
}

/// The access of a load or store that may move, and whether it is a store.
fn plain(node: &Node) -> Option<(Access, bool)> {
    match node.op {
        Op::Isa(isa::Op::Load(access)) if !access.volatile => Some((access, false)),
        Op::Isa(isa::Op::Store(access)) if !access.volatile => Some((access, true)),
        _ => None,
    }
}

/// Whether an access is at a fixed place in local memory.
pub(super) fn is_fixed_local(function: &Function, node: &Node) -> bool {
    let is_constant = |&arg: &Value| function.as_constant(arg).is_some();
    node.access().is_some_and(|it| it.space == Space::Local)
        && node.args[..2].iter().all(is_constant)
}

/// Whether an access at a fixed place lies within its variable.
fn is_within(function: &Function, kernel: &Kernel, node: &Node) -> Option<bool> {
    let access = node.access()?;
    let Origin::Variable(variable) = access.origin? else {
        return None;
    };
    let variable = &kernel.variables[variable];
    let [base, index] = [0, 1].map(|nth| function.as_constant(node.args[nth]));
    let start = (base?.wrapping_add(index?.wrapping_mul(access.scale.into())) as u32)
        .wrapping_add_signed(access.offset)
        .wrapping_sub(variable.offset);
    Some(start.checked_add(access.bytes())? <= variable.bytes)
}

fn groups(function: &Function, kernel: &Kernel, block: Block) -> Vec<Group> {
    let key = |node: &Node| {
        let (access, stores) = plain(node)?;
        let shape = (
            access.space,
            access.element.bytes(),
            access.scale,
            access.signed_index,
            access.origin,
            access.purpose,
        );
        // A fault in one of several scalars must be reported on its own line, and spoil no other.
        let is_fixed = kernel.language == Language::OpenCl && is_fixed_local(function, node);
        let blame = is_fixed.then(|| (node.location, is_within(function, kernel, node)));
        Some((shape, stores, node.args[0], node.args[1], node.guard, blame))
    };
    let mut open = Vec::<Group>::new();
    let mut closed = Vec::new();
    for (position, &value) in function[block].body.iter().enumerate() {
        let node = &function[value];
        let Some((access, stores)) = plain(node) else {
            if node.has_effect() || matches!(node.op, Op::Isa(isa::Op::Matrix(_))) {
                closed.append(&mut open);
            }
            continue;
        };
        closed.extend(open.extract_if(.., |group| {
            let first = &function[group.first];
            match key(first) == key(node) {
                true => {
                    let reach = access.bytes() as i32 - 1;
                    let near =
                        access.offset.saturating_sub(reach)..=access.offset.saturating_add(reach);
                    stores && group.members.range(near).next().is_some()
                }
                false => plain(first).is_some_and(|(other, other_stores)| {
                    (stores || other_stores) && may_overlap(kernel, &access, &other, false)
                }),
            }
        }));
        let known = open
            .iter()
            .position(|group| key(&function[group.first]) == key(node));
        let at = known.unwrap_or_else(|| {
            if open.len() == OPEN_GROUPS {
                closed.push(open.remove(0));
            }
            open.push(Group {
                first: value,
                members: BTreeMap::new(),
            });
            open.len() - 1
        });
        open[at]
            .members
            .entry(access.offset)
            .or_insert((position, value));
    }
    closed.append(&mut open);
    closed
}

/// The sets of two or more members that one aligned access can do.
fn runs(function: &Function, group: &Group) -> Vec<Vec<(usize, Value)>> {
    let first = &function[group.first];
    let Some((access, stores)) = plain(first) else {
        return Vec::new();
    };
    // An offset at which the address is a multiple of `align`.
    let aligned = group
        .members
        .iter()
        .map(|(&offset, &(_, value))| (u32::from(function[value].align), offset));
    let (align, anchor) = aligned.max().unwrap_or((1, 0));

    let size = access.element.bytes();
    let mut runs = Vec::new();
    let mut next = i64::MIN;
    for &start in group.members.keys() {
        if i64::from(start) < next {
            continue;
        }
        let room = 1 << (start.wrapping_sub(anchor) as u32 | align).trailing_zeros();
        let offsets = (0..(room / size).min(4)).map(|n| start.wrapping_add((n * size) as i32));
        let mut run: Vec<_> = offsets
            .map_while(|offset| group.members.get(&offset).copied())
            .collect();
        if run.len() == 3 && stores {
            run.pop();
        }
        next = i64::from(start) + i64::from(size) * run.len() as i64;
        if run.len() > 1 {
            runs.push(run);
        }
    }
    runs
}

/// A merged load takes the place of the earliest, and a merged store that of the latest.
fn merge(function: &mut Function, run: &[(usize, Value)], plan: &mut Plan) {
    let mut whole = function[run[0].1].clone();
    whole
        .access_mut()
        .into_iter()
        .for_each(|access| access.count = run.len() as u8);
    let stores = whole.args.len() > 2;
    if stores {
        whole
            .args
            .extend(run[1..].iter().map(|&(_, value)| function[value].args[2]));
    }
    let place = if stores {
        run.iter().max()
    } else {
        run.iter().min()
    };
    let (width, location) = (whole.width, whole.location);
    let whole = function.nodes.push(whole);
    let mut nodes = vec![whole];
    for (index, &(_, value)) in (0..).zip(run) {
        plan.removed.insert(value);
        if !stores {
            function[value] = Node {
                location,
                ..Node::new(Op::Part(index), width, &[whole])
            };
            nodes.push(value);
        }
    }
    plan.inserted
        .extend(place.map(|&(_, value)| (value, nodes)));
}
