//! Labels to counts.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::{Array, contiguous};
use super::columns::Source;
use super::runtime::detached;
use crate::tally::{self as core, Amount, MISSING, Table, Weighted};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MISSING", MISSING)?;
    module.add_class::<Tally>()
}

enum Sums {
    Rows(core::Tally<i64>),
    Weights(core::Tally<Weighted>),
}

/// Evaluates `$body` with `$tally` bound to either kind.
macro_rules! either {
    ($sums:expr, $tally:ident => $body:expr) => {
        match $sums {
            Sums::Rows($tally) => $body,
            Sums::Weights($tally) => $body,
        }
    };
}

/// The counts of each distinct label within each distinct combination of keys.
#[pyclass(frozen, module = "lrid._core")]
struct Tally(Sums);

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Tally {
    #[new]
    fn new(
        py: Python<'_>,
        labels: &Bound<'_, PyAny>,
        keys: Vec<Bound<'_, PyAny>>,
        weights: Option<Array>,
        threads: usize,
    ) -> PyResult<Self> {
        let labels = Source::of(labels)?;
        let keys = keys.iter().map(Source::of).collect::<PyResult<Vec<_>>>()?;
        let table = Table {
            labels: &labels.column()?,
            keys: &keys.iter().map(Source::column).collect::<PyResult<Vec<_>>>()?,
        };
        let weights = weights.as_ref().map(contiguous).transpose()?;
        let sums = detached(py, |stop| match weights {
            None => core::count(&table, threads, stop).map(Sums::Rows),
            Some(weights) => core::weigh(&table, weights, threads, stop).map(Sums::Weights),
        });
        Ok(Self(sums?))
    }

    fn group_rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        either!(&self.0, tally => row_numbers(py, &tally.group_rows))
    }

    fn class_rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        either!(&self.0, tally => row_numbers(py, &tally.class_rows))
    }

    /// Offsets, positions and sums; then the number and the weight of each row's missing labels.
    fn arrange<'py>(
        &self,
        py: Python<'py>,
        group_map: PyReadonlyArray1<i64>,
        rows: usize,
        class_map: PyReadonlyArray1<i64>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        // Copies, since they are checked once and then used as indices.
        let (group_map, class_map) =
            (group_map.as_slice()?.to_vec(), class_map.as_slice()?.to_vec());
        either!(&self.0, tally => {
            let sums = detached(py, |stop| tally.arrange(&group_map, rows, &class_map, stop))?;
            let missing = sums.missing.iter();
            let arrays = (
                sums.offsets.into_pyarray(py),
                sums.positions.into_pyarray(py),
                sums.weights.into_pyarray(py),
                PyArray1::from_iter(py, missing.clone().map(|sum| sum.rows())),
                PyArray1::from_iter(py, missing.map(|sum| sum.weight())),
            );
            arrays.into_pyobject(py)
        })
    }
}

fn row_numbers<'py>(py: Python<'py>, rows: &[usize]) -> Bound<'py, PyArray1<i64>> {
    PyArray1::from_iter(py, rows.iter().map(|row| *row as i64))
}
