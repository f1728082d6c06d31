//! Counts to the figures of each class.

use numpy::{PyArray1, PyReadwriteArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::runtime::detached;
use super::score::Rows;
use lrid_core::score::per_class::{self, Figures, Scheme};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fill_class_figures, module)?)?;
    module.add_function(wrap_pyfunction!(rarest_first, module)?)
}

type Floats<'py> = PyReadwriteArray1<'py, f64>;

/// Fills each output with a figure for every stored value, in row order.
#[pyfunction]
#[allow(clippy::needless_pass_by_value)]
fn fill_class_figures(
    py: Python<'_>,
    rows: Rows,
    scheme: &str,
    beta: f64,
    mut weight: Floats,
    mut share_and_ratio: Option<(Floats, Floats)>,
) -> PyResult<()> {
    let scheme = match scheme {
        "balanced" => Scheme::Balanced,
        "sqrt" => Scheme::Root,
        "effective" => Scheme::Effective { beta },
        _ => return Err(PyValueError::new_err("no such scheme")),
    };
    let share_and_ratio = match &mut share_and_ratio {
        Some((share, ratio)) => Some((share.as_slice_mut()?, ratio.as_slice_mut()?)),
        None => None,
    };
    let figures = Figures { weight: weight.as_slice_mut()?, share_and_ratio };
    let counts = rows.counts(false)?;
    detached(py, |stop| per_class::fill(&counts, scheme, figures, stop))
}

#[pyfunction]
#[allow(clippy::needless_pass_by_value)]
fn rarest_first<'py>(py: Python<'py>, rows: Rows) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let counts = rows.counts(false)?;
    Ok(PyArray1::from_vec(py, detached(py, |stop| per_class::rarest_first(&counts, stop))?))
}
