//! The column that says how many samples each row stands for.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use lrid_read::Batch;
use lrid_read::columns::{Columns, Types};
use lrid_read::fault::{Cause, Fault, Note, Result};
use lrid_read::nested::json_text::{entries, unquoted};
use lrid_read::spelling::{Exact, spell_rows};
use lrid_read::text::{may_mark_thousands, shown, trim};

/// Up to this sum, counts are exact as floats too.
const MAX_TOTAL: u64 = 1 << 53;

/// What the threads of a file know of its weights.
#[derive(Default)]
pub struct Weights {
    total: AtomicU64,
    has_zero: AtomicBool,
}

impl Weights {
    /// The weight of each row, from one of the `wanted` columns. A list weighs as many as its items.
    pub fn of(
        &self,
        batch: &Batch,
        columns: &Columns,
        column: usize,
        wanted: &[usize],
    ) -> Result<Vec<i64>> {
        let (mut weights, mut wrong) = (Vec::with_capacity(batch.rows()), None);
        let mut add = |weight: Option<u64>, cell: &[u8]| match weight.filter(|it| self.fits(*it)) {
            Some(weight) => weights.push(weight as i64),
            None => drop(wrong.get_or_insert_with(|| (weights.len(), cell.to_vec()))),
        };
        let is_list = |cell: &[u8]| matches!(columns.types, Types::Json) && cell.starts_with(b"[");
        match (wanted.iter().position(|it| *it == column), batch, &columns.types) {
            (Some(nth), Batch::Text { cells, .. }, types) => {
                for cell in cells.iter().skip(nth).step_by(wanted.len()) {
                    match cell.as_deref().unwrap_or_default() {
                        list if is_list(list) => add(Some(length(list)), list),
                        json if matches!(types, Types::Json) => {
                            add(count(&unquoted(json)), &unquoted(json));
                        }
                        text => add(written_count(text, columns.has_decimal_commas), text),
                    }
                }
            }
            (Some(nth), Batch::Arrow { arrays, .. }, Types::Arrow(fields)) => {
                if let Some(lengths) = lengths(&arrays[nth]) {
                    for length in lengths {
                        add(length, b"");
                    }
                } else if !spell_rows(&arrays[nth], &fields[column], |it| add(count(it), it)) {
                    return Err(Cause::nested(columns, column, fields[column].data_type()).into());
                }
            }
            _ => {
                let cell = columns.constant.get(&column).and_then(Option::as_deref);
                let cell = cell.unwrap_or_default();
                (0..batch.rows()).for_each(|_| add(count(cell), cell));
            }
        }
        let Some((row, cell)) = wrong else {
            return Ok(weights);
        };
        let (name, value) = (columns.shown(column), (!cell.is_empty()).then(|| shown(cell)));
        let line = if let Batch::Text { line, .. } = batch { Some(line(row)) } else { None };
        Err(Fault { line, ..Cause::NotWeight { name, value }.into() })
    }

    /// Adds a weight to the total, unless that would pass its limit.
    fn fits(&self, weight: u64) -> bool {
        if weight == 0 {
            self.has_zero.store(true, Relaxed);
        }
        let add = |total: u64| total.checked_add(weight).filter(|sum| *sum <= MAX_TOTAL);
        self.total.fetch_update(Relaxed, Relaxed, add).is_ok()
    }

    pub fn note(&self) -> Option<Note> {
        self.has_zero.load(Relaxed).then_some(Note::ZeroCounts)
    }
}

fn count(cell: &[u8]) -> Option<u64> {
    match Exact::of(trim(cell))? {
        Exact::Whole(whole) => whole.try_into().ok(),
        Exact::Float(_) => None,
    }
}

/// A count in text, which may have a mark between its thousands.
fn written_count(text: &[u8], has_decimal_commas: bool) -> Option<u64> {
    let mark = if has_decimal_commas { b'.' } else { b',' };
    let groups = || text.split(move |byte| *byte == mark);
    let is_grouped = matches!(groups().next(), Some([b'1'..=b'9', rest @ ..]) if rest.len() < 3)
        && text.contains(&mark)
        && groups().skip(1).all(|group| group.len() == 3);
    if is_grouped {
        return count(&groups().collect::<Vec<_>>().concat());
    }
    // 1.000 could be one or a thousand.
    count(text).filter(|_| !may_mark_thousands(text, b'.'))
}

fn length(list: &[u8]) -> u64 {
    let mut length = 0;
    drop(entries(list, |_, _| length += 1));
    length
}

/// `None` unless the array holds lists.
fn lengths(array: &ArrayRef) -> Option<Vec<Option<u64>>> {
    let lengths: Vec<_> = match array.as_list_opt::<i32>() {
        Some(lists) => lists.offsets().lengths().collect(),
        None => array.as_list_opt::<i64>()?.offsets().lengths().collect(),
    };
    let valid = |(row, length)| array.is_valid(row).then_some(length as u64);
    Some(lengths.into_iter().enumerate().map(valid).collect())
}
