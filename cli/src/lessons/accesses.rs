//! Pictures of a run's worst access: lanes against banks, and lanes against sectors.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use console::style;
use warploom_runtime::traces::text::counted;

use super::run::Run;

const MOST_SECTORS: usize = 8;

pub fn banks(run: &Run) -> String {
    let Some(access) = run
        .results()
        .find_map(|result| result.worst_local_access.as_ref())
    else {
        return "  The kernel does not use local memory.\n".into();
    };
    let local = &run.gpu.local_memory;
    // The lanes that want each word of each bank.
    let mut banks = vec![BTreeMap::<u64, Vec<String>>::new(); local.banks as usize];
    for (lane, &address) in access.lanes.iter().zip(&access.addresses) {
        banks[run.gpu.bank_of(address) as usize]
            .entry(address / local.bank_width)
            .or_default()
            .push(lane.to_string());
    }
    let mut text = String::new();
    for (bank, words) in banks.iter().enumerate() {
        let turns = words
            .iter()
            .map(|(word, lanes)| format!("[word {word:<2} for lane {}]", lanes.join(",")));
        let turns = style(turns.collect::<Vec<_>>().join(" "));
        _ = writeln!(
            text,
            "  bank {bank}  {}",
            if words.len() > access.ideal as usize {
                turns.red()
            } else {
                turns.green()
            }
        );
    }
    text + &format!(
        "  A bank gives one word in each pass, so this access takes {}.\n",
        counted(access.cost.into(), "pass")
    )
}

pub fn sectors(run: &Run) -> String {
    let Some(access) = run
        .results()
        .find_map(|result| result.worst_global_access.as_ref())
    else {
        return "  The kernel does not use global memory.\n".into();
    };
    let (sector, size) = (run.gpu.l2.sector, u64::from(access.bytes));
    let lanes: BTreeMap<u64, usize> = access
        .addresses
        .iter()
        .copied()
        .zip(access.lanes.iter())
        .collect();
    let sectors: BTreeSet<u64> = lanes.keys().map(|address| address / sector).collect();
    let mut text = String::new();
    for number in sectors.iter().take(MOST_SECTORS) {
        let cells = (number * sector..(number + 1) * sector)
            .step_by(size as usize)
            .map(|address| match lanes.get(&address) {
                Some(lane) => style(format!("lane {lane}")).green().to_string(),
                None => style("unused").red().to_string(),
            });
        let position = number - sectors.first().unwrap_or(number);
        _ = writeln!(
            text,
            "  sector {position:<3}[ {} ]",
            cells.collect::<Vec<_>>().join(" | ")
        );
    }
    let moved = u64::from(access.cost) * sector;
    let used = lanes.len() as u64 * size;
    text + &format!(
        "  One warp's access moves {}: {moved} bytes, of which it uses {used}.\n",
        counted(access.cost.into(), "sector")
    )
}
