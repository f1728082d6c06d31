//! Targets that give a row several labels: 0/1 columns, lists, and cells that join their labels.

use super::columns::{Columns, Declared, Types};
use super::fault::{Cause, Note, Result};
use super::json_text::entries;
use super::request::Choice;
use super::sniff::profile::profiles;
use super::spelling::label_field;
use super::text::{shown, trim};
use super::{Batch, Sink, Table};
use lrid_tally::lists::item_field;

/// So many rows show what the lists of a JSON column hold.
const LIST_ROWS: usize = 8;
const RUN_ROWS: usize = 200;
/// A run of 0/1 columns is followed this far.
const RUN_COLUMNS: usize = 2000;

/// How the cells of a column join several labels.
#[derive(Debug, Clone, Copy)]
pub struct Joined {
    pub column: usize,
    pub separator: u8,
    /// Whether the format itself says so. An empty cell then has no labels, and is not missing.
    pub is_format: bool,
}

impl Joined {
    /// The labels of a format that has them in its first column.
    pub fn first(separator: u8) -> Self {
        Self { column: 0, separator, is_format: true }
    }

    /// Visits the labels of a cell, which a program may have printed as a list: `['a', 'b']`.
    pub fn split<'a>(self, cell: &'a [u8], mut visit: impl FnMut(&'a [u8])) {
        let inner = bracketed(cell).filter(|_| !self.is_format);
        let mut rest = trim(inner.unwrap_or(cell));
        while !rest.is_empty() {
            let (label, after) = inner.and_then(|_| quoted(rest)).unwrap_or_else(|| {
                let end = rest.iter().position(|byte| *byte == self.separator);
                end.map_or((rest, &[]), |end| (&rest[..end], &rest[end + 1..]))
            });
            if !trim(label).is_empty() {
                visit(trim(label));
            }
            rest = trim(after);
        }
    }
}

/// What is between the brackets of a printed list, set or tuple. `(a)|(b)` is none.
pub fn bracketed(cell: &[u8]) -> Option<&[u8]> {
    let ([b'[', inner @ .., close @ b']']
    | [b'{', inner @ .., close @ b'}']
    | [b'(', inner @ .., close @ b')']) = trim(cell)
    else {
        return None;
    };
    (quoted(trim(inner)).is_some() || !inner.contains(close)).then_some(inner)
}

/// What is between the quotes that `text` starts with, and what follows them.
pub fn quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let [quote @ (b'"' | b'\''), rest @ ..] = text else {
        return None;
    };
    let mut is_escaped = false;
    let end = rest.iter().position(|byte| {
        let ends = byte == quote && !is_escaped;
        is_escaped = !is_escaped && *byte == b'\\';
        ends
    })?;
    Some((&rest[..end], &rest[end + 1..]))
}

/// The columns that the user names, each alone or as `FIRST:LAST`.
pub(super) fn chosen_columns(columns: &Columns, choices: &[Choice]) -> Result<Vec<usize>> {
    let mut chosen = Vec::new();
    for choice in choices {
        match (columns.find(choice), choice) {
            (Err(fault), Choice::Name(name)) => {
                let find = |end: &str| columns.find(&Choice::Name(end.to_owned()));
                let ends = |(at, _)| Ok((find(&name[..at])?, find(&name[at + 1..])?));
                // A name may hold a colon too.
                let tries = name.match_indices(':').map(ends);
                let (first, last) = tries.reduce(Result::or).unwrap_or(Err(fault))?;
                let between = first.min(last)..=first.max(last);
                chosen.extend(between.filter(|column| !columns.index.contains(column)));
            }
            (found, _) => chosen.push(found?),
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}

/// Adds the column that stands for the 0/1 columns, and declares their names as its classes.
pub(super) fn add_class_column(columns: &mut Columns, keys: &[usize]) -> Result<usize> {
    let chosen = &columns.label_columns;
    if let Some(&key) = keys.iter().find(|key| chosen.contains(key)) {
        return Err(Cause::ChosenTwice { name: columns.shown(key), is_target: true }.into());
    }
    let mut seen = foldhash::HashMap::default();
    for &column in chosen {
        let name = || columns.shown(column);
        if let Some(cell) = columns.constant.get(&column) {
            let value = shown(cell.as_deref().unwrap_or_default());
            return Err(Cause::NotZeroOrOne { name: name(), value }.into());
        }
        if let Some(first) = seen.insert(columns.title(column), column) {
            return Err(Cause::SameName { name: name(), positions: [first, column] }.into());
        }
    }
    let names: Vec<_> = chosen.iter().map(|column| columns.title(*column)).collect();
    let title = match (&names[..], &chosen[..]) {
        ([first, _, .., last], [low, .., high]) if high.abs_diff(*low) + 1 == names.len() => {
            format!("{first}:{last}")
        }
        _ => names.join(","),
    };
    let (column, classes) = (columns.names.len(), names.into_iter().map(String::into_bytes));
    columns.declared.insert(column, Declared::Labels(classes.collect()));
    columns.constant.insert(column, None);
    columns.names.push(title);
    Ok(column)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Listing {
    NoLists,
    Labels,
    /// An embedding, say.
    Floats,
    Nested,
}

/// Whether a column holds lists, and of what.
pub(super) fn listing(table: &mut Table, column: usize) -> Listing {
    match &table.columns.types {
        _ if table.columns.constant.contains_key(&column) => Listing::NoLists,
        Types::Arrow(fields) if item_field(fields[column].data_type()).is_some() => {
            match label_field(&fields[column]).data_type() {
                kind if kind.is_floating() => Listing::Floats,
                kind if kind.is_nested() => Listing::Nested,
                _ => Listing::Labels,
            }
        }
        Types::Json => {
            let mut found = Listing::NoLists;
            table.reader.preview(&[column], LIST_ROWS, &mut found);
            found
        }
        _ => Listing::NoLists,
    }
}

impl Sink for Listing {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        let Batch::Text { cells, .. } = batch else {
            return Ok(());
        };
        for list in cells.iter().flatten().filter(|cell| cell.starts_with(b"[")) {
            *self = Self::Labels.max(*self);
            drop(entries(list, |_, item| {
                let is_float = item.iter().any(|byte| b".eE".contains(byte));
                *self = (*self).max(match item {
                    [b'[' | b'{', ..] => Self::Nested,
                    [b'-' | b'0'..=b'9', ..] if is_float => Self::Floats,
                    _ => Self::Labels,
                });
            }));
        }
        Ok(())
    }
}

/// Of a target that was guessed, and is the last of a run of 0/1 columns.
pub(super) fn run_note(table: &mut Table, target: usize, free: &[usize]) -> Option<Note> {
    let before = free.iter().rev().skip_while(|column| **column != target);
    let next_to = before.zip((0..=target).rev()).take_while(|(column, next)| *column == next);
    let run: Vec<_> = next_to.map(|(_, column)| column).take(RUN_COLUMNS).collect();
    let mut length = |columns: &[usize]| {
        profiles(table, columns, RUN_ROWS).iter().take_while(|it| it.is_zero_or_one()).count()
    };
    // Most tables are settled by two columns.
    if length(run.get(..2)?) < 2 {
        return None;
    }
    let count = length(&run);
    let ends = [*run.get(count.checked_sub(1)?)?, target].map(|end| table.columns.title(end));
    Some(Note::IndicatorRun { range: shown(ends.join(":")), count })
}
