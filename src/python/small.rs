//! The quick way to score a small input, where Python's checks would be most of the time.

use numpy::{Element, PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyString};

use super::arrays::{Array, strided};
use super::lists::{Number, Sequence};
use super::runtime::{Raise, detached, isa};
use super::score::measure;
use lrid_core::error::Error;
use lrid_core::parallel::{CELLS_PER_THREAD, Stop};
use lrid_core::score::counts::{Classes, Counts, Layout, Values};
use lrid_core::score::metric::{MEASURES, Metric, ValueType};
use lrid_core::score::{self as core, Column, ONE_MAX, Options};

/// Fewer counts than this take less time than it takes to let other threads run.
const FEW_CELLS: usize = 1 << 12;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Selection>()?;
    module.add_function(wrap_pyfunction!(score_small, module)?)
}

/// One measure of a short list or tuple, or of a small array of one or two axes.
/// `None` for anything else, and for invalid counts, whose error the full path words.
#[pyfunction]
#[pyo3(signature = (counts, index, /))]
fn score_small<'py>(
    counts: &Bound<'py, PyAny>,
    index: usize,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (metric, mut buffer, mut result) = (measure(index)?.metric, [0.0; ONE_MAX], [0.0]);
    let Some((values, epsilon)) = read_vector(counts, &mut buffer) else {
        return Ok(score_array(counts, &[metric])?.and_then(|mut scores| scores.pop()));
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

    /// The measures by name. `None` as from `score_small`.
    #[pyo3(signature = (counts, /))]
    fn score<'py>(&self, counts: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let (mut buffer, mut results) = ([0.0; ONE_MAX], [0.0; MEASURES.len()]);
        let Some((values, epsilon)) = read_vector(counts, &mut buffer) else {
            let Some(columns) = score_array(counts, &self.metrics)? else { return Ok(None) };
            let scores = self.template.bind(counts.py()).copy()?;
            for (name, column) in self.names.iter().zip(columns) {
                scores.set_item(name, column)?;
            }
            return Ok(Some(scores));
        };
        if !core::score_one(values, epsilon, &self.metrics, isa()?, &mut results) {
            return Ok(None);
        }
        let scores = self.template.bind(counts.py()).copy()?;
        for ((name, metric), result) in self.names.iter().zip(&self.metrics).zip(results) {
            if is_whole(*metric, epsilon) {
                scores.set_item(name, result as i64)?;
            } else {
                scores.set_item(name, result)?;
            }
        }
        Ok(Some(scores))
    }
}

fn is_whole(metric: Metric, epsilon: Option<f64>) -> bool {
    matches!((metric.value_type(), epsilon), (ValueType::Count, _) | (ValueType::Total, None))
}

/// Each measure of an array that is too small for a second thread: a number for a vector, and an
/// array for a matrix.
#[inline(never)]
fn score_array<'py>(
    counts: &Bound<'py, PyAny>,
    metrics: &[Metric],
) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
    let (py, Ok(array)) = (counts.py(), counts.cast_exact::<numpy::PyUntypedArray>()) else {
        return Ok(None);
    };
    let is_vector = array.ndim() == 1;
    let read = match array.ndim() {
        1 => strided(array).ok().map(|(values, [classes])| (values, [(1, 0), classes])),
        2 => strided(array).ok(),
        _ => None,
    };
    let Some((values, [(rows, row_stride), (width, stride)])) = read else { return Ok(None) };
    if !(1..=CELLS_PER_THREAD).contains(&rows.saturating_mul(width)) {
        return Ok(None);
    }
    let layout = Layout::Dense { rows, width, row_stride, stride };
    let counts = Counts::new(values, layout, Classes::Stored).map_err(Raise::raise)?;
    let (epsilon, mut scores) = (precision(values), Vec::with_capacity(metrics.len()));
    let column = |metric: &Metric| {
        // SAFETY: `scores` outlives the columns, and nothing reads it until they are gone.
        let column = unsafe {
            if is_whole(*metric, epsilon) {
                Column::Whole(new_column(py, rows, &mut scores))
            } else {
                Column::Real(new_column(py, rows, &mut scores))
            }
        };
        (*metric, column)
    };
    let columns = metrics.iter().map(column).collect();
    let options = Options { epsilon: epsilon.unwrap_or(f64::EPSILON), ..Options::plain(isa()?) };
    let work = |stop: &Stop| match core::score(&counts, columns, options, stop) {
        Err(Error::Count { .. } | Error::Total { .. }) => Ok(false),
        outcome => outcome.map(|()| true),
    };
    let valid = if rows * width < FEW_CELLS {
        work(&Stop::new(&|| false)).map_err(Raise::raise)?
    } else {
        detached(py, work)?
    };
    if is_vector {
        for score in &mut scores {
            *score = score.call_method0(pyo3::intern!(py, "item"))?;
        }
    }
    Ok(valid.then_some(scores))
}

/// Adds an array to `arrays`, and gives its values. A tracked borrow would take longer than
/// scoring ten rows.
///
/// # Safety
/// The array must be kept alive, and left alone, for as long as the values are used.
unsafe fn new_column<'py, 'a, T: Element>(
    py: Python<'py>,
    len: usize,
    arrays: &mut Vec<Bound<'py, PyAny>>,
) -> &'a mut [T] {
    let array = PyArray1::<T>::zeros(py, len, false);
    let values = array.data();
    arrays.push(array.into_any());
    // SAFETY: a new array is aligned and contiguous, and the caller answers for the rest.
    unsafe { std::slice::from_raw_parts_mut(values, len) }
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
