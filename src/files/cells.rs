//! Splits a row into cells: one tokeniser for CSV, ARFF, KEEL and rows aligned with spaces.
//!
//! CSV libraries mend what must be reported here. They close an open quote at the end of the file
//! or at the next row's opening quote, which drops rows without a word.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3};

use super::blocks::whole_lines;
use super::fault::{Flaw, Parsed};
use super::text::{is_line_end, is_space, line_end, shown, trim};

pub const MAX_COLUMNS: usize = 5_000_000;
pub const OPEN_QUOTE: &str = "a quote is never closed: close it, or remove it";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Separator {
    Byte(u8),
    /// Runs of spaces and tabs.
    Spaces,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quoting {
    /// Double quotes, doubled inside. A quoted cell may span lines.
    Csv,
    /// Single or double quotes, with backslash escapes, on one line.
    Arff,
}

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
}

impl Dialect {
    pub const ARFF: Self = Self { separator: Separator::Byte(b','), quoting: Quoting::Arff };

    pub fn csv(separator: Separator) -> Self {
        Self { separator, quoting: Quoting::Csv }
    }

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
                let message = format!("the row has more than the limit of {MAX_COLUMNS} cells");
                return Err(Flaw::new(start, message));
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
                .ok_or_else(|| Flaw::new(start, OPEN_QUOTE))?;
            let inner = &text[start + 1..close];
            let end = match self.separator {
                Separator::Byte(_) => self.skip_padding(text, close + 1),
                Separator::Spaces => close + 1,
            };
            if text.get(end).is_none_or(ends_cell) {
                let token = Token { text: inner, is_quoted: true };
                return Ok((token, end));
            }
            // `"Quoted" words` is plain text, unless the quotes hide where a cell would end.
            if inner.iter().any(ends_cell) {
                let message = format!(
                    "the quote that opens {} is not closed at the end of its cell: close it, \
                     and double any quote inside",
                    shown(&text[start..line_end(text, start)])
                );
                return Err(Flaw::new(start, message));
            }
        }
        let end = start + self.bare_length(&text[start..]);
        let token = Token { text: trim(&text[start..end]), is_quoted: false };
        Ok((token, end))
    }

    /// What a token says, with its escapes undone.
    #[inline]
    pub fn value(self, token: Token<'_>) -> Cow<'_, [u8]> {
        let escape = match self.quoting {
            Quoting::Csv => b'"',
            Quoting::Arff => b'\\',
        };
        let text = trim(token.text);
        if !token.is_quoted || !text.contains(&escape) {
            return Cow::Borrowed(text);
        }
        let mut value = Vec::with_capacity(text.len());
        let mut bytes = text.iter().copied();
        while let Some(byte) = bytes.next() {
            value.push(match (byte == escape).then(|| bytes.next()).flatten() {
                Some(b'n') => b'\n',
                Some(b'r') => b'\r',
                Some(b't') => b'\t',
                escaped => escaped.unwrap_or(byte),
            });
        }
        Cow::Owned(value)
    }

    /// The length of the whole rows at the start of `text`: its last line end outside quotes.
    ///
    /// Were this ever to cut inside a quoted cell, `split` would report an open quote.
    pub fn whole_rows(self, text: &[u8]) -> usize {
        // Only quoted cells that span lines matter, and they are rare.
        let mut spanning = Vec::new();
        let mut limit = text.len();
        let mut at = 0;
        while let Some(open) = memchr(b'"', &text[at..]).map(|length| at + length) {
            at = open + 1;
            if !self.starts_cell(text, open) {
                continue;
            }
            let Some(stop) = memchr3(b'"', b'\n', b'\r', &text[at..]).map(|length| at + length)
            else {
                break;
            };
            if text[stop] == b'"' && text.get(stop + 1) != Some(&b'"') {
                at = stop + 1;
            } else if let Some(close) = self.closing_quote(text, open, b'"') {
                spanning.push(open..close);
                at = close + 1;
            } else {
                limit = open;
                break;
            }
        }
        while let Some(quoted) = spanning.pop() {
            match whole_lines(&text[quoted.end..limit]) {
                0 => limit = quoted.start,
                length => return quoted.end + length,
            }
        }
        whole_lines(&text[..limit])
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
        byte == b'"' || (byte == b'\'' && self.quoting == Quoting::Arff)
    }

    fn starts_cell(self, text: &[u8], at: usize) -> bool {
        let mut before = text[..at].iter().rev();
        let boundary = before.find(|&&byte| self.separates(byte) || !self.pads(byte));
        boundary.is_none_or(|&byte| self.separates(byte) || is_line_end(byte))
    }

    #[inline]
    fn bare_length(self, text: &[u8]) -> usize {
        let length = match self.separator {
            Separator::Byte(separator) => memchr3(separator, b'\n', b'\r', text),
            Separator::Spaces => {
                (text.iter()).position(|&byte| self.separates(byte) || is_line_end(byte))
            }
        };
        length.unwrap_or(text.len())
    }

    #[inline]
    fn closing_quote(self, text: &[u8], open: usize, quote: u8) -> Option<usize> {
        let mut at = open + 1;
        loop {
            let rest = text.get(at..)?;
            let is_escape = if self.quoting == Quoting::Csv {
                at += memchr(quote, rest)?;
                text.get(at + 1) == Some(&quote)
            } else {
                at += memchr2(quote, b'\\', rest)?;
                text[at] == b'\\'
            };
            if !is_escape {
                return Some(at);
            }
            at += 2;
        }
    }
}
