//! ARFF, dense and sparse, and KEEL, which is a dialect of it.
//!
//! A row is read as Weka reads it, with commas and blanks alike between its values. Where that
//! does not fit the header, it is read as KEEL does, whose bare values may hold blanks.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memchr::memchr2;

use super::arff_header::{Header, Kind, header, without_comment, without_weight};
use super::blocks::{Blocks, Sample};
use super::cells::{Dialect, Quoting, Token};
use super::rows::{Rows, TextFormat, TextReader};
use crate::columns::{Columns, Declared};
use crate::fault::{Cause, Flaw, Note, Parsed, Result};
use crate::formats::Context;
use crate::text::{is_space, lines, parse_number, shown, strip_prefix_any_case, trim};
use crate::{Cell, Table};

const SNIFFED_LINES: usize = 20;

struct Arff {
    kinds: Vec<Kind>,
    /// Weka passes over a comma with no value before it. That is taken for a habit if the first
    /// row has one, and else for a value that was lost.
    has_spare_commas: bool,
    has_weights: AtomicBool,
}

type Entries<'a> = Vec<(usize, Token<'a>)>;

/// Whether an attribute is declared near the start, where a stray line of prose may come first.
pub fn is(Sample { text, .. }: Sample, _: &Context) -> bool {
    let declares = |line| {
        let rest = strip_prefix_any_case(line, "@attribute");
        rest.is_some_and(|rest| rest.first().is_some_and(|&byte| is_space(byte)))
    };
    let mut first = lines(text).filter(|(_, line)| !matches!(line, [b'%' | b'#', ..]));
    first.next().is_some_and(|(_, line)| {
        strip_prefix_any_case(line, "@relation ").is_some() || declares(line)
    }) || first.take(SNIFFED_LINES).any(|(_, line)| declares(line))
}

pub fn open(mut blocks: Blocks, context: &Context) -> Result<Table> {
    let Header { names, kinds, outputs, start } = loop {
        let sample = blocks.sample();
        if let Some(header) = header(sample.text).map_err(|flaw| sample.locate(flaw))? {
            break header;
        }
        if !blocks.grow(context.stop)? {
            return Err(Cause::NoDataLine.into());
        }
    };
    blocks.skip(start);
    let mut columns = Columns { has_own_null: true, ..Columns::new(names) };
    for (column, kind) in kinds.iter().enumerate() {
        if let Kind::Nominal(levels) = kind {
            columns.declared.insert(column, Declared::Labels(levels.clone()));
        }
    }
    let notes = outputs.declare(&mut columns, context)?.into_iter().collect();
    let mut format = Arff { kinds, has_spare_commas: false, has_weights: AtomicBool::new(false) };
    let first = samples(blocks.sample().text).next().filter(|(_, row)| !row.starts_with(b"{"));
    format.has_spare_commas =
        first.is_some_and(|(_, row)| format.dense(row, &mut Vec::new()).is_err());
    Ok(Table { columns, notes, reader: TextReader::boxed(format, blocks) })
}

fn samples(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    lines(text).filter(|(_, line)| !line.starts_with(b"%"))
}

impl TextFormat for Arff {
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let (mut tokens, mut entries) = (Vec::new(), Vec::new());
        for (at, line) in samples(text) {
            let on_this_line = |flaw| rows.locate(Flaw { at, ..flaw });
            if let Some(inner) = line.strip_prefix(b"{") {
                self.sparse(inner, &mut entries).map_err(on_this_line)?;
                let cell = |column| match entries.binary_search_by_key(column, |&(index, _)| index)
                {
                    Ok(entry) => self.value(*column, entries[entry].1),
                    Err(_) => self.omitted(*column),
                };
                rows.row(at, wanted.iter().map(cell))?;
            } else {
                self.dense(line, &mut tokens).map_err(on_this_line)?;
                rows.row(at, wanted.iter().map(|&it| self.value(it, *tokens.get(it)?)))?;
            }
        }
        Ok(())
    }

    fn late_notes(&self) -> Vec<Note> {
        self.has_weights.load(Relaxed).then_some(Note::RowWeights).into_iter().collect()
    }
}

