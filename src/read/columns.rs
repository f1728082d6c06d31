//! The columns of a table in any format, and how the user's words find one.

use std::ops::Range;

use arrow_schema::{DataType, Field, FieldRef};
use foldhash::HashMap;
use lrid_tally::lists::item_field;

use super::fault::{Cause, Result};
use super::request::{Choice, Marks};
use super::text::{Shown, shown, shown_name};
use crate::text::joined::Joined;

const NAMES_IN_A_MESSAGE: usize = 8;

/// How the cells of a table are to be understood.
#[derive(Debug, Clone, Default)]
pub enum Types {
    #[default]
    Text,
    /// Each cell is a JSON value, as it is written.
    Json,
    /// One for each column that is read.
    Arrow(Vec<FieldRef>),
    /// Each cell is an integer of red, green, blue and opacity, with so many bits for each.
    Colours { depth: usize },
}

/// The classes that a file declares for a column.
#[derive(Debug, Clone)]
pub enum Declared {
    Labels(Vec<Vec<u8>>),
    /// The labels are codes from 0, with these names. A negative code is missing.
    Names(Vec<String>),
    /// The labels are these codes, which are in order, each with its name.
    Codes(Vec<(i64, String)>),
}

/// How the target was chosen, from the weakest ground to the surest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// It holds IDs, prose, amounts, the names of files, the words of a vocabulary, or a feature.
    #[default]
    Unfit,
    /// A guess, which has one value or too few rows to tell.
    Unproven,
    /// A guess, which could hold classes.
    Guessed,
    Named,
    Declared,
    Asked,
}

#[derive(Debug, Clone, Default)]
pub struct Columns {
    /// The sheets or arrays of its file that are named like splits, each after its split.
    pub sections: Vec<(&'static str, String)>,
    /// Empty where the file names none.
    pub names: Vec<String>,
    /// How many of them are the table's own. The others are reached by name alone: nested fields,
    /// and the keys of folders.
    pub own: usize,
    pub types: Types,
    /// The output that the file declares.
    pub output: Option<usize>,
    /// Or else the 0/1 columns that it declares as its labels: two or more, in their order.
    pub label_columns: Vec<usize>,
    /// The name that those columns have together, as those of one array do.
    pub label_title: Option<String>,
    /// The column whose cells may each join several labels.
    pub joined: Option<Joined>,
    /// A column that may be the target, though the file declares another.
    pub rival: Option<usize>,
    /// The paths into lists and objects that the first rows have, such as `shapes[].label`.
    pub paths: Range<usize>,
    /// The column that the format declares as the split of each row.
    pub split: Option<usize>,
    /// The column that says how many samples a row stands for.
    pub weights: Option<usize>,
    /// How the target was chosen, once it is.
    pub basis: Basis,
    /// What the user lets a 0/1 column hold besides.
    pub marks: Marks,
    /// The number of categories of each column that pandas saved as a categorical.
    pub categoricals: HashMap<usize, usize>,
    /// The last column that is in use.
    pub last: usize,
    /// What lrid has said of the table in its metadata, if it is a saved result.
    pub stamp: Option<String>,
    /// The columns of a stored index.
    pub index: Vec<usize>,
    pub declared: HashMap<usize, Declared>,
    /// Columns that are not read, since every row has the same cell.
    pub constant: HashMap<usize, Option<Vec<u8>>>,
    /// Whether a number may have a point between its thousands.
    pub has_decimal_commas: bool,
    /// Whether the format, though text, has a null of its own.
    pub has_own_null: bool,
    /// What must agree, besides the names, for two files to mean the same by the same label.
    pub variant: String,
}

/// The field of a column's labels: that of its items, if it holds lists.
pub fn label_field(field: &Field) -> &Field {
    item_field(field.data_type()).map_or(field, |item| item)
}

impl Cause {
    /// Of a column whose type holds more than one value in a row.
    pub fn nested(columns: &Columns, column: usize, kind: &DataType) -> Self {
        let kind = kind.to_string().split('(').next().unwrap_or_default().to_owned();
        Self::NestedColumn { name: columns.shown(column), kind }
    }
}

/// Names as people retype them: in any case, padded, or in the single quotes of Weka's exports.
pub fn same_name(one: &str, other: &str) -> bool {
    if let ([first, ..], [second, ..]) = (one.as_bytes(), other.as_bytes())
        && first.is_ascii_alphanumeric()
        && second.is_ascii_alphanumeric()
        && !first.eq_ignore_ascii_case(second)
    {
        return false;
    }
    let (one, other) = (one.trim().trim_matches('\''), other.trim().trim_matches('\''));
    if one.is_ascii() && other.is_ascii() {
        return one.eq_ignore_ascii_case(other);
    }
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}

/// Whether two paths differ only in the marks that may be left out.
pub fn same_path(one: &str, other: &str) -> bool {
    let bare = |path: &str| path.replace("[]", "").replace("[*]", "").replace('@', "");
    let is_path = |name: &str| name.contains(['.', '[']);
    is_path(one) && is_path(other) && bare(one) == bare(other)
}

impl Columns {
    /// In JSON, stands for the row itself: a vector may have keys that no other row has.
    pub const WHOLE_ROW: usize = usize::MAX;

