//! A JSON or XML document for each picture or text. Each is a row, and a path leads to its labels.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::bundle::Bundle;
use super::{Opening, Summary, table};
use crate::columns::{Types, same_name};
use crate::fault::{Cause, Fault, Result};
use crate::nested::json_text::{broken_json, entries};
use crate::nested::path::Found;
use crate::nested::xml;
use crate::request::Choice;
use crate::{Batch, Table};
use lrid_core::parallel::Stop;

/// The name of such a format: the extension of its files, a colon and the path of its labels.
pub fn format_name(extension: &str, path: &str) -> String {
    format!("{extension}:{path}")
}

/// A file's text as sound JSON.
pub(super) fn json_of<'a>(
    text: &'a [u8],
    is_xml: bool,
    encoding: Option<&'static Encoding>,
    stop: &Stop,
) -> Result<Cow<'a, [u8]>> {
    if is_xml {
        return Ok(xml::to_json(&xml::text_of(text, encoding), stop)?.1.into());
    }
    let text = match encoding.filter(|it| *it != encoding_rs::UTF_8) {
        Some(named) => named.output_encoding().decode(text).0.into_owned().into_bytes().into(),
        None => Cow::Borrowed(text.trim_ascii()),
    };
    if text.is_empty() {
        return Err(Cause::Empty.into());
    }
    entries(&text, |_, _| {}).map_err(|error| {
        let flaw = broken_json(&text, 0, &error);
        Fault::on_line(&text, flaw.at, *flaw.cause)
    })?;
    Ok(text)
}

/// A column that is read from each document.
struct Wanted {
    path: String,
    /// A plain name may also be that of a key beside the usual labels.
    beside: Option<String>,
}

/// The columns are the target and then the group keys. `usual` is the path of the labels.
pub fn open(extension: &str, usual: &str, opening: &Opening) -> Table {
    let (request, is_xml) = (opening.request, extension == "xml");
    let (start, last) = usual.rsplit_once('.').unwrap_or(("", usual));
    let name_of = |choice: &Choice| match choice {
        Choice::Name(name) => name.clone(),
        Choice::Position(position) => position.to_string(),
    };
    let target = request.target.as_ref().map_or(usual.to_owned(), name_of);
    let is_usual = same_name(&target, last) || target.parse::<i64>().is_ok();
    let beside =
        (!start.is_empty() && !target.contains(['.', '['])).then(|| format!("{start}.{target}"));
    let first = Wanted { path: if is_usual { usual.to_owned() } else { target.clone() }, beside };
    let keys = request.columns_by().map(|key| Wanted { path: name_of(key), beside: None });
    let wanted: Vec<_> = std::iter::once(first).chain(keys).collect();
    let names: Vec<_> = [target].into_iter().chain(request.columns_by().map(name_of)).collect();

    let (bundle, encoding) = (Bundle::new(opening), request.encoding);
    let mut table = table("", Types::Json, move |sink, stop| {
        let summary = bundle.read(stop, |name, text| {
            sink.start_item(name)?;
            let json = json_of(text, is_xml, encoding, stop)?;
            let cell = |Wanted { path, beside }: &Wanted| {
                let mut found = Found::of(&json, path);
                match beside.as_ref().filter(|_| !found.is_reached) {
                    Some(path) => Found::of(&json, path).take_cell(path.as_bytes()),
                    None => found.take_cell(path.as_bytes()),
                }
            };
            let cells: Vec<_> = wanted.iter().map(cell).collect();
            sink.push(&Batch::Text { cells: &cells, rows: 1, line: &|_| 1 })
        })?;
        Ok(Summary { has_one_row_each: true, ..summary })
    });
    (table.columns.own, table.columns.names) = (names.len(), names);
    table
}
