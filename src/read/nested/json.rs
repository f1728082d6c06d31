//! JSON: a row on each line, or one array of rows. A row is an object, whose keys are the columns,
//! or a list, or a label.

use foldhash::HashSet;

use super::document::Around;
use super::json_columns::Paths;
use super::json_object::{self, Inner, Place, is_target};
use super::json_rows::{Cells, Cursor, Framing, JsonRows, lists_rows, shape_of};
use super::json_text::{
    broken_json, entries, is_early_end, leading_entries, unquoted, value_ends, values,
};
use super::signatures::may_start_one;
use crate::Table;
use crate::columns::{Columns, Types};
use crate::fault::{Cause, JsonShape, Note, Result, RowShape};
use crate::formats::{Context, key_rows};
use crate::limits::MAX_HELD_BYTES;
use crate::request::{Purpose, Request};
use crate::sniff::profile::{Fitness, profiles};
use crate::source::Source;
use crate::target::{has_labelled_path, lists_classes, names_labels};
use crate::text::blocks::{Blocks, Sample};
use crate::text::rows::{TextFormat, TextReader};
use crate::text::{decode, is_line_end, line_end, lines, trim};

/// The column that a list is taken for if its values are no columns.
const BARE_LIST: &str = "counts";
/// Long rows make the sample grow until it has so many, or is so large.
const SAMPLE_ROWS: usize = 32;
const SAMPLE_BYTES: usize = 4 << 20;
const JUDGED_ROWS: usize = 2000;

pub fn is(Sample { text, .. }: Sample, _: &Context) -> bool {
    // JSON has no comments, but its reader is the one to say so.
    let is_remark = |line: &[u8]| matches!(line, [b'#' | b'/' | b'`', ..]);
    let first = lines(text).find(|(_, line)| !is_remark(line));
    first.is_some_and(|(at, line)| match line {
        [b'{', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'"' | b'}', ..]),
        // A list may also be the first cell of delimited text.
        [b'[', ..] => match leading_entries(&text[at..], |_, _| {}) {
            Ok(length) => {
                let rest = trim(&text[at + length..line_end(text, at + length)]);
                rest.is_empty() || length > line.len() || rest.starts_with(b"[")
            }
            Err(error) => is_early_end(&error) || line == b"[" || lists_rows(line),
        },
        _ => false,
    })
}

pub fn open(mut blocks: Blocks, context: &Context) -> Result<Table> {
    let wants_vectors = context.request.purpose == Purpose::Vectors;
    let start = trim(blocks.sample().text);
    let (shape, holds_rows) = (shape_of(start), lists_rows(start));
    if shape == RowShape::Scalar {
        return table(blocks, Framing::Lines, None, &Around::default(), context);
    }
    // Whether anything follows the first value tells a row from a whole table. A long list is
    // taken for a table unseen, unless it may be a vector.
    let may_stream = shape == RowShape::List && (holds_rows || !wants_vectors);
    let (end, is_alone) = loop {
        let text = blocks.sample().text;
        let end = value_ends(text).next();
        let is_alone = end.is_none_or(|end| trim(&text[end..]).is_empty());
        if !is_alone || (may_stream && end.is_none()) || !blocks.grow(context.stop)? {
            break (end, is_alone);
        }
    };
    let text = blocks.sample().text;
    let is_one_line = !trim(&text[..end.unwrap_or(text.len())]).iter().any(|&it| is_line_end(it));
    let first_row = memchr::memchr(b'[', text).map_or(0, |at| at + 1);
    let as_rows = if is_one_line { Framing::Lines } else { Framing::Sequence };
    if !is_alone || (shape == RowShape::List && !may_stream) {
        table(blocks, as_rows, None, &Around::default(), context)
    } else if shape == RowShape::List {
        blocks.skip(first_row);
        table(blocks, Framing::Array, None, &Around::default(), context)
            .and_then(|it| labelled(it, true, context))
    } else {
        open_object(blocks, as_rows, context)
    }
}

/// Whether an object that is too long for a row may have rows deep inside it.
fn needs_whole(start: &[u8], request: &Request) -> bool {
    let has_sign = || json_object::members(start).iter().any(|(key, _)| may_start_one(key));
    json_object::find_in_start(start, request).is_none()
        && (request.dotted_names().next().is_some() || has_sign())
}

