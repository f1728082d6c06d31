//! Delimited text: commas, semicolons, tabs, bars or runs of spaces.

use std::borrow::Cow;

use memchr::memchr;

use super::blocks::{Blocks, whole_lines};
use super::cells::{Quoting, Separator, Token};
use super::cuts::Scanner;
use super::not_samples::NotSamples;
use super::quotes::Splitter;
use super::rows::{Rows, TextFormat, TextReader};
use crate::Table;
use crate::fault::{Cause, Flaw, Note, Result};
use crate::formats::Context;
use crate::request::Purpose;
use crate::sniff::grid::{Cutter, SAMPLE_ROWS};
use crate::sniff::{header, separator};
use crate::text::{line_end, strip_prefix_any_case, trim};
use lrid_core::isa::Isa;

/// Most files show within these rows that they are plain, which spares a longer look.
const PLAIN_ROWS: usize = 5;

struct Delimited {
    splitter: Splitter,
    has_header: bool,
    isa: Isa,
    /// `None` where every row counts.
    not_samples: Option<NotSamples>,
}

#[expect(clippy::unnecessary_wraps, reason = "the registry's signature")]
pub fn open(mut blocks: Blocks, context: &Context) -> Result<Table> {
    let mut separator = context.request.separator;
    // Excel's own way to name the separator.
    let text = blocks.sample().text;
    let first_line = &text[..line_end(text, 0)];
    if let Some(&[byte]) = strip_prefix_any_case(first_line, "sep=") {
        separator = separator.or(Some(Separator::Byte(byte)));
        blocks.skip(first_line.len());
    }
    Ok(open_as(blocks, separator, context.request.quoting, context))
}

/// Whatever is `None` is worked out.
pub fn open_as(
    mut blocks: Blocks,
    separator: Option<Separator>,
    quoting: Option<Quoting>,
    context: &Context,
) -> Table {
    let (sample, target) = (blocks.sample(), context.request.target.as_ref());
    let is_named = context.has_extension(&["csv", "tsv"]);
    let cut = |rows| {
        let cutter = Cutter { text: sample.text, quoting, rows };
        match separator {
            Some(separator) => (cutter.grid(separator), None),
            None => separator::detect(cutter, is_named, target),
        }
    };
    let (glance, doubt) = cut(PLAIN_ROWS);
    let is_open = doubt.is_none() && context.request.header != Some(false);
    let (layout, separator, note) =
        if let Some(layout) = header::plain(&glance, target).filter(|_| is_open) {
            (layout, glance.separator, None)
        } else {
            let (grid, note) = cut(SAMPLE_ROWS);
            let separator = grid.separator;
            (header::find(sample, grid, context.request.header, target), separator, note)
        };
    // Count vectors have their own notes on totals.
    let is_sifted = layout.has_header && context.request.purpose != Purpose::Vectors;
    let not_samples =
        is_sifted.then(|| NotSamples::new(&layout.columns.names, &sample.text[..layout.start]));
    blocks.skip(layout.start);
    let splitter = Splitter { separator, quoting, width: layout.columns.names.len() };
    let (has_header, isa) = (layout.has_header, context.isa);
    let format = Delimited { splitter, has_header, isa, not_samples };
    Table {
        columns: layout.columns,
        notes: note.into_iter().chain(layout.notes).collect(),
        reader: TextReader::boxed(format, blocks),
    }
}

impl TextFormat for Delimited {
    fn whole_rows(&self, text: &[u8]) -> usize {
        if memchr(b'"', text).is_none() {
            return whole_lines(text);
        }
        let regular = self.scanner().and_then(|scanner| scanner.whole_rows(text));
        regular.filter(|length| *length > 0).unwrap_or_else(|| self.splitter.whole_rows(text))
    }

    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let (mut tokens, mut start) = (Vec::new(), 0);
        let not_samples = self.not_samples.as_ref();
        let last = not_samples.filter(|_| rows.ends_file());
        let text = last.map_or(text, |it| it.without_total(text, self.splitter, wanted));
        let Some(cuts) = self.scanner().and_then(|scanner| scanner.cuts(text)) else {
            while start < text.len() {
                start = self.any_row(text, start, wanted, &mut tokens, rows)? + 1;
            }
            return Ok(());
        };
        let mut first = 0;
        for &last in &cuts.line_ends {
            let ends = &cuts.positions[first..=last as usize];
            let end = ends[ends.len() - 1] as usize;
            let mut has_value = false;
            let may_be_header = not_samples.is_some_and(|it| it.may_end_in_header(&text[..end]));
            if ends.len() == self.splitter.width && !may_be_header {
                for &column in wanted {
                    let from = column.checked_sub(1).map_or(start, |left| ends[left] as usize + 1);
                    has_value |= self.add_regular(&text[from..ends[column] as usize], rows);
                }
                if !has_value {
                    rows.undo(wanted.len());
                }
            }
            if has_value {
                rows.end_row(start)?;
            } else if end > start {
                self.any_row(&text[..end], start, wanted, &mut tokens, rows)?;
            }
            (start, first) = (end + 1, last as usize + 1);
        }
        Ok(())
    }

    fn late_notes(&self) -> Vec<Note> {
        self.not_samples.as_ref().map(NotSamples::notes).unwrap_or_default()
    }
}

impl Delimited {
    fn scanner(&self) -> Option<Scanner> {
        let quoting = self.splitter.quoting.unwrap_or(Quoting::Double);
        match (self.splitter.separator, quoting) {
            (Separator::Byte(separator), Quoting::Double | Quoting::None) => {
                let joins_lines = !self.splitter.may_have_plain_quotes();
                Some(Scanner { isa: self.isa, separator, quoting, joins_lines })
            }
            _ => None,
        }
    }

    /// Reads the row at `start`, however it is written, and returns the position of its line end.
    fn any_row<'a>(
        &self,
        text: &'a [u8],
        start: usize,
        wanted: &[usize],
        tokens: &mut Vec<Token<'a>>,
        rows: &mut Rows<'a, '_>,
    ) -> Result<usize> {
        let Splitter { separator, width, .. } = self.splitter;
        let end = self.splitter.split(text, start, tokens).map_err(|flaw| rows.locate(flaw))?;
        // In a table of one column, `""` is how a missing value is told from an empty row.
        if tokens.iter().all(|it| trim(it.text).is_empty() && !(it.is_quoted && width == 1)) {
            return Ok(end);
        }
        if self.not_samples.as_ref().is_some_and(|it| it.is_header(tokens)) {
            return Ok(end);
        }
        if tokens.len() != width {
            let (cells, has_header) = (tokens.len(), self.has_header);
            let cause = Cause::Width { cells, width, has_header, separator };
            return Err(rows.locate(Flaw::new(start, cause)));
        }
        rows.row(start, wanted.iter().map(|&column| tokens.get(column).map(|it| it.value())))?;
        Ok(end)
    }

    /// Returns whether the cell has a value.
    #[inline(always)]
    fn add_regular<'a>(&self, cell: &'a [u8], rows: &mut Rows<'a, '_>) -> bool {
        let text = match cell {
            [b'"', text @ .., b'"'] if self.splitter.quoting != Some(Quoting::None) => {
                match (Token { text, is_quoted: true, quoting: Quoting::Double }).value() {
                    Cow::Borrowed(text) => text,
                    // It has at least the quote that was escaped.
                    unescaped @ Cow::Owned(_) => {
                        rows.cell(Some(unescaped));
                        return true;
                    }
                }
            }
            _ => trim(cell),
        };
        rows.borrowed_cell(text);
        !text.is_empty()
    }
}
