//! Counts to scores.

use numpy::{PyArray1, PyArrayMethods, PyReadwriteArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::{Array, contiguous, indices, strided};
use super::runtime::{Raise, detached, isa};
use lrid_core::score::compensated::Compensated;
use lrid_core::score::counts::{Classes, Counts, Layout};
use lrid_core::score::metric::{MEASURES, Measure, ValueType};
use lrid_core::score::reference;
use lrid_core::score::row_references::{RowReferences, score_each};
use lrid_core::score::{self as core, Column, Options};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MEASURES", PyTuple::new(module.py(), MEASURES.iter().map(facts))?)?;
    module.add("DEFAULT_CONFIDENCE", core::DEFAULT_CONFIDENCE)?;
    module.add_class::<Reference>()?;
    module.add_class::<Pool>()?;
    module.add_function(wrap_pyfunction!(score, module)?)
}

/// Name, type, heading, whether it ranks descending, and whether it needs a reference.
fn facts(measure: &Measure) -> (&str, &str, &str, bool, bool) {
    let Measure { name, heading, metric } = *measure;
    let value_type = match metric.value_type() {
        ValueType::Count => "count",
        ValueType::Total => "total",
        ValueType::Float => "float",
    };
    (name, value_type, heading, metric.descending(), metric.needs_reference())
}

/// The fields of `lrid._counts.batch.Rows`.
#[derive(FromPyObject)]
pub struct Rows<'py>(Array<'py>, Option<Array<'py>>, Option<Array<'py>>, Option<Width<'py>>);

#[derive(FromPyObject)]
enum Width<'py> {
    PerRow(Array<'py>),
    Fixed(usize),
}

impl Rows<'_> {
    pub fn counts(&self, drop_empty: bool) -> PyResult<Counts<'_>> {
        let Self(values, offsets, positions, width) = self;
        let (values, layout) = if let Some(offsets) = offsets {
            let positions = positions.as_ref().map(indices).transpose()?;
            (contiguous(values)?, Layout::Ragged { offsets: indices(offsets)?, positions })
        } else {
            let (values, [(rows, row_stride), (width, stride)]) = strided(values)?;
            (values, Layout::Dense { rows, width, row_stride, stride })
        };
        let classes = match width {
            _ if drop_empty => Classes::Present,
            None => Classes::Stored,
            Some(Width::Fixed(classes)) => Classes::Fixed(*classes),
            Some(Width::PerRow(each)) => Classes::PerRow(indices(each)?),
        };
        Counts::new(values, layout, classes).map_err(Raise::raise)
    }
}

enum Output<'py> {
    Real(PyReadwriteArray1<'py, f64>),
    Whole(PyReadwriteArray1<'py, i64>),
}

impl<'py> Output<'py> {
    /// A derived conversion would spend microseconds on wording the first variant's failure.
    fn of(array: &Array<'py>) -> PyResult<Self> {
        Ok(match array.cast::<PyArray1<f64>>() {
            Ok(reals) => Self::Real(reals.try_readwrite()?),
            Err(_) => Self::Whole(array.cast::<PyArray1<i64>>()?.try_readwrite()?),
        })
    }
}

pub fn measure(index: usize) -> PyResult<&'static Measure> {
    MEASURES.get(index).ok_or_else(|| PyValueError::new_err("no such measure"))
}

/// One reference for all rows, or the fields of `lrid._scoring.score.RowReferences`.
#[derive(FromPyObject)]
enum Against<'py> {
    One(Bound<'py, Reference>),
    Each(Rows<'py>, Array<'py>, usize, bool),
}

/// Fills each output with the measure at its index of `MEASURES`.
#[pyfunction]
#[allow(clippy::needless_pass_by_value, clippy::too_many_arguments)]
fn score(
    py: Python<'_>,
    rows: Rows,
    outputs: Vec<(usize, Array)>,
    reference: Option<Against>,
    epsilon: f64,
    drop_empty: bool,
    skip_invalid: bool,
    threads: usize,
    confidence: f64,
) -> PyResult<()> {
    let counts = rows.counts(drop_empty)?;
    let borrowed = outputs.iter().map(|(_, array)| Output::of(array));
    let mut borrowed = borrowed.collect::<PyResult<Vec<_>>>()?;
    let mut columns = Vec::new();
    for ((index, _), output) in outputs.iter().zip(&mut borrowed) {
        let column = match output {
            Output::Real(array) => Column::Real(array.as_slice_mut()?),
            Output::Whole(array) => Column::Whole(array.as_slice_mut()?),
        };
        columns.push((measure(*index)?.metric, column));
    }
    let options = Options { threads, epsilon, skip_invalid, confidence, ..Options::plain(isa()?) };
    let reference = match &reference {
        Some(Against::Each(rows, of_row, n_classes, is_pooled)) => {
            let (of_row, n_classes, is_pooled) = (indices(of_row)?, *n_classes, *is_pooled);
            let each = RowReferences { counts: rows.counts(false)?, of_row, n_classes, is_pooled };
            return detached(py, |stop| score_each(&counts, &each, columns, options, stop));
        }
        Some(Against::One(reference)) => Some(&reference.get().0),
        None => None,
    };
    detached(py, |stop| core::score(&counts, columns, Options { reference, ..options }, stop))
}

fn floats(array: &Array) -> PyResult<Vec<f64>> {
    let values = contiguous(array)?;
    Ok((0..values.len()).map(|index| values.get(index)).collect())
}

/// A checked reference distribution.
#[pyclass(frozen, module = "lrid._core")]
struct Reference(reference::Reference);

#[pymethods]
impl Reference {
    #[new]
    fn new(weights: &Array, is_pooled: bool) -> PyResult<Self> {
        Ok(Self(reference::Reference::new(floats(weights)?, is_pooled).map_err(Raise::raise)?))
    }
}

/// The sum of the valid rows of any number of batches.
#[pyclass(module = "lrid._core")]
struct Pool(Vec<Compensated>);

#[pymethods]
impl Pool {
    #[new]
    fn new(classes: usize) -> PyResult<Self> {
        let mut sums = Vec::new();
        sums.try_reserve_exact(classes).map_err(|_| {
            PyValueError::new_err(format!("{classes} classes are too many to pool in memory"))
        })?;
        sums.resize(classes, Compensated::default());
        Ok(Self(sums))
    }

    #[allow(clippy::needless_pass_by_value)]
    fn add(&mut self, py: Python<'_>, rows: Rows) -> PyResult<()> {
        let counts = rows.counts(false)?;
        detached(py, |stop| core::pool(&counts, &mut self.0, stop))
    }

    fn totals<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.0.iter().map(|sum| sum.value()))
    }
}
