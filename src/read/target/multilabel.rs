//! Targets that give a row several labels: 0/1 columns and lists.

use super::names::names_files;
use crate::columns::label_field;
use crate::columns::{Columns, Declared, Types};
use crate::fault::{Cause, Note, Result};
use crate::nested::json_text::entries;
use crate::request::{Choice, Request};
use crate::sniff::profile::{Profile, names_id, profiles};
use crate::text::{number_of, shown};
use crate::{Batch, Sink, Table};
use lrid_tally::lists::item_field;

/// So many rows show what the lists of a JSON column hold.
const LIST_ROWS: usize = 8;
const RUN_ROWS: usize = 200;
/// After a text, fewer 0/1 columns may be a fact about it and its label.
const FEWEST_AFTER_TEXT: usize = 3;
/// A run of 0/1 columns is followed this far.
const RUN_COLUMNS: usize = 2000;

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

/// The 0/1 columns that have this title in a result: `FIRST:LAST`, or `A,B`.
pub(super) fn titled_columns(columns: &Columns, title: &str) -> Option<Vec<usize>> {
    let chosen = |names: &mut dyn Iterator<Item = &str>| {
        let choices: Vec<_> = names.map(|name| Choice::Name(name.to_owned())).collect();
        chosen_columns(columns, &choices).ok().filter(|chosen| chosen.len() > 1)
    };
    chosen(&mut std::iter::once(title)).or_else(|| chosen(&mut title.split(',')))
}

/// The 0/1 columns of a table that has nothing else after the names of its files, or after its
/// texts and their IDs.
pub(super) fn columns_after_content(
    table: &mut Table,
    free: &[usize],
    request: &Request,
) -> Option<Vec<usize>> {
    let used = free.partition_point(|column| *column <= table.columns.last);
    // In JSON, a class may first come in a later row.
    let is_json = matches!(table.columns.types, Types::Json);
    let free = if is_json { free } else { &free[..used] };
    let is_id = |column: usize| names_id(&table.columns.names[column]);
    let after_id = free.split_first().filter(|it| is_id(*it.0)).map(|it| it.1);
    columns_after_first(table, free, request)
        .or_else(|| columns_after_first(table, after_id?, request))
}

fn columns_after_first(table: &mut Table, free: &[usize], request: &Request) -> Option<Vec<usize>> {
    let [first, classes @ ..] = free else {
        return None;
    };
    let has_names = classes.iter().all(|column| !table.columns.names[*column].is_empty());
    let ends = [*first, *classes.last().filter(|_| classes.len() > 1 && has_names)?];
    let marks = [&request.marks.missing[..], &request.marks.ignored].concat();
    let lowest = if marks.iter().any(|mark| number_of(mark) == Some(-1.0)) { -1.0 } else { 0.0 };
    let are_marks = |it: &Profile| it.is_empty() || it.is_mark_from(lowest);
    // Most tables are settled by these two columns.
    let [files, last] = &profiles(table, &ends, LIST_ROWS)[..] else {
        return None;
    };
    let are_stems = files.is_all_distinct() && names_files(&table.columns.names[*first]);
    let are_texts = files.is_prose() && classes.len() >= FEWEST_AFTER_TEXT;
    if !(files.holds_file_names() || are_stems || are_texts) || !are_marks(last) {
        return None;
    }
    let found = profiles(table, classes, RUN_ROWS);
    (found.iter().all(are_marks) && !found.iter().all(Profile::is_empty)).then(|| classes.to_vec())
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
    columns.names.push(columns.label_title.clone().unwrap_or(title));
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
        profiles(table, columns, RUN_ROWS).iter().take_while(|it| it.is_mark_from(0.0)).count()
    };
    // Most tables are settled by two columns.
    if length(run.get(..2)?) < 2 {
        return None;
    }
    let count = length(&run);
    let ends = [*run.get(count.checked_sub(1)?)?, target].map(|end| table.columns.title(end));
    Some(Note::IndicatorRun { range: shown(ends.join(":")), count })
}
