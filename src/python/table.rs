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
use lrid_catalog::kinds;
use lrid_catalog::scan::vectors::{self, Counts, Kind, Roles};
use lrid_core::parallel::{Stop, lock};
use lrid_read::Table;
use lrid_read::columns::Types;
use lrid_read::fault::{self, Cause, Refusal, guarded};
use lrid_read::formats::{self, Context};
use lrid_read::request::Purpose;
use lrid_read::source::Source;
use lrid_store::Kind::Folder;
use lrid_store::tree::FileType;
use lrid_store::{Stores, from_os, walk};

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

/// The file that a path stands for: itself or, of an archive, its only data file.
fn only_file(stores: &Stores, path: &Path, stop: &Stop) -> fault::Result<(String, bool)> {
    let given = [from_os(path)];
    if stores.stat(&given[0])?.kind == Folder {
        return Err(
            Cause::System("this is a folder: name one file, or use lrid score".into()).into()
        );
    }
    let tree = walk(stores, &given, &kinds::enters, 1, stop)?;
    let mut files = tree.given[0].files.clone();
    files.retain(|file| tree.files[*file].kind != FileType::Unentered);
    if files.len() > 1 {
        files.retain(|file| kinds::of_name(&tree.files[*file].name) == kinds::Kind::Data);
    }
    match files[..] {
        [] => Err(Cause::NoDataInArchive.into()),
        [only] => match &tree.files[only].kind {
            FileType::Broken(reason) => Err(Cause::System(reason.to_string()).into()),
            kind => Ok((tree.path(only), *kind == FileType::Regular)),
        },
        _ => Err(Cause::Refused(Refusal::SeveralFiles).into()),
    }
}

/// The bytes of the one table that a path stands for, and that table's own path.
pub fn one_source(stores: &Stores, path: &Path, stop: &Stop) -> fault::Result<(Source, String)> {
    let (path, is_file) = only_file(stores, path, stop)?;
    Ok((Source::open(stores, &path, is_file, stop)?, path))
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
    /// Of the file, or 0 if that is not known.
    #[pyo3(get)]
    size: u64,
    #[pyo3(get)]
    stamp: Option<String>,
    /// Whether its cells are plain text, as those of CSV are.
    #[pyo3(get)]
    is_delimited: bool,
    table: Mutex<Table>,
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn open_vectors(
    py: Python<'_>,
    path: PathBuf,
    options: Reading,
    stores: &super::jobs::Stores,
) -> PyResult<Py<PyAny>> {
    let (request, isa) = (options.request(Purpose::Vectors), isa()?);
    let stores = &stores.0;
    let (source, path) = reading(py, |stop| one_source(stores, &path, stop))?;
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
        let mut table =
            formats::open(source, &Context { stores, path: &path, request: &request, isa, stop })?;
        Ok(VectorTable {
            kinds: vectors::kinds(&mut table).into_iter().map(name).collect(),
            keys: request.by.iter().map(|key| table.columns.find(key)).collect::<Result<_, _>>()?,
            names: table.columns.names.clone(),
            notes: table.notes.iter().map(ToString::to_string).collect(),
            size: stores.stat(&path).map_or(0, |meta| meta.size),
            stamp: table.columns.stamp.clone(),
            is_delimited: matches!(table.columns.types, Types::Text),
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
