//! JSON values as they are written, without building them.

use std::borrow::Cow;
use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use memchr::{memchr, memchr2};

use crate::fault::{Cause, Flaw};
use crate::text::{line_end, shown, without_bom};

/// The bracket that a file starts with, if it starts as a JSON list or object does.
pub fn opening_mark(head: &[u8]) -> Option<u8> {
    without_bom(head).trim_ascii_start().first().copied().filter(|mark| b"[{".contains(mark))
}

/// Python writes NaN into JSON.
pub fn parser(json: &[u8]) -> Jiter<'_> {
    Jiter::new(json).with_allow_inf_nan()
}

/// Visits each key of an object with its value as it is written. A list's values have no keys.
pub fn entries<'a>(
    json: &'a [u8],
    visit: impl FnMut(Option<&[u8]>, &'a [u8]),
) -> Result<(), JiterError> {
    let length = leading_entries(json, visit)?;
    if length == json.len() {
        return Ok(());
    }
    let finished = parser(&json[length..]).finish();
    finished.map_err(|error| JiterError { index: length + error.index, ..error })
}

/// As [`entries`], for the value that `json` starts with, whose length it returns.
#[inline]
pub fn leading_entries<'a>(
    json: &'a [u8],
    mut visit: impl FnMut(Option<&[u8]>, &'a [u8]),
) -> Result<usize, JiterError> {
    let mut visited = 0;
    let outcome = walk(json, |key, span| {
        visited += 1;
        visit(key, &json[span]);
    });
    match outcome {
        Err(error) if is_about_surrogate(&error) => resume(json, visited, visit),
        outcome => outcome,
    }
}

#[inline]
fn walk(
    json: &[u8],
    mut visit: impl FnMut(Option<&[u8]>, Range<usize>),
) -> Result<usize, JiterError> {
    let mut parser = parser(json);
    let skip = |parser: &mut Jiter, peek| {
        let start = parser.current_index();
        parser.known_skip(peek).map(|()| start..parser.current_index())
    };
    match parser.peek()? {
        Peek::Array => {
            let mut next = parser.known_array()?;
            while let Some(peek) = next {
                visit(None, skip(&mut parser, peek)?);
                next = parser.array_step()?;
            }
        }
        Peek::Object => {
            let mut key = Vec::new();
            let mut next = parser.known_object()?;
            while let Some(name) = next {
                name.as_bytes().clone_into(&mut key);
                let peek = parser.peek()?;
                visit(Some(&key), skip(&mut parser, peek)?);
                next = parser.next_key()?;
            }
        }
        scalar => parser.known_skip(scalar)?,
    }
    Ok(parser.current_index())
}

fn is_about_surrogate(error: &JiterError) -> bool {
    use JsonErrorType::{LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape};
    matches!(
        error.error_type,
        JiterErrorType::JsonError(LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape)
    )
}

/// JSON allows half a surrogate pair, and text that was cut to a length has them. The parser does
/// not, so it walks a copy in which `\ud83d` is `\u083d`.
#[cold]
fn resume<'a>(
    json: &'a [u8],
    mut visited: usize,
    mut visit: impl FnMut(Option<&[u8]>, &'a [u8]),
) -> Result<usize, JiterError> {
    let ends = value_ends(json).next();
    let (mut copy, mut at) = (json[..ends.unwrap_or(json.len())].to_vec(), 0);
    while let Some(length) = copy.get(at..).and_then(|rest| memchr(b'\\', rest)) {
        at += length;
        if let [_, b'u', high @ (b'd' | b'D'), next, ..] = &mut copy[at..]
            && *next > b'7'
        {
            *high = b'0';
        }
        at += 2;
    }
    walk(&copy, |key, span| match visited.checked_sub(1) {
        Some(fewer) => visited = fewer,
        None => visit(key, &json[span]),
    })
}

