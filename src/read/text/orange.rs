//! Orange's tables: delimited text whose header also gives the type and the role of each column,
//! in two more rows or in prefixes such as `cD#name`.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use super::arff_outputs::declare_all;
use super::blocks::{Blocks, Sample};
use super::cells::{Dialect, Quoting, Separator, Token};
use super::quotes::Splitter;
use super::rows::{Rows, TextFormat, TextReader};
use crate::columns::{Columns, Declared};
use crate::fault::{Cause, Flaw, Note, Result};
use crate::formats::Context;
use crate::text::{decode, is_line_end, line_end, lines, shown, trim};
use crate::{Cell, Table};

const TYPES: [&str; 10] =
    ["c", "d", "s", "t", "continuous", "discrete", "string", "text", "time", "basket"];
const ROLES: [(&str, Role); 8] = [
    ("class", Role::Class),
    ("c", Role::Class),
    ("weight", Role::Weight),
    ("w", Role::Weight),
    ("meta", Role::Aside),
    ("m", Role::Aside),
    ("ignore", Role::Aside),
    ("i", Role::Aside),
];
const SNIFFED_LINES: usize = 8;
const NULLS: [&[u8]; 5] = [b"", b"?", b"~", b".", b"nan"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Class,
    Weight,
    /// Neither a feature nor the target.
    Aside,
}

#[derive(Default)]
struct Attribute {
    name: String,
    levels: Vec<Vec<u8>>,
    role: Option<Role>,
}

struct Header {
    attributes: Vec<Attribute>,
    separator: Separator,
    /// The position of the row of names.
    names: usize,
    /// That of the first sample.
    start: usize,
}

struct Orange {
    splitter: Splitter,
    levels: Vec<Vec<Vec<u8>>>,
}

fn is_type(cell: &[u8]) -> bool {
    TYPES.iter().any(|name| name.as_bytes() == cell)
}

fn role(flag: &[u8]) -> Option<Role> {
    let flag = flag.strip_prefix(b"-").unwrap_or(flag);
    ROLES.iter().find(|(name, _)| name.as_bytes() == flag).map(|(_, role)| *role)
}

/// The words of a cell, in which `\ ` is a space that parts none.
fn words(cell: &[u8]) -> Vec<Vec<u8>> {
    let mut words = vec![Vec::new()];
    for &byte in cell {
        match words.last_mut() {
            Some(word) if byte != b' ' => word.push(byte),
            Some(word) if word.ends_with(b"\\") => {
                word.pop();
                word.push(byte);
            }
            _ => words.push(Vec::new()),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Where the line after the one that ends at `end` starts.
fn next_line(text: &[u8], end: usize) -> usize {
    text.len().min(end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 })
}

/// The first cell of the line at `start`, as far as a glance tells.
fn first_cell(text: &[u8], start: usize) -> &[u8] {
    let cell = text[start..].split(|&byte| b"\t,;".contains(&byte) || is_line_end(byte)).next();
    match trim(cell.unwrap_or_default()) {
        [b'"', inner @ .., b'"'] => inner,
        cell => cell,
    }
}

/// Where the first line that is not empty starts.
fn top(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| is_line_end(byte)).count()
}

/// Where the names and the types may start, if a title or an empty row comes before either.
fn typed_rows(text: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let is_filled = |(_, line): &(usize, &[u8])| line.iter().any(|byte| !b",;".contains(byte));
    let mut above = None;
    let rows = lines(text).take(SNIFFED_LINES).filter(is_filled);
    rows.filter_map(move |(at, _)| Some((above.replace(at)?, at)))
        .filter(|(_, at)| is_type(first_cell(text, *at)))
}

pub fn is(Sample { text, .. }: Sample, context: &Context) -> bool {
    // The first cells of a few rows turn nearly all other files away.
    let second = next_line(text, line_end(text, top(text)));
    let kind = first_cell(text, second);
    let has_flags = || {
        let flags = first_cell(text, next_line(text, line_end(text, second)));
        let first = flags.split(|&byte| byte == b' ').next().unwrap_or_default();
        first.is_empty() || role(first).is_some() || flags.contains(&b'=')
    };
    let may_be = typed_rows(text).next().is_some()
        || ((kind.is_empty() || kind.contains(&b' ')) && has_flags())
        || memchr(b'#', &text[..second]).is_some();
    may_be && context.request.header != Some(false) && header(text, context).is_some()
}

fn header(text: &[u8], context: &Context) -> Option<Header> {
    let (is_named, first) = (context.has_extension(&["tab"]), top(text));
    let second = next_line(text, line_end(text, first));
    let grid = |names: usize| {
        let line = &text[names..line_end(text, names)];
        let found = memchr(b'\t', line).or(memchr2(b',', b';', line));
        let found = Separator::Byte(found.map_or(b'\t', |at| line[at]));
        Top { text, separator: context.request.separator.unwrap_or(found), is_named }
    };
    let mut places = typed_rows(text).chain([(first, second)]);
    places
        .find_map(|(names, types)| {
            grid(names).three_rows(names, types, (names, types) == (first, second))
        })
        .or_else(|| grid(first).one_row(first))
}

/// The start of a file, which may be a header.
struct Top<'a> {
    text: &'a [u8],
    separator: Separator,
    /// Whether it is called `.tab`.
    is_named: bool,
}

