//! Why a description was refused.

/// A description could not be read, or describes a GPU that cannot exist.
///
/// A `place` is `file:line:column`, or the `--set` option at fault.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum DescriptionError {
    #[error("no GPU is named `{name}`, and there is no such file; the shipped GPUs are {shipped}")]
    NotFound { name: String, shipped: String },
    #[error("cannot read {file}: {cause}")]
    Unreadable { file: String, cause: std::io::Error },
    #[error("{place}: {problem}")]
    Malformed { place: String, problem: String },
    #[error("{place}: unknown key `{key}`{advice}")]
    UnknownKey {
        place: String,
        key: String,
        advice: String,
    },
    #[error("{place}: `{key}` cannot be `{value}`: expected {expected}")]
    BadValue {
        place: String,
        key: String,
        value: String,
        expected: String,
    },
    #[error("impossible design: {problem}\n  {}", settings.join("\n  "))]
    Impossible {
        problem: String,
        settings: Vec<String>,
    },
}

/// Figures that users look for, and the keys that they follow from.
const DERIVED: [(&str, &str); 5] = [
    (
        "dram.bandwidth",
        "`dram.channels`, `dram.channel_bits` and `dram.clock_mhz`",
    ),
    (
        "l2.bandwidth",
        "`l2.slices`, and `l2.read_width` or `l2.write_width`",
    ),
    ("l1.bandwidth", "`l1.width` and `clock_mhz`"),
    (
        "local_memory.bandwidth",
        "`local_memory.banks` and `local_memory.bank_width`",
    ),
    ("l2.latency", "`l1.latency` and `interconnect.latency`"),
];

/// Proposes the keys that `wrong` most resembles.
pub(super) fn advice<'a>(wrong: &str, keys: impl Iterator<Item = &'a str>) -> String {
    let leaf = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let wrong = wrong.to_lowercase();
    let named = DERIVED.iter().find(|(name, _)| wrong.starts_with(name));
    if let Some((name, factors)) = named.or(wrong.contains("bandwidth").then_some(&DERIVED[0])) {
        return format!("; {} follows from {factors}", name.replace(['.', '_'], " "));
    }
    let likeness = |key: &str| {
        let whole = strsim::normalized_damerau_levenshtein(&wrong, key);
        // The right name in the wrong table is a likelier slip than three wrong letters.
        let misplaced = leaf(key) == leaf(&wrong) || key.starts_with(&wrong);
        whole + if misplaced { 0.5 } else { 0.0 }
    };
    let mut keys: Vec<_> = keys.filter(|key| likeness(key) > 0.5).collect();
    keys.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    let Some(&best) = keys.first() else {
        return "; `warploom gpus NAME` lists the keys".to_owned();
    };
    // Several tables can have the name that was given.
    keys.retain(|&key| key == best || leaf(key) == leaf(best) && leaf(key) == leaf(&wrong));
    match keys.split_last() {
        Some((last, others @ [_, ..])) => {
            format!("; did you mean `{}` or `{last}`?", others.join("`, `"))
        }
        _ => format!("; did you mean `{best}`?"),
    }
}
