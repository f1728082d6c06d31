//! A data file read whole, and the features that come as text.

use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::arrow::ArrowColumn;
use super::jobs::{Stores, job_of};
use super::request::Reading;
use super::runtime::isa;
use super::table::{one_source, reading};
use lrid_catalog::scan::feature_text::{Content, content_of};
use lrid_catalog::scan::features::{Held, check_cells};
use lrid_catalog::scan::job::select;
use lrid_read::fault;
use lrid_read::formats::{self, Context};
use lrid_read::request::{Choice, Purpose, Request};
use lrid_read::sniff::profile;
use lrid_read::target;

/// A file of more rows has its width looked at before its text is held in memory.
const MANY_ROWS: usize = 10_000;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(names_id, module)?)?;
    module.add_function(wrap_pyfunction!(read_again, module)?)?;
    module.add_function(wrap_pyfunction!(sections, module)?)?;
    module.add_function(wrap_pyfunction!(read_features, module)?)?;
    module.add_function(wrap_pyfunction!(text_content, module)?)
}

/// The positions of the target and the features, the names of all columns, and the former's cells.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn read_features(
    py: Python<'_>,
    path: PathBuf,
    options: Reading,
    missing: Vec<Vec<u8>>,
    max_cells: usize,
    keeps_text: bool,
) -> PyResult<(Vec<usize>, Vec<String>, Vec<ArrowColumn>)> {
    let (request, isa) = (options.request(Purpose::Features), isa()?);
    reading(py, |stop| {
        let stores = &lrid_store::Stores::default();
        let (source, path) = one_source(stores, &path, stop)?;
        let context = Context { stores, path: &path, request: &request, isa, stop };
        let mut table = formats::open(source, &context)?;
        let target = target::select(&mut table, &request)?[0];
        let columns = &table.columns;
        // An index in text has always been a feature, and stored fits depend on that.
        let is_stored_index =
            |column: &usize| *column > columns.last && columns.index.contains(column);
        let others =
            (0..columns.own).filter(|column| *column != target && !is_stored_index(column));
        let wanted: Vec<_> = std::iter::once(target).chain(others).collect();
        let mut held = Held::read(&table, &[target], &wanted[1..], max_cells, &request, stop)?;
        let cells = |&column: &usize| {
            let take = if keeps_text || column == target { Held::text } else { Held::feature };
            Ok(ArrowColumn::stored(&take(&mut held, column, &missing)?))
        };
        let cells = wanted.iter().map(cells).collect::<fault::Result<_>>()?;
        Ok((wanted, columns.names.clone(), cells))
    })
}

/// The fields of `lrid._collection.features.CountedFile`.
#[derive(FromPyObject)]
struct CountedFile {
    job: Vec<u8>,
    reading: Reading,
    target: String,
    by_split: bool,
    rows: usize,
    section: Option<String>,
}

#[derive(IntoPyObject)]
struct Reread<'py> {
    classes: Bound<'py, PyArray1<i64>>,
    keys: Vec<(Vec<String>, Bound<'py, PyArray1<u32>>)>,
    positions: Vec<usize>,
    names: Vec<String>,
    features: Vec<ArrowColumn>,
}

/// The sheets or arrays of a counted file that were taken as splits, each after its split.
#[pyfunction]
fn sections(
    py: Python<'_>,
    file: CountedFile,
    stores: &Stores,
) -> PyResult<Vec<(&'static str, String)>> {
    let (job, isa) = (job_of(&file.job)?, isa()?);
    if !file.by_split || job.is_stream {
        return Ok(Vec::new());
    }
    let request = job.request(&file.reading.request(Purpose::Labels)).into_owned();
    reading(py, |stop| Ok(job.open(&stores.0, &request, isa, stop)?.columns.sections))
}

