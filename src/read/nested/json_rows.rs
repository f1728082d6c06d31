//! Finds the rows in a block of JSON, and the wanted values in each.

use std::borrow::Cow;

use foldhash::HashMap;

use super::json_columns::CATEGORIES;
use super::json_text::{
    broken_at, broken_json, entries, leading_entries, not_json, outer_marks, value_ends,
};
use super::path::Found;
use crate::columns::Columns;
use crate::fault::{Cause, Flaw, Parsed, Result, RowShape};
use crate::text::blocks::whole_lines;
use crate::text::rows::{Rows, TextFormat};
use crate::text::{is_space, lines, shown};

/// How the rows are set apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Framing {
    Lines,
    /// By nothing, and each may span lines, as jq prints them.
    Sequence,
    /// By commas, up to the `]` that ends the file.
    Array,
    /// The same, in an object that has been checked, so that what follows the `]` is of no interest.
    Member,
    /// The same, in an object too large for that.
    UnseenMember,
}

/// Where a row has its cells.
#[derive(Clone, Copy, PartialEq)]
pub enum Cells {
    /// Under its keys.
    Keyed,
    /// In a list.
    Listed,
    /// The row is the only cell.
    Whole(RowShape),
}

pub struct JsonRows {
    pub framing: Framing,
    pub cells: Cells,
    /// The first `own` are the keys or the names of the table's own columns. The others are paths,
    /// of which the first may be spaCy's categories.
    pub keys: Vec<Vec<u8>>,
    pub own: usize,
    pub categories: usize,
}

pub fn shape_of(value: &[u8]) -> RowShape {
    match value {
        [b'{', ..] => RowShape::Object,
        [b'[', ..] => RowShape::List,
        _ => RowShape::Scalar,
    }
}

/// Whether a value is a list of objects or of lists.
pub fn lists_rows(value: &[u8]) -> bool {
    matches!(value, [b'[', rest @ ..] if matches!(rest.trim_ascii_start(), [b'{' | b'[', ..]))
}

/// Goes through the rows of a block.
pub struct Cursor<'a> {
    text: &'a [u8],
    framing: Framing,
    ends_file: bool,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], framing: Framing, ends_file: bool) -> Self {
        Self { text, framing, ends_file, at: 0 }
    }

    /// Visits the entries of the next row, and returns where it starts and its text.
    #[inline]
    pub fn next(
        &mut self,
        visit: impl FnMut(Option<&[u8]>, &'a [u8]),
    ) -> Parsed<Option<(usize, &'a [u8])>> {
        self.skip_space();
        let (at, rest) = (self.at, &self.text[self.at..]);
        let is_listed = !matches!(self.framing, Framing::Lines | Framing::Sequence);
        if rest.is_empty() {
            return if is_listed && self.ends_file { Err(self.unclosed()) } else { Ok(None) };
        }
        if self.framing == Framing::Lines {
            let line = lines(rest).next().map_or(rest, |(_, line)| line);
            self.at += line.len();
            entries(line, visit).map_err(|error| not_json(at, line, &error))?;
            return Ok(Some((at, line)));
        }
        let length = leading_entries(rest, visit).map_err(|it| broken_json(self.text, at, &it))?;
        self.at += length;
        if is_listed {
            self.step()?;
        }
        Ok(Some((at, &rest[..length])))
    }

    #[inline]
    fn skip_space(&mut self) {
        self.at += self.text[self.at..].iter().take_while(|&&byte| is_space(byte)).count();
    }

    /// Passes the comma or the bracket after a row.
    fn step(&mut self) -> Parsed<()> {
        self.skip_space();
        match self.text.get(self.at) {
            Some(b',') => self.at += 1,
            Some(b']') => {
                self.at += 1;
                self.check_tail()?;
                (self.at, self.ends_file) = (self.text.len(), false);
            }
            Some(_) => return Err(broken_at(self.text, self.at, "expected `,` or `]`".into())),
            None => return Err(self.unclosed()),
        }
        Ok(())
    }

    fn check_tail(&mut self) -> Parsed<()> {
        const OPENING: &[u8] = b"{\"\":0 ";
        self.skip_space();
        let tail = &self.text[self.at..];
        match self.framing {
            Framing::Array if !tail.is_empty() => {
                Err(broken_at(self.text, self.at, "text after the list".into()))
            }
            Framing::UnseenMember => {
                let mut rival = None;
                let look = |key: Option<&[u8]>, value| {
                    rival = rival.take().or(key.filter(|_| lists_rows(value)).map(shown));
                };
                entries(&[OPENING, tail].concat(), look).map_err(|error| {
                    let at = self.at + error.index.saturating_sub(OPENING.len());
                    broken_at(self.text, at, error.error_type.to_string())
                })?;
                rival.map_or(Ok(()), |name| Err(Flaw::new(self.at, Cause::LaterJsonList(name))))
            }
            _ => Ok(()),
        }
    }

    fn unclosed(&self) -> Flaw {
        broken_at(self.text, self.at, "the list is never closed".into())
    }
}

