//! Finds the table in a file that is one JSON object: a wrapped list of rows, or another of the
//! orients of pandas. Most such files are settings, and hold none.

use std::borrow::Cow;

use super::document::{self, Around};
use super::json_rows::{lists_rows, shape_of};
use super::json_text::{entries, leading_entries, member, outer_marks, unquoted, values};
use super::path::Found;
use crate::columns::same_name;
use crate::fault::{Cause, JsonShape, Note, Result, RowShape};
use crate::file_names::names_file;
use crate::request::{Choice, Purpose, Request};
use crate::splits::split_named;
use crate::target::names_labels;
use crate::text::{decode, shown};

/// What a list of rows is called, as a rule, unless it has the name of its split.
const WRAPPERS: [&str; 12] = [
    "data",
    "rows",
    "records",
    "items",
    "examples",
    "samples",
    "instances",
    "results",
    "dataset",
    "entries",
    "sentences",
    "utterances",
];

pub enum Place {
    /// The position after the `[` that opens the rows.
    Within(usize),
    /// The table is not stored as a list of rows, and these are the rows of one, with its `]`.
    Rebuilt(Vec<u8>),
}

pub struct Inner {
    pub place: Place,
    /// Of the columns, where the rows are lists.
    pub names: Option<Vec<String>>,
    pub index: Vec<String>,
    pub note: Option<Note>,
    pub around: Around,
}

impl Inner {
    pub fn at(place: Place, names: Option<Vec<String>>) -> Self {
        Self { place, names, index: Vec::new(), note: None, around: Around::default() }
    }
}

/// The keys and the values of an object, or the values of a list under empty keys.
type Members<'a> = Vec<(String, &'a [u8])>;

pub fn members(json: &[u8]) -> Members<'_> {
    let mut found = Vec::new();
    // Of a value that is cut off, those before the cut.
    drop(leading_entries(json, |key, value| found.push((decode(key.unwrap_or_default()), value))));
    found
}

fn strings(list: &[u8]) -> Vec<String> {
    members(list).into_iter().map(|(_, value)| decode(&unquoted(value))).collect()
}

fn length(list: &[u8]) -> usize {
    let mut length = 0;
    drop(entries(list, |_, _| length += 1));
    length
}

fn is_wrapper(key: &str) -> bool {
    WRAPPERS.iter().any(|name| name.eq_ignore_ascii_case(key)) || split_named(key).is_some()
}

/// Whether a key is that of the target: the one that is asked for, or else a usual one.
pub fn is_target(key: &str, request: &Request) -> bool {
    match &request.target {
        Some(Choice::Name(name)) if name.parse::<i64>().is_err() => same_name(name, key),
        _ => names_labels(key),
    }
}

fn has_target(row: &[u8], request: &Request) -> bool {
    let is_label = |(key, value): &(String, &[u8])| {
        is_target(key, request) && shape_of(value) != RowShape::Object
    };
    members(row).iter().any(is_label)
        || request.dotted_names().any(|path| Found::of(row, path).is_reached)
}

/// `list` may be cut off.
fn holds_table(key: &str, list: &[u8], request: &Request) -> bool {
    let first_row = || &list[1..outer_marks(&list[1..]).next().map_or(1, |last| last + 2)];
    lists_rows(list) && (is_wrapper(key) || has_target(first_row(), request))
}

fn is_coco(members: &Members) -> bool {
    let has = |name| members.iter().any(|(key, value)| key == name && value.starts_with(b"["));
    has("categories") && (has("images") || has("annotations"))
}

/// The table in a sound object.
pub fn find(object: &[u8], request: &Request) -> Result<Inner> {
    let members = members(object);
    if is_coco(&members) {
        return Err(Cause::NoJsonRows(JsonShape::Coco).into());
    }
    let keys: Vec<_> = members.iter().map(|(key, _)| key.clone()).collect();
    let may_rebuild = request.purpose != Purpose::Vectors;
    if may_rebuild && let Some(inner) = document::signed(object, &keys) {
        return Ok(inner);
    }
    let tables = members.iter().filter(|(key, value)| holds_table(key, value, request));
    let tables: Vec<_> = tables.collect();
    let deeper = |shape| {
        let inner = if may_rebuild { document::labelled(object, request, None)? } else { None };
        inner.ok_or_else(|| Cause::NoJsonRows(shape).into())
    };
    if may_rebuild && let Some(inner) = parallel_lists(&members, &tables, request) {
        return Ok(inner);
    }
    match tables[..] {
        [(key, list)] => {
            let start = list.as_ptr().addr() - object.as_ptr().addr() + 1;
            let is_other = |(other, value): &(String, &[u8])| {
                other != key && !matches!(&**other, "columns" | "index") && lists_rows(value)
            };
            let note = members.iter().any(is_other).then(|| Note::OneJsonList(shown(key)));
            Ok(Inner {
                note,
                around: Around::of_path(key),
                ..described(Place::Within(start), &members)
            })
        }
        // A list of objects for each picture.
        [_, _, ..] if members.iter().all(|(key, _)| names_file(key.as_bytes())) => {
            deeper(JsonShape::Object)
        }
        [(first, _), (second, _), ..] => {
            Err(Cause::SeveralJsonLists([shown(first), shown(second)]).into())
        }
        [] if members.len() > 1 && members.iter().all(|(_, it)| it.starts_with(b"{")) => {
            let inner = if may_rebuild { grid(&members, request) } else { None };
            inner.map_or_else(|| deeper(JsonShape::Grid), Ok)
        }
        [] => deeper(JsonShape::Object),
    }
}

