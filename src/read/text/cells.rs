//! Splits a row into cells: one tokeniser for CSV, ARFF, KEEL and rows aligned with spaces.
//!
//! CSV libraries mend what must be reported here. They close an open quote at the end of the file
//! or at the next row's opening quote, which drops rows without a word.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3};

use super::{is_line_end, is_space, line_end, shown, trim};
use crate::fault::{Cause, Flaw, Limit, Parsed};
use crate::limits::MAX_COLUMNS;
pub use crate::request::{Quoting, Separator};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dialect {
    pub separator: Separator,
    pub quoting: Quoting,
}

/// A cell as it stands in the text, without its padding.
#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    /// What is between the quotes, if there are any.
    pub text: &'a [u8],
    pub is_quoted: bool,
    /// That by which escapes are undone.
    pub quoting: Quoting,
}

impl<'a> Token<'a> {
    /// What it says, with its escapes undone.
    #[inline]
    pub fn value(self) -> Cow<'a, [u8]> {
        let text = trim(self.text);
        let is_escape = |byte: u8| match self.quoting {
            Quoting::Double => self.is_quoted && byte == b'"',
            Quoting::Backslash => byte == b'\\' || (self.is_quoted && byte == b'"'),
            Quoting::None => false,
            Quoting::Arff => self.is_quoted && byte == b'\\',
        };
        let may_escape = self.is_quoted || self.quoting == Quoting::Backslash;
        if !may_escape || !text.iter().any(|&byte| is_escape(byte)) {
            return Cow::Borrowed(text);
        }
        let mut value = Vec::with_capacity(text.len());
        let mut bytes = text.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            // R escapes quotes alone, so a backslash before a letter is itself.
            let is_escaped = |next: &u8| {
                is_escape(byte) && (self.quoting == Quoting::Arff || !next.is_ascii_alphanumeric())
            };
            value.push(match bytes.next_if(is_escaped) {
                Some(b'n') => b'\n',
                Some(b'r') => b'\r',
                Some(b't') => b'\t',
                escaped => escaped.unwrap_or(byte),
            });
        }
        Cow::Owned(value)
    }
}

impl Dialect {
    pub const ARFF: Self = Self { separator: Separator::Byte(b','), quoting: Quoting::Arff };

    /// Splits the row that starts at `start`, and returns the position of its line end.
    pub fn split<'a>(
        self,
        text: &'a [u8],
        start: usize,
        tokens: &mut Vec<Token<'a>>,
    ) -> Parsed<usize> {
        tokens.clear();
        let at_row_end = |at: usize| text.get(at).is_none_or(|&byte| is_line_end(byte));
        let mut at = start;
        loop {
            at = self.skip_padding(text, at);
            if self.separator == Separator::Spaces && at_row_end(at) {
                return Ok(at);
            }
            if tokens.len() == MAX_COLUMNS {
                return Err(Flaw::new(start, Cause::Over(Limit::RowCells)));
            }
            let (token, end) = self.token(text, at)?;
            tokens.push(token);
            if at_row_end(end) {
                return Ok(end);
            }
            at = end + 1;
        }
    }

    /// The cell that starts at `start`, and the position of the separator or line end after it.
    #[inline]
    pub fn token(self, text: &[u8], start: usize) -> Parsed<(Token<'_>, usize)> {
        let quote = text.get(start).copied().filter(|&byte| self.is_quote(byte));
        let ends_cell = |&byte: &u8| self.separates(byte) || is_line_end(byte);
        if let Some(quote) = quote {
            let close = (self.closing_quote(text, start, quote))
                .ok_or_else(|| Flaw::new(start, Cause::OpenQuote))?;
            let inner = &text[start + 1..close];
            let end = match self.separator {
                Separator::Byte(_) => self.skip_padding(text, close + 1),
                Separator::Spaces => close + 1,
            };
            if text.get(end).is_none_or(ends_cell) {
                let token = Token { text: inner, is_quoted: true, quoting: self.quoting };
                return Ok((token, end));
            }
            // `"Quoted" words` is plain text, unless the quotes hide where a cell would end.
            if inner.iter().any(ends_cell) {
                let line = shown(&text[start..line_end(text, start)]);
                return Err(Flaw::new(start, Cause::QuoteInCell(line)));
            }
        }
        let end = start + self.bare_length(&text[start..]);
        let token =
            Token { text: trim(&text[start..end]), is_quoted: false, quoting: self.quoting };
        Ok((token, end))
    }

    #[inline]
    pub fn separates(self, byte: u8) -> bool {
        match self.separator {
            Separator::Byte(separator) => byte == separator,
            Separator::Spaces => byte == b' ' || byte == b'\t',
        }
    }

    #[inline]
    pub fn skip_padding(self, text: &[u8], mut at: usize) -> usize {
        while text.get(at).is_some_and(|&byte| self.pads(byte)) {
            at += 1;
        }
        at
    }

    #[inline]
    fn pads(self, byte: u8) -> bool {
        is_space(byte) && !is_line_end(byte) && self.separator != Separator::Byte(byte)
    }

    #[inline]
    fn is_quote(self, byte: u8) -> bool {
        (byte == b'"' && self.quoting != Quoting::None)
            || (byte == b'\'' && self.quoting == Quoting::Arff)
    }

    pub fn starts_cell(self, text: &[u8], at: usize) -> bool {
        let mut before = text[..at].iter().rev();
        let boundary = before.find(|&&byte| self.separates(byte) || !self.pads(byte));
        boundary.is_none_or(|&byte| self.separates(byte) || is_line_end(byte))
    }

    #[inline]
    fn bare_length(self, text: &[u8]) -> usize {
        // Most cells are short, and end before a search by vectors would have started.
        const SHORT: usize = 16;
        let ends_cell = |&byte: &u8| self.separates(byte) || is_line_end(byte);
        let length = match self.separator {
            _ if self.quoting == Quoting::Backslash => {
                let mut is_escaped = false;
                text.iter().position(|byte| {
                    let ends = ends_cell(byte) && (!is_escaped || is_line_end(*byte));
                    is_escaped = !is_escaped && *byte == b'\\';
                    ends
                })
            }
            Separator::Byte(separator) => text
                .iter()
                .take(SHORT)
                .position(ends_cell)
                .or_else(|| Some(SHORT + memchr3(separator, b'\n', b'\r', text.get(SHORT..)?)?)),
            Separator::Spaces => text.iter().position(ends_cell),
        };
        length.unwrap_or(text.len())
    }

    #[inline]
    fn closing_quote(self, text: &[u8], open: usize, quote: u8) -> Option<usize> {
        let mut at = open + 1;
        loop {
            let rest = text.get(at..)?;
            at += match self.quoting {
                Quoting::Double => memchr(quote, rest)?,
                _ => memchr2(quote, b'\\', rest)?,
            };
            let is_doubled = self.quoting != Quoting::Arff && text.get(at + 1) == Some(&quote);
            if text[at] == quote && !is_doubled {
                return Some(at);
            }
            at += 2;
        }
    }
}