/// A file that is one object: a table in some wrapping, or a single row, or neither.
fn open_object(mut blocks: Blocks, as_row: Framing, context: &Context) -> Result<Table> {
    let request = context.request;
    if !blocks.has_ended() && needs_whole(blocks.sample().text, request) {
        blocks.fill(MAX_HELD_BYTES, context.stop)?;
    }
    let sample = blocks.sample();
    let may_be_line = as_row == Framing::Lines && !context.has_extension(&["json"]);
    let is_named_lines = may_be_line && context.has_extension(&["jsonl", "ndjson"]);
    let (mut is_flat, mut has_target, mut has_rows) = (true, false, false);
    let look = |key: Option<&[u8]>, value| {
        let is_target = key.is_some_and(|key| is_target(&decode(key), request));
        is_flat &= shape_of(value) == RowShape::Scalar;
        has_target |= is_target && shape_of(value) != RowShape::Object;
        has_rows |= lists_rows(value);
    };
    let (inner, framing) = match entries(trim(sample.text), look) {
        Err(error) if is_early_end(&error) && !blocks.has_ended() => {
            let inner = json_object::find_in_start(sample.text, request);
            let huge = Cause::NoJsonRows(JsonShape::HugeObject);
            let fault = || if is_named_lines { blocks.row_too_long() } else { huge.into() };
            (inner.ok_or_else(fault)?, Framing::UnseenMember)
        }
        Err(_) if as_row == Framing::Lines => {
            return table(blocks, as_row, None, &Around::default(), context);
        }
        Err(error) => {
            let at = sample.text.len() - sample.text.trim_ascii_start().len();
            return Err(sample.locate(broken_json(sample.text, at, &error)));
        }
        Ok(())
            if (has_target || !has_rows)
                && (is_named_lines || (has_target && may_be_line && !has_rows)) =>
        {
            return table(blocks, as_row, None, &Around::default(), context);
        }
        Ok(()) => match json_object::find(sample.text, request) {
            Err(fault) if *fault.cause == Cause::NoJsonRows(JsonShape::Object) => {
                let is_row = may_be_line
                    || (as_row == Framing::Lines && is_flat && has_target)
                    || request.purpose == Purpose::Vectors;
                return if is_row {
                    table(blocks, as_row, None, &Around::default(), context)
                } else {
                    Err(fault)
                };
            }
            found => (found?, Framing::Member),
        },
    };
    match inner.place {
        Place::Within(start) => blocks.skip(start),
        Place::Rebuilt(_) => {
            drop(blocks);
            return rebuilt(inner, context);
        }
    }
    labelled(inner_table(blocks, framing, inner, context)?, true, context)
}

/// The table of rows that have been taken out of a document.
pub fn rebuilt(inner: Inner, context: &Context) -> Result<Table> {
    labelled(unjudged(inner, context)?, false, context)
}

/// The same, whether or not it has labels.
pub fn unjudged(mut inner: Inner, context: &Context) -> Result<Table> {
    let mut rows = match &mut inner.place {
        Place::Rebuilt(rows) => std::mem::take(rows),
        Place::Within(_) => Vec::new(),
    };
    rows.insert(0, b'[');
    let mut blocks = Blocks::new(Source::of_bytes(rows, context.stop)?, context.stop)?;
    blocks.skip(1);
    inner_table(blocks, Framing::Member, inner, context)
}

fn inner_table(blocks: Blocks, framing: Framing, inner: Inner, context: &Context) -> Result<Table> {
    let Inner { names, index, note, around, .. } = inner;
    let mut table = table(blocks, framing, names, &around, context)?;
    let columns = &mut table.columns;
    columns.index = (0..columns.own).filter(|&it| index.contains(&columns.names[it])).collect();
    table.notes.extend(note);
    Ok(table)
}

#[derive(Default)]
struct FirstRows<'a> {
    /// As they are written.
    rows: Vec<&'a [u8]>,
    /// In the order of their first use.
    keys: Vec<Vec<u8>>,
    /// How many keys the first row has that has any.
    width: usize,
}

fn first_rows<'a>(
    sample: Sample<'a>,
    framing: Framing,
    context: &Context,
) -> Result<FirstRows<'a>> {
    let (Sample { text, origin }, mut first) = (sample, FirstRows::default());
    let format = JsonRows::framed(framing);
    let text = if origin.is_last { text } else { &text[..format.whole_rows(text)] };
    let (mut cursor, mut seen) = (Cursor::new(text, framing, origin.is_last), HashSet::default());
    while first.rows.len() < key_rows(context) {
        let add = |key: Option<&[u8]>, _| {
            if let Some(key) = key.filter(|key| !seen.contains(*key)) {
                seen.insert(key.to_vec());
                first.keys.push(key.to_vec());
            }
        };
        let Some((_, row)) = cursor.next(add).map_err(|flaw| sample.locate(flaw))? else {
            break;
        };
        first.rows.push(row);
        if first.width == 0 {
            first.width = first.keys.len();
        }
    }
    Ok(first)
}