impl Top<'_> {
    /// The cells of a row, and where the next starts.
    fn row(&self, start: usize) -> Option<(Vec<Cow<'_, [u8]>>, usize)> {
        let (separator, mut tokens) = (self.separator, Vec::new());
        let dialect = Dialect { separator, quoting: Quoting::Double };
        let end = dialect.split(self.text, start, &mut tokens).ok()?;
        Some((tokens.into_iter().map(Token::value).collect(), next_line(self.text, end)))
    }

    fn three_rows(&self, first: usize, second: usize, is_on_top: bool) -> Option<Header> {
        let ((names, _), (types, third)) = (self.row(first)?, self.row(second)?);
        let is_sound = |cell: &[u8]| cell.is_empty() || is_type(cell) || cell.contains(&b' ');
        (types.len() <= names.len() && types.iter().all(|cell| is_sound(cell))).then_some(())?;
        // An empty row is one of no roles, unless the roles follow it.
        let (mut flags, mut start) = self.row(third)?;
        if flags.iter().all(|cell| cell.is_empty())
            && let Some(next) = self.row(start)
            && next.0.iter().any(|cell| **cell == *b"class")
            && next.0.iter().all(|cell| cell.is_empty() || role(cell).is_some())
        {
            (flags, start) = next;
        }
        let flags: Vec<_> = flags.iter().map(|cell| words(cell)).collect();
        let is_flag = |flag: &Vec<u8>| role(flag).is_some() || flag.contains(&b'=');
        // Single letters may be data, as in `c,d` above `m,c`.
        let has_type = types.iter().any(|cell| is_type(cell));
        let has_role = flags.iter().flatten().any(|flag| role(flag).is_some());
        let is_spelled = types.iter().any(|cell| cell.len() > 4 && is_type(cell));
        let is_full = types.len() == names.len();
        let is_likely = (self.is_named && (has_type || has_role))
            || is_spelled
            || (has_type && is_full && flags.len() > 1 && flags.iter().any(Vec::is_empty));
        let is_clear = (is_on_top && is_likely) || flags.iter().flatten().any(|it| it == b"class");
        let (flags, start) = if flags.iter().flatten().all(is_flag) {
            is_clear.then_some((flags, start))?
        } else {
            // The row of roles may be left out, where the types are beyond doubt.
            let is_typed = is_full && is_spelled && types.iter().all(|cell| is_type(cell));
            (self.is_named && is_on_top && is_typed).then_some((Vec::new(), third))?
        };
        let attribute = |(nth, name): (usize, &Cow<[u8]>)| {
            let kind = types.get(nth).map_or(&[][..], |kind| kind);
            // Orange keeps text out of its features.
            let is_text = matches!(kind, b"s" | b"string" | b"text");
            let given = flags.get(nth).and_then(|flags| flags.iter().find_map(|flag| role(flag)));
            let levels = if is_type(kind) { Vec::new() } else { words(kind) };
            Attribute { name: decode(name), levels, role: given.or(is_text.then_some(Role::Aside)) }
        };
        let attributes = names.iter().enumerate().map(attribute).collect();
        Some(Header { attributes, separator: self.separator, names: first, start })
    }

    fn one_row(&self, first: usize) -> Option<Header> {
        let (names, start) = self.row(first)?;
        let found: Vec<_> = names.iter().map(|name| prefixed(name)).collect();
        // `C#4` may be a note of music, and `c# developer` a job.
        let is_name = |it: &&Attribute| self.is_named || it.name.starts_with(char::is_alphabetic);
        let mut clear = found.iter().flatten().filter(is_name);
        let is_clear = clear.clone().count() >= if self.is_named { 1 } else { 2 }
            || clear.any(|it| it.role == Some(Role::Class));
        let plain = |name: &[u8]| Attribute { name: decode(name), ..Attribute::default() };
        let attributes = found.into_iter().zip(&names).map(|(it, name)| it.unwrap_or(plain(name)));
        let (attributes, separator) = (attributes.collect(), self.separator);
        is_clear.then_some(Header { attributes, separator, names: first, start })
    }
}

