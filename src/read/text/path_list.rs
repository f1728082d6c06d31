//! The path of a file, a space and its label on each line. The path may hold spaces.

use std::borrow::Cow;

use super::blocks::{Blocks, Sample};
use super::rows::{Rows, TextFormat, TextReader};
use crate::Table;
use crate::columns::Columns;
use crate::fault::{Cause, Flaw, Result};
use crate::file_names::names_file;
use crate::formats::Context;
use crate::text::{lines, looks_numeric, shown, trim};

const SNIFFED_LINES: usize = 100;

struct PathList;

/// The path and the label. The path ends at the first space after an extension.
fn parts(line: &[u8]) -> Option<[&[u8]; 2]> {
    let end = memchr::memchr_iter(b' ', line).find(|&at| names_file(&line[..at]))?;
    Some([&line[..end], trim(&line[end..])])
}

/// Whether each line has one label after its path, and not the fields of a table.
pub fn is(Sample { text, .. }: Sample, context: &Context) -> bool {
    let is_listed = |(_, line): (usize, &[u8])| {
        parts(line).is_some_and(|[path, label]| {
            let mut words = label.split(|byte| *byte == b' ');
            let is_field = |word: &[u8]| looks_numeric(word) || names_file(word);
            let has_fields = label.contains(&b' ') && words.any(is_field);
            !has_fields
                && !line.contains(&b'\t')
                && !path.starts_with(b"\"")
                && !is_cut(path, label)
        })
    };
    let request = context.request;
    request.separator.is_none()
        && request.header != Some(true)
        && lines(text).take(SNIFFED_LINES).all(is_listed)
}

/// Whether the space only pads a separator, or lies in a later cell of a table.
fn is_cut(path: &[u8], label: &[u8]) -> bool {
    let has_separator = |text: &[u8]| memchr::memchr3(b',', b';', b'|', text).is_some();
    has_separator(label) || (has_separator(path) && !path.contains(&b'/'))
}

#[expect(clippy::unnecessary_wraps, reason = "the registry's signature")]
pub fn open(blocks: Blocks, _: &Context) -> Result<Table> {
    let (columns, reader) =
        (Columns::new(vec![String::new(); 2]), TextReader::boxed(PathList, blocks));
    Ok(Table { columns, notes: Vec::new(), reader })
}

impl TextFormat for PathList {
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        for (at, line) in lines(text) {
            // A later file may have an extension that is not known.
            let at_last_space = || {
                let end = memchr::memrchr(b' ', line).filter(|_| !names_file(line))?;
                Some([&line[..end], &line[end + 1..]])
            };
            let Some(cells) = parts(line).or_else(at_last_space) else {
                return Err(rows.locate(Flaw::new(at, Cause::NoLabelAfterPath(shown(line)))));
            };
            rows.row(
                at,
                wanted.iter().map(|column| cells.get(*column).copied().map(Cow::Borrowed)),
            )?;
        }
        Ok(())
    }
}
