//! The rows of delimited text.

use std::borrow::Cow;

use memchr::{memchr_iter, memchr3, memrchr_iter};

use super::cells::{Dialect, Separator, Token};
use super::fault::{Flaw, Parsed};
use super::separator;
use super::text::{Cell, is_space, plural, trim};

pub struct Delimited {
    pub dialect: Dialect,
    pub width: usize,
    pub has_header: bool,
}

impl Delimited {
    pub fn rows<'a>(
        &self,
        text: &'a [u8],
        wanted: &[usize],
        mut visit: impl FnMut(usize, &[Cell<'a>]) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut cells: Vec<Cell> = vec![None; wanted.len()];
        let mut tokens = Vec::new();
        // Seeking each wanted cell beats splitting the row only while they are few.
        let separator = match self.dialect.separator {
            Separator::Byte(byte) if wanted.len() <= 4 => Some(byte),
            _ => None,
        };
        let mut start = 0;
        while start < text.len() {
            let rest = &text[start..];
            let length = memchr3(b'\n', b'\r', b'"', rest).unwrap_or(rest.len());
            let mut end = start + length;
            if let Some(separator) = separator
                && rest.get(length) != Some(&b'"')
            {
                let line = &rest[..length];
                if !line.iter().all(|&byte| byte == separator || is_space(byte)) {
                    self.check_width(memchr_iter(separator, line).count() + 1, start)?;
                    for (cell, &column) in cells.iter_mut().zip(wanted) {
                        *cell = Some(Cow::Borrowed(trim(self.seek(line, separator, column))));
                    }
                    visit(start, &cells)?;
                }
            } else {
                end = self.dialect.split(text, start, &mut tokens)?;
                if !self.is_empty_row(&tokens) {
                    self.check_width(tokens.len(), start)?;
                    for (cell, &column) in cells.iter_mut().zip(wanted) {
                        *cell = tokens.get(column).map(|&token| self.dialect.value(token));
                    }
                    visit(start, &cells)?;
                }
            }
            start = end
                + if text[end..].starts_with(b"\r\n") {
                    2
                } else {
                    1
                };
        }
        Ok(())
    }

    /// A cell of a line without quotes, sought from the nearer end.
    #[inline]
    fn seek<'a>(&self, line: &'a [u8], separator: u8, column: usize) -> &'a [u8] {
        let after = self.width.saturating_sub(column + 1);
        let (start, end) = if column < after {
            let mut cuts = memchr_iter(separator, line);
            (column.checked_sub(1).and_then(|n| cuts.nth(n)), cuts.next())
        } else {
            let mut cuts = memrchr_iter(separator, line);
            let end = after.checked_sub(1).and_then(|n| cuts.nth(n));
            (cuts.next(), end)
        };
        &line[start.map_or(0, |cut| cut + 1)..end.unwrap_or(line.len())]
    }

    /// In a table of one column, `""` is how a missing value is told from an empty row.
    fn is_empty_row(&self, tokens: &[Token]) -> bool {
        let is_empty = |token: &Token| trim(token.text).is_empty();
        (tokens.iter()).all(|token| is_empty(token) && !(token.is_quoted && self.width == 1))
    }

    #[inline]
    fn check_width(&self, cells: usize, at: usize) -> Parsed<()> {
        if cells == self.width {
            Ok(())
        } else {
            Err(self.wrong_width(cells, at))
        }
    }

    #[cold]
    fn wrong_width(&self, cells: usize, at: usize) -> Flaw {
        let separator = separator::name(self.dialect.separator);
        let others = if self.has_header {
            "the header has"
        } else {
            "other rows have"
        };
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
