//! The labels of rows that have several, end to end, and the notes on targets that seem to.

use std::borrow::Cow;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field};

use lrid_core::score::counts::Indices;
use lrid_read::columns::{Columns, Declared, Types};
use lrid_read::fault::{Cause, Fault, Note, Result};
use lrid_read::nested::json_text::{entries, push_quoted, unquoted};
use lrid_read::request::Marks;
use lrid_read::sniff::joined::separator_in;
use lrid_read::spelling::{Exact, Nature, spell, spell_rows};
use lrid_read::text::joined::Joined;
use lrid_read::text::{is_gap, shown, trim};
use lrid_read::{Batch, Cell};
use lrid_tally::Values;
use lrid_tally::column::{Chunk, Storage};
use lrid_tally::lists::{ListChunk, Starts};

/// So many distinct labels show whether they are lists.
const NOTED_LABELS: usize = 4096;

/// A missing row has one label, which is null.
pub struct Items<'a> {
    labels: Vec<Cell<'a>>,
    offsets: Vec<i64>,
}

impl<'a> Items<'a> {
    fn new(rows: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { labels: Vec::with_capacity(2 * rows), offsets }
    }

    fn end_row(&mut self) {
        self.offsets.push(self.labels.len() as i64);
    }

    pub fn chunks(&self) -> (ListChunk<'_>, Chunk<'_>) {
        let (rows, items) = (self.offsets.len() - 1, self.labels.len());
        let starts = Starts::Offsets(Indices::I64(&self.offsets));
        let storage = Storage::Cells { cells: &self.labels, stride: 1 };
        (
            ListChunk { rows, starts, validity: None, items },
            Chunk { len: items, storage, validity: None },
        )
    }

    /// `None` where each of these cells is one label.
    pub fn of_cells(
        cells: impl ExactSizeIterator<Item = Option<&'a [u8]>> + Clone,
        is_json: bool,
        joined: Option<Joined>,
    ) -> Option<Self> {
        let is_list = |cell: &[u8]| is_json && cell.starts_with(b"[");
        let mut filled = cells.clone().flatten();
        let has_several = match joined {
            None => is_json && filled.any(is_list),
            Some(Joined { separator, is_format: true, .. }) => {
                filled.any(|cell| cell.is_empty() || cell.contains(&separator))
            }
            Some(_) => true,
        };
        let mut items = has_several.then(|| Self::new(cells.len()))?;
        for cell in cells {
            let labels = &mut items.labels;
            match (cell, joined) {
                // Its reader has found the list to be sound.
                (Some(list), _) if is_list(list) => drop(entries(list, |_, item| {
                    labels.push((item != b"null").then_some(item.into()));
                })),
                (Some(text @ [b'"', _, _, ..]), Some(joined)) if is_json => {
                    joined.split(&unquoted(text), |label| labels.push(Some(as_json(label).into())));
                }
                (Some(text), Some(joined))
                    if !is_json && (joined.is_format || !text.is_empty()) =>
                {
                    joined.split(text, |label| labels.push(Some(label.into())));
                }
                (other, _) => labels.push(other.map(Cow::Borrowed)),
            }
            items.end_row();
        }
        Some(items)
    }

    /// `None` unless the column holds text.
    pub fn of_arrow_text(array: &ArrayRef, field: &Field, joined: Joined) -> Option<Self> {
        let kind = match field.data_type() {
            DataType::Dictionary(_, values) => values,
            other => other,
        };
        let is_text = matches!(kind, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View);
        let mut items = is_text.then(|| Self::new(array.len()))?;
        let is_read = spell_rows(array, field, |text| {
            items.labels.extend(text.is_empty().then_some(None));
            joined.split(text, |label| items.labels.push(Some(label.to_vec().into())));
            items.end_row();
        });
        is_read.then_some(items)
    }

