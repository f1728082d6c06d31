//! The pipeline: a catalog of files, and the run that counts its data sets.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use lrid_catalog::catalog;
use lrid_catalog::finder::TWICE;
use lrid_catalog::layouts::LAYOUTS;
use lrid_catalog::layouts::table::DeltaReader;
use lrid_catalog::outcomes::{Outcome, Text, Verdict};
use lrid_catalog::rules::{self, Rules};
use lrid_catalog::scan::job::Tallying;
use lrid_catalog::scan::label_defaults::LabelSettings;
use lrid_catalog::scan::run::{self, Settings};
use lrid_read::request::{Purpose, Request};
use lrid_store::tree::FileId;
use lrid_store::{from_os, printable, to_os};
use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::counted::Counted;
use super::jobs::{Jobs, Reads, Stores};
use super::request::{Column, Reading};
use super::runtime::{Raise, detached};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("LAYOUTS", PyTuple::new(module.py(), LAYOUTS.iter().map(|(name, _)| name))?)?;
    module.add("OUTCOMES", Outcome::NAMES)?;
    module.add_class::<Catalog>()?;
    module.add_class::<Run>()
}

/// Every file under some paths. A run takes it over.
#[pyclass(module = "lrid._core")]
struct Catalog(Option<catalog::Catalog>);

fn spent() -> PyErr {
    PyValueError::new_err("this catalog has been run")
}

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Catalog {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>, stores: &Stores, threads: usize) -> PyResult<Self> {
        let given: Vec<_> = paths.iter().map(from_os).collect();
        let walked =
            detached(py, |stop| catalog::Catalog::walk(stores.0.clone(), &given, threads, stop));
        Ok(Self(Some(walked?)))
    }

    /// Each with its number, its path and whether the user named it.
    fn files_of_size(&self, py: Python<'_>, size: u64) -> PyResult<Vec<(FileId, PathBuf, bool)>> {
        let catalog = self.0.as_ref().ok_or_else(spent)?;
        let about = |file| {
            (file, to_os(&catalog.tree.path(file)).into_owned(), catalog.tree.files[file].is_named)
        };
        Ok(py.detach(|| catalog.files_of_size(size).map(about).collect()))
    }

    /// Leaves out files that are the run's own settings or results.
    fn skip(&mut self, files: Vec<FileId>) -> PyResult<()> {
        self.0.as_mut().ok_or_else(spent)?.skip_own(&files);
        Ok(())
    }

    /// Those that `score` would read, and any path that leads to none.
    fn data_files(&mut self, py: Python<'_>) -> PyResult<Vec<OsString>> {
        let mut catalog = self.0.take().ok_or_else(spent)?;
        detached(py, |stop| catalog.find_files(1, stop))?;
        Ok(catalog.datasets.iter().map(|dataset| to_os(&dataset.name).as_os_str().into()).collect())
    }
}

/// The fields of `lrid._collection.rules.DatasetRule`.
#[derive(FromPyObject)]
struct Rule {
    pattern: PathBuf,
    target: Option<Column>,
    layout: Option<String>,
    skip: bool,
    options: Option<Options>,
    is_target_only: bool,
}

/// Of `lrid._collection.options.Options`.
#[derive(FromPyObject)]
struct Options {
    reading: Reading,
}

type Labels = Vec<Vec<u8>>;

/// The fields of `lrid._collection.running.Setup`.
#[derive(FromPyObject)]
struct Setup {
    reading: Reading,
    by_split: bool,
    layout: Option<String>,
    /// Each with the number of its rule on labels.
    rules: Vec<(Rule, usize)>,
    /// The marks of a missing label, whether they are the user's, and the labels that are named.
    labels: Vec<(Labels, bool, Labels)>,
    live_files: Py<PyAny>,
}

/// Of `lrid._collection.delta.live_files`, which lets no exception out but that of Ctrl-C.
fn delta_reader(live_files: Py<PyAny>) -> DeltaReader {
    Box::new(move |folder| {
        let files = Python::attach(|py| {
            let answer = live_files.bind(py).call1((to_os(folder).as_os_str(),))?;
            answer.extract().map(Err).or_else(|_| answer.extract().map(Ok))
        });
        files.map_err(|_: PyErr| lrid_core::error::Error::Stopped)
    })
}

#[pyclass(module = "lrid._core")]
struct Run(run::Run);

#[derive(IntoPyObject)]
struct Explanation<'py> {
    paths: Vec<String>,
    outcome: Bound<'py, PyArray1<i32>>,
    /// The next three are positions in these, or -1.
    texts: Vec<String>,
    dataset: Bound<'py, PyArray1<i32>>,
    split: Bound<'py, PyArray1<i32>>,
    reason: Bound<'py, PyArray1<i32>>,
}

