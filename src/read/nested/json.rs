//! JSON: a row on each line, or one array of rows. A row is an object, whose keys are the columns,
//! or a list, or a label.

use foldhash::HashSet;

use super::json_object::{self, Inner, Place, is_target};
use super::json_rows::{
    CATEGORIES, Cells, Cursor, Framing, JsonRows, lists_rows, reached, shape_of,
};
use super::json_text::{
    broken_json, entries, is_early_end, leading_entries, unquoted, value_ends, values,
};
use crate::Table;
use crate::columns::{Columns, Types};
use crate::fault::{Cause, JsonShape, Note, Result, RowShape};
use crate::formats::{Context, key_rows};
use crate::request::Purpose;
use crate::sniff::profile::{Fitness, profiles};
use crate::source::Source;
use crate::target::{lists_classes, names_labels};
use crate::text::blocks::{Blocks, Sample};
use crate::text::rows::{TextFormat, TextReader};
use crate::text::{decode, is_line_end, line_end, lines, trim};

/// The column that a list is taken for if its values are no columns.
const BARE_LIST: &str = "counts";
/// Long rows make the sample grow until it has so many, or is so large.
const SAMPLE_ROWS: usize = 32;
const SAMPLE_BYTES: usize = 4 << 20;
const MOST_CATEGORIES: usize = 500;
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
        return table(blocks, Framing::Lines, None, context);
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
        table(blocks, as_rows, None, context)
    } else if shape == RowShape::List {
        blocks.skip(first_row);
        table(blocks, Framing::Array, None, context).and_then(|it| labelled(it, true, context))
    } else {
        open_object(blocks, as_rows, context)
    }
}

/// A file that is one object: a table in some wrapping, or a single row, or neither.
fn open_object(mut blocks: Blocks, as_row: Framing, context: &Context) -> Result<Table> {
    let (request, sample) = (context.request, blocks.sample());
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
        Err(_) if as_row == Framing::Lines => return table(blocks, as_row, None, context),
        Err(error) => {
            let at = sample.text.len() - sample.text.trim_ascii_start().len();
            return Err(sample.locate(broken_json(sample.text, at, &error)));
        }
        Ok(()) if has_target && (is_named_lines || (may_be_line && !has_rows)) => {
            return table(blocks, as_row, None, context);
        }
        Ok(()) => match json_object::find(sample.text, request) {
            Err(fault) if *fault.cause == Cause::NoJsonRows(JsonShape::Object) => {
                let is_row = may_be_line
                    || (as_row == Framing::Lines && is_flat && has_target)
                    || request.purpose == Purpose::Vectors;
                return if is_row { table(blocks, as_row, None, context) } else { Err(fault) };
            }
            found => (found?, Framing::Member),
        },
    };
    let Inner { place, names, index, note } = inner;
    let trusts_names = matches!(place, Place::Within(_));
    match place {
        Place::Within(start) => blocks.skip(start),
        Place::Rebuilt(rows) => {
            blocks = Blocks::new(
                Source::of_bytes([b"[", &rows[..]].concat(), context.stop)?,
                context.stop,
            )?;
            blocks.skip(1);
        }
    }
    let mut table = table(blocks, framing, names, context)?;
    let columns = &mut table.columns;
    columns.index = (0..columns.own).filter(|&it| index.contains(&columns.names[it])).collect();
    table.notes.extend(note);
    labelled(table, trusts_names, context)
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
    let format = JsonRows { framing, cells: Cells::Listed(0) };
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
    context: &Context,
) -> Result<Table> {
    let format = JsonRows { framing, cells: Cells::Listed(0) };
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
    let FirstRows { rows, keys, width } = first_rows(sample, framing, context)?;
    let (mut header, mut notes) = (None, Vec::new());
    let (mut columns, cells) = match shape_of(rows.first().ok_or_else(|| blocks.row_too_long())?) {
        RowShape::Object => keyed(&rows, keys, width, context),
        RowShape::List => match names.or_else(|| list_names(&rows, &mut header, context)) {
            Some(names) => {
                let cells = Cells::Listed(names.len());
                (Columns::new(names), cells)
            }
            None => (Columns::new(vec![BARE_LIST.to_owned()]), Cells::Whole(RowShape::List)),
        },
        RowShape::Scalar => (Columns::new(vec![String::new()]), Cells::Whole(RowShape::Scalar)),
    };
    if let Some(is_sure) = header {
        let second = rows.get(1).ok_or(Cause::NoRows)?;
        notes.extend((!is_sure).then_some(Note::TakenAsHeader));
        blocks.skip(second.as_ptr().addr() - sample.text.as_ptr().addr());
    }
    columns.types = Types::Json;
    Ok(Table { columns, notes, reader: TextReader::boxed(JsonRows { framing, cells }, blocks) })
}

