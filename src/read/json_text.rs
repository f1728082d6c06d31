//! JSON values as they are written, without building them.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, Peek};

use super::fault::{Cause, Flaw};
use super::text::shown;

/// Python writes NaN into JSON.
pub fn parser(json: &[u8]) -> Jiter<'_> {
    Jiter::new(json).with_allow_inf_nan()
}

/// Visits each key of an object with its value as it is written. A list's values have no keys.
pub fn entries<'a>(
    json: &'a [u8],
    mut visit: impl FnMut(Option<&[u8]>, &'a [u8]),
) -> Result<(), JiterError> {
    let mut parser = parser(json);
    let skip = |parser: &mut Jiter<'a>, peek| {
        let start = parser.current_index();
        parser.known_skip(peek).map(|()| parser.slice_to_current(start))
    };
    if parser.peek()? == Peek::Array {
        let mut next = parser.known_array()?;
        while let Some(peek) = next {
            visit(None, skip(&mut parser, peek)?);
            next = parser.array_step()?;
        }
    } else {
        let mut key = Vec::new();
        let mut next = parser.next_object()?;
        while let Some(name) = next {
            name.as_bytes().clone_into(&mut key);
            let peek = parser.peek()?;
            visit(Some(&key), skip(&mut parser, peek)?);
            next = parser.next_key()?;
        }
    }
    parser.finish()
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

pub fn not_json(at: usize, text: &[u8], error: &JiterError) -> Flaw {
    let (text, reason) = (shown(text), error.error_type.to_string());
    Flaw::new(at, Cause::NotJson { text, reason, byte: error.index + 1 })
}
