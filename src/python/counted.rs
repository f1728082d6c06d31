//! A batch of counted data sets.

use lrid_catalog::dataset::Split;
use lrid_catalog::scan::counted::{self, Summary};
use lrid_catalog::scan::finished::Head;
use lrid_catalog::scan::spellings::{self, Spellings};
use lrid_read::splits;
use lrid_read::text::decode;
use lrid_tally::Values;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::tally::arranged;

type Integers<'py> = Bound<'py, PyArray1<i64>>;
/// The position of a data set, one of its splits, and a text.
type OfSplits<'a> = Vec<(usize, Option<&'a str>, &'a str)>;
/// The split, the job and the target of each table of a data set.
type Tables<'a> = Vec<(Option<&'a str>, Vec<u8>, &'a str)>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BINARY", spellings::BINARY)?;
    module.add("DECLARED", spellings::DECLARED)?;
    module.add("ITEM", lrid_catalog::scan::item_key::ITEM)?;
    module.add("NOT_UTF8", spellings::NOT_UTF8)?;
    module.add("VERBATIM", spellings::VERBATIM)?;
    module.add("TRAIN", splits::TRAIN)?;
    module.add_function(wrap_pyfunction!(split_in, module)?)?;
    module.add_function(wrap_pyfunction!(split_order, module)?)?;
    module.add_function(wrap_pyfunction!(usual_split_name, module)?)?;
    module.add_class::<Counted>()
}

#[pyfunction]
fn usual_split_name(split: &str) -> &str {
    splits::usual_name(split)
}

/// The text before and after the word of a split.
#[pyfunction]
fn split_in(name: &str) -> Option<(&str, &str)> {
    splits::split_in(name).map(|word| (word.before, word.after))
}

#[pyfunction]
fn split_order(split: Option<&str>) -> (usize, &str) {
    splits::split_order(split)
}

#[pyclass(frozen, module = "lrid._core")]
pub struct Counted(pub counted::Counted);

impl Counted {
    /// What some data sets have, by their positions.
    fn sparse<'a, T>(&'a self, field: impl Fn(&'a Summary) -> Option<T>) -> Vec<(usize, T)> {
        self.0.datasets.iter().enumerate().filter_map(|(at, it)| Some((at, field(it)?))).collect()
    }

    fn heads(&self) -> impl Iterator<Item = &Head> {
        self.0.datasets.iter().map(|dataset| &dataset.head)
    }

    fn of_splits(&self, field: fn(&Head) -> &[(Split, String)]) -> OfSplits<'_> {
        let all = self.heads().map(field).enumerate();
        all.flat_map(|(at, own)| own.iter().map(move |it| (at, it.0.as_deref(), &*it.1))).collect()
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
    /// A batch of no data sets, with this many keys.
    #[new]
    fn new(keys: usize) -> Self {
        Self(counted::Counted::empty(keys))
    }

    fn names(&self) -> Vec<&str> {
        self.heads().map(|head| &*head.name).collect()
    }

    fn layouts(&self) -> Vec<&str> {
        self.heads().map(|head| head.layout).collect()
    }

    fn places<'py>(&self, py: Python<'py>) -> Integers<'py> {
        PyArray1::from_iter(py, self.heads().map(|head| head.place as i64))
    }

    fn rules<'py>(&self, py: Python<'py>) -> Integers<'py> {
        PyArray1::from_iter(py, self.heads().map(|head| head.rule.map_or(-1, |rule| rule as i64)))
    }

    fn targets(&self) -> Vec<Option<&str>> {
        self.heads().map(|head| head.target.as_deref()).collect()
    }

    fn notes(&self) -> Vec<(usize, &Vec<String>)> {
        self.sparse(|dataset| Some(&dataset.head.notes).filter(|notes| !notes.is_empty()))
    }

    fn errors(&self) -> Vec<(usize, &str)> {
        self.sparse(|dataset| dataset.head.error.as_deref())
    }

    fn split_notes(&self) -> OfSplits<'_> {
        self.of_splits(|head| &head.split_notes)
    }

    fn split_errors(&self) -> OfSplits<'_> {
        self.of_splits(|head| &head.split_errors)
    }

    fn tables(&self) -> Vec<Tables<'_>> {
        let tables = self.heads().map(|head| head.tables.iter());
        tables
            .map(|own| own.map(|it| (it.0.as_deref(), it.1.to_bytes(), &*it.2)).collect())
            .collect()
    }

    fn are_clustered<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_iter(py, self.heads().map(|head| head.is_clustered))
    }

    fn are_by_item<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_iter(py, self.heads().map(|head| head.is_by_item))
    }

    /// The groups, the labels and the counts of the samples that repeat a class within an item.
    fn repeats<'py>(&self, py: Python<'py>) -> [Integers<'py>; 3] {
        let column = |field: fn(&(u32, u32, i64)) -> i64| {
            PyArray1::from_iter(py, self.0.repeats.iter().map(field))
        };
        [column(|it| it.0.into()), column(|it| it.1.into()), column(|it| it.2)]
    }

    fn has_nulls<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_iter(py, self.0.datasets.iter().map(|dataset| dataset.has_nulls))
    }

    fn declared(&self) -> Vec<(usize, Vec<u32>)> {
        self.sparse(|dataset| {
            let codes = dataset.declared.as_ref()?;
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
        PyArray1::from_iter(py, self.0.items.iter().map(|items| items.map_or(-1, |it| it as i64)))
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

    fn dataset_of_row<'py>(&self, py: Python<'py>) -> Integers<'py> {
        PyArray1::from_slice(py, &self.0.dataset_of_row)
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
