//! Lists the paths that lead to single values in some JSON, so that they can be weighed as columns.

use foldhash::HashMap;

use super::json_text::{entries, leading_entries, values};
use crate::limits::{MAX_PATH_STEPS, MAX_PATHS};
use crate::text::decode;

/// So many items of a list show what it holds, and so many values what a file does.
const SEEN_ITEMS: usize = 32;
const SEEN_VALUES: usize = 50_000;
/// An object with more objects than this in it is a collection, whatever their keys are.
const MOST_FIELDS: usize = 8;
const LONGEST_KEY: usize = 200;

#[derive(Default)]
pub struct Discovery {
    /// In the order of their first use.
    pub paths: Vec<String>,
    /// The position of each by its steps. In XML a list of one item has no `[]`.
    known: HashMap<String, usize>,
    seen: usize,
}

impl Discovery {
    pub fn is_done(&self) -> bool {
        self.seen > SEEN_VALUES
    }

    /// Adds the paths into a member of a row. One that holds only single values is a column already.
    pub fn add_member(&mut self, key: &[u8], value: &[u8]) {
        if holds_more(value) {
            self.add(&decode(key), value, 1);
        }
    }

    /// Adds the paths into a whole document, which may be cut off.
    pub fn add_document(&mut self, object: &[u8]) {
        self.add_members("", object, 0);
    }

    fn add(&mut self, path: &str, value: &[u8], steps: usize) {
        self.seen += 1;
        match value {
            _ if steps > MAX_PATH_STEPS || self.is_done() => {}
            [b'{', ..] => self.add_members(&format!("{path}."), value, steps),
            [b'[', ..] if holds_more(value) => {
                let (path, mut left) = (format!("{path}[]"), SEEN_ITEMS);
                drop(entries(value, |_, item| {
                    if left > 0 && (item.starts_with(b"{") || holds_more(item)) {
                        self.add(&path, item, steps + 1);
                    } else if left == SEEN_ITEMS && is_span(item) {
                        self.keep(&format!("{path}[2]"));
                    }
                    left = left.saturating_sub(1);
                }));
            }
            b"null" | b"[]" => {}
            _ => self.keep(path),
        }
    }

    fn add_members(&mut self, prefix: &str, object: &[u8], steps: usize) {
        let mut members = Vec::new();
        drop(leading_entries(object, |key, value| {
            if members.len() < MAX_PATHS {
                members.extend(
                    key.filter(|key| key.len() < LONGEST_KEY).map(|it| (decode(it), value)),
                );
            }
        }));
        let are_ids = members.len() > MOST_FIELDS
            || members.iter().all(|(key, _)| key.contains(|it: char| it.is_ascii_digit()));
        let is_record = |value: &[u8]| holds_more(value) || value == b"[]";
        let is_collection = are_ids && members.iter().all(|(_, value)| is_record(value));
        for (key, value) in members.iter().take(if is_collection { SEEN_ITEMS } else { MAX_PATHS })
        {
            if steps > 0 || holds_more(value) {
                self.add(
                    &[prefix, if is_collection { "*" } else { key }].concat(),
                    value,
                    steps + 1,
                );
            }
        }
    }

    fn keep(&mut self, path: &str) {
        let steps = path.replace("[]", "");
        match self.known.get(&steps) {
            Some(&at) if self.paths[at].len() < path.len() => path.clone_into(&mut self.paths[at]),
            None if self.paths.len() < MAX_PATHS => {
                self.known.insert(steps, self.paths.len());
                self.paths.push(path.to_owned());
            }
            _ => {}
        }
    }
}

/// Whether a value is an object, or a list of objects or of lists.
fn holds_more(value: &[u8]) -> bool {
    match value {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [b'{' | b'[', ..]),
        other => other.starts_with(b"{"),
    }
}

/// A start, an end and a label, as spaCy and doccano write an entity.
fn is_span(item: &[u8]) -> bool {
    matches!(values(item)[..], [[b'0'..=b'9', ..], [b'0'..=b'9', ..], [b'"', ..]])
}
