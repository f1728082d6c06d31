//! Small questions about bytes that are text in some superset of ASCII.

use std::borrow::Cow;
use std::fmt::Write;

use memchr::memchr2;

/// A cell without its padding and quotes; `None` where the format itself says "no value".
pub type Cell<'a> = Option<Cow<'a, [u8]>>;

/// Old DOS files end in this byte.
const END_OF_FILE_MARK: u8 = 0x1a;
const SHOWN_BYTES: usize = 40;

#[inline]
pub fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == END_OF_FILE_MARK
}

#[inline]
pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

#[inline]
pub fn trim(mut text: &[u8]) -> &[u8] {
    while let [first, rest @ ..] = text
        && is_space(*first)
    {
        text = rest;
    }
    while let [rest @ .., last] = text
        && is_space(*last)
    {
        text = rest;
    }
    text
}

/// The position of the line end at or after `from`, or else the end of the text.
#[inline]
pub fn line_end(text: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |length| from + length)
}

/// The lines that are not blank, trimmed, each with the position where it starts.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        while next < text.len() {
            let (start, end) = (next, line_end(text, next));
            next = end + 1;
            let line = trim(&text[start..end]);
            if !line.is_empty() {
                return Some((start, line));
            }
        }
        None
    })
}

pub fn strip_prefix_any_case<'a>(text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then_some(rest)
}

pub fn parse_number(cell: &[u8]) -> Option<f64> {
    std::str::from_utf8(cell).ok()?.parse().ok()
}

/// A number with a decimal point or a decimal comma. Words such as `inf` are not.
pub fn is_number(cell: &[u8]) -> bool {
    if !looks_numeric(cell) {
        return false;
    }
    let point = |&byte: &u8| if byte == b',' { b'.' } else { byte };
    parse_number(cell)
        .or_else(|| parse_number(&cell.iter().map(point).collect::<Vec<_>>()))
        .is_some()
}

/// Digits and no words: numbers however they are spelled, amounts, dates and times.
pub fn looks_numeric(cell: &[u8]) -> bool {
    let Some(first_digit) = cell.iter().position(u8::is_ascii_digit) else {
        return false;
    };
    let (sign, digits) = cell.split_at(first_digit);
    let is_sign = |c: char| !c.is_alphabetic() && !matches!(c, '_' | '#' | '[' | '{');
    (sign.is_empty() || String::from_utf8_lossy(sign).chars().all(is_sign))
        && (digits.iter()).all(|byte| !byte.is_ascii_alphabetic() || b"eE".contains(byte))
}

/// A cell that says nothing about the kind of its column.
pub fn is_gap(cell: &[u8]) -> bool {
    const GAPS: [&[u8]; 12] = [
        b"", b"?", b"-", b".", b"na", b"n/a", b"#n/a", b"nan", b"null", b"<null>", b"inf", b"-inf",
    ];
    GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell))
}

/// The bytes as UTF-8, with any others spelled out, so that different bytes stay different.
pub fn decode(text: &[u8]) -> String {
    let mut decoded = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        decoded.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(decoded, "\\x{byte:02x}");
        }
    }
    decoded
}

/// A value in quotes, cut to fit in a message.
pub fn shown(text: impl AsRef<[u8]>) -> String {
    let text = text.as_ref();
    if text.len() <= SHOWN_BYTES {
        return format!("'{}'", decode(text));
    }
    let starts_character = |&at: &usize| text[at] & 0xc0 != 0x80;
    let end = (0..=SHOWN_BYTES).rev().find(starts_character);
    format!("'{}...'", decode(&text[..end.unwrap_or(SHOWN_BYTES)]))
}

/// `1 cell`, `2 cells`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