pub fn is_early_end(error: &JiterError) -> bool {
    use JsonErrorType::{
        EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
    };
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            EofWhileParsingList
                | EofWhileParsingObject
                | EofWhileParsingString
                | EofWhileParsingValue
        )
    )
}

/// Whether this is the start of a list or an object, and sound as far as it goes.
pub fn is_unfinished(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'[' | b'{', ..])
        && leading_entries(text, |_, _| {}).is_err_and(|error| is_early_end(&error))
}

/// Where each string, list or object ends, of those that stand side by side in `text`, up to a
/// bracket that closes what they are in. Nothing is checked, so this is faster than parsing.
pub fn value_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    outer_marks(text).filter(|&at| text[at] != b',').map(|at| at + 1)
}

/// The positions of the last bytes of those values, and of the commas between any values.
pub fn outer_marks(text: &[u8]) -> impl Iterator<Item = usize> {
    let (mut next, mut depth) = (0, 0_usize);
    std::iter::from_fn(move || {
        loop {
            let byte = *text.get(next)?;
            next += 1;
            match byte {
                b'"' => next = string_end(text, next)?,
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.checked_sub(1)?,
                b',' => {}
                _ => continue,
            }
            if depth == 0 {
                return Some(next - 1);
            }
        }
    })
    .fuse()
}

/// The position after the quote that closes a string.
#[inline]
fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr2(b'"', b'\\', text.get(at..)?)? + 1;
        if text[at - 1] == b'"' {
            return Some(at);
        }
        at += 1;
    }
}

/// The values of a sound list or object.
pub fn values(json: &[u8]) -> Vec<&[u8]> {
    let mut values = Vec::new();
    drop(entries(json, |_, value| values.push(value)));
    values
}

/// The value that these keys lead to, through objects within objects.
pub fn member<'a>(json: &'a [u8], path: &[&str]) -> Option<&'a [u8]> {
    path.iter().try_fold(json, |object, name| {
        let mut found = None;
        let keep = |key: Option<&[u8]>, value| {
            found = (key == Some(name.as_bytes())).then_some(value).or(found);
        };
        entries(object, keep).ok().and(found)
    })
}

/// A string without its quotes and escapes. Any other value stays as it is written.
pub fn unquoted(value: &[u8]) -> Cow<'_, [u8]> {
    match value {
        [b'"', inner @ .., b'"'] if inner.contains(&b'\\') => {
            // Half a surrogate pair is no character, and keeps its escape.
            parser(value).next_str().map_or(inner.into(), |text| text.as_bytes().to_vec().into())
        }
        [b'"', inner @ .., b'"'] => inner.into(),
        _ => value.into(),
    }
}

/// Appends text as a JSON string.
pub fn push_quoted(json: &mut Vec<u8>, text: &[u8]) {
    json.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => json.extend([b'\\', byte]),
            ..b' ' => json.extend(format!("\\u{byte:04x}").bytes()),
            _ => json.push(byte),
        }
    }
    json.push(b'"');
}

pub fn not_json(at: usize, text: &[u8], error: &JiterError) -> Flaw {
    let (text, reason) = (shown(text), error.error_type.to_string());
    Flaw::new(at, Cause::NotJson { text, reason, byte: error.index + 1 })
}

/// A flaw in the value that starts at byte `at` of a text that is not laid out in lines.
pub fn broken_json(text: &[u8], at: usize, error: &JiterError) -> Flaw {
    broken_at(text, at + error.index, error.error_type.to_string())
}

pub fn broken_at(text: &[u8], at: usize, reason: String) -> Flaw {
    const BYTES_BEFORE: usize = 20;
    let at = at.min(text.trim_ascii_end().len());
    let line_start = memchr::memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |end| end + 1);
    let near = &text[line_start.max(at.saturating_sub(BYTES_BEFORE))..line_end(text, at)];
    Flaw::new(at, Cause::BrokenJson { text: shown(near.trim_ascii()), reason })
}