/// Takes the commas and blanks from the start of `rest`, and returns how many commas there were.
#[inline]
fn take_gap(rest: &mut &[u8]) -> usize {
    let mut commas = 0;
    while let [first, after @ ..] = *rest
        && (*first == b',' || is_space(*first))
    {
        (commas, *rest) = (commas + usize::from(*first == b','), after);
    }
    commas
}

/// Takes a value from the start of `rest`, unless a comment, a brace or nothing stands there.
#[inline]
fn take_word<'a>(rest: &mut &'a [u8]) -> Option<Token<'a>> {
    let ends_word = |&byte: &u8| matches!(byte, b',' | b'{' | b'}') || is_space(byte);
    let (text, length, is_quoted) = match **rest {
        [quote @ (b'\'' | b'"'), ..] => {
            let mut close = 1;
            loop {
                close += memchr2(quote, b'\\', rest.get(close..)?)?;
                if rest[close] == quote {
                    break;
                }
                close += 2;
            }
            rest.get(close + 1).is_none_or(|it| ends_word(it) || *it == b'%').then_some(())?;
            (&rest[1..close], close + 1, true)
        }
        [b'%', ..] => return None,
        _ => {
            let length = rest.iter().position(ends_word).unwrap_or(rest.len());
            (rest.get(..length).filter(|word| !word.is_empty())?, length, false)
        }
    };
    *rest = &rest[length..];
    Some(Token { text, is_quoted, quoting: Quoting::Arff })
}

