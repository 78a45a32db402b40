//! Reads an Itanium-mangled name as far as its first parameter. LLVM's types say all the rest.

pub struct Demangled<'a> {
    pub name: &'a str,
    /// Whether the first parameter is, or points to, signed integers.
    pub signed: bool,
    /// The size of the scalar or vector that it is or points to.
    pub bytes: u64,
}

pub fn demangle(symbol: &str) -> Demangled<'_> {
    let split = symbol.strip_prefix("_Z").and_then(identifier);
    let (name, mut rest) = split.unwrap_or((symbol, ""));
    while let Some(after) = rest
        .strip_prefix(['P', 'K', 'V', 'r'])
        .or_else(|| Some(identifier(rest.strip_prefix('U')?)?.1))
    {
        rest = after;
    }
    let vector = rest.strip_prefix("Dv").and_then(number);
    let (count, rest) = vector.map_or((1, rest), |(n, rest)| (n, rest.trim_start_matches('_')));
    let bytes = match rest.chars().next() {
        Some('a' | 'c' | 'h') => 1,
        Some('s' | 't' | 'D') => 2,
        Some('i' | 'j' | 'f') => 4,
        _ => 8,
    };
    Demangled {
        name,
        signed: rest.starts_with(['a', 'c', 's', 'i', 'l', 'x']),
        bytes: bytes * u64::from(count).next_power_of_two(),
    }
}

fn number(text: &str) -> Option<(u16, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse().ok()?, &text[digits..]))
}

fn identifier(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = number(text)?;
    rest.split_at_checked(length.into())
}
