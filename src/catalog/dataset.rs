//! A data set as a layout has found it, before any of its files is counted.

use std::sync::Arc;

use foldhash::HashMap;
use lrid_read::nested::card::Target;
use lrid_read::request::Choice;
use lrid_store::tree::FileId;

/// `None` is no split.
pub type Split = Option<String>;
/// Each code with its name, in order of code.
pub type ClassNames = Arc<[(i64, String)]>;
/// A code of [`ClassNames`] with this bit is a colour: its lowest bytes are red, green and blue.
pub const COLOUR: i64 = 1 << 62;
/// The key and the value of each Hive folder that a file lies in.
pub type Partitions = Vec<(String, Option<Vec<u8>>)>;

#[derive(Debug, Clone, Default)]
pub struct Dataset {
    pub name: String,
    pub layout: &'static str,
    pub parts: Vec<Part>,
    /// The cards, lists and legends that describe it, each with what it is.
    pub used: Vec<(FileId, &'static str)>,
    /// Tables beside its splits, which may hold them all once more. Their rows will tell.
    pub wholes: Vec<Whole>,
    /// Where its files are documents of JSON or XML, the path of their labels.
    pub label_path: Option<String>,
    pub notes: Vec<String>,
    /// Whether the rows of its tables are known not to be independent.
    pub is_clustered: bool,
    /// Splits that are known to be bad before any file is read. The first error of each stands.
    pub errors: Vec<(Split, String)>,
    pub evidence: Evidence,
    /// The columns that a card or a sample submission names as targets.
    pub declared_targets: Vec<Target>,
    /// For each table that only its name has joined to the others, where it belongs otherwise.
    pub homes: HashMap<FileId, Home>,
    pub twin: Option<Twin>,
    /// Why its tables are skipped if their target is only a guess.
    pub doubt: Option<&'static str>,
}

/// What shows, before they are read, that some tables are a data set. The weakest comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Nothing: they may be any file.
    None,
    /// They are named as splits or shards.
    Names,
    /// Other files do, or they are all that `score` asks for.
    #[default]
    Layout,
    /// A publisher lists them.
    Card,
    /// A table's log lists them. Its columns may have changed from file to file.
    Log,
}

#[derive(Debug, Clone)]
pub struct Home {
    pub name: String,
    pub split: Split,
    pub evidence: Evidence,
}

/// The data sets of one place may be the same in several formats.
#[derive(Debug, Clone)]
pub struct Twin {
    pub place: String,
    /// Its name, once no other format needs to be told from it.
    pub name: String,
}

/// Some samples of one split.
#[derive(Debug, Clone)]
pub struct Part {
    pub split: Split,
    pub content: Content,
    /// Where the labels are codes, and another file has their names.
    pub class_names: Option<ClassNames>,
}

#[derive(Debug, Clone)]
pub enum Content {
    Table(TableFile),
    /// Files in one of the formats of `lrid_read::annotations`. The scan bundles them.
    Annotations {
        format: &'static str,
        files: Vec<FileId>,
    },
    /// Files that are not opened, each a sample of this class. `None` is an item with no labels.
    Labelled {
        label: Option<String>,
        files: Vec<FileId>,
    },
    /// Items that a list names, and that have no file in the tree.
    Listed {
        label: Option<String>,
        names: Vec<String>,
    },
}

#[derive(Debug, Clone)]
pub struct TableFile {
    pub file: FileId,
    pub partitions: Partitions,
    /// The target that the publisher declares. One that the user gives comes first.
    pub target: Option<Choice>,
}

#[derive(Debug, Clone)]
pub struct Whole {
    pub table: TableFile,
    /// Whether its name says too little, so that only its number of rows can show it.
    pub is_doubted: bool,
}

impl Part {
    pub fn new(split: Split, content: Content) -> Self {
        Self { split, content, class_names: None }
    }

    pub fn files(&self) -> &[FileId] {
        match &self.content {
            Content::Table(table) => std::slice::from_ref(&table.file),
            Content::Annotations { files, .. } | Content::Labelled { files, .. } => files,
            Content::Listed { .. } => &[],
        }
    }
}

impl Dataset {
    pub fn new(name: impl Into<String>, layout: &'static str) -> Self {
        Self { name: name.into(), layout, ..Self::default() }
    }

    /// A path that leads to nothing that can be counted.
    pub fn failed(name: &str, layout: &'static str, error: impl Into<String>) -> Self {
        Self { errors: vec![(None, error.into())], ..Self::new(name, layout) }
    }

    /// Each once, in the order of their first parts.
    pub fn splits(&self) -> Vec<Option<&str>> {
        let all = self.parts.iter().map(|it| &it.split).chain(self.errors.iter().map(|it| &it.0));
        let mut seen = foldhash::HashSet::default();
        all.map(Option::as_deref).filter(|split| seen.insert(*split)).collect()
    }
}
