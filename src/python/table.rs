//! One data file, read as vectors.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::arrow::ArrowColumn;
use super::request::Reading;
use super::runtime::{Raise, detached, isa};
use lrid_catalog::scan::vectors::{self, Counts, Kind, Roles};
use lrid_core::isa::Isa;
use lrid_core::parallel::{Stop, lock};
use lrid_read::Table;
use lrid_read::fault::{self, Cause, Refusal, guarded};
use lrid_read::formats::{self, Context, Opened};
use lrid_read::request::{Purpose, Request};
use lrid_read::source::Source;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<ArrayFile>()?;
    module.add_class::<VectorTable>()?;
    module.add_function(wrap_pyfunction!(open_vectors, module)?)
}

/// Runs work on a file without the GIL.
pub fn reading<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Stop) -> fault::Result<T> + Send,
) -> PyResult<T> {
    detached(py, |stop| Ok(guarded("file's", || work(stop))))?.map_err(Raise::raise)
}

/// Of an archive, the member at this position. Without one, it serves if it holds one file.
pub fn one_table(
    source: Source,
    path: &Path,
    member: Option<usize>,
    request: &Request,
    isa: Isa,
    stop: &Stop,
) -> fault::Result<Table> {
    let open = |source, path: &Path| formats::open(source, &Context { path, request, isa, stop });
    let members = match open(source, path)? {
        Opened::Table(table) => return Ok(table),
        Opened::Archive(members) => members,
    };
    let nth = member.or((members.len() == 1).then_some(0));
    let Some(only) = nth.and_then(|nth| members.into_iter().nth(nth)) else {
        return Err(Cause::Refused(Refusal::SeveralFiles).into());
    };
    match open((only.open)(stop)?, &path.join(only.name))? {
        Opened::Table(table) => Ok(table),
        Opened::Archive(_) => Err(Cause::Refused(Refusal::InnerArchive).into()),
    }
}

/// A NumPy array, which NumPy maps into memory.
#[pyclass(frozen, get_all, module = "lrid._core")]
struct ArrayFile {
    /// What was read from a pipe or unpacked, and so cannot be opened by its path.
    content: Option<Py<pyo3::types::PyBytes>>,
}

#[pyclass(frozen, module = "lrid._core")]
struct VectorTable {
    #[pyo3(get)]
    names: Vec<String>,
    #[pyo3(get)]
    kinds: Vec<&'static str>,
    /// The columns that were asked for as keys.
    #[pyo3(get)]
    keys: Vec<usize>,
    #[pyo3(get)]
    notes: Vec<String>,
    table: Mutex<Table>,
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn open_vectors(py: Python<'_>, path: PathBuf, options: Reading) -> PyResult<Py<PyAny>> {
    let (request, isa) = (options.request(Purpose::Vectors), isa()?);
    let source = reading(py, |stop| Source::open(&path, false, stop))?;
    if source.head().starts_with(b"\x93NUMPY") {
        let content = reading(py, |stop| {
            (!source.is_plain_file()).then(|| source.read_all(stop)).transpose()
        })?;
        let content = content.map(|bytes| pyo3::types::PyBytes::new(py, &bytes).unbind());
        return ArrayFile { content }.into_py_any(py);
    }
    let name = |kind| match kind {
        Kind::Numbers => "numbers",
        Kind::Ids => "ids",
        Kind::Lists => "lists",
        Kind::Text => "text",
        Kind::Nothing => "nothing",
    };
    let file = reading(py, |stop| {
        let mut table = one_table(source, &path, None, &request, isa, stop)?;
        Ok(VectorTable {
            kinds: vectors::kinds(&mut table).into_iter().map(name).collect(),
            keys: request.by.iter().map(|key| table.columns.find(key)).collect::<Result<_, _>>()?,
            names: table.columns.names.clone(),
            notes: table.notes.iter().map(ToString::to_string).collect(),
            table: Mutex::new(table),
        })
    })?;
    file.into_py_any(py)
}

#[derive(IntoPyObject)]
struct Block {
    parsed: Option<Py<PyAny>>,
    stored: Vec<ArrowColumn>,
    keys: Vec<ArrowColumn>,
    bytes: u64,
}

#[pymethods]
impl VectorTable {
    /// The next rows. At the end it is `None` or, with `or_empty`, a block of no rows.
    fn next(
        &self,
        py: Python<'_>,
        keys: Vec<usize>,
        counts: Vec<usize>,
        is_list: bool,
        skip_invalid: bool,
        or_empty: bool,
    ) -> PyResult<Option<Block>> {
        if counts.is_empty() || keys.iter().chain(&counts).any(|&column| column >= self.names.len())
        {
            return Err(PyValueError::new_err("no such column"));
        }
        let roles = Roles { keys, counts, is_list, skip_invalid };
        let next = reading(py, |stop| {
            let table = lock(&self.table);
            let empty = || or_empty.then(|| vectors::no_vectors(&table.columns, &roles));
            Ok(vectors::next_vectors(&table, &roles, stop)?.or_else(empty))
        })?;
        let Some(rows) = next else {
            return Ok(None);
        };
        let (parsed, stored) = match rows.counts {
            Counts::Parsed { values, ends } => (
                Some((values.into_pyarray(py), ends.into_pyarray(py)).into_py_any(py)?),
                Vec::new(),
            ),
            Counts::Stored(arrays) => (None, arrays.iter().map(ArrowColumn::stored).collect()),
        };
        let keys = rows.keys.iter().map(ArrowColumn::stored).collect();
        Ok(Some(Block { parsed, stored, keys, bytes: rows.bytes }))
    }
}
