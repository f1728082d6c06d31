//! A batch of counted files, and the records that one is gathered from.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use super::runtime::detached;
use super::tally::arranged;
use lrid_catalog::scan::counted::{self, About};
use lrid_catalog::scan::gather::Dataset;
use lrid_catalog::scan::record::Record;
use lrid_catalog::scan::spellings::{self, Spellings};
use lrid_read::text::decode;
use lrid_tally::Values;

type Integers<'py> = Bound<'py, PyArray1<i64>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BINARY", spellings::BINARY)?;
    module.add("DECLARED", spellings::DECLARED)?;
    module.add("NOT_UTF8", spellings::NOT_UTF8)?;
    module.add_function(wrap_pyfunction!(gather, module)?)?;
    module.add_function(wrap_pyfunction!(items_of, module)?)?;
    module.add_function(wrap_pyfunction!(record_of, module)?)?;
    module.add_class::<Counted>()
}

type Records<'py> = (Vec<Bound<'py, PyBytes>>, Vec<Option<String>>, Option<Vec<(i64, String)>>);

/// For each data set: its records, the split of each if it is known, and the names of its codes.
#[pyfunction]
fn gather(
    py: Python<'_>,
    mut datasets: Vec<Records<'_>>,
    keys: usize,
    ignore_case: bool,
) -> PyResult<Counted> {
    let datasets = datasets.iter_mut().map(|(records, splits, names)| {
        let splits = splits.iter().map(Option::as_deref).chain(std::iter::repeat(None));
        let records = records.iter().map(PyBytesMethods::as_bytes).zip(splits).collect();
        Dataset { records, names: names.take() }
    });
    let datasets: Vec<_> = datasets.collect();
    let gathered = detached(py, |stop| {
        lrid_catalog::scan::gather::gather(&datasets, keys, ignore_case, stop)
    })?;
    Ok(Counted(gathered.counted, gathered.items))
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
fn record_of(counts: Vec<(Vec<u8>, i64)>, items: u64, keys: usize) -> Vec<u8> {
    lrid_catalog::scan::gather::record_of(&counts, items, keys).to_bytes()
}

/// The rows, files or pictures of a record.
#[pyfunction]
fn items_of(record: &[u8]) -> Option<u64> {
    Record::from_bytes(record)?.items.into_iter().sum()
}

/// A batch of files or data sets, and the items of each group where they were gathered.
#[pyclass(frozen, module = "lrid._core")]
pub struct Counted(pub counted::Counted, pub Vec<i64>);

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

    /// Where it is not the label's text.
    fn label_identities(&self) -> Vec<(usize, String)> {
        let own = |(at, label): (usize, spellings::Spelling)| {
            Some(label.identity())
                .filter(|identity| *identity != label.text)
                .map(|it| (at, decode(&it)))
        };
        self.labels().enumerate().filter_map(own).collect()
    }

    fn group_items<'py>(&self, py: Python<'py>) -> Integers<'py> {
        PyArray1::from_slice(py, &self.1)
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
