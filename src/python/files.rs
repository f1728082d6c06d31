//! Data files to counts, cells and vectors.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use encoding_rs::Encoding;
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use super::runtime::detached;
use crate::files::columns::{Choice, Columns};
use crate::files::fault::{self, Fault};
use crate::files::source::Foreign;
use crate::files::table::{self, Opened, Purpose, Request, Separator, Table};
use crate::files::tally::{self, Counted};
use crate::files::vectors::{Kind, Roles};
use crate::parallel::Stop;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_DISTINCT", tally::MAX_DISTINCT)?;
    module.add_class::<TextTable>()?;
    module.add_function(wrap_pyfunction!(count_files, module)?)?;
    module.add_function(wrap_pyfunction!(is_encoding, module)?)?;
    module.add_function(wrap_pyfunction!(open_table, module)?)?;
    module.add_function(wrap_pyfunction!(select_columns, module)?)?;
    module.add_function(wrap_pyfunction!(too_many_labels, module)?)
}

impl From<Fault> for PyErr {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Stopped => PyKeyboardInterrupt::new_err(()),
            Fault::Bad { .. } => PyValueError::new_err(fault.to_string()),
        }
    }
}

#[derive(FromPyObject)]
enum Column {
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

/// The fields of `lrid._files.options.Reading`.
#[derive(FromPyObject)]
struct Reading {
    target: Option<Column>,
    by: Vec<Column>,
    header: Option<bool>,
    separator: Option<char>,
    encoding: Option<String>,
}

impl Reading {
    fn request(self, purpose: Purpose) -> Request {
        Request {
            target: self.target.map(Choice::from),
            by: self.by.into_iter().map(Choice::from).collect(),
            header: self.header,
            separator: self.separator.map(|separator| match separator {
                ' ' => Separator::Spaces,
                other => Separator::Byte(other as u8),
            }),
            encoding: self.encoding.as_deref().and_then(encoding),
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
fn too_many_labels(target: &str, grouped: bool) -> String {
    tally::too_many_labels(target, grouped).to_string()
}

/// The positions of the target and of the keys, among columns that Python has read.
#[pyfunction]
fn select_columns(names: Vec<String>, reading: Reading) -> PyResult<Vec<usize>> {
    let request = reading.request(Purpose::Labels);
    Ok(Columns::new(names).select(request.target.as_ref(), &request.by)?)
}

/// For each file: an error's text; its format and bytes, if Python must read it; or its counts.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn count_files(
    py: Python<'_>,
    files: Vec<(PathBuf, u64)>,
    reading: Reading,
    threads: usize,
    advance: Option<Py<PyAny>>,
) -> PyResult<Vec<Py<PyAny>>> {
    let request = reading.request(Purpose::Labels);
    // Ctrl-C may be raised inside the callback, and must not be lost there.
    let raised = OnceLock::new();
    let progress = |bytes: u64| {
        let call = |advance: &Py<PyAny>| Python::try_attach(|py| advance.call1(py, (bytes,)).err());
        if let Some(error) = advance.as_ref().and_then(call).flatten() {
            drop(raised.set(error));
        }
        raised.get().is_none()
    };
    let outcomes =
        detached(py, |stop| tally::count_files(&files, &request, threads, &progress, stop));
    let outcomes = raised.into_inner().map_or(outcomes, Err)?;
    let convert = |outcome: fault::Result<Opened<Counted>>| match outcome {
        Err(fault) => fault.to_string().into_py_any(py),
        Ok(Opened::Foreign(Foreign { format, bytes })) => (format, bytes).into_py_any(py),
        Ok(Opened::Here(file)) => {
            let columns = file.columns.into_iter();
            let columns: Vec<_> =
                columns.map(|it| (it.values, it.codes.into_pyarray(py))).collect();
            let counts = file.counts.into_pyarray(py);
            (file.target, file.declared, file.notes, columns, counts).into_py_any(py)
        }
    };
    outcomes.into_iter().map(convert).collect()
}

/// A table of text, or else the format and bytes of a file that Python must read.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn open_table(
    py: Python<'_>,
    path: PathBuf,
    reading: Reading,
    vectors: bool,
) -> PyResult<Py<PyAny>> {
    let request = reading.request(if vectors { Purpose::Vectors } else { Purpose::AllColumns });
    match detached(py, |stop| Ok(table::open(&path, &request, stop)))?? {
        Opened::Foreign(Foreign { format, bytes }) => (format, bytes).into_py_any(py),
        Opened::Here(table) => TextTable {
            names: table.columns.names.clone(),
            notes: table.notes.clone(),
            table: Mutex::new(table),
            request,
        }
        .into_py_any(py),
    }
}

#[pyclass(frozen, module = "lrid._core")]
struct TextTable {
    #[pyo3(get)]
    names: Vec<String>,
    #[pyo3(get)]
    notes: Vec<String>,
    table: Mutex<Table>,
    request: Request,
}

type Cells = Vec<Option<Vec<u8>>>;

impl TextTable {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Table, &Stop) -> fault::Result<T> + Send,
    ) -> PyResult<T> {
        let table = || self.table.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(detached(py, |stop| Ok(work(&mut table(), stop)))??)
    }
}

#[pymethods]
impl TextTable {
    /// The position of the target, and the cells of every column, the target's first.
    fn read_columns(&self, py: Python<'_>, max_cells: usize) -> PyResult<(usize, Vec<Cells>)> {
        self.with(py, |table, stop| {
            let target = table.columns.select(self.request.target.as_ref(), &[])?[0];
            Ok((target, table.read_columns(target, max_cells, stop)?))
        })
    }

    fn kinds(&self, py: Python<'_>) -> PyResult<Vec<&'static str>> {
        let name = |kind| match kind {
            Kind::Numbers => "numbers",
            Kind::Lists => "lists",
            Kind::Text => "text",
            Kind::Nothing => "nothing",
        };
        self.with(py, |table, _| Ok(table.kinds().into_iter().map(name).collect()))
    }

    /// The next rows' counts end to end, where each row ends, the keys, and the bytes read.
    fn next_vectors(
        &self,
        py: Python<'_>,
        keys: Vec<usize>,
        counts: Vec<usize>,
        is_list: bool,
        skip_invalid: bool,
    ) -> PyResult<Py<PyAny>> {
        if keys.iter().chain(&counts).any(|&column| column >= self.names.len()) {
            return Err(PyValueError::new_err("no such column"));
        }
        let roles = Roles { keys, counts, is_list, skip_invalid };
        let rows = self.with(py, |table, stop| table.next_vectors(&roles, stop))?;
        let (values, ends) = (rows.values.into_pyarray(py), rows.ends.into_pyarray(py));
        (values, ends, rows.keys, rows.bytes).into_py_any(py)
    }
}