/// `blocks` must be at the first row. Rows that are lists may have `names` for their columns.
fn table(
    mut blocks: Blocks,
    framing: Framing,
    names: Option<Vec<String>>,
    around: &Around,
    context: &Context,
) -> Result<Table> {
    let format = JsonRows::framed(framing);
    while !blocks.has_ended() {
        let text = blocks.sample().text;
        let is_enough = format.first_rows(text, SAMPLE_ROWS).is_some()
            || (text.len() >= SAMPLE_BYTES && format.whole_rows(text) > 0);
        if is_enough || !blocks.grow(context.stop)? {
            break;
        }
    }
    let sample = blocks.sample();
    if trim(sample.text).starts_with(b"]") {
        return Err(Cause::NoJsonRows(JsonShape::Unlabelled).into());
    }
    let FirstRows { rows, mut keys, width } = first_rows(sample, framing, context)?;
    let (mut header, mut notes) = (None, Vec::new());
    let (mut columns, cells) = match shape_of(rows.first().ok_or_else(|| blocks.row_too_long())?) {
        RowShape::Object => {
            let columns = Columns::new(keys.iter().map(|key| decode(key)).collect());
            // A key that a few later rows add is not the last column of the table.
            (Columns { last: width.saturating_sub(1), ..columns }, Cells::Keyed)
        }
        RowShape::List => match names.or_else(|| list_names(&rows, &mut header, context)) {
            Some(names) => {
                let columns = Columns::new(names);
                keys = (0..columns.own).map(|column| columns.title(column).into()).collect();
                (columns, Cells::Listed)
            }
            None => (Columns::new(vec![BARE_LIST.to_owned()]), Cells::Whole(RowShape::List)),
        },
        RowShape::Scalar => (Columns::new(vec![String::new()]), Cells::Whole(RowShape::Scalar)),
    };
    if matches!(cells, Cells::Whole(_)) {
        keys.clear();
    } else {
        let mut paths = Paths { columns: &mut columns, keys: &mut keys, rows: &rows, around };
        notes = paths.add_all(context.request);
    }
    if let Some(is_sure) = header {
        let second = rows.get(1).ok_or(Cause::NoRows)?;
        notes.extend((!is_sure).then_some(Note::TakenAsHeader));
        blocks.skip(second.as_ptr().addr() - sample.text.as_ptr().addr());
    }
    columns.types = Types::Json;
    let (own, categories) = (columns.own, columns.label_columns.len());
    let format = JsonRows { framing, cells, keys, own, categories };
    Ok(Table { columns, notes, reader: TextReader::boxed(format, blocks) })
}

/// The names of the columns, if these lists are the rows of a table. Where the first is a header,
/// `header` says whether that is sure.
fn list_names(rows: &[&[u8]], header: &mut Option<bool>, context: &Context) -> Option<Vec<String>> {
    let (request, first) = (context.request, values(rows[0]));
    let is_even = |row: &&&[u8]| values(row).len() == first.len();
    if request.purpose == Purpose::Vectors
        || first.is_empty()
        || 10 * rows.iter().filter(is_even).count() < 9 * rows.len()
    {
        return None;
    }
    let names: Vec<_> = first.iter().map(|cell| decode(&unquoted(cell))).collect();
    let is_text = |cell: &&[u8]| cell.starts_with(b"\"");
    let is_all_text = first.iter().all(is_text);
    let is_above_numbers = || {
        let below = rows.get(1).map(|row| values(row)).unwrap_or_default();
        below.iter().any(|cell| !is_text(cell) && *cell != b"null")
    };
    *header = match request.header {
        Some(has_header) => has_header.then_some(true),
        None if !is_all_text => None,
        None if is_above_numbers() => Some(true),
        None => names.iter().any(|name| is_target(name, request)).then_some(false),
    };
    Some(if header.is_some() { names } else { vec![String::new(); first.len()] })
}

/// Much JSON is a list of something other than samples: words, files, steps of a log.
fn labelled(mut table: Table, trusts_names: bool, context: &Context) -> Result<Table> {
    let (request, columns) = (context.request, &table.columns);
    let is_named = match &request.target {
        Some(choice) => columns.find(choice).is_ok(),
        None => !request.label_columns.is_empty() || request.label_separator.is_some(),
    } || (trusts_names && columns.names.iter().any(|name| names_labels(name)));
    let is_declared = columns.output.is_some() || !columns.label_columns.is_empty();
    if is_named || is_declared || request.purpose == Purpose::Vectors {
        return Ok(table);
    }
    let all: Vec<_> = (0..columns.own).collect();
    let profiles = profiles(&mut table, &all, JUDGED_ROWS);
    let mut fitness = profiles.iter().zip(&table.columns.names).map(|(it, name)| it.fitness(name));
    if fitness.any(|fitness| fitness >= Fitness::Possible)
        || all.iter().any(|column| lists_classes(&mut table, *column, request))
        || has_labelled_path(&mut table, trusts_names)
    {
        return Ok(table);
    }
    Err(Cause::NoJsonRows(JsonShape::Unlabelled).into())
}
