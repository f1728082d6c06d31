//! Arrow columns on their way to polars, which so holds a result without running a query.
//!
//! A query would start polars' threads, and those hang in a forked child.

use std::sync::Arc;

use arrow_array::ffi::to_ffi;
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{Array, ArrayRef, Int32Array, LargeListArray, make_array, new_empty_array};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(validate_lists, module)?)?;
    module.add_class::<ArrowColumn>()
}

#[expect(clippy::needless_pass_by_value, reason = "for map_err")]
fn value_error(error: ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The chunks of a column, from the capsule of `__arrow_c_stream__`.
pub fn chunks_of(capsule: &Bound<'_, PyCapsule>) -> PyResult<Vec<ArrayRef>> {
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by the Arrow PyCapsule interface, a capsule of this name points to an
    // `ArrowArrayStream`. This moves it out, and leaves a released one in its place.
    let arrays = unsafe { ArrayStreamReader::from_raw(stream.as_ptr().cast()) };
    arrays.and_then(Iterator::collect).map_err(value_error)
}

/// Checks the offsets of a column of lists, which the C interface hands over unchecked.
#[pyfunction]
fn validate_lists(stream: &Bound<'_, PyCapsule>, name: &str) -> PyResult<()> {
    let checked = chunks_of(stream)?.iter().try_for_each(|chunk| chunk.to_data().validate_data());
    checked.map_err(|error| {
        PyValueError::new_err(format!(
            "{name} is not a valid Arrow array ({error}): build it again from its source"
        ))
    })
}

#[pyclass(frozen, module = "lrid._core")]
pub struct ArrowColumn(pub ArrayRef);

impl ArrowColumn {
    /// A column of a file, in a type that polars takes.
    pub fn stored(array: &ArrayRef) -> Self {
        let data = array.to_data();
        Self(match data.data_type() {
            // polars panics on a zone that is an offset. The instants stay the same.
            DataType::Timestamp(unit, Some(zone)) if zone.starts_with(['+', '-']) => {
                let in_utc = data
                    .clone()
                    .into_builder()
                    .data_type(DataType::Timestamp(*unit, Some("UTC".into())));
                in_utc.build().map_or_else(|_| Arc::clone(array), make_array)
            }
            kind if is_known_to_polars(kind) => Arc::clone(array),
            _ => arrow_array::new_null_array(&DataType::Null, array.len()),
        })
    }
}

fn is_known_to_polars(kind: &DataType) -> bool {
    match kind {
        DataType::List(inner)
        | DataType::LargeList(inner)
        | DataType::FixedSizeList(inner, _)
        | DataType::Map(inner, _) => is_known_to_polars(inner.data_type()),
        DataType::Struct(fields) => {
            fields.iter().all(|field| is_known_to_polars(field.data_type()))
        }
        DataType::Dictionary(_, values) => is_known_to_polars(values),
        DataType::Timestamp(_, Some(zone)) => {
            !zone.starts_with(['+', '-']) && zone.parse::<arrow_array::timezone::Tz>().is_ok()
        }
        DataType::Decimal256(..) | DataType::Interval(_) => false,
        other => !other.is_nested() && !matches!(other, DataType::RunEndEncoded(..)),
    }
}

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl ArrowColumn {
    #[new]
    fn new(capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
        match &chunks_of(capsule)?[..] {
            [] => Ok(Self(new_empty_array(&DataType::Null))),
            [only] => Ok(Self(Arc::clone(only))),
            several => {
                let parts: Vec<_> = several.iter().map(AsRef::as_ref).collect();
                arrow_select::concat::concat(&parts).map(Self).map_err(value_error)
            }
        }
    }

    /// The values at these positions. One that is outside the column gives a null.
    fn take(&self, positions: PyReadonlyArray1<i32>) -> PyResult<Self> {
        let positions = positions.as_slice()?.to_vec();
        let is_inside =
            positions.iter().map(|at| usize::try_from(*at).is_ok_and(|at| at < self.0.len()));
        let nulls = Some(is_inside.collect::<NullBuffer>()).filter(|nulls| nulls.null_count() > 0);
        if self.0.is_empty() {
            return Ok(Self(arrow_array::new_null_array(self.0.data_type(), positions.len())));
        }
        let positions = Int32Array::new(positions.into(), nulls);
        arrow_select::take::take(&self.0, &positions, None).map(Self).map_err(value_error)
    }

    /// Lists of these lengths. A negative one is a null.
    fn nested(&self, lengths: PyReadonlyArray1<i64>) -> PyResult<Self> {
        let lengths = lengths.as_slice()?.to_vec();
        let sizes = lengths.iter().map(|length| (*length).clamp(0, self.0.len() as i64) as usize);
        let field = Arc::new(Field::new("item", self.0.data_type().clone(), true));
        let (offsets, nulls) =
            (OffsetBuffer::from_lengths(sizes), lengths.iter().map(|length| *length >= 0));
        let lists =
            LargeListArray::try_new(field, offsets, Arc::clone(&self.0), Some(nulls.collect()));
        Ok(Self(Arc::new(lists.map_err(value_error)?)))
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        drop(requested_schema);
        let (array, schema) = to_ffi(&self.0.to_data()).map_err(value_error)?;
        let schema = PyCapsule::new_with_value(py, schema, c"arrow_schema")?;
        Ok((schema, PyCapsule::new_with_value(py, array, c"arrow_array")?))
    }
}
