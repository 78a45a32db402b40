//! What a sweep prints: its best designs, or its resources by what more of each would give.

use std::fmt::Write;
use std::path::Path;

use serde::Serialize;
use warploom_runtime::traces::text::counted;

use super::Table;

const MOST_ROWS: usize = 10;

#[derive(Serialize)]
pub struct Sensitivity<'a> {
    key: &'a str,
    halved: Option<f64>,
    doubled: Option<f64>,
}

fn times(speed_up: Option<f64>) -> String {
    speed_up.map_or("none".into(), |speed_up| format!("{speed_up:.2}×"))
}

impl Table<'_> {
    /// The resources, by their gain when doubled and then by their loss when halved.
    pub(super) fn sensitivities(&self) -> Vec<Sensitivity<'_>> {
        let pairs = self
            .grid
            .axes
            .iter()
            .zip(self.designs.chunks(2))
            .filter(|_| self.grid.is_sensitivity);
        let mut all: Vec<_> = pairs
            .map(|(axis, pair)| Sensitivity {
                key: &axis.key,
                // There is no half of one.
                halved: pair[0].mean.filter(|_| axis.values[0] != axis.values[1]),
                doubled: pair[1].mean,
            })
            .collect();
        let percent = |speed_up: Option<f64>| (100.0 * speed_up.unwrap_or(1.0)).round() as i64;
        all.sort_by_key(|resource| (-percent(resource.doubled), percent(resource.halved)));
        all
    }

    pub fn summary(&self, csv: &Path) -> String {
        let mut text = String::new();
        if self.grid.is_sensitivity {
            _ = writeln!(text, "{:>8} {:>8}  resource", "doubled", "halved");
            for Sensitivity {
                key,
                halved,
                doubled,
            } in self.sensitivities()
            {
                _ = writeln!(text, "{:>8} {:>8}  {key}", times(doubled), times(halved));
            }
        } else {
            let mut designs: Vec<_> = self.designs.iter().collect();
            designs.sort_by(|a, b| b.mean.unwrap_or(0.0).total_cmp(&a.mean.unwrap_or(0.0)));
            _ = writeln!(text, "speed-up  design");
            for design in designs.into_iter().take(MOST_ROWS) {
                _ = writeln!(
                    text,
                    "{:>8}  {}",
                    times(design.mean),
                    self.grid.overrides(design.values).join(" ")
                );
            }
        }
        let failed = self
            .designs
            .iter()
            .filter(|design| design.error().is_some())
            .count();
        let failed = if failed > 0 {
            format!(", with the reasons of the {failed} that failed")
        } else {
            String::new()
        };
        text + &format!(
            "{} has {}{failed}.\n",
            csv.display(),
            counted(self.designs.len() as u64, "design")
        )
    }
}
