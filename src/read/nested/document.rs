//! Finds the rows of a document that keeps them deeper than in a list at its top.

use super::discover::Discovery;
use super::json_object::{Inner, Place, members};
use super::json_text::unquoted;
use super::path::Found;
use super::signatures::{Signature, signature_of};
use crate::fault::{Cause, Result};
use crate::request::Request;
use crate::target::path_rank;
use crate::text::shown;

/// What is known of rows from the document around them.
#[derive(Default)]
pub struct Around {
    /// The keys that lead to the rows, with which a path may start.
    pub keys: Vec<String>,
    pub signature: Option<&'static Signature>,
    /// The classes that the document declares.
    pub classes: Vec<Vec<u8>>,
}

impl Around {
    pub fn of_path(path: &str) -> Self {
        let keys = path.split('.').map(|step| step.split('[').next().unwrap_or(step).to_owned());
        Self { keys: keys.collect(), ..Self::default() }
    }

    /// A path as it may go on from a row: whole, and then without each key that leads to the rows.
    pub fn endings<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> {
        std::iter::successors(Some(path), |path| {
            let (step, rest) = path.split_once('.')?;
            let key = step.trim_end_matches("[]").trim_end_matches("[*]");
            (key.is_empty() || self.keys.iter().any(|own| own == key)).then_some(rest)
        })
    }
}

pub fn with_rows(rows: &[&[u8]], around: Around) -> Inner {
    let rows: Vec<_> = rows.iter().copied().filter(|row| row.starts_with(b"{")).collect();
    Inner { around, ..Inner::at(Place::Rebuilt([&rows.join(&b',')[..], b"]"].concat()), None) }
}

/// The rows of a tool that is known by its keys.
pub fn signed(document: &[u8], keys: &[String]) -> Option<Inner> {
    let signature = signature_of(&[document], keys)?;
    let classes = signature.classes.map(|path| Found::of(document, path).values);
    let classes = classes.iter().flatten().map(|name| unquoted(name).into_owned()).collect();
    let around = Around { signature: Some(signature), classes, ..Around::of_path(signature.rows) };
    Some(with_rows(&Found::of(document, signature.rows).values, around))
}

/// The start of a path up to its first list of objects, and those objects.
fn first_list<'a, 'p>(document: &'a [u8], path: &'p str) -> Option<(&'p str, Vec<&'a [u8]>)> {
    path.match_indices('.').find_map(|(end, _)| {
        let found = Found::of(document, &path[..end]);
        let has_rows = found.is_list && found.values.first()?.starts_with(b"{");
        has_rows.then_some((&path[..end], found.values))
    })
}

/// The objects that hold the target, if the user names a path or some path is named like labels.
pub fn labelled(document: &[u8], request: &Request, root: Option<&str>) -> Result<Option<Inner>> {
    let outer = Around { keys: root.map(str::to_owned).into_iter().collect(), ..Around::default() };
    let is_reached = |path: &&str| Found::of(document, path).is_reached;
    let asked = request.dotted_names().flat_map(|name| outer.endings(name)).find(is_reached);
    let mut paths: Vec<_> = asked.into_iter().collect();
    let mut discovery = Discovery::default();
    if paths.is_empty() {
        discovery.add_document(document);
        let best = discovery.paths.iter().filter_map(|path| path_rank(path)).min();
        let named = discovery.paths.iter().filter(|path| best.is_some() && path_rank(path) == best);
        paths.extend(named.map(String::as_str));
    }
    let Some(path) = paths.first() else {
        return Ok(None);
    };
    let Some((start, rows)) = first_list(document, path) else {
        return Ok(Some(with_rows(&[document], outer)));
    };
    // The splits of a data set may lie side by side, and neither is the whole.
    let is_beside = |other: &&&str| {
        !other.starts_with(start)
            && other.ends_with(&path[start.len()..])
            && other.contains(['[', '*'])
    };
    if let Some(other) = paths.iter().find(is_beside) {
        return Err(Cause::SeveralJsonLists([shown(path), shown(other)]).into());
    }
    let mut around = Around::of_path(start);
    around.keys.extend(outer.keys);
    Ok(Some(with_rows(&rows, around)))
}

/// The longest list of elements at the top of an XML document, or inside its only large element.
pub fn longest_list(mut element: &[u8], root: &str) -> Option<Inner> {
    let mut keys = vec![root.to_owned()];
    loop {
        let (key, value) = members(element).into_iter().max_by_key(|(_, value)| value.len())?;
        keys.push(key);
        if value.starts_with(b"[{") {
            let rows = Found::of(value, "").values;
            return Some(with_rows(&rows, Around { keys, ..Around::default() }));
        }
        element = Some(value).filter(|value| value.starts_with(b"{"))?;
    }
}
