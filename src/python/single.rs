//! The quick way for one measure of one short vector.

use numpy::PyUntypedArray;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::arrays::{Array, strided};
use super::runtime::isa;
use super::score::metric;
use crate::counts::Values;
use crate::score::{self as core, ONE_MAX};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(score_one, module)?)
}

/// One measure of a short, valid vector in a list, a tuple or an array; `None` for anything else.
#[pyfunction]
#[pyo3(signature = (counts, index, /))]
fn score_one(counts: &Bound<'_, PyAny>, index: usize) -> PyResult<Option<f64>> {
    let mut buffer = [0.0; ONE_MAX];
    let read = if let Ok(list) = counts.cast_exact::<PyList>() {
        read_numbers(counts, list.len(), ffi::PyList_GetItem, &mut buffer)
    } else if let Ok(tuple) = counts.cast_exact::<PyTuple>() {
        read_numbers(counts, tuple.len(), ffi::PyTuple_GetItem, &mut buffer)
    } else {
        counts.cast_exact::<PyUntypedArray>().ok().and_then(|array| read_array(array, &mut buffer))
    };
    let Some((values, epsilon)) = read else {
        return Ok(None);
    };
    Ok(core::score_one(values, epsilon, metric(index)?, isa()?))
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
    let epsilon = match values {
        Values::F32(_) => Some(f32::EPSILON.into()),
        Values::F64(_) => Some(f64::EPSILON),
        _ => None,
    };
    Some((buffer, epsilon))
}
