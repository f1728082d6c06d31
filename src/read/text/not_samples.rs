//! The rows of delimited text that are no samples: a repeated header, and a last row of totals.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memchr::memmem;

use super::cells::Token;
use super::quotes::Splitter;
use crate::fault::Note;
use crate::target::{names_labels, names_total};
use crate::text::{decode, is_gap, is_line_end, is_space, looks_numeric, shown, without_bom};
use lrid_core::parallel::lock;

/// Finds them, and remembers that it has.
pub struct NotSamples {
    /// Empty where a row of data could look like the header.
    names: Vec<String>,
    /// The last bytes of the header's line, and which bits of a word they fill.
    ending: (u32, u32),
    has_repeated: AtomicBool,
    total: Mutex<Option<Note>>,
}

fn last_bytes(text: &[u8]) -> u32 {
    let short = || text.iter().fold(0, |word, byte| word << 8 | u32::from(*byte));
    text.last_chunk().map_or_else(short, |bytes| u32::from_be_bytes(*bytes))
}

impl NotSamples {
    /// `above` is the text up to the end of the header.
    pub fn new(names: &[String], above: &[u8]) -> Self {
        let is_telling = match names {
            // `target` and `y` are labels too.
            [only] => names_labels(only) && only.len() > 1 && !only.eq_ignore_ascii_case("target"),
            _ => names.iter().any(|it| !it.is_empty() && !looks_numeric(it.as_bytes())),
        };
        let length = above.iter().rev().take(4).take_while(|it| !is_line_end(**it)).count();
        let mask = ((1_u64 << (8 * length)) - 1) as u32;
        Self {
            names: if is_telling { names.to_vec() } else { Vec::new() },
            ending: if is_telling { (last_bytes(above) & mask, mask) } else { (1, 0) },
            has_repeated: AtomicBool::new(false),
            total: Mutex::default(),
        }
    }

    /// A quick test, which nearly every sample fails. `text` ends where the row does.
    #[inline(always)]
    pub fn may_end_in_header(&self, text: &[u8]) -> bool {
        last_bytes(text) & self.ending.1 == self.ending.0
    }

    /// Files that were joined end to end may each have kept their byte-order mark.
    pub fn is_header(&self, row: &[Token]) -> bool {
        let is_name = |(token, name): (&Token, &String)| {
            let value = token.value();
            // After a byte-order mark, the quotes of a cell are still there.
            let ([b'"', cell @ .., b'"'] | cell) = &*without_bom(&value);
            cell == name.as_bytes() || (!cell.is_ascii() && decode(cell) == *name)
        };
        let is_header = row.len() == self.names.len() && row.iter().zip(&self.names).all(is_name);
        if is_header {
            self.has_repeated.store(true, Relaxed);
        }
        is_header
    }

    /// The last block of a file, without its row of totals. That row says so in one cell, and has
    /// only numbers besides.
    pub fn without_total<'a>(
        &self,
        text: &'a [u8],
        splitter: Splitter,
        wanted: &[usize],
    ) -> &'a [u8] {
        let is_filler = |byte: &u8| is_space(*byte) || b",;|\"".contains(byte);
        let end = text.iter().rposition(|byte| !is_filler(byte)).unwrap_or(0);
        let start = text[..end].iter().rposition(|byte| is_line_end(*byte)).map_or(0, |at| at + 1);
        let (above, line) = text.split_at(start);
        let mut tokens = Vec::new();
        *lock(&self.total) = None;
        if splitter.split(line, 0, &mut tokens).is_ok()
            && tokens.len() <= splitter.width
            && let Some(column) = tokens.iter().position(|token| names_total(token.text))
            && let word = tokens[column].text
            && tokens.iter().filter(|it| !is_gap(it.text) && !looks_numeric(it.text)).count() == 1
            && let is_first = tokens[..column].iter().all(|token| token.text.is_empty())
            && ((is_first && !wanted.contains(&column)) || !has_cell(above, word))
            && !is_quoted(text, start)
        {
            *lock(&self.total) = Some(Note::TotalRow(shown(word)));
            return above;
        }
        text
    }

    pub fn notes(&self) -> Vec<Note> {
        let repeated = self.has_repeated.load(Relaxed).then_some(Note::RepeatedHeader);
        repeated.into_iter().chain(lock(&self.total).clone()).collect()
    }
}

/// Whether a word is a whole cell of some row, as a class named `sum` would be.
fn has_cell(text: &[u8], word: &[u8]) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|it| is_space(*it) || b",;|\"".contains(it));
    memmem::find_iter(text, word)
        .any(|at| is_edge(text[..at].last()) && is_edge(text.get(at + word.len())))
}

/// Whether the last line, from `start`, is the end of a quoted cell that has several lines.
fn is_quoted(text: &[u8], start: usize) -> bool {
    memchr::memchr_iter(b'"', &text[start..]).count() % 2 == 1
}
