//! JSON Lines: an object on each line, whose keys are the columns.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use jiter::{Jiter, JiterError, Peek};

use super::columns::Columns;
use super::fault::{Flaw, Parsed};
use super::text::{Cell, decode, lines, shown};

/// The column that a line is taken for if it is a bare list.
const BARE_LIST: &[u8] = b"counts";

pub struct JsonLines {
    keys: Vec<Vec<u8>>,
    /// Whether the first wanted column holds labels, which a list or an object cannot be.
    wants_labels: bool,
    has_bare_lists: bool,
}

pub fn is_json(text: &[u8]) -> bool {
    // JSON has no comments, but its reader is the one to say so.
    let is_remark = |line: &[u8]| matches!(line, [b'#' | b'/' | b'`', ..]);
    let first = lines(text).find(|(_, line)| !is_remark(line));
    first.is_some_and(|(_, line)| match line {
        [b'{', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'"' | b'}', ..]),
        [b'[', ..] => opens_document(line) || members(line, |_, _| {}).is_ok(),
        _ => false,
    })
}

/// Whether a line starts a list of rows.
fn opens_document(line: &[u8]) -> bool {
    let rest = line.strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
    matches!(rest, Some([] | [b'{' | b'[', ..]))
}

/// Python writes NaN into JSON.
fn parser(json: &[u8]) -> Jiter<'_> {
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

/// Visits each column of a line with its value as it is written.
pub fn members<'a>(
    line: &'a [u8],
    mut visit: impl FnMut(&[u8], &'a [u8]),
) -> Result<(), JiterError> {
    if line.starts_with(b"[") {
        visit(BARE_LIST, line);
        let mut parser = parser(line);
        return parser.next_skip().and_then(|()| parser.finish());
    }
    entries(line, |key, value| visit(key.unwrap_or_default(), value))
}

pub fn not_json(at: usize, line: &[u8], error: &JiterError) -> Flaw {
    let message = format!(
        "{} is not valid JSON ({}, at byte {}): JSON Lines has one whole object on each line",
        shown(line),
        error.error_type,
        error.index + 1
    );
    Flaw::new(at, message)
}

/// A string without its quotes and escapes. Any other value stays as it is written.
pub fn cell(value: &[u8]) -> Result<Cell<'_>, JiterError> {
    Ok(match value {
        b"null" => None,
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => Some(Cow::Borrowed(inner)),
        [b'"', ..] => Some(Cow::Owned(parser(value).next_str()?.into())),
        _ => Some(Cow::Borrowed(value)),
    })
}

/// The columns are the keys of the first rows, in the order of their first use.
pub fn header(
    text: &[u8],
    sampled_rows: usize,
    wants_labels: bool,
) -> Parsed<(JsonLines, Columns)> {
    let (mut keys, mut seen) = (Vec::new(), HashSet::default());
    let mut first_width = None;
    for (at, line) in lines(text).take(sampled_rows) {
        if opens_document(line) {
            let message = "this is one JSON list, not JSON Lines: put each row on a line of its \
                           own, as with jq -c '.[]'";
            return Err(Flaw::new(at, message));
        }
        let add = |key: &[u8], _| {
            if !seen.contains(key) {
                seen.insert(key.to_vec());
                keys.push(key.to_vec());
            }
        };
        members(line, add).map_err(|error| not_json(at, line, &error))?;
        first_width = first_width.or((!keys.is_empty()).then_some(keys.len()));
    }
    let has_bare_lists = lines(text).next().is_some_and(|(_, line)| line.starts_with(b"["));
    let mut columns = Columns::new(keys.iter().map(|key| decode(key)).collect());
    // A key that a few later rows add is not the last column of the table.
    columns.fallback = first_width.map_or(0, |width| width - 1);
    Ok((JsonLines { keys, wants_labels, has_bare_lists }, columns))
}

impl JsonLines {
    pub fn key(&self, column: usize) -> &[u8] {
        self.keys.get(column).map_or(&[], |key| key)
    }

    /// Where a row lacks the first wanted key, that key in another case stands in for it.
    pub fn rows<'a>(
        &self,
        text: &'a [u8],
        wanted: &[usize],
        mut visit: impl FnMut(usize, &[Cell<'a>]) -> Parsed<()>,
    ) -> Parsed<()> {
        let keys = wanted.iter().map(|&column| self.key(column));
        let slots: HashMap<&[u8], usize> = keys.zip(0..).collect();
        let mut values = vec![None; wanted.len()];
        let mut cells: Vec<Cell> = vec![None; wanted.len()];
        let first = wanted.first().map(|&column| self.key(column));
        for (at, line) in lines(text) {
            let not_json = |error| not_json(at, line, &error);
            if line.starts_with(b"[") != self.has_bare_lists {
                let kind = if self.has_bare_lists { "a list" } else { "an object" };
                let message =
                    format!("{} is not {kind}, as the first line is: correct it", shown(line));
                return Err(Flaw::new(at, message));
            }
            values.fill(None);
            let keep = |key: &[u8], value| {
                if let Some(&slot) = slots.get(key) {
                    values[slot] = Some(value);
                } else if first.is_some_and(|first| first.eq_ignore_ascii_case(key)) {
                    values[0].get_or_insert(value);
                }
            };
            members(line, keep).map_err(not_json)?;
            for (slot, value) in cells.iter_mut().zip(&values) {
                *slot = value.map(cell).transpose().map_err(not_json)?.flatten();
            }
            if self.wants_labels
                && let Some(nested @ [b'[' | b'{', ..]) = values.first().copied().flatten()
            {
                let message = format!(
                    "{} is not one label: choose a column with one class in each row with --target",
                    shown(nested)
                );
                return Err(Flaw::new(at, message));
            }
            visit(at, &cells)?;
        }
        Ok(())
    }
}
