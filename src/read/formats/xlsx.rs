//! An xlsx workbook's largest sheet as CSV, so that one rule finds titles, headers and targets.

use std::io::{Cursor, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::{Context, Opened, delimited, refused};
use crate::parallel::Stop;
use crate::read::blocks::Blocks;
use crate::read::cells::{Quoting, Separator};
use crate::read::fault::{Fault, Limit, Note, Result, guarded};
use crate::read::limits::MAX_SHEET_BYTES;
use crate::read::source::Source;
use crate::read::text::shown;

const NAME: &str = "workbook";
const WORKBOOK_PARTS: [&str; 8] =
    ["[Content_Types]", "[trash]", "_rels", "customXml", "docMetadata", "docProps", "xl/", "xl\\"];
const CELLS_BETWEEN_CHECKS: usize = 1 << 12;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// Rows without the empty cells at their ends.
#[derive(Default)]
struct Sheet {
    name: String,
    text: Vec<u8>,
    /// For each row that has any cell: its number from 0, its width and its start in `text`.
    rows: Vec<(usize, usize, usize)>,
    cells: usize,
}

/// Whether this is a zip archive whose first file is a part of a workbook.
pub fn is(head: &[u8]) -> bool {
    let first_name = head.get(30..).unwrap_or_default();
    head.starts_with(b"PK\x03\x04")
        && WORKBOOK_PARTS.iter().any(|part| first_name.starts_with(part.as_bytes()))
}

pub fn open(source: Source, context: &Context) -> Result<Opened> {
    let (zip, stop) = (source.read_all(context.stop)?, context.stop);
    let (csv, note) = guarded(NAME, || largest_sheet(zip, stop))?;
    let blocks = Blocks::new(Source::of_bytes(csv, stop)?, stop)?;
    refused::check_text(blocks.sample(), context.request)?;
    let mut table =
        delimited::open_as(blocks, Some(Separator::Byte(b',')), Some(Quoting::Double), context);
    table.notes.extend(note);
    Ok(Opened::Table(table))
}

/// The text, and a note if there were several sheets to choose from.
fn largest_sheet(zip: Vec<u8>, stop: &Stop) -> Result<(Vec<u8>, Option<Note>)> {
    let mut workbook =
        Workbook::new(Cursor::new(zip)).map_err(|error| Fault::damaged(NAME, error))?;
    let names: Vec<_> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    let (mut largest, mut filled) = (Sheet::default(), 0);
    for name in names {
        let sheet = Sheet::read(&mut workbook, name, stop)?;
        filled += usize::from(sheet.cells > 0);
        if sheet.cells > largest.cells {
            largest = sheet;
        }
    }
    let name = shown(&largest.name);
    let note = (filled > 1).then_some(Note::LargestSheet { name, sheets: filled });
    Ok((largest.padded()?, note))
}

impl Sheet {
    fn read(workbook: &mut Workbook, name: String, stop: &Stop) -> Result<Self> {
        let damaged = |error: XlsxError| Fault::damaged(NAME, error);
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
        let mut sheet = Self { name, ..Self::default() };
        for seen in 0.. {
            if seen % CELLS_BETWEEN_CHECKS == 0 {
                stop.check()?;
            }
            let Some(cell) = cells.next_cell().map_err(damaged)? else {
                break;
            };
            if *cell.get_value() != DataRef::Empty {
                let (row, column) = cell.get_position();
                sheet.move_to(row as usize, column as usize)?;
                write_cell(&mut sheet.text, cell.get_value());
                sheet.cells += 1;
            }
        }
        Ok(sheet)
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
                self.rows.push((row, column + 1, self.text.len()));
                column
            }
        };
        if self.text.len() + separators > MAX_SHEET_BYTES {
            return Err(Limit::SheetBytes.into());
        }
        self.text.resize(self.text.len() + separators, b',');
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
        for (&(row, filled, start), end) in self.rows.iter().zip(ends.chain([self.text.len()])) {
            csv.resize(csv.len() + row - std::mem::replace(&mut line, row), b'\n');
            csv.extend(&self.text[start..end]);
            csv.resize(csv.len() + width - filled, b',');
        }
        Ok(csv)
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
