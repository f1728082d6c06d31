//! ARFF, dense and sparse, and KEEL, which is a dialect of it.
//!
//! Real headers vary in case, spacing and spelling, so they are read liberally. Rows are not.

use std::borrow::Cow;

use super::Context;
use crate::read::blocks::{Blocks, Sample};
use crate::read::cells::{Dialect, Quoting, Separator, Token};
use crate::read::columns::{Columns, Declared, same_name};
use crate::read::fault::{Cause, Flaw, Note, Parsed, Result};
use crate::read::rows::{Rows, TextFormat, TextReader};
use crate::read::text::{decode, is_space, lines, shown, strip_prefix_any_case, trim};
use crate::read::{Cell, Table};

const SPACED: Dialect = Dialect { separator: Separator::Spaces, quoting: Quoting::Arff };
const SNIFFED_LINES: usize = 20;
const TYPES: [&str; 6] = ["real", "integer", "numeric", "string", "date", "relational"];

enum Kind {
    Numeric,
    Text,
    Nominal(Vec<Vec<u8>>),
}

struct Arff {
    dialect: Dialect,
    kinds: Vec<Kind>,
}

struct Header {
    rows: Arff,
    columns: Columns,
    /// The position of the first row.
    start: usize,
    notes: Vec<Note>,
}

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
    let Header { rows, mut columns, start, notes } = loop {
        let sample = blocks.sample();
        if let Some(header) = header(sample).map_err(|flaw| sample.locate(flaw))? {
            break header;
        }
        if !blocks.grow(context.stop)? {
            return Err(Cause::NoDataLine.into());
        }
    };
    blocks.skip(start);
    for (column, kind) in rows.kinds.iter().enumerate() {
        if let Kind::Nominal(levels) = kind {
            columns.declared.insert(column, Declared::Labels(levels.clone()));
        }
    }
    Ok(Table { columns, notes, reader: TextReader::boxed(rows, blocks) })
}

/// `None` if the sample ends before the rows start.
fn header(sample: Sample) -> Parsed<Option<Header>> {
    let (mut names, mut kinds, mut outputs) = (Vec::new(), Vec::new(), None);
    let mut lines = lines(sample.text).filter(|(_, line)| !line.starts_with(b"%")).peekable();
    while let Some((at, line)) = lines.next() {
        let after = |keyword| strip_prefix_any_case(line, keyword);
        if let Some(rest) = after("@attribute") {
            // A long list of values may run over several lines.
            let mut declaration = trim(rest).to_vec();
            while let Some((_, more)) = lines.next_if(|(_, line)| !line.starts_with(b"@")) {
                declaration.push(b' ');
                declaration.extend(more);
            }
            if lines.peek().is_none() {
                break;
            }
            let (name, kind) = attribute(&declaration).map_err(|flaw| Flaw { at, ..flaw })?;
            names.push(name);
            kinds.push(kind);
        } else if let Some(rest) = after("@outputs").or(after("@output")) {
            outputs = Some(decode(rest));
        } else if after("@data").is_some() {
            let first_row = lines.next();
            let mut columns = Columns::new(names);
            let notes = outputs.and_then(|list| declare_output(&mut columns, &list));
            let dialect = dialect_of(first_row.map_or(&[], |(_, line)| line), kinds.len());
            return Ok(Some(Header {
                rows: Arff { dialect, kinds },
                columns,
                start: first_row.map_or(sample.text.len(), |(at, _)| at),
                notes: notes.into_iter().collect(),
            }));
        }
    }
    Ok(None)
}

fn attribute(declaration: &[u8]) -> Parsed<(String, Kind)> {
    let (name, rest) = if let [quote @ (b'\'' | b'"'), inner @ ..] = declaration {
        let is_close = |&at: &usize| inner[at] == *quote && !inner[..at].ends_with(b"\\");
        let length = (0..inner.len()).find(is_close).unwrap_or(inner.len());
        let token = Token { text: &inner[..length], is_quoted: true, quoting: Quoting::Arff };
        (token.value(), inner.get(length + 1..).unwrap_or_default())
    } else {
        // KEEL has names with spaces, and names with no space after them.
        let starts_type = |&at: &usize| {
            let is_type = |name| {
                strip_prefix_any_case(&declaration[at..], name)
                    .is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_alphanumeric))
            };
            declaration[at] == b'{'
                || (is_space(declaration[at - 1]) && TYPES.into_iter().any(is_type))
        };
        let first_gap = || declaration.iter().position(|&byte| is_space(byte) || byte == b'[');
        let length = (1..declaration.len()).find(starts_type).or_else(first_gap);
        let (name, rest) = declaration.split_at(length.unwrap_or(declaration.len()));
        (Cow::Borrowed(trim(name)), rest)
    };
    let rest = trim(rest);
    let is = |name| strip_prefix_any_case(rest, name).is_some();
    let kind = if let Some(list) = rest.strip_prefix(b"{") {
        let length = list.iter().rposition(|&byte| byte == b'}');
        Kind::Nominal(levels(&list[..length.unwrap_or(list.len())])?)
    } else if is("relational") {
        return Err(Flaw::new(0, Cause::Relational));
    } else if is("string") || is("date") {
        Kind::Text
    } else {
        Kind::Numeric
    };
    Ok((decode(&name), kind))
}

