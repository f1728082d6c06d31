//! The item as a key of the tally: a row of a table, a file in a class folder, or a picture.
//!
//! A job names its items within its own file, so that its counts hold for any spelling of its path.
//! They get their full names when they join their data set.

use std::borrow::Cow;

use lrid_read::columns::Columns;
pub use lrid_read::request::ITEM;
use lrid_read::request::{Choice, PLAIN_ITEM, Request};
use lrid_store::printable;
use lrid_store::tree::{Tree, parent_and_name};
use lrid_tally::{Value, Values};

use super::draft::Piece;
use super::record::Record;
use super::spellings::TYPED;
use crate::layouts::yolo::picture_of;

/// The position among the request's keys, and the name, of the one that may stand for the item.
pub fn asked(request: &Request) -> Option<(usize, &'static str)> {
    let place =
        |name| request.by.iter().position(|key| matches!(key, Choice::Name(it) if it == name));
    [ITEM, PLAIN_ITEM].into_iter().find_map(|name| Some((place(name)?, name)))
}

/// Some readers make a column of each key, so they are not told of the item. Only a table may have
/// a real column of its plain name.
pub(super) fn for_reader(request: &Request, is_annotated: bool) -> Cow<'_, Request> {
    let mut own = Cow::Borrowed(request);
    if let Some((key, _)) = asked(request).filter(|(_, name)| is_annotated || *name == ITEM) {
        own.to_mut().by.remove(key);
    }
    own
}

/// Adds the item's column if it is asked for, and returns its position among the request's keys.
pub(super) fn add_column(columns: &mut Columns, request: &Request) -> Option<usize> {
    let (key, name) = asked(request).filter(|(_, name)| matches!(columns.named(name), Ok(None)))?;
    columns.add_constant(name, None);
    Some(key)
}

/// A name must stay exactly as it is, and only text that is not typed gets trimmed and normalised.
fn push_name(names: &mut Values, name: &[u8]) -> u32 {
    names.push(Value::Bytes(&[&[TYPED], name].concat()), 0)
}

impl Piece {
    /// The rows of a table that `is_alone` in its data set go by their numbers alone.
    pub(super) fn name_items(&mut self, tree: &Tree, is_alone: bool) {
        let Some(key) = self.counts.item_key else { return };
        let Some((own, _)) = self.counts.record.keys.get_mut(key) else { return };
        let (path, format) = (&*self.job.path, self.job.annotated.as_ref().map(|it| &*it.layout));
        // Numbers of one width sort in their order.
        let width = own.len().saturating_sub(1).to_string().len();
        let in_tree = |name: &str| match format {
            None if is_alone => name.to_owned(),
            None => format!("{path}:{name:0>width$}"),
            Some("yolo") => picture_of(tree, path, name).unwrap_or_else(|| [path, name].concat()),
            Some(_) => [path, name].concat(),
        };
        let mut names = Values::default();
        for value in own.iter() {
            let name = match value {
                Value::Bytes([_, name @ ..])
                    if format.is_some() && self.job.members().is_empty() =>
                {
                    push_name(&mut names, name);
                    continue;
                }
                Value::Bytes([_, name @ ..]) => in_tree(&String::from_utf8_lossy(name)),
                // The masks of one picture lie in a folder for each class.
                _ if format.is_some_and(|format| format.ends_with("class masks")) => {
                    let (folder, name) = parent_and_name(path);
                    [parent_and_name(folder).0, "*/", name].concat()
                }
                _ => path.to_owned(),
            };
            push_name(&mut names, printable(&name).as_bytes());
        }
        *own = names;
    }
}

impl Record {
    /// Items that were not read, each with this label or with none. Their other keys are null.
    pub(super) fn of_items(
        label: Option<&[u8]>,
        names: impl Iterator<Item = String>,
        keys: usize,
        item_key: usize,
    ) -> Self {
        let mut values = Values::default();
        let codes: Vec<_> =
            names.map(|name| push_name(&mut values, printable(&name).as_bytes())).collect();
        let counts: Vec<_> = label.iter().map(|label| (*label, 1)).collect();
        let mut record = Self {
            keys: vec![([Value::Null].into_iter().collect(), vec![0; codes.len()]); keys],
            items: vec![Some(1); codes.len()],
            pairs: codes.iter().filter(|_| label.is_some()).map(|item| (*item, 0, 1)).collect(),
            ..Self::of_counts(&counts, 1, 0)
        };
        record.keys[item_key] = (values, codes);
        record
    }
}
