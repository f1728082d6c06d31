//! Data files to counts of labels.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::request::Reading;
use super::runtime::{detached, isa};
use super::tally::arranged;
use crate::read::request::{Choice, Purpose};
use crate::read::text::decode;
use crate::scan::counted::{self, About};
use crate::scan::files::{self, Input};
use crate::scan::spellings::{self, Spellings};
use crate::tally::Values;

type Integers<'py> = Bound<'py, PyArray1<i64>>;
type Folders = Vec<(String, Option<Vec<u8>>)>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BINARY", spellings::BINARY)?;
    module.add("DECLARED", spellings::DECLARED)?;
    module.add("NOT_UTF8", spellings::NOT_UTF8)?;
    module.add_class::<Counted>()?;
    module.add_class::<Scan>()
}

#[pyclass(frozen, module = "lrid._core")]
struct Scan(files::Scan);

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Scan {
    /// `streams`, `targets` and `folders` speak of some paths, by their positions.
    #[new]
    fn new(
        paths: Vec<PathBuf>,
        reading: Reading,
        streams: Vec<usize>,
        mut targets: HashMap<usize, Choice>,
        mut folders: HashMap<usize, Folders>,
    ) -> PyResult<Self> {
        let input = |(at, path)| Input {
            path,
            is_file: streams.binary_search(&at).is_err(),
            target: targets.remove(&at),
            folders: folders.remove(&at).unwrap_or_default(),
        };
        let inputs = paths.into_iter().enumerate().map(input).collect();
        Ok(Self(files::Scan::new(inputs, reading.request(Purpose::Labels), isa()?)))
    }

    fn is_done(&self) -> bool {
        self.0.is_done()
    }

    fn next(
        &self,
        py: Python<'_>,
        threads: usize,
        sift: Py<PyAny>,
        advance: Option<Py<PyAny>>,
    ) -> PyResult<Counted> {
        // Ctrl-C may be raised inside a callback, and must not be lost there.
        let raised = OnceLock::new();
        let keep = |error| drop(raised.set(error));
        let progress = |bytes: u64| {
            let call =
                |advance: &Py<PyAny>| Python::try_attach(|py| advance.call1(py, (bytes,)).err());
            advance.as_ref().and_then(call).flatten().map(keep);
            raised.get().is_none()
        };
        let sift = |input, names: Vec<&str>| {
            let mut sifted = vec![None; names.len()];
            let call = |py: Python| {
                sift.call1(py, (input, names))?.extract::<Vec<(usize, Option<Choice>)>>(py)
            };
            let chosen = Python::try_attach(call).and_then(|chosen| chosen.map_err(keep).ok());
            for (nth, target) in chosen.unwrap_or_default() {
                sifted.get_mut(nth).into_iter().for_each(|slot| *slot = Some(target.clone()));
            }
            sifted
        };
        let counted = detached(py, |stop| self.0.next(threads, &sift, &progress, stop));
        raised.into_inner().map_or(counted.map(Counted), Err)
    }
}

/// A batch of files. `_core.pyi` describes its fields.
#[pyclass(frozen, module = "lrid._core")]
struct Counted(counted::Counted);

impl Counted {
    /// What some files have, by their positions.
    fn sparse<T>(&self, field: impl Fn(&counted::Outcome) -> Option<T>) -> Vec<(usize, T)> {
        self.0.files.iter().enumerate().filter_map(|(at, file)| Some((at, field(file)?))).collect()
    }

    fn abouts(&self) -> impl Iterator<Item = Option<&About>> {
        self.0.files.iter().map(|file| file.about.as_ref().ok())
    }

    fn labels(&self) -> impl Iterator<Item = spellings::Spelling<'_>> {
        self.0.labels.iter(self.0.tally.labels())
    }
}

fn integers<'py>(py: Python<'py>, codes: &[u32]) -> Integers<'py> {
    PyArray1::from_iter(py, codes.iter().map(|code| i64::from(*code)))
}

