//! OpenCL C's `printf`: C's conversions, with vectors.
#![allow(unsafe_code)]

use std::ffi::CString;

use Misprint::{TooLong, Unsuited};

/// The most bytes that one conversion may print.
pub(crate) const LONGEST_FIELD: usize = 1 << 16;

/// Why printing stopped before the end of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Misprint {
    /// The format is wrong, or wants more arguments.
    Unsuited,
    /// A conversion exceeds [`LONGEST_FIELD`].
    TooLong,
}

/// One `%…` of a format.
struct Field {
    /// Flags, width and precision.
    layout: String,
    elements: usize,
    integer_bits: u32,
    conversion: char,
}

/// Appends the text for a format.
/// `argument` gives the next one, which takes this many bytes where they are stored.
pub(crate) fn print(
    out: &mut Vec<u8>,
    mut format: &[u8],
    argument: &mut dyn FnMut(usize) -> Option<u64>,
    string_at: &dyn Fn(u64) -> Vec<u8>,
) -> Result<(), Misprint> {
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        out.extend(&format[..start]);
        let after = format[start + 1..].utf8_chunks().next();
        let after = after.ok_or(Unsuited)?.valid();
        let (mut field, rest) = Field::parse(after).ok_or(Unsuited)?;
        format = &format[start + 1 + after.len() - rest.len()..];
        if field.conversion == '%' {
            out.push(b'%');
            continue;
        }
        field.fill_layout(argument).ok_or(Unsuited)?;
        let is_word = "cdiouxX".contains(field.conversion) && field.integer_bits <= 32;
        for element in 0..field.elements {
            if element > 0 {
                out.push(b',');
            }
            let bits = argument(if is_word { 4 } else { 8 }).ok_or(Unsuited)?;
            field.print(out, bits, string_at)?;
        }
    }
    out.extend(format);
    Ok(())
}

impl Field {
    fn parse(text: &str) -> Option<(Self, &str)> {
        let digit = |c: char| c.is_ascii_digit() || c == '*';
        let rest = text.trim_start_matches(['-', '+', ' ', '#', '0']);
        let rest = rest.trim_start_matches(digit);
        let rest = rest
            .strip_prefix('.')
            .map_or(rest, |rest| rest.trim_start_matches(digit));
        let layout = text[..text.len() - rest.len()].to_owned();
        let (elements, rest) = match rest.strip_prefix('v') {
            Some(rest) => {
                let (count, rest) = rest.split_at(rest.find(|c| !digit(c))?);
                (count.parse().ok()?, rest)
            }
            None => (1, rest),
        };
        let lengths = [
            ("hh", 8),
            ("hl", 32),
            ("h", 16),
            ("ll", 64),
            ("l", 64),
            ("z", 64),
            ("", 32),
        ];
        let (rest, integer_bits) = lengths
            .iter()
            .find_map(|&(length, bits)| Some((rest.strip_prefix(length)?, bits)))?;
        let mut chars = rest.chars();
        let field = Self {
            layout,
            elements,
            integer_bits,
            conversion: chars.next()?,
        };
        Some((field, chars.as_str()))
    }

    /// Replaces a `*` for the width or the precision by its argument.
    fn fill_layout(&mut self, argument: &mut dyn FnMut(usize) -> Option<u64>) -> Option<()> {
        let mut sizes = self
            .layout
            .trim_start_matches(['-', '+', ' ', '#', '0'])
            .split('.');
        sizes
            .all(|size| size == "*" || !size.contains('*'))
            .then_some(())?;
        while let Some(at) = self.layout.find('*') {
            match argument(4)? as i32 {
                ..0 if self.layout[..at].ends_with('.') => self.layout.truncate(at - 1),
                size => self.layout.replace_range(at..=at, &size.to_string()),
            }
        }
        // `%g` drops trailing zeros, and no double has a thousand other digits.
        if let ('g' | 'G', Some((start, precision))) =
            (self.conversion, self.layout.split_once('.'))
            && !start.contains('#')
            && precision.trim_start_matches('0').len() > 3
        {
            self.layout = format!("{start}.999");
        }
        Some(())
    }

