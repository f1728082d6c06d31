//! Borrows NumPy arrays as slices.

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use lrid_core::score::counts::{Indices, Values, extent};

pub type Array<'py> = Bound<'py, PyUntypedArray>;

/// The memory that an array spans, and each axis as (length, stride in values).
pub fn strided<'a, const N: usize>(
    array: &'a Array,
) -> PyResult<(Values<'a>, [(usize, usize); N])> {
    let unreadable =
        || PyValueError::new_err(format!("expected an aligned, native, forward array of {N} axes"));
    let dtype = array.dtype();
    let size = dtype.itemsize();
    let native = dtype.is_native_byteorder() != Some(false);
    if array.ndim() != N || !array.is_aligned() || !native || size == 0 {
        return Err(unreadable());
    }
    let mut axes = [(0, 0); N];
    for (axis, (&len, &bytes)) in axes.iter_mut().zip(array.shape().iter().zip(array.strides())) {
        // A stride that is never taken may hold anything.
        let bytes = if len > 1 && !array.is_empty() { bytes } else { size as isize };
        let bytes = usize::try_from(bytes).ok().filter(|bytes| bytes % size == 0);
        *axis = (len, bytes.ok_or_else(unreadable)? / size);
    }
    let len = extent(&axes).ok_or_else(unreadable)?;
    let values = match (dtype.kind(), size) {
        (b'i', 1) => Values::I8(slice(array, len)?),
        (b'i', 2) => Values::I16(slice(array, len)?),
        (b'i', 4) => Values::I32(slice(array, len)?),
        (b'i', 8) => Values::I64(slice(array, len)?),
        (b'u', 1) => Values::U8(slice(array, len)?),
        (b'u', 2) => Values::U16(slice(array, len)?),
        (b'u', 4) => Values::U32(slice(array, len)?),
        (b'u', 8) => Values::U64(slice(array, len)?),
        (b'f', 4) => Values::F32(slice(array, len)?),
        (b'f', 8) => Values::F64(slice(array, len)?),
        _ => {
            return Err(PyTypeError::new_err(format!("expected numbers, not {dtype}")));
        }
    };
    Ok((values, axes))
}

/// For [`strided`] alone, which passes the array's own element type and extent.
fn slice<'a, T>(array: &'a Array, len: usize) -> PyResult<&'a [T]> {
    // SAFETY: `array` is a live NumPy array.
    let data = unsafe { (*array.as_array_ptr()).fields.data }.cast::<T>();
    if len == 0 {
        return Ok(&[]);
    }
    if data.is_null() || !data.is_aligned() {
        return Err(PyValueError::new_err("expected an aligned array"));
    }
    // SAFETY: an array's first and last elements lie in one allocation, which the borrow of
    // `array` keeps alive, and `len` spans just those. Every bit pattern is a valid number. Python
    // may write to it meanwhile, as to any borrowed array, so no value is trusted as an index.
    Ok(unsafe { std::slice::from_raw_parts(data, len) })
}

pub fn contiguous<'a>(array: &'a Array) -> PyResult<Values<'a>> {
    match strided(array)? {
        (values, [(_, 1)]) => Ok(values),
        _ => Err(PyValueError::new_err("expected a contiguous array")),
    }
}

pub fn indices<'a>(array: &'a Array) -> PyResult<Indices<'a>> {
    match contiguous(array)? {
        Values::I32(slice) => Ok(Indices::I32(slice)),
        Values::I64(slice) => Ok(Indices::I64(slice)),
        _ => Err(PyTypeError::new_err("expected int32 or int64 indices")),
    }
}
