//! The first rows of delimited text, as one separator cuts them.

use std::borrow::Cow;

use memchr::{memchr, memmem};

use crate::fault::Cause;
use crate::text::cells::{Quoting, Separator};
use crate::text::line_end;
use crate::text::quotes::Splitter;

/// Enough to tell one separator from another, and a header from the rows under it.
pub const SAMPLE_ROWS: usize = 200;

#[derive(Clone)]
pub struct Row<'a> {
    pub start: usize,
    /// The position of its line end.
    pub end: usize,
    pub cells: Vec<Cow<'a, [u8]>>,
    /// Whether an empty row lies above it.
    pub follows_gap: bool,
}

impl Row<'_> {
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], |cell| cell)
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.cell(0), [b'#' | b'%'] | [b'#' | b'%', b' ', ..])
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// Rows that are not empty.
pub struct Grid<'a> {
    pub separator: Separator,
    pub rows: Vec<Row<'a>>,
    /// The commonest number of cells in a row.
    pub width: usize,
    /// Rows of another width, and those that could not be split.
    pub misfits: usize,
    pub unsplit: usize,
    /// How many of the first rows are comments.
    pub comments: usize,
    /// Whether any row runs over several lines, or on past the end.
    has_long_quote: bool,
}

/// The text that grids are cut from.
#[derive(Clone, Copy)]
pub struct Cutter<'a> {
    pub text: &'a [u8],
    /// The user's word on it.
    pub quoting: Option<Quoting>,
    pub rows: usize,
}

impl<'a> Cutter<'a> {
    /// What a quote means depends on the width, so that is found first, under each meaning.
    pub fn grid(self, separator: Separator) -> Grid<'a> {
        let cut = |quoting, width| Grid::new(self, Splitter { separator, quoting, width });
        let first = cut(self.quoting.or(Some(Quoting::Double)), 0);
        let is_even = first.misfits == 0 && !first.has_long_quote;
        if self.quoting.is_some() || is_even || memchr(b'"', self.text).is_none() {
            return first;
        }
        let is_plain = Splitter { separator, quoting: None, width: 2 }.may_have_plain_quotes();
        let is_escaped = memmem::find(self.text, b"\\\"").is_some();
        let others = [(is_plain, Quoting::None), (is_escaped, Quoting::Backslash)];
        let others = others.into_iter().filter(|it| it.0).map(|it| cut(Some(it.1), 0));
        let fitting = |grid: &Grid| grid.rows.len() + grid.unsplit - grid.misfits;
        let mut widths = others.map(|grid| grid.width).filter(|width| *width != first.width);
        let usual = cut(None, first.width);
        let other = widths.next().map(|width| cut(None, width));
        let is_better = |other: &Grid| {
            other.misfits <= usual.misfits && other.width > 1 && fitting(other) > fitting(&usual)
        };
        other.filter(is_better).unwrap_or(usual)
    }
}

impl<'a> Grid<'a> {
    fn new(Cutter { text, rows: most, .. }: Cutter<'a>, splitter: Splitter) -> Self {
        let (mut rows, mut tokens) = (Vec::with_capacity(most.min(SAMPLE_ROWS)), Vec::new());
        let (mut start, mut unsplit, mut follows_gap, mut has_long_quote) = (0, 0, false, false);
        while start < text.len() && rows.len() + unsplit < most {
            let end = match splitter.split(text, start, &mut tokens) {
                Ok(end) => {
                    let is_quoted = tokens.iter().any(|token| token.is_quoted);
                    has_long_quote |= is_quoted && line_end(text, start) < end;
                    let cells = tokens.iter().map(|token| token.value()).collect();
                    let row = Row { start, end, cells, follows_gap };
                    follows_gap = row.filled() == 0;
                    rows.extend((!follows_gap).then_some(row));
                    end
                }
                // The sample may end inside a quoted cell.
                Err(flaw) if *flaw.cause == Cause::OpenQuote => {
                    has_long_quote = true;
                    break;
                }
                Err(flaw) => {
                    unsplit += 1;
                    line_end(text, flaw.at)
                }
            };
            start = end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        }
        let comments = rows.iter().take_while(|row| row.is_comment()).count();
        // A table may have a column of `#`.
        let comments = if comments == rows.len() { 0 } else { comments };
        let mut widths: Vec<_> = rows[comments..].iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let commonest = widths.chunk_by(usize::eq).map(|same| (same.len(), same[0]));
        let (fitting, width) = commonest.max().unwrap_or((0, 1));
        let (separator, misfits) = (splitter.separator, widths.len() + unsplit - fitting);
        Self { separator, rows, width, misfits, unsplit, comments, has_long_quote }
    }
}
