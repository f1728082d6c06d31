//! CoNLL and CoNLL-U: a token on each line, and an empty line after each sentence.
//!
//! Nothing is quoted, `#` may be a token, and as a rule there is no header.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;
use memchr::memmem::Finder;
use memchr::{memchr, memchr2};

use super::blocks::{Blocks, Sample};
use super::rows::{Rows, TextFormat, TextReader};
use crate::Table;
use crate::columns::Columns;
use crate::fault::{Cause, Flaw, Note, Result};
use crate::formats::Context;
use crate::request::{Quoting, Separator};
use crate::target::names_labels;
use crate::text::{decode, is_space, line_end, lines, trim};

const EXTENSIONS: [&str; 12] = [
    "conll", "conllu", "conllx", "conllup", "conll03", "cupt", "iob", "iob2", "bio", "bioes",
    "bilou", "bmes",
];
const UNIVERSAL: [&str; 10] =
    ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"];
const TOKEN_NAMES: [&str; 6] = ["word", "words", "token", "tokens", "form", "text"];
const TAG_NAMES: [&str; 8] = ["tag", "tags", "pos", "upos", "ner", "ne", "ner_tag", "ner_tags"];
const DOCUMENT_START: &[u8] = b"-DOCSTART-";
const SNIFFED_BYTES: usize = 4096;
const SNIFFED_LINES: usize = 500;
const MOST_FIELDS: usize = 64;

static GAPS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["\n\n", "\n\r\n"].map(Finder::new));

struct Conll {
    is_tabbed: bool,
    width: usize,
    /// The last column of tags such as `B-LOC`.
    tags: Option<usize>,
    /// An earlier one with the same kinds of tags, as where inner entities or predictions follow.
    outer: Option<usize>,
    /// CoNLL-U, or CoNLL-X before it: words are numbered, and `_` is null.
    is_universal: bool,
    /// Whether further fields follow those of CoNLL-U, such as one for each predicate of a sentence.
    has_tail: bool,
}

/// `O`, or a tag of the schemes BIO, BIOES, BILOU and BMES.
fn is_tag(field: &[u8]) -> bool {
    match field {
        [b'B' | b'I' | b'E' | b'S' | b'L' | b'U' | b'M', b'-' | b'_', kind @ ..] => {
            !kind.is_empty() && !kind.contains(&b' ')
        }
        _ => field == b"O",
    }
}

fn is_word_number(field: &[u8]) -> bool {
    field.first().is_some_and(u8::is_ascii_digit)
        && field.iter().all(|byte| byte.is_ascii_digit() || b"-.".contains(byte))
}

fn ends_sentence(token: &[u8]) -> bool {
    [".", "!", "?", "...", "\"", "''", "。", "।", "؟"].iter().any(|end| end.as_bytes() == token)
}

fn split_fields<'a>(line: &'a [u8], is_tabbed: bool, fields: &mut Vec<&'a [u8]>) {
    fields.clear();
    if is_tabbed {
        fields.extend(line.split(|&byte| byte == b'\t').map(trim));
    } else {
        fields.extend(line.split(|&byte| is_space(byte)).filter(|field| !field.is_empty()));
    }
}

/// The lines that are surely tokens.
fn tokens(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    lines(text).filter(|(_, line)| !line.starts_with(b"#") && !line.starts_with(DOCUMENT_START))
}

pub fn is(Sample { text, .. }: Sample, context: &Context) -> bool {
    let request = context.request;
    let Some((_, first)) = tokens(text).next().filter(|it| memchr2(b' ', b'\t', it.1).is_some())
    else {
        return false;
    };
    let is_named = context.has_extension(&EXTENSIONS);
    // Most files that come here are plain tables, which a glance must turn away.
    let has_tag = |line: &[u8]| line.rsplit(|&byte| is_space(byte)).take(4).any(is_tag);
    let has_gap = |gap: &Finder| gap.find(&text[..text.len().min(SNIFFED_BYTES)]).is_some();
    let may_be = is_named
        || tokens(text).take(2).any(|(_, line)| has_tag(line))
        || (first.starts_with(b"1") && first.ends_with(b"_"))
        || GAPS.iter().any(has_gap);
    may_be
        && matches!(request.separator, None | Some(Separator::Spaces | Separator::Byte(b'\t')))
        && matches!(request.quoting, None | Some(Quoting::None))
        && layout(text).is_some_and(|(_, is_evident)| is_evident || is_named)
}

