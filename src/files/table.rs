//! Opens a data file as a table: works out its format, and leaves it at its first row.

use std::io::Cursor;
use std::path::Path;

use encoding_rs::Encoding;

use super::arff::{self, Arff};
use super::blocks::{Block, Blocks, MAX_ROW_BYTES, Sample, whole_lines};
use super::cells::Dialect;
pub use super::cells::Separator;
use super::columns::{Choice, Columns};
use super::delimited::Delimited;
use super::fault::{Fault, Flaw, Parsed, Result};
use super::json_lines::{self, JsonLines};
use super::libsvm::{self, Libsvm};
use super::separator::{self, Grid};
use super::source::{self, Content, Foreign, Source};
use super::text::{Cell, line_end, lines, strip_prefix_any_case};
use super::{header, spreadsheet};
use crate::parallel::Stop;

/// Rows that are searched for the columns of a format that has no header.
const KEY_ROWS: usize = 1000;
const SNIFFED_BYTES: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Labels,
    /// The file is held in memory, so that columns which start late are found.
    AllColumns,
    Vectors,
}

/// What the user says about a file. Whatever is `None` is worked out.
#[derive(Clone, Default)]
pub struct Request {
    pub target: Option<Choice>,
    pub by: Vec<Choice>,
    pub header: Option<bool>,
    pub separator: Option<Separator>,
    pub encoding: Option<&'static Encoding>,
    pub purpose: Purpose,
}

pub(super) enum Format {
    Delimited(Delimited),
    Arff(Arff),
    Libsvm(Libsvm),
    JsonLines(JsonLines),
}

pub struct Table {
    pub columns: Columns,
    /// What was assumed on thin evidence.
    pub notes: Vec<String>,
    pub(super) format: Format,
    pub(super) blocks: Blocks,
}

/// A file that is read here, or one that is left to Python.
pub enum Opened<T> {
    Here(T),
    Foreign(Foreign),
}

pub fn open(path: &Path, request: &Request, stop: &Stop) -> Result<Opened<Table>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let table = match source::open(path, request.encoding, stop)? {
        Content::Foreign(foreign) => return Ok(Opened::Foreign(foreign)),
        Content::Text(source) => Table::of_text(Blocks::new(source, stop)?, &name, request, stop)?,
        Content::Zip(bytes) => {
            let (csv, note) = spreadsheet::to_csv(bytes, stop)?;
            let blocks = Blocks::new(Source::new(Box::new(Cursor::new(csv))), stop)?;
            check_text(blocks.sample())?;
            let mut table = Table::delimited(blocks, Some(Separator::Byte(b',')), false, request);
            table.notes.extend(note);
            table
        }
    };
    Ok(Opened::Here(table))
}

fn check_text(sample: Sample) -> Result<()> {
    let start = &sample.text[..sample.text.len().min(SNIFFED_BYTES)];
    let is_control = |&&byte: &&u8| matches!(byte, 0..=8 | 14..=25 | 28..=31);
    let controls = start.iter().filter(is_control).count();
    let message = match lines(sample.text).next() {
        None => "the file is empty",
        Some(_) if controls > 2 && 25 * controls > start.len() => {
            "this is not text, Parquet, Arrow or xlsx: convert it to one of those or, if it is \
             UTF-16 with no byte-order mark, pass --encoding utf-16le"
        }
        Some((_, line))
            if ["<!doctype", "<html", "<?xml"]
                .iter()
                .any(|tag| strip_prefix_any_case(line, tag).is_some()) =>
        {
            "this is a web page or XML, not a table: download the raw file"
        }
        Some(_) => return Ok(()),
    };
    Err(Fault::new(message))
}

impl Table {
    fn of_text(mut blocks: Blocks, name: &str, request: &Request, stop: &Stop) -> Result<Self> {
        let has_extension = |any: &[&str]| name.split('.').skip(1).any(|part| any.contains(&part));
        let named_delimited = has_extension(&["csv", "tsv"]);
        // A separator that is given for a whole folder is meant for its delimited files.
        let delimited =
            |blocks| Self::delimited(blocks, request.separator, named_delimited, request);
        let mut key_rows = KEY_ROWS;
        if request.purpose == Purpose::AllColumns {
            blocks.fill(usize::MAX, stop)?;
            key_rows = usize::MAX;
        }
        let sample = blocks.sample();
        if request.separator.is_none_or(|it| !matches!(it, Separator::Byte(..=8 | 14..=31))) {
            check_text(sample)?;
        }
        let (format, columns) = if arff::is_arff(sample.text) {
            return Self::arff(blocks, stop);
        } else if json_lines::is_json(sample.text) {
            let wants_labels = request.purpose != Purpose::Vectors;
            let (rows, columns) = json_lines::header(sample.text, key_rows, wants_labels)
                .map_err(|flaw| sample.locate(flaw))?;
            (Format::JsonLines(rows), columns)
        } else if has_extension(&["svm", "libsvm", "svmlight"]) || libsvm::is_libsvm(sample.text) {
            let wants_label_only = request.purpose == Purpose::Labels
                && request.target.is_none()
                && request.by.is_empty();
            let key_rows = if wants_label_only { 0 } else { key_rows };
            let (rows, columns) = libsvm::header(sample.text, key_rows);
            (Format::Libsvm(rows), columns)
        } else {
            return Ok(delimited(blocks));
        };
        Ok(Self { columns, notes: Vec::new(), format, blocks })
    }

