//! What a quote means in delimited text, where the user has not said.
//!
//! It is decided for each row, from that row and the table's width, so that a stray quote far
//! into a file is read as one near its start would be. Double quotes come first. Backslash escapes
//! are tried where those do not fit. Between tabs or spaces a quote is often plain text, so there
//! it never joins lines that are each a whole row, and never fails a line that is one.

use memchr::{memchr, memchr3, memmem};

use super::blocks::whole_lines;
use super::cells::{Dialect, Quoting, Separator, Token};
use super::{line_end, lines};
use crate::fault::{Cause, Parsed};

/// Splits text into rows of a known width.
#[derive(Debug, Clone, Copy)]
pub struct Splitter {
    pub separator: Separator,
    /// `None` leaves it to each row.
    pub quoting: Option<Quoting>,
    pub width: usize,
}

impl Splitter {
    pub fn dialect(self, quoting: Quoting) -> Dialect {
        Dialect { separator: self.separator, quoting }
    }

    pub fn may_have_plain_quotes(self) -> bool {
        let is_blank = matches!(self.separator, Separator::Spaces | Separator::Byte(b'\t'));
        self.quoting.is_none() && is_blank && self.width > 1
    }

    /// Splits the row that starts at `start`, and returns the position of its line end.
    pub fn split<'a>(
        self,
        text: &'a [u8],
        start: usize,
        tokens: &mut Vec<Token<'a>>,
    ) -> Parsed<usize> {
        let first = self.dialect(self.quoting.unwrap_or(Quoting::Double));
        let outcome = first.split(text, start, tokens);
        if self.quoting.is_some() {
            return outcome;
        }
        let fits = outcome.is_ok() && tokens.len() == self.width;
        let has_stray = tokens.iter().any(|it| !it.is_quoted && it.text.starts_with(b"\""));
        if fits && !has_stray && !self.joins_whole_rows(text, start, &outcome) {
            return outcome;
        }
        let line = &text[start..line_end(text, start)];
        let mut other = Vec::new();
        let reach = outcome.as_ref().map_or_else(|flaw| line_end(text, flaw.at), |end| *end);
        let reach = memchr(b'"', &text[reach..]).map_or(reach, |quote| reach + quote + 1);
        if memmem::find(&text[start..reach], b"\\\"").is_some() {
            let escaped = self.dialect(Quoting::Backslash).split(text, start, &mut other);
            let escaped_fits = escaped.is_ok() && other.len() == self.width;
            if escaped_fits && !self.joins_whole_rows(text, start, &escaped) {
                *tokens = other;
                return escaped;
            }
        }
        let is_sound = fits && !self.joins_whole_rows(text, start, &outcome);
        if is_sound || !self.may_have_plain_quotes() || !self.is_whole_row(line, &mut other) {
            return outcome;
        }
        for token in &mut other {
            if let [b'"', inner @ .., b'"'] = token.text {
                token.text = inner;
            }
        }
        *tokens = other;
        Ok(start + line.len())
    }

    /// The length of the whole rows at the start of `text`.
    pub fn whole_rows(self, text: &[u8]) -> usize {
        let text = &text[..whole_lines(text)];
        if self.quoting == Some(Quoting::None) {
            return text.len();
        }
        let (double, mut tokens) = (self.dialect(Quoting::Double), Vec::new());
        // Only a cell that may run past its line matters, and those are rare.
        let mut at = 0;
        while let Some(open) = memchr(b'"', &text[at..]).map(|length| at + length) {
            at = open + 1;
            if !double.starts_cell(text, open) {
                continue;
            }
            let stop = memchr3(b'"', b'\n', b'\r', &text[at..]).map_or(at, |length| at + length);
            if matches!(text[stop - 1..], [before, b'"', after, ..] if before != b'\\' && after != b'"')
            {
                at = stop + 1;
                continue;
            }
            let start = whole_lines(&text[..open]);
            if self.may_go_on(text, start, &mut tokens) {
                return start;
            }
            let end = self.split(text, start, &mut tokens);
            at = end.unwrap_or_else(|flaw| line_end(text, flaw.at)).max(at);
        }
        text.len()
    }

    /// Whether what follows `text` could change how the row at `start` is split.
    fn may_go_on<'a>(self, text: &'a [u8], start: usize, tokens: &mut Vec<Token<'a>>) -> bool {
        let mut is_open = |quoting| {
            let outcome = self.dialect(quoting).split(text, start, tokens);
            outcome.is_err_and(|flaw| *flaw.cause == Cause::OpenQuote)
        };
        let is_open = is_open(self.quoting.unwrap_or(Quoting::Double))
            || (self.quoting.is_none() && is_open(Quoting::Backslash));
        // A row at the start has a whole block under it to go by.
        let is_settled = || match self.split(text, start, &mut Vec::new()) {
            Ok(_) if self.may_have_plain_quotes() => self.are_whole_rows(text),
            outcome => outcome.is_ok(),
        };
        is_open && (start > 0 || !is_settled())
    }

    fn joins_whole_rows(self, text: &[u8], start: usize, end: &Parsed<usize>) -> bool {
        self.may_have_plain_quotes()
            && end.as_ref().is_ok_and(|&end| {
                line_end(text, start) < end && self.are_whole_rows(&text[start..end])
            })
    }

    fn are_whole_rows(self, text: &[u8]) -> bool {
        let mut tokens = Vec::new();
        lines(text).all(|(at, _)| self.is_whole_row(&text[at..line_end(text, at)], &mut tokens))
    }

    fn is_whole_row<'a>(self, line: &'a [u8], tokens: &mut Vec<Token<'a>>) -> bool {
        self.dialect(Quoting::None).split(line, 0, tokens).is_ok() && tokens.len() == self.width
    }
}