    pub fn new(names: Vec<String>) -> Self {
        Self { last: names.len().saturating_sub(1), own: names.len(), names, ..Self::default() }
    }

    /// Adds the key of a Hive folder, unless the file has a column of that name.
    pub fn add_constant(&mut self, name: &str, cell: Option<Vec<u8>>) {
        if !self.names.iter().any(|own| own == name) {
            self.constant.insert(self.names.len(), cell);
            self.names.push(name.to_owned());
        }
    }

    /// The name of a column or, if it has none, its position.
    pub fn title(&self, column: usize) -> String {
        let name = self.names.get(column).filter(|name| !name.is_empty());
        name.cloned().unwrap_or_else(|| column.to_string())
    }

    /// Whether a column has a null of its own, apart from any mark in text.
    pub fn has_nulls(&self, column: usize) -> bool {
        (self.has_own_null || !matches!(self.types, Types::Text))
            && !self.constant.contains_key(&column)
    }

    /// The names of its own columns, sorted and each ended by a NUL, to compare with another file's.
    /// Empty for JSON, whose rows need not have the same keys.
    pub fn signature(&self) -> String {
        let own = (0..self.own)
            .filter(|it| !self.index.contains(it) && !matches!(self.types, Types::Json));
        let mut names: Vec<_> = own.map(|column| self.names[column].as_str()).collect();
        names.sort_unstable();
        names.iter().flat_map(|name| [name, "\0"]).chain([&*self.variant]).collect()
    }

    /// Whether it holds numbers or truth values, which are equal by value.
    pub fn is_typed(&self, column: usize) -> bool {
        let Types::Arrow(fields) = &self.types else {
            return false;
        };
        let is_typed = |kind: &DataType| kind.is_numeric() || *kind == DataType::Boolean;
        fields.get(column).is_some_and(|field| match label_field(field).data_type() {
            DataType::Dictionary(_, values) => is_typed(values),
            kind => is_typed(kind),
        })
    }

    pub fn shown(&self, column: usize) -> Shown {
        shown_name(&self.title(column))
    }

    pub fn find(&self, choice: &Choice) -> Result<usize> {
        let position = match choice {
            Choice::Name(name) => match self.named(name)? {
                Some(column) => return Ok(column),
                None => name.parse().ok(),
            },
            Choice::Position(position) => Some(*position),
        };
        // An index that is stored after the columns has no position.
        let is_last = |column: &usize| self.index.contains(column) && *column > self.last;
        let count = (self.own - (0..self.own).rev().take_while(is_last).count()) as i64;
        if let Some(position) = position.filter(|position| (-count..count).contains(position)) {
            return Ok(position.rem_euclid(count) as usize);
        }
        let has_names = self.names[..self.own].iter().any(|name| !name.is_empty());
        // The columns of the split and of the item are the run's own, and come last.
        let is_hidden = |name: &&String| name.is_empty() || name.starts_with('\0');
        let hidden = self.names[self.own..].iter().rev().take_while(is_hidden).count();
        let count = if has_names { self.names.len() - hidden } else { self.own };
        let listed =
            self.names[..count].iter().take(if has_names { NAMES_IN_A_MESSAGE } else { 0 });
        let names = listed.map(shown).collect();
        Err(Cause::NoSuchColumn { choice: choice.clone(), names, count }.into())
    }

    /// An exact match, or else one in another case, or else the same path.
    pub fn named(&self, name: &str) -> Result<Option<usize>> {
        let tests: [fn(&str, &str) -> bool; 3] = [|one, other| one == other, same_name, same_path];
        for matches in tests {
            let mut found = (0..self.names.len()).filter(|&at| matches(&self.names[at], name));
            match (found.next(), found.next()) {
                (Some(first), Some(second)) => {
                    let positions = [first, second];
                    return Err(Cause::SameName { name: shown(name), positions }.into());
                }
                (Some(only), None) => return Ok(Some(only)),
                _ => {}
            }
        }
        Ok(None)
    }
}