    /// Whether the width or the precision alone is too much. libc would take seconds to say so.
    fn asks_too_much(&self) -> bool {
        // A string's precision only shortens it.
        let count = if self.conversion == 's' { 1 } else { 2 };
        let mut sizes = self.layout.split('.').take(count);
        sizes.any(|size| {
            let digits = size.trim_start_matches(['-', '+', ' ', '#', '0']);
            !digits.is_empty()
                && !digits
                    .parse()
                    .is_ok_and(|size: usize| size <= LONGEST_FIELD)
        })
    }

    fn print(
        &self,
        out: &mut Vec<u8>,
        bits: u64,
        string_at: &dyn Fn(u64) -> Vec<u8>,
    ) -> Result<(), Misprint> {
        if self.asks_too_much() {
            return Err(TooLong);
        }
        let length = if "diouxX".contains(self.conversion) {
            "ll"
        } else {
            ""
        };
        let format = CString::new(format!("%{}{length}{}", self.layout, self.conversion));
        let format = format.map_err(|_| Unsuited)?;
        let unused = 64 - self.integer_bits;
        let start = out.len();
        out.reserve(LONGEST_FIELD + 1);
        let text = out.spare_capacity_mut().as_mut_ptr().cast();
        let format = format.as_ptr();
        macro_rules! format_one {
            ($value:expr) => {{
                let value = $value;
                // SAFETY: the format has one conversion, of this value's type, and `text` has room.
                unsafe { libc::snprintf(text, LONGEST_FIELD + 1, format, value) }
            }};
        }
        let written = match self.conversion {
            'd' | 'i' => format_one!((bits << unused) as i64 >> unused),
            'o' | 'u' | 'x' | 'X' => format_one!(bits << unused >> unused),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                // The sign of a NaN that arithmetic made depends on the host.
                let value = f64::from_bits(bits);
                format_one!(if value.is_nan() { f64::NAN } else { value })
            }
            'c' => format_one!(libc::c_int::from(bits as u8)),
            'p' => format_one!(bits as *const libc::c_void),
            's' => {
                let string = CString::new(string_at(bits)).map_err(|_| Unsuited)?;
                format_one!(string.as_ptr())
            }
            _ => return Err(Unsuited),
        };
        let written = usize::try_from(written).map_err(|_| Unsuited)?;
        if written > LONGEST_FIELD {
            return Err(TooLong);
        }
        // SAFETY: `snprintf` has written this many bytes.
        unsafe { out.set_len(start + written) };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Misprint;

    fn printed(format: &str, arguments: &[u64]) -> Result<String, Misprint> {
        let mut out = Vec::new();
        let mut arguments = arguments.iter().copied();
        super::print(
            &mut out,
            format.as_bytes(),
            &mut |_| arguments.next(),
            &|_| b"warp".to_vec(),
        )?;
        Ok(String::from_utf8(out).unwrap())
    }

    #[test]
    fn scalars_vectors_and_strings() {
        let floats = [1.5f64, -2.0].map(f64::to_bits);
        assert_eq!(
            printed("%5d|%-3u|%#lx", &[0xffff_ffff, 7, 1 << 40]).unwrap(),
            "   -1|7  |0x10000000000"
        );
        assert_eq!(printed("%.2v2hlf %%", &floats).unwrap(), "1.50,-2.00 %");
        assert_eq!(printed("%v3hhd", &[1, 255, 128]).unwrap(), "1,-1,-128");
        assert_eq!(printed("%.3s%c", &[0, 33]).unwrap(), "war!");
        assert_eq!(printed("%*.*s|", &[0xffff_fffc, 2, 0]).unwrap(), "wa  |");
    }

    #[test]
    fn a_bad_format_is_refused() {
        for format in ["%n", "%1*d", "%d %d %d", "%v", "%"] {
            assert_eq!(
                printed(format, &[1, 2]),
                Err(Misprint::Unsuited),
                "{format}"
            );
        }
    }

    #[test]
    fn a_conversion_is_whole_or_refused() {
        assert_eq!(printed("%65536d", &[1]).unwrap().len(), 65536);
        assert_eq!(printed("%.2000000000s", &[0]).unwrap(), "warp");
        assert_eq!(printed("%.70000g", &[1.5_f64.to_bits()]).unwrap(), "1.5");
        for format in [
            "%65537d",
            "%-*d",
            "%.*f",
            "%.65535f",
            "%99999999999999999999s",
        ] {
            let outcome = printed(format, &[2_000_000_000, 1]);
            assert_eq!(outcome, Err(Misprint::TooLong), "{format}");
        }
    }
}
