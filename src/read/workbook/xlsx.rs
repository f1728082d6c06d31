//! An xlsx workbook's largest sheet as CSV, so that one rule finds titles, headers and targets.

use std::io::{BufReader, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::xlsx_merged::Merged;
use super::xlsx_parts::{self, Area, NAME, cell_name};
use crate::Table;
use crate::fault::{Cause, Fault, Limit, Note, Result, guarded};
use crate::formats::Context;
use crate::formats::zip::Part;
use crate::limits::MAX_SHEET_BYTES;
use crate::sniff::refused;
use crate::source::Source;
use crate::splits::{sections, split_named};
use crate::text::blocks::Blocks;
use crate::text::cells::{Quoting, Separator};
use crate::text::shown;
use crate::text::{delimited, orange};
use lrid_core::parallel::Stop;
use lrid_store::stored::{Stored, StoredReader};

/// The longest number, with all its zeros.
const NUMBER_BYTES: usize = 400;
const CELLS_BETWEEN_CHECKS: usize = 1 << 12;

type Workbook = Xlsx<BufReader<StoredReader>>;

/// Rows without the empty cells at their ends.
#[derive(Default)]
struct Sheet {
    name: String,
    text: Vec<u8>,
    /// For each row that has any cell: its number from 0, its width and its start in `text`.
    rows: Vec<(usize, usize, usize)>,
    cells: usize,
    /// The note on its first formula that has no stored value.
    unstored: Option<Note>,
}

pub fn open(stored: &Stored, parts: &[Part], context: &Context) -> Result<Table> {
    let stop = context.stop;
    let may_merge = xlsx_parts::check(parts, stop)?;
    let wanted = context.request.section.as_deref();
    let Chosen { csv, notes, sections } =
        guarded(NAME, || largest_sheet(stored, parts, may_merge, wanted, stop))?;
    let blocks = Blocks::new(Source::of_bytes(csv, stop)?, stop)?;
    refused::check_text(blocks.sample(), context.request)?;
    let mut table = if orange::is(blocks.sample(), context) {
        orange::open(blocks, context)?
    } else {
        delimited::open_as(blocks, Some(Separator::Byte(b',')), Some(Quoting::Double), context)
    };
    table.notes.extend(notes);
    table.columns.sections = sections;
    Ok(table)
}

struct Chosen {
    csv: Vec<u8>,
    notes: Vec<Note>,
    sections: Vec<(&'static str, String)>,
}

/// Or else the one that is wanted.
fn largest_sheet(
    stored: &Stored,
    parts: &[Part],
    may_merge: bool,
    wanted: Option<&str>,
    stop: &Stop,
) -> Result<Chosen> {
    let mut workbook = Workbook::new(BufReader::new(stored.reader(0)))
        .map_err(|error| Fault::damaged(NAME, error))?;
    let names: Vec<_> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .filter(|name| wanted.is_none_or(|wanted| wanted == name))
        .collect();
    let sections =
        sections(names.iter().filter_map(|it| Some((split_named(it.trim())?, it.clone()))));
    let (mut largest, mut filled) = (Sheet::default(), 0);
    let mut totals = xlsx_parts::totals(parts)?;
    for name in names {
        let own = totals.remove(&name).unwrap_or_default();
        let merged =
            if may_merge { workbook.merge_cells_by_sheet_name(&name) } else { Ok(Vec::new()) };
        let merged = Merged::new(&merged.map_err(|error| Fault::damaged(NAME, error))?);
        let sheet = Sheet::read(&mut workbook, name, own, merged, stop)?;
        filled += usize::from(sheet.cells > 0);
        if sheet.cells > largest.cells {
            largest = sheet;
        }
    }
    drop(workbook);
    let name = shown(&largest.name);
    let note = (filled > 1).then_some(Note::LargestSheet { name, sheets: filled });
    let notes = note.into_iter().chain(largest.unstored.take()).collect();
    Ok(Chosen { csv: largest.padded()?, notes, sections })
}

impl Sheet {
    fn read(
        workbook: &mut Workbook,
        name: String,
        mut totals: Vec<Area>,
        mut merged: Merged,
        stop: &Stop,
    ) -> Result<Self> {
        // The next to come is the last.
        totals.sort_by_key(|[rows, _]| std::cmp::Reverse(*rows.end()));
        let damaged = |error: XlsxError| Fault::damaged(NAME, error);
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
        let mut sheet = Self { name, ..Self::default() };
        for seen in 0.. {
            if seen % CELLS_BETWEEN_CHECKS == 0 {
                stop.check()?;
            }
            let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? else {
                break;
            };
            let (row, column) = cell.pos;
            while totals.pop_if(|[rows, _]| *rows.end() < row).is_some() {}
            let mut here = totals.iter().rev().take_while(|[rows, _]| rows.contains(&row));
            let is_total = here.any(|[_, columns]| columns.contains(&column));
            if cell.value == DataRef::Empty {
                if cell.formula.is_some() && !is_total && sheet.unstored.is_none() {
                    sheet.unstored = Some(Note::UnstoredFormula(cell_name(row, column)));
                }
            } else if !is_total {
                sheet.fill(&mut merged, (row, column), stop)?;
                sheet.move_to(row as usize, column as usize)?;
                sheet.make_room(most_bytes(&cell.value))?;
                let start = sheet.text.len();
                write_cell(&mut sheet.text, &cell.value);
                merged.repeat((row, column), &sheet.text[start..]);
                sheet.cells += 1;
            }
        }
        sheet.fill(&mut merged, (u32::MAX, 0), stop)?;
        Ok(sheet)
    }

    /// Writes the values of the merged cells that come before a place.
    fn fill(&mut self, merged: &mut Merged, place: (u32, u32), stop: &Stop) -> Result<()> {
        while let Some(((row, column), text)) = merged.next_before(place) {
            stop.check()?;
            self.move_to(row as usize, column as usize)?;
            self.make_room(text.len())?;
            self.text.extend_from_slice(&text);
        }
        Ok(())
    }

    fn move_to(&mut self, row: usize, column: usize) -> Result<()> {
        let separators = match self.rows.last_mut() {
            Some((last, width, _)) if *last == row && column >= *width => {
                column + 1 - std::mem::replace(width, column + 1)
            }
            Some((last, ..)) if *last >= row => {
                return Err(Fault::damaged(NAME, "its cells are out of order"));
            }
            _ => {
                self.rows.try_reserve(1).map_err(|_| Cause::OutOfMemory)?;
                self.rows.push((row, column + 1, self.text.len()));
                column
            }
        };
        self.make_room(separators)?;
        self.text.resize(self.text.len() + separators, b',');
        Ok(())
    }

    /// Memory grows by a quarter at a time, and where there is none that is a fault.
    fn make_room(&mut self, bytes: usize) -> Result<()> {
        let length = self.text.len();
        if length + bytes > MAX_SHEET_BYTES {
            return Err(Limit::SheetBytes.into());
        }
        if length + bytes > self.text.capacity() {
            self.text.try_reserve_exact(bytes.max(length / 4)).map_err(|_| Cause::OutOfMemory)?;
        }
        Ok(())
    }

    /// All rows at one width, each on the line of its number.
    fn padded(self) -> Result<Vec<u8>> {
        let width = self.rows.iter().map(|&(_, width, _)| width).max().unwrap_or(0);
        let height = self.rows.last().map_or(0, |&(row, ..)| row);
        if width.saturating_mul(self.rows.len()).max(height) > MAX_SHEET_BYTES {
            return Err(Limit::SheetBytes.into());
        }
        let ends = self.rows.iter().skip(1).map(|&(.., start)| start);
        let (mut csv, mut line) = (Vec::new(), 0);
        let padding: usize = self.rows.iter().map(|&(_, filled, _)| width - filled).sum();
        csv.try_reserve_exact(self.text.len() + padding + height)
            .map_err(|_| Cause::OutOfMemory)?;
        for (&(row, filled, start), end) in self.rows.iter().zip(ends.chain([self.text.len()])) {
            csv.resize(csv.len() + row - std::mem::replace(&mut line, row), b'\n');
            csv.extend(&self.text[start..end]);
            csv.resize(csv.len() + width - filled, b',');
        }
        Ok(csv)
    }
}

/// What a cell takes as CSV, at most.
fn most_bytes(value: &DataRef) -> usize {
    let quoted = |text: &str| text.len() + 2 + memchr::memchr_iter(b'"', text.as_bytes()).count();
    match value {
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quoted(text)
        }
        _ => NUMBER_BYTES,
    }
}

fn write_cell(csv: &mut Vec<u8>, value: &DataRef) {
    let mut quoted = |text: &str| write!(csv, "\"{}\"", text.replace('"', "\"\""));
    // Writing to memory cannot fail.
    let _ = match value {
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quoted(text)
        }
        DataRef::Int(number) => write!(csv, "{number}"),
        DataRef::Float(number) => write!(csv, "{number}"),
        DataRef::Bool(truth) => write!(csv, "{}", if *truth { "TRUE" } else { "FALSE" }),
        DataRef::DateTime(time) if time.is_duration() => write!(csv, "{}", time.as_f64()),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => write!(csv, "{year}-{month:02}-{day:02}"),
            (year, month, day, h, m, s, ms) => {
                write!(csv, "{year}-{month:02}-{day:02} {h:02}:{m:02}:{s:02}.{ms:03}")
            }
        },
        DataRef::Error(error) => write!(csv, "{error}"),
        DataRef::Empty => Ok(()),
    };
}