/// `None` unless the first lines are regular. With it, whether they are evidently CoNLL.
fn layout(text: &[u8]) -> Option<(Conll, bool)> {
    let sampled: Vec<_> = tokens(text).take(SNIFFED_LINES).collect();
    let is_tabbed = 2 * sampled.iter().filter(|it| it.1.contains(&b'\t')).count() > sampled.len();
    let mut rows = Vec::new();
    for (at, line) in &sampled {
        let mut fields = Vec::new();
        split_fields(line.get(..SNIFFED_BYTES).unwrap_or(line), is_tabbed, &mut fields);
        rows.push((*at, fields));
    }
    let is_word = |fields: &[&[u8]]| {
        fields.len() >= UNIVERSAL.len()
            && is_word_number(fields[0])
            && fields[3].iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_')
    };
    let has_tail = is_tabbed
        && rows.iter().all(|(_, fields)| is_word(fields))
        && rows.iter().any(|(_, fields)| fields.len() != rows[0].1.len());
    if has_tail {
        for (_, fields) in &mut rows {
            fields.truncate(UNIVERSAL.len());
        }
    }
    let with_width = |width: &usize| rows.iter().filter(|it| it.1.len() == *width).count();
    let width = (2..=MOST_FIELDS).max_by_key(with_width)?;
    // A short file may have one odd line, such as a header.
    let is_most = |count: usize| 2 * count > rows.len() && 10 * (count + 1) >= 9 * rows.len();
    is_most(with_width(&width)).then_some(())?;

    let column = |nth: usize| rows.iter().filter_map(move |(_, fields)| fields.get(nth).copied());
    let holds = |nth, test: fn(&[u8]) -> bool| is_most(column(nth).filter(|it| test(it)).count());
    // Of two columns, the tag may be the first.
    let tags = (usize::from(width > 2)..width).rev().find(|&nth| holds(nth, is_tag));
    let is_numbered = holds(0, is_word_number);
    let is_head = |field: &[u8]| field == b"_" || field.iter().all(u8::is_ascii_digit);
    let has_nulls = rows.iter().any(|(_, fields)| fields.contains(&&b"_"[..]));
    let is_universal = is_numbered
        && (declared_names(text).is_some()
            || (width == UNIVERSAL.len() && has_nulls && holds(6, is_head)));

    let is_gap_after = |at: usize| {
        let rest = &text[line_end(text, at)..];
        let rest = rest.strip_prefix(b"\r\n").unwrap_or(rest.get(1..).unwrap_or_default());
        !rest.is_empty() && trim(&rest[..line_end(rest, 0)]).is_empty()
    };
    let last_tokens = rows.iter().filter(|(at, _)| is_gap_after(*at));
    let ends: Vec<_> =
        last_tokens.map(|(_, it)| it.iter().take(2).any(|it| ends_sentence(it))).collect();
    let has_sentences = 3 * ends.iter().filter(|is_end| **is_end).count() > ends.len()
        && holds(usize::from(is_numbered), |token| !token.contains(&b' '));
    let has_entities = tags.is_some_and(|nth| {
        let has_both =
            column(nth).any(|it| it == b"O") && column(nth).any(|it| it != b"O" && is_tag(it));
        has_both || !ends.is_empty()
    });
    let is_evident =
        is_universal || has_entities || has_sentences || trim(text).starts_with(DOCUMENT_START);
    let kinds = |nth| column(nth).filter_map(|tag| tag.get(2..)).collect::<HashSet<_>>();
    let outer = tags.and_then(|last| {
        let inner = kinds(last);
        let is_alike =
            |own: HashSet<_>| !own.is_disjoint(&inner) || (inner.is_empty() && !own.is_empty());
        (1..last).rfind(|&nth| holds(nth, is_tag) && is_alike(kinds(nth)))
    });
    Some((Conll { is_tabbed, width, tags, outer, is_universal, has_tail }, is_evident))
}

/// CoNLL-U Plus names its columns on its first line.
fn declared_names(text: &[u8]) -> Option<Vec<String>> {
    let setting = trim(lines(text).next()?.1.strip_prefix(b"#")?);
    let names = trim(setting.strip_prefix(b"global.columns")?).strip_prefix(b"=")?;
    Some(decode(names).split_whitespace().map(str::to_owned).collect())
}

