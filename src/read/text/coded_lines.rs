//! A class's code, a space and a text on each line, as many sets of sentences are published.

use std::borrow::Cow;

use foldhash::HashSet;

use super::blocks::{Blocks, Sample};
use super::rows::{Rows, TextFormat, TextReader};
use crate::Table;
use crate::columns::Columns;
use crate::fault::{Cause, Flaw, Note, Result};
use crate::formats::Context;
use crate::text::{lines, looks_numeric, shown};

const FEWEST_LINES: usize = 20;
const SNIFFED_LINES: usize = 100;
const MOST_DIGITS: usize = 3;

struct CodedLines;

/// The code and the text. A code is a number, or a class and its subclass as in `NUM:date`.
fn parts(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (code, text) = line.split_at(memchr::memchr(b' ', line).unwrap_or(line.len()));
    let is_all = |part: &[u8], test: fn(&u8) -> bool| !part.is_empty() && part.iter().all(test);
    let is_code = if let Some(colon) = memchr::memchr(b':', code) {
        is_all(&code[..colon], u8::is_ascii_uppercase)
            && is_all(&code[colon + 1..], u8::is_ascii_lowercase)
    } else {
        let digits = &code[usize::from(matches!(code, [b'-' | b'+', ..]))..];
        digits.len() <= MOST_DIGITS && is_all(digits, u8::is_ascii_digit)
    };
    is_code.then_some((code, text))
}

/// Whether a few codes start many different texts, which no separator cuts evenly.
pub fn is(Sample { text, .. }: Sample, context: &Context) -> bool {
    let request = context.request;
    let rows = lines(text).take(SNIFFED_LINES).map(|(_, line)| parts(line));
    let Some(rows) = rows.collect::<Option<Vec<_>>>().filter(|it| it.len() >= FEWEST_LINES) else {
        return false;
    };
    let is_most = |count: usize| 4 * count > 3 * rows.len();
    let words = |text: &'_ [u8]| {
        let words = text.split(|byte| *byte == b' ').filter(|word| !word.is_empty());
        words.fold((0, 0), |(all, numbers), it| (all + 1, numbers + usize::from(looks_numeric(it))))
    };
    let is_even = |cells: &dyn Fn(&[u8]) -> usize| {
        let mut widths: Vec<_> = rows.iter().map(|it| cells(it.1)).filter(|it| *it > 0).collect();
        widths.sort_unstable();
        widths.chunk_by(usize::eq).any(|same| is_most(same.len()))
    };
    let (codes, texts): (HashSet<_>, HashSet<_>) = rows.iter().copied().unzip();
    let (all, numbers) = words(&rows.iter().map(|it| it.1).collect::<Vec<_>>().concat());
    (request.separator.is_none() && request.header != Some(true))
        && 2 * codes.len() <= rows.len()
        && is_most(texts.len())
        && 4 * numbers < all
        && !is_even(&|text| words(text).0)
        && !b"\t;|,".iter().any(|&mark| is_even(&|text| memchr::memchr_iter(mark, text).count()))
}

#[expect(clippy::unnecessary_wraps, reason = "the registry's signature")]
pub fn open(blocks: Blocks, _: &Context) -> Result<Table> {
    let columns = Columns { output: Some(0), ..Columns::new(vec![String::new(); 2]) };
    let (notes, reader) = (vec![Note::CodedLines], TextReader::boxed(CodedLines, blocks));
    Ok(Table { columns, notes, reader })
}

impl TextFormat for CodedLines {
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        for (at, line) in lines(text) {
            let Some((code, text)) = parts(line) else {
                return Err(rows.locate(Flaw::new(at, Cause::NoCode(shown(line)))));
            };
            let cell = |&column: &usize| if column == 0 { code } else { text.trim_ascii_start() };
            rows.row(at, wanted.iter().map(|column| Some(Cow::Borrowed(cell(column)))))?;
        }
        Ok(())
    }
}