impl Arff {
    fn dense<'a>(&self, line: &'a [u8], tokens: &mut Vec<Token<'a>>) -> Parsed<()> {
        if self.values_as_weka(line, tokens).is_some() {
            return Ok(());
        }
        Dialect::ARFF.split(self.bare(line), 0, tokens)?;
        let (values, attributes) = (tokens.len(), self.kinds.len());
        if values == attributes {
            return Ok(());
        }
        Err(Flaw::new(0, Cause::ArffWidth { values, attributes }))
    }

    fn values_as_weka<'a>(&self, mut rest: &'a [u8], tokens: &mut Vec<Token<'a>>) -> Option<()> {
        tokens.clear();
        for column in 0..self.kinds.len() {
            let is_spare = take_gap(&mut rest) > usize::from(column > 0);
            tokens.push(take_word(&mut rest).filter(|_| self.has_spare_commas || !is_spare)?);
        }
        let last = tokens.last_mut()?;
        if let Some(value) = self.before_comment(*last, rest) {
            last.text = value;
            return Some(());
        }
        self.end_row(rest, self.has_spare_commas)
    }

    /// The last value of a row, if a comment starts inside its word: `a%why`, but not `10%`.
    fn before_comment<'a>(&self, word: Token<'a>, rest: &[u8]) -> Option<&'a [u8]> {
        let length = word.text.iter().position(|&byte| byte == b'%').filter(|_| !word.is_quoted)?;
        let (value, column) = (&word.text[..length], self.kinds.len() - 1);
        let has_words = length + 1 < word.text.len() || !rest.is_empty();
        let is_value = match self.kinds[column] {
            Kind::Nominal(_) => self.declares(column, value) && !self.declares(column, word.text),
            Kind::Numeric => has_words && parse_number(value).is_some(),
            Kind::Text => has_words,
        };
        (is_value || value == b"?").then_some(value)
    }

    /// Passes what may follow the values: a weight, and a comment.
    #[inline]
    fn end_row(&self, mut rest: &[u8], may_end_in_comma: bool) -> Option<()> {
        let commas = take_gap(&mut rest);
        if !rest.starts_with(b"{") {
            let is_end = matches!(rest, [] | [b'%', ..]);
            return (is_end && (commas == 0 || may_end_in_comma)).then_some(());
        }
        let (weight, mut rest) = rest.split_at(memchr::memchr(b'}', rest)? + 1);
        let (_, weight) = without_weight(weight)?;
        take_gap(&mut rest);
        matches!(rest, [] | [b'%', ..]).then(|| self.weigh(weight))
    }

    fn weigh(&self, weight: f64) {
        if weight != 1.0 && !self.has_weights.load(Relaxed) {
            self.has_weights.store(true, Relaxed);
        }
    }

    /// A row without its comment and its weight.
    fn bare<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        let line = without_comment(line, false);
        without_weight(line).inspect(|(_, weight)| self.weigh(*weight)).map_or(line, |it| it.0)
    }

    /// Reads `1 x, 3 'y z'}` into entries, in the order of their columns.
    fn sparse<'a>(&self, row: &'a [u8], entries: &mut Entries<'a>) -> Parsed<()> {
        if self.entries_as_weka(row, entries).is_none() {
            self.entries_at_commas(self.bare(row), entries)?;
        }
        entries.sort_by_key(|&(index, _)| index);
        match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(Flaw::new(0, Cause::RepeatedIndex(pair[0].0))),
            None => Ok(()),
        }
    }

    fn entries_as_weka<'a>(&self, mut rest: &'a [u8], entries: &mut Entries<'a>) -> Option<()> {
        entries.clear();
        loop {
            take_gap(&mut rest);
            if let Some(rest) = rest.strip_prefix(b"}") {
                return self.end_row(rest, true);
            }
            let index = str::from_utf8(take_word(&mut rest)?.text).ok()?.parse().ok()?;
            take_gap(&mut rest);
            entries.push((index, take_word(&mut rest).filter(|_| index < self.kinds.len())?));
        }
    }

    /// Reads `1 x, 3 y z}`, in which only commas end a value.
    fn entries_at_commas<'a>(&self, row: &'a [u8], entries: &mut Entries<'a>) -> Parsed<()> {
        let fail = |cause| Err(Flaw::new(0, cause));
        let Some(row) = row.strip_suffix(b"}") else {
            return fail(Cause::OpenSparseRow);
        };
        entries.clear();
        let mut at = Dialect::ARFF.skip_padding(row, 0);
        while at < row.len() {
            let digits = row[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            let index = str::from_utf8(&row[at..at + digits]).ok().and_then(|n| n.parse().ok());
            let start = Dialect::ARFF.skip_padding(row, at + digits);
            let (token, end) = Dialect::ARFF.token(row, start)?;
            let is_entry = start > at + digits
                && (token.is_quoted || !(token.text.is_empty() || token.text.ends_with(b"}")));
            match index {
                Some(index) if is_entry && index < self.kinds.len() => entries.push((index, token)),
                _ => {
                    let (entry, attributes) = (shown(&row[at..end]), self.kinds.len());
                    return fail(Cause::SparseEntry { entry, attributes });
                }
            }
            at = Dialect::ARFF.skip_padding(row, end + 1);
        }
        Ok(())
    }

    fn declares(&self, column: usize, value: &[u8]) -> bool {
        matches!(&self.kinds[column], Kind::Nominal(levels) if levels.iter().any(|it| it == value))
    }

    /// ARFF's null is a bare `?`, and KEEL's is `<null>`.
    #[inline]
    fn value<'a>(&self, column: usize, token: Token<'a>) -> Cell<'a> {
        let is_null = match trim(token.text) {
            b"?" => true,
            null @ b"<null>" => !self.declares(column, null),
            _ => false,
        };
        (token.is_quoted || !is_null).then(|| token.value())
    }

    /// A sparse row leaves out zeros, and the first value of a nominal attribute is its zero.
    fn omitted(&self, column: usize) -> Cell<'_> {
        match self.kinds.get(column)? {
            Kind::Numeric => Some(Cow::Borrowed(b"0")),
            Kind::Nominal(levels) => levels.first().map(|level| Cow::Borrowed(&level[..])),
            Kind::Text => None,
        }
    }
}