/// The rows of a file whose labels were counted. `None` if they have several labels each.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn read_again<'py>(
    py: Python<'py>,
    file: CountedFile,
    stores: &Stores,
    classes: Vec<Vec<u8>>,
    missing: Vec<Vec<u8>>,
    max_cells: usize,
) -> PyResult<Option<Reread<'py>>> {
    let (job, isa) = (job_of(&file.job)?, isa()?);
    if job.is_stream {
        return Err(PyValueError::new_err("a pipe cannot be read twice, so save it to a file"));
    }
    let mut counting = job.request(&file.reading.request(Purpose::Labels)).into_owned();
    counting.section = file.section;
    let read = reading(py, |stop| {
        let open = |request: &Request| job.open(&stores.0, request, isa, stop);
        if file.rows > MANY_ROWS {
            check_cells(file.rows, open(&counting)?.columns.own, max_cells)?;
        }
        let mut table = open(&Request { purpose: Purpose::Features, ..counting.clone() })?;
        check_cells(file.rows, table.columns.own, max_cells)?;
        let width = table.columns.names.len();
        // With the whole file in sight, the rule might now guess another target.
        let counted = Choice::Name(file.target);
        if counting.label_columns.is_empty() && table.columns.find(&counted).is_ok() {
            counting.target.get_or_insert(counted);
        }
        let selected = select(&mut table, &counting, file.by_split)?;
        let columns = &table.columns;
        if !columns.label_columns.is_empty() {
            return Ok(None);
        }
        let is_feature = |column: &usize| {
            let is_own = *column < columns.own || columns.constant.contains_key(column);
            is_own && !selected.contains(column) && !columns.index.contains(column)
        };
        let positions: Vec<_> = (0..width).filter(is_feature).collect();
        let mut held = Held::read(&table, &selected, &positions, max_cells, &counting, stop)?;
        let Some(classes) = held.classes(selected[0], &classes)? else {
            return Ok(None);
        };
        let keys =
            selected[1..].iter().map(|&it| held.key(it)).collect::<fault::Result<Vec<_>>>()?;
        let features = positions.iter().map(|&column| held.feature(column, &missing));
        let features = features.collect::<fault::Result<Vec<ArrayRef>>>()?;
        Ok(Some((classes, keys, positions, columns.names.clone(), features)))
    })?;
    Ok(read.map(|(classes, keys, positions, names, features)| Reread {
        classes: classes.into_pyarray(py),
        keys: keys.into_iter().map(|(texts, codes)| (texts, codes.into_pyarray(py))).collect(),
        positions,
        names,
        features: features.iter().map(ArrowColumn::stored).collect(),
    }))
}

#[derive(IntoPyObject, Default)]
struct TextContent<'py> {
    numbers: Option<Bound<'py, PyArray1<f64>>>,
    has_decimal_commas: bool,
    ranks: Option<Bound<'py, PyArray1<i32>>>,
    example: String,
    is_mostly_numbers: bool,
}

/// What some rows of a column of text hold.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn text_content<'py>(
    column: &ArrowColumn,
    rows: PyReadonlyArray1<'py, i64>,
    max_words: usize,
) -> PyResult<TextContent<'py>> {
    let (py, text) = (rows.py(), column.0.as_string_view_opt());
    let text = text.ok_or_else(|| PyTypeError::new_err("expected a column of text"))?;
    let cell = |row: &i64| {
        let row = usize::try_from(*row).ok().filter(|row| *row < text.len() && text.is_valid(*row));
        row.map(|row| text.value(row))
    };
    let cells: Vec<_> = rows.as_slice()?.iter().map(cell).collect();
    Ok(match content_of(&cells, max_words) {
        Content::Numbers { values, has_decimal_commas } => {
            let numbers = Some(values.into_pyarray(py));
            TextContent { numbers, has_decimal_commas, ..TextContent::default() }
        }
        Content::Words { ranks, example, is_mostly_numbers } => {
            let (ranks, example) = (ranks.map(|it| it.into_pyarray(py)), example.to_owned());
            TextContent { ranks, example, is_mostly_numbers, ..TextContent::default() }
        }
    })
}

#[pyfunction]
fn names_id(name: &str) -> bool {
    profile::names_id(name)
}
