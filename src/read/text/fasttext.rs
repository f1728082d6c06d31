//! fastText: a text on each line, in which the words that start with `__label__` are its labels.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::blocks::{Blocks, Sample};
use super::joined::Joined;
use super::rows::{Rows, TextFormat, TextReader};
use crate::Table;
use crate::columns::Columns;
use crate::fault::{Cause, Flaw, Result};
use crate::formats::Context;
use crate::request::Purpose;
use crate::target::names_target;
use crate::text::{is_space, lines, shown};

const PREFIX: &[u8] = b"__label__";
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
const SNIFFED_BYTES: usize = 1 << 15;
const SNIFFED_LINES: usize = 50;

static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(PREFIX));

struct FastText {
    takes_several: bool,
}

/// A CSV writer puts quotes around a line that has a comma.
fn samples(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    lines(text).map(|(at, line)| match line {
        [b'"', inner @ .., b'"'] if inner.starts_with(PREFIX) && !inner.contains(&b'\t') => {
            (at, inner)
        }
        _ => (at, line),
    })
}

/// The labels of a line, without their prefix.
fn labels(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let starts = FINDER.find_iter(line).filter(|&at| at == 0 || is_space(line[at - 1]));
    starts.map(|at| {
        let rest = &line[at + PREFIX.len()..];
        let ends = |&at: &usize| is_space(rest[at]) || rest[at..].starts_with(NO_BREAK_SPACE);
        &rest[..(0..rest.len()).find(ends).unwrap_or(rest.len())]
    })
}

/// Whether a fair share of the first lines have a label, and the labels are no cells of a table.
pub fn is(Sample { text, .. }: Sample, context: &Context) -> bool {
    let request = context.request;
    if FINDER.find(&text[..text.len().min(SNIFFED_BYTES)]).is_none()
        || request.separator.is_some()
        || request.header == Some(true)
    {
        return false;
    }
    let is_separator = |byte: &u8| b",;\t|".contains(byte);
    let is_header = |line: &[u8]| {
        labels(line).next().is_none()
            && line.split(is_separator).any(|cell| names_target(cell, request.target.as_ref()))
    };
    let (mut all, mut labelled, mut joined) = (0, 0, 0);
    for (_, line) in samples(text).take(SNIFFED_LINES) {
        if all == 0 && is_header(line) {
            return false;
        }
        all += 1;
        if let Some(label) = labels(line).next() {
            labelled += 1;
            joined += usize::from(label.iter().rev().skip(1).any(is_separator));
        }
    }
    4 * labelled >= all && 2 * joined < labelled
}

/// The columns are `label` and `text`.
#[expect(clippy::unnecessary_wraps, reason = "the registry's signature")]
pub fn open(blocks: Blocks, context: &Context) -> Result<Table> {
    let names = vec!["label".to_owned(), "text".to_owned()];
    let joined = Some(Joined::first(b' '));
    let columns = Columns { output: Some(0), joined, has_own_null: true, ..Columns::new(names) };
    let format = FastText { takes_several: context.request.purpose == Purpose::Labels };
    Ok(Table { columns, notes: Vec::new(), reader: TextReader::boxed(format, blocks) })
}

fn without_labels(line: &[u8]) -> Vec<u8> {
    let words = line.split(|&byte| is_space(byte));
    let is_text = |word: &&[u8]| !word.is_empty() && labels(word).next().is_none();
    words.filter(is_text).collect::<Vec<_>>().join(&b' ')
}

impl TextFormat for FastText {
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        for (at, line) in samples(text) {
            let mut found = labels(line);
            let mut label = found.next().map(Cow::Borrowed);
            if found.next().is_some() {
                let all = labels(line).collect::<Vec<_>>().join(&b' ');
                if !self.takes_several {
                    return Err(rows.locate(Flaw::new(at, Cause::SeveralLabels(shown(all)))));
                }
                label = Some(all.into());
            }
            let cell = |&column: &usize| match column {
                0 => label.clone(),
                _ => Some(Cow::Owned(without_labels(line))),
            };
            rows.row(at, wanted.iter().map(cell))?;
        }
        Ok(())
    }
}
