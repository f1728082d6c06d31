//! JSON Lines: an object on each line, whose keys are the columns.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use jiter::JiterError;

use super::{Context, key_rows};
use crate::read::Table;
use crate::read::blocks::{Blocks, Sample};
use crate::read::columns::{Columns, Types};
use crate::read::fault::{Cause, Flaw, Result};
use crate::read::json_text::{entries, not_json, parser};
use crate::read::rows::{Rows, TextFormat, TextReader};
use crate::read::text::{decode, lines, shown};

/// The column that a line is taken for if it is a bare list.
const BARE_LIST: &[u8] = b"counts";

struct JsonLines {
    keys: Vec<Vec<u8>>,
    has_bare_lists: bool,
}

pub fn is(Sample { text, .. }: Sample, _: &Context) -> bool {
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

/// Visits each column of a line with its value as it is written.
fn members<'a>(
    line: &'a [u8],
    mut visit: impl FnMut(&[u8], &'a [u8]),
) -> std::result::Result<(), JiterError> {
    if line.starts_with(b"[") {
        visit(BARE_LIST, line);
        let mut parser = parser(line);
        return parser.next_skip().and_then(|()| parser.finish());
    }
    entries(line, |key, value| visit(key.unwrap_or_default(), value))
}

/// The columns are the keys of the first rows, in the order of their first use.
pub fn open(blocks: Blocks, context: &Context) -> Result<Table> {
    let sample = blocks.sample();
    let (mut keys, mut seen) = (Vec::new(), HashSet::default());
    let mut first_width = None;
    for (at, line) in lines(sample.text).take(key_rows(context)) {
        if opens_document(line) {
            return Err(sample.locate(Flaw::new(at, Cause::JsonDocument)));
        }
        let add = |key: &[u8], _| {
            if !seen.contains(key) {
                seen.insert(key.to_vec());
                keys.push(key.to_vec());
            }
        };
        members(line, add).map_err(|error| sample.locate(not_json(at, line, &error)))?;
        first_width = first_width.or((!keys.is_empty()).then_some(keys.len()));
    }
    let has_bare_lists = lines(sample.text).next().is_some_and(|(_, line)| line.starts_with(b"["));
    let mut columns = Columns::new(keys.iter().map(|key| decode(key)).collect());
    // A key that a few later rows add is not the last column of the table.
    (columns.last, columns.types) = (first_width.map_or(0, |width| width - 1), Types::Json);
    let reader = TextReader::boxed(JsonLines { keys, has_bare_lists }, blocks);
    Ok(Table { columns, notes: Vec::new(), reader })
}

impl TextFormat for JsonLines {
    /// Where a row lacks the first wanted key, that key in another case stands in for it.
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let key = |column: usize| self.keys.get(column).map(Vec::as_slice);
        let slots =
            wanted.iter().enumerate().filter_map(|(slot, &column)| Some((key(column)?, slot)));
        let slots: HashMap<&[u8], usize> = slots.collect();
        let whole = wanted.iter().position(|&column| column == Columns::WHOLE_ROW);
        let first = wanted.first().and_then(|&column| key(column));
        let mut values = vec![None; wanted.len()];
        for (at, line) in lines(text) {
            if line.starts_with(b"[") != self.has_bare_lists {
                let cause = Cause::MixedRows { text: shown(line), wants_list: self.has_bare_lists };
                return Err(rows.locate(Flaw::new(at, cause)));
            }
            values.fill(None);
            let keep = |key: &[u8], value| {
                if let Some(&slot) = slots.get(key) {
                    values[slot] = Some(value);
                } else if first.is_some_and(|first| first.eq_ignore_ascii_case(key)) {
                    values[0].get_or_insert(value);
                }
            };
            members(line, keep).map_err(|error| rows.locate(not_json(at, line, &error)))?;
            if let Some(slot) = whole {
                values[slot] = Some(line);
            }
            rows.row(
                at,
                values.iter().map(|value| value.filter(|it| *it != b"null").map(Cow::Borrowed)),
            )?;
        }
        Ok(())
    }
}
