//! The designs of a sweep.

use std::collections::BTreeSet;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use twox_hash::XxHash3_128;
use warploom_runtime::Description;

const MOST_DESIGNS: usize = 100_000;

/// What `--sensitivity` halves and doubles.
const RESOURCES: [&str; 15] = [
    "compute_units",
    "compute_unit.sub_cores",
    "compute_unit.warps",
    "compute_unit.registers",
    "units.fp32.lanes",
    "units.integer.lanes",
    "units.fp64.lanes",
    "units.special.lanes",
    "local_memory.size",
    "local_memory.banks",
    "l1.size",
    "interconnect.receive_width",
    "l2.size",
    "l2.slices",
    "dram.channels",
];

/// A key and its values.
#[derive(Clone)]
pub struct Axis {
    pub key: String,
    pub values: Vec<String>,
}

impl FromStr for Axis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, values) = text.split_once('=').unwrap_or_default();
        let values: Vec<String> = values
            .split(',')
            .map(str::trim)
            .filter(|value| !value.is_empty())
            .map(Into::into)
            .collect();
        match values.is_empty() {
            true => Err("expected a key and its values, such as local_memory.banks=8,16,32"),
            false => Ok(Self {
                key: key.trim().into(),
                values,
            }),
        }
    }
}

pub struct Grid {
    pub axes: Vec<Axis>,
    /// Each design's value on each axis.
    pub designs: Vec<Vec<String>>,
    /// Whether the designs are each axis halved and then doubled, in turn.
    pub is_sensitivity: bool,
}

impl Grid {
    /// Every combination, the last axis fastest; or a number of them drawn with a seed.
    pub fn new(base: &Description, axes: Vec<Axis>, sample: Option<(usize, u64)>) -> Result<Self> {
        let known = base.settings();
        let mut varied = BTreeSet::new();
        for Axis { key, values } in &axes {
            ensure!(varied.insert(key), "--vary names `{key}` twice");
            if !known.iter().any(|setting| setting.key == *key) {
                // The description's own refusal suggests a key.
                let refusal = base.clone().with(&[format!("{key}={}", values[0])]).err();
                bail!(refusal.map_or(format!("`{key}` is no key"), |error| {
                    error.to_string().replace("--set", "--vary")
                }));
            }
        }
        let all = axes.iter().fold(1u128, |all, axis| {
            all.saturating_mul(axis.values.len() as u128)
        });
        let wanted = sample.map_or(all, |(designs, _)| all.min(designs as u128));
        ensure!(
            wanted <= MOST_DESIGNS as u128,
            "a sweep has at most {MOST_DESIGNS} designs, and this has {wanted}; --sample draws \
             fewer"
        );

        let mut numbers = BTreeSet::new();
        for draw in 0u64.. {
            if numbers.len() as u128 == wanted {
                break;
            }
            let random = |seed| XxHash3_128::oneshot_with_seed(seed, &draw.to_le_bytes()) % all;
            numbers.insert(sample.map_or(draw.into(), |(_, seed)| random(seed)));
        }
        let design = |mut number: u128| {
            let mut values = Vec::new();
            for axis in axes.iter().rev() {
                values.insert(
                    0,
                    axis.values[(number % axis.values.len() as u128) as usize].clone(),
                );
                number /= axis.values.len() as u128;
            }
            values
        };
        Ok(Self {
            designs: numbers.into_iter().map(design).collect(),
            axes,
            is_sensitivity: false,
        })
    }

    pub fn sensitivity(base: &Description) -> Self {
        let settings = base.settings();
        let axis = |key: &str| {
            let number = settings.iter().find(|setting| setting.key == key)?.number?;
            let values =
                [(number / 2.0).ceil(), number, 2.0 * number].map(|value| value.to_string());
            Some(Axis {
                key: key.into(),
                values: values.into(),
            })
        };
        let axes: Vec<_> = RESOURCES.into_iter().filter_map(axis).collect();
        let design = |changed: usize, choice: usize| {
            let value = |(position, axis): (usize, &Axis)| {
                axis.values[if position == changed { choice } else { 1 }].clone()
            };
            axes.iter().enumerate().map(value).collect()
        };
        Self {
            designs: (0..axes.len())
                .flat_map(|axis| [design(axis, 0), design(axis, 2)])
                .collect(),
            axes,
            is_sensitivity: true,
        }
    }

    /// A design as `KEY=VALUE` overrides.
    pub fn overrides(&self, design: &[String]) -> Vec<String> {
        self.axes
            .iter()
            .zip(design)
            .map(|(axis, value)| format!("{}={value}", axis.key))
            .collect()
    }
}
