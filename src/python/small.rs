//! The quick way to score a small input, where Python's checks would be most of the time.

use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyString};

use super::arrays::{Array, strided};
use super::lists::{Number, Sequence};
use super::runtime::{Raise, detached, isa};
use super::score::measure;
use lrid_core::error::Error;
use lrid_core::parallel::CELLS_PER_THREAD;
use lrid_core::score::counts::{Classes, Counts, Layout, Values};
use lrid_core::score::metric::{MEASURES, Metric, ValueType};
use lrid_core::score::{self as core, Column, ONE_MAX, Options};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Selection>()?;
    module.add_function(wrap_pyfunction!(score_small, module)?)
}

/// One measure of a short vector in a list, a tuple or an array, or of each row of a small matrix.
/// `None` for anything else, and for invalid counts, whose error the full path words.
#[pyfunction]
#[pyo3(signature = (counts, index, /))]
fn score_small<'py>(
    counts: &Bound<'py, PyAny>,
    index: usize,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (metric, mut buffer, mut result) = (measure(index)?.metric, [0.0; ONE_MAX], [0.0]);
    let Some((values, epsilon)) = read_vector(counts, &mut buffer) else {
        return counts.cast_exact().map_or(Ok(None), |array| score_matrix(array, metric));
    };
    let valid = core::score_one(values, epsilon, &[metric], isa()?, &mut result);
    Ok(valid.then(|| PyFloat::new(counts.py(), result[0]).into_any()))
}

/// Some measures that need no reference, made ready for many calls.
#[pyclass(frozen, module = "lrid._core")]
struct Selection {
    metrics: Vec<Metric>,
    names: Vec<Py<PyString>>,
    /// Has the names as its keys. A copy of it never has to grow.
    template: Py<PyDict>,
}

#[pymethods]
impl Selection {
    /// Takes indices of `MEASURES`.
    #[new]
    fn new(py: Python<'_>, indices: Vec<usize>) -> PyResult<Self> {
        let (mut metrics, mut names, template) = (Vec::new(), Vec::new(), PyDict::new(py));
        for index in indices {
            let (measure, before) = (measure(index)?, template.len());
            let name = PyString::intern(py, measure.name);
            template.set_item(&name, py.None())?;
            if template.len() > before {
                metrics.push(measure.metric);
                names.push(name.unbind());
            }
        }
        Ok(Self { metrics, names, template: template.unbind() })
    }

    /// The measures of a short vector, by name. `None` as from `score_small`.
    #[pyo3(signature = (counts, /))]
    fn score<'py>(&self, counts: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let (mut buffer, mut results) = ([0.0; ONE_MAX], [0.0; MEASURES.len()]);
        let Some((values, epsilon)) = read_vector(counts, &mut buffer) else {
            return Ok(None);
        };
        if !core::score_one(values, epsilon, &self.metrics, isa()?, &mut results) {
            return Ok(None);
        }
        let scores = self.template.bind(counts.py()).copy()?;
        for ((name, metric), result) in self.names.iter().zip(&self.metrics).zip(results) {
            match (metric.value_type(), epsilon) {
                (ValueType::Count, _) | (ValueType::Total, None) => {
                    scores.set_item(name, result as i64)?;
                }
                _ => scores.set_item(name, result)?,
            }
        }
        Ok(Some(scores))
    }
}

#[inline(never)]
fn score_matrix<'py>(array: &Array<'py>, metric: Metric) -> PyResult<Option<Bound<'py, PyAny>>> {
    let Ok((values, [(rows, row_stride), (width, stride)])) = strided(array) else {
        return Ok(None);
    };
    if !(1..=CELLS_PER_THREAD).contains(&rows.saturating_mul(width)) {
        return Ok(None);
    }
    let layout = Layout::Dense { rows, width, row_stride, stride };
    let counts = Counts::new(values, layout, Classes::Stored).map_err(Raise::raise)?;
    let epsilon = precision(values).unwrap_or(f64::EPSILON);
    let options = Options { epsilon, ..Options::plain(isa()?) };
    let scores = PyArray1::<f64>::zeros(array.py(), rows, false);
    let mut output = scores.try_readwrite()?;
    let columns = vec![(metric, Column::Real(output.as_slice_mut()?))];
    let valid = detached(array.py(), |stop| match core::score(&counts, columns, options, stop) {
        Err(Error::Count { .. } | Error::Total { .. }) => Ok(false),
        outcome => outcome.map(|()| true),
    })?;
    Ok(valid.then(|| scores.into_any()))
}

/// The values, and their precision if any is a float.
type Vector<'a> = (&'a [f64], Option<f64>);

#[inline(always)]
fn read_vector<'a>(counts: &Bound<'_, PyAny>, buffer: &'a mut [f64]) -> Option<Vector<'a>> {
    let Some(sequence) = Sequence::of(counts) else {
        return read_array(counts.cast_exact().ok()?, buffer);
    };
    let mut floats = false;
    let len = sequence.read(buffer, |number| {
        floats |= matches!(number, Number::Float(_));
        number.to_f64()
    })?;
    Some((&buffer[..len], floats.then_some(f64::EPSILON)))
}

fn read_array<'a>(array: &Array, buffer: &'a mut [f64]) -> Option<Vector<'a>> {
    if array.ndim() != 1 {
        return None;
    }
    let (values, [(len, stride)]) = strided(array).ok()?;
    let buffer = buffer.get_mut(..len)?;
    for (class, slot) in buffer.iter_mut().enumerate() {
        *slot = values.get(class * stride);
    }
    Some((buffer, precision(values)))
}

fn precision(values: Values) -> Option<f64> {
    match values {
        Values::F32(_) => Some(f32::EPSILON.into()),
        Values::F64(_) => Some(f64::EPSILON),
        _ => None,
    }
}
