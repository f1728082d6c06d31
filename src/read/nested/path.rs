//! Follows a path such as `shapes[].label` into a JSON value.
//!
//! A step is a key, `*` for every key, or `*labels` for those that end so. A path goes through
//! every list that it meets, so `[]` only says that there is one. `[2]` takes one item, and
//! `[key=value]` or `[key!=value]` the objects that pass that test.

use std::borrow::Cow;

use super::json_text::{entries, member, unquoted, values};
use crate::Cell;
use crate::text::parse_number;

/// The key under which an XML element with attributes has its text.
pub const TEXT: &str = "#text";
const NULL: &[u8] = b"null";

/// The values that a path leads to, as they are written.
#[derive(Default)]
pub struct Found<'a> {
    pub values: Vec<&'a [u8]>,
    /// Whether the path went through a list or a `*`.
    pub is_list: bool,
    /// Whether it reached its end, if only at an empty list.
    pub is_reached: bool,
}

/// How a value was reached, which decides what a missing key means.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Plain,
    /// It is an item of a list, so without the last key it is a sample with no label.
    Item,
    /// After a `*`, there are values of many kinds.
    Loose,
}

/// What is left of `path` if its first step fits this key, and whether that step is a `*`.
fn step<'p>(path: &'p [u8], key: &[u8]) -> Option<(&'p [u8], bool)> {
    let ends_step = |rest: &&[u8]| matches!(rest, [] | [b'.' | b'[', ..]);
    // An attribute of XML may be marked as one.
    let unmarked = || path.strip_prefix(b"@")?.strip_prefix(key);
    if let Some(rest) = path.strip_prefix(key).or_else(unmarked).filter(ends_step) {
        return Some((rest, false));
    }
    let ending = path.strip_prefix(b"*")?;
    let (ending, rest) =
        ending.split_at(ending.iter().take_while(|it| !b".[".contains(it)).count());
    key.ends_with(ending).then_some((rest, true))
}

fn passes(object: &[u8], test: &[u8]) -> bool {
    let (key, wanted) =
        str::from_utf8(test).ok().and_then(|it| it.split_once('=')).unwrap_or_default();
    let (key, is_equal) = key.strip_suffix('!').map_or((key, true), |key| (key, false));
    let value = member(object, &[key.trim_start_matches('@')]).unwrap_or_default();
    (*unquoted(value) == *wanted.as_bytes()) == is_equal
}

impl<'a> Found<'a> {
    pub fn of(value: &'a [u8], path: &str) -> Self {
        let mut found = Self::default();
        found.follow(value, path.as_bytes(), Way::Plain);
        found
    }

    /// Follows a path into one member of an object, if it leads there.
    #[inline]
    pub fn add_member(&mut self, key: &[u8], value: &'a [u8], path: &[u8]) {
        self.enter(key, value, path, Way::Plain);
    }

    /// One label, or a list of them. A path that expects a list has an empty one if it found none.
    /// An XML element with attributes gives its text.
    pub fn take_cell(&mut self, path: &[u8]) -> Cell<'a> {
        for value in self.values.iter_mut().filter(|value| value.starts_with(b"{")) {
            *value = member(value, &[TEXT]).unwrap_or(value);
        }
        let expects_list = || path.contains(&b'*') || path.windows(2).any(|it| it == b"[]");
        let cell: Cell = match self.values[..] {
            [NULL] => None,
            [only] if !path.ends_with(b"[]") => Some(only.into()),
            [] => (self.is_list || expects_list()).then_some(Cow::Borrowed(&b"[]"[..])),
            _ => Some([b"[", &self.values.join(&b',')[..], b"]"].concat().into()),
        };
        self.values.clear();
        self.is_list = false;
        cell
    }

    fn enter(&mut self, key: &[u8], value: &'a [u8], path: &[u8], way: Way) -> bool {
        let Some((rest, is_star)) = step(path, key) else {
            return false;
        };
        self.is_list |= is_star;
        self.follow(
            value,
            rest,
            if is_star || way == Way::Loose { Way::Loose } else { Way::Plain },
        );
        true
    }

    /// Each call goes one level into `value` or one step along `path`, and the parser has already
    /// refused a value that is nested too deeply.
    fn follow(&mut self, value: &'a [u8], path: &[u8], way: Way) {
        let brackets = path.strip_prefix(b"[").and_then(|rest| {
            let end = memchr::memchr(b']', rest)?;
            Some((&rest[..end], &rest[end + 1..]))
        });
        let of_item = if way == Way::Loose { way } else { Way::Item };
        let position = brackets.and_then(|(inside, _)| parse_number(inside));
        match (value, brackets, position) {
            (NULL, ..) if way == Way::Loose && !path.is_empty() => {}
            (NULL, ..) => self.end(NULL),
            ([b'[', ..], Some((_, rest)), Some(position)) => {
                let items = values(value);
                let at = if position < 0.0 { items.len() as f64 + position } else { position };
                let item = items.get(at as usize).filter(|_| at >= 0.0);
                self.follow(item.unwrap_or(&NULL), rest, way);
            }
            ([b'[', ..], _, _) => {
                let is_each = |(inside, _): &(&[u8], _)| matches!(inside, [] | [b'*']);
                let rest = brackets.filter(is_each).map_or(path, |(_, rest)| rest);
                (self.is_list, self.is_reached) = (true, self.is_reached || rest.is_empty());
                drop(entries(value, |_, item| self.follow(item, rest, of_item)));
            }
            // In XML, a list of one item is that item.
            (_, Some((_, rest)), Some(position)) => {
                self.follow(if (-1.0..=0.0).contains(&position) { value } else { NULL }, rest, way);
            }
            (_, Some((test, rest)), None) => {
                self.is_list = true;
                if !test.contains(&b'=') || passes(value, test) {
                    self.follow(value, rest, of_item);
                }
            }
            ([b'{', ..], ..) if !path.is_empty() => {
                self.follow_key(value, path.strip_prefix(b".").unwrap_or(path), way);
            }
            _ if path.is_empty() || path.strip_prefix(b".") == Some(TEXT.as_bytes()) => {
                self.end(value);
            }
            _ => {}
        }
    }

    fn follow_key(&mut self, object: &'a [u8], path: &[u8], way: Way) {
        let mut has_key = false;
        drop(entries(object, |key, value| {
            has_key |= self.enter(key.unwrap_or_default(), value, path, way);
        }));
        if !has_key && way == Way::Item && !path.iter().any(|byte| b".*".contains(byte)) {
            self.values.push(NULL);
        }
    }

    fn end(&mut self, value: &'a [u8]) {
        self.values.push(value);
        self.is_reached |= value != NULL;
    }
}
