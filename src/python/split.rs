//! Items to splits and repeat factors.

use numpy::PyArray1;
use pyo3::prelude::*;

use super::runtime::detached;
use super::score::Rows;
use lrid_split::{MAX_SPLITS, Request, items};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_SPLITS", MAX_SPLITS)?;
    module.add_class::<Items>()
}

/// The rows of any number of batches, each row an item.
#[pyclass(module = "lrid._core")]
struct Items(items::Items);

#[pymethods]
impl Items {
    #[new]
    fn new() -> Self {
        Self(items::Items::default())
    }

    #[allow(clippy::needless_pass_by_value)]
    fn add(&mut self, py: Python<'_>, rows: Rows) -> PyResult<()> {
        let counts = rows.counts(false)?;
        detached(py, |stop| self.0.extend(&counts, stop))
    }

    /// The positions of the classes that occur, but in fewer than `limit` items.
    fn rarer_than(&self, limit: usize) -> Vec<usize> {
        let rare = self.0.frequencies().iter().filter(|(_, holders)| *holders < limit);
        rare.map(|(position, _)| *position).collect()
    }

    #[allow(clippy::needless_pass_by_value)]
    fn split<'py>(
        &self,
        py: Python<'py>,
        fractions: Vec<f64>,
        main: Option<usize>,
        seed: u64,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<u16>>> {
        let request = Request { fractions: &fractions, main, seed };
        let splits = detached(py, |stop| lrid_split::split(&self.0, request, threads, stop))?;
        Ok(PyArray1::from_vec(py, splits))
    }

    fn repeat_factors<'py>(&self, py: Python<'py>, threshold: f64) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_vec(py, py.detach(|| self.0.repeat_factors(threshold)))
    }
}
