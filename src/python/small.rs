//! The quick way for one measure of a small input, where Python's checks would be most of the time.

use numpy::{PyArray1, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList, PyTuple};

use super::arrays::{Array, strided};
use super::runtime::{detached, isa};
use super::score::metric;
use crate::error::Error;
use crate::parallel::CELLS_PER_THREAD;
use crate::score::counts::{Classes, Counts, Layout, Values};
use crate::score::metric::Metric;
use crate::score::{self as core, Column, ONE_MAX, Options};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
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
    let (metric, mut buffer) = (metric(index)?, [0.0; ONE_MAX]);
    let read = if let Ok(list) = counts.cast_exact::<PyList>() {
        read_numbers(counts, list.len(), ffi::PyList_GetItem, &mut buffer)
    } else if let Ok(tuple) = counts.cast_exact::<PyTuple>() {
        read_numbers(counts, tuple.len(), ffi::PyTuple_GetItem, &mut buffer)
    } else if let Ok(array) = counts.cast_exact::<PyUntypedArray>() {
        if array.ndim() == 2 {
            return score_matrix(array, metric);
        }
        read_array(array, &mut buffer)
    } else {
        None
    };
    let Some((values, epsilon)) = read else {
        return Ok(None);
    };
    let value = core::score_one(values, epsilon, metric, isa()?);
    Ok(value.map(|value| PyFloat::new(counts.py(), value).into_any()))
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
    let counts = Counts::new(values, layout, Classes::Stored)?;
    let epsilon = precision(values).unwrap_or(f64::EPSILON);
    let options =
        Options { isa: isa()?, threads: 1, epsilon, reference: None, skip_invalid: false };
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

type GetItem = unsafe extern "C" fn(*mut ffi::PyObject, ffi::Py_ssize_t) -> *mut ffi::PyObject;

/// Borrows each item. The safe iterators count references, which under the stable ABI makes a
/// call on ten numbers a quarter slower.
#[inline(always)]
fn read_numbers<'a>(
    sequence: &Bound<'_, PyAny>,
    len: usize,
    get_item: GetItem,
    buffer: &'a mut [f64],
) -> Option<Vector<'a>> {
    let (buffer, mut epsilon) = (buffer.get_mut(..len)?, None);
    for (index, slot) in buffer.iter_mut().enumerate() {
        // SAFETY: `get_item` is that of the sequence's type, and `index` is under its length. The
        // module requires a GIL, which is held, and none of these calls on exact ints and
        // floats runs Python code, so the sequence cannot change and keeps the item alive.
        *slot = unsafe {
            let item = get_item(sequence.as_ptr(), index as ffi::Py_ssize_t);
            if ffi::PyLong_CheckExact(item) != 0 {
                // On overflow this is -1, an invalid count, which the full path then words.
                ffi::PyLong_AsLongLongAndOverflow(item, &mut 0) as f64
            } else if ffi::PyFloat_CheckExact(item) != 0 {
                epsilon = Some(f64::EPSILON);
                ffi::PyFloat_AsDouble(item)
            } else {
                return None;
            }
        };
    }
    Some((buffer, epsilon))
}

fn read_array<'a>(array: &Array, buffer: &'a mut [f64]) -> Option<Vector<'a>> {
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
