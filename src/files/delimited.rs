//! The rows of delimited text.

use std::borrow::Cow;

use memchr::memchr;

use super::blocks::whole_lines;
use super::cells::{Dialect, Separator, Token};
use super::cuts::{self, Cuts};
use super::fault::{Flaw, Parsed};
use super::separator;
use super::text::{Cell, plural, trim};

type Visit<'a, 'f> = dyn FnMut(usize, &[Cell<'a>]) -> Parsed<()> + 'f;

pub struct Delimited {
    pub dialect: Dialect,
    pub width: usize,
    pub has_header: bool,
}

impl Delimited {
    /// The length of the whole rows at the start of `text`.
    pub fn whole_rows(&self, text: &[u8]) -> usize {
        if memchr(b'"', text).is_none() {
            return whole_lines(text);
        }
        let regular = self.separator().and_then(|byte| cuts::whole_rows(text, byte));
        regular.unwrap_or_else(|| self.dialect.whole_rows(text))
    }

    pub fn rows<'a>(
        &self,
        text: &'a [u8],
        wanted: &[usize],
        mut visit: impl FnMut(usize, &[Cell<'a>]) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut cells: Vec<Cell> = vec![None; wanted.len()];
        let mut tokens = Vec::new();
        // Reads any row, and returns the position of its line end.
        let mut split = |start: usize, cells: &mut [Cell<'a>], visit: &mut Visit<'a, '_>| {
            let end = self.dialect.split(text, start, &mut tokens)?;
            if !self.is_empty_row(&tokens) {
                if tokens.len() != self.width {
                    return Err(self.wrong_width(tokens.len(), start));
                }
                for (cell, &column) in cells.iter_mut().zip(wanted) {
                    *cell = tokens.get(column).map(|&token| self.dialect.value(token));
                }
                visit(start, cells)?;
            }
            Ok(end)
        };

        let (mut cuts, mut start) = (Cuts::default(), 0);
        if !self.separator().is_some_and(|byte| cuts.find(text, byte)) {
            while start < text.len() {
                start = split(start, &mut cells, &mut visit)? + 1;
            }
            return Ok(());
        }
        let mut first = 0;
        for &last in &cuts.line_ends {
            let ends = &cuts.positions[first..=last as usize];
            let end = ends[ends.len() - 1] as usize;
            let mut has_value = false;
            if ends.len() == self.width {
                for (cell, &column) in cells.iter_mut().zip(wanted) {
                    let from = column.checked_sub(1).map_or(start, |left| ends[left] as usize + 1);
                    let value = self.regular_value(&text[from..ends[column] as usize]);
                    has_value |= !value.is_empty();
                    *cell = Some(value);
                }
            }
            if has_value {
                visit(start, &cells)?;
            } else if end > start {
                split(start, &mut cells, &mut visit)?;
            }
            (start, first) = (end + 1, last as usize + 1);
        }
        Ok(())
    }

    fn separator(&self) -> Option<u8> {
        match self.dialect.separator {
            Separator::Byte(byte) => Some(byte),
            Separator::Spaces => None,
        }
    }

    #[inline(always)]
    fn regular_value<'a>(&self, cell: &'a [u8]) -> Cow<'a, [u8]> {
        match cell {
            [b'"', text @ .., b'"'] => self.dialect.value(Token { text, is_quoted: true }),
            _ => Cow::Borrowed(trim(cell)),
        }
    }

    /// In a table of one column, `""` is how a missing value is told from an empty row.
    fn is_empty_row(&self, tokens: &[Token]) -> bool {
        let is_empty = |token: &Token| trim(token.text).is_empty();
        (tokens.iter()).all(|token| is_empty(token) && !(token.is_quoted && self.width == 1))
    }

    #[cold]
    fn wrong_width(&self, cells: usize, at: usize) -> Flaw {
        let separator = separator::name(self.dialect.separator);
        let others = if self.has_header { "the header has" } else { "other rows have" };
        let remedy = if cells < self.width {
            "complete the row or delete it".to_owned()
        } else {
            format!("put quotes around any value that holds {separator}")
        };
        let message = format!(
            "{}, but {others} {}: {remedy}, or pass --separator if it is not {separator}",
            plural(cells, "cell"),
            self.width
        );
        Flaw::new(at, message)
    }
}