fn levels(list: &[u8]) -> Parsed<Vec<Vec<u8>>> {
    let mut tokens = Vec::new();
    let dialect = if list.contains(&b',') { Dialect::ARFF } else { SPACED };
    dialect.split(list, 0, &mut tokens)?;
    tokens.retain(|token| token.is_quoted || !token.text.is_empty());
    Ok(tokens.into_iter().map(|token| token.value().into_owned()).collect())
}

/// Returns a note unless the list names exactly one attribute.
fn declare_output(columns: &mut Columns, list: &str) -> Option<Note> {
    let (first, others) = list.split_once(',').unwrap_or((list, ""));
    let names = || columns.names.iter();
    columns.output = (names().position(|name| name == first.trim()))
        .or_else(|| names().position(|name| same_name(name, first)));
    match columns.output {
        None => Some(Note::UnknownOutput(shown(first.trim()))),
        Some(_) if others.trim().is_empty() => None,
        Some(_) => Some(Note::SeveralOutputs(shown(list.trim()))),
    }
}

/// Weka also reads values that are set apart by tabs or spaces.
fn dialect_of(first_row: &[u8], width: usize) -> Dialect {
    let fits = |dialect: Dialect| {
        let mut tokens = Vec::new();
        dialect.split(first_row, 0, &mut tokens).is_ok() && tokens.len() == width
    };
    if !first_row.contains(&b',') && !fits(Dialect::ARFF) && fits(SPACED) {
        SPACED
    } else {
        Dialect::ARFF
    }
}

impl TextFormat for Arff {
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let (mut tokens, mut entries) = (Vec::new(), Vec::new());
        for (at, line) in lines(text).filter(|(_, line)| !line.starts_with(b"%")) {
            let on_this_line = |flaw| rows.locate(Flaw { at, ..flaw });
            if let Some(inner) = line.strip_prefix(b"{") {
                self.sparse(inner, &mut entries).map_err(on_this_line)?;
                let cell = |column| match entries.binary_search_by_key(column, |&(index, _)| index)
                {
                    Ok(entry) => value(entries[entry].1),
                    Err(_) => self.omitted(*column),
                };
                rows.row(at, wanted.iter().map(cell))?;
            } else {
                self.dense(line, &mut tokens).map_err(on_this_line)?;
                rows.row(
                    at,
                    wanted.iter().map(|&column| tokens.get(column).copied().and_then(value)),
                )?;
            }
        }
        Ok(())
    }
}

impl Arff {
    fn dense<'a>(&self, line: &'a [u8], tokens: &mut Vec<Token<'a>>) -> Parsed<()> {
        let line = without_comment(line);
        self.dialect.split(line, 0, tokens)?;
        if tokens.len() == self.kinds.len() {
            return Ok(());
        }
        let (values, attributes) = (tokens.len(), self.kinds.len());
        Err(Flaw::new(0, Cause::ArffWidth { values, attributes, has_weight: line.ends_with(b"}") }))
    }

    /// Reads `1 x, 3 'y z'}` into entries, in the order of their columns.
    fn sparse<'a>(&self, row: &'a [u8], entries: &mut Vec<(usize, Token<'a>)>) -> Parsed<()> {
        let fail = |cause| Err(Flaw::new(0, cause));
        let Some(row) = without_comment(row).strip_suffix(b"}") else {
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
        entries.sort_by_key(|&(index, _)| index);
        match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => fail(Cause::RepeatedIndex(pair[0].0)),
            None => Ok(()),
        }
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

fn value(token: Token<'_>) -> Cell<'_> {
    (token.is_quoted || token.text != b"?").then(|| token.value())
}

/// Leaves out ` % ...` at the end of a row. KEEL has bare values such as `10%`.
fn without_comment(line: &[u8]) -> &[u8] {
    if memchr::memchr(b'%', line).is_none() {
        return line;
    }
    let (mut quote, mut is_escaped, mut previous) = (None, false, b' ');
    for (at, &byte) in line.iter().enumerate() {
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) if byte == open => quote = None,
            (None, b'\'' | b'"') if previous == b',' || is_space(previous) => quote = Some(byte),
            (None, b'%') if is_space(previous) => return trim(&line[..at]),
            _ => {}
        }
        previous = byte;
    }
    line
}
