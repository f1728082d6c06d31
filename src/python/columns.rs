//! Borrows columns of labels from NumPy arrays and Arrow streams.

use std::num::NonZeroUsize;

use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::arrays::{Array, contiguous};
use crate::score::counts::{Indices, Values};
use crate::tally::column::{Bits, Chunk, Column, Storage};

/// Keeps a column's memory alive. `_core.pyi` lists the forms that Python passes.
pub enum Source<'py> {
    Arrow(Vec<ArrayData>),
    Bytes(Array<'py>, NonZeroUsize, Option<Array<'py>>),
    Runs { rows: usize, length: NonZeroUsize },
}

impl<'py> Source<'py> {
    pub fn of(source: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(capsule) = source.cast::<PyCapsule>() {
            let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
            // SAFETY: by the Arrow PyCapsule interface, a capsule of this name points to an
            // `ArrowArrayStream`. This moves it out, and leaves a released one in its place.
            let arrays = unsafe { ArrayStreamReader::from_raw(stream.as_ptr().cast()) };
            let chunks =
                arrays.and_then(|arrays| arrays.map(|array| Ok(array?.to_data())).collect());
            return chunks
                .map(Self::Arrow)
                .map_err(|error: ArrowError| PyValueError::new_err(error.to_string()));
        }
        if source.len()? == 2 {
            let (rows, length) = source.extract()?;
            return Ok(Self::Runs { rows, length });
        }
        let (bytes, width, validity) = source.extract()?;
        Ok(Self::Bytes(bytes, width, validity))
    }

    pub fn column(&self) -> PyResult<Column<'_>> {
        Ok(Column::new(match self {
            Self::Arrow(chunks) => {
                let unreadable =
                    || PyTypeError::new_err("this kind of Arrow column cannot be counted");
                let chunks = chunks.iter().filter(|data| !data.is_empty());
                chunks
                    .map(|data| arrow_chunk(data).ok_or_else(unreadable))
                    .collect::<PyResult<_>>()?
            }
            Self::Bytes(array, width, validity) => {
                let (bytes, width) = (bytes_of(array)?, width.get());
                let validity = validity.as_ref().map(bytes_of).transpose()?;
                vec![Chunk {
                    len: bytes.len() / width,
                    storage: Storage::Fixed { bytes, width },
                    validity: validity.map(|bytes| Bits { bytes, offset: 0 }),
                }]
            }
            Self::Runs { rows, length } => {
                vec![Chunk { len: *rows, storage: Storage::Runs(*length), validity: None }]
            }
        }))
    }
}

fn bytes_of<'a>(array: &'a Array) -> PyResult<&'a [u8]> {
    match contiguous(array)? {
        Values::U8(bytes) => Ok(bytes),
        _ => Err(PyTypeError::new_err("expected an array of bytes")),
    }
}

fn arrow_chunk(data: &ArrayData) -> Option<Chunk<'_>> {
    let buffer = |nth: usize| Some(data.buffers().get(nth)?.as_slice());
    let from_offset = |width: usize| buffer(0)?.get(data.offset().checked_mul(width)?..);
    let storage = match data.data_type() {
        DataType::Boolean => Storage::Bits(Bits { bytes: buffer(0)?, offset: data.offset() }),
        DataType::Utf8 | DataType::Binary => Storage::Offsets {
            offsets: Indices::I32(bytemuck::try_cast_slice(from_offset(4)?).ok()?),
            bytes: buffer(1)?,
        },
        DataType::LargeUtf8 | DataType::LargeBinary => Storage::Offsets {
            offsets: Indices::I64(bytemuck::try_cast_slice(from_offset(8)?).ok()?),
            bytes: buffer(1)?,
        },
        DataType::Utf8View | DataType::BinaryView => Storage::Views {
            views: from_offset(16)?.as_chunks().0,
            buffers: (1..).map_while(buffer).collect(),
        },
        other => {
            let width = match other {
                DataType::FixedSizeBinary(width) => usize::try_from(*width).ok()?,
                _ => other.primitive_width()?,
            };
            Storage::Fixed { bytes: from_offset(width)?, width }
        }
    };
    let nulls = data.nulls().filter(|nulls| nulls.null_count() > 0);
    Some(Chunk {
        len: data.len(),
        storage,
        validity: nulls.map(|nulls| Bits { bytes: nulls.validity(), offset: nulls.offset() }),
    })
}
