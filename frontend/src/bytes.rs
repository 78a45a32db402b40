//! Source text that is not UTF-8, such as a Latin-1 string literal, kept byte for byte.
//!
//! Each stray byte stands in the text as a character from the end of Unicode's last private plane.
//! Such characters in the source itself are taken apart the same way, so nothing is ambiguous.

const FIRST_STAND_IN: u32 = 0x10_fe00;

fn stood_for(c: char) -> Option<u8> {
    u32::from(c).checked_sub(FIRST_STAND_IN)?.try_into().ok()
}

pub fn to_text(bytes: &[u8]) -> String {
    let stand_in = |&byte: &u8| char::from_u32(FIRST_STAND_IN + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match stood_for(c) {
                Some(_) => text.extend(c.to_string().as_bytes().iter().filter_map(stand_in)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

pub fn from_text(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stood_for(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// The text as people should see it.
pub fn readable(text: &str) -> String {
    plain(&from_text(text))
}

/// UTF-8 in which every line ends in LF. For C's preprocessor a CR alone ends one too.
pub fn plain(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_bytes_come_back() {
        let awkward = ["é\u{10fe41}".as_bytes(), b"\xe9\xff\xc3"].concat();
        assert_eq!(super::from_text(&super::to_text(&awkward)), awkward);
    }
}