/// The target is UPOS, or the outer or last column of tags, or the second of two. Else the usual
/// rule holds.
pub fn open(mut blocks: Blocks, context: &Context) -> Result<Table> {
    let text = blocks.sample().text;
    let ((format, _), (at, first)) = layout(text).zip(tokens(text).next()).ok_or(Cause::NoRows)?;
    let (mut fields, mut notes, width) = (Vec::new(), Vec::new(), format.width);
    split_fields(first, format.is_tabbed, &mut fields);
    let first: Vec<_> = fields.iter().map(|field| decode(field)).collect();
    let is_any =
        |name: &String, names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
    let is_named = first.iter().any(|name| is_any(name, &TOKEN_NAMES))
        && first.iter().skip(1).any(|name| is_any(name, &TAG_NAMES) || names_labels(name));
    let is_odd = format.tags.and_then(|nth| fields.get(nth)).is_some_and(|it| !is_tag(it));
    let is_tagged = format.tags.is_some() && !is_odd;
    let is_header = first.len() == width && (is_odd || (is_named && !is_tagged));
    let has_header = context.request.header.unwrap_or(is_header);
    if has_header && context.request.header.is_none() && !is_named {
        notes.push(Note::TakenAsHeader);
    }

    let mut names = match declared_names(text) {
        _ if has_header => first,
        Some(names) => names,
        None if format.is_universal => UNIVERSAL.map(str::to_owned).to_vec(),
        None => Vec::new(),
    };
    names.resize(width, String::new());
    let upos = names.iter().position(|name| name == "UPOS");
    let mut columns = Columns { has_own_null: format.is_universal, ..Columns::new(names) };
    // Under a header, a name such as `label` comes first.
    if !columns.names.iter().any(|name| names_labels(name)) {
        let declared =
            if width == UNIVERSAL.len() { upos.or(format.tags) } else { format.tags.or(upos) };
        let outer = format.outer.filter(|_| declared == format.tags);
        columns.output = outer.or(declared).or((width == 2).then_some(1));
        let rival = outer.and(declared).filter(|_| context.request.target.is_none());
        notes.extend(rival.map(|rival| Note::Guessed { rival: columns.shown(rival) }));
    }
    if has_header {
        blocks.skip(line_end(text, at));
    }
    Ok(Table { columns, notes, reader: TextReader::boxed(format, blocks) })
}

impl Conll {
    /// Whether a line that starts with `#` is a token, and no comment.
    fn is_token(&self, fields: &[&[u8]]) -> bool {
        let is_tagged = match self.tags {
            Some(nth) if !self.is_tabbed => fields.get(nth).is_some_and(|field| is_tag(field)),
            _ => memchr(b' ', fields[0]).is_none() && !fields.contains(&&b"="[..]),
        };
        !self.is_universal && fields.len() == self.width && is_tagged
    }

    /// Splits a line of another width again, with the blanks around it.
    #[cold]
    fn mend<'a>(&self, line: &'a [u8], fields: &mut Vec<&'a [u8]>) {
        let is_tabbed = self.is_tabbed && line.contains(&b'\t');
        split_fields(line, is_tabbed, fields);
        while fields.len() > self.width && fields.last().is_some_and(|field| field.is_empty()) {
            fields.pop();
        }
        if is_tabbed {
            return;
        }
        // The token is a blank, or has one inside.
        let ends_in_tag =
            self.tags == Some(self.width - 1) && fields.last().is_some_and(|it| is_tag(it));
        if fields.len() + 1 == self.width && is_space(line[0]) {
            fields.insert(0, b"");
        } else if fields.len() > self.width && ends_in_tag {
            fields.drain(1..=fields.len() - self.width);
        }
    }
}

impl TextFormat for Conll {
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let mut fields = Vec::new();
        for (at, line) in lines(text) {
            split_fields(line, self.is_tabbed, &mut fields);
            if line.starts_with(DOCUMENT_START)
                || (line.starts_with(b"#") && !self.is_token(&fields))
            {
                continue;
            }
            if self.has_tail {
                fields.truncate(self.width);
            }
            if fields.len() != self.width {
                self.mend(&text[at..line_end(text, at)], &mut fields);
            }
            if fields.len() != self.width {
                let cause = Cause::TokenWidth { cells: fields.len(), width: self.width };
                return Err(rows.locate(Flaw::new(at, cause)));
            }
            // A range such as `1-2` spells the words below it, and `8.1` is a word left unsaid.
            if self.is_universal
                && !fields[0].iter().all(u8::is_ascii_digit)
                && is_word_number(fields[0])
            {
                continue;
            }
            let cell = |&column: &usize| {
                let is_null = |field: &&[u8]| self.is_universal && column > 2 && *field == b"_";
                fields.get(column).copied().filter(|field| !is_null(field)).map(Cow::Borrowed)
            };
            rows.row(at, wanted.iter().map(cell))?;
        }
        Ok(())
    }
}