#[pymethods]
impl Run {
    /// Finds the data sets.
    #[new]
    fn new(py: Python<'_>, catalog: &mut Catalog, setup: Setup, threads: usize) -> PyResult<Self> {
        let request = setup.reading.request(Purpose::Labels);
        let tallying = |options: Options| {
            let Request { weights, marks, .. } = options.reading.request(Purpose::Labels);
            let is_own = weights != request.weights || marks != request.marks;
            is_own.then(|| Arc::new(Tallying { weights, marks }))
        };
        let rule = |(rule, labels): (Rule, usize)| rules::Rule {
            pattern: from_os(rule.pattern),
            target: rule.target.map(Into::into),
            layout: rule.layout,
            skip: rule.skip,
            labels,
            tallying: rule.options.and_then(tallying),
            is_target_only: rule.is_target_only,
        };
        let labels = |(marks, has_own_marks, named)| LabelSettings { marks, has_own_marks, named };
        let settings = Settings {
            request: request.clone(),
            by_split: setup.by_split,
            layout: setup.layout,
            rules: Rules::new(setup.rules.into_iter().map(rule).collect()).map_err(Raise::raise)?,
            labels: setup.labels.into_iter().map(labels).collect(),
        };
        let mut catalog = catalog.0.take().ok_or_else(spent)?;
        catalog.delta = Some(delta_reader(setup.live_files));
        detached(py, |stop| run::Run::new(catalog, settings, threads, stop)).map(Self)
    }

    #[getter]
    fn stores(&self) -> Stores {
        Stores(self.0.stores.clone())
    }

    fn take_jobs(&mut self) -> Jobs {
        Jobs(self.0.take_jobs())
    }

    /// Of the jobs that are `waiting`, those that have become needless are taken out.
    fn deliver(&mut self, py: Python<'_>, reads: &mut Reads, waiting: &mut Jobs) -> PyResult<()> {
        if detached(py, |stop| self.0.deliver(std::mem::take(&mut reads.0), stop))? {
            waiting.0.retain(|(job, _)| self.0.wants(*job));
        }
        Ok(())
    }

    fn next_batch(&mut self, py: Python<'_>) -> PyResult<Option<(usize, Counted)>> {
        let batch = detached(py, |stop| self.0.next_batch(stop))?;
        Ok(batch.map(|(labels, counted)| (labels, Counted(counted))))
    }

    fn has_larger_datasets(&self) -> bool {
        self.0.has_larger_datasets()
    }

    fn unused_rules(&self) -> Vec<usize> {
        (0..)
            .zip(&self.0.matches.is_used)
            .filter(|(_, is_used)| !**is_used)
            .map(|it| it.0)
            .collect()
    }

    /// The names of those that a rule says to skip.
    fn skipped_datasets(&self) -> Vec<String> {
        self.0.matches.skipped.iter().map(|name| printable(name).into_owned()).collect()
    }

    /// For each name, whether a data set of that name would be skipped.
    #[expect(clippy::needless_pass_by_value, reason = "PyO3 hands over owned arguments")]
    fn would_skip(&self, names: Vec<String>) -> Vec<bool> {
        let rules = &self.0.settings.rules;
        names.iter().map(|name| rules.of_name(name).is_some_and(|it| rules.list[it].skip)).collect()
    }

    /// How many files were skipped as copies, or else as no data; and the names of the first.
    fn skipped(&self, as_copies: bool, named: usize) -> (usize, Vec<String>) {
        let run::Run { tree, outcomes, .. } = &self.0;
        let files = (0..tree.files.len()).filter(|&file| {
            outcomes.verdicts[file].outcome == Outcome::Skipped
                && (outcomes.reason(file) == TWICE) == as_copies
        });
        let name = |file: FileId| printable(&tree.files[file].name).into_owned();
        (files.clone().count(), files.take(named).map(name).collect())
    }

    /// A row for each file, in order of path.
    fn explain<'py>(&self, py: Python<'py>) -> Explanation<'py> {
        let run::Run { tree, outcomes, .. } = &self.0;
        let path = |file| printable(&tree.path(file)).into_owned();
        let mut rows: Vec<_> = (0..tree.files.len()).map(path).zip(&outcomes.verdicts).collect();
        rows.sort_by(|one, other| one.0.cmp(&other.0));
        let column = |field: fn(&Verdict) -> Text| {
            PyArray1::from_iter(py, rows.iter().map(|row| field(row.1).map_or(-1, |at| at as i32)))
        };
        Explanation {
            outcome: column(|verdict| Some(verdict.outcome as u32)),
            texts: outcomes.texts.iter().map(|text| printable(text).into_owned()).collect(),
            dataset: column(|verdict| verdict.dataset),
            split: column(|verdict| verdict.split),
            reason: column(|verdict| verdict.reason),
            paths: rows.into_iter().map(|(path, _)| path).collect(),
        }
    }
}