    /// The names of the 0/1 columns that hold a 1. They are the first of the batch's `width`.
    pub fn of_indicators(
        columns: &'a Columns,
        target: usize,
        batch: &Batch,
        width: usize,
    ) -> Result<Self> {
        let Some(Declared::Labels(names)) = columns.declared.get(&target) else {
            return Err(Cause::NoColumns.into());
        };
        let wrong = |nth: usize, cell: &[u8]| {
            Fault::from(Cause::NotZeroOrOne { name: shown(&names[nth]), value: shown(cell) })
        };
        let mark_of = |cell: &[u8]| Mark::of(cell).or_else(|| Mark::given(cell, &columns.marks));
        let (rows, mut items) = (batch.rows(), Self::new(batch.rows()));
        let mut add_row = |marks: &mut dyn Iterator<Item = Mark>| {
            let found = marks.zip(names).filter(|(mark, _)| *mark != Mark::Zero);
            items.labels.extend(found.map(|(mark, name)| (mark == Mark::One).then(|| name.into())));
            items.end_row();
        };
        match (batch, &columns.types) {
            (Batch::Text { cells, line, .. }, types) => {
                let (is_json, mut marks) = (matches!(types, Types::Json), Vec::new());
                for (row, cells) in cells.chunks(width).enumerate() {
                    for (nth, cell) in cells.iter().take(names.len()).enumerate() {
                        let cell = cell.as_deref().unwrap_or_default();
                        let mark = mark_of(&if is_json { unquoted(cell) } else { cell.into() });
                        marks.push(
                            mark.ok_or_else(|| Fault {
                                line: Some(line(row)),
                                ..wrong(nth, cell)
                            })?,
                        );
                    }
                    add_row(&mut marks.drain(..));
                }
            }
            (Batch::Arrow { arrays, .. }, Types::Arrow(fields)) => {
                let mut marks = Vec::new();
                for (nth, (array, &column)) in arrays.iter().zip(&columns.label_columns).enumerate()
                {
                    let mut fault = None;
                    spell_rows(array, &fields[column], |cell| match mark_of(cell) {
                        Some(mark) => marks.push(mark),
                        None => drop(fault.get_or_insert_with(|| wrong(nth, cell))),
                    });
                    fault.map_or(Ok(()), Err)?;
                    if marks.len() != (nth + 1) * rows {
                        return Err(
                            Cause::nested(columns, column, fields[column].data_type()).into()
                        );
                    }
                }
                (0..rows)
                    .for_each(|row| add_row(&mut marks.iter().copied().skip(row).step_by(rows)));
            }
            (Batch::Arrow { .. }, _) => return Err(Cause::NoColumns.into()),
        }
        Ok(items)
    }
}

/// A cell of a 0/1 column.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Zero,
    One,
    Missing,
}

impl Mark {
    /// Of a value that the user has given as missing, or to be ignored.
    #[cold]
    fn given(cell: &[u8], marks: &Marks) -> Option<Self> {
        let (cell, value) = (trim(cell), Exact::of(trim(cell)));
        let is_it = |mark: &Vec<u8>| {
            mark.eq_ignore_ascii_case(cell) || (value.is_some() && Exact::of(mark) == value)
        };
        let ignored = marks.ignored.iter().any(is_it).then_some(Self::Zero);
        ignored.or(marks.missing.iter().any(is_it).then_some(Self::Missing))
    }

    #[inline]
    fn of(cell: &[u8]) -> Option<Self> {
        match trim(cell) {
            b"0" | b"0.0" | b"false" => Some(Self::Zero),
            b"1" | b"1.0" | b"true" => Some(Self::One),
            gap if is_gap(gap) && !gap.to_ascii_lowercase().ends_with(b"inf") => {
                Some(Self::Missing)
            }
            other => match Exact::of(other)? {
                Exact::Whole(0) => Some(Self::Zero),
                Exact::Whole(1) => Some(Self::One),
                _ => None,
            },
        }
    }
}

fn as_json(text: &[u8]) -> Vec<u8> {
    let mut json = Vec::new();
    push_quoted(&mut json, text);
    json
}

/// Of cells that look like lists and were not split, and of lists that look like rows of 0/1
/// columns. `listed` of the labels of these `rows` came in lists.
pub fn note(
    labels: &Values,
    columns: &Columns,
    target: usize,
    rows: u64,
    listed: u64,
) -> Option<Note> {
    let is_asked = columns.joined.is_some_and(|joined| joined.column == target);
    if !columns.label_columns.is_empty() || (is_asked && listed == 0) {
        return None;
    }
    let (mut first, mut texts) = (Values::default(), Vec::new());
    for label in labels.iter().take(NOTED_LABELS) {
        first.push(label, 0);
    }
    let types = if columns.constant.contains_key(&target) { &Types::Text } else { &columns.types };
    spell(&first, types, target, |spelled| {
        let is_wanted = |(nature, _): &(Nature, &[u8])| *nature == Nature::Text || listed > 0;
        texts.extend(spelled.filter(is_wanted).map(|(_, text)| text.to_vec()));
    });
    if listed > 0 {
        let are_marks = texts.iter().all(|text| Mark::of(text).is_some());
        return (are_marks && listed >= 2 * rows).then_some(Note::IndicatorLists);
    }
    let found = separator_in(&texts, columns.has_decimal_commas);
    let (separator, example) = found.filter(|_| !columns.declared.contains_key(&target))?;
    Some(Note::JoinedLabels { example: shown(example), separator })
}
