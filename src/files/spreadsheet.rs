//! An xlsx workbook's largest sheet as CSV, so that one rule finds titles, headers and targets.

use std::io::{Cursor, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::fault::{Fault, Result};
use super::text::shown;
use crate::parallel::Stop;

const MAX_SHEET_BYTES: usize = 1 << 30;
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

/// The text, and a note if there were several sheets to choose from.
pub fn to_csv(zip: Vec<u8>, stop: &Stop) -> Result<(Vec<u8>, Option<String>)> {
    // The library does not promise to survive every damaged workbook.
    catch_unwind(AssertUnwindSafe(|| largest_sheet(zip, stop)))
        .unwrap_or_else(|_| Err(Fault::new("the workbook is damaged: save it again")))
}

fn largest_sheet(zip: Vec<u8>, stop: &Stop) -> Result<(Vec<u8>, Option<String>)> {
    let mut workbook = Workbook::new(Cursor::new(zip)).map_err(|error| {
        Fault::new(format!("this is not a whole xlsx workbook ({error}): save it again"))
    })?;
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
    let note = (filled > 1).then(|| format!("sheet {name} was read, the largest of {filled}"));
    Ok((largest.padded()?, note))
}

fn too_large() -> Fault {
    let limit = MAX_SHEET_BYTES >> 30;
    Fault::new(format!("the sheet is over the limit of {limit} GiB as text: save it as CSV"))
}

impl Sheet {
    fn read(workbook: &mut Workbook, name: String, stop: &Stop) -> Result<Self> {
        let damaged = |error: XlsxError| {
            Fault::new(format!("the workbook is damaged ({error}): save it again"))
        };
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
                return Err(Fault::new("the sheet's cells are out of order: save it again"));
            }
            _ => {
                self.rows.push((row, column + 1, self.text.len()));
                column
            }
        };
        if self.text.len() + separators > MAX_SHEET_BYTES {
            return Err(too_large());
        }
        self.text.resize(self.text.len() + separators, b',');
        Ok(())
    }

    /// All rows at one width, each on the line of its number.
    fn padded(self) -> Result<Vec<u8>> {
        let width = self.rows.iter().map(|&(_, width, _)| width).max().unwrap_or(0);
        let height = self.rows.last().map_or(0, |&(row, ..)| row);
        if width.saturating_mul(self.rows.len()).max(height) > MAX_SHEET_BYTES {
            return Err(too_large());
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
