//! Tells from a few of many small files whether they hold labels in one shape, and where.

use std::borrow::Cow;

use foldhash::HashSet;

use super::documents::json_of;
use super::{lines, tables};
use crate::columns::Basis;
use crate::fault::{Cause, Refusal};
use crate::file_names::names_file;
use crate::formats::Context;
use crate::nested::json_object::members;
use crate::nested::json_text::unquoted;
use crate::nested::path::Found;
use crate::nested::signatures::signature_of;
use crate::nested::{document, json};
use crate::request::Request;
use crate::sniff::refused::check_signature;
use crate::target;
use crate::text::blocks::whole_lines;
use crate::text::without_bom;
use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_store::Stores;

/// The extensions of such files. Where an item has several, the first is the one with its labels.
pub const EXTENSIONS: [&str; 7] = ["ann", "cls", "json", "xml", "txt", "csv", "tsv"];
const DOCUMENTS: [&str; 2] = ["json", "xml"];

/// The shape that some files share.
pub struct Shape {
    /// The tool that writes them, if it has a signature.
    pub tool: Option<&'static str>,
    /// The name of a format of lines, or the extension of documents or tables.
    pub format: &'static str,
    /// The path of the labels in a document, or their column in a table.
    pub path: Option<String>,
    /// Whether the files show by themselves that each describes one picture or text.
    pub is_telling: bool,
    /// The distinct labels that were seen.
    pub labels: HashSet<Vec<u8>>,
}

/// Whether such files are tables in their own right, unless each lies beside its picture or sound.
pub fn needs_companions(extension: &str) -> bool {
    tables::EXTENSIONS.contains(&extension)
}

/// How much of a file [`shape_of`] needs. A document must be whole.
pub fn sample_bytes(extension: &str) -> usize {
    if DOCUMENTS.contains(&extension) { 8 << 20 } else { 4096 }
}

/// `None` unless most of these files have labels in one shape. A damaged one fails later.
pub fn shape_of(extension: &'static str, heads: &[Vec<u8>], stop: &Stop) -> Option<Shape> {
    // Files that were never downloaded show no shape. They are one data set, which then fails.
    let pointer = Err(Cause::Refused(Refusal::LfsPointer).into());
    if heads.len() > 1 && heads.iter().all(|head| check_signature(head) == pointer) {
        let (format, labels) = (lines::UNSIGNED, HashSet::default());
        return Some(Shape { tool: None, format, path: None, is_telling: false, labels });
    }
    let is_whole = |head: &&Vec<u8>| head.len() < sample_bytes(extension);
    if DOCUMENTS.contains(&extension) {
        let texts: Vec<_> = heads.iter().filter(is_whole).map(|head| without_bom(head)).collect();
        let sound = texts.iter().filter_map(|it| json_of(it, extension == "xml", None, stop).ok());
        let sound: Vec<_> = sound.collect();
        return of_documents(extension, &sound.iter().map(|it| &**it).collect::<Vec<_>>(), stop);
    }
    let whole = |head| without_bom(if is_whole(&head) { head } else { &head[..whole_lines(head)] });
    let texts: Vec<_> = heads.iter().map(whole).collect();
    if needs_companions(extension) {
        return of_tables(extension, &texts, stop);
    }
    lines::SIGNATURES.iter().filter(|it| it.extension == extension).find_map(|signature| {
        let each = texts.iter().map(|text| signature.sniff(text));
        let each: Vec<_> =
            each.filter(|it| it.as_ref().is_none_or(|own| !own.is_empty())).collect();
        let all: Vec<_> = each.iter().flatten().flatten().collect();
        let labels: HashSet<_> = all.iter().map(|label| label.to_vec()).collect();
        let tool = Some(signature.name).filter(|name| *name != lines::UNSIGNED);
        // Transcripts stand among numbers too, and seldom come again.
        let are_classes = tool.is_some() || (labels.len() > 1 && 2 * labels.len() <= all.len());
        let is_most = 2 * each.iter().flatten().count() >= each.len();
        let is_telling = signature.is_telling;
        (are_classes && is_most && !all.is_empty()).then_some(Shape {
            tool,
            format: signature.name,
            path: None,
            is_telling,
            labels,
        })
    })
}

/// Tables that all name the same column of labels.
fn of_tables(format: &'static str, texts: &[Cow<[u8]>], stop: &Stop) -> Option<Shape> {
    let target_of = |text: &Cow<[u8]>| {
        let mut names = tables::table_of(text, &Request::default(), stop).ok()?.columns.names;
        names.retain(|name| name.len() > 1 && target::names_labels(name));
        names.into_iter().next()
    };
    let mut targets = texts.iter().filter(|text| !text.trim_ascii().is_empty()).map(target_of);
    let path = targets.next()?;
    (path.is_some() && targets.all(|other| other == path)).then(|| Shape {
        tool: None,
        format,
        path,
        is_telling: false,
        labels: HashSet::default(),
    })
}

/// The target rule takes each document as a row. Only a named target counts, since most files beside
/// pictures hold nothing but their details.
fn of_documents(format: &'static str, documents: &[&[u8]], stop: &Stop) -> Option<Shape> {
    let tops: Vec<_> = documents.iter().flat_map(|it| members(it).into_iter().take(256)).collect();
    let keys: Vec<_> = tops.iter().map(|(key, _)| key.clone()).collect();
    let signature = signature_of(documents, &keys);
    if signature.is_some_and(|it| !it.is_one_item && !it.rows.is_empty()) {
        return None;
    }
    // A document that is a list gets a key, which is empty.
    let as_row = |json: &&[u8]| match json {
        [b'[', ..] => [b"{\"\":", *json, b"}"].concat(),
        _ => json.to_vec(),
    };
    let rows: Vec<_> = documents.iter().map(as_row).collect();
    let rows: Vec<_> = rows.iter().map(Vec::as_slice).collect();
    let (stores, request) = (&Stores::default(), &Request::default());
    let context = Context { stores, path: "", request, isa: Isa::Scalar, stop };
    let mut table =
        json::unjudged(document::with_rows(&rows, document::Around::default()), &context).ok()?;
    let column = target::select(&mut table, request).ok()?[0];
    if table.columns.basis < Basis::Named || !table.columns.label_columns.is_empty() {
        return None;
    }
    let path = table.columns.names.swap_remove(column);
    let found: Vec<_> = documents.iter().map(|json| Found::of(json, &path)).collect();
    let is_list = found.iter().any(|it| it.is_list);
    let labels = found.iter().flat_map(|it| &it.values).map(|it| unquoted(it).into_owned());
    let labels: HashSet<_> = labels.collect();
    let names_pictures =
        2 * tops.iter().filter(|it| names_file(&unquoted(it.1))).count() > rows.len();
    let is_telling = signature.is_some() || names_pictures;
    let tool = signature.map(|it| it.name);
    // A side file that only repeats the name of its folder leaves the classes to the folders.
    (is_list || signature.is_some() || labels.len() > 1).then_some(Shape {
        tool,
        format,
        path: Some(path),
        is_telling,
        labels,
    })
}