    fn arff(mut blocks: Blocks, stop: &Stop) -> Result<Self> {
        let header = loop {
            let sample = blocks.sample();
            if let Some(header) = arff::header(sample).map_err(|flaw| sample.locate(flaw))? {
                break header;
            }
            if !blocks.grow(stop)? {
                return Err(Fault::new(format!(
                    "no @data line ends the header (within {} MiB): add one above the first row",
                    MAX_ROW_BYTES >> 20
                )));
            }
        };
        blocks.skip(header.start);
        Ok(Self {
            columns: header.columns,
            notes: header.notes,
            format: Format::Arff(header.rows),
            blocks,
        })
    }

    fn delimited(
        mut blocks: Blocks,
        mut separator: Option<Separator>,
        named_delimited: bool,
        request: &Request,
    ) -> Self {
        // Excel's own way to name the separator.
        let text = blocks.sample().text;
        let first_line = &text[..line_end(text, 0)];
        if let Some(&[byte]) = strip_prefix_any_case(first_line, "sep=") {
            separator = separator.or(Some(Separator::Byte(byte)));
            blocks.skip(first_line.len());
        }
        let (sample, target) = (blocks.sample(), request.target.as_ref());
        let (grid, note) = match separator {
            Some(separator) => (Grid::new(sample.text, separator), None),
            None => separator::detect(sample.text, named_delimited, target),
        };
        let dialect = Dialect::csv(grid.separator);
        let layout = header::find(sample, grid, request.header, target);
        blocks.skip(layout.start);
        Self {
            format: Format::Delimited(Delimited {
                dialect,
                width: layout.columns.names.len(),
                has_header: layout.has_header,
            }),
            columns: layout.columns,
            notes: note.into_iter().chain(layout.notes).collect(),
            blocks,
        }
    }

    /// The values that the file declares for a column.
    pub fn levels(&self, column: usize) -> Option<&[Vec<u8>]> {
        match &self.format {
            Format::Arff(arff) => arff.levels(column),
            _ => None,
        }
    }

    /// The cells of the column `first`, and then of each other column in order.
    pub fn read_columns(
        &mut self,
        first: usize,
        max_cells: usize,
        stop: &Stop,
    ) -> Result<Vec<Vec<Option<Vec<u8>>>>> {
        let others = (0..self.columns.names.len()).filter(|&column| column != first);
        let wanted: Vec<_> = std::iter::once(first).chain(others).collect();
        let mut columns = vec![Vec::new(); wanted.len()];
        let mut block = Block::default();
        while self.format.next_block(&mut self.blocks, &mut block, stop)? {
            self.format.rows(&block, &wanted, |at, cells| {
                if (columns[0].len() + 1) * wanted.len() > max_cells {
                    let message = format!("over the limit of {max_cells} cells: take a sample");
                    return Err(Flaw::new(at, message));
                }
                for (column, cell) in columns.iter_mut().zip(cells) {
                    column.push(cell.as_deref().map(<[u8]>::to_vec));
                }
                Ok(())
            })?;
        }
        Ok(columns)
    }
}

impl Format {
    pub fn next_block(&self, blocks: &mut Blocks, block: &mut Block, stop: &Stop) -> Result<bool> {
        match self {
            Self::Delimited(rows) => blocks.next(block, |text| rows.whole_rows(text), stop),
            _ => blocks.next(block, whole_lines, stop),
        }
    }

    /// Visits each row's position in the block and its `wanted` cells.
    pub fn rows<'a>(
        &'a self,
        block: &'a Block,
        wanted: &[usize],
        visit: impl FnMut(usize, &[Cell<'a>]) -> Parsed<()>,
    ) -> Result<()> {
        let text = &block.text;
        let outcome = match self {
            Self::Delimited(rows) => rows.rows(text, wanted, visit),
            Self::Arff(rows) => rows.rows(text, wanted, visit),
            Self::Libsvm(rows) => rows.rows(text, wanted, visit),
            Self::JsonLines(rows) => rows.rows(text, wanted, visit),
        };
        outcome.map_err(|flaw| block.origin.locate(text, flaw))
    }
}
