//! The user's formula for what a design costs.

use anyhow::{Result, anyhow};
use warploom_runtime::Description;

pub struct Cost {
    pub formula: String,
}

impl Cost {
    /// Checks the formula on the base design.
    pub fn new(formula: String, base: &Description) -> Result<Self> {
        let cost = Self { formula };
        cost.of(base)?;
        Ok(cost)
    }

    pub fn of(&self, design: &Description) -> Result<f64> {
        // The evaluator's names cannot have dots in them.
        let undotted = |text: &str| {
            let next = text.chars().skip(1).chain([' ']);
            let parts =
                text.chars()
                    .zip(next)
                    .map(|(c, next)| match c == '.' && next.is_alphabetic() {
                        true => "__".into(),
                        false => c.to_string(),
                    });
            parts.collect::<String>()
        };
        let settings = design.settings();
        let mut key = |name: &str, _: Vec<f64>| {
            settings
                .iter()
                .find(|setting| undotted(&setting.key) == name)?
                .number
        };
        fasteval::ez_eval(&undotted(&self.formula), &mut key).map_err(|error| match error {
            fasteval::Error::Undefined(name) => anyhow!(
                "--cost: `{}` is not a key with a number",
                name.replace("__", ".")
            ),
            _ => anyhow!(
                "--cost: `{}` is not a formula of numbers, keys, + - * / ^ and brackets",
                self.formula
            ),
        })
    }
}
