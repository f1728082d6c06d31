//! The columns that lie inside those of JSON rows, and are reached by a path.

use foldhash::HashSet;

use super::discover::Discovery;
use super::document::Around;
use super::json_text::{entries, member, unquoted};
use super::path::Found;
use super::signatures::{Signature, signature_of, title_of};
use crate::columns::{Columns, Declared, same_path};
use crate::fault::Note;
use crate::request::{Purpose, Request};
use crate::splits::split_named;
use crate::target::names_labels;
use crate::text::decode;

/// spaCy keeps a 0 or a 1 for each class in an object of this name.
pub const CATEGORIES: &str = "cats";
const MOST_CATEGORIES: usize = 500;

/// The columns of some first rows, in the making.
pub struct Paths<'a> {
    pub columns: &'a mut Columns,
    /// The key of each of the table's own columns, and then the path of each other.
    pub keys: &'a mut Vec<Vec<u8>>,
    pub rows: &'a [&'a [u8]],
    pub around: &'a Around,
}

impl<'a> Paths<'a> {
    /// Adds spaCy's categories, what a signature names, what the rows show and what is asked for.
    pub fn add_all(&mut self, request: &Request) -> Vec<Note> {
        let (own, mut notes) = (self.columns.own, Vec::new());
        let is_open = request.purpose != Purpose::Vectors && !self.has_plain_labels();
        if is_open && !self.columns.names.iter().any(|name| names_labels(name)) {
            let categories = categories(self.rows).into_iter();
            self.columns.label_columns = categories.map(|path| self.add(&path, &path)).collect();
        }
        let of_rows = || signature_of(self.rows, &self.columns.names[..own]).filter(|_| is_open);
        if let Some(signature) = self.around.signature.or_else(of_rows) {
            self.add_signed(signature);
            let is_own_target = request.target.is_none() && self.columns.weights.is_some();
            notes.extend(signature.note.filter(|_| is_own_target).map(Note::OfTool));
        }
        if is_open && self.columns.label_columns.is_empty() {
            let mut discovery = Discovery::default();
            for row in
                self.rows.iter().filter(|row| memchr::memchr2(b'{', b'[', &row[1..]).is_some())
            {
                if !discovery.is_done() {
                    self.visit_members(row, |key, value| discovery.add_member(key, value));
                }
            }
            discovery.paths.iter().for_each(|path| _ = self.add(path, path));
        }
        self.columns.paths = own..self.columns.names.len();
        for name in request.dotted_names() {
            let is_known = self.columns.named(name).is_ok_and(|column| column.is_some());
            if let Some(path) = self.reached(name).filter(|_| !is_known) {
                self.add(name, path);
            }
        }
        notes
    }

    /// Whether the first row has a single value under a name such as `label`.
    fn has_plain_labels(&self) -> bool {
        let mut has_them = false;
        self.visit_members(self.rows[0], |key, value| {
            let is_plain = !matches!(value, [b'[' | b'{', ..] | b"null");
            has_them |= is_plain && key.len() > 1 && str::from_utf8(key).is_ok_and(names_labels);
        });
        has_them
    }

    /// The values of a row that is a list have the names of their columns as keys.
    fn visit_members(&self, row: &'a [u8], mut visit: impl FnMut(&[u8], &'a [u8])) {
        let mut names = self.keys[..self.columns.own].iter();
        drop(entries(row, |key, value| {
            if let Some(key) = key.or_else(|| names.next().map(Vec::as_slice)) {
                visit(key, value);
            }
        }));
    }

    /// The part of a path that leads from a row to some value.
    fn reached<'p>(&self, path: &'p str) -> Option<&'p str> {
        let reaches = |path: &str, row| {
            let mut found = Found::default();
            self.visit_members(row, |key, value| found.add_member(key, value, path.as_bytes()));
            found.is_reached
        };
        self.around.endings(path).find(|path| self.rows.iter().any(|row| reaches(path, row)))
    }

    fn add(&mut self, name: &str, path: &str) -> usize {
        let names = &mut self.columns.names;
        let is_it =
            |known: &String| known == name || (known.len() != name.len() && same_path(name, known));
        names.iter().position(is_it).unwrap_or_else(|| {
            self.keys.push(path.into());
            names.push(name.to_owned());
            names.len() - 1
        })
    }

    fn add_signed(&mut self, signature: &Signature) {
        let around = self.around;
        let steps = around.signature.map_or(0, |it| it.rows.split('.').count());
        let from_row = |path| around.endings(path).nth(steps).unwrap_or(path);
        let targets = signature.targets(self.rows);
        let mut columns = Vec::new();
        for path in &targets {
            let own = self.columns.names.iter().position(|name| name == from_row(path));
            columns.push(own.unwrap_or_else(|| self.add(&title_of(path), from_row(path))));
        }
        (self.columns.output, self.columns.rival) =
            (columns.first().copied(), columns.get(1).copied());
        if let Some(samples) = signature.samples.filter(|_| around.signature.is_some()) {
            // With its brackets, the path gives a list even of one sample.
            let path = format!("{}[]", from_row(samples));
            self.columns.weights = Some(self.add(&title_of(samples), &path));
        }
        // Most exports have one subset, named `default`.
        let names_split = |key: &&str| {
            let first = member(self.rows[0], &[key]).map(|name| decode(&unquoted(name)));
            first.is_some_and(|name| split_named(&name).is_some())
        };
        let split = signature.split.filter(names_split);
        self.columns.split = self.columns.names.iter().position(|name| Some(&**name) == split);
        let classes = self.columns.output.filter(|_| !around.classes.is_empty());
        self.columns
            .declared
            .extend(classes.map(|it| (it, Declared::Labels(around.classes.clone()))));
    }
}

/// The paths of spaCy's classes, if every row marks the same ones.
fn categories(rows: &[&[u8]]) -> Vec<String> {
    let marked = |row: &&[u8]| {
        let (mut names, mut are_marks) = (Vec::new(), true);
        entries(member(row, &[CATEGORIES])?, |key, value| {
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
