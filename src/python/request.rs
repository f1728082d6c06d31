//! What Python says about files, and the rules of names and labels that it shares with the core.

use encoding_rs::Encoding;
use pyo3::prelude::*;

use lrid_read::columnar::arrow_schema;
use lrid_read::columnar::index;
use lrid_read::request::{Choice, Marks, Purpose, Quoting, Request, Separator};
use lrid_read::spelling::{self, Nature};
use lrid_read::{limits, target};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_DISTINCT", limits::MAX_DISTINCT)?;
    module.add_function(wrap_pyfunction!(bare_label, module)?)?;
    module.add_function(wrap_pyfunction!(class_names, module)?)?;
    module.add_function(wrap_pyfunction!(compared, module)?)?;
    module.add_function(wrap_pyfunction!(is_encoding, module)?)?;
    module.add_function(wrap_pyfunction!(names_counts, module)?)?;
    module.add_function(wrap_pyfunction!(names_labels, module)?)?;
    module.add_function(wrap_pyfunction!(names_total, module)?)?;
    module.add_function(wrap_pyfunction!(stored_index, module)?)
}

/// A column as Python names it.
#[derive(FromPyObject)]
pub enum Column {
    Name(String),
    Position(i64),
}

impl From<Column> for Choice {
    fn from(column: Column) -> Self {
        match column {
            Column::Name(name) => Self::Name(name),
            Column::Position(position) => Self::Position(position),
        }
    }
}

/// The fields of `lrid._collection.options.Reading`.
#[derive(FromPyObject)]
pub struct Reading {
    target: Option<Column>,
    label_columns: Vec<Column>,
    label_separator: Option<char>,
    by: Vec<Column>,
    weights: Option<Column>,
    missing_marks: Vec<Vec<u8>>,
    ignored_marks: Vec<Vec<u8>>,
    header: Option<bool>,
    separator: Option<char>,
    encoding: Option<String>,
    quote: Option<String>,
    ignore_case: bool,
    counts_holders: bool,
}

impl Reading {
    pub fn request(self, purpose: Purpose) -> Request {
        Request {
            section: None,
            target: self.target.map(Into::into),
            label_columns: self.label_columns.into_iter().map(Into::into).collect(),
            label_separator: self.label_separator.map(|separator| separator as u8),
            by: self.by.into_iter().map(Into::into).collect(),
            weights: self.weights.map(Into::into),
            marks: Marks { missing: self.missing_marks, ignored: self.ignored_marks },
            header: self.header,
            separator: self.separator.map(|separator| match separator {
                ' ' => Separator::Spaces,
                other => Separator::Byte(other as u8),
            }),
            quoting: self.quote.map(|quote| match &*quote {
                "backslash" => Quoting::Backslash,
                "none" => Quoting::None,
                _ => Quoting::Double,
            }),
            encoding: self.encoding.as_deref().and_then(encoding),
            ignore_case: self.ignore_case,
            counts_holders: self.counts_holders,
            purpose,
        }
    }
}

fn encoding(name: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes())
}

#[pyfunction]
fn is_encoding(name: &str) -> bool {
    encoding(name).is_some()
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn class_names(metadata: &str, path: Vec<String>) -> Option<Vec<String>> {
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    arrow_schema::class_names(arrow_schema::features(metadata)?, &path)
}

#[pyfunction]
fn compared(label: &[u8], ignore_case: bool) -> Vec<u8> {
    spelling::compared(label, Nature::Text, ignore_case).into_owned()
}

#[pyfunction]
fn bare_label(label: &str) -> String {
    lrid_read::text::decode(&spelling::bare(label.as_bytes()))
}

#[pyfunction]
fn names_counts(name: &str) -> bool {
    target::names_counts(name)
}

#[pyfunction]
fn names_total(name: &str) -> bool {
    target::names_total(name.as_bytes())
}

#[pyfunction]
fn names_labels(name: &str) -> bool {
    target::names_labels(name)
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn stored_index(names: Vec<String>, pandas: Option<&str>) -> Vec<usize> {
    index::stored_index(&names, pandas)
}
