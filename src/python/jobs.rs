//! The files that a run wants read, and their counts. Both can become bytes, for a cache or Dask.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use lrid_catalog::scan::file_counts::FileCounts;
use lrid_catalog::scan::job::{Job, Scanner};
use lrid_catalog::scan::jobs::{self, JobId};
use lrid_read::request::Purpose;
use lrid_store::{from_os, to_os};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::request::Reading;
use super::runtime::{detached, isa};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Jobs>()?;
    module.add_class::<Reads>()?;
    module.add_class::<Stores>()
}

/// Opens paths, and remembers the archives that it has opened.
#[pyclass(frozen, module = "lrid._core")]
pub struct Stores(pub lrid_store::Stores);

#[pymethods]
impl Stores {
    /// Relative paths start in `folder`, or else in the current one. URLs go to `remote`.
    #[new]
    #[pyo3(signature = (folder = None, remote = None))]
    fn new(folder: Option<PathBuf>, remote: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let stores = super::remote::stores(remote)?;
        Ok(Self(folder.map_or_else(|| stores.clone(), |folder| stores.relative_to(folder))))
    }

    /// False only where there is surely nothing at this path.
    fn has(&self, py: Python<'_>, path: PathBuf) -> bool {
        let found = py.detach(|| self.0.stat(&from_os(path)));
        !found.is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
    }
}

type Packed = (JobId, Vec<u8>);

pub fn job_of(bytes: &[u8]) -> PyResult<Job> {
    Job::from_bytes(bytes).ok_or_else(|| PyValueError::new_err("a job is damaged"))
}

#[pyclass(module = "lrid._core")]
pub struct Jobs(pub jobs::Jobs);

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Jobs {
    #[new]
    fn new(packed: Vec<Packed>) -> PyResult<Self> {
        packed
            .iter()
            .map(|(id, bytes)| Ok((*id, job_of(bytes)?)))
            .collect::<PyResult<_>>()
            .map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn packed(&self) -> Vec<Packed> {
        self.0.iter().map(|(id, job)| (*id, job.to_bytes())).collect()
    }

    /// How many each job reads.
    fn files(&self) -> HashMap<JobId, usize> {
        self.0.iter().map(|(id, job)| (*id, job.members().len().max(1))).collect()
    }

    fn paths(&self) -> Vec<OsString> {
        self.0.iter().map(|(_, job)| to_os(&job.path).as_os_str().into()).collect()
    }

    /// Takes out these jobs, which stand between two positions.
    fn remove(&mut self, ids: HashSet<JobId>, start: usize, end: usize) {
        let end = end.min(self.0.len());
        let some: Vec<_> = self.0.drain(start.min(end)..end).collect();
        self.0.rotate_left(start.min(end));
        some.into_iter()
            .rev()
            .filter(|it| !ids.contains(&it.0))
            .for_each(|it| self.0.push_front(it));
        self.0.rotate_right(start.min(end));
    }

    /// The bytes of each. `None` is a pipe, and 0 also a file that cannot be seen from here.
    fn sizes(&self, py: Python<'_>, stores: &Stores) -> Vec<Option<u64>> {
        let size = |(_, job): &(_, Job)| (!job.is_stream).then(|| job.size(&stores.0).unwrap_or(0));
        py.detach(|| self.0.iter().map(size).collect())
    }

    /// For those of these positions that a cache can keep: the number, key, stamp and size. And the
    /// seconds to wait before they are read, so that any later write changes a stamp.
    #[expect(clippy::type_complexity, reason = "a tuple is what SQLite takes")]
    fn stamps(
        &mut self,
        py: Python<'_>,
        stores: &Stores,
        start: usize,
        end: usize,
        threads: usize,
    ) -> PyResult<(Vec<(JobId, Vec<u8>, Vec<u8>, u64)>, f64)> {
        let jobs = self.0.make_contiguous();
        let jobs = jobs.get(start..end.min(jobs.len())).unwrap_or_default();
        let stamp = |(id, job): &(JobId, Job)| Some((*id, job.key(), job.stamp(&stores.0)?));
        let stamps = detached(py, |stop| stores.0.map(jobs, threads, stop, stamp))?;
        let settled = stamps.iter().flatten().map(|(.., stamp)| stamp.settled).max();
        let wait = settled.and_then(|time| time.duration_since(SystemTime::now()).ok());
        let stamps =
            stamps.into_iter().flatten().map(|(id, key, it)| (id, key, it.versions, it.size));
        Ok((stamps.collect(), wait.unwrap_or_default().as_secs_f64()))
    }

    /// Takes the first jobs out, and does them. `advance` is told of the bytes that were read.
    fn read(
        &mut self,
        py: Python<'_>,
        stores: &Stores,
        reading: Reading,
        by_split: bool,
        threads: usize,
        advance: Option<Py<PyAny>>,
    ) -> PyResult<Reads> {
        // Ctrl-C may be raised inside the callback, and must not be lost there.
        let raised = OnceLock::new();
        let progress = &|bytes: u64| {
            let call = |it: &Py<PyAny>| Python::try_attach(|py| it.call1(py, (bytes,)).err());
            advance.as_ref().and_then(call).flatten().map(|error| raised.set(error));
            raised.get().is_none()
        };
        let (stores, request, isa) = (&stores.0, &reading.request(Purpose::Labels), isa()?);
        let reads = detached(py, |stop| {
            let scanner = Scanner { stores, request, by_split, isa, threads, progress, stop };
            jobs::read_some(&mut self.0, &scanner)
        });
        raised.into_inner().map_or(reads.map(Reads), Err)
    }
}

#[pyclass(module = "lrid._core")]
pub struct Reads(pub jobs::Reads);

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Reads {
    /// From what `packed` gave or, for a job that failed, from a message.
    #[new]
    fn new(packed: Vec<(JobId, Bound<'_, PyAny>)>) -> PyResult<Self> {
        let read = |(id, counts): &(JobId, Bound<PyAny>)| match counts.extract::<&[u8]>() {
            Ok(bytes) => FileCounts::from_bytes(bytes)
                .map(|counts| (*id, counts))
                .ok_or_else(|| PyValueError::new_err("stored counts are damaged")),
            Err(_) => Ok((*id, FileCounts::failed(counts.extract::<String>()?))),
        };
        packed.iter().map(read).collect::<PyResult<_>>().map(Self)
    }

    fn jobs(&self) -> Vec<JobId> {
        self.0.iter().map(|(id, _)| *id).collect()
    }

    /// Each with whether it will hold for as long as its file is unchanged. An error may not.
    fn packed(&self) -> Vec<(JobId, Vec<u8>, bool)> {
        self.0.iter().map(|(id, counts)| (*id, counts.to_bytes(), counts.is_lasting())).collect()
    }
}