/// Made one at a time, so that no label is held twice over.
fn texts(py: Python<'_>, spellings: &Spellings, values: &Values) -> PyResult<Vec<Py<PyAny>>> {
    let text = |it: spellings::Spelling| match str::from_utf8(&it.text) {
        Ok(text) => pyo3::IntoPyObjectExt::into_py_any(text, py),
        Err(_) => pyo3::IntoPyObjectExt::into_py_any(decode(&it.text), py),
    };
    spellings.iter(values).map(text).collect()
}

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Counted {
    fn inputs(&self) -> Vec<usize> {
        self.0.files.iter().map(|file| file.input).collect()
    }

    fn members(&self) -> Vec<(usize, (usize, String))> {
        self.sparse(|file| file.member.clone())
    }

    fn targets(&self) -> Vec<Option<&str>> {
        self.abouts().map(|about| about.map(|about| &*about.target)).collect()
    }

    fn notes(&self) -> Vec<(usize, Vec<String>)> {
        self.sparse(|file| {
            let notes = Some(&file.about.as_ref().ok()?.notes).filter(|notes| !notes.is_empty())?;
            Some(notes.iter().map(ToString::to_string).collect())
        })
    }

    fn errors(&self) -> Vec<(usize, String)> {
        self.sparse(|file| file.about.as_ref().err().map(ToString::to_string))
    }

    fn not_data(&self) -> Vec<usize> {
        let faults = self.sparse(|file| file.about.as_ref().err()?.is_not_data().then_some(()));
        faults.into_iter().map(|(at, ())| at).collect()
    }

    fn has_nulls<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_iter(
            py,
            self.abouts().map(|about| about.is_some_and(|about| about.has_nulls)),
        )
    }

    fn declared(&self) -> Vec<(usize, Vec<u32>)> {
        self.sparse(|file| {
            let codes = file.about.as_ref().ok()?.declared.as_ref()?;
            Some(codes.iter().map(|code| self.0.labels.positions[*code as usize]).collect())
        })
    }

    fn label_texts(&self, py: Python<'_>) -> PyResult<Vec<Py<PyAny>>> {
        texts(py, &self.0.labels, self.0.tally.labels())
    }

    fn label_names(&self) -> Vec<(usize, String)> {
        self.labels()
            .enumerate()
            .filter_map(|(at, label)| Some((at, decode(label.name?))))
            .collect()
    }

    fn label_marks<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u8>> {
        PyArray1::from_iter(py, self.labels().map(|label| label.marks))
    }

    fn label_numbers<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, &self.0.labels.numbers)
    }

    fn label_positions<'py>(&self, py: Python<'py>) -> Integers<'py> {
        integers(py, &self.0.labels.positions)
    }

    fn find_labels<'py>(&self, py: Python<'py>, wanted: Vec<Vec<u8>>) -> Integers<'py> {
        self.0.labels.find(self.0.tally.labels(), &wanted).into_pyarray(py)
    }

    fn row_keys<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Vec<Py<PyAny>>, Integers<'py>)>> {
        let keys = self.0.keys.iter().zip(self.0.tally.keys().skip(1)).zip(&self.0.key_of_row);
        keys.map(|((key, values), rows)| Ok((texts(py, key, values)?, integers(py, rows))))
            .collect()
    }

    fn file_of_row<'py>(&self, py: Python<'py>) -> Integers<'py> {
        PyArray1::from_slice(py, &self.0.file_of_row)
    }

    fn row_of_group<'py>(&self, py: Python<'py>) -> Integers<'py> {
        PyArray1::from_slice(py, &self.0.row_of_group)
    }

    fn arrange<'py>(
        &self,
        py: Python<'py>,
        group_map: PyReadonlyArray1<i64>,
        rows: usize,
        class_map: PyReadonlyArray1<i64>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        arranged(py, &self.0.tally, &group_map, rows, &class_map)
    }
}
