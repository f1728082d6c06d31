//! What the user says about a file. Whatever is `None` is worked out.

use encoding_rs::Encoding;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Separator {
    Byte(u8),
    /// Runs of spaces and tabs.
    Spaces,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quoting {
    /// Double quotes, doubled inside. A quoted cell may span lines.
    Double,
    /// As `Double`, and a backslash also escapes a quote, a separator or itself.
    Backslash,
    /// A quote is plain text.
    None,
    /// Single or double quotes, with backslash escapes, on one line.
    Arff,
}

/// A column as the user asks for it.
#[derive(Debug, Clone, PartialEq)]
pub enum Choice {
    /// A name or else, if it is a whole number, a position.
    Name(String),
    /// From 0, or from -1 backwards.
    Position(i64),
}

/// How far a format without a header must look for its columns.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Labels,
    /// Text is held in memory, so that columns which start late are found.
    Features,
    Vectors,
}

/// The labels that the user gives as missing or to be ignored. In a 0/1 column they are no error.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Marks {
    pub missing: Vec<Vec<u8>>,
    pub ignored: Vec<Vec<u8>>,
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub target: Option<Choice>,
    /// 0/1 columns, which are the target unless that is given. A name may be `FIRST:LAST`.
    pub label_columns: Vec<Choice>,
    pub label_separator: Option<u8>,
    pub by: Vec<Choice>,
    /// The column of counts. With an empty name, each row is one sample whatever it holds.
    pub weights: Option<Choice>,
    pub marks: Marks,
    /// The sheet or the array to read, among those of [`Columns::sections`](crate::columns::Columns).
    pub section: Option<String>,
    pub header: Option<bool>,
    pub separator: Option<Separator>,
    pub quoting: Option<Quoting>,
    pub encoding: Option<&'static Encoding>,
    pub ignore_case: bool,
    /// Whether the number of items that hold each class is wanted.
    pub counts_holders: bool,
    pub purpose: Purpose,
}

/// As a key, this is always the item: a row, a file or a picture.
pub const ITEM: &str = "\0item";
/// So is this, unless a table has a column of that name.
pub const PLAIN_ITEM: &str = "item";

impl Request {
    /// The group keys, without the one that stands for the item.
    pub fn columns_by(&self) -> impl Iterator<Item = &Choice> {
        self.by
            .iter()
            .filter(|key| !matches!(key, Choice::Name(it) if it == ITEM || it == PLAIN_ITEM))
    }

    /// The names that are asked for and may be paths into nested columns.
    pub fn dotted_names(&self) -> impl Iterator<Item = &str> {
        self.target
            .iter()
            .chain(&self.by)
            .chain(&self.label_columns)
            .chain(&self.weights)
            .filter_map(|choice| match choice {
                Choice::Name(name) if name.contains(['.', '[', '*']) => Some(name.as_str()),
                _ => None,
            })
    }
}
