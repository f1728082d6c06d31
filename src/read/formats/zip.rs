//! A zip container. What it lists tells a workbook, a NumPy archive and a plain archive apart.

use super::zip_parts::{self, Part};
use super::{Context, Member, Opened, npy, xlsx};
use crate::fault::{Cause, Refusal, Result};
use crate::source::Source;
use lrid_core::parallel::Stop;

pub use super::zip_parts::is;

pub fn open(source: Source, context: &Context) -> Result<Opened> {
    let (stored, mut parts) = zip_parts::list(source, context.stop)?;
    parts.retain(|part| !part.name.starts_with("__MACOSX/"));
    if let Some(format) = refusal(&parts) {
        return Err(Cause::Refused(format).into());
    }
    if is_npz(&parts, context) {
        return npy::open_archive(&parts, context).map(Opened::Table);
    }
    parts.first().ok_or(Cause::NoDataInArchive)?.allowance.check(zip_parts::total_size(&parts))?;
    if is_office(&parts) && parts.iter().any(xlsx::is_index) {
        return xlsx::open(&stored, &parts, context).map(Opened::Table);
    }
    Ok(Opened::Archive(parts.into_iter().map(member).collect()))
}

fn member(part: Part) -> Member {
    let name = part.name.clone();
    let open = move |stop: &Stop| {
        Ok(Source::of_stream(part.stream()?, Some(part.size), stop)?.within(part.allowance))
    };
    Member { name, open: Box::new(open) }
}

fn lists(parts: &[Part], name: &str) -> bool {
    parts.iter().any(|part| part.name.trim_start_matches('/').eq_ignore_ascii_case(name))
}

fn is_office(parts: &[Part]) -> bool {
    ["[Content_Types].xml", "_rels/.rels", "xl/workbook.xml"].iter().any(|name| lists(parts, name))
}

/// Files that are zipped with their folders, or under the name of a zip, are each their own.
fn is_npz(parts: &[Part], context: &Context) -> bool {
    if context.has_extension(&["npz"]) {
        return parts.iter().any(npy::is_array);
    }
    let is_plain_array = |part: &Part| npy::is_array(part) && !part.name.contains('/');
    !parts.is_empty() && parts.iter().all(is_plain_array) && !context.has_extension(&["zip"])
}

fn refusal(parts: &[Part]) -> Option<Refusal> {
    let has = |name| lists(parts, name);
    let ends = |end| parts.iter().any(|part| part.name.ends_with(end));
    Some(if has("xl/workbook.bin") {
        Refusal::BinaryExcel
    } else if has("word/document.xml") || has("ppt/presentation.xml") {
        Refusal::OfficeDocument
    } else if has("mimetype") && has("content.xml") {
        Refusal::OpenDocument
    } else if has("Index/Document.iwa") {
        Refusal::AppleNumbers
    } else if ends("/data.pkl") && ends("/version") {
        Refusal::PyTorch
    } else if has("config.json") && has("model.weights.h5") {
        Refusal::Keras
    } else {
        return None;
    })
}