impl JsonRows {
    /// It can find the rows, and knows no columns.
    pub fn framed(framing: Framing) -> Self {
        Self { framing, cells: Cells::Listed, keys: Vec::new(), own: 0, categories: 0 }
    }

    /// The places where a block may end. Something follows each, so the last block is never empty.
    fn cuts(text: &[u8]) -> impl Iterator<Item = usize> {
        outer_marks(text).filter(|&at| text[at] == b',' && at + 1 < text.len()).map(|at| at + 1)
    }

    fn shape(&self) -> RowShape {
        match self.cells {
            Cells::Keyed => RowShape::Object,
            Cells::Listed => RowShape::List,
            Cells::Whole(shape) => shape,
        }
    }
}

impl TextFormat for JsonRows {
    fn whole_rows(&self, text: &[u8]) -> usize {
        match self.framing {
            Framing::Lines => whole_lines(text),
            Framing::Sequence => value_ends(text).last().unwrap_or(0),
            _ => Self::cuts(text).last().unwrap_or(0),
        }
    }

    fn first_rows(&self, text: &[u8], rows: usize) -> Option<usize> {
        match self.framing {
            Framing::Lines => lines(text).nth(rows).map(|(at, _)| at),
            Framing::Sequence => value_ends(text).nth(rows),
            _ => Self::cuts(text).nth(rows),
        }
    }

    /// Where a row lacks the first wanted key, that key in another case stands in for it.
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let (keys, own) = (&self.keys, self.own);
        let width = (self.cells == Cells::Listed).then_some(own);
        let key = |column: usize| keys.get(column).map(Vec::as_slice);
        let keyed = || wanted.iter().enumerate().filter_map(|(slot, &it)| Some((key(it)?, slot)));
        let slots: HashMap<&[u8], usize> = keyed().collect();
        let paths = keyed().filter(|&(_, slot)| wanted[slot] >= own);
        let mut paths: Vec<_> = paths.map(|(path, slot)| (path, slot, Found::default())).collect();
        let counts_categories = self.categories > 0
            && (own..own + self.categories).all(|column| wanted.contains(&column));
        let is_whole = matches!(self.cells, Cells::Whole(_));
        let whole = wanted.iter().position(|&column| is_whole || column == Columns::WHOLE_ROW);
        let (first, shape) = (wanted.first().and_then(|&column| key(column)), self.shape());
        let (mut values, mut listed) = (vec![None; wanted.len()], Vec::new());
        let mut cursor = Cursor::new(text, self.framing, rows.ends_file());
        loop {
            values.fill(None);
            listed.clear();
            let mut unknown = None;
            let keep = |key: Option<&[u8]>, value| {
                let Some(key) = key else {
                    return listed.extend(width.map(|_| value));
                };
                if let Some(&slot) = slots.get(key) {
                    values[slot] = Some(value);
                } else if first.is_some_and(|first| first.eq_ignore_ascii_case(key)) {
                    values[0].get_or_insert(value);
                }
                if counts_categories && key == CATEGORIES.as_bytes() {
                    drop(entries(value, |name, _| {
                        let is_new = |it: &&[u8]| !slots.contains_key(&[key, it].join(&b'.')[..]);
                        unknown = unknown.take().or(name.filter(is_new).map(shown));
                    }));
                }
                for (path, _, found) in &mut paths {
                    found.add_member(key, value, path);
                }
            };
            let Some((at, row)) = cursor.next(keep).map_err(|flaw| rows.locate(flaw))? else {
                return Ok(());
            };
            if let Some(name) = unknown {
                return Err(rows.locate(Flaw::new(at, Cause::LaterCategory(name))));
            }
            if shape_of(row) != shape {
                let cause = Cause::MixedRows { text: shown(row), wanted: shape };
                return Err(rows.locate(Flaw::new(at, cause)));
            }
            if let Some(width) = width {
                if listed.len() != width {
                    let cause = Cause::ListWidth { values: listed.len(), width };
                    return Err(rows.locate(Flaw::new(at, cause)));
                }
                for (value, &column) in values.iter_mut().zip(wanted) {
                    *value = listed.get(column).copied();
                }
                for (path, _, found) in &mut paths {
                    listed.iter().zip(keys).for_each(|(it, key)| found.add_member(key, it, path));
                }
            }
            if let Some(slot) = whole {
                values[slot] = Some(row);
            }
            let plain =
                |value: Option<&'a [u8]>| value.filter(|it| *it != b"null").map(Cow::Borrowed);
            if paths.is_empty() {
                rows.row(at, values.iter().copied().map(plain))?;
                continue;
            }
            let mut paths = paths.iter_mut().peekable();
            let cell =
                |(slot, value): (usize, Option<&'a [u8]>)| match paths.next_if(|it| it.1 == slot) {
                    Some((path, _, found)) => found.take_cell(path),
                    None => plain(value),
                };
            rows.row(at, values.iter().copied().enumerate().map(cell))?;
        }
    }
}
