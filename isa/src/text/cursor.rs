//! Reads the tokens of one line.

use std::str::FromStr;

use cranelift_entity::EntityRef;

/// Text that is not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: expected {expected}, found {found}")]
pub struct ParseError {
    line: usize,
    expected: String,
    found: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

/// The index in a word such as `b12`.
pub(super) fn index<T: EntityRef>(word: &str, prefix: &str) -> Option<T> {
    let number: u32 = word.strip_prefix(prefix)?.parse().ok()?;
    (number < u32::MAX).then(|| T::new(number as usize))
}

/// What is left of a line. `#` starts a comment.
pub(super) struct Cursor<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, line: usize) -> Self {
        let rest = text.trim();
        Self { rest, line }
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with('#')
    }

    /// The next word, number or punctuation mark.
    pub fn peek(&self) -> &'a str {
        let mut previous = None;
        let in_word = |c: char| {
            let before = previous.replace(c);
            c.is_alphanumeric()
                || "_.".contains(c)
                || c == '-' && matches!(before, None | Some('e'))
        };
        let word = self.rest.len() - self.rest.trim_start_matches(in_word).len();
        let mark = self.rest.chars().next().map_or(0, char::len_utf8);
        if self.at_end() {
            ""
        } else {
            &self.rest[..word.max(mark)]
        }
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    pub fn error(&self, expected: impl Into<String>) -> ParseError {
        ParseError {
            line: self.line,
            expected: expected.into(),
            found: match self.peek() {
                "" => "the end of the line".to_owned(),
                token => format!("`{token}`"),
            },
        }
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        self.try_take(|next| (next == token).then_some(()))
            .is_some()
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        let found = self.eat(token).then_some(());
        found.ok_or_else(|| self.error(format!("`{token}`")))
    }

    /// Takes the next token if `read` understands it.
    pub fn try_take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let token = self.peek();
        let value = read(token)?;
        self.skip(token.len());
        Some(value)
    }

    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.try_take(read).ok_or_else(|| self.error(what))
    }

    pub fn value<T: FromStr>(&mut self, what: &str) -> Parsed<T> {
        self.take(what, |token| token.parse().ok())
    }

    /// A number that follows a keyword.
    pub fn field<T: FromStr>(&mut self, keyword: &str) -> Parsed<T> {
        self.expect(keyword)?;
        self.value("a number")
    }

    pub fn index<T: EntityRef>(&mut self, prefix: &str) -> Parsed<T> {
        let what = format!("a name such as `{prefix}0`");
        self.take(&what, |token| index(token, prefix))
    }

    pub fn string(&mut self) -> Parsed<String> {
        let body = self.rest.strip_prefix('"');
        let mut chars = body.ok_or_else(|| self.error("a string"))?.chars();
        let mut text = String::new();
        loop {
            let c = match chars.next() {
                Some('"') => break,
                Some('\\') => chars.next().map(|escaped| match escaped {
                    'n' => '\n',
                    'r' => '\r',
                    other => other,
                }),
                other => other,
            };
            text.push(c.ok_or_else(|| self.error("a string that ends"))?);
        }
        self.rest = chars.as_str().trim_start();
        Ok(text)
    }
}
