//! The formats of text, and small questions about bytes that are text in some superset of ASCII.

pub(crate) mod arff;
mod arff_header;
pub(crate) mod arff_outputs;
pub(crate) mod blocks;
pub(crate) mod cells;
pub(crate) mod coded_lines;
pub(crate) mod conll;
mod cuts;
pub(crate) mod delimited;
pub(crate) mod fasttext;
pub mod joined;
pub(crate) mod libsvm;
mod not_samples;
pub(crate) mod orange;
pub(crate) mod path_list;
pub(crate) mod quotes;
pub(crate) mod rows;
pub(crate) mod time_series;

pub use lrid_store::paths::decode;
use std::borrow::Cow;

use std::fmt;

use encoding_rs::Encoding;
use memchr::memchr2;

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

/// The finite number that text spells, with a decimal point or a decimal comma.
pub fn number_of(text: &[u8]) -> Option<f64> {
    if !matches!(text.last()?, b'0'..=b'9' | b'.') {
        return None;
    }
    let with_point = || {
        let comma = text.iter().position(|&byte| byte == b',')?;
        parse_number(&[&text[..comma], b".", &text[comma + 1..]].concat())
    };
    parse_number(text).or_else(with_point).filter(|number| number.is_finite())
}

pub fn is_number(cell: &[u8]) -> bool {
    number_of(cell).is_some()
}

/// Whether the mark in this number may as well part thousands: `1,234`, but not `0,234` or `1,23`.
pub fn may_mark_thousands(number: &[u8], mark: u8) -> bool {
    let digits = number.strip_prefix(b"-").or(number.strip_prefix(b"+")).unwrap_or(number);
    matches!(digits, [b'1'..=b'9', .., found, _, _, _] if *found == mark && digits.len() <= 7)
}

/// Digits and no words: numbers however they are spelled, amounts, dates and times.
#[inline]
pub fn looks_numeric(cell: &[u8]) -> bool {
    let has_no_word = |digits: &[u8]| {
        digits.iter().all(|byte| (byte | 0x20).wrapping_sub(b'a') >= 26 || byte | 0x20 == b'e')
    };
    if let [b'0'..=b'9', rest @ ..] | [b'-', b'0'..=b'9', rest @ ..] = cell {
        return has_no_word(rest);
    }
    if cell.first().is_none_or(u8::is_ascii_alphabetic) {
        return false;
    }
    let is_sign = |c: char| !c.is_alphabetic() && !matches!(c, '_' | '#' | '[' | '{');
    cell.iter().position(u8::is_ascii_digit).is_some_and(|first| {
        String::from_utf8_lossy(&cell[..first]).chars().all(is_sign) && has_no_word(&cell[first..])
    })
}

/// A cell that says nothing about the kind of its column.
pub fn is_gap(cell: &[u8]) -> bool {
    const GAPS: [&[u8]; 12] = [
        b"", b"?", b"-", b".", b"na", b"n/a", b"#n/a", b"nan", b"null", b"<null>", b"inf", b"-inf",
    ];
    GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell))
}

/// Without a byte-order mark, and as UTF-8 where that mark tells another encoding.
pub fn without_bom(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, length)) if encoding == encoding_rs::UTF_8 => bytes[length..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    }
}

/// Takes an unsigned integer of seven bits a byte off the front.
pub fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| *byte < 0x80)? + 1;
    Some(bytes.split_off(..length)?.iter().rfold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)))
}

/// A count with commas between its thousands.
pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A value in quotes, cut to fit in a message.
#[derive(Debug, Clone, PartialEq)]
pub struct Shown(String);

pub fn shown(text: impl AsRef<[u8]>) -> Shown {
    cut(text.as_ref(), SHOWN_BYTES)
}

/// A name that the user may have to type, such as a long path.
pub fn shown_name(name: &str) -> Shown {
    cut(name.as_bytes(), 3 * SHOWN_BYTES)
}

fn cut(text: &[u8], most: usize) -> Shown {
    if text.len() <= most {
        return Shown(decode(text));
    }
    let starts_character = |&at: &usize| text[at] & 0xc0 != 0x80;
    let end = (0..=most).rev().find(starts_character);
    Shown(decode(&text[..end.unwrap_or(most)]) + "...")
}

impl fmt::Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "'{}'", self.0)
    }
}