/// The columns are the keys of the first rows, and the dotted names that reach into them.
fn keyed(
    rows: &[&[u8]],
    mut keys: Vec<Vec<u8>>,
    width: usize,
    context: &Context,
) -> (Columns, Cells) {
    let mut columns = Columns::new(keys.iter().map(|key| decode(key)).collect());
    // A key that a few later rows add is not the last column of the table.
    columns.last = width.saturating_sub(1);
    let request = context.request;
    let is_open =
        request.purpose != Purpose::Vectors && !columns.names.iter().any(|name| names_labels(name));
    let categories = if is_open { categories(rows) } else { Vec::new() };
    for path in categories.iter().map(String::as_str).chain(request.dotted_names()) {
        let is_reached = |row: &&[u8]| reached(row, path.as_bytes()).is_some();
        if !columns.names.iter().any(|name| name == path) && rows.iter().any(is_reached) {
            keys.push(path.into());
            columns.names.push(path.to_owned());
        }
    }
    let is_category = |column: &usize| categories.contains(&columns.names[*column]);
    columns.label_columns = (columns.own..columns.names.len()).filter(is_category).collect();
    let cells = Cells::Keyed { keys, own: columns.own, categories: columns.label_columns.len() };
    (columns, cells)
}

/// The dotted names of spaCy's classes, if every row marks the same ones.
fn categories(rows: &[&[u8]]) -> Vec<String> {
    let marked = |row: &&[u8]| {
        let (mut names, mut are_marks) = (Vec::new(), true);
        entries(reached(row, CATEGORIES.as_bytes())?, |key, value| {
            are_marks &= matches!(value, b"0" | b"1" | b"0.0" | b"1.0" | b"true" | b"false");
            names.extend(key.map(|key| format!("{CATEGORIES}.{}", decode(key))));
        })
        .ok()?;
        (are_marks && (2..=MOST_CATEGORIES).contains(&names.len())).then_some(names)
    };
    let first = marked(&rows[0]).unwrap_or_default();
    let known: HashSet<_> = first.iter().collect();
    let is_same = |own: Vec<_>| own.len() == first.len() && own.iter().all(|it| known.contains(it));
    let is_even = !first.is_empty() && rows.iter().all(|row| marked(row).is_some_and(is_same));
    if is_even { first } else { Vec::new() }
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
    if is_named || !columns.label_columns.is_empty() || request.purpose == Purpose::Vectors {
        return Ok(table);
    }
    let all: Vec<_> = (0..columns.own).collect();
    let profiles = profiles(&mut table, &all, JUDGED_ROWS);
    let mut fitness = profiles.iter().zip(&table.columns.names).map(|(it, name)| it.fitness(name));
    if fitness.any(|fitness| fitness >= Fitness::Possible)
        || all.iter().any(|column| lists_classes(&mut table, *column, request))
    {
        return Ok(table);
    }
    Err(Cause::NoJsonRows(JsonShape::Unlabelled).into())
}