/// Reads `cD#name`: a small letter is the role, and a capital the type.
fn prefixed(cell: &[u8]) -> Option<Attribute> {
    let (flags, name) = cell.split_at(memchr(b'#', cell)?);
    let count = |letters: &[u8]| flags.iter().filter(|flag| letters.contains(flag)).count();
    let (roles, types) = (count(b"cmiw"), count(b"CDST"));
    (roles <= 1
        && types <= 1
        && roles + types == flags.len()
        && !flags.is_empty()
        && name.len() > 1)
        .then(|| Attribute {
            name: decode(&name[1..]),
            levels: Vec::new(),
            role: flags.chunks(1).find_map(role),
        })
}

pub fn open(mut blocks: Blocks, context: &Context) -> Result<Table> {
    let sample = blocks.sample();
    let Header { attributes, separator, names, start } =
        header(sample.text, context).ok_or(Cause::NoRows)?;
    let below = |(_, title)| Note::StartsBelow { line: sample.line(names), title: shown(title) };
    let mut notes: Vec<_> = lines(&sample.text[..names]).take(1).map(below).collect();
    blocks.skip(start);
    let width = attributes.len();
    let having = |roles: &[Role]| {
        let has = |column: &usize| attributes[*column].role.is_some_and(|it| roles.contains(&it));
        (0..width).filter(has).collect::<Vec<_>>()
    };
    let mut columns = Columns::new(attributes.iter().map(|it| it.name.clone()).collect());
    columns.index = having(&[Role::Aside, Role::Weight]);
    columns.last =
        (0..width).rfind(|it| columns.index.binary_search(it).is_err()).unwrap_or(columns.last);
    for (column, attribute) in attributes.iter().enumerate().filter(|it| !it.1.levels.is_empty()) {
        columns.declared.insert(column, Declared::Labels(attribute.levels.clone()));
    }
    let classes = having(&[Role::Class]);
    notes.extend(declare_all(&mut columns, classes, false));
    notes.extend(having(&[Role::Weight]).first().map(|_| Note::RowWeights));
    let splitter = Splitter { separator, quoting: context.request.quoting, width };
    let format = Orange { splitter, levels: attributes.into_iter().map(|it| it.levels).collect() };
    Ok(Table { columns, notes, reader: TextReader::boxed(format, blocks) })
}

impl Orange {
    fn cell<'a>(&self, column: usize, token: Token<'a>) -> Cell<'a> {
        let is_declared = |value: &[u8]| self.levels[column].iter().any(|level| level == value);
        Some(token.value()).filter(|value| !NULLS.contains(&&**value) || is_declared(value))
    }
}

impl TextFormat for Orange {
    fn whole_rows(&self, text: &[u8]) -> usize {
        self.splitter.whole_rows(text)
    }

    /// The cells that a short row lacks are missing.
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let Splitter { separator, width, .. } = self.splitter;
        let (mut tokens, mut at) = (Vec::new(), 0);
        while at < text.len() {
            let end = self.splitter.split(text, at, &mut tokens).map_err(|it| rows.locate(it))?;
            let cells = tokens.iter().rposition(|it| !it.text.is_empty()).map_or(0, |it| it + 1);
            if cells > width {
                let cause = Cause::Width { cells, width, has_header: true, separator };
                return Err(rows.locate(Flaw::new(at, cause)));
            }
            if cells > 0 {
                tokens.truncate(width);
                rows.row(at, wanted.iter().map(|&it| self.cell(it, *tokens.get(it)?)))?;
            }
            at = end + 1;
        }
        Ok(())
    }
}
