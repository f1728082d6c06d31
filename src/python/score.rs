//! Counts to scores.

use numpy::{PyArray1, PyReadwriteArray1, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};

use super::arrays::{Array, contiguous, indices, strided};
use super::runtime::{detached, isa};
use crate::compensated::Compensated;
use crate::counts::{Classes, Counts, Layout, Values};
use crate::metric::{METRICS, Metric};
use crate::reference;
use crate::score::{self as core, Column, ONE_MAX, Options};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add(
        "METRICS",
        PyTuple::new(module.py(), METRICS.map(|(name, _)| name))?,
    )?;
    module.add_class::<Reference>()?;
    module.add_class::<Pool>()?;
    module.add_function(wrap_pyfunction!(score, module)?)?;
    module.add_function(wrap_pyfunction!(score_one, module)?)
}

/// The fields of `lrid._batch.Rows`.
#[derive(FromPyObject)]
struct Rows<'py>(
    Array<'py>,
    Option<Array<'py>>,
    Option<Array<'py>>,
    Option<Width<'py>>,
);

#[derive(FromPyObject)]
enum Width<'py> {
    PerRow(Array<'py>),
    Fixed(usize),
}

impl Rows<'_> {
    fn counts(&self, drop_empty: bool) -> PyResult<Counts<'_>> {
        let Self(values, offsets, positions, width) = self;
        let (values, layout) = if let Some(offsets) = offsets {
            let positions = positions.as_ref().map(indices).transpose()?;
            (
                contiguous(values)?,
                Layout::Ragged {
                    offsets: indices(offsets)?,
                    positions,
                },
            )
        } else {
            let (values, [(rows, row_stride), (width, stride)]) = strided(values)?;
            (
                values,
                Layout::Dense {
                    rows,
                    width,
                    row_stride,
                    stride,
                },
            )
        };
        let classes = match width {
            _ if drop_empty => Classes::Present,
            None => Classes::Stored,
            Some(Width::Fixed(classes)) => Classes::Fixed(*classes),
            Some(Width::PerRow(each)) => Classes::PerRow(indices(each)?),
        };
        Ok(Counts::new(values, layout, classes)?)
    }
}

#[derive(FromPyObject)]
enum Output<'py> {
    Real(PyReadwriteArray1<'py, f64>),
    Whole(PyReadwriteArray1<'py, i64>),
}

fn metric(index: usize) -> PyResult<Metric> {
    METRICS
        .get(index)
        .map(|(_, metric)| *metric)
        .ok_or_else(|| PyValueError::new_err("no such metric"))
}

/// Fills each output with the measure at its index of `METRICS`.
#[pyfunction]
#[allow(clippy::needless_pass_by_value, clippy::too_many_arguments)]
fn score(
    py: Python<'_>,
    rows: Rows,
    mut outputs: Vec<(usize, Output)>,
    reference: Option<&Reference>,
    epsilon: f64,
    drop_empty: bool,
    skip_invalid: bool,
    threads: usize,
) -> PyResult<()> {
    let counts = rows.counts(drop_empty)?;
    let mut columns = Vec::new();
    for (index, output) in &mut outputs {
        let column = match output {
            Output::Real(array) => Column::Real(array.as_slice_mut()?),
            Output::Whole(array) => Column::Whole(array.as_slice_mut()?),
        };
        columns.push((metric(*index)?, column));
    }
    let reference = reference.map(|reference| &reference.0);
    let options = Options {
        isa: isa()?,
        threads,
        epsilon,
        reference,
        skip_invalid,
    };
    detached(py, |stop| core::score(&counts, columns, options, stop))
}

/// One measure of a short, valid vector in a list, a tuple or an array; `None` for anything else.
#[pyfunction]
#[pyo3(signature = (counts, index, /))]
fn score_one(counts: &Bound<'_, PyAny>, index: usize) -> PyResult<Option<f64>> {
    let mut buffer = [0.0; ONE_MAX];
    let read = if let Ok(list) = counts.cast_exact::<PyList>() {
        read_numbers(list.iter(), &mut buffer)
    } else if let Ok(tuple) = counts.cast_exact::<PyTuple>() {
        read_numbers(tuple.iter(), &mut buffer)
    } else {
        counts
            .cast_exact::<PyUntypedArray>()
            .ok()
            .and_then(|array| read_array(array, &mut buffer))
    };
    let Some((values, epsilon)) = read else {
        return Ok(None);
    };
    Ok(core::score_one(values, epsilon, metric(index)?, isa()?))
}

/// The values, and their precision if any is a float.
type Vector<'a> = (&'a [f64], Option<f64>);

#[inline]
fn read_numbers<'a, 'py>(
    items: impl Iterator<Item = Bound<'py, PyAny>>,
    buffer: &'a mut [f64],
) -> Option<Vector<'a>> {
    let (mut len, mut epsilon) = (0, None);
    for item in items {
        *buffer.get_mut(len)? = if item.is_exact_instance_of::<PyInt>() {
            item.extract::<i64>().ok()? as f64
        } else {
            epsilon = Some(f64::EPSILON);
            item.cast_exact::<PyFloat>().ok()?.value()
        };
        len += 1;
    }
    Some((&buffer[..len], epsilon))
}

fn read_array<'a>(array: &Array, buffer: &'a mut [f64]) -> Option<Vector<'a>> {
    let (values, [(len, stride)]) = strided(array).ok()?;
    let buffer = buffer.get_mut(..len)?;
    for (class, slot) in buffer.iter_mut().enumerate() {
        *slot = values.get(class * stride);
    }
    let epsilon = match values {
        Values::F32(_) => Some(f32::EPSILON.into()),
        Values::F64(_) => Some(f64::EPSILON),
        _ => None,
    };
    Some((buffer, epsilon))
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
    fn new(weights: &Array) -> PyResult<Self> {
        Ok(Self(reference::Reference::new(floats(weights)?)?))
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