/// The table in an object that is cut off inside its rows, as it is too large to be held.
pub fn find_in_start(start: &[u8], request: &Request) -> Option<Inner> {
    let members = members(start);
    let open = memchr::memchr(b'{', start)? + 1;
    let key_end = open + outer_marks(&start[open..]).last()?;
    // That is the closing quote of the key whose value is cut off.
    let key = start[..key_end].rsplit(|&byte| byte == b'"').next()?;
    let list = start[key_end + 1..].trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
    let has_rival = members.iter().any(|(key, value)| {
        holds_table(key, value, request) || (is_target(key, request) && value.starts_with(b"["))
    });
    let place = Place::Within(start.len() - list.len() + 1);
    let inner = Inner { around: Around::of_path(&decode(key)), ..described(place, &members) };
    // Bare lists may be features, whose labels come later.
    let is_whole = inner.names.is_some() || list.get(1..)?.trim_ascii_start().starts_with(b"{");
    (is_whole && !has_rival && holds_table(&decode(key), list, request)).then_some(inner)
}

/// With what the orients `split` and `table` say beside their rows.
fn described(place: Place, members: &Members) -> Inner {
    let get = |name| members.iter().find(|(key, _)| key == name).map(|(_, value)| *value);
    let names = get("columns").filter(|list| list.starts_with(b"[")).map(|list| {
        let name = |(_, column)| member(column, &["name"]).unwrap_or(column);
        self::members(list).into_iter().map(|it| decode(&unquoted(name(it)))).collect()
    });
    let index = get("schema").and_then(|schema| member(schema, &["primaryKey"])).map(strings);
    Inner { index: index.unwrap_or_default(), ..Inner::at(place, names) }
}

/// A list for each column, as in `{"text": [...], "label": [...]}`, or `X` beside `y`.
fn parallel_lists(
    members: &Members,
    tables: &[&(String, &[u8])],
    request: &Request,
) -> Option<Inner> {
    let lists = || members.iter().filter(|(_, value)| value.starts_with(b"["));
    let is_series = ["name", "index", "data"].iter().eq(members.iter().map(|(key, _)| key));
    if is_series {
        let name = Some(members[0].1).filter(|name| *name != b"null").map(unquoted);
        let name = decode(&name.unwrap_or(Cow::Borrowed(b"")));
        return Some(transposed(&[(name, members[2].1)]));
    }
    let rows = match lists().filter(|(key, _)| is_target(key, request)).map(|it| length(it.1)).max()
    {
        Some(rows) if tables.iter().all(|(_, table)| length(table) == rows) => rows,
        None if tables.is_empty() && lists().count() == members.len() => {
            let rows = length(members.first()?.1);
            lists().all(|(_, list)| length(list) == rows).then_some(rows)?
        }
        _ => return None,
    };
    let columns: Members = lists().filter(|(_, list)| length(list) == rows).cloned().collect();
    // Rows with a label of their own are the table, whatever lies beside them.
    let is_labelled = |table: &[u8]| has_target(table[1..].trim_ascii_start(), request);
    (!tables.iter().any(|(_, table)| is_labelled(table))).then(|| transposed(&columns))
}

/// An object of objects: the orient `columns` has the rows inside, and `index` outside.
fn grid(outer: &Members, request: &Request) -> Option<Inner> {
    let keys = |object| members(object).into_iter().map(|(key, _)| key);
    let inner: Vec<_> = keys(outer[0].1).collect();
    let is_numbered = |key: &String| key.parse::<i64>().is_ok();
    let outer_keys = || outer.iter().map(|(key, _)| key);
    let has_labelled_rows =
        2 * outer.iter().filter(|it| has_target(it.1, request)).count() > outer.len();
    let are_rows_outside = match (has_labelled_rows, outer_keys().any(|it| is_target(it, request)))
    {
        (inside, outside) if inside != outside => inside,
        _ => match (outer_keys().all(is_numbered), inner.iter().all(is_numbered)) {
            (outside, inside) if inside != outside => outside,
            _ => return None,
        },
    };
    if are_rows_outside {
        let rows: Vec<_> = outer.iter().map(|(_, row)| *row).collect();
        return Some(document::with_rows(&rows, Around::of_path("*")));
    }
    let is_even = outer.iter().all(|(_, column)| keys(column).eq(inner.iter().cloned()));
    is_even.then(|| transposed(outer))
}

/// The columns are of one length.
fn transposed(columns: &[(String, &[u8])]) -> Inner {
    let cells: Vec<_> = columns.iter().map(|(_, column)| values(column)).collect();
    let mut rows = Vec::new();
    for row in 0..cells.iter().map(Vec::len).min().unwrap_or(0) {
        rows.extend_from_slice(if row == 0 { b"" } else { b"," });
        for (nth, column) in cells.iter().enumerate() {
            rows.push(if nth == 0 { b'[' } else { b',' });
            rows.extend_from_slice(column[row]);
        }
        rows.push(b']');
    }
    rows.push(b']');
    Inner::at(Place::Rebuilt(rows), Some(columns.iter().map(|(name, _)| name.clone()).collect()))
}
